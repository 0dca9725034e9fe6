"""The base of both callbacks. However many are enabled, the first one passes Ansible's events on for all."""

from typing import Any, ClassVar

from ansible.plugins.callback import CallbackBase

from ...module_utils._files import parse_mode
from .._profile.record.pending import ItemOutcome
from . import compat
from .descriptions import describe_play, describe_task
from .profiled_run import ProfiledRun, RunListener, warn


class RecordingCallback(CallbackBase, RunListener):
    """Feeds the recorder. A subclass implements the methods of RunListener."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME: str
    CALLBACK_NEEDS_ENABLED = True
    _newest_run: ClassVar[ProfiledRun | None] = None

    def option(self, name: str) -> Any:
        """Return the value of one of the callback's documented options."""
        return self.get_option(name)  # type: ignore[no-untyped-call]

    @property
    def is_quiet(self) -> bool:
        """Whether the option `quiet` is set."""
        return bool(self.option("quiet"))

    def file_mode(self) -> int | None:
        """Return the option `mode` as a number, or None for private files."""
        try:
            return parse_mode(self.option("mode"))
        except ValueError as error:
            warn(f"{self.CALLBACK_NAME}: {error} The files are kept private.")
            return None

    def set_options(self, *arguments: Any, **keywords: Any) -> None:
        """Join the run. Ansible calls this when it has loaded the callback, and may call it again."""
        super().set_options(*arguments, **keywords)  # type: ignore[no-untyped-call]
        if hasattr(self, "_run"):
            return
        self._run = self._run_to_join()
        self._lockstep = True
        # Ansible copies every result for every callback, which one that is "disabled" is spared.
        self.disabled = bool(self._run.listeners)
        self._run.listeners.setdefault(self.CALLBACK_NAME, self)

    @staticmethod
    def _run_to_join() -> ProfiledRun:
        newest = RecordingCallback._newest_run
        if newest and not newest.started:
            return newest
        if newest:  # A program that embeds Ansible loads the callbacks anew for each run.
            newest.close()
        RecordingCallback._newest_run = ProfiledRun(is_first_in_process=newest is None)
        return RecordingCallback._newest_run

    def v2_playbook_on_start(self, playbook: Any) -> None:
        """Start recording a playbook."""
        with self._run.guard:
            self._run.active_recorder()
            self._run.names.read_playbook(playbook._file_name)
            self._run.sources.add_playbook(playbook)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        """Record the start of a play, or of its next `serial` batch."""
        with self._run.guard:
            self._run.names.note_inventory(play)
            description = describe_play(play, self._run.names, self._run.sources)
            self._lockstep = description.in_lockstep
            self._run.active_recorder().begin_play(description, compat.uuid_of(play))

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        """Record the start of a task. Under `free`, Ansible calls this for each host."""
        with self._run.guard:
            self._run.active_recorder().begin_task()
            for listener in self._run.listeners.values():
                listener.task_began(self._lockstep)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        """Record a handler like any other task."""
        self.v2_playbook_on_task_start(task)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        """Prepare for the worker that Ansible forks next."""
        with self._run.guard:
            key = compat.worker_key(host, task)
            names, sources = self._run.names, self._run.sources
            self._run.active_recorder().begin_worker(key, names.host(host), lambda: describe_task(task, names, sources))

    def v2_runner_on_ok(self, result: Any) -> None:
        """Record a task that succeeded on a host."""
        self._record_result(result, "ok")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        """Record a task that failed on a host."""
        self._record_result(result, "failed", ignored=bool(ignore_errors))

    def v2_runner_on_skipped(self, result: Any) -> None:
        """Record a task that a host skipped."""
        with self._run.guard:
            condition = compat.false_condition(result)
            if condition is not None:
                self._run.active_recorder().add_false_condition(compat.worker_key_of_result(result), condition)
        self._record_result(result, "skipped")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        """Record a task whose host could not be reached."""
        self._record_result(result, "unreachable")

    def v2_runner_item_on_ok(self, result: Any) -> None:
        """Record a loop item that succeeded."""
        self._record_item(result, "ok")

    def v2_runner_item_on_failed(self, result: Any) -> None:
        """Record a loop item that failed."""
        self._record_item(result, "failed")

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        """Record a loop item that was skipped."""
        self._record_item(result, "skipped")

    def v2_runner_retry(self, result: Any) -> None:
        """Count another try of a task with `until`."""
        with self._run.guard:
            self._run.active_recorder().add_retry(compat.worker_key_of_result(result))

    def v2_playbook_on_stats(self, stats: Any) -> None:
        """End a playbook that ran to its end."""
        with self._run.guard:
            # Ansible calls unreachable hosts dark.
            failed = any(stats.failures.values()) or any(stats.dark.values())
            self._run.end_playbook(complete=True, failed=failed)

    def _record_result(self, result: Any, status: str, ignored: bool = False) -> None:
        with self._run.guard:
            key = compat.worker_key_of_result(result)
            status = _status_with_changed(result, status)
            recorder = self._run.active_recorder()
            recap_column = self._run.hooks.check_result(key, status)
            recorder.end_worker(
                key,
                status,
                ignored=ignored or recap_column == "ignored",
                rescued=recap_column == "rescued",
                delegated_to=self._delegate(result),
            )
            for listener in self._run.listeners.values():
                listener.result_came(status)

    def _delegate(self, result: Any) -> str | None:
        delegate = compat.delegate_of(result)
        task = self._run.active_recorder().task_of(compat.worker_key_of_result(result))
        if delegate is None or task is None:
            return None
        return self._run.names.delegate(delegate, task.written.delegates)

    def _record_item(self, result: Any, status: str) -> None:
        with self._run.guard:
            key = compat.worker_key_of_result(result)
            status = _status_with_changed(result, status)
            outcome = ItemOutcome(compat.item_label(result), status, compat.command_seconds(result))
            self._run.active_recorder().add_item_outcome(key, outcome)


def _status_with_changed(result: Any, status: str) -> str:
    if status == "ok" and result.is_changed():
        return "changed"
    return status
