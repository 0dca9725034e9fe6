"""The tables of failures, tasks, loop items, roles and hosts. Those of times have the slowest first."""

from collections import Counter
from collections.abc import Iterator

from ..._common.formatting import UNKNOWN, first_few, number, size
from ..._common.grouping import grouped
from ..._report.table import Badge, Cell, Figure, Level, Link, Row, Table, figure
from ..analysis.summaries import (
    HostSummary,
    TaskSummary,
    Usage,
    by_host,
    by_role,
    by_task,
    has_remote_figures,
    timed_items,
)
from ..model import Profile, Result
from .findings import seconds

_SLOWEST_TASKS_OF_HOST = 5
# The outcomes that are not plain successes, the worst first.
_LEVELS: dict[str, Level] = {
    "failed": "critical",
    "killed": "critical",
    "unreachable": "critical",
    "unfinished": "warning",
    "rescued": "warning",
    "ignored": "info",
}


def failure_table(profile: Profile) -> Table:
    """List each failure: those that stopped a host, then the rescued and the ignored, each in order of time."""
    failures = [result for result in profile.results if result.outcome in _LEVELS]
    failures.sort(key=lambda result: (bool(result.ignored), bool(result.rescued), result.end))
    rows = []
    for result in failures:
        cells: list[Cell] = [
            result.task.label,
            Link(result.host, "host"),
            _worst_outcome([result]),
            result.task.path or UNKNOWN,
            figure(result.end - profile.start, seconds),
        ]
        rows.append(Row(cells, list(_failure_details(result))))
    return Table(["Failed task", "Host", "Outcome", "Source", "After"], rows, text_columns=4, main_columns=(1, 2))


def _failure_details(result: Result) -> Iterator[tuple[str, str]]:
    yield "Play", result.task.play
    if result.status != result.outcome:
        yield "Ansible's status", result.status
    if result.delegated_to:
        yield "Delegated to", result.delegated_to
    items = [timed.name for timed in timed_items([result]) if timed.item.status == "failed"]
    if items:
        yield "Failed items", ", ".join(items)


def task_table(results: list[Result]) -> Table:
    """List all tasks."""
    with_remote = has_remote_figures(results)
    times_named: Counter[str] = Counter()
    rows = []
    for summary in sorted(by_task(results), key=lambda summary: summary.usage.seconds, reverse=True):
        label = summary.task.label
        cells: list[Cell] = [
            label,
            _worst_outcome(summary.results),
            Link(_host_to_look_at(summary), "host"),
            figure(summary.usage.seconds, seconds),
            figure(summary.host_count, number),
            figure(summary.median_host_seconds, seconds),
            figure(summary.slowest_host_seconds, seconds),
            *_usage_figures(summary.usage, with_remote),
        ]
        times_named[label] += 1  # Tasks may share a name, but not a link.
        name = label if times_named[label] == 1 else f"{label} ({times_named[label]})"
        rows.append(Row(cells, list(_task_details(summary)), name))
    header = [
        "Task",
        "Outcome",
        "Failed or slowest host",
        "Time",
        "Hosts",
        "Median",
        "Slowest",
        *_usage_headings(with_remote),
    ]
    return Table(header, rows, text_columns=3, main_columns=(1, 3), link="task")


def _host_to_look_at(summary: TaskSummary) -> str:
    outcome = _worst_outcome(summary.results).text
    return next((each.host for each in summary.results if each.outcome == outcome in _LEVELS), summary.slowest_host)


def _task_details(summary: TaskSummary) -> Iterator[tuple[str, str]]:
    yield "Source", summary.task.path or UNKNOWN
    yield "Play", summary.task.play
    yield "Action", summary.task.action or UNKNOWN
    for outcome, results in grouped(summary.results, lambda result: result.outcome).items():
        yield outcome.capitalize(), first_few([result.host for result in results])


def item_table(results: list[Result]) -> Table:
    """List the items of all loops."""
    rows: list[list[Cell]] = []
    for timed in sorted(timed_items(results), key=lambda timed: timed.seconds, reverse=True):
        rows.append([timed.name, timed.result.task.label, timed.result.host, figure(timed.seconds, seconds)])
    return Table(["Item", "Task", "Host", "Time"], rows, text_columns=3)


def role_table(results: list[Result]) -> Table:
    """List all roles."""
    with_remote = has_remote_figures(results)
    rows: list[list[Cell]] = []
    for summary in by_role(results):
        times = [figure(summary.usage.seconds, seconds), figure(summary.seconds_with_nested_roles, seconds)]
        rows.append([summary.role, *times, *_usage_figures(summary.usage, with_remote)])
    return Table(["Role", "Time", "With nested roles", *_usage_headings(with_remote)], rows, main_columns=(1,))


def host_table(results: list[Result]) -> Table:
    """List all hosts."""
    with_remote = has_remote_figures(results)
    results_of_host = grouped(results, lambda result: result.host)
    rows = []
    for summary in by_host(results):
        own_results = results_of_host[summary.host]
        cells: list[Cell] = [summary.host, _worst_outcome(own_results), *host_figures(summary, with_remote)]
        rows.append(Row(cells, list(_host_details(own_results))))
    header = ["Host", "Outcome", *host_headings(with_remote)]
    return Table(header, rows, text_columns=2, main_columns=(1, 2), link="host")


def _host_details(results: list[Result]) -> Iterator[tuple[str, str]]:
    for result in results:
        if result.outcome in _LEVELS:
            yield result.outcome.capitalize(), f"{result.task.label} ({result.task.path or 'source unknown'})"
    slowest = sorted(results, key=lambda result: result.own_seconds, reverse=True)[:_SLOWEST_TASKS_OF_HOST]
    yield "Slowest tasks", "\n".join(f"{result.task.label}: {seconds(result.own_seconds)}" for result in slowest)


def host_headings(with_remote: bool) -> list[str]:
    """Name the figures of a host, which the page and the recap share."""
    return ["Time", "Tasks", *_usage_headings(with_remote)]


def host_figures(summary: HostSummary, with_remote: bool) -> list[Figure]:
    """List the figures that `host_headings` names."""
    usage = summary.usage
    return [figure(usage.seconds, seconds), figure(summary.result_count, number), *_usage_figures(usage, with_remote)]


def _worst_outcome(results: list[Result]) -> Badge:
    outcomes = {result.outcome for result in results}
    for outcome, level in _LEVELS.items():
        if outcome in outcomes:
            return Badge(outcome, level)
    if outcomes == {"skipped"}:
        return Badge("skipped", "ok")
    return Badge("ok", "ok")


def _usage_headings(with_remote: bool) -> list[str]:
    headings = ["CPU", "Peak memory"]
    if with_remote:
        headings += ["Remote CPU", "Remote memory"]
    return headings


def _usage_figures(usage: Usage, with_remote: bool) -> list[Figure]:
    figures = [figure(usage.cpu_seconds, seconds), figure(usage.peak_memory_bytes, size)]
    if usage.remote:
        figures += [figure(usage.remote.cpu_seconds, seconds), figure(usage.remote.peak_memory_bytes, size)]
    elif with_remote:
        figures += [figure(None, seconds), figure(None, size)]
    return figures
