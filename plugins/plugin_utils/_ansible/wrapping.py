"""Hooks into Ansible's methods where no callback is called, and notices when a hook does not fit this version."""

import contextlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from typing import Any

Method = Callable[..., Any]

# Each hook, with the group of figures that are null without it. See NULL_FIELDS in the profile's model.
FIGURES_OF_HOOK = {
    "AggregateStats.increment": "outcomes",
    "VariableManager.get_vars": "variables",
    "plugins._plugin_should_run": "variables",
    "WorkerProcess.start": "workers",
    "WorkerProcess.run": "workers",
    "FinalQueue.send_task_result": "workers",
    "TaskExecutor._execute": "items",
    "TaskExecutor._poll_async_result": "steps",
    "ActionBase._configure_module": "packaging",
    "ActionBase.__init__": "steps",
    "ActionBase.run": "steps",
    "ActionBase._execute_module": "steps",
    "ActionBase._is_pipelining_enabled": "steps",
    "ActionBase._remove_tmp_path": "steps",
    "Connection.exec_command": "steps",
    "Connection.put_file": "steps",
    "Connection.fetch_file": "steps",
    "Connection._bare_run": "steps",
    "Connection._send_initial_data": "steps",
}
_MODULE_OF_OWNER = {
    "AggregateStats": "ansible.executor.stats",
    "VariableManager": "ansible.vars.manager",
    "plugins": "ansible.vars",
    "WorkerProcess": "ansible.executor.process.worker",
    "FinalQueue": "ansible.executor.task_queue_manager",
    "TaskExecutor": "ansible.executor.task_executor",
    "ActionBase": "ansible.plugins.action",
}


class Hooks:
    """Watches calls without changing them. Whatever goes wrong is passed to `report_misfit`, and never to Ansible."""

    def __init__(self, report_misfit: Callable[[str], None]) -> None:
        self.called: set[str] = set()
        self._report_misfit = report_misfit
        self._originals: list[tuple[Any, str, Method]] = []

    def watch(
        self, hook: str, watcher: Callable[..., Any] | None = None, *parameters: str | int, owner: Any = None
    ) -> None:
        """Run each call of a method inside the context manager that `watcher` returns, if it returns one.

        The watcher gets the arguments that `parameters` gives by name or position. `owner` is an object to hook in
        place of the class.
        """
        owner_name, name = hook.split(".")
        with self.guard(hook):
            if owner is None:
                owner = pkgutil.resolve_name(f"{_MODULE_OF_OWNER[owner_name]}:{owner_name}")
            original = getattr(owner, name)
            names = {parameter for parameter in parameters if isinstance(parameter, str)}
            signature = inspect.signature(original) if names else inspect.Signature()
            if not names <= signature.parameters.keys():
                raise TypeError

            def watched(*arguments: Any, **keywords: Any) -> Any:
                self.called.add(hook)
                with contextlib.ExitStack() as stack:
                    with self.guard(hook):
                        given: dict[Any, Any] = dict(enumerate(arguments))
                        if names:
                            given |= signature.bind(*arguments, **keywords).arguments
                        context = watcher and watcher(*map(given.get, parameters))
                        if context:
                            context.__enter__()
                            stack.push(lambda *error: self._leave(hook, context, *error))
                    return original(*arguments, **keywords)

            setattr(owner, name, watched)
            self._originals.append((owner, name, original))

    def expect(self, *hooks: str) -> None:
        """Report those of these hooks that have not been called, since Ansible must have got past them by now."""
        for hook in hooks:
            if hook not in self.called:
                self.report(hook)

    def report(self, hook: str) -> None:
        """Report that a hook does not fit."""
        with contextlib.suppress(Exception):
            self._report_misfit(hook)

    @contextlib.contextmanager
    def guard(self, hook: str) -> Iterator[None]:
        """Take any exception for a sign that the hook does not fit."""
        try:
            yield
        except Exception:
            self.report(hook)

    def remove(self) -> None:
        """Put Ansible's own methods back."""
        while self._originals:
            setattr(*self._originals.pop())

    def _leave(self, hook: str, context: Any, *error: Any) -> None:
        with self.guard(hook):
            context.__exit__(*error)
