"""The hooks in a worker, which tell its probe what Ansible is doing. They are set in the fork, and end with it."""

import contextlib
import inspect
import os
import subprocess
from collections.abc import Iterator
from functools import partial, wraps
from typing import Any

from ansible import constants

from .._profile.measure.probe import Probe
from .._profile.measure.remote import CommandOutcome, RemoteMeter
from .._profile.measure.steps import ControlSocket, find_control_socket
from .wrapping import FIGURES_OF_HOOK, Hooks, Method

# Each of these overrides ansible.cfg, and those that follow it.
_PIPELINING_VARIABLES = ("ansible_ssh_pipelining", "ansible_pipelining")
_PIPELINING_ENVIRONMENT = ("ANSIBLE_SSH_PIPELINING", "ANSIBLE_PIPELINING")
_PIPE_BYTES = 1 << 16  # Less than this can be written to a program that is not reading yet.


class WorkerHooks(Hooks):
    """Follows one task on one host. The hooks check each other, which shows one that is there but never called."""

    def __init__(self, probe: Probe, task: Any, variables: Any) -> None:
        super().__init__(lambda hook: probe.report_misfit(hook, FIGURES_OF_HOOK[hook]))
        self._probe = probe
        self._timer = probe.step_timer
        self._variables = variables
        self._action: Any = None  # The innermost that is running.
        self._connection_calls = 0  # Those that are running. A connection may copy a file by a command.
        self._has_sent_input = False
        self._module_can_be_piped = True
        self._folder_is_for_modules_only = False
        self._sockets: dict[tuple[str, ...], ControlSocket | None] = {}  # By ssh's command line.
        self._socket: ControlSocket | None = None
        self._is_async = bool(task.async_val)

        self.watch("FinalQueue.send_task_result", self._send_report)
        self.watch("TaskExecutor._poll_async_result", self._timer.timing_module)
        self.watch("ActionBase.__init__", self._creating_action, "self")
        self.watch("ActionBase._execute_module", self._running_module, "self")
        self.watch("ActionBase._configure_module", probe.timing_packaging)
        self.watch("ActionBase._is_pipelining_enabled", self._note_module_style, "module_style")
        self.watch("ActionBase._remove_tmp_path", self._removing_folder)
        if task.loop is not None or task.loop_with:
            self.watch("TaskExecutor._execute", probe.timing_item)

    def _send_report(self) -> None:
        if "ActionBase._configure_module" in self.called:
            self.expect("ActionBase._execute_module")
        if self._folder_is_for_modules_only:
            self.expect("ActionBase._remove_tmp_path")
        self._probe.report()

    @contextlib.contextmanager
    def _creating_action(self, action: Any) -> Iterator[None]:
        yield
        if "run" not in vars(action):
            self.watch("ActionBase.run", partial(self._running_action, action), owner=action)
        self._watch_connection(action._connection)

    @contextlib.contextmanager
    def _running_action(self, action: Any) -> Iterator[None]:
        if self._is_async and self._action is None and type(action).__module__.endswith(".async_status"):
            self.expect("TaskExecutor._poll_async_result")
        outer_action, self._action = self._action, action
        try:
            with self._timer.timing_action():
                yield
        finally:
            self._action = outer_action

    @contextlib.contextmanager
    def _running_module(self, action: Any) -> Iterator[None]:
        """Note what pipelining would spare: all housekeeping in here, and the removal of a folder made here."""
        connection = action._connection
        self._watch_connection(connection)  # An action such as synchronize makes its own.
        self._module_can_be_piped = True
        had_folder = connection._shell.tmpdir is not None
        seconds_before = self._timer.housekeeping_seconds()
        yield
        self.expect("ActionBase.run", "ActionBase._configure_module", "ActionBase._is_pipelining_enabled")
        self.expect("Connection.exec_command")
        if not self._has_sent_input:
            self.expect("Connection.put_file")
        if self._module_can_be_piped and _could_pipeline(action):
            self._add_pipelining_seconds(seconds_before)
            self._folder_is_for_modules_only |= connection._shell.tmpdir is not None and not had_folder

    def _note_module_style(self, module_style: str) -> None:
        if module_style != "new":  # Such as a compiled module, which is always uploaded.
            self._module_can_be_piped = False

    @contextlib.contextmanager
    def _removing_folder(self) -> Iterator[None]:
        seconds_before = self._timer.housekeeping_seconds()
        yield
        if self._folder_is_for_modules_only:
            self._folder_is_for_modules_only = False
            self._add_pipelining_seconds(seconds_before)

    def _add_pipelining_seconds(self, seconds_before: float) -> None:
        settings = [name for name in _PIPELINING_VARIABLES if name in self._variables]
        settings += [name for name in _PIPELINING_ENVIRONMENT if name in os.environ]
        seconds = self._timer.housekeeping_seconds() - seconds_before
        if seconds > 0:
            self._timer.add_pipelining_seconds(seconds, next(iter(settings), None))

    def _watch_connection(self, connection: Any) -> None:
        """Hook the three methods that every connection plugin has, and two of ssh's own."""
        if "exec_command" in vars(connection):
            return
        if self._probe.remote_meter:
            with self.guard("Connection.exec_command"):
                self._measure_commands(connection, self._probe.remote_meter)
        watch = partial(self.watch, owner=connection)
        watch("Connection.exec_command", partial(self._running_command, connection), "in_data", "sudoable")
        watch("Connection.put_file", partial(self._using_connection, "upload"))
        watch("Connection.fetch_file", partial(self._using_connection, None))
        if _is_ssh(connection) or hasattr(connection, "_bare_run"):
            watch("Connection._bare_run", partial(self._running_ssh, connection), 0)  # A decorator hides its names.
            watch("Connection._send_initial_data", self._sending_input, "in_data")

    @contextlib.contextmanager
    def _using_connection(self, step: str | None) -> Iterator[None]:
        self._connection_calls += 1
        try:
            with self._timer.timing(step) if step and self._connection_calls == 1 else contextlib.nullcontext():
                yield
        finally:
            self._connection_calls -= 1

    @contextlib.contextmanager
    def _running_command(self, connection: Any, input_bytes: bytes | None, sudoable: bool | None) -> Iterator[None]:
        self._has_sent_input |= bool(input_bytes)
        # Ansible's own commands, such as making a temporary folder, are those that never use become.
        with self._using_connection("errand" if sudoable is False else None):
            yield
        if _is_ssh(connection) and not self._sockets:
            self.report("Connection._bare_run")
        # Under become, ssh may end before it is ready for its input.
        if _is_ssh(connection) and input_bytes and not connection.become:
            self.expect("Connection._send_initial_data")

    def _running_ssh(self, connection: Any, command: list[bytes]) -> Any:
        """Time a run of ssh. sftp and scp use the socket of the ssh before them, which made their folder."""
        ssh = connection.get_option("ssh_executable")
        words = [word for word in map(os.fsdecode, command) if word != "-tt"]
        if ssh in words:
            key = tuple(words[words.index(ssh) : -1])  # sshpass may come first. The last word is the host's command.
            if key not in self._sockets:
                self._sockets[key] = None
                with contextlib.suppress(OSError, subprocess.SubprocessError):
                    self._sockets[key] = find_control_socket(list(key))
            self._socket = self._sockets[key]
        return self._socket and self._timer.timing_ssh(self._socket)

    @contextlib.contextmanager
    def _sending_input(self, data: bytes) -> Iterator[None]:
        yield
        if len(data) > _PIPE_BYTES:
            self._timer.input_taken()

    def _measure_commands(self, connection: Any, meter: RemoteMeter) -> None:
        """Measure the task's commands on the host. They are complete here, so what become runs stays the same."""
        execute: Method = connection.exec_command
        signature = inspect.signature(execute)
        signature.bind(cmd="", sudoable=False)

        @wraps(execute)
        def measured(*arguments: Any, **keywords: Any) -> Any:
            run = None
            with self.guard("Connection.exec_command"):
                call = signature.bind(*arguments, **keywords)
                if call.arguments.get("sudoable") and self._connection_calls == 1 and self._action:
                    meter.why_unmeasured = _why_unmeasurable(self._action) or meter.why_unmeasured
                    pythons = _known_pythons(self._action, self._variables)
                    uses_login_shell = type(self._action).__module__.endswith((".raw", ".script"))
                    run = meter.run_raw if uses_login_shell else meter.run_module
            if run is None or meter.why_unmeasured:
                return execute(*arguments, **keywords)

            def send(command: str, trial_run: bool) -> CommandOutcome:
                if trial_run:
                    status, stdout, stderr = execute(cmd=command, sudoable=False)
                else:
                    call.arguments["cmd"] = command
                    status, stdout, stderr = execute(*call.args, **call.kwargs)
                return status, _as_bytes(stdout), stderr

            return run(call.arguments["cmd"], send, pythons)

        connection.exec_command = measured


def _is_ssh(connection: Any) -> bool:
    """Tell whether this is Ansible's own ssh plugin. Mitogen's has the same transport."""
    return connection.transport == "ssh" and "mitogen" not in type(connection).__module__


def _could_pipeline(action: Any) -> bool:
    """Tell whether Ansible would pipeline this task if the setting were on."""
    connection = action._connection
    become = connection.become
    if become and (become.name == "su" or not getattr(become, "pipelining", True)):
        return False
    if hasattr(connection, "_is_tty_requested") and connection._is_tty_requested():
        return False
    if action._task.async_val or vars(constants)["DEFAULT_KEEP_REMOTE_FILES"]:
        return False
    return bool(connection.has_pipelining)


def _why_unmeasurable(action: Any) -> str | None:
    connection = action._connection
    if action._task.async_val:
        return "an async job leaves the command that starts it"
    if getattr(connection._shell, "SHELL_FAMILY", None) != "sh":
        return "its shell is not a Bourne shell"
    if getattr(connection, "_remote_is_local", False) or getattr(connection, "socket_path", None):
        return "its connection runs modules on the controller"
    return None


def _as_bytes(output: Any) -> bytes:
    """Return what a connection gave, which may be bytes, text or a file."""
    if isinstance(output, bytes):
        return output
    if isinstance(output, str):
        return output.encode(errors="surrogateescape")
    return b"".join(output.readlines())


def _known_pythons(action: Any, variables: Any) -> list[str]:
    delegate = action._task.delegate_to
    if delegate:
        variables = variables.get("ansible_delegated_vars", {}).get(delegate, {})
    candidates = [
        variables.get("ansible_python_interpreter"),
        getattr(action, "_discovered_interpreter", None),
        variables.get("ansible_facts", {}).get("discovered_interpreter_python"),
        vars(constants).get("INTERPRETER_PYTHON"),
    ]
    paths = []
    for candidate in candidates:
        # Others are templates, or words such as `auto`.
        if isinstance(candidate, str) and candidate.startswith("/") and "{" not in candidate:
            paths.append(str(candidate))
    return paths
