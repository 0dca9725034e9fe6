"""Splits a worker's wall time into steps: logins, uploads, ssh housekeeping, the module itself, and retries."""

import contextlib
import os
import re
import resource
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean

from ..model import Steps

_ASK_TIMEOUT_SECONDS = 5
_SECONDS_OF_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")
_CONTROL_OPTION = re.compile(r'(?:-o\s*)?(control(?:master|path|persist))[=\s]+"?(.*?)"?', re.IGNORECASE)


@dataclass(frozen=True)
class ControlSocket:
    """ssh's ControlPath, and how long it outlives a command: 0 for not at all, and None for ever."""

    path: str | None
    persist_seconds: float | None
    over_loopback: bool = False

    def is_open(self) -> bool:
        """Tell whether the next run of ssh can do without a login."""
        return self.path is not None and os.path.exists(self.path)


def find_control_socket(ssh_command: list[str]) -> ControlSocket | None:
    """Return the socket of a command that ends with its host, or None if that cannot be told."""
    options = _control_options(ssh_command)
    if len(options) < 3 or re.search("[%~$]", options["controlpath"]):
        # The rest is in ssh's own configuration files, which only ssh can read. With -G it connects to nothing.
        ask = [ssh_command[0], "-G", *ssh_command[1:]]
        answer = subprocess.run(ask, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ASK_TIMEOUT_SECONDS)
        options = _control_options(os.fsdecode(answer.stdout).splitlines())
    path = options.get("controlpath", "none")
    if "controlmaster" not in options or "%" in path:
        return None
    over_loopback = bool(_LOOPBACK.fullmatch(ssh_command[-1]))
    if path.lower() == "none":
        return ControlSocket(None, 0, over_loopback)
    if options["controlmaster"].lower() in ("no", "false"):
        return ControlSocket(path, 0, over_loopback)
    return ControlSocket(path, _persist_seconds(options.get("controlpersist", "no").lower()), over_loopback)


def _control_options(words: list[str]) -> dict[str, str]:
    options: dict[str, str] = {}
    for word in words:
        option = _CONTROL_OPTION.fullmatch(word)
        if option:
            options.setdefault(option[1].lower(), option[2])  # ssh takes the first value too.
    return options


def _persist_seconds(text: str) -> float | None:
    if text in ("no", "false"):
        return 0
    seconds = 0
    for count, unit in re.findall(r"(\d+)([smhdw]?)", text):
        seconds += int(count) * _SECONDS_OF_UNIT[unit]
    return seconds or None  # Both "yes" and 0 mean for ever.


@dataclass
class _Try:
    """The last time that the task's action ran for the current loop item."""

    module_seconds_before: float
    end: float


class StepTimer:
    """Gives each instant of one worker to the innermost step that is running."""

    def __init__(self) -> None:
        self._steps = Steps()
        self._seconds: dict[str, float] = defaultdict(float)  # By step.
        self._running = ["worker"]
        self._counted_until = time.monotonic()
        self._last_try: _Try | None = None
        self._item_was_retried = False
        self._housekeeping_login_seconds = 0.0  # Of logins that served only housekeeping or an upload.
        self._timed_logins: list[float] = []
        self._input_taken_at: float | None = None

    @contextlib.contextmanager
    def timing(self, step: str) -> Iterator[None]:
        """Time a step. Packaging includes the command that looks for a Python on the host."""
        self._count()
        if self._running[-1] == "packaging":
            step = "packaging"
        self._running.append(step)
        try:
            yield
        finally:
            self._count()
            self._running.pop()

    def begin_item(self) -> None:
        """Note that the next run of the action is a first try."""
        self._last_try = None
        self._item_was_retried = False

    @contextlib.contextmanager
    def timing_action(self) -> Iterator[None]:
        """Time one try of the task's action, or an action that this one calls."""
        is_a_try = len(self._running) == 1
        if is_a_try:
            if self._last_try:
                self._count_retry(self._last_try)
            self._last_try = _Try(self._seconds["module"], time.monotonic())
        with self.timing_module():
            yield

    @contextlib.contextmanager
    def timing_module(self) -> Iterator[None]:
        """Time work that belongs to the current try, such as the wait for its async job."""
        try:
            with self.timing("module"):
                yield
        finally:
            if self._last_try:
                self._last_try.end = time.monotonic()

    def housekeeping_seconds(self) -> float:
        """Return the time so far of housekeeping and uploads, with the logins that served nothing else."""
        return self._seconds["errand"] + self._seconds["upload"] + self._housekeeping_login_seconds

    def add_pipelining_seconds(self, seconds: float, overriding_setting: str | None) -> None:
        """Note time that pipelining would spare, and the variable that has turned it off, if there is one."""
        self._steps.pipelining_seconds += seconds
        self._steps.pipelining_setting = overriding_setting

    @contextlib.contextmanager
    def timing_ssh(self, socket: ControlSocket) -> Iterator[None]:
        """Time one run of ssh or sftp, which logs in unless a shared connection is open."""
        self._steps.ssh_runs += 1
        self._steps.over_loopback = socket.over_loopback
        was_open = socket.is_open()
        self._input_taken_at = None
        cpu_at_start = _cpu_of_children()
        start = time.monotonic()
        yield
        self._count()
        if was_open:
            return
        self._steps.logins += 1
        self._steps.persist_seconds = socket.persist_seconds
        step = self._running[-1]
        if step == "packaging":
            return
        seconds = self._login_seconds(step, start, _cpu_of_children() - cpu_at_start)
        self._move(seconds, step, "login")
        if step in ("errand", "upload") and not socket.is_open():
            self._housekeeping_login_seconds += seconds

    def input_taken(self) -> None:
        """Note that ssh has read a module from its input, which it does only once it has logged in."""
        self._input_taken_at = time.monotonic()

    def steps(self) -> Steps:
        """Return the steps so far."""
        self._count()
        for step in ("module", "login", "upload", "errand", "retry"):
            setattr(self._steps, f"{step}_seconds", round(self._seconds[step], 6))
        return self._steps

    def _login_seconds(self, step: str, start: float, ssh_cpu_seconds: float) -> float:
        """Estimate a login from the best sign that there is, since ssh does not say when it has logged in."""
        elapsed = self._counted_until - start
        if step == "errand":  # Its command takes next to no time.
            self._timed_logins.append(elapsed)
            return elapsed
        if self._input_taken_at is not None:
            self._timed_logins.append(self._input_taken_at - start)
            return self._input_taken_at - start
        if self._timed_logins:
            return min(elapsed, mean(self._timed_logins))
        return min(elapsed, ssh_cpu_seconds)

    def _count_retry(self, failed_try: _Try) -> None:
        self._count()
        delay = self._counted_until - failed_try.end
        self._move(delay, "worker", "retry")
        self._move(self._seconds["module"] - failed_try.module_seconds_before, "module", "retry")
        self._steps.retry_delay_seconds = round(delay, 6)
        if not self._item_was_retried:
            self._item_was_retried = True
            self._steps.retried_items += 1

    def _count(self) -> None:
        now = time.monotonic()
        self._seconds[self._running[-1]] += now - self._counted_until
        self._counted_until = now

    def _move(self, seconds: float, from_step: str, to_step: str) -> None:
        seconds = min(seconds, self._seconds[from_step])
        self._seconds[from_step] -= seconds
        self._seconds[to_step] += seconds


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
