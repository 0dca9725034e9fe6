"""What both callbacks share. However many are enabled, the first one feeds one recorder for all."""

import atexit
import os
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from ansible.plugins.callback import CallbackBase
from ansible.utils.display import Display

from .._common.formatting import printable
from .._profile.faults import Faults
from .._profile.model import Profile
from .._profile.probe import Probe
from .._profile.recorder import Key, Recorder
from .._profile.settings import Settings
from .._report.terminal import in_pieces
from . import compat


def show(lines: Iterable[str]) -> None:
    for piece in in_pieces(lines):
        Display().display(piece)


def warn(message: str) -> None:
    Display().warning(printable(message))


class Run:
    """One Ansible command, from the first event to the exit of its process."""

    def __init__(self) -> None:
        self.views: dict[str, RecordingCallback] = {}
        self.faults = Faults(lambda cause: warn(f"The profile may be incomplete: {cause}. The play is not affected."))
        self.recorder: Recorder | None = None
        self.started = False
        self._in_playbook = False
        self._playbooks_left = compat.playbook_count()
        self._pid = os.getpid()

    def recording(self) -> Recorder:
        """The recorder, with a playbook begun."""
        if not self.started:
            self.started = True
            self._start()
        if self.recorder is None:
            raise ValueError("the recorder could not start")
        if not self._in_playbook:
            self._in_playbook = True
            self.recorder.begin_playbook()
        return self.recorder

    def _start(self) -> None:
        settings = Settings()
        for view in self.views.values():
            with self.faults:
                view.configure(settings)
        self.recorder = Recorder(settings, compat.forks(), self.faults, warn)
        atexit.register(self.close)  # After Ctrl-C or a fatal error, Ansible calls no hook.
        with self.faults:
            compat.observe_workers(self)
        for view in self.views.values():
            view.recording_began(self.recorder)

    def end_playbook(self, complete: bool, failed: bool = False) -> None:
        recorder = self.recording()
        self._in_playbook = False
        self._playbooks_left = 0 if failed else self._playbooks_left - 1
        profile = recorder.end_playbook(complete)
        for view in self.views.values():
            with self.faults:
                view.recap(profile, recorder)

    def close(self) -> None:
        if self.recorder is None or os.getpid() != self._pid:
            return
        complete = not self._in_playbook and self._playbooks_left <= 0
        with self.faults:
            for view in self.views.values():
                view.recording_ended()
            if self._in_playbook:
                self.end_playbook(complete=False)
        recorder, self.recorder = self.recorder, None
        with self.faults:
            show(f"Profile: {path}" for path in recorder.close(complete))

    def forked(self, key: Key, pid: int, exit_code: Callable[[], int | None]) -> None:
        with self.faults:
            if self.recorder:
                self.recorder.forked(key, pid, exit_code)

    def probe(self, key: Key) -> Probe | None:
        with Faults(lambda _: None):
            return self.recorder.probe(key) if self.recorder else None
        return None


class RecordingCallback(CallbackBase):
    """A subclass implements `configure` and `recap`, and the other methods without a v2_ prefix if it wishes."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME: str
    CALLBACK_NEEDS_ENABLED = True
    _newest_run: ClassVar[Run | None] = None

    def configure(self, settings: Settings) -> None:
        raise NotImplementedError

    def recap(self, profile: Profile, recorder: Recorder) -> None:
        raise NotImplementedError

    def recording_began(self, recorder: Recorder) -> None:
        pass

    def recording_ended(self) -> None:
        pass

    def task_began(self, lockstep: bool) -> None:
        pass

    def result_came(self, status: str) -> None:
        pass

    def option(self, name: str) -> Any:
        return self.get_option(name)  # type: ignore[no-untyped-call]

    def set_options(self, *arguments: Any, **keywords: Any) -> None:
        super().set_options(*arguments, **keywords)  # type: ignore[no-untyped-call]
        if hasattr(self, "_run"):
            return
        run = RecordingCallback._newest_run
        if run and run.started:  # A program that embeds Ansible loads the callbacks anew for each run.
            run.close()
            run = None
        self._run = RecordingCallback._newest_run = run or Run()
        self._lockstep = True
        # Ansible copies every result for every callback, which one that is "disabled" is spared.
        self.disabled = bool(self._run.views)
        self._run.views.setdefault(self.CALLBACK_NAME, self)

    def v2_playbook_on_start(self, playbook: Any) -> None:
        with self._run.faults:
            self._run.recording()

    def v2_playbook_on_play_start(self, play: Any) -> None:
        with self._run.faults:
            self._lockstep = compat.is_lockstep(play)
            self._run.recording().begin_play(str(play.get_name()), compat.uuid_of(play), self._lockstep)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        with self._run.faults:
            self._run.recording().begin_task(str(task.get_name()))
            for view in self._run.views.values():
                view.task_began(self._lockstep)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        with self._run.faults:
            self._run.recording().queue(compat.key_of(host, task), lambda: compat.describe(task))

    def v2_runner_on_ok(self, result: Any) -> None:
        self._finish(result, "ok")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._finish(result, "failed", bool(ignore_errors))

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._finish(result, "skipped")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._finish(result, "unreachable")

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._finish_item(result, "ok")

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._finish_item(result, "failed")

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        self._finish_item(result, "skipped")

    def v2_runner_retry(self, result: Any) -> None:
        with self._run.faults:
            if flight := self._run.recording().flights.get(compat.result_key(result)):
                flight.result.retries += 1

    def v2_playbook_on_stats(self, stats: Any) -> None:
        with self._run.faults:
            self._run.end_playbook(complete=True, failed=any([*stats.failures.values(), *stats.dark.values()]))

    def _finish(self, result: Any, status: str, ignored: bool = False) -> None:
        with self._run.faults:
            status = _refined(result, status)
            self._run.recording().finish(compat.result_key(result), status, ignored, compat.delegate_of(result))
            for view in self._run.views.values():
                view.result_came(status)

    def _finish_item(self, result: Any, status: str) -> None:
        with self._run.faults:
            if flight := self._run.recording().flights.get(compat.result_key(result)):
                flight.add_item(compat.item_label(result), _refined(result, status))


def _refined(result: Any, status: str) -> str:
    return "changed" if status == "ok" and result.is_changed() else status
