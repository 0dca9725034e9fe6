"""The monitor is a process beside the controller that samples, removes used cgroups, and tidies up after a kill.

A thread would not do: it stalls while the controller is busy, and dies with it.
"""

import contextlib
import os
import select
import signal
import socket
from collections.abc import Callable

from ..faults import FaultGuard
from ..measure.meters import Meter
from ..measure.sampler import Sample, SampledTask, Sampler
from ..measure.spool import Spool
from ..model import Task
from .output_dir import RunFolder, SampleWriter
from .settings import Settings

_LONGEST_SLEEP_SECONDS = 0.25
_STOP_TIMEOUT_SECONDS = 10.0


class Monitor:
    """Starts the monitor process, and sends it the controller's messages."""

    def __init__(self, meter: Meter, settings: Settings, reports: Spool, run_folder: RunFolder | None) -> None:
        self._messages = Spool()
        # The monitor reads a byte from this socket when it is to stop, and nothing when the controller has died.
        self._socket, monitor_socket = socket.socketpair()
        if settings.poll_seconds:
            meter.start_sampling()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                _detach_from_terminal()
                self._socket.close()
                _MonitorProcess(meter, settings, self._messages, reports).run(monitor_socket, run_folder)
            finally:
                os._exit(0)
        monitor_socket.close()

    def task_began(self, group: str, task: Task, instant: float, is_sampled: bool) -> None:
        """Announce a task's group."""
        self._messages.send("task_began", group, task.number, task.label, task.uuid, instant, is_sampled)

    def worker_began(self, group: str, pid: int) -> None:
        """Have a worker's processes counted in its task's samples."""
        self._messages.send("worker_began", group, pid)

    def worker_ended(self, group: str) -> None:
        """Have a worker's group removed."""
        self._messages.send("worker_ended", group)

    def task_ended(self, group: str, instant: float, final_values: dict[str, float]) -> None:
        """Have a task's group removed, and its exact figures written as its last samples."""
        self._messages.send("task_ended", group, instant, final_values)

    def close_inherited_socket(self) -> None:
        """A new worker calls this, since its copy of the socket would hide the controller's death."""
        self._socket.close()

    def stop(self) -> None:
        """Let the monitor finish its files, and wait for it to end."""
        with self._socket, contextlib.suppress(BrokenPipeError, ConnectionResetError, ChildProcessError):
            self._socket.send(b".")
            if not _becomes_readable(self._socket, _STOP_TIMEOUT_SECONDS):
                os.kill(self._pid, signal.SIGKILL)
                raise OSError("the sample files could not be finished in time. Check their file system")
            os.waitpid(self._pid, 0)


class _MonitorProcess:
    def __init__(self, meter: Meter, settings: Settings, messages: Spool, reports: Spool) -> None:
        self._meter = meter
        self._messages = messages
        self._reports = reports
        self._guard = FaultGuard(lambda cause: reports.send("fault", cause))
        self._sampler = Sampler(meter, settings.poll_seconds)
        self._writer = SampleWriter(settings.sample_files) if settings.sample_files else None
        self._tasks_by_group: dict[str, SampledTask] = {}
        self._reported_peaks: dict[tuple[int, str], float] = {}  # By the task's number and the feature.
        self._handlers: dict[str, Callable[..., None]] = {
            "task_began": self._task_began,
            "worker_began": self._worker_began,
            "worker_ended": self._worker_ended,
            "task_ended": self._task_ended,
        }

    def run(self, controller: socket.socket, run_folder: RunFolder | None) -> None:
        while True:
            sleep_seconds = min(_LONGEST_SLEEP_SECONDS, self._sampler.seconds_until_due())
            if _becomes_readable(controller, sleep_seconds):
                break
            self._handle_messages()
            with self._guard:
                self._take_samples()
            self._flush_samples()
        self._handle_messages()
        self._flush_samples()

        controller_died = not controller.recv(1)
        if controller_died:
            with self._guard:
                self._meter.close()
            if run_folder:
                run_folder.finish_from_journal()

    def _handle_messages(self) -> None:
        for name, *arguments in self._messages.receive():
            with self._guard:
                self._handlers[name](*arguments)

    def _task_began(self, group: str, number: int, label: str, uuid: str, instant: float, is_sampled: bool) -> None:
        if is_sampled:
            self._tasks_by_group[group] = SampledTask(number, label, uuid, cpu_read_at=instant)

    def _worker_began(self, group: str, pid: int) -> None:
        task = self._tasks_by_group.get(os.path.dirname(group))
        if task:
            task.worker_pids[group] = pid

    def _worker_ended(self, group: str) -> None:
        task = self._tasks_by_group.get(os.path.dirname(group))
        if task:
            task.worker_pids.pop(group, None)
        self._remove_group(group)

    def _task_ended(self, group: str, instant: float, final_values: dict[str, float]) -> None:
        task = self._tasks_by_group.pop(group, None)
        self._remove_group(group)
        if task and self._writer:  # With these rows, no task is too short for the files.
            for feature, value in final_values.items():
                self._writer.add(Sample(task, feature, instant, value))

    def _remove_group(self, group: str) -> None:
        with contextlib.suppress(OSError):  # The end of the run tries again, and reports.
            self._meter.remove(group)

    def _take_samples(self) -> None:
        samples = self._sampler.take_due_samples(self._tasks_by_group)
        for sample in samples:
            key = (sample.task.number, sample.feature)
            if sample.value > self._reported_peaks.get(key, 0):
                self._reported_peaks[key] = sample.value
                self._reports.send("sampled_peak", sample.task.number, sample.feature, sample.value)
        if self._writer:
            for sample in samples:
                self._writer.add(sample)

    def _flush_samples(self) -> None:
        if self._writer:
            with self._guard:
                self._writer.flush()


def _becomes_readable(connection: socket.socket, timeout_seconds: float) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(max(0.0, timeout_seconds) * 1000))


def _detach_from_terminal() -> None:
    """Outlive the signals that end the controller, and hold none of its pipes open."""
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, signal.SIG_IGN)
    os.setsid()
    null = os.open(os.devnull, os.O_RDWR)
    for standard_descriptor in (0, 1, 2):
        os.dup2(null, standard_descriptor)
