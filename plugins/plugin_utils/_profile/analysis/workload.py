"""Turns a recorded run into the work that it had to do, apart from the settings that scheduled it."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import median_low

from ..._common.grouping import grouped
from ..model import Profile, Result, Task

# Starting a module on a host takes up to about this many times the CPU that its worker needs to send it.
_LARGEST_LOOPBACK_FACTOR = 7.0


@dataclass(slots=True, eq=False)
class Job:
    """One task on one host. The main process prepares and launches it, and its worker computes and then waits."""

    result: Result
    throttle: int | None = None
    variables_seconds: float = 0.0
    launch_seconds: float = 0.0
    cpu_seconds: float = 0.0
    wait_seconds: float = 0.0  # For the host, mostly. Unlike computing, it takes no longer when the cores are busy.
    held_for_fork: float = 0.0  # How long it held up the main process in the recorded run.
    held_for_throttle: float = 0.0

    @property
    def recorded_seconds(self) -> float:
        """The worker's wall time in the recorded run."""
        return self.result.end - self.result.start

    def shortened_by(self, seconds: float) -> "Job":
        """Return this job with so much of its recorded time taken out."""
        if self.recorded_seconds <= 0:
            return self
        share_left = max(0.0, 1 - seconds / self.recorded_seconds)
        return replace(self, cpu_seconds=self.cpu_seconds * share_left, wait_seconds=self.wait_seconds * share_left)

    def with_less_waiting(self, seconds: float) -> "Job":
        """Return this job with a shorter wait, and as much to compute."""
        return replace(self, wait_seconds=max(0.0, self.wait_seconds - seconds))


@dataclass(slots=True, eq=False)
class Stage:
    """Jobs that all end before the next stage starts: one task in lockstep, and otherwise one batch of a play."""

    jobs: list[Job]  # In the order of their starts.
    gap_seconds: float = 0.0  # What the main process does first, such as loading an include.
    recorded_seconds: float = 0.0  # From the end of the stage before.
    pins_hosts: bool = False  # A host keeps its fork until it has finished.

    @property
    def play_number(self) -> int:
        """The play that the stage belongs to."""
        return self.jobs[0].result.task.play_number

    @property
    def batch(self) -> int:
        """The batch that the stage was recorded in."""
        return self.jobs[0].result.batch


@dataclass(frozen=True)
class Workload:
    """The stages of a run, and what the controller had to run them with."""

    stages: list[Stage]
    forks: float
    cores: float


def workload_of(profile: Profile) -> Workload:
    """Find the work that gives the recorded times, when it is replayed with the recorded settings."""
    cores, loopback_factor = _cores_and_loopback_factor(profile)
    workload = Workload([], profile.controller.forks or math.inf, cores)
    pinning_plays = {play.number for play in profile.plays if play.strategy.endswith("host_pinned")}
    previous_end = profile.start
    in_order = sorted(profile.all_results, key=lambda result: result.start)
    for results in grouped(in_order, lambda result: result.stage).values():
        stage = Stage([_new_job(result, loopback_factor) for result in results])
        stage.pins_hosts = stage.play_number in pinning_plays
        _split_time_before_jobs(stage.jobs, previous_end, workload.forks)
        _split_time_in_jobs(stage.jobs, workload.cores)
        end = max(previous_end, *(result.end for result in results))
        stage.recorded_seconds = end - previous_end
        previous_end = end
        workload.stages.append(stage)
    _split_off_gaps(workload.stages)
    return workload


def _cores_and_loopback_factor(profile: Profile) -> tuple[float, float]:
    """Return the cores that the jobs share, and what hosts on this machine computed for each second of their workers.

    The work of such hosts was measured as other programs' load. But it belongs to the jobs, and speeds up with them.
    """
    controller = profile.controller
    if not controller.cores or profile.seconds <= 0:
        return math.inf, 0.0
    cores = controller.free_cores or controller.cores
    loopback_factor = 0.0
    workers_seconds = sum(_loopback_worker_cpu(result) for result in profile.all_results)
    if workers_seconds and controller.other_load_cores:
        load_seconds = controller.other_load_cores * profile.seconds
        loopback_factor = min(_LARGEST_LOOPBACK_FACTOR, load_seconds / workers_seconds)
        load_left = (load_seconds - loopback_factor * workers_seconds) / profile.seconds
        cores = max(cores, controller.cores - load_left)
    main_process_cores = (controller.cpu_seconds or 0.0) / profile.seconds
    return max(cores / 2, cores - main_process_cores), loopback_factor


def _loopback_worker_cpu(result: Result) -> float:
    runs_a_module = bool(result.packaging_seconds)
    if result.steps and result.steps.over_loopback and runs_a_module:
        return result.cpu_seconds or 0.0
    return 0.0


def _new_job(result: Result, loopback_factor: float) -> Job:
    cpu_seconds = (result.all_cpu_seconds or 0.0) + loopback_factor * _loopback_worker_cpu(result)
    return Job(result, result.throttle, cpu_seconds=cpu_seconds)


def _split_time_before_jobs(jobs: list[Job], start: float, forks: float) -> None:
    """Split the time before each job into collecting variables, waiting for a fork, and launching the worker."""
    now = start
    host_free_at: dict[str, float] = {}
    ends: list[float] = []
    ends_by_task: dict[Task, list[float]] = defaultdict(list)
    for job in jobs:
        result = job.result
        started = max(now, result.start)
        now = min(started, max(now, host_free_at.get(result.host, now)))
        if result.variables:
            job.variables_seconds = min(result.variables.seconds, started - now)
            now += job.variables_seconds
        if job.throttle and job.throttle < forks:
            free_at = _take_slot(ends_by_task[result.task], job.throttle, result.end)
            job.held_for_throttle = max(0.0, min(started, free_at) - now)
            now += job.held_for_throttle
        free_at = _take_slot(ends, forks, result.end)
        job.held_for_fork = max(0.0, min(started, free_at) - now)
        job.launch_seconds = max(0.0, started - now - job.held_for_fork)
        host_free_at[result.host] = result.end
        now = started


def _take_slot(ends: list[float], slots: float, end: float) -> float:
    """Return when one of so many slots became free, and keep it until `end`. `ends` is a heap."""
    if len(ends) < slots:
        heapq.heappush(ends, end)
        return -math.inf
    return heapq.heapreplace(ends, end)


def _split_time_in_jobs(jobs: list[Job], core_count: float) -> None:
    """Split each job's time into computing, which is slower on shared cores, and waiting."""
    starts = [(job.result.start, False, index) for index, job in enumerate(jobs)]
    ends = [(job.result.end, True, index) for index, job in enumerate(jobs)]
    cores = SharedCores(core_count, jobs[0].result.start)
    computed = set()
    for instant, is_end, index in sorted(starts + ends):
        while cores.next_finish() <= instant:
            done = cores.finish_next()
            computed.add(done)
            jobs[done].wait_seconds = max(0.0, jobs[done].result.end - cores.now)
        cores.advance(instant)
        job = jobs[index]
        if not is_end:
            cores.add(index, job.cpu_seconds)
        elif index not in computed:
            job.cpu_seconds = cores.remove(index)


def _split_off_gaps(stages: list[Stage]) -> None:
    """Separate the launch of each stage's first job from what the main process did before it."""
    launches = [job.launch_seconds for stage in stages for job in stage.jobs]
    usual_seconds = median_low(launches or [0.0])
    for stage in stages:
        first = stage.jobs[0]
        stage.gap_seconds = max(0.0, first.launch_seconds - usual_seconds)
        first.launch_seconds -= stage.gap_seconds


class SharedCores:
    """A model of the controller's cores, which the workers that are computing share equally.

    It tells when each piece of work is done. Work is in CPU seconds, and no piece gets more than one core.
    """

    def __init__(self, cores: float, now: float) -> None:
        self.now = now
        self._cores = cores
        self._progress = 0.0  # The work that a piece would have done by now, had it been there from the start.
        self._progress_at_start: dict[int, float] = {}  # By the key of each piece that is not done.
        self._finishes: list[tuple[float, int]] = []  # A heap of the progress at which a piece is done, and its key.

    def add(self, key: int, cpu_seconds: float) -> None:
        """Start a piece of work now."""
        self._progress_at_start[key] = self._progress
        heapq.heappush(self._finishes, (self._progress + cpu_seconds, key))

    def remove(self, key: int) -> float:
        """Stop a piece that is not done, and return the work that it has done."""
        return self._progress - self._progress_at_start.pop(key)

    def next_finish(self) -> float:
        """Return when the next piece will be done, if none is added before."""
        while self._finishes and self._finishes[0][1] not in self._progress_at_start:
            heapq.heappop(self._finishes)
        if not self._finishes:
            return math.inf
        return self.now + max(0.0, self._finishes[0][0] - self._progress) / self._speed()

    def finish_next(self) -> int:
        """Go on to the time at which the next piece is done, and return its key."""
        self.advance(self.next_finish())
        _, key = heapq.heappop(self._finishes)
        del self._progress_at_start[key]
        return key

    def advance(self, instant: float) -> None:
        """Go on to a time before which no piece is done."""
        if self._progress_at_start:
            self._progress += (instant - self.now) * self._speed()
        self.now = instant

    def _speed(self) -> float:
        return min(1.0, self._cores / len(self._progress_at_start))
