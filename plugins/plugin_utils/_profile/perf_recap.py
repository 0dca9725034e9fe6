"""The lines of cgroup_perf_recap: those of its ansible.posix namesake, then what it adds."""

from collections.abc import Iterator

from .analysis import TaskSummary, by_task
from .crews import TaskPeaks
from .model import Profile
from .notes import interruption
from .samples import MIB

_UNITS = {"memory": "MB", "cpu": "%", "pids": ""}


def perf_recap(profile: Profile, peaks: TaskPeaks, meter_description: str) -> Iterator[str]:
    tasks = by_task(profile.results)
    rows = {
        feature: [(t, value) for t in tasks if (value := peaks.by_task.get(t.task.number, {}).get(feature)) is not None]
        for feature in _UNITS
    }
    highest = {feature: max((value for _, value in rows[feature]), default=None) for feature in _UNITS}
    yield f"Memory Execution Maximum: {max((peaks.run_memory_bytes or 0) / MIB, highest['memory'] or 0):.2f}MB"
    for feature in ("cpu", "pids"):
        if highest[feature] is None:
            yield f"{feature} profiling error: no results collected"
        else:
            yield f"{feature} Execution Maximum: {highest[feature]:.2f}{_UNITS[feature]}"
    yield ""
    for feature, unit in _UNITS.items():
        if rows[feature]:
            yield f"{feature}:"
            yield from (f"{_title(summary)}: {value:.2f}{unit}" for summary, value in rows[feature])
            yield ""
    yield from _additions(tasks)
    yield from interruption(profile)
    yield meter_description
    if not peaks.exact_pids:
        yield "Process counts are sampled, and miss whatever is shorter than pid_poll_interval."


def _title(summary: TaskSummary) -> str:
    return f"{summary.task.label} ({summary.task.uuid})"


def _additions(tasks: list[TaskSummary]) -> Iterator[str]:
    """These rows have another shape, so that a parser of the old ones passes over them."""
    if measured := [(each, each.largest) for each in tasks if each.cpu_seconds is not None and each.largest]:
        yield "CPU time and largest worker:"
        for summary, largest in measured:
            memory = (largest.peak_memory_bytes or 0) / MIB
            yield f"  {summary.cpu_seconds:7.2f} s {memory:8.1f} MiB on {largest.host}  {summary.task.label}"
        yield ""
