"""report.html: the answer first, then what it rests on."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import duration, hours_text, number, percent, size
from ..._common.money import about_money
from ..._jobs import database
from ..._report.page import Answer, Block, Bullets, Heading, Paragraph, Tiles, render_page, warnings_of
from ..._report.table import Cell, Figure, Row, Table, figure
from ..._totals.views import tables
from ..._totals.views.tables import records_section
from ..analysis import Analysis
from ..models.outcome import Rented
from ..purchase.recommendation import Recommendation
from . import charts, regions, wording

_RECOMMENDED = (
    "What is recommended saves money in the low, the likely and the high case. Of all such choices, it loses least "
    "against the best one in whichever case comes true."
)
_USE = ("runs", "core_seconds", "gpu_seconds", "wait_seconds", "cpu_efficiency", "memory_efficiency", "gpu_efficiency")
_IDLE = ("idle_core_seconds", "idle_gib_seconds", "idle_gpu_seconds", "cost", "waste", "failed_cost")
_WAITS = {"p50": "half of the runs", "p90": "9 in 10 runs", "p99": "99 in 100 runs"}


def render(analysis: Analysis) -> str:
    """Render the whole page."""
    blocks = [*_answer(analysis)]
    if analysis.recommendation:
        blocks += _purchase_section(analysis, analysis.recommendation)
        blocks += [*regions.section(analysis), *_levers(analysis), *_instances(analysis)]
    if analysis.totals.history.records.used:
        blocks += _usage_section(analysis)
    blocks += records_section(analysis.totals.history.records)
    blocks += [Heading("Assumptions"), Bullets(list(wording.assumptions(analysis)))]
    return render_page(wording.title(analysis), f"{wording.period(analysis)} · {analysis.prices.description}", blocks)


def _answer(analysis: Analysis) -> Iterator[Block]:
    tiles = []
    if analysis.recommendation:
        _, commitment, (low, likely, high) = analysis.recommendation.purchase
        tiles.append((about_money(likely), wording.estimated(analysis, "a year is likely")))
        tiles.append((about_money(low), "a year in the low case"))
        tiles.append((about_money(high), "a year in the high case"))
        if commitment.per_hour:
            tiles.append((wording.rate(commitment.per_hour), "an hour to commit"))
        if analysis.settings.on_premises_usd_per_month is not None:
            tiles.append((about_money(12 * analysis.settings.on_premises_usd_per_month), "a year on premises"))
    yield Answer(wording.answer(analysis), tiles, f"{wording.left_out(analysis)} {wording.basis(analysis)}")
    yield from map(Paragraph, wording.comparisons(analysis))
    yield from warnings_of(analysis.notices)


def _yearly(analysis: Analysis, total: float | None) -> Figure:
    return figure(analysis.per_year(total), about_money)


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
    yield Table(["Way to spend less", "Assumption", "A year", "Change"], rows, text_columns=2, main_columns=(2, 3))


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
        figures = [figure(cost / hours, wording.rate), figure(hours, hours_text), figure(cost, about_money)]
        rows.append([instance_type.name, wording.bought(spot), *sizes, *figures])
    header = ["Type", "Bought", "Cores", "Memory", "An hour", "Hours", "Cost"]
    return Table(header, rows, text_columns=2, caption="What is rented over the period", main_columns=(1, -1))


def _purchase_section(analysis: Analysis, recommendation: Recommendation) -> Iterator[Block]:
    """Show the plans, the other ways to buy, the parts of the bill, and the assumptions by their weight."""
    commitment = recommendation.purchase.commitment
    yield Heading("What to buy")
    yield Paragraph(f"{analysis.prices.provider.about_plans} {_RECOMMENDED}", "note")
    if commitment.per_hour:
        plans: list[list[Cell]] = [
            [name, figure(amount, wording.commitment_rate)]
            for name, amount in wording.plans_of(commitment, analysis.prices.provider)
        ]
        yield Table(["Plan", "An hour"], plans, caption=f"Recommended: {wording.in_words(commitment.terms)}")
    yield _purchases(analysis, recommendation)
    parts: list[list[Cell]] = []
    for key, cost in recommendation.parts.items():
        if cost:
            parts.append([wording.PARTS[key], figure(cost, about_money)])
    if len(parts) > 1:
        yield Table(["Part", "A year"], parts, caption="The parts of the likely bill")
    if analysis.baseline.hourly.period_hours > 1:
        yield charts.demand(analysis, recommendation.covered_per_hour)
    if not recommendation.assumptions:
        return
    yield Heading("What is not known")
    yield Paragraph(
        "Each row is the yearly bill if only that assumption is off. Settle the first to narrow the range most.", "note"
    )
    rows: list[list[Cell]] = []
    for name, text, low, high in recommendation.assumptions:
        rows.append([wording.ASSUMPTIONS[name], text, figure(low, about_money), figure(high, about_money)])
    yield Table(["Unknown", "What is assumed", "Low", "High"], rows, text_columns=2, main_columns=(2, 3))


def _purchases(analysis: Analysis, recommendation: Recommendation) -> Table:
    rows = []
    for purchase in wording.purchases(recommendation):
        commitment = purchase.commitment
        sums = [commitment.upfront, commitment.owed, *purchase.per_year]
        cells: list[Cell] = [
            wording.purchase_title(purchase, analysis.prices.provider),
            figure(commitment.per_hour, wording.rate),
        ]
        cells += [figure(amount, about_money) for amount in sums]
        rows.append(
            Row(
                cells,
                [
                    (name, f"{wording.rate(amount)} an hour")
                    for name, amount in wording.plans_of(commitment, analysis.prices.provider)
                ],
            )
        )
    header = ["Way to buy", "An hour", "Upfront", "Owed over the term", "Low", "Likely", "High"]
    return Table(header, rows, caption=wording.estimated(analysis, "The whole bill for a year"), main_columns=(-2,))


def _usage_section(analysis: Analysis) -> Iterator[Block]:
    """Show who used what, how long they waited, and what they wasted."""
    usage, by = analysis.totals.usage, analysis.breakdowns.by
    yield Heading("Usage")
    yield Paragraph("These figures are for the whole period, and costs are with no commitment.", "note")
    tiles = tables.usage_tiles(usage)
    for name, wait in usage["wait_percentiles"].items():
        if wait is not None and name in _WAITS:
            tiles.append((duration(wait), f"or less is the wait of {_WAITS[name]}"))
    yield Tiles(tiles)
    for column in ("user", "project", "queue", "cluster"):
        if len(by[column]) > 1 or (by[column][0]["name"] and column != "cluster"):
            yield _breakdown_table(column.capitalize(), by[column], link=column)
    yield _breakdown_table("Month", by["month"])
    yield _breakdown_table("Cores", by["cores"])
    yield from charts.histograms(analysis)
    yield from _waste(analysis)


def _waste(analysis: Analysis) -> Iterator[Block]:
    overall, by = analysis.breakdowns.overall, analysis.breakdowns.by
    yield Heading("Waste")
    shares = [
        (overall["cpu_efficiency"], 0, "of the cores held were used"),
        (overall["memory_efficiency"], 0, "of the memory asked for was used"),
        (overall["gpu_efficiency"], 0, "of the GPUs held were used"),
        (analysis.totals.usage["failed_share"], 1, "of runs failed"),
        (analysis.totals.usage["timed_out_share"], 1, "of runs timed out"),
    ]
    yield Tiles([(percent(share, decimals), label) for share, decimals, label in shares if share is not None])
    yield Paragraph(
        "Wasted is what asking for fewer cores or less memory would save, and for a GPU job it is the cost of its idle "
        "GPUs. Failed runs are counted apart. A dash means that the log did not measure it.",
        "note",
    )
    users = [row for row in by["user"] if row["name"] and (row["waste"] or row["failed_cost"])]
    users.sort(key=lambda row: (-(row["waste"] or 0), -(row["failed_cost"] or 0)))
    if users:
        yield _breakdown_table("User", users, "The users who waste most", wanted=_IDLE)
    if analysis.breakdowns.wasteful_names:
        yield _breakdown_table("Job name", analysis.breakdowns.wasteful_names, "The job names that waste most")
    if any(row["name"] for row in by["state"]):
        yield _breakdown_table("State", by["state"], "How runs ended")


def _breakdown_table(
    title: str,
    rows: list[database.Row],
    caption: str = "",
    link: str = "",
    wanted: Sequence[str] = (*_USE, "cost", "waste"),
) -> Table:
    keys = tables.known_keys(rows, wanted)
    main_columns = [index for index, key in enumerate(keys, start=1) if key in ("cost", "waste")]
    caption = caption or f"By {title.lower()}"
    return tables.figures_table(rows, "name", title, keys, caption=caption, main_columns=main_columns, link=link)
