"""Writes the files of daemon_top. The metrics are of the latest round, for node_exporter's textfile collector."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from ..._common.errors import missing_libraries
from ..._common.files import OutputFolder
from ..._report.metrics import header_lines, sample_line
from ..verdict import never_start_jobs
from ..watch import Report
from .page import page_html
from .terminal import Layout

FORMAT_VERSION = 1
# The key in a result, the metric, and its help.
_FIGURES = (
    ("sampled_at", "sample_timestamp_seconds", "When the daemon was last sampled."),
    ("restarted", "restarted", "1 if the daemon restarted or its counters were reset in the last interval."),
    ("duty_cycle", "duty_cycle_ratio", "Share of the last interval in which the daemon was not waiting for work."),
    ("rpc_load", "rpc_load", "Seconds spent on RPCs in each second of the last interval."),
    ("ops_per_second", "operations_per_second", "Commands or RPCs a second in the last interval."),
    ("uptime_seconds", "uptime_seconds", "Age of the daemon."),
    ("memory_bytes", "virtual_memory_bytes", "Virtual memory of the daemon."),
    ("rss_bytes", "resident_memory_bytes", "Resident memory of the daemon."),
    ("cpu_user_seconds", "cpu_user_seconds_total", "User CPU time of the daemon."),
    ("cpu_system_seconds", "cpu_system_seconds_total", "System CPU time of the daemon."),
    ("threads", "threads", "Server threads of the daemon."),
)
# The table in a result, the label of its names, and what those names are.
_TABLES = (("probes", "probe", "operation"), ("users", "user", "user"), ("cycles", "cycle", "scheduler"))


def write_files(folder: OutputFolder, reports: list[Report], layout: Layout) -> None:
    """Write the JSON file, the metrics and, if the controller has Plotly, the page."""
    with folder.report("daemon_top"):
        folder.write_json("daemon_top.json", {"format_version": FORMAT_VERSION, "daemons": reports})
        folder.write_text("daemon_top.prom", metrics_text(reports))
        if not missing_libraries("plotly"):
            folder.write_text("daemon_top.html", page_html(reports, layout.sort, layout.columns))


@dataclass(frozen=True)
class _Point:
    metric: str
    help_text: str
    value: float | None
    labels: dict[str, str] = field(default_factory=dict)


def metrics_text(reports: list[Report]) -> str:
    """Write the metrics of all daemons. The format wants the lines of one metric together."""
    lines_of_metric: dict[str, list[str]] = {}
    for report in reports:
        daemon_labels = {key: report[key] or "" for key in ("host", "daemon", "name")}
        for point in _points(report):
            if point.value is None:
                continue
            name = f"hpc_daemon_{point.metric}"
            lines = lines_of_metric.setdefault(name, header_lines(name, point.help_text))
            lines.append(sample_line(name, daemon_labels | point.labels, point.value))
    return "".join(f"{line}\n" for line in chain.from_iterable(lines_of_metric.values()))


def _points(report: Report) -> Iterator[_Point]:
    yield _Point("up", "1 if the daemon's statistics could be read.", not report["error"])
    result = report["latest"]
    if not result:
        return
    for key, metric, help_text in _FIGURES:
        yield _Point(metric, help_text, result[key])
    for queue, length in (result["queues"] or {}).items():
        yield _Point("queue_length", "Entries in one of the daemon's queues.", length, {"queue": queue})
    for attribute, value in result["attrs"].items():
        if isinstance(value, int | float):
            yield _Point("attribute", "An extra attribute of the daemon's ad.", value, {"attribute": attribute})
    yield from _points_of_tables(result)
    if report["pending"]:
        yield from _points_of_pending(report["pending"])


def _points_of_pending(pending: dict[str, Any]) -> Iterator[_Point]:
    for row in pending["reasons"]:
        labels = {"reason": row["reason"]}
        yield _Point("pending_jobs", "Pending jobs, by Slurm's reason.", row["jobs"], labels)
        yield _Point("pending_cores", "Cores that pending jobs ask for, by Slurm's reason.", row["cores"], labels)
    yield _Point("never_start_jobs", "Pending jobs that can never start as they are.", never_start_jobs(pending))
    yield _Point("cores", "Cores of all nodes that are in a partition.", pending["cores"])
    yield _Point("lost_cores", "Cores that are unused because their nodes are drained or down.", pending["lost_cores"])


def _points_of_tables(result: dict[str, Any]) -> Iterator[_Point]:
    for table, label, noun in _TABLES:
        for row in result[table]:
            if row["runtime"] is not None and (row["count"] or row["runtime"]):
                labels = {label: row["name"]}
                yield _Point(f"{label}_calls_total", f"Calls, by {noun}.", row["count"], labels)
                yield _Point(f"{label}_runtime_seconds_total", f"Time, by {noun}.", row["runtime"], labels)
