"""Totals by task, role and host, and what the run waited for."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median, median_low
from typing import TypeVar

from .intervals import Interval, covered, crowded, shared
from .model import Profile, Remote, Result, Task

K = TypeVar("K", bound=Hashable)
NO_ROLE = "(no role)"


class Summary:
    """Of any set of results."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self.seconds = covered((result.start, result.end) for result in results)
        cpu = [value for result in results if (value := result.all_cpu_seconds) is not None]
        self.cpu_seconds = sum(cpu) if cpu else None
        weighed = (result for result in results if result.peak_memory_bytes is not None)
        self.largest = max(weighed, key=lambda result: result.peak_memory_bytes or 0, default=None)
        self.peak_memory_bytes = self.largest.peak_memory_bytes if self.largest else None

    @property
    def remote(self) -> Remote | None:
        """Over the results that have remote figures."""
        known = [result.remote for result in self.results if result.remote]
        return Remote(sum(r.cpu_seconds for r in known), max(r.peak_memory_bytes for r in known)) if known else None


class TaskSummary(Summary):
    def __init__(self, task: Task, results: Sequence[Result]) -> None:
        super().__init__(results)
        self.task = task
        seconds = _seconds_by_host(_worked(results) or results)
        self.hosts = len(seconds)
        self.median_seconds = median(seconds.values())
        self.slowest_host, self.slowest_seconds = max(seconds.items(), key=lambda entry: entry[1])


@dataclass
class Waits:
    """Parts of the run's wall time. They do not overlap."""

    for_fork: float = 0.0
    for_stragglers: float = 0.0
    no_worker: float = 0.0
    by_straggler: dict[str, float] = field(default_factory=lambda: defaultdict(float))


def grouped(results: Iterable[Result], key: Callable[[Result], K]) -> dict[K, list[Result]]:
    groups: dict[K, list[Result]] = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def by_task(results: Iterable[Result]) -> list[TaskSummary]:
    """In run order."""
    summaries = (TaskSummary(task, group) for task, group in grouped(results, lambda result: result.task).items())
    return sorted(summaries, key=lambda summary: summary.task.number)


def by_host(results: Iterable[Result]) -> list[tuple[str, Summary]]:
    """Slowest first, not counting the packaging of modules."""
    groups = grouped(results, lambda result: result.host)
    summaries = [(host, Summary(group)) for host, group in groups.items()]
    for _, summary in summaries:
        summary.seconds = sum(result.own_seconds for result in summary.results)
        if summary.cpu_seconds is not None:
            summary.cpu_seconds = sum(result.cpu_seconds or 0.0 for result in summary.results)
    return sorted(summaries, key=lambda entry: -entry[1].seconds)


def by_role(results: Sequence[Result]) -> list[tuple[str, Summary, float]]:
    """Each role's own tasks, and its seconds with those of the roles that it brought in. Slowest first."""
    own = grouped(results, lambda result: result.task.role or NO_ROLE)
    nested: dict[str, list[Interval]] = defaultdict(list)
    for result in results:
        for role in result.task.roles or (NO_ROLE,):
            nested[role].append((result.start, result.end))
    rows = [(role, Summary(own.get(role, ())), covered(spans)) for role, spans in nested.items()]
    return sorted(rows, key=lambda row: -row[1].seconds)


def waits(profile: Profile) -> Waits:
    everything = [*profile.results, *profile.unfinished]
    found = Waits(no_worker=max(0.0, profile.end - profile.start - covered((r.start, r.end) for r in everything)))
    for stage in grouped(everything, lambda result: result.stage).values():
        stage.sort(key=lambda result: result.start)
        forks = profile.controller.forks
        full = crowded(((result.start, result.end) for result in stage), int(forks)) if forks else []
        queued = _queued(stage)
        found.for_fork += shared(full, queued)
        if straggler := _straggler(_worked(stage)):
            host, tail = straggler
            seconds = tail[1] - tail[0] - shared(crowded([tail, *full], 2), queued)
            found.for_stragglers += seconds
            found.by_straggler[host] += seconds
    return found


def _worked(results: Iterable[Result]) -> list[Result]:
    """A host that skipped a task says nothing about how long it takes."""
    return [result for result in results if result.status != "skipped"]


def _seconds_by_host(results: Iterable[Result]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for result in results:
        seconds[result.host] += result.own_seconds
    return seconds


def _queued(stage: list[Result]) -> list[Interval]:
    """When a host was ready for its next task, which had not started."""
    ready: dict[str, float] = {}
    stretches = []
    for result in stage:
        stretches.append((ready.get(result.host, stage[0].start), result.start))
        ready[result.host] = result.end
    return stretches


def _straggler(stage: list[Result]) -> tuple[str, Interval] | None:
    """The last host, and the end of the stage that would go if no host took longer than the median."""
    seconds = _seconds_by_host(stage)
    if len(seconds) < 2:
        return None
    usual = median_low(seconds.values())
    ends = {result.host: result.end for result in stage}
    last = max(ends, key=ends.__getitem__)
    return last, (max(end - max(0.0, seconds[host] - usual) for host, end in ends.items()), ends[last])
