"""What the reader of a cost must be warned of."""

from collections.abc import Iterator

from .._common.formatting import counted, duration, number
from .analysis import Analysis

_HOURS_TO_COMMIT_ON = 90 * 24
_WEEK = 7 * 24


def notices_of(analysis: Analysis) -> list[str]:
    """Of the logs, the cost, the commitment and the census, in that order."""
    notices = [*analysis.records.warnings, *_of_cost(analysis), *_of_commitment(analysis)]
    if analysis.census:
        notices += analysis.census.warnings()
    return notices


def _of_cost(analysis: Analysis) -> Iterator[str]:
    overall = analysis.breakdowns.overall
    if not analysis.usage["runs"]:
        yield "No finished job is left to cost. See the account of records, the window and the filters."
    if overall["unpriced_jobs"] or overall["unpriced_core_seconds"]:
        yield (
            f"Not priced: {counted(overall['unpriced_jobs'], 'job')} with "
            f"{number(overall['unpriced_core_seconds'] / 3600, 1)} core-hours, which no allowed instance type "
            "holds. Allow larger or GPU families in instance_prefixes."
        )
    lacking = [family.name for family in analysis.plan.families if not (family.instance_ratio and family.compute_ratio)]
    if lacking:
        yield f"The catalog lacks Savings Plan rates for {', '.join(lacking)}, so a plan may save more than shown."


def _of_commitment(analysis: Analysis) -> Iterator[str]:
    if not analysis.plan.per_hour:
        return
    hourly = analysis.hourly
    period = hourly.period_hours
    if period < _HOURS_TO_COMMIT_ON:
        yield f"The history covers {duration(period * 3600)}, which is too short to commit on. Use 90 days or more."
    # In whole weeks, so that a quiet weekend is not taken for a gap.
    edge = max(period // 20 // _WEEK, 1) * _WEEK
    if period < 4 * edge:
        return
    demand = hourly.all_on_demand
    for side, is_in_edge in (("first", hourly.hours < edge), ("last", hourly.hours >= period - edge)):
        if demand[is_in_edge].sum() / edge < demand.sum() / period / 2:
            yield (
                f"Use in the {side} {duration(edge * 3600)} is under half the average, so the history may be "
                "incomplete there and the commitment too low. Set start and end to the part that is complete."
            )
