"""report.html: the answer, then charges, allocations, energy, waste, waits and nodes."""

from collections.abc import Iterator

from ..._common.formatting import counted, hours_text, instant, number, percent
from ..._common.hostnames import fold
from ..._common.money import currency, money
from ..._jobs.database import Row
from ..._report.page import (
    LEGEND_ABOVE,
    Answer,
    Block,
    Bullets,
    Chart,
    Heading,
    Notice,
    Paragraph,
    Tiles,
    render_page,
    warnings_of,
)
from ..._report.table import Cell, Link, Table, figure
from ..._totals.views import tables
from ..._totals.views.tables import records_section
from ..._totals.wait_causes import CAUSES, FULL
from ..analysis import Analysis
from ..cluster.suspects import FALSE_ALARM_CHANCE, Suspect
from . import allocations, breakdowns, wording
from .breakdowns import main_columns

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
    blocks: list[Block] = [Answer(wording.answer(analysis), _tiles(analysis), left_out), *warnings_of(analysis.notices)]
    if analysis.records.used or analysis.adjustments:
        blocks += [*_charges(analysis), *_adjustments(analysis)]
    if analysis.allocations:
        blocks += [Heading("Allocations"), Paragraph(allocations.RULES, "note")]
        blocks.append(allocations.table(analysis.allocations, analysis.site))
    if analysis.records.used:
        blocks += [*_trends(analysis), *_energy(analysis), *_waste(analysis)]
        blocks += [*_waits_section(analysis), *_nodes_section(analysis)]
    blocks += records_section(analysis.records)
    return render_page("Job usage and charges", wording.subtitle(analysis), blocks)


def _tiles(analysis: Analysis) -> list[tuple[str, str]]:
    overall = analysis.overall
    tiles = []
    if overall["usd"] is not None:
        tiles.append((_short_money(overall["usd"]), "charged"))
    if analysis.adjustments:
        tiles.append((_short_money(overall["billed"]), "billed, with adjustments"))
    tiles.append((number(sum(bool(row["jobs"] or row["core_seconds"]) for row in analysis.by["user"])), "users"))
    tiles.append((wording.hours(overall["core_seconds"]), "core-hours"))
    if analysis.size.is_known and analysis.waits.overall["utilization"] is not None:
        tiles.append((percent(analysis.waits.overall["utilization"]), "of the cluster's cores were held"))
    if overall["wasted_usd"] is not None:
        tiles.append((_short_money(overall["wasted_usd"]), "of the charge was wasted"))
    return tiles


def _short_money(usd: float) -> str:
    """Format a sum for a tile. On a phone, that has no room for the cents of a large one."""
    return money(usd, None if abs(usd) < 10_000 else 0)


def _charges(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Charges and use")
    schedule = analysis.schedule
    yield Paragraph(f"{wording.rates(schedule)} Each table adds up to the same total.")
    note = "Open a row for its parts."
    if analysis.period_before:
        compared = "charge" if schedule else "core-hours"
        note += (
            f" Change is that of the {compared} on {analysis.period_before.label}, and for a month on the one before."
        )
    yield Paragraph(note, "note")
    for column in (*analysis.levels, "queue"):
        yield breakdowns.by(analysis, column)
    if schedule and len(schedule.tariffs) > 1:
        charges = dict.fromkeys(range(len(schedule.tariffs)), 0.0)
        for line in analysis.lines:
            charges[line["tariff"]] += line["usd"]
        rows: list[list[Cell]] = [
            [
                wording.tariff_name(schedule, index),
                wording.rates_in_words(schedule, tariff.rates),
                figure(charges[index], money),
            ]
            for index, tariff in enumerate(schedule.tariffs)
        ]
        total = ["Total", "", money(analysis.overall["usd"])]
        yield Table(
            ["Tariff", "Rates", "Charge"], rows, 2, "By tariff, of which the first that matches applies", total=total
        )


def _adjustments(analysis: Analysis) -> Iterator[Block]:
    if not analysis.adjustments:
        return
    yield Heading("Adjustments")
    yield Paragraph(wording.ADJUSTMENT_RULES, "note")
    rows: list[list[Cell]] = []
    for each in sorted(analysis.adjustments, key=lambda adjustment: -abs(adjustment.cents)):
        owners = [
            Link(name or tables.NOT_GIVEN, level) for name, level in ((each.user, "user"), (each.project, "project"))
        ]
        rows.append([wording.period_name(each.period), *owners, wording.jobs_of(each), figure(each.amount, money)])
    total = ["Total", "", "", "", money(analysis.overall["adjustments_usd"])]
    yield Table(
        ["Period", "User", "Project", "Jobs", "Adjustment"], rows, 4, "For earlier periods", (1, -1), total=total
    )


def _energy(analysis: Analysis) -> Iterator[Block]:
    if analysis.overall["kwh"] is None:
        return
    yield Heading("Energy")
    yield Paragraph(f"{wording.energy(analysis.overall, analysis.power)} What idle nodes drew is not in it.")
    for level in analysis.levels:
        rows = sorted(analysis.by[level], key=lambda row: -(row["kwh"] or 0))
        keys = ("kwh", "kg_co2e", "measured_energy_share")
        yield tables.figures_table(
            rows, level, level.capitalize(), keys, analysis.overall, caption=f"Energy by {level}", main_columns=(1,)
        )


def _trends(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Trends")
    if len(analysis.by["month"]) > 1:
        yield _months_chart(analysis)
    yield breakdowns.by(analysis, "month")
    yield Paragraph("A job that crosses the end of a month is counted where it started, and its time is split.", "note")


def _months_chart(analysis: Analysis) -> Chart:
    level = analysis.levels[0]
    key, unit, title = (
        ("usd", 1, f"Charge, {currency().code}") if analysis.schedule else ("core_seconds", 3600, "Core-hours")
    )
    months = [row["month"] for row in analysis.by["month"]]
    series = {row[level]: dict.fromkeys(months, 0.0) for row in analysis.by[level][:_SERIES_SHOWN]}
    others = dict.fromkeys(months, 0.0)
    for row in analysis.parts[level, "month"]:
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
            yield tables.figures_table(
                rows, level, level.capitalize(), keys, overall, caption=caption, main_columns=main_columns(keys)
            )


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
            overall = (
                _with_shares(waits.overall)
                if column == "month"
                else _with_shares(waits.overall) | {"utilization": None}
            )
            yield tables.figures_table(
                rows, "name", title, (*_WAITS, *_FULLNESS), overall, caption=caption, main_columns=(2, 3)
            )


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
