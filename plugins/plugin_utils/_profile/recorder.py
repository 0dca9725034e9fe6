"""The one recorder behind both callbacks. It turns Ansible's events and the workers' reports into results."""

import itertools
import signal
import time
from collections.abc import Callable
from dataclasses import replace

from . import clock, machine
from .catalog import TaskCatalog
from .cgroup_setup import GroupPeak
from .crews import Crew, TaskPeaks
from .faults import Faults
from .flight import Flight
from .keeper import Keeper
from .meters import choose_meter
from .model import Controller, Profile, Result, Task
from .output import RunFolder
from .probe import Probe
from .settings import Settings
from .spool import Spool

Key = tuple[str, str]  # A host's name and a task's uuid.


class Recorder:
    def __init__(self, settings: Settings, forks: int | None, faults: Faults, warn: Callable[[str], None]) -> None:
        self._settings = settings
        self._faults = faults
        self._warn = warn
        self._reports = Spool()
        self._catalog = TaskCatalog()
        self._serial = itertools.count()
        self._crews: dict[Task, Crew] = {}
        self._by_group: dict[str, Flight] = {}
        self._play_uuid = self._label = ""
        self._lockstep = True
        self._stage = 0
        self._remote_warned = False
        self._oom_kills_before = machine.oom_kills()
        self._cpu_at_start = time.process_time()
        self._group_peak = GroupPeak.of(settings.control_group) if settings.control_group else None
        self.flights: dict[Key, Flight] = {}
        controller = Controller(forks, machine.cores(), machine.available_memory())
        self.meter = choose_meter(settings.meter, settings.control_group, warn)
        try:
            self.profile = Profile(self.meter.name, clock.now(), clock.now(), controller=controller)
            self.folder: RunFolder | None = None
            if settings.output_dir:
                with faults:
                    self.folder = RunFolder(settings.output_dir, self.profile)
            self._keeper = Keeper(self.meter, settings, self._reports, self.folder.rescue if self.folder else tuple)
        except BaseException:
            self.meter.close()
            raise

    def begin_playbook(self) -> None:
        self.peaks = TaskPeaks()
        self._playbook_start = clock.now()
        self._playbook_cpu = time.process_time()
        self._first_result = len(self.profile.results)
        self._playbook_group = f"playbook-{next(self._serial)}"
        with self._faults:
            self.meter.make_branch(self._playbook_group)
            if self._group_peak:
                self._group_peak.reset()

    def begin_play(self, name: str, uuid: str, lockstep: bool) -> None:
        """Called for each `serial` batch."""
        if uuid != self._play_uuid:
            self._catalog.begin_play(name)
        self._play_uuid, self._lockstep = uuid, lockstep
        self._stage += 1

    def begin_task(self, label: str) -> None:
        self._label = label
        self._stage += self._lockstep

    def queue(self, key: Key, describe: Callable[[], Task]) -> None:
        """Called just before the fork."""
        if key in self.flights:  # The debugger's "redo" starts again, and the first try gets no result.
            self.finish(key, "failed")
        host, uuid = key
        task = self._catalog.identify(uuid, host, self._label, describe)
        now = clock.now()
        crew = self._crews.get(task) or self._new_crew(task, now)
        crew.working += 1
        flight = Flight(
            Result(task, host, "running", now, now, self._stage), crew, f"{crew.group}/{next(self._serial)}"
        )
        self.flights[key] = self._by_group[flight.group] = flight

    def forked(self, key: Key, pid: int, exit_code: Callable[[], int | None]) -> None:
        if flight := self.flights.get(key):
            flight.exit_code = exit_code
            if self._settings.poll_seconds:
                self._keeper.tell("worker_began", flight.group, pid)

    def probe(self, key: Key) -> Probe | None:
        """Called in the new worker."""
        self._keeper.let_go()
        flight = self.flights.get(key)
        return Probe(self.meter, flight.group, self._reports, self._settings.remote) if flight else None

    def finish(self, key: Key, status: str, ignored: bool = False, delegated_to: str | None = None) -> None:
        self._read_reports()
        if flight := self.flights.pop(key, None):
            result = self._land(flight, status)
            result.ignored = ignored
            result.delegated_to = None if result.task.no_log else delegated_to
            self._keep(result)
            if result.oom_kills:
                self._warn(f"A process of {_naming(result)} was killed for lack of memory on the controller.")
            if not flight.reported:
                self._faults.add("a worker gave no measurements, so its result has a time only")
        elif status == "failed":
            self._fail_include(key)

    def death_of(self, flight: Flight) -> str | None:
        """How the worker died, if it has."""
        if (number := flight.fatal_signal) is None:
            return None
        counted = self.meter.figures(flight.group).get("oom_kills")
        if number == signal.SIGKILL and counted:
            return "killed for lack of memory"
        if number == signal.SIGKILL and counted is None and machine.oom_kills() != self._oom_kills_before:
            return "killed, probably for lack of memory"
        return f"killed by signal {number} ({signal.strsignal(number)})"

    def end_playbook(self, complete: bool) -> Profile:
        """Returns the part of the profile that belongs to this playbook."""
        self._read_reports()
        unfinished = []
        while self.flights:
            flight = self.flights.pop(next(iter(self.flights)))
            if death := self.death_of(flight):
                self._warn(f"The worker for {_naming(flight.result)} was {death}.")
                self._keep(self._land(flight, "killed"))
            else:
                unfinished.append(self._land(flight, "unfinished"))
        whole = self.profile
        whole.unfinished += unfinished
        whole.end = clock.now()
        whole.controller.cpu_seconds = time.process_time() - self._cpu_at_start
        whole.controller.peak_memory_bytes = own_peak = machine.own_peak_memory()
        if self._group_peak:
            self.peaks.run_memory_bytes = self._group_peak.read()
        else:
            workers, _ = self.meter.peaks(self._playbook_group)
            self.peaks.run_memory_bytes = own_peak + (workers or 0)
        return Profile(
            whole.meter,
            self._playbook_start,
            whole.end,
            complete,
            replace(whole.controller, cpu_seconds=time.process_time() - self._playbook_cpu),
            whole.results[self._first_result :],
            unfinished,
        )

    def close(self, complete: bool) -> list[str]:
        """Returns the files that were written."""
        self.profile.complete = complete
        files = []
        if self.folder:
            with self._faults:
                files = self.folder.finish(self.profile)
        for step in (self._keeper.stop, self._read_reports, self.meter.close):
            with self._faults:
                step()
        return files

    def _new_crew(self, task: Task, now: float) -> Crew:
        crew = self._crews[task] = Crew(task, f"{self._playbook_group}/task-{next(self._serial)}")
        with self._faults:
            self.meter.make_branch(crew.group)
            self._keeper.tell("crew_began", crew.group, task.number, task.label, task.uuid, now)
        return crew

    def _land(self, flight: Flight, status: str) -> Result:
        result, crew = flight.result, flight.crew
        del self._by_group[flight.group]
        result.status, result.items = status, flight.items()
        if not flight.reported:
            flight.take_figures(self.meter.figures(flight.group) | {"end": clock.now()})
        crew.add(result)
        with self._faults:
            if crew.working:
                self._keeper.tell("worker_ended", flight.group)
            else:
                self._disband(crew)
        return result

    def _disband(self, crew: Crew) -> None:
        del self._crews[crew.task]
        memory, pids = self.meter.peaks(crew.group)
        self.peaks.exact_pids &= pids is not None
        values = crew.values(memory, pids)
        for feature, value in values.items():
            self.peaks.raise_to(crew.task.number, feature, value)
        self._keeper.tell("crew_ended", crew.group, clock.now(), values)

    def _keep(self, result: Result) -> None:
        self.profile.results.append(result)
        if self.folder:
            with self._faults:
                self.folder.record(result)

    def _fail_include(self, key: Key) -> None:
        """A file that cannot be included fails a task that has already reported success."""
        task = self._catalog.known(key[1])
        for result in reversed(self.profile.results):
            if result.task is task and result.host == key[0]:
                result.status = "failed"
                return

    def _read_reports(self) -> None:
        for kind, *content in self._reports.receive():
            if kind == "peak":
                # Memory is left to the kernel's peaks, so that writing sample files does not change the recap.
                if content[1] != "memory":
                    self.peaks.raise_to(*content)
            elif kind == "fault":
                self._faults.add(*content)
            elif flight := self._by_group.get(content[0]):
                if kind == "worker":
                    flight.take_report(*content[1:])
                elif not self._remote_warned:
                    self._remote_warned = True
                    self._warn(
                        f"There are no remote figures for {_naming(flight.result)}: {content[1]}. "
                        "They are null there, and wherever else they cannot be measured."
                    )


def _naming(result: Result) -> str:
    return f'task "{result.task.label}" on host {result.host}'
