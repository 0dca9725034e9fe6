"""Short advice, each piece from a measured share of the run."""

from collections.abc import Iterator

from .._common.formatting import counted, duration, percent, size
from .analysis import TaskSummary, Waits
from .model import Profile

_WORTH_SAYING = 0.15  # Of the run's wall time,
_SHORTEST_SECONDS = 1.0  # and at least this.
_MEMORY_TO_USE = 0.8
_MANY_ITEMS = 10


def advice(profile: Profile, tasks: list[TaskSummary], waits: Waits) -> Iterator[str]:
    run = profile.end - profile.start
    enough = max(_SHORTEST_SECONDS, _WORTH_SAYING * run)
    if waits.for_fork >= enough and (sentence := _forks(profile)):
        yield sentence
    if waits.for_stragglers >= enough:
        host, seconds = max(waits.by_straggler.items(), key=lambda entry: entry[1])
        if seconds >= 0.6 * waits.for_stragglers:
            yield f"Look at {host}: the other hosts waited {duration(seconds)} for it."
        elif _in_lockstep(profile):
            saving = duration(waits.for_stragglers)
            yield f"Different hosts were last each time, so strategy: free could save up to {saving}."
    facts = sum(task.seconds for task in tasks if task.task.action.rpartition(".")[2] in ("gather_facts", "setup"))
    if facts >= enough:
        yield f"Gathering facts took {percent(facts / run)} of the run. Narrow gather_subset, or cache the facts."
    for task in tasks:
        items = max(len(result.items) for result in task.results)
        if items >= _MANY_ITEMS and task.seconds >= enough:
            took = f"took {duration(task.seconds)} for {items:,} items"
            yield f'"{task.task.label}" {took}. If its module takes a list, give it one.'


def _in_lockstep(profile: Profile) -> bool:
    """Under `free`, a stage holds a whole play."""
    first_task: dict[int, object] = {}
    return all(first_task.setdefault(result.stage, result.task) is result.task for result in profile.results)


def _forks(profile: Profile) -> str | None:
    controller, results = profile.controller, profile.results
    cpu = sum(result.all_cpu_seconds or 0.0 for result in results) + (controller.cpu_seconds or 0.0)
    peak = max((result.peak_memory_bytes or 0 for result in results), default=0)
    if not (cpu and peak and controller.forks and controller.cores):
        return None
    # Each busy fork used this much of a core, with its share of the main process.
    cores_per_fork = cpu / sum(result.end - result.start for result in results)
    limits = {f"{controller.cores:g} cores": int(controller.cores / cores_per_fork)}
    if controller.available_memory_bytes is not None:
        name = f"{size(controller.available_memory_bytes)} of free memory at {size(peak)} a worker"
        limits[name] = int(_MEMORY_TO_USE * controller.available_memory_bytes / peak)
    limit = min(limits, key=limits.__getitem__)
    hosts = len({result.host for result in results})
    carried = min(limits[limit], hosts)
    if carried <= controller.forks or (carried < hosts and carried < 1.5 * controller.forks):
        return (
            f"More than {counted(controller.forks, 'fork')} would gain little: the limit is the controller's {limit}."
        )
    reason = f"The controller's {limit} would carry about {limits[limit]:,}."
    return f"Raise forks from {controller.forks} to {carried}. {reason}"
