"""What a run waited for: a free fork, a slow host, or Ansible itself."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median_low

from ..model import Profile, Result
from .intervals import Interval, overlaps, shared_seconds
from .summaries import busy_seconds, group_by, not_skipped, seconds_by_host


@dataclass
class Waits:
    """Parts of the run's wall time, in seconds. They do not overlap."""

    for_fork: float = 0.0
    for_stragglers: float = 0.0
    no_worker: float = 0.0
    by_straggler: dict[str, float] = field(default_factory=lambda: defaultdict(float))


@dataclass(frozen=True)
class _Straggler:
    """The last host of a stage, and the time that would go if no host took longer than the median."""

    host: str
    start: float
    end: float


def find_waits(profile: Profile) -> Waits:
    """Measure the waits of each stage, and add them up."""
    results = profile.all_results
    waits = Waits(no_worker=max(0.0, profile.seconds - busy_seconds(results)))
    for stage in group_by(results, lambda result: result.stage).values():
        stage.sort(key=lambda result: result.start)
        forks_full = _when_forks_were_full(stage, profile.controller.forks)
        host_ready = _when_a_host_was_ready(stage)
        waits.for_fork += shared_seconds(forks_full, host_ready)

        straggler = _find_straggler(not_skipped(stage))
        if straggler:
            forks_full_meanwhile = overlaps([(straggler.start, straggler.end), *forks_full], 2)
            counted_as_wait_for_fork = shared_seconds(forks_full_meanwhile, host_ready)
            seconds = straggler.end - straggler.start - counted_as_wait_for_fork
            waits.for_stragglers += seconds
            waits.by_straggler[straggler.host] += seconds
    return waits


def _when_forks_were_full(stage: list[Result], forks: int | None) -> list[Interval]:
    if not forks:
        return []
    intervals = [(result.start, result.end) for result in stage]
    return overlaps(intervals, int(forks))


def _when_a_host_was_ready(stage: list[Result]) -> list[Interval]:
    """List the times in which a host was ready for its next task, which had not started."""
    stage_start = stage[0].start
    ready_since: dict[str, float] = {}
    intervals = []
    for result in stage:
        intervals.append((ready_since.get(result.host, stage_start), result.start))
        ready_since[result.host] = result.end
    return intervals


def _find_straggler(stage: list[Result]) -> _Straggler | None:
    host_seconds = seconds_by_host(stage)
    if len(host_seconds) < 2:
        return None
    median_seconds = median_low(host_seconds.values())
    host_ends = {result.host: result.end for result in stage}
    ends_at_median_speed = []
    for host, end in host_ends.items():
        excess_seconds = max(0.0, host_seconds[host] - median_seconds)
        ends_at_median_speed.append(end - excess_seconds)
    last_host = max(host_ends, key=lambda host: host_ends[host])
    return _Straggler(last_host, start=max(ends_at_median_speed), end=host_ends[last_host])
