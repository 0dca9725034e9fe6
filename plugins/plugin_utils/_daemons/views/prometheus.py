"""The latest round, in the text format of node_exporter's textfile collector."""

from collections.abc import Iterator
from typing import Any

from ..watch import Report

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
_TABLES = (("probes", "probe", "operation"), ("users", "user", "user"), ("cycles", "cycle", "scheduler"))

Point = tuple[str, str, dict[str, str], Any]  # metric, help, labels, value


def metrics_text(reports: list[Report]) -> str:
    families: dict[str, list[str]] = {}
    for report in reports:
        daemon = {key: report[key] or "" for key in ("host", "daemon", "name")}
        for metric, help_text, labels, value in _points(report):
            if value is not None:
                name = f"hpc_daemon_{metric}"
                kind = "counter" if name.endswith("_total") else "gauge"
                family = families.setdefault(name, [f"# HELP {name} {help_text}", f"# TYPE {name} {kind}"])
                pairs = ",".join(f'{key}="{_escaped(text)}"' for key, text in (daemon | labels).items())
                family.append(f"{name}{{{pairs}}} {value + 0}")
    return "".join(f"{line}\n" for family in families.values() for line in family)


def _points(report: Report) -> Iterator[Point]:
    yield "up", "1 if the daemon's statistics could be read.", {}, not report["error"]
    result = report["latest"]
    if not result:
        return
    for key, metric, help_text in _FIGURES:
        yield metric, help_text, {}, result[key]
    for queue, length in (result["queues"] or {}).items():
        yield "queue_length", "Entries in one of the daemon's queues.", {"queue": queue}, length
    for attribute, value in result["attrs"].items():
        if isinstance(value, int | float):
            yield "attribute", "An extra attribute of the daemon's ad.", {"attribute": attribute}, value
    for table, label, noun in _TABLES:
        for row in result[table]:
            if row["runtime"] is not None and (row["count"] or row["runtime"]):
                yield f"{label}_calls_total", f"Calls, by {noun}.", {label: row["name"]}, row["count"]
                yield f"{label}_runtime_seconds_total", f"Time, by {noun}.", {label: row["name"]}, row["runtime"]


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
