"""Advice on hosts that take much longer than the others for the same work."""

from bisect import bisect_left
from collections.abc import Iterator
from statistics import median_low

from ...._common.formatting import duration, first_few
from ...._common.grouping import grouped
from ...model import Profile
from ..replay import Replay
from ..workload import Job
from .model import GOOD_ENOUGH_SHARE, Advice, quoted_with_path

# A host is slow in a task if it takes this many times as long as the median host, and this much longer.
_SLOW_FACTOR = 1.25
_SLOW_SECONDS = 0.5
# Any host is slow now and then. One that needs fixing loses this many times as much as the median host.
_STANDS_OUT_FACTOR = 3


def on_slow_hosts(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Give the slowest hosts the median host's times."""
    # Under Mitogen a host may only have queued in Mitogen's own process.
    mitogen_plays = {play.number for play in profile.plays if play.uses_mitogen}
    excess = _excess_seconds([job for job in replay.jobs if job.result.task.play_number not in mitogen_plays])
    jobs_by_host = grouped(excess, lambda job: job.result.host)
    slowest_first = _slow_hosts(replay.jobs, excess)
    if not slowest_first:
        return

    def saving_of(host_count: int) -> float:
        fixed = {}
        for host in slowest_first[:host_count]:
            for job in jobs_by_host[host]:
                fixed[job] = job.shortened_by(excess[job])
        return replay.saving_with_jobs(fixed)

    good_enough = GOOD_ENOUGH_SHARE * saving_of(len(slowest_first))
    host_count = bisect_left(range(len(slowest_first)), good_enough, lo=1, key=saving_of)
    hosts = slowest_first[:host_count]
    worst = max(jobs_by_host[hosts[0]], key=lambda job: excess[job])
    task = worst.result.task
    seconds = worst.result.own_seconds
    text = (
        f"Fix {first_few(hosts)}, or leave the slow hosts out with --limit. "
        f"In {quoted_with_path(task.label, task.path)}, {hosts[0]} took {duration(seconds)} "
        f"and the median host {duration(seconds - excess[worst])}."
    )
    yield Advice("hosts", saving_of(host_count), text, hosts=hosts, path=task.path)


def _slow_hosts(jobs: list[Job], excess: dict[Job, float]) -> list[str]:
    """List the hosts that stand out over the whole run, slowest first. Those are at most half of all."""
    seconds_by_host = dict.fromkeys((job.result.host for job in jobs), 0.0)
    for job, seconds in excess.items():
        seconds_by_host[job.result.host] += seconds
    usual_seconds = median_low(seconds_by_host.values() or [0.0])
    slow = [host for host, seconds in seconds_by_host.items() if seconds > _STANDS_OUT_FACTOR * usual_seconds]
    return sorted(slow, key=lambda host: seconds_by_host[host], reverse=True)


def _excess_seconds(jobs: list[Job]) -> dict[Job, float]:
    """Return how much longer than the median each slow job took."""
    excess = {}
    own_jobs = [job for job in jobs if job.result.status != "skipped" and not job.result.task.keywords.delegates]
    for task_jobs in grouped(own_jobs, lambda job: job.result.task).values():
        for same_work in grouped(task_jobs, _work_done).values():
            peers = same_work
            if same_work[0].result.status == "unreachable":  # The wait for its timeout is no work at all.
                peers = task_jobs
            median_seconds = median_low(job.result.own_seconds for job in peers)
            for job in same_work:
                seconds = job.result.own_seconds
                if seconds > max(_SLOW_FACTOR * median_seconds, median_seconds + _SLOW_SECONDS):
                    excess[job] = seconds - median_seconds
    return excess


def _work_done(job: Job) -> tuple[str, int]:
    """Describe how much a host did. One that changed something or had more items is not slow for that."""
    result = job.result
    return result.status, sum(item.status != "skipped" for item in result.items or ())
