"""report.html: the answer first, then what it rests on."""

from collections.abc import Iterator

from ..._common.formatting import about_dollars, hours_text, number, percent, size
from ..._report.page import Answer, Block, Bullets, Heading, Notice, Paragraph, render_page
from ..._report.table import Cell, Figure, Table, figure
from ..analysis import Analysis
from ..levers import Lever
from ..models.hourly import Rented
from ..notices import notices_of
from . import charts, wording
from .summary import USE_CHANGES
from .usage_section import usage_section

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
    tiles = []
    if analysis.total:
        tiles.append((_yearly(analysis, analysis.total).text, "a year with no commitment"))
    if analysis.plan.per_hour:
        with_plan = _yearly(analysis, analysis.total_with(analysis.plan)).text
        tiles.append((with_plan, wording.estimated(analysis, "a year with Savings Plans")))
        tiles.append((wording.rate(analysis.plan.per_hour), "an hour to commit"))
    yield Answer(wording.answer(analysis), tiles, " ".join([*wording.basis(analysis), wording.left_out(analysis)]))
    for notice in notices_of(analysis):
        yield Notice(notice)


def _yearly(analysis: Analysis, total: float | None) -> Figure:
    return figure(analysis.per_year(total), about_dollars)


def _levers(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Ways to spend less")
    yield Paragraph("Each is priced on its own against the baseline, so the savings do not add up.", "note")
    yield _lever_table(analysis, "Lever", wording.all_levers(analysis))
    extras = wording.extra_costs(analysis)
    if extras:
        rows: list[list[Cell]] = [[name, _yearly(analysis, cost)] for name, cost in extras]
        yield Table(["Cost", "A year"], rows, caption="With other costs")


def _lever_table(analysis: Analysis, first_title: str, levers: list[Lever]) -> Table:
    rows: list[list[Cell]] = []
    for _, title, total, assumption in levers:
        share = None if total is None else total / analysis.total - 1
        rows.append([title, assumption, _yearly(analysis, total), Figure(wording.change(analysis, total), share)])
    return Table([first_title, "Assumption", "A year", "Change"], rows, text_columns=2, main_columns=(2, 3))


def _commitment(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Demand and the commitment")
    if analysis.hourly.period_hours > 1:
        yield charts.demand(analysis)
    plans = analysis.plans.values()
    rows: list[list[Cell]] = []
    for family in sorted(set().union(*(plan.instance_plans for plan in plans))):
        rates = [figure(plan.instance_plans.get(family, 0), wording.rate) for plan in plans]
        rows.append([f"EC2 Instance Savings Plan for {family}, an hour", "", *rates])
    rates = [figure(plan.compute_plan, wording.rate) for plan in plans]
    rows.append(["Compute Savings Plan, an hour", "", *rates])
    owed = [figure(plan.owed(terms), about_dollars) for terms, plan in analysis.plans.items()]
    rows.append(["Owed over the whole term", "", *owed])
    for key, use in {"cost_a_year": 1, **USE_CHANGES}.items():
        totals = [_yearly(analysis, analysis.total_with(plan, use)) for plan in plans]
        rows.append([key.replace("_", " ").capitalize(), _yearly(analysis, analysis.total * use), *totals])
    header = ["", "No commitment", *map(wording.in_words, analysis.plans)]
    yield Table(header, rows, caption=wording.estimated(analysis, "The best commitment"))


def _instances(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Instances")
    yield Paragraph(f"Jobs hold {percent(analysis.instance_utilization)} of the core-hours that are rented.")
    yield _instance_table(analysis.hourly.rented)
    peaks = analysis.peak_vcpus
    if peaks:
        rows: list[list[Cell]] = []
        for family in sorted({*peaks["on_demand"], *peaks["spot"]}):
            rows.append([family, *(figure(by_family.get(family, 0), number) for by_family in peaks.values())])
        yield Table(
            ["Family", "On demand", "Spot"], rows, caption="Peak vCPUs at once, for quota requests", main_columns=(1, 2)
        )
    if len(analysis.regions) > 1:
        yield Heading("Other regions")
        yield _lever_table(analysis, "Region", analysis.regions)


def _instance_table(rented: list[Rented]) -> Table:
    rows: list[list[Cell]] = []
    for offer, hours, cost in rented:
        instance_type = offer.instance_type
        sizes = [figure(instance_type.cores, number), figure(instance_type.memory_bytes, size)]
        figures = [figure(offer.rate, wording.rate), figure(hours, hours_text), figure(cost, about_dollars)]
        rows.append([instance_type.name, wording.bought(offer), *sizes, *figures])
    header = ["Type", "Bought", "Cores", "Memory", "An hour", "Hours", "Cost"]
    return Table(header, rows, text_columns=2, caption="What is rented over the period", main_columns=(1, -1))


def _records(analysis: Analysis) -> Iterator[Block]:
    records = analysis.records
    yield Heading("Account of records")
    rows: list[list[Cell]] = [["used", "Runs that were analysed", figure(records.used, number)]]
    rows += [[reason, meaning, figure(records.skipped[reason], number)] for reason, meaning in _REASONS.items()]
    rows += [["read", "All of the above", figure(records.used + records.skipped.total(), number)]]
    yield Table(["Records", "Meaning", "Count"], rows, text_columns=2)
    yield Heading("Assumptions")
    yield Bullets(list(wording.assumptions(analysis)))
