"""Short advice, each piece from a measured share of the run."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..._common.formatting import counted, duration, percent, size
from ..model import Profile, Task
from .summaries import TaskSummary, usage_of
from .waits import Waits

# A cause gets advice if it took this share of the run's wall time, and at least this long.
_SMALLEST_SHARE = 0.15
_SHORTEST_SECONDS = 1.0
_ONE_HOSTS_SHARE_OF_WAITS = 0.6  # From here on, the wait for stragglers is put down to that host.
_USABLE_SHARE_OF_MEMORY = 0.8
_SMALLEST_FORKS_FACTOR = 1.5
_MANY_ITEMS = 10


@dataclass(frozen=True)
class _ForkLimit:
    forks: int
    resource: str  # Such as "4 cores".


def advise(profile: Profile, tasks: list[TaskSummary], waits: Waits) -> list[str]:
    """Return a sentence or two for each large cause of lost time."""
    threshold_seconds = max(_SHORTEST_SECONDS, _SMALLEST_SHARE * profile.seconds)
    advice: list[str] = []
    if waits.for_fork >= threshold_seconds:
        advice += _on_forks(profile)
    if waits.for_stragglers >= threshold_seconds:
        advice += _on_stragglers(profile, waits)
    advice += _on_facts(profile, tasks, threshold_seconds)
    advice += _on_loops(tasks, threshold_seconds)
    return advice


def _on_forks(profile: Profile) -> Iterator[str]:
    forks = profile.controller.forks
    limit = _fork_limit(profile)
    if not forks or limit is None:
        return
    host_count = len({result.host for result in profile.results})
    proposed = min(limit.forks, host_count)
    is_small_step = proposed < host_count and proposed < _SMALLEST_FORKS_FACTOR * forks
    if proposed <= forks or is_small_step:
        yield f"More than {counted(forks, 'fork')} would gain little: the limit is the controller's {limit.resource}."
    else:
        reason = f"The controller's {limit.resource} would carry about {limit.forks:,}."
        yield f"Raise forks from {forks} to {proposed}. {reason}"


def _fork_limit(profile: Profile) -> _ForkLimit | None:
    """Return the forks that the controller's cores or its memory would carry, whichever are fewer."""
    controller = profile.controller
    usage = usage_of(profile.results)
    cpu_seconds = (usage.cpu_seconds or 0.0) + (controller.cpu_seconds or 0.0)
    worker_bytes = usage.peak_memory_bytes
    if not (cpu_seconds and worker_bytes and controller.forks and controller.cores):
        return None

    # Each busy fork used this much of a core, with its share of the main process.
    cores_per_fork = cpu_seconds / sum(result.end - result.start for result in profile.results)
    limits = [_ForkLimit(int(controller.cores / cores_per_fork), f"{controller.cores:g} cores")]
    free_bytes = controller.available_memory_bytes
    if free_bytes is not None:
        forks = int(_USABLE_SHARE_OF_MEMORY * free_bytes / worker_bytes)
        limits.append(_ForkLimit(forks, f"{size(free_bytes)} of free memory at {size(worker_bytes)} a worker"))
    return min(limits, key=lambda limit: limit.forks)


def _on_stragglers(profile: Profile, waits: Waits) -> Iterator[str]:
    worst_host = max(waits.by_straggler, key=lambda host: waits.by_straggler[host])
    seconds = waits.by_straggler[worst_host]
    if seconds >= _ONE_HOSTS_SHARE_OF_WAITS * waits.for_stragglers:
        yield f"Look at {worst_host}: the other hosts waited {duration(seconds)} for it."
    elif _ran_in_lockstep(profile):
        saving = duration(waits.for_stragglers)
        yield f"Different hosts were last each time, so strategy: free could save up to {saving}."


def _ran_in_lockstep(profile: Profile) -> bool:
    """In lockstep a stage holds one task, and under `free` a whole play."""
    first_tasks: dict[int, Task] = {}
    for result in profile.results:
        first_task = first_tasks.setdefault(result.stage, result.task)
        if result.task is not first_task:
            return False
    return True


def _on_facts(profile: Profile, tasks: list[TaskSummary], threshold_seconds: float) -> Iterator[str]:
    seconds = 0.0
    for summary in tasks:
        if summary.task.short_action in ("gather_facts", "setup"):
            seconds += summary.usage.seconds
    if seconds >= threshold_seconds:
        share = percent(seconds / profile.seconds)
        yield f"Gathering facts took {share} of the run. Narrow gather_subset, or cache the facts."


def _on_loops(tasks: list[TaskSummary], threshold_seconds: float) -> Iterator[str]:
    for summary in tasks:
        item_count = max(len(result.items) for result in summary.results)
        if item_count >= _MANY_ITEMS and summary.usage.seconds >= threshold_seconds:
            took = f"took {duration(summary.usage.seconds)} for {item_count:,} items"
            yield f'"{summary.task.label}" {took}. If its module takes a list, give it one.'
