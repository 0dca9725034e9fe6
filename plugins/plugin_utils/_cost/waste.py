"""What the idle part of each run costs, and what the run would save on the instances that its measured use needs."""

from dataclasses import replace

from .._totals.efficiency import IS_FAILED, IS_JUDGED, MEASURABLE_SECONDS, wasted_share
from .models import Outcome, PerJobOutcome


def placements_with_waste(outcome: Outcome) -> str:
    """A view of the outcome's placements, with three more sums in USD. Each is null unless measured and priced.

    `right_sizing` is what fewer cores and less memory would save, and `failed_cost` the cost of a failed run.
    `waste` is that saving for a run that did not fail. An instance with GPUs is rented for them, so the waste of a GPU
    run is the idle share of its GPUs.
    """
    right_sized = PerJobOutcome(outcome.runs, replace(outcome.scenario, right_sized=True))
    return outcome.runs.db.new_view(
        "placements_with_waste",
        f"""
        select *,
            case when gpus > 0 then cost * {wasted_share("gpu")} when {IS_JUDGED} then right_sizing end as waste,
            case when {IS_FAILED} then cost when state is not null then 0 * cost end as failed_cost
        from (
            select run.*,
                case when run_seconds >= {MEASURABLE_SECONDS} and coalesce(cpu_seconds, peak_memory_bytes) is not null
                    then cost * greatest(1 - offer.instances * offer.rate / offer.speed / own_rate, 0)
                end as right_sizing
            from {outcome.placements} run {right_sized.join_offers}
        )
        """,
    )
