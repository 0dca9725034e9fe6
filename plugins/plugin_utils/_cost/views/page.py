"""report.html: the answer first, then what it rests on."""

from collections.abc import Iterator

from ..._common.formatting import about_dollars, hours_text, number, percent, size
from ..._report.page import Answer, Block, Bullets, Heading, Notice, Paragraph, render_page
from ..._report.table import Cell, Figure, Table, figure
from ..._totals.views.records_section import records_section
from ..analysis import Analysis
from ..levers import Lever
from ..models.outcome import Rented
from . import wording
from .purchase_section import purchase_section
from .usage_section import usage_section


def render(analysis: Analysis) -> str:
    """The whole page."""
    blocks = [*_answer(analysis)]
    if analysis.recommendation:
        blocks += purchase_section(analysis, analysis.recommendation)
        blocks += [*_levers(analysis), *_instances(analysis), *_regions(analysis)]
    if analysis.totals.history.records.used:
        blocks += usage_section(analysis)
    blocks += records_section(analysis.totals.history.records)
    blocks += [Heading("Assumptions"), Bullets(list(wording.assumptions(analysis)))]
    return render_page("Job cost on EC2", f"{wording.period(analysis)} · {analysis.prices.description}", blocks)


def _answer(analysis: Analysis) -> Iterator[Block]:
    tiles = []
    if analysis.recommendation:
        _, commitment, (low, likely, high) = analysis.recommendation.purchase
        tiles.append((about_dollars(likely), wording.estimated(analysis, "a year is likely")))
        tiles.append((about_dollars(low), "a year in the low case"))
        tiles.append((about_dollars(high), "a year in the high case"))
        if commitment.per_hour:
            tiles.append((wording.rate(commitment.per_hour), "an hour to commit"))
        if analysis.settings.on_premises_usd_per_month is not None:
            tiles.append((about_dollars(12 * analysis.settings.on_premises_usd_per_month), "a year on premises"))
    yield Answer(wording.answer(analysis), tiles, f"{wording.left_out(analysis)} {wording.basis(analysis)}")
    yield from map(Paragraph, wording.comparisons(analysis))
    yield from map(Notice, analysis.notices)


def _yearly(analysis: Analysis, total: float | None) -> Figure:
    return figure(analysis.per_year(total), about_dollars)


def _change(total: float | None, baseline: float) -> Figure:
    return Figure(wording.change(total, baseline), None if total is None else total / baseline - 1)


def _levers(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Ways to spend less")
    yield Paragraph("These are for instances alone, with no commitment and at the log's level of use.", "note")
    rows: list[list[Cell]] = []
    for lever in wording.all_levers(analysis):
        rows.append(
            [
                lever.title,
                lever.assumption,
                _yearly(analysis, lever.total),
                _change(lever.total, analysis.baseline.total),
            ]
        )
    yield Table(["Lever", "Assumption", "A year", "Change"], rows, text_columns=2, main_columns=(2, 3))


def _regions(analysis: Analysis) -> Iterator[Block]:
    if not analysis.regions:
        return
    yield Heading("Other regions")
    yield Paragraph("These are for instances alone. A commitment elsewhere covers the same work as at home.", "note")
    at_home = analysis.use.cost(analysis.cheapest_plan)
    home = Lever("home", analysis.prices.region, analysis.baseline.total, "This report's region.", at_home)
    rows: list[list[Cell]] = []
    for region in (home, *analysis.regions):
        costs = [_yearly(analysis, region.total), _yearly(analysis, region.with_commitment)]
        rows.append([region.title, region.assumption, *costs, _change(region.with_commitment, at_home)])
    header = ["Region", "Assumption", "A year with no commitment", "A year with one", "Change"]
    yield Table(header, rows, text_columns=2, main_columns=(3, 4))


def _instances(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Instances")
    yield Paragraph(f"Jobs hold {percent(analysis.instance_utilization)} of the core-hours that are rented.")
    yield _instance_table(analysis.baseline.rented)
    peaks = analysis.baseline.peak_vcpus()
    if peaks:
        rows: list[list[Cell]] = []
        for family in sorted({*peaks["on_demand"], *peaks["spot"]}):
            rows.append([family, *(figure(by_family.get(family, 0), number) for by_family in peaks.values())])
        yield Table(
            ["Family", "On demand", "Spot"], rows, caption="Peak vCPUs at once, for quota requests", main_columns=(1, 2)
        )


def _instance_table(rented: list[Rented]) -> Table:
    rows: list[list[Cell]] = []
    for instance_type, spot, hours, cost in rented:
        sizes = [figure(instance_type.cores, number), figure(instance_type.memory_bytes, size)]
        figures = [figure(cost / hours, wording.rate), figure(hours, hours_text), figure(cost, about_dollars)]
        rows.append([instance_type.name, wording.bought(spot), *sizes, *figures])
    header = ["Type", "Bought", "Cores", "Memory", "An hour", "Hours", "Cost"]
    return Table(header, rows, text_columns=2, caption="What is rented over the period", main_columns=(1, -1))
