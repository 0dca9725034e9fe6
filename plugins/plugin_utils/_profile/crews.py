"""Figures for a task's workers taken together, as cgroup_perf_recap shows them."""

from dataclasses import dataclass, field

from .model import Result, Task
from .samples import MIB


@dataclass
class Crew:
    """Workers of one task that overlap in time. They share a group, which gives their joint peaks."""

    task: Task
    group: str
    working: int = 0
    start: float = float("inf")
    end: float = 0.0
    cpu_seconds: float | None = None
    largest_memory: int | None = None

    def add(self, result: Result) -> None:
        self.working -= 1
        self.start, self.end = min(self.start, result.start), max(self.end, result.end)
        if result.all_cpu_seconds is not None:
            self.cpu_seconds = (self.cpu_seconds or 0.0) + result.all_cpu_seconds
        if result.peak_memory_bytes is not None:
            self.largest_memory = max(self.largest_memory or 0, result.peak_memory_bytes)

    def values(self, joint_memory: int | None, joint_pids: int | None) -> dict[str, float]:
        """By feature, in MiB, percent of one core, and processes."""
        values: dict[str, float] = {}
        if memory := joint_memory or self.largest_memory:
            values["memory"] = memory / MIB
        if self.cpu_seconds is not None and self.end > self.start:
            values["cpu"] = 100 * self.cpu_seconds / (self.end - self.start)
        values["pids"] = joint_pids or 1  # Without a kernel's peak, samples add to the one worker that is certain.
        return values


@dataclass
class TaskPeaks:
    by_task: dict[int, dict[str, float]] = field(default_factory=dict)  # By the task's number, then by feature.
    exact_pids: bool = True
    run_memory_bytes: int | None = None

    def raise_to(self, task_number: int, feature: str, value: float) -> None:
        peaks = self.by_task.setdefault(task_number, {})
        peaks[feature] = max(peaks.get(feature, 0.0), value)
