"""What every controller-side action shares: checked options, terminal output, failures without a traceback."""

import contextvars
import os
import signal
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .._common.documents import read_yaml
from .._common.errors import InsightError, message_of
from .._common.formatting import printable
from .._common.option_values import nearest_name
from .._report.terminal import in_pieces
from .compat import hidden_statuses
from .options import argument_spec, checked, documented_options, without_blanks

_NO_SETTINGS = ("result", "hosts")


def _variables_of(role: str) -> list[str]:
    specs = read_yaml(Path(__file__).parents[3] / "roles" / role / "meta/argument_specs.yml")
    return [name.removeprefix(f"{role}_") for name in specs["argument_specs"]["main"]["options"]]


def _is_mistyped(text: str, prefix: str) -> bool:
    """Say whether this is a slip for the prefix. With another letter in one place, as in job_host_, it is a word."""
    is_another_word = len(text) == len(prefix) and sum(a != b for a, b in zip(text.lower(), prefix, strict=True)) == 1
    return bool(nearest_name(text, [prefix])) and not is_another_word


@contextmanager
def _display() -> Iterator[Display]:
    """Hold Ctrl-C back. A worker prints under a lock, and if it dies with that, Ansible waits for it for ever."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        yield Display()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class InsightAction(ActionBase):
    """A subclass sets `documentation` to its module's DOCUMENTATION and implements `perform`."""

    documentation: str
    role: str | None = None  # the role whose variables it checks for slips, when that role calls it
    _requires_connection = False
    _has_printed = False

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Do the work and return the task's result, or raise InsightError."""
        raise NotImplementedError

    def given_options(self, spec: dict[str, Any]) -> dict[str, Any]:
        """The options that the user set, before they are checked and the defaults are added."""
        return without_blanks(self._task.args)

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Ansible's entry point."""
        result: dict[str, Any] = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        try:
            return result | self.perform(self._checked_options())
        except (InsightError, MemoryError, OSError) as error:
            return result | {"failed": True, "msg": printable(message_of(error))}

    def _checked_options(self) -> dict[str, Any]:
        spec = argument_spec(documented_options(self.documentation))
        if self.role and self.is_called_by_role:
            self.refuse_near_misses(f"{self.role}_", _variables_of(self.role))
        return checked(self.given_options(spec), spec)

    @property
    def is_called_by_role(self) -> bool:
        """Whether the task is one of `role`, and not a user's own."""
        return self.task_vars.get("ansible_role_name") == f"hpc.insight.{self.role}"

    def refuse_near_misses(self, prefix: str, names: Collection[str]) -> list[str]:
        """Fail on a variable that is nearly the prefix and one of these names. Returns the prefix's other strangers."""
        strangers = []
        for variable in self.task_vars:
            name = variable.removeprefix(prefix)
            if name == variable:  # The prefix may be what is mistyped.
                tails = [name for name in names if variable.lower().endswith(f"_{name}")]
                meant = next((name for name in tails if _is_mistyped(variable[: -len(name)], prefix)), None)
            elif name in names or name in _NO_SETTINGS:
                continue
            else:
                # Few slips are in the first letter, and `send` is a word of its own beside `end`.
                name = name.replace("anonymi", "pseudonymi")
                meant = nearest_name(name, [known for known in names if known[0] == name[:1].lower()])
                strangers.append(variable)
            if meant and not variable.startswith("_"):
                raise InsightError(f"{variable} is not a setting. Did you mean {prefix}{meant}? If not, rename it.")
        return strangers

    @property
    def check_mode(self) -> bool:
        """Whether the task must change nothing."""
        return bool(self._task.check_mode)

    @property
    def shared_folder(self) -> Path:
        """On the controller. The workers of one run share it, and Ansible removes it."""
        return Path(vars(constants)["DEFAULT_LOCAL_TMP"])

    def show(self, lines: Iterable[str]) -> None:
        """Print at once, while the task is still running."""
        if not self._task.no_log:
            self._show_banner_if_delayed()
            for piece in in_pieces(lines):
                with _display() as display:
                    display.display(piece)

    def show_on_screen(self, text: str) -> None:
        """Print on the terminal alone, and not in Ansible's log."""
        with _display() as display:
            display.display(text, screen_only=True)

    @property
    def is_in_awx(self) -> bool:
        """Whether the play is a job of AWX."""
        return "awx_job_id" in self.task_vars

    def report_lines(self, page: Path) -> list[str]:
        """Say where the report is, unless that is in the project's folder of an AWX job, which nobody can open."""
        if self.is_in_awx and page.absolute().is_relative_to(Path.cwd()):
            return []
        return [f"{'Would write' if self.check_mode else 'Report:'} {page}"]

    def warn(self, message: str) -> None:
        """Print a warning at once, unless the task is under no_log."""
        if not self._task.no_log:
            self._show_banner_if_delayed()
            # In the task's own context, ansible-core 2.19 would keep it until after the answer.
            with _display() as display:
                contextvars.Context().run(display.warning, printable(message))

    def _show_banner_if_delayed(self) -> None:
        """If Ansible hides some results, it prints a task's banner only when the task has ended."""
        if not self._has_printed and hidden_statuses():
            with _display() as display:
                display.banner(printable(f"TASK [{self._task.get_name()}]"))
        self._has_printed = True


class RoleAction(InsightAction):
    """An action with the option variable_prefix, so that its role need not list every option again."""

    def given_options(self, spec: dict[str, Any]) -> dict[str, Any]:
        """Return the task's options, and take the others from variables."""
        prefix = self._task.args.get("variable_prefix")
        names = [name for name in spec if prefix and name not in self._task.args]
        return self.variables(f"{prefix}", names) | without_blanks(self._task.args)

    def variables(self, prefix: str, names: Iterable[str], host: str | None = None) -> dict[str, Any]:
        """Return the variables with this prefix that are set and not blank, by the rest of their names."""
        variables = self.task_vars["hostvars"][host] if host else self.task_vars
        found: dict[str, Any] = {}
        for name in names:
            if f"{prefix}{name}" in variables:
                # Templated inside a dictionary, a value of `omit` leaves its key out from ansible-core 2.19 on.
                found |= self._templar.template({name: variables[f"{prefix}{name}"]})
        return without_blanks({name: value for name, value in found.items() if value != self.task_vars.get("omit")})


class HostAction(InsightAction):
    """An action that also works on its task's host."""

    _requires_connection = True

    @property
    def host(self) -> str:
        """The name of the host that the task works on."""
        return str(self._task.delegate_to or self.task_vars["inventory_hostname"])

    @property
    def host_is_controller(self) -> bool:
        """Whether the host is this machine."""
        return bool(self._connection.transport == "local")

    def path_on_controller(self, path: str) -> str:
        """A local module starts in the playbook's folder, but a user may mean the one that Ansible was run in."""
        if os.path.exists(path) and not os.path.exists(os.path.join(self._loader.get_basedir(), path)):
            return os.path.abspath(path)
        return path

    @contextmanager
    def scratch_on_host(self) -> Iterator[str]:
        """A folder that is removed afterwards. Modules run meanwhile use it too."""
        try:
            yield str(self._connection._shell.tmpdir or self._make_tmp_path())
        finally:
            self.remove_scratch_on_host()

    def remove_scratch_on_host(self) -> None:
        """Remove the folder that modules ran in."""
        self._remove_tmp_path(self._connection._shell.tmpdir, force=True)  # type: ignore[no-untyped-call]

    def run_module(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run one of the collection's modules on the host, and return its result."""
        given = {key: value for key, value in arguments.items() if value is not None}
        return dict(self._execute_module(f"hpc.insight.{name}", given, task_vars=self.task_vars))

    def run_script(self, script: str) -> tuple[int, str]:
        """Its exit status and its output."""
        outcome = self._low_level_execute_command(script)  # type: ignore[no-untyped-call]
        return outcome["rc"], outcome["stdout"] + outcome["stderr"]

    def expand_user(self, path: str) -> str:
        """A path on the host, with ~ spelled out."""
        return str(self._remote_expand_user(path))  # type: ignore[no-untyped-call]

    def put_file(self, here: str, there: str) -> None:
        """Copy a file to the host."""
        self._connection.put_file(here, there)

    def fetch_file(self, there: str, here: str) -> None:
        """Copy a file from the host."""
        self._connection.fetch_file(there, here)
