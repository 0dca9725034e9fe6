"""The cost models. Each takes runs and a scenario, and returns an outcome."""

from ..._jobs.selection import Runs
from ..scenario import Scenario
from .outcome import PerJobOutcome
from .packed import PackedOutcome

__all__ = ["Outcome", "PerJobOutcome", "price_runs"]
Outcome = PerJobOutcome | PackedOutcome


def price_runs(runs: Runs, scenario: Scenario) -> Outcome:
    """Price the runs in the scenario, by its model."""
    per_job = PerJobOutcome(runs, scenario)
    if scenario.model == "packed":
        return PackedOutcome(per_job)
    return per_job
