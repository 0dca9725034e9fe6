"""One playbook's part of a recording. A command may run several, and each gets its own recap."""

import itertools
import time
from dataclasses import dataclass, replace

from ..._common.units import MIB
from ..faults import FaultGuard
from ..measure import clock
from ..measure.cgroup import ControlGroupPeak
from ..measure.meters import Meter
from ..model import Profile, Result, Task, TaskPeaks
from .monitor import Monitor


@dataclass
class WorkerGroup:
    """Workers of one task that overlap in time. They share a group of the meter, which gives their joint peaks."""

    name: str
    is_measured: bool = True
    running_workers: int = 0
    start: float = float("inf")
    end: float = 0.0
    cpu_seconds: float | None = None
    largest_worker_bytes: int | None = None

    def add_result(self, result: Result) -> None:
        """Count a worker that has ended."""
        self.running_workers -= 1
        self.is_measured &= "workers" not in result.unmeasured
        self.start = min(self.start, result.start)
        self.end = max(self.end, result.end)
        if result.all_cpu_seconds is not None:
            self.cpu_seconds = (self.cpu_seconds or 0.0) + result.all_cpu_seconds
        if result.peak_memory_bytes is not None:
            self.largest_worker_bytes = max(self.largest_worker_bytes or 0, result.peak_memory_bytes)

    def final_values(self, joint_memory_bytes: int | None, joint_pids: int | None) -> dict[str, float]:
        """Return the value of each feature. The workers' own figures stand in for missing joint peaks."""
        values: dict[str, float] = {}
        if not self.is_measured:
            return values
        memory_bytes = joint_memory_bytes or self.largest_worker_bytes
        if memory_bytes:
            values["memory"] = memory_bytes / MIB
        if self.cpu_seconds is not None and self.end > self.start:
            values["cpu"] = 100 * self.cpu_seconds / (self.end - self.start)
        values["pids"] = joint_pids or 1  # Without a kernel's peak, samples add to the one worker that is certain.
        return values


class PlaybookGroups:
    """Gives each worker of one playbook a group below its task's, and collects the tasks' peaks."""

    def __init__(self, name: str, meter: Meter, monitor: Monitor, guard: FaultGuard) -> None:
        self.name = name
        self.peaks = TaskPeaks()
        self._meter = meter
        self._monitor = monitor
        self._guard = guard
        self._numbers = itertools.count(1)
        self._open_groups: dict[Task, WorkerGroup] = {}
        with guard:
            meter.make_parent(name)

    def add_worker(self, task: Task, is_measured: bool) -> str:
        """Return the name of the group that a new worker is to join."""
        if task not in self._open_groups:
            self._open_group(task, is_measured)
        group = self._open_groups[task]
        group.running_workers += 1
        return f"{group.name}/{next(self._numbers)}"

    def remove_worker(self, worker_group: str, result: Result) -> None:
        """Count a worker's result. The last worker to end closes its task's group."""
        group = self._open_groups[result.task]
        group.add_result(result)
        with self._guard:
            if group.running_workers:
                self._monitor.worker_ended(worker_group)
            else:
                self._close_group(result.task)

    def _open_group(self, task: Task, is_measured: bool) -> None:
        group = WorkerGroup(f"{self.name}/task-{next(self._numbers)}", is_measured)
        self.peaks.misses_work |= not is_measured
        self._open_groups[task] = group
        with self._guard:
            self._meter.make_parent(group.name)
            self._monitor.task_began(group.name, task, clock.now(), is_measured)

    def _close_group(self, task: Task) -> None:
        group = self._open_groups.pop(task)
        joint_pids = self._meter.peak_pids(group.name)
        if joint_pids is None:
            self.peaks.exact_pids = False
        values = group.final_values(self._meter.peak_memory(group.name), joint_pids)
        for feature, value in values.items():
            self.peaks.raise_to(task.number, feature, value)
        self._monitor.task_ended(group.name, clock.now(), values)


@dataclass(frozen=True)
class PlaybookRecording:
    """What a recap shows: one playbook's part of the profile, and how it was measured."""

    profile: Profile
    peaks: TaskPeaks
    meter_description: str


class RunningPlaybook:
    """Remembers where in the command's profile a playbook began."""

    def __init__(self, profile: Profile, groups: PlaybookGroups, is_first: bool) -> None:
        self.groups = groups
        self._profile = profile
        self._is_first = is_first
        self._start = clock.now()
        self._cpu_at_start = time.process_time()
        self._first_result_index = len(profile.results)

    def recording(
        self, complete: bool, unfinished: list[Result], meter: Meter, control_group_peak: ControlGroupPeak | None
    ) -> PlaybookRecording:
        """Return what was recorded since the playbook began."""
        controller = self._profile.controller
        profile = replace(
            self._profile,
            start=self._start,
            complete=complete,
            controller=replace(controller, cpu_seconds=time.process_time() - self._cpu_at_start),
            results=self._profile.results[self._first_result_index :],
            unfinished=unfinished,
        )
        if not self._is_first:
            profile.startup = None

        peaks = self.groups.peaks
        if control_group_peak:
            peaks.run_memory_bytes = control_group_peak.read()
        else:
            workers_bytes = meter.peak_memory(self.groups.name) or 0
            peaks.run_memory_bytes = (controller.peak_memory_bytes or 0) + workers_bytes
        description = meter.description()
        if "workers" in profile.unmeasured:
            peaks.by_task.clear()
        elif peaks.misses_work:
            description += " It measured no task that ran under Mitogen."
        return PlaybookRecording(profile, peaks, description)
