"""The one recorder behind both callbacks. It turns Ansible's events and the workers' reports into results."""

import itertools
import signal
import time
from collections.abc import Callable
from typing import Any

from ..faults import FaultGuard
from ..measure import clock, machine
from ..measure.cgroup import ControlGroupPeak
from ..measure.machine import OtherLoad
from ..measure.meters import Figures, choose_meter
from ..measure.probe import Probe
from ..measure.spool import Spool
from ..measure.variables import VariablesTimer
from ..model import AwaitedWorker, Controller, Play, Profile, RemoteUsage, Result, Steps, Task
from .monitor import Monitor
from .output_dir import RunFolder
from .pending import ItemOutcome, PendingResult, WorkerKey
from .playbook import PlaybookGroups, PlaybookRecording, RunningPlaybook
from .settings import Command, Settings
from .task_catalog import TaskCatalog

_MITOGEN_WARNING = (
    "Under Mitogen the work is done outside Ansible's workers, so the profile has its times only. "
    "CPU, memory, process and disk figures are null."
)


class Recorder:
    """Records one Ansible command, which may run several playbooks."""

    _playbook: RunningPlaybook

    def __init__(self, settings: Settings, command: Command, guard: FaultGuard, warn: Callable[[str], None]) -> None:
        self.variables_timer = VariablesTimer()
        self._settings = settings
        self._guard = guard
        self._warn = warn
        self._reports = Spool()
        self._catalog = TaskCatalog()
        self._pending: dict[WorkerKey, PendingResult] = {}
        self._pending_by_group: dict[str, PendingResult] = {}
        self._playbook_numbers = itertools.count()
        self._play_uuid = ""
        self._host_names: dict[str, str] = {}  # What the profile calls each of Ansible's hosts.
        self._stage = 0
        self._batch = 0
        self._condition_numbers: dict[str, int] = {}
        self._warned_of_remote = False
        self._unmeasured: set[str] = set()
        self._oom_kills_at_start = machine.oom_kills()
        self._cpu_at_start = time.process_time()
        self._other_load = OtherLoad()
        self._control_group_peak = ControlGroupPeak.open(settings.control_group)
        controller = Controller(command.forks, machine.cores(), machine.available_memory())
        self._meter = choose_meter(settings.meter, settings.control_group, warn)
        try:
            self._profile = Profile(self._meter.name, clock.now(), clock.now(), controller=controller)
            self._profile.gathering = command.gathering
            self._profile.scope = command.scope
            self._profile.startup = command.startup
            self._run_folder: RunFolder | None = None
            if settings.output_dir:
                with guard:
                    self._run_folder = RunFolder(settings.output_dir, self._profile, settings)
            self._monitor = Monitor(self._meter, settings, self._reports, self._run_folder)
        except BaseException:
            self._meter.close()
            raise

    def begin_playbook(self) -> None:
        """Start the part of the profile that the next recap shows."""
        number = next(self._playbook_numbers)
        groups = PlaybookGroups(f"playbook-{number}", self._meter, self._monitor, self._guard)
        self._playbook = RunningPlaybook(self._profile, groups, is_first=number == 0)
        if self._control_group_peak:
            with self._guard:
                self._control_group_peak.reset()

    def begin_play(self, play: Play, uuid: str) -> None:
        """Start a play or its next `serial` batch."""
        if uuid != self._play_uuid:
            plays = self._profile.plays
            if play.uses_mitogen and not any(earlier.uses_mitogen for earlier in plays):
                self._warn(_MITOGEN_WARNING)
            play.number = len(plays)
            plays.append(play)
            self._catalog.begin_play(play)
        self._play_uuid = uuid
        self._stage += 1
        self._batch += 1

    def begin_task(self) -> None:
        """Note that another task's workers start next."""
        if self._catalog.play.in_lockstep:
            self._stage += 1

    def begin_worker(self, key: WorkerKey, host: str, describe_task: Callable[[], Task]) -> None:
        """Prepare for a worker that Ansible is about to fork. `host` is the name under which it is recorded."""
        if key in self._pending:  # The debugger's "redo" starts again, and the first try gets no result.
            self.end_worker(key, "failed", ignored=True)
        self._host_names[key.host] = host
        task = self._catalog.identify(key.task_uuid, host, describe_task)
        now = clock.now()
        result = Result(task, host, "running", start=now, end=now, stage=self._stage, batch=self._batch)
        result.variables = self.variables_timer.take()
        is_measured = not self._catalog.play.uses_mitogen and "workers" not in self._unmeasured
        group = self._playbook.groups.add_worker(task, is_measured)
        pending = PendingResult(result, group)
        self._pending[key] = pending
        self._pending_by_group[pending.group] = pending

    def worker_forked(
        self, key: WorkerKey, pid: int, read_exit_code: Callable[[], int | None], throttle: int | None
    ) -> None:
        """Note the process of a new worker."""
        pending = self._pending.get(key)
        if pending:
            pending.read_exit_code = read_exit_code
            pending.result.throttle = throttle
            if self._settings.poll_seconds:
                with self._guard:
                    self._monitor.worker_began(pending.group, pid)

    def is_awaited(self, key: WorkerKey) -> bool:
        """Tell whether a worker has started and has no result yet."""
        return key in self._pending

    def note_misfit(self, hook: str, figures: str) -> None:
        """Give up a group of figures for the whole run, because a hook into Ansible does not fit."""
        is_first = not self._unmeasured
        self._unmeasured.add(figures)
        if is_first:
            self._warn(
                f"The profiler could not follow {hook} in this version of ansible-core, so the figures that depend "
                "on it are null. The play is not affected. Update hpc.insight, or use an older ansible-core."
            )

    def make_probe(self, key: WorkerKey) -> Probe | None:
        """Start measuring a new worker, which calls this on its own copy of the recorder."""
        self._monitor.close_inherited_socket()
        pending = self._pending.get(key)
        if pending is None:
            return None
        remote = self._settings.remote and not self._catalog.play.uses_mitogen
        return Probe(self._meter, pending.group, self._reports, remote)

    def add_retry(self, key: WorkerKey) -> None:
        """Count another try of a task with `until`."""
        if key in self._pending:
            self._pending[key].result.retries += 1

    def add_item_outcome(self, key: WorkerKey, outcome: ItemOutcome) -> None:
        """Note how an item of a loop ended."""
        if key in self._pending:
            self._pending[key].add_item_outcome(outcome)

    def add_false_condition(self, key: WorkerKey, condition: str) -> None:
        """Note the `when` for which a host skipped a task. Only a number for it is kept."""
        if key in self._pending:
            number = self._condition_numbers.setdefault(condition, len(self._condition_numbers))
            self._pending[key].result.skip_condition = number

    def task_of(self, key: WorkerKey) -> Task | None:
        """Return the task of a worker that has started in this play."""
        return self._catalog.find(key.task_uuid)

    def end_worker(
        self, key: WorkerKey, status: str, ignored: bool = False, rescued: bool = False, delegated_to: str | None = None
    ) -> None:
        """Record the result that Ansible has announced."""
        self._read_reports()
        pending = self._pending.get(key)
        if pending is None:
            if status == "failed":
                self._mark_include_failed(key)
            return
        result = pending.result
        result.ignored = ignored
        result.rescued = rescued
        result.delegated_to = delegated_to
        self._check_report(pending, status)
        self._store(self._close_pending(key, status))
        if result.oom_kills:
            self._warn(f"A process of {_task_and_host(result)} was killed for lack of memory on the controller.")

    def awaited_workers(self) -> list[AwaitedWorker]:
        """List the workers that have no result yet. Any thread may call this."""
        workers = []
        for pending in list(self._pending.values()):
            result = pending.result
            workers.append(AwaitedWorker(result.task, result.host, result.start, self._cause_of_death(pending)))
        return workers

    def end_playbook(self, complete: bool) -> PlaybookRecording:
        """Return what was recorded since the playbook began."""
        self._read_reports()
        unfinished = self._close_all_pending()
        controller = self._profile.controller
        controller.cpu_seconds = time.process_time() - self._cpu_at_start
        controller.peak_memory_bytes = machine.own_peak_memory()
        self._profile.unfinished += unfinished
        self._profile.end = clock.now()
        self._profile.closing_variables = self.variables_timer.take()
        self._profile.repeated_seconds_by_vars_plugin = dict(self.variables_timer.repeated_seconds_by_plugin)
        if "variables" in self._unmeasured:
            self._profile.closing_variables = None
            self._profile.repeated_seconds_by_vars_plugin = {}
        for result in self._profile.all_results if self._unmeasured else ():
            result.mark_unmeasured(self._unmeasured)  # A misfit may have gone unnoticed in earlier results.
        with self._guard:
            self._other_load.fill_in(controller, self._profile.all_results)
        return self._playbook.recording(complete, unfinished, self._meter, self._control_group_peak)

    def close(self, complete: bool) -> list[str]:
        """End the recording, and return the paths of the files that were written."""
        self._profile.complete = complete
        paths = []
        if self._run_folder:
            with self._guard:
                paths = self._run_folder.finish(self._profile, self._warn)
        for step in (self._monitor.stop, self._read_reports, self._meter.close):
            with self._guard:
                step()
        return paths

    def _check_report(self, pending: PendingResult, status: str) -> None:
        """Check a worker's report against Ansible's own events, which shows hooks that were never called."""
        steps = pending.result.steps
        if steps is None:
            self.note_misfit("a worker process", "workers")
        elif pending.item_outcomes and not pending.item_times:
            self.note_misfit("a loop", "items")
        elif status in ("ok", "changed") and not steps.module_seconds and not pending.result.task.is_include:
            self.note_misfit("an action plugin", "steps")

    def _close_pending(self, key: WorkerKey, status: str) -> Result:
        pending = self._pending.pop(key)
        del self._pending_by_group[pending.group]
        result = pending.result
        result.status = status
        result.items = pending.loop_items()
        if not pending.has_report:
            pending.set_figures(self._meter.figures_from_outside(pending.group))
            result.end = clock.now()
        if self._catalog.play.uses_mitogen:
            pending.forget_resources()
        result.mark_unmeasured(self._unmeasured)
        self._playbook.groups.remove_worker(pending.group, result)
        return result

    def _close_all_pending(self) -> list[Result]:
        """Store the results of workers that were killed, and return those of workers that still run."""
        unfinished = []
        for key, pending in list(self._pending.items()):
            cause = self._cause_of_death(pending)
            if cause:
                self._warn(f"The worker for {_task_and_host(pending.result)} was {cause}.")
                self._store(self._close_pending(key, "killed"))
            else:
                unfinished.append(self._close_pending(key, "unfinished"))
        return unfinished

    def _cause_of_death(self, pending: PendingResult) -> str | None:
        signal_number = pending.fatal_signal()
        if signal_number is None:
            return None
        if signal_number == signal.SIGKILL:
            own_oom_kills = self._meter.figures_from_outside(pending.group).get("oom_kills")
            if own_oom_kills:
                return "killed for lack of memory"
            if own_oom_kills is None and machine.oom_kills() != self._oom_kills_at_start:
                return "killed, probably for lack of memory"
        return f"killed by signal {signal_number} ({signal.strsignal(signal_number)})"

    def _store(self, result: Result) -> None:
        self._profile.results.append(result)
        if self._run_folder:
            with self._guard:
                self._run_folder.add_result(result)

    def _mark_include_failed(self, key: WorkerKey) -> None:
        """Fail a task that has already reported success, because its file could not be included."""
        task = self.task_of(key)
        for result in reversed(self._profile.results):
            if result.task is task and result.host == self._host_names.get(key.host):
                result.status = "failed"
                return

    def _read_reports(self) -> None:
        """Take in what the probes and the monitor have sent."""
        handlers: dict[str, Callable[..., None]] = {
            "figures": self._take_figures,
            "remote_unmeasured": self._warn_of_remote,
            "sampled_peak": self._take_sampled_peak,
            "misfit": self.note_misfit,
            "fault": self._guard.report,
        }
        for name, *arguments in self._reports.receive():
            handlers[name](*arguments)

    def _take_figures(
        self, group: str, figures: Figures, item_times: list[list[float]], remote: Any, steps: Any
    ) -> None:
        pending = self._pending_by_group.get(group)
        if pending:
            pending.has_report = True
            pending.set_figures(figures)
            pending.item_times = item_times
            pending.result.remote = RemoteUsage(*remote) if remote else None
            pending.result.steps = Steps(*steps)

    def _warn_of_remote(self, group: str, reason: str) -> None:
        pending = self._pending_by_group.get(group)
        if pending and not self._warned_of_remote:
            self._warned_of_remote = True
            self._warn(
                f"There are no remote figures for {_task_and_host(pending.result)}: {reason}. "
                "They are null there, and wherever else they cannot be measured."
            )

    def _take_sampled_peak(self, task_number: int, feature: str, value: float) -> None:
        # Memory is left to the kernel's peaks, so that writing sample files does not change the recap.
        if feature != "memory":
            self._playbook.groups.peaks.raise_to(task_number, feature, value)


def _task_and_host(result: Result) -> str:
    return f'task "{result.task.label}" on host {result.host}'
