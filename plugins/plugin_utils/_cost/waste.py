"""What each run would save on the instances that its measured use needs."""

from dataclasses import replace

from .models import Outcome, PerJobOutcome
from .models.requests import MEASURABLE_SECONDS


def placements_with_waste(outcome: Outcome) -> str:
    """A view of the outcome's placements, each with its `waste` in USD, which is null unless measured and priced."""
    right_sized = PerJobOutcome(outcome.runs, replace(outcome.scenario, right_sized=True))
    return outcome.runs.db.new_view(
        "placements_with_waste",
        f"""
        select run.*,
            case when run_seconds >= {MEASURABLE_SECONDS} and coalesce(cpu_seconds, peak_memory_bytes) is not null
                then cost * greatest(1 - offer.instances * offer.rate / offer.speed / own_rate, 0)
            end as waste
        from {outcome.placements} run {right_sized.join_offers}
        """,
    )
