"""report.html: the answer first, then what it rests on."""

from collections.abc import Iterator

from ..._common.formatting import dollars, number, percent, size
from ..._report.page import Block, Bullets, Heading, Paragraph, Table, Tiles, render_page
from ..analysis import Analysis
from ..levers import Lever
from ..models.hourly import Rented
from ..notices import notices_of
from . import charts, wording
from .summary import USE_CHANGES
from .usage_section import usage_section

_TYPES_SHOWN = 15
_REASONS = {
    "step": "Steps, tasks of parallel jobs and array parents: they add measured use, but no core time",
    "other_event": "Events other than the end of a run in an execution slot",
    "never_started": "Jobs that never started",
    "unfinished": "Jobs still pending or running",
    "duplicate": "Repeats of a run already read",
    "filtered": "Runs outside the window or the filters",
    "malformed": "Records that could not be read: see malformed.csv",
}


def render(analysis: Analysis) -> str:
    """The whole page."""
    blocks = [*_answer(analysis)]
    if analysis.total:
        blocks += [*_levers(analysis), *_commitment(analysis), *_instances(analysis)]
    if analysis.usage["runs"]:
        blocks += usage_section(analysis)
    blocks += _records(analysis)
    return render_page("Job cost on EC2", f"{wording.period(analysis)} · {analysis.prices.description}", blocks)


def _answer(analysis: Analysis) -> Iterator[Block]:
    yield Paragraph(" ".join(wording.answer(analysis)), "lead")
    yield Tiles(
        [
            (dollars(analysis.total), "with no commitment"),
            (dollars(analysis.hourly.cost(spot=False)), "of that on demand"),
            (dollars(analysis.hourly.cost(spot=True)), wording.estimated(analysis, "of that on spot")),
            (dollars(analysis.total_with(analysis.plan)), wording.estimated(analysis, "with the best commitment")),
        ]
    )
    for notice in notices_of(analysis):
        yield Paragraph(notice, "warning")


def _levers(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Ways to spend less")
    yield Paragraph("Each is priced on its own against the baseline, so the savings do not add up.", "note")
    yield _lever_table(analysis, "Lever", wording.all_levers(analysis))
    extras = wording.extra_costs(analysis)
    if extras:
        costs = [[name, dollars(cost), dollars(cost / analysis.months)] for name, cost in extras]
        yield Table(["Cost", "For the period", "A month"], costs, caption="With other costs")


def _lever_table(analysis: Analysis, first_title: str, levers: list[Lever]) -> Table:
    rows = []
    for _, title, total, assumption in levers:
        difference = None if total is None else total - analysis.total
        rows.append([title, assumption, dollars(total), dollars(difference), wording.change(analysis, total)])
    return Table([first_title, "Assumption", "Cost", "Difference", "Change"], rows, text_columns=2)


def _commitment(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Demand and the commitment")
    yield charts.demand(analysis)
    plans = analysis.plans.values()
    rows = []
    for family in sorted(set().union(*(plan.instance_plans for plan in plans))):
        rates = [wording.rate(plan.instance_plans.get(family, 0)) for plan in plans]
        rows.append([f"EC2 Instance Savings Plan for {family}, an hour", "", *rates])
    rates = [wording.rate(plan.compute_plan) for plan in plans]
    rows.append(["Compute Savings Plan, an hour", "", *rates])
    owed = [dollars(plan.owed(terms)) for terms, plan in analysis.plans.items()]
    rows.append(["Owed over the whole term", "", *owed])
    for key, use in {"cost_for_this_period": 1, **USE_CHANGES}.items():
        totals = [dollars(analysis.total_with(plan, use)) for plan in plans]
        rows.append([key.replace("_", " ").capitalize(), dollars(analysis.total * use), *totals])
    header = ["", "No commitment", *map(str, analysis.plans)]
    yield Table(header, rows, caption=wording.estimated(analysis, "The best commitment"))


def _instances(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Instances")
    yield Paragraph(f"Jobs hold {percent(analysis.instance_utilization)} of the core-hours that are rented.")
    yield _instance_table(analysis.hourly.rented)
    peaks = analysis.peak_vcpus
    if peaks:
        rows = []
        for family in sorted({*peaks["on_demand"], *peaks["spot"]}):
            rows.append([family, number(peaks["on_demand"].get(family, 0)), number(peaks["spot"].get(family, 0))])
        yield Table(["Family", "On demand", "Spot"], rows, caption="Peak vCPUs at once, for quota requests")
    if len(analysis.regions) > 1:
        yield Heading("Other regions")
        yield _lever_table(analysis, "Region", analysis.regions)


def _instance_table(rented: list[Rented]) -> Table:
    rows = []
    for offer, hours, cost in rented[:_TYPES_SHOWN]:
        instance_type = offer.instance_type
        sizes = [number(instance_type.cores), size(instance_type.memory_bytes)]
        figures = [wording.rate(offer.rate), number(hours), dollars(cost)]
        rows.append([instance_type.name, wording.bought(offer), *sizes, *figures])
    rest = rented[_TYPES_SHOWN:]
    if rest:
        _, all_hours, costs = zip(*rest, strict=True)
        rows.append([f"({len(rest)} others)", "", "", "", "", number(sum(all_hours)), dollars(sum(costs))])
    return Table(["Type", "Bought", "Cores", "Memory", "An hour", "Hours", "Cost"], rows, text_columns=2)


def _records(analysis: Analysis) -> Iterator[Block]:
    records = analysis.records
    yield Heading("Account of records")
    rows = [["used", "Runs that were analysed", number(records.used)]]
    rows += [[reason, meaning, number(records.skipped[reason])] for reason, meaning in _REASONS.items()]
    rows += [["read", "All of the above", number(records.used + records.skipped.total())]]
    yield Table(["Records", "Meaning", "Count"], rows, text_columns=2)
    yield Heading("Assumptions")
    yield Bullets([*wording.assumptions(analysis), wording.left_out(analysis)])
