"""The hooks in Ansible's main process: the start of workers, the play recap's counts, and variables."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from ansible import constants

from .._profile.record.pending import WorkerKey
from .._profile.record.recorder import Recorder
from .compat import throttle_of, worker_key
from .worker_hooks import WorkerHooks
from .wrapping import FIGURES_OF_HOOK, Hooks


class ControllerHooks(Hooks):
    """Tells the recorder what no callback event does."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(self._tell_recorder)
        self._recorder = recorder
        self._pid = os.getpid()
        self._recap_columns: dict[str, str] = {}  # By host.
        self.watch("WorkerProcess.start", self._starting_worker, "self")
        self.watch("WorkerProcess.run", self._attach_probe, "self")
        self.watch("AggregateStats.increment", self._note_recap_column, "what", "host")
        self.watch("VariableManager.get_vars", self._timing_variables)
        self.watch("plugins._plugin_should_run", self._watch_vars_plugin, "plugin")

    def check_result(self, key: WorkerKey, status: str) -> str | None:
        """Check that the hooks saw a worker that has ended. Return the play recap's column for its failure."""
        column = self._recap_columns.pop(key.host, None)
        if self._recorder.is_awaited(key):
            self.expect("WorkerProcess.start", "VariableManager.get_vars")
            if "host_group_vars" in str(vars(constants).get("VARIABLE_PLUGINS_ENABLED")):
                self.expect("plugins._plugin_should_run")
            if status in ("failed", "unreachable") and column is None:
                self.report("AggregateStats.increment")
        return column

    def _tell_recorder(self, hook: str) -> None:
        if os.getpid() == self._pid:  # For a fault in a worker, the recorder notices that no report comes.
            self._recorder.note_misfit(hook, FIGURES_OF_HOOK[hook])

    @contextlib.contextmanager
    def _starting_worker(self, worker: Any) -> Iterator[None]:
        yield
        process = worker._popen  # Keeping the worker itself would keep all of its host's variables alive.
        key = worker_key(worker._host, worker._task)
        self._recorder.worker_forked(key, process.pid, lambda: process.returncode, throttle_of(worker))

    def _attach_probe(self, worker: Any) -> None:
        """Start measuring the new worker in which this runs."""
        probe = self._recorder.make_probe(worker_key(worker._host, worker._task))
        if probe:
            WorkerHooks(probe, worker._task, worker._task_vars)

    def _note_recap_column(self, column: str, host: str) -> None:
        """Note a failure as the play recap counts it. No callback is told that one was rescued."""
        if column in ("failures", "dark", "ignored", "rescued"):
            self._recap_columns[host] = column

    def _timing_variables(self) -> Any:
        if threading.current_thread() is threading.main_thread():
            return self._recorder.variables_timer.timing()
        return None

    def _watch_vars_plugin(self, plugin: Any) -> None:
        """Time a vars plugin that Ansible is about to call, unless it caches its results."""
        is_cached = type(plugin).__module__.endswith(".host_group_vars")
        if not is_cached and hasattr(plugin, "get_vars"):
            original = getattr(plugin.get_vars, "original", plugin.get_vars)  # It may be hooked already.
            plugin.get_vars = partial(self._call_vars_plugin, str(plugin._original_path), original)
            plugin.get_vars.original = original

    def _call_vars_plugin(self, path: str, get_vars: Any, /, *arguments: Any, **keywords: Any) -> Any:
        start = time.monotonic()
        variables = get_vars(*arguments, **keywords)
        request = repr((arguments[1:], keywords))  # The folder, and the hosts or groups.
        self._recorder.variables_timer.add_plugin_call(path, request, time.monotonic() - start)
        return variables
