"""report.html: the answer, then charges, waste, waits and nodes."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import dollars, number, percent
from ..._jobs.database import Row
from ..._report.page import LEGEND_ABOVE, Answer, Block, Chart, Heading, Notice, Paragraph, Tiles, render_page
from ..._report.table import Cell, Link, Table
from ..._totals.views import tables
from ..._totals.views.records_section import records_section
from ..analysis import Analysis
from . import wording
from .cluster_sections import nodes_section, waits_section

_USE = ("jobs", "core_seconds", "gpu_seconds", "cpu_efficiency", "memory_efficiency", "gpu_efficiency", "usd")
_WASTE = (
    "idle_core_seconds",
    "idle_gib_seconds",
    "idle_gpu_seconds",
    "wasted_usd",
    "failed_core_seconds",
    "failed_usd",
)
_SERIES_SHOWN = 7


def render(analysis: Analysis) -> str:
    """The whole page."""
    overall = analysis.overall
    left_out = " ".join(wording.left_out(overall, analysis.filters))
    blocks: list[Block] = [Answer(wording.answer(analysis), _tiles(analysis), left_out), *map(Notice, analysis.notices)]
    if analysis.records.used:
        blocks += [*_charges(analysis), *_trends(analysis), *_waste(analysis)]
        blocks += [*waits_section(analysis), *nodes_section(analysis)]
    blocks += records_section(analysis.records)
    return render_page("Job usage and charges", wording.subtitle(analysis), blocks)


def _tiles(analysis: Analysis) -> list[tuple[str, str]]:
    overall = analysis.overall
    tiles = []
    if overall["usd"] is not None:
        tiles.append((_short_dollars(overall["usd"]), "charged"))
    tiles.append((number(len(analysis.by["user"])), "users"))
    tiles.append((wording.hours(overall["core_seconds"]), "core-hours"))
    if analysis.size.is_known and analysis.waits.overall["utilization"] is not None:
        tiles.append((percent(analysis.waits.overall["utilization"]), "of the cluster's cores were held"))
    if overall["wasted_usd"] is not None:
        tiles.append((_short_dollars(overall["wasted_usd"]), "of the charge was wasted"))
    return tiles


def _short_dollars(usd: float) -> str:
    """A tile on a phone has no room for the cents of a large sum."""
    if usd < 10_000:
        return dollars(usd)
    return f"${number(usd)}"


def _charges(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Charges and use")
    yield Paragraph(f"{wording.rates(analysis.rates)} Each table adds up to the same total.")
    yield Paragraph("The folder statements, beside this page, has a statement for each row.", "note")
    for level in analysis.levels:
        rows = analysis.by[level]
        keys = tables.known_keys(rows, _USE)
        header = [level.capitalize()]
        if level == "project" and "department" in analysis.levels:
            header.append("Department")
        if level == "department" and analysis.parents:
            header.append("Part of")
        table_rows = [[*_names(analysis, level, row)[: len(header)], *tables.cells(row, keys)] for row in rows]
        titles = [*header, *(tables.COLUMNS[key].title for key in keys)]
        yield Table(titles, table_rows, len(header), f"By {level}", _main(keys, len(header)), level)


def _names(analysis: Analysis, level: str, row: Row) -> list[Cell]:
    """The row's own name, and what it is a part of."""
    name = row[level] or tables.NOT_GIVEN
    if level == "project":
        return [name, Link(row["department"], "department")]
    return [name, ", ".join(analysis.parents.get(name, ()))]


def _main(keys: Sequence[str], name_columns: int = 1) -> list[int]:
    """A phone shows the money, or else the first hours."""
    for key in ("usd", "wasted_usd", "core_seconds", "idle_core_seconds"):
        if key in keys:
            return [name_columns + keys.index(key)]
    return [-1]


def _trends(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Trends")
    rows = analysis.by["month"]
    if len(rows) > 1:
        yield _months_chart(analysis)
    keys = tables.known_keys(rows, (*_USE, "wasted_usd"))
    yield tables.figures_table(rows, "month", "Month", keys, caption="By month", main_columns=_main(keys))
    yield Paragraph("A job that crosses the end of a month is counted where it started, and its time is split.", "note")


def _months_chart(analysis: Analysis) -> Chart:
    level = analysis.levels[0]
    key, unit, title = ("usd", 1, "Charge, USD") if analysis.rates else ("core_seconds", 3600, "Core-hours")
    months = [row["month"] for row in analysis.by["month"]]
    series = {row[level]: dict.fromkeys(months, 0.0) for row in analysis.by[level][:_SERIES_SHOWN]}
    others = dict.fromkeys(months, 0.0)
    for row in analysis.months[level]:
        series.get(row[level], others)[row["month"]] += row[key] / unit
    named = [(name or tables.NOT_GIVEN, values) for name, values in series.items()]
    if any(others.values()):
        named.append(("all others", others))
    traces = []
    for name, values in named:
        traces.append({"type": "bar", "name": name, "x": months, "y": [round(value, 2) for value in values.values()]})
    layout = {"barmode": "stack", "xaxis": {"type": "category"}, "yaxis": {"title": {"text": title}}, **LEGEND_ABOVE}
    return Chart(f"Each month, by {level}", traces, layout, 400)


def _waste(analysis: Analysis) -> Iterator[Block]:
    overall = analysis.overall
    yield Heading("Waste")
    tiles = []
    for key, label in (
        ("idle_core_seconds", "idle core-hours"),
        ("idle_gib_seconds", "idle GiB-hours of memory"),
        ("idle_gpu_seconds", "idle GPU-hours"),
        ("failed_core_seconds", "core-hours in failed runs"),
    ):
        if overall[key] is not None:
            tiles.append((wording.hours(overall[key]), label))
    if overall["share_of_limit_used"] is not None:
        tiles.append((percent(overall["share_of_limit_used"]), "of their time limits is what completed runs took"))
    yield Tiles(tiles)
    yield Paragraph(wording.WASTE_RULES, "note")
    if overall["gpu_efficiency"] is not None:
        yield Paragraph(wording.GPU_CAVEAT, "note")
    for level in ("user", "project"):
        rows = [row for row in analysis.by[level] if row["waste_score"] or row["failed_core_seconds"]]
        rows.sort(key=lambda row: (-(row["waste_score"] or 0), -(row["failed_core_seconds"] or 0)))
        keys = tables.known_keys(rows, (*_WASTE, "share_of_limit_used"))
        if rows:
            caption = f"Waste by {level}, the most first"
            yield tables.figures_table(rows, level, level.capitalize(), keys, caption=caption, main_columns=_main(keys))
