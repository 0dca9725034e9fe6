"""The lines of cgroup_perf_recap: those of its ansible.posix namesake, then what it adds."""

from collections.abc import Iterator

from ..._common.units import MIB
from ..analysis.summaries import TaskSummary, by_task
from ..model import Profile, Task, TaskPeaks
from .findings import interruption_note

_UNIT_OF_FEATURE = {"memory": "MB", "cpu": "%", "pids": ""}


def perf_recap_lines(profile: Profile, peaks: TaskPeaks, meter_description: str) -> Iterator[str]:
    """Yield all that follows the banner."""
    tasks = by_task(profile.results)
    yield from _maximum_lines(tasks, peaks, "workers" in profile.unmeasured)
    for feature in _UNIT_OF_FEATURE:
        yield from _feature_section(feature, _peaks_of(feature, tasks, peaks))
    yield from _largest_worker_section(tasks)
    if not profile.complete:
        yield interruption_note(profile)
    yield meter_description
    if not peaks.exact_pids:
        yield "Process counts are sampled, and miss whatever is shorter than pid_poll_interval."


def _peaks_of(feature: str, tasks: list[TaskSummary], peaks: TaskPeaks) -> dict[Task, float]:
    values = {}
    for summary in tasks:
        value = peaks.get(summary.task.number, feature)
        if value is not None:
            values[summary.task] = value
    return values


def _maximum_lines(tasks: list[TaskSummary], peaks: TaskPeaks, misses_workers: bool) -> Iterator[str]:
    run_mib = (peaks.run_memory_bytes or 0) / MIB
    largest_task_mib = max(_peaks_of("memory", tasks, peaks).values(), default=0)
    for feature in _UNIT_OF_FEATURE:
        values = _peaks_of(feature, tasks, peaks).values()
        if misses_workers:
            yield f"{feature} profiling error: the workers of this ansible-core cannot be measured"
        elif peaks.misses_work:
            yield f"{feature} profiling error: Mitogen's processes cannot be measured"
        elif feature == "memory":
            yield f"Memory Execution Maximum: {max(run_mib, largest_task_mib):.2f}MB"
        elif values:
            yield f"{feature} Execution Maximum: {max(values):.2f}{_UNIT_OF_FEATURE[feature]}"
        else:
            yield f"{feature} profiling error: no results collected"
    yield ""


def _feature_section(feature: str, values: dict[Task, float]) -> Iterator[str]:
    if not values:
        return
    yield f"{feature}:"
    for task, value in values.items():
        yield f"{task.label} ({task.uuid}): {value:.2f}{_UNIT_OF_FEATURE[feature]}"
    yield ""


def _largest_worker_section(tasks: list[TaskSummary]) -> list[str]:
    """List each task's largest worker, in a shape that a parser of ansible.posix's rows passes over."""
    rows = []
    for summary in tasks:
        usage = summary.usage
        if usage.cpu_seconds is None or usage.peak_memory_bytes is None:
            continue
        mib = usage.peak_memory_bytes / MIB
        rows.append(f"  {usage.cpu_seconds:7.2f} s {mib:8.1f} MiB on {usage.peak_memory_host}  {summary.task.label}")
    if not rows:
        return []
    return ["CPU time and largest worker:", *rows, ""]
