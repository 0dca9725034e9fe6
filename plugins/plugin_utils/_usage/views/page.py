"""report.html: the answer, then charges, waste, waits and nodes."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import counted, dollars, hours_text, instant, number, percent
from ..._common.hostnames import fold
from ..._jobs.database import Row
from ..._report.page import LEGEND_ABOVE, Answer, Block, Bullets, Chart, Heading, Notice, Paragraph, Tiles, render_page
from ..._report.table import Cell, Link, Table, figure
from ..._totals.views import tables
from ..._totals.views.tables import records_section
from ..analysis import Analysis
from ..cluster.suspects import FALSE_ALARM_CHANCE, Suspect
from ..cluster.waits import CAUSES, FULL
from . import wording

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
_WAITS = ("runs", "median_seconds", "p95_seconds", "wait_seconds", "full_share", "idle_share", "held_share")
_FULLNESS = ("unknown_share", "fullness_while_waiting", "utilization")
_TITLES = {"queue": "Queue", "qos": "QOS", "size": "Cores", "month": "Month"}


def render(analysis: Analysis) -> str:
    """Render the whole page."""
    overall = analysis.overall
    left_out = " ".join(wording.left_out(overall, analysis.filters))
    blocks: list[Block] = [Answer(wording.answer(analysis), _tiles(analysis), left_out), *map(Notice, analysis.notices)]
    if analysis.records.used:
        blocks += [*_charges(analysis), *_trends(analysis), *_waste(analysis)]
        blocks += [*_waits_section(analysis), *_nodes_section(analysis)]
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
    """Format a sum for a tile. On a phone, that has no room for the cents of a large one."""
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
    """Return the row's own name, and what it is a part of."""
    name = row[level] or tables.NOT_GIVEN
    if level == "project":
        return [name, Link(row["department"], "department")]
    return [name, ", ".join(analysis.parents.get(name, ()))]


def _main(keys: Sequence[str], name_columns: int = 1) -> list[int]:
    """Pick the column that a phone shows: the money, or else the first hours."""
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


def _waits_section(analysis: Analysis) -> Iterator[Block]:
    """Show how long runs waited and why, by queue, QOS, size and month."""
    waits = analysis.waits
    yield Heading("Why people wait")
    yield Paragraph(wording.waits(analysis))
    if not waits.overall["wait_seconds"]:
        return
    yield Bullets(list(_explanations(analysis)))
    yield _waits_chart(waits.by["month"])
    for column, title in _TITLES.items():
        rows = list(map(_with_shares, waits.by[column]))
        if any(row["name"] for row in rows):
            caption = f"Waits by {column.replace('qos', 'QOS')}"
            yield tables.figures_table(rows, "name", title, (*_WAITS, *_FULLNESS), caption=caption, main_columns=(2, 3))


def _explanations(analysis: Analysis) -> Iterator[str]:
    waits = analysis.waits
    yield (
        f"Cluster full means that {FULL:.0%} of the cores of the queue's nodes were held, or that too few cores or "
        "GPUs were free for the job. More nodes would shorten these waits."
    )
    yield (
        "Cores idle means that enough were free, if not always on the same node. Before you add nodes, look at limits "
        "for each user or QOS, reservations, drained nodes, licences, and jobs that fill a node's memory or split it."
    )
    if waits.overall["held_seconds"] is None:
        yield "The log does not say when jobs became eligible, so their own holds and dependencies are among those two."
    else:
        yield (
            "Own hold is the time before a job became eligible, because of a hold, a dependency or a begin time. The "
            "median and the 95th percentile leave it out."
        )
    if analysis.size.is_known:
        yield f"Load is the share of the cores that jobs held. The cluster has {number(analysis.size.cores)} cores."
    else:
        yield (
            f"Load is the share of the cores that jobs held. The cluster is taken to have the "
            f"{number(analysis.size.cores)} cores that they held at their peak. If it was never full, it seems fuller "
            "than it was: then give slurm_conf, census or cluster_cores."
        )


def _with_shares(row: Row) -> Row:
    shares: Row = {}
    for cause in CAUSES:
        shares[f"{cause}_share"] = None
        if row["wait_seconds"] and row[f"{cause}_seconds"] is not None:
            shares[f"{cause}_share"] = row[f"{cause}_seconds"] / row["wait_seconds"]
    return row | shares


def _waits_chart(rows: list[Row]) -> Chart:
    months = [row["name"] for row in rows]
    traces: list[dict[str, object]] = []
    for cause in wording.CAUSE_NAMES:
        hours = [round((row[f"{cause}_seconds"] or 0) / 3600, 2) for row in rows]
        if any(hours):
            traces.append({"type": "bar", "name": tables.COLUMNS[f"{cause}_share"].title, "x": months, "y": hours})
    utilization = [row["utilization"] for row in rows]
    traces.append({"name": "Load", "x": months, "y": utilization, "yaxis": "y2", "line": {"color": "#1c2530"}})
    layout = {
        "barmode": "stack",
        "xaxis": {"type": "category"},
        "yaxis": {"title": {"text": "Hours waited"}},
        "yaxis2": {
            "overlaying": "y",
            "side": "right",
            "range": [0, 1.02],
            "tickformat": ".0%",
            "showgrid": False,
            "dtick": 0.25,
        },
        **LEGEND_ABOVE,
        "margin": {"l": 60, "r": 50, "t": 10, "b": 40},
    }
    return Chart("Waits in each month, beside how full the cluster was", traces, layout, 380)


def _nodes_section(analysis: Analysis) -> Iterator[Block]:
    """Show the nodes on which too many runs fail."""
    suspects = analysis.suspects
    yield Heading("Nodes that kill jobs")
    if not suspects.tested:
        yield Paragraph("No node could be tested, since the log does not say where runs ran and how they ended.")
        return
    tested = f"Of {counted(suspects.tested, 'node')} tested"
    if not suspects.nodes:
        yield Paragraph(f"{tested}, none is shown to fail more runs than the same users see on other nodes.")
        return
    yield Paragraph(
        f"{tested}, these fail or lose more runs than the same users see on other nodes, in the same queue and with "
        f"jobs of about as many nodes. Chance alone would list a node in under {FALSE_ALARM_CHANCE:.0%} of reports. "
        "Test a node before you take it out of service: its software or its users' habits may be at fault."
    )
    header = ["Node", "Last failure (UTC)", "Runs", "Failed", "Expected", "Users hit", "Core-hours lost"]
    has_clusters = len({suspect.node.cluster for suspect in suspects.nodes}) > 1
    rows = [_suspect_row(suspect, has_clusters) for suspect in suspects.nodes]
    yield Table(header, rows, text_columns=2, caption="Suspect nodes", main_columns=(3, 4), link="node")
    for suspect in suspects.nodes:
        if suspect.alike:
            yield Notice(
                f"Nearly all runs that failed on {suspect.node.host} also had {fold(suspect.alike)}, "
                "so test those nodes too."
            )
    if analysis.site.census.findings:
        yield Bullets([_census_sentence(analysis, suspect.node.host) for suspect in suspects.nodes])


def _suspect_row(suspect: Suspect, with_cluster: bool) -> list[Cell]:
    name = suspect.node.host
    if with_cluster and suspect.node.cluster:
        name += f" on {suspect.node.cluster}"
    counts = [figure(count, number) for count in (suspect.runs, suspect.failed, suspect.expected, suspect.users)]
    return [name, instant(suspect.last_failure), *counts, figure(suspect.lost_core_seconds / 3600, hours_text)]


def _census_sentence(analysis: Analysis, host: str) -> str:
    findings = analysis.site.census.findings_of(host)
    if findings is None:
        return f"The census does not have {host}."
    if not findings:
        return f"The census has no finding for {host}."
    return f"The census found on {host}: {'; '.join(findings)}"
