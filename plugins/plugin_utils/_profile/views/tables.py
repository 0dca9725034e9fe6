"""The tables of tasks, loop items, roles and hosts, as text for the terminal or the page."""

import heapq
from dataclasses import dataclass, field

from ..._common.formatting import UNKNOWN, number, size
from ..analysis.summaries import TaskSummary, Usage, by_host, by_role, has_remote_figures, timed_items
from ..model import Result
from .wording import seconds

_ITEM_ROWS = 20


@dataclass(frozen=True)
class TextTable:
    """A table whose rows are in order of time, slowest first."""

    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    text_columns: int = 1  # The columns after these hold figures.


def task_table(tasks: list[TaskSummary], with_remote: bool) -> TextTable:
    """List all tasks."""
    header = ["Task", "Slowest host", "Time", "Hosts", "Median", "Slowest", *_usage_header(with_remote)]
    table = TextTable(header, text_columns=2)
    for summary in sorted(tasks, key=lambda summary: summary.usage.seconds, reverse=True):
        row = [
            summary.task.label,
            summary.slowest_host,
            seconds(summary.usage.seconds),
            number(summary.host_count),
            seconds(summary.median_host_seconds),
            seconds(summary.slowest_host_seconds),
        ]
        table.rows.append(row + _usage_cells(summary.usage, with_remote))
    return table


def item_table(results: list[Result]) -> TextTable:
    """List the slowest items of all loops."""
    table = TextTable(["Task", "Item", "Host", "Time"], text_columns=3)
    for timed in heapq.nlargest(_ITEM_ROWS, timed_items(results), key=lambda timed: timed.seconds):
        label = timed.item.label or f"item {timed.position}"
        table.rows.append([timed.result.task.label, label, timed.result.host, seconds(timed.seconds)])
    return table


def role_table(results: list[Result]) -> TextTable:
    """List all roles."""
    with_remote = has_remote_figures(results)
    table = TextTable(["Role", "Time", "With nested roles", *_usage_header(with_remote)])
    for summary in by_role(results):
        row = [summary.role, seconds(summary.usage.seconds), seconds(summary.seconds_with_nested_roles)]
        table.rows.append(row + _usage_cells(summary.usage, with_remote))
    return table


def host_table(results: list[Result]) -> TextTable:
    """List all hosts."""
    with_remote = has_remote_figures(results)
    table = TextTable(["Host", "Time", "Tasks", *_usage_header(with_remote)])
    for summary in by_host(results):
        row = [summary.host, seconds(summary.usage.seconds), number(summary.result_count)]
        table.rows.append(row + _usage_cells(summary.usage, with_remote))
    return table


def _usage_header(with_remote: bool) -> list[str]:
    header = ["CPU", "Peak memory"]
    if with_remote:
        header += ["Remote CPU", "Remote memory"]
    return header


def _usage_cells(usage: Usage, with_remote: bool) -> list[str]:
    cells = [seconds(usage.cpu_seconds), size(usage.peak_memory_bytes)]
    if usage.remote:
        cells += [seconds(usage.remote.cpu_seconds), size(usage.remote.peak_memory_bytes)]
    elif with_remote:
        cells += [UNKNOWN, UNKNOWN]
    return cells
