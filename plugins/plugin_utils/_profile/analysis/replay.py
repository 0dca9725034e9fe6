"""Schedules a run's work as Ansible would, to tell what a change would save."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..model import Task
from .workload import Job, SharedCores, Stage, Workload


class Replay:
    """Compares changed stages with the replay of the recorded ones, so that the model's own error cancels out."""

    def __init__(self, workload: Workload) -> None:
        self.stages = workload.stages
        self.forks = workload.forks
        self._cores = workload.cores
        self._seconds = {stage: stage_seconds(stage, self.forks, self._cores) for stage in self.stages}
        self._stage_of_job = {job: stage for stage in self.stages for job in stage.jobs}
        self.jobs = list(self._stage_of_job)

    def saving(self, recorded: Iterable[Stage], changed: Iterable[Stage], forks: float | None = None) -> float:
        """Return the seconds saved by running the changed stages in place of the recorded ones."""
        before = sum(self._seconds[stage] for stage in recorded)
        after = sum(stage_seconds(stage, forks or self.forks, self._cores) for stage in changed)
        return before - after

    def saving_with_jobs(self, replacements: Mapping[Job, Job | None]) -> float:
        """Return the seconds saved by putting other jobs in the place of some, or dropping them for None."""
        recorded = dict.fromkeys(self._stage_of_job[job] for job in replacements)
        changed = []
        for stage in recorded:
            jobs = [replacements.get(job, job) for job in stage.jobs]
            changed.append(replace(stage, jobs=list(filter(None, jobs))))
        return self.saving(recorded, changed)


def stage_seconds(stage: Stage, forks: float, cores: float) -> float:
    """Replay one stage. Ansible's main process launches one job at a time, and waits while the next cannot start."""
    workers = _Workers(stage, cores)
    while workers.ready_hosts or workers.running:
        if not workers.ready_hosts:
            workers.run_until_one_ends()
            continue
        if stage.pins_hosts and workers.running >= forks:
            workers.run_until_one_ends()
        job = workers.take_next_job()
        workers.run_for(job.variables_seconds)
        while workers.running >= forks or workers.running_by_task[job.result.task] >= (job.throttle or math.inf):
            workers.run_until_one_ends()
        workers.run_for(job.launch_seconds)
        workers.start(job)
    return stage.gap_seconds + workers.now


class _Workers:
    """The jobs of one stage: those still to start on each host, and those that run."""

    def __init__(self, stage: Stage, cores: float) -> None:
        self._pins_hosts = stage.pins_hosts
        self._jobs_by_host: dict[str, deque[Job]] = {}
        for job in stage.jobs:
            self._jobs_by_host.setdefault(job.result.host, deque()).append(job)
        self.ready_hosts = deque(self._jobs_by_host)
        self.running = 0
        self.running_by_task: Counter[Task] = Counter()
        self._cores = SharedCores(cores, now=0.0)
        self._started: list[Job] = []
        self._waiting: list[tuple[float, int]] = []  # A heap of when a job will end, and its index in _started.

    @property
    def now(self) -> float:
        return self._cores.now

    def take_next_job(self) -> Job:
        return self._jobs_by_host[self.ready_hosts.popleft()].popleft()

    def start(self, job: Job) -> None:
        self._cores.add(len(self._started), job.cpu_seconds)
        self._started.append(job)
        self.running += 1
        self.running_by_task[job.result.task] += 1

    def run_for(self, seconds: float) -> None:
        until = self.now + seconds
        while self.run_until_one_ends(until):
            pass
        self._cores.advance(until)

    def run_until_one_ends(self, latest: float = math.inf) -> bool:
        while True:
            next_end = math.inf
            if self._waiting:
                next_end = self._waiting[0][0]
            next_computed = self._cores.next_finish()
            if min(next_end, next_computed) > latest:
                return False
            if next_end <= next_computed:
                self._cores.advance(next_end)
                self._end(self._started[heapq.heappop(self._waiting)[1]])
                return True
            index = self._cores.finish_next()
            heapq.heappush(self._waiting, (self.now + self._started[index].wait_seconds, index))

    def _end(self, job: Job) -> None:
        self.running -= 1
        self.running_by_task[job.result.task] -= 1
        host = job.result.host
        if not self._jobs_by_host[host]:
            return
        if self._pins_hosts:
            self.ready_hosts.appendleft(host)
        else:
            self.ready_hosts.append(host)
