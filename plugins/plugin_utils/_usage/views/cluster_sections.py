"""The page's parts on waits and on nodes."""

from collections.abc import Iterator

from ..._common.formatting import counted, hours_text, instant, number
from ..._common.hostnames import fold
from ..._jobs.database import Row
from ..._report.page import LEGEND_ABOVE, Block, Bullets, Chart, Heading, Notice, Paragraph
from ..._report.table import Cell, Table, figure
from ..._totals.views import tables
from ..analysis import Analysis
from ..cluster.fullness import FULL
from ..cluster.suspects import FALSE_ALARM_CHANCE, Suspect
from ..cluster.waits import CAUSES
from . import wording

_WAITS = ("runs", "median_seconds", "p95_seconds", "wait_seconds", "full_share", "idle_share", "held_share")
_FULLNESS = ("unknown_share", "fullness_while_waiting", "utilization")
_TITLES = {"queue": "Queue", "qos": "QOS", "size": "Cores", "month": "Month"}


def waits_section(analysis: Analysis) -> Iterator[Block]:
    """How long runs waited and why, by queue, QOS, size and month."""
    waits = analysis.waits
    yield Heading("Why people wait")
    yield Paragraph(wording.waits(analysis))
    if not waits.overall["wait_seconds"]:
        return
    yield Bullets(list(_explanations(analysis)))
    yield _months_chart(waits.by["month"])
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


def _months_chart(rows: list[Row]) -> Chart:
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


def nodes_section(analysis: Analysis) -> Iterator[Block]:
    """The nodes on which too many runs fail."""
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
