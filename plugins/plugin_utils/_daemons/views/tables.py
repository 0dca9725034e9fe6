"""What the terminal and the page share: the answer, the figures above the tables, and the tables' columns."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..._common.errors import InsightError
from ..._common.formatting import UNKNOWN, duration, hours_text, number, percent, size
from ..._report.table import Badge, Figure, Row, Table, figure
from ..merging import without_own_calls
from ..verdict import pending_sentences
from ..watch import Report

# These are the tables of a result, each with the heading of its names.
TABLES = {"probes": "Operation", "users": "User", "cycles": "Scheduler"}
# These are the levels of a report, the worst first.
BADGES = {
    "down": Badge("down", "critical"),
    "saturated": Badge("saturated", "critical"),
    "busy": Badge("busy", "warning"),
    "unknown": Badge("unknown", "info"),
    "ok": Badge("ok", "ok"),
}


@dataclass(frozen=True)
class Column:
    """One figure of a probe, and how it is shown."""

    key: str
    condor_top_name: str
    heading: str
    decimals: int = 0
    scale: int = 1

    def cell(self, row: dict[str, Any]) -> Figure:
        """This column's figure in a row, in the unit of its heading."""
        if row[self.key] is None:
            return Figure(UNKNOWN, None)
        value = row[self.key] * self.scale
        return Figure(number(value, self.decimals), value)


_COLUMNS = {
    column.key: column
    for column in (
        Column("interval_runtime", "InstRt", "Time s", 4),
        Column("interval_count", "InstCt", "Calls"),
        Column("interval_rate", "InstRate", "Calls/s", 2),
        Column("interval_average", "InstAvg", "Mean ms", 2, 1000),
        Column("average", "TotAvg", "Usual ms", 2, 1000),
        Column("maximum", "TotMax", "Max ms", 2, 1000),
        Column("minimum", "TotMin", "Min ms", 2, 1000),
        Column("average_ratio", "RtPctAvg", "Mean/usual", 2),
        Column("range_position", "RtPctMax", "Range %", 0, 100),
        Column("sigmas", "RtSigmas", "Sigmas", 2),
        Column("runtime", "TotalRt", "Total s", 3),
        Column("count", "TotalCt", "Total calls"),
        Column("rate", "AvgRate", "Usual/s", 2),
        Column("rate_ratio", "CtPctAvg", "Rate/usual", 2),
    )
}
_SETS = {
    "default": "interval_runtime interval_count interval_rate interval_average average maximum average_ratio rate",
    "runtime": "interval_runtime interval_average average maximum average_ratio range_position sigmas",
    "count": "interval_count interval_rate count rate rate_ratio",
    "all": " ".join(_COLUMNS),
}


def sort_key(name: str) -> str:
    """The key of a column that is named by its key, its heading or condor_top's name."""
    wanted = name.lower()
    if wanted in ("name", "item"):
        return "name"
    for column in _COLUMNS.values():
        if wanted in (column.key, column.heading.lower(), column.condor_top_name.lower()):
            return column.key
    raise InsightError(f"sort: there is no column {name!r}. Use one of: name, {', '.join(_COLUMNS)}.")


def columns_of(column_set: str, sort: str, rows: list[dict[str, Any]]) -> list[Column]:
    """Choose the columns to show. The sorted one comes first, and those that the scheduler lacks are left out."""
    keys = dict.fromkeys([sort, *_SETS[column_set].split()])
    return [_COLUMNS[key] for key in keys if key != "name" and any(row[key] is not None for row in rows)]


def sorted_rows(rows: list[dict[str, Any]], sort: str) -> list[dict[str, Any]]:
    """Sort the rows that have ever run: by name, or with the largest first and the unknown last."""
    used = [row for row in rows if row["count"] or row["runtime"] or row["runtime"] is None]
    if sort == "name":
        return sorted(used, key=lambda row: row["name"].lower())
    return sorted(used, key=lambda row: (row[sort] is None, -(row[sort] or 0)))


def shown_result(report: Report) -> Any:
    """Return the result for a daemon's tables, which after an overload is that of the bad rounds, or None."""
    return report.get("worst") or (report["latest"] and without_own_calls(report["latest"]))


def headline(result: dict[str, Any]) -> list[tuple[str, str]]:
    """List the value and the label of each figure that was measured."""
    queues = result["queues"] or {}
    figures = [
        (percent(result["duty_cycle"], 1), "duty cycle"),
        (number(result["rpc_load"], 3), "RPC load"),
        (number(result["ops_per_second"], 1), "ops/s"),
        (size(result["rss_bytes"]), "RSS"),
        (size(result["memory_bytes"]), "memory"),
        (percent(result["cpu_usage"], 1), "CPU"),
        (duration(result["cpu_user_seconds"]), "user CPU"),
        (duration(result["cpu_system_seconds"]), "system CPU"),
        (duration(result["uptime_seconds"]), "uptime"),
        (number(result["threads"]), "threads"),
        (number(queues.get("agent")), "agent queue"),
        (number(queues.get("database")), "database queue"),
        (number(queues.get("pending_jobs")), "pending jobs at last count"),
        (number(queues.get("running_jobs")), "running jobs at last count"),
    ]
    for name, value in result["attrs"].items():
        if value is not None:
            figures.append((str(value), name))
    return [(value, label) for value, label in figures if value != UNKNOWN]


def pending_tables(pending: dict[str, Any]) -> list[Table]:
    """Make those of the three tables on pending jobs that have rows.

    The most telling columns come first, since a narrow terminal loses the last ones.
    """
    tables = [
        _reasons(pending["reasons"]),
        _never_start(pending["never_start"]),
        _drained_nodes(pending["drained_nodes"]),
    ]
    return [table for table in tables if table.rows]


def _reasons(reasons: list[dict[str, Any]]) -> Table:
    rows = []
    for reason in reasons:
        core_hours = None
        if reason["core_seconds"] is not None:
            core_hours = reason["core_seconds"] / 3600
        cells = [
            reason["reason"],
            figure(reason["jobs"], number),
            figure(reason["cores"], number),
            figure(reason["longest_wait_seconds"], duration),
            figure(core_hours, hours_text),
            figure(reason["jobs_without_limit"], number),
        ]
        rows.append(Row(cells))
    header = ["Pending for", "Jobs", "Cores", "Longest wait", "Core-hours asked", "Jobs with no time limit"]
    return Table(header, rows, 1, "Pending work, by Slurm's reason", main_columns=(1,), link="reason")


def _never_start(jobs: list[dict[str, Any]]) -> Table:
    rows = []
    for job in jobs:
        cells = [job["id"], job["reason"], job["user"], job["partition"]]
        cells += [figure(job["jobs"], number), figure(job["wait_seconds"], duration)]
        rows.append(Row(cells, [("Cause", job["cause"])]))
    header = ["Can never start", "Reason", "User", "Partition", "Jobs", "Waited"]
    return Table(header, rows, 4, "Jobs that can never start without a change", main_columns=(1,), link="job")


def _drained_nodes(nodes: list[dict[str, Any]]) -> Table:
    rows = []
    for node in nodes:
        cells = [node["name"], node["reason"] or UNKNOWN, node["state"], node["set_by"] or UNKNOWN]
        cells += [figure(node["age_seconds"], duration), figure(node["lost_cores"], number)]
        rows.append(Row(cells))
    header = ["Node", "Reason", "State", "Set by", "Age", "Cores lost"]
    return Table(header, rows, 4, "Nodes that are drained or down", main_columns=(1,), link="node")


def worst_first(reports: list[Report]) -> list[Report]:
    """Sort daemons by their level."""
    return sorted(reports, key=lambda report: list(BADGES).index(report["level"]))


def count_by_level(reports: list[Report]) -> Counter[str]:
    """Count the daemons at each level, the worst first."""
    return Counter(report["level"] for report in worst_first(reports))


def answer_sentence(reports: list[Report]) -> str:
    """Give the worst verdict, after a count of the levels if there are several daemons."""
    worst = worst_first(reports)[0]
    verdict = str(worst["verdict"])
    if worst["pending"]:
        verdict += f" {pending_sentences(worst['pending'])}"
    if len(reports) == 1:
        return verdict
    counts = []
    for level, count in count_by_level(reports).items():
        counts.append(f"{count} {'is' if count == 1 else 'are'} {level}")
    return f"Of {len(reports)} daemons, {', '.join(counts)}. {verdict}"
