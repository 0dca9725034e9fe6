"""The life of the one recorder that all enabled callbacks share."""

import atexit
import os
from collections.abc import Iterable
from typing import Any

from ansible.utils.display import Display

from .._common.formatting import printable
from .._profile.faults import FaultGuard
from .._profile.measure.machine import measure_startup
from .._profile.model import Profile
from .._profile.record.playbook import PlaybookRecording
from .._profile.record.recorder import Recorder
from .._profile.record.settings import Command, Settings
from .._profile.views.findings import findings_record
from .._report.terminal import in_pieces
from . import compat
from .controller_hooks import ControllerHooks
from .descriptions import dynamic_inventory, scope_of_command
from .sources import Sources
from .written import WrittenNames


def show(lines: Iterable[str]) -> None:
    """Print lines that may hold users' text."""
    for piece in in_pieces(lines):
        Display().display(piece)


def warn(message: str) -> None:
    """Print a warning that may hold users' text."""
    Display().warning(printable(message))


def _warn_of_fault(cause: str) -> None:
    warn(f"The profile may be incomplete: {cause}. The play is not affected.")


class RunListener:
    """What a callback is told of a run. It must implement `configure` and `show_recap`."""

    @property
    def is_quiet(self) -> bool:
        """Whether the callback is to print nothing."""
        return False

    def configure(self, settings: Settings) -> None:
        """Add this callback's options to the settings, before the recorder starts."""
        raise NotImplementedError

    def show_recap(self, recording: PlaybookRecording) -> None:
        """Print the recap of a playbook that has ended."""
        raise NotImplementedError

    def recording_began(self, recorder: Recorder) -> None:
        """Note that the recorder has started."""

    def recording_ended(self) -> None:
        """Note that the recorder is about to close."""

    def task_began(self, lockstep: bool) -> None:
        """Note that a task or handler is starting. In `lockstep`, it starts once for all hosts."""

    def result_came(self, status: str) -> None:
        """Note that a host has finished a task."""


class ProfiledRun:
    """One Ansible command, from the first event to the exit of its process."""

    def __init__(self, is_first_in_process: bool) -> None:
        self._is_first_in_process = is_first_in_process
        self.listeners: dict[str, RunListener] = {}  # By the callback's name.
        self.guard = FaultGuard(_warn_of_fault)
        self.names = WrittenNames()
        self.sources = Sources()
        self.started = False
        self._recorder: Recorder | None = None
        self._in_playbook = False
        self._playbooks_left = compat.playbook_count()
        self._pid = os.getpid()

    def active_recorder(self) -> Recorder:
        """Return the recorder, after starting it and a playbook if need be."""
        if not self.started:
            self.started = True
            self._start()
        if self._recorder is None:
            raise ValueError("the recorder could not start")
        if not self._in_playbook:
            self._in_playbook = True
            self._recorder.begin_playbook()
        return self._recorder

    def _start(self) -> None:
        settings = Settings(findings=self._findings)
        for listener in self.listeners.values():
            with self.guard:
                listener.configure(settings)
        self._recorder = Recorder(settings, self._describe_command(), self.guard, warn)
        atexit.register(self.close)  # After Ctrl-C or a fatal error, Ansible calls no hook.
        self.hooks = ControllerHooks(self._recorder)
        for listener in self.listeners.values():
            listener.recording_began(self._recorder)

    def _findings(self, profile: Profile) -> dict[str, Any]:
        """Analyse a profile. A fault here must not cost the file its measurements."""
        with self.guard:
            return findings_record(profile)
        return {}

    def _describe_command(self) -> Command:
        command = Command(compat.forks(), compat.gathering(), scope_of_command())
        # A program that embeds Ansible has done other things since it started.
        if self._is_first_in_process and compat.is_command_line():
            with self.guard:
                command.startup = measure_startup(compat.imported_at(), dynamic_inventory())
        return command

    def _printing_listeners(self) -> list[RunListener]:
        return [listener for listener in self.listeners.values() if not listener.is_quiet]

    def end_playbook(self, complete: bool, failed: bool = False) -> None:
        """Have each callback print its recap."""
        recorder = self.active_recorder()
        self._in_playbook = False
        self._playbooks_left -= 1
        if failed:  # Ansible starts no further playbook.
            self._playbooks_left = 0
        recording = recorder.end_playbook(complete)
        for listener in self._printing_listeners():
            with self.guard:
                listener.show_recap(recording)

    def close(self) -> None:
        """End a playbook that was cut short, write the files, and tidy up."""
        recorder = self._recorder
        in_a_fork = os.getpid() != self._pid
        if recorder is None or in_a_fork:
            return
        complete = not self._in_playbook and self._playbooks_left <= 0
        with self.guard:
            for listener in self.listeners.values():
                listener.recording_ended()
            if self._in_playbook:
                self.end_playbook(complete=False)
        self._recorder = None
        self.hooks.remove()
        with self.guard:
            paths = recorder.close(complete)
            if self._printing_listeners():
                show(f"Profile: {path}" for path in paths)
