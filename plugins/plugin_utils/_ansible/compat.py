"""The adapter: all that depends on Ansible's version or on its private names.

Features are found by trying. If a name has gone, the profile loses figures and the play goes on.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from ansible import constants, context
from ansible.utils.display import Display

from .._profile.model import Task
from .._profile.probe import Probe
from .._profile.remote import Outcome, RemoteMeter

_LOCKSTEP_STRATEGIES = ("linear", "debug")


class WorkerObserver(Protocol):
    def forked(self, key: tuple[str, str], pid: int, exit_code: Callable[[], int | None]) -> None:
        """Called in the controller. Must not raise."""

    def probe(self, key: tuple[str, str]) -> Probe | None:
        """Called in the worker. Must not raise."""


def uuid_of(thing: Any) -> str:
    return str(thing._uuid)


def key_of(host: Any, task: Any) -> tuple[str, str]:
    return str(host.name), uuid_of(task)


def _part(result: Any, name: str) -> Any:
    """Core 2.16 has only the private names, and 2.23 deprecates them."""
    return getattr(result, name if hasattr(type(result), name) else f"_{name}")


def result_key(result: Any) -> tuple[str, str]:
    return key_of(_part(result, "host"), _part(result, "task"))


def delegate_of(result: Any) -> str | None:
    delegate = _part(result, "task").delegate_to
    return str(delegate) if delegate and "{{" not in str(delegate) else None


def item_label(result: Any) -> object:
    data = _part(result, "result")
    if data.get("_ansible_no_log") or "censored" in data:
        return None
    return data.get("_ansible_item_label", data.get(data.get("ansible_loop_var", "item")))


def describe(task: Any) -> Task:
    source = getattr(task, "_ds", None)
    written = source.get("name") if isinstance(source, dict) else task.name
    return Task(
        name=str(written or task.action),
        label="",
        path=str(task.get_path()) or None,
        action=str(task.action),
        roles=_roles(task),
        uuid=uuid_of(task),
        no_log=bool(task.no_log),  # A template counts as true.
    )


def _roles(task: Any) -> tuple[str, ...]:
    """Roles nest by include, by import and by dependency."""
    innermost_first: list[Any] = []
    while task is not None:
        if task._role:
            innermost_first += [task._role, *reversed(task.get_dep_chain() or ())]
        task = task._parent
    return tuple(reversed(dict.fromkeys(str(role.get_name()) for role in innermost_first)))


def is_lockstep(play: Any) -> bool:
    return str(play.strategy).endswith(_LOCKSTEP_STRATEGIES)


def forks() -> int | None:
    return int(context.CLIARGS.get("forks") or 0) or None


def playbook_count() -> int:
    arguments = context.CLIARGS.get("args")
    return len(arguments) if isinstance(arguments, list | tuple) else 1


def hidden_statuses() -> set[str]:
    """Those that the stdout callback does not show."""
    hidden = set()
    for status in ("ok", "skipped"):
        with contextlib.suppress(Exception):  # Not every stdout callback has these options.
            config, name = vars(constants)["config"], vars(constants)["DEFAULT_STDOUT_CALLBACK"]
            names = [name, name.removeprefix("ansible.builtin.")]
            known = next(filter(lambda n: config.get_configuration_definitions("callback", n), names))
            if not config.get_config_value(f"display_{status}_hosts", plugin_type="callback", plugin_name=known):
                hidden.add(status)
    return hidden


def display_lock() -> Any:
    """Ansible holds it while it forks, so a thread that holds it hands no other lock to a worker."""
    return Display()._lock


_observer: WorkerObserver | None = None


def observe_workers(observer: WorkerObserver) -> None:
    global _observer
    from ansible.executor.process.worker import WorkerProcess

    if _observer is None:
        _wrap(WorkerProcess, "start", _start_worker)
        _wrap(WorkerProcess, "run", _run_worker)
    _observer = observer


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` takes the original, then its arguments."""
    original = getattr(owner, name)

    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    setattr(owner, name, wrapped)


def _start_worker(start: Callable[..., Any], worker: Any, *arguments: Any, **keywords: Any) -> Any:
    outcome = start(worker, *arguments, **keywords)
    with contextlib.suppress(AttributeError):
        child = worker._popen  # The worker itself would keep all of its host's variables alive.
        if _observer:
            _observer.forked(key_of(worker._host, worker._task), child.pid, lambda: child.returncode)
    return outcome


def _run_worker(run: Callable[..., Any], worker: Any, *arguments: Any, **keywords: Any) -> Any:
    with contextlib.suppress(AttributeError):  # The controller notices that no report came.
        if _observer and (probe := _observer.probe(key_of(worker._host, worker._task))):
            with probe.faults:
                _attach(probe, worker)
    return run(worker, *arguments, **keywords)


def _attach(probe: Probe, worker: Any) -> None:
    """These changes are made in the fork, and end with it."""
    from ansible.executor.task_executor import TaskExecutor
    from ansible.plugins.action import ActionBase

    def reporting(send: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        probe.report()
        return send(*arguments, **keywords)

    _wrap(worker._final_q, "send_task_result", reporting)
    _wrap(ActionBase, "_configure_module", functools.partial(_within, probe.packaging))
    if worker._task.loop is not None or worker._task.loop_with:
        _wrap(TaskExecutor, "_execute", functools.partial(_within, probe.turn))
    if probe.remote:
        _wrap(ActionBase, "_low_level_execute_command", functools.partial(_execute, probe, worker._task_vars))


def _within(manager: Callable[[], Any], original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    with manager():
        return original(*arguments, **keywords)


def _execute(
    probe: Probe, variables: Any, original: Callable[..., Any], action: Any, *arguments: Any, **keywords: Any
) -> Any:
    with contextlib.ExitStack() as stack:
        # Ansible's own errands, such as making a temporary folder, are those that never use become.
        if probe.remote and keywords.get("sudoable", True):
            with probe.faults:
                stack.enter_context(_measuring(probe.remote, action, variables))
        return original(action, *arguments, **keywords)


@contextlib.contextmanager
def _measuring(meter: RemoteMeter, action: Any, variables: Any) -> Iterator[None]:
    """Sees a command when it is complete, so that what sudo and su are asked to run stays the same."""
    connection = action._connection
    if action._task.async_val:
        meter.obstacle = "an async job leaves the command that starts it"
    elif getattr(connection._shell, "SHELL_FAMILY", None) != "sh":
        meter.obstacle = "its shell is not a Bourne shell"
    elif getattr(connection, "_remote_is_local", False) or getattr(connection, "socket_path", None):
        meter.obstacle = "its connection runs modules on the controller"
    if meter.obstacle:
        yield
        return
    original = connection.exec_command
    pythons = _known_pythons(action, variables)
    run = meter.run_raw if type(action).__module__.endswith((".raw", ".script")) else meter.run_module

    def exec_command(command: str, *arguments: Any, **keywords: Any) -> Outcome:
        def send(text: str, rehearsal: bool = False) -> Outcome:
            status, stdout, stderr = (
                original(text, sudoable=False) if rehearsal else original(text, *arguments, **keywords)
            )
            return status, _as_bytes(stdout), stderr

        return run(command, send, pythons)

    connection.exec_command = exec_command
    try:
        yield
    finally:
        del connection.exec_command


def _as_bytes(output: Any) -> bytes:
    """A connection may return bytes, text or a file."""
    if isinstance(output, str):
        return output.encode(errors="surrogateescape")
    return output if isinstance(output, bytes) else b"".join(output.readlines())


def _known_pythons(action: Any, variables: Any) -> list[str]:
    if action._task.delegate_to:
        variables = variables.get("ansible_delegated_vars", {}).get(action._task.delegate_to, {})
    candidates = [
        variables.get("ansible_python_interpreter"),
        getattr(action, "_discovered_interpreter", None),
        variables.get("ansible_facts", {}).get("discovered_interpreter_python"),
        vars(constants).get("INTERPRETER_PYTHON"),
    ]
    return [str(path) for path in candidates if isinstance(path, str) and path.startswith("/") and "{" not in path]
