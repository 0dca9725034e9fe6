"""Totals by task, source line, module, role, play and host."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from ..._common.grouping import grouped
from ..model import LoopItem, RemoteUsage, Result, Task

NO_ROLE = "(no role)"


@dataclass
class Usage:
    """What a set of results took. Time in which several ran counts once, and memory is the largest worker's."""

    seconds: float
    cpu_seconds: float | None = None
    peak_memory_bytes: int | None = None
    peak_memory_host: str | None = None
    remote: RemoteUsage | None = None  # Over the results that have remote figures.


@dataclass(frozen=True)
class TaskSummary:
    """One task on all its hosts."""

    task: Task
    results: list[Result]
    usage: Usage
    host_count: int
    median_host_seconds: float
    slowest_host: str
    slowest_host_seconds: float


@dataclass(frozen=True)
class HostSummary:
    """All tasks on one host."""

    host: str
    result_count: int
    usage: Usage


@dataclass(frozen=True)
class RoleSummary:
    """The tasks that are written in one role."""

    role: str
    usage: Usage
    seconds_with_nested_roles: float


@dataclass(frozen=True)
class Total:
    """The tasks that share a source line, a module or a play. Time in which several ran counts once."""

    name: str
    seconds: float
    task_count: int


@dataclass(frozen=True)
class TimedItem:
    """An item of a loop, with the result that it belongs to."""

    result: Result
    item: LoopItem
    position: int  # In the loop, from 1.

    @property
    def name(self) -> str:
        """The item's label, or its position where the label is hidden."""
        return self.item.label or f"item {self.position}"

    @property
    def seconds(self) -> float:
        """The item's wall time."""
        return self.item.end - self.item.start


def usage_of(results: Sequence[Result]) -> Usage:
    """Add up a set of results."""
    usage = Usage(busy_seconds(results), remote=_remote_usage_of(results))
    for result in results:
        cpu_seconds = result.all_cpu_seconds
        if cpu_seconds is not None:
            usage.cpu_seconds = (usage.cpu_seconds or 0) + cpu_seconds
        if result.peak_memory_bytes is None:
            continue
        if usage.peak_memory_bytes is None or result.peak_memory_bytes > usage.peak_memory_bytes:
            usage.peak_memory_bytes = result.peak_memory_bytes
            usage.peak_memory_host = result.host
    return usage


def _remote_usage_of(results: Sequence[Result]) -> RemoteUsage | None:
    measured = [result.remote for result in results if result.remote]
    if not measured:
        return None
    cpu_seconds = sum(remote.cpu_seconds for remote in measured)
    peak_memory_bytes = max(remote.peak_memory_bytes for remote in measured)
    return RemoteUsage(cpu_seconds, peak_memory_bytes)


def by_task(results: Iterable[Result]) -> list[TaskSummary]:
    """Summarize each task, in run order."""
    summaries = []
    for task, task_results in grouped(results, lambda result: result.task).items():
        host_seconds = seconds_by_host(not_skipped(task_results) or task_results)
        slowest_host = max(host_seconds, key=lambda host: host_seconds[host])
        summary = TaskSummary(
            task,
            task_results,
            usage_of(task_results),
            host_count=len(host_seconds),
            median_host_seconds=median(host_seconds.values()),
            slowest_host=slowest_host,
            slowest_host_seconds=host_seconds[slowest_host],
        )
        summaries.append(summary)
    return sorted(summaries, key=lambda summary: summary.task.number)


def by_host(results: Iterable[Result]) -> list[HostSummary]:
    """Summarize each host, slowest first. The packaging of modules counts against no host."""
    summaries = []
    for host, host_results in grouped(results, lambda result: result.host).items():
        usage = usage_of(host_results)
        usage.seconds = sum(result.own_seconds for result in host_results)
        if usage.cpu_seconds is not None:
            usage.cpu_seconds = sum(result.cpu_seconds or 0.0 for result in host_results)
        summaries.append(HostSummary(host, len(host_results), usage))
    return sorted(summaries, key=lambda summary: summary.usage.seconds, reverse=True)


def by_role(results: Sequence[Result]) -> list[RoleSummary]:
    """Summarize each role, slowest first."""
    own_results = grouped(results, lambda result: result.task.role or NO_ROLE)
    with_nested: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        for role in result.task.roles or (NO_ROLE,):
            with_nested[role].append(result)
    summaries = []
    for role, role_results in with_nested.items():
        usage = usage_of(own_results.get(role, []))
        summaries.append(RoleSummary(role, usage, busy_seconds(role_results)))
    return sorted(summaries, key=lambda summary: summary.usage.seconds, reverse=True)


def by_line(results: Iterable[Result]) -> list[Total]:
    """Total each source line, slowest first. An include in a loop makes many tasks of one line."""
    return _totals(grouped(results, lambda result: result.task.path or "(source unknown)").items())


def by_module(results: Iterable[Result]) -> list[Total]:
    """Total each module, slowest first."""
    return _totals(grouped(results, lambda result: _module_name(result.task)).items())


def _module_name(task: Task) -> str:
    return task.action.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.") or "(module unknown)"


def by_play(results: Iterable[Result]) -> list[Total]:
    """Total each play, slowest first. Plays that share a name stay apart."""
    plays = grouped(results, lambda result: (result.task.play_number, result.task.play))
    return _totals((name, play_results) for (_, name), play_results in plays.items())


def _totals(groups: Iterable[tuple[str, list[Result]]]) -> list[Total]:
    totals = []
    for name, results in groups:
        totals.append(Total(name, busy_seconds(results), len({result.task for result in results})))
    return sorted(totals, key=lambda total: total.seconds, reverse=True)


def timed_items(results: Iterable[Result]) -> Iterator[TimedItem]:
    """Yield every loop item of these results."""
    for result in results:
        for position, item in enumerate(result.items or (), 1):
            yield TimedItem(result, item, position)


def busy_seconds(results: Iterable[Result]) -> float:
    """Return the time in which at least one of these workers ran."""
    return covered_seconds((result.start, result.end) for result in results)


def seconds_by_host(results: Iterable[Result]) -> dict[str, float]:
    """Add up each host's own time."""
    seconds: dict[str, float] = defaultdict(float)
    for result in results:
        seconds[result.host] += result.own_seconds
    return seconds


def not_skipped(results: Iterable[Result]) -> list[Result]:
    """Leave out the hosts that skipped a task, since they say nothing about how long it takes."""
    return [result for result in results if result.status != "skipped"]


def has_remote_figures(results: Iterable[Result]) -> bool:
    """Tell whether any result was measured on its managed node."""
    return any(result.remote for result in results)


def covered_seconds(intervals: Iterable[tuple[float, float]]) -> float:
    """Return the time that lies in at least one of the intervals, each a start and an end."""
    total = 0.0
    counted_until = float("-inf")
    for start, end in sorted(intervals):
        uncounted_start = max(start, counted_until)
        if end > uncounted_start:
            total += end - uncounted_start
            counted_until = end
    return total
