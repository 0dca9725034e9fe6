"""Splits a run's wall time into parts that add up to it.

A stage takes as long as its typical host, plus what its slowest host took longer, plus the time in which hosts queued.
"""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median_low

from ..._common.grouping import grouped
from ..model import Profile, Result, Steps
from .summaries import not_skipped, seconds_by_host
from .workload import Stage, Workload

PARTS = (
    *("startup", "inventory"),
    *("variables", "includes", "skips", "main_process"),
    *("workers", "packaging", "logins", "uploads", "errands"),
    *("modules", "retries"),
    *("forks", "stragglers", "serial", "throttle"),
)
_STEP_PARTS = ("workers", "logins", "uploads", "errands", "modules", "retries")
# The parts that cannot be told apart without a group of figures.
_PARTS_THAT_NEED = {
    "workers": PARTS[2:],
    "packaging": PARTS[2:],
    "items": _STEP_PARTS,
    "steps": _STEP_PARTS,
    "variables": ("variables", "includes", "skips", "main_process", "forks", "throttle"),
}

Parts = dict[str, float]  # Seconds, by the names in PARTS.


def time_parts(profile: Profile, workload: Workload) -> Parts:
    """Return the seconds of every part that was measured."""
    parts = dict.fromkeys(PARTS, 0.0)
    if profile.startup:
        parts["inventory"] = profile.startup.inventory_seconds
        parts["startup"] = profile.startup.seconds - profile.startup.inventory_seconds

    for batches in _parts_by_play_and_batch(workload).values():
        # Without `serial`, all hosts would run during the longest batch.
        *others, longest = sorted(batches.values(), key=lambda batch: sum(batch.values()))
        _add(parts, longest)
        parts["serial"] += sum(sum(batch.values()) for batch in others)

    after_last_stage = max(0.0, profile.seconds - sum(stage.recorded_seconds for stage in workload.stages))
    closing_variables = 0.0
    if profile.closing_variables:
        closing_variables = min(after_last_stage, profile.closing_variables.seconds)
    parts["variables"] += closing_variables
    parts["main_process"] += after_last_stage - closing_variables
    unknown = {part for group in profile.unmeasured for part in _PARTS_THAT_NEED.get(group, ())}
    return {part: seconds for part, seconds in parts.items() if part not in unknown}


def _parts_by_play_and_batch(workload: Workload) -> dict[int, dict[int, Parts]]:
    plays: dict[int, dict[int, Parts]] = defaultdict(dict)
    gap_part = "main_process"
    for stage in workload.stages:
        parts = plays[stage.play_number].setdefault(stage.batch, defaultdict(float))
        gap_seconds = min(stage.gap_seconds, stage.recorded_seconds)
        parts[gap_part] += gap_seconds
        _add(parts, _parts_of_stage(stage, stage.recorded_seconds - gap_seconds))
        gap_part = "main_process"
        if stage.jobs[-1].result.task.is_include:  # Ansible loads the files after the task.
            gap_part = "includes"
    return plays


def _parts_of_stage(stage: Stage, seconds: float) -> Parts:
    results = [job.result for job in stage.jobs]
    working_hosts = {result.host for result in not_skipped(results) or results}
    results = [result for result in results if result.host in working_hosts]
    host_seconds = seconds_by_host(results)
    longest = min(seconds, max(host_seconds.values()))
    slowest_typical = median_low(host_seconds.values())
    typical = min(longest, slowest_typical)
    packaging = min(seconds - longest, _longest_packaging(results))

    parts: Parts = defaultdict(float, stragglers=longest - typical, packaging=packaging)
    typical_results = [result for result in results if host_seconds[result.host] <= slowest_typical]
    _share_out(parts, typical, _steps_of(typical_results))
    _share_out(parts, seconds - longest - packaging, _causes_of_queueing(stage))
    return parts


def _longest_packaging(results: list[Result]) -> float:
    """Add up each task's longest packaging, since all hosts wait for the one that packages a module."""
    by_task = grouped(results, lambda result: result.task).values()
    return sum(max(result.packaging_seconds or 0.0 for result in task_results) for task_results in by_task)


def _steps_of(results: list[Result]) -> Parts:
    parts: Parts = defaultdict(float)
    for result in results:
        if result.status == "skipped":
            parts["skips"] += result.own_seconds
        elif result.task.is_include:
            parts["includes"] += result.own_seconds
        else:
            steps = result.steps or Steps(module_seconds=result.own_seconds)
            measured = {
                "modules": steps.module_seconds,
                "logins": steps.login_seconds,
                "uploads": steps.upload_seconds,
                "errands": steps.errand_seconds,
                "retries": steps.retry_seconds,
            }
            _add(parts, measured)
            parts["workers"] += max(0.0, result.own_seconds - sum(measured.values()))
    return parts


def _causes_of_queueing(stage: Stage) -> Parts:
    parts: Parts = defaultdict(float)
    only_skips = not not_skipped(job.result for job in stage.jobs)
    for job in stage.jobs:
        parts["variables"] += job.variables_seconds
        parts["throttle"] += job.held_for_throttle
        if only_skips:
            parts["skips"] += job.held_for_fork
        else:
            parts["forks"] += job.held_for_fork
        if job.result.status == "skipped":
            parts["skips"] += job.launch_seconds
        elif job.result.task.is_include:
            parts["includes"] += job.launch_seconds
        else:
            parts["main_process"] += job.launch_seconds
    return parts


def _share_out(parts: Parts, seconds: float, weights: Mapping[str, float]) -> None:
    total = sum(weights.values())
    if total <= 0:
        parts["main_process"] += seconds
        return
    for part, weight in weights.items():
        parts[part] += seconds * weight / total


def _add(parts: Parts, more: Mapping[str, float]) -> None:
    for part, seconds in more.items():
        parts[part] += seconds
