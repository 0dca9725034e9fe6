"""The use and the yearly bill in the likely case, and in cases that differ from it."""

from dataclasses import replace

import numpy as np

from ..._jobs.database import Column
from ..._prices.model import HOURS_PER_YEAR
from ..models import Outcome, PerJobOutcome
from ..models.hourly import Hourly
from ..window import Window
from .assumptions import Change
from .bill import Commitment, HourlyUse, Terms, use_of
from .other_costs import OtherCosts


class Cases:
    """Prices the use inside the window, over the years of a term, in the likely case or in a changed one."""

    def __init__(self, baseline: Outcome, window: Window, years: int, growth: float, others: OtherCosts) -> None:
        # Packing again would be slow, so a packed cluster's other cases are per-job ones, scaled by this.
        self._packing_factor = baseline.total / (baseline.per_job.total or 1)
        self._baseline = baseline
        self._hours = window.hours
        self._growth = growth
        self._others = others
        self.years = years
        self._hourlies: dict[str, tuple[Hourly, float]] = {"{}": (baseline.hourly, 1.0)}
        self._uses: dict[str, HourlyUse] = {}

    def hourly(self, change: Change) -> tuple[Hourly, float]:
        """The hourly costs, and a factor for them."""
        key = str(dict(change.scenario))
        if key not in self._hourlies:
            outcome = PerJobOutcome(self._baseline.runs, replace(self._baseline.scenario, **change.scenario))
            self._hourlies[key] = outcome.hourly, self._packing_factor
        return self._hourlies[key]

    def _factors(self, change: Change) -> list[float]:
        """The use in each year, over that of the log."""
        growth = self._growth + change.growth
        return [self.hourly(change)[1] * (1 + growth) ** year for year in range(self.years if growth else 1)]

    def logged_use(self, change: Change, terms: Terms) -> HourlyUse:
        """The use in each hour of the window."""
        return use_in(self._hours, self.hourly(change)[0], terms)

    def use(self, change: Change, terms: Terms) -> HourlyUse:
        """The use in each hour of the window, for each year."""
        key = str((change, terms))
        if key not in self._uses:
            use = self.logged_use(change, terms).at_other_rates(change.plan_rates, change.spot_rates)
            self._uses[key] = use.times(*self._factors(change))
        return self._uses[key]

    def parts(self, change: Change, commitment: Commitment) -> dict[str, float]:
        """USD a year for compute, storage, egress and fixed costs."""
        use = self.use(change, commitment.terms)
        hourly, _ = self.hourly(change)
        instances = mean_instances(self._hours, hourly) * np.mean(self._factors(change))
        others = self._others.per_year(float(instances) * HOURS_PER_YEAR)
        return {"compute": use.cost(commitment) / use.hours * HOURS_PER_YEAR, **others}

    def per_year(self, change: Change, commitment: Commitment) -> float:
        """The whole bill."""
        return sum(self.parts(change, commitment).values())


def use_in(hours: Column, hourly: Hourly, terms: Terms) -> HourlyUse:
    """Return the use in these hours, which count from the epoch."""
    return use_of(hourly, terms).changed(lambda series: hourly.at(hours, series), len(hours))


def mean_instances(hours: Column, hourly: Hourly) -> float:
    """Return how many instances run on average in these hours."""
    return float(hourly.at(hours, hourly.instance_hours).mean())
