"""What every controller-side action shares: checked options, terminal output, failures without a traceback."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml
from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .._common.errors import InsightError
from .._common.formatting import printable
from .._report.terminal import in_pieces


def argument_spec(documented_options: dict[str, Any]) -> dict[str, Any]:
    """The argument spec that documentation describes, so that the two cannot differ."""
    spec = {}
    for name, option in documented_options.items():
        spec[name] = {key: value for key, value in option.items() if key not in ("description", "suboptions")}
        if "suboptions" in option:
            spec[name]["options"] = argument_spec(option["suboptions"])
    return spec


def documented_options(documentation: str) -> dict[str, Any]:
    """The options of a plugin's DOCUMENTATION, with those of the collection's fragments that it extends."""
    parsed = yaml.load(documentation, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    options = dict(parsed.get("options", {}))
    for name in parsed.get("extends_documentation_fragment", ()):
        if name.startswith("hpc.insight."):
            fragment = import_module(name.replace("hpc.insight", "...doc_fragments"), __package__)
            options |= documented_options(fragment.ModuleDocFragment.DOCUMENTATION)
    return options


class InsightAction(ActionBase):
    """A subclass sets `documentation` to its module's DOCUMENTATION and implements `perform`."""

    documentation: str
    _requires_connection = False

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Do the work and return the task's result, or raise InsightError."""
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        spec = argument_spec(documented_options(self.documentation))
        _, options = self.validate_argument_spec(spec)  # type: ignore[no-untyped-call]
        # Libraries refuse Ansible's own subclasses of str, int and list.
        plain_options = json.loads(json.dumps(options, default=str))
        try:
            return result | self.perform(plain_options)
        except InsightError as error:
            message = str(error)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message = f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
        return result | {"failed": True, "msg": printable(message)}

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def shared_folder(self) -> Path:
        """On the controller. The workers of one run share it, and Ansible removes it."""
        return Path(vars(constants)["DEFAULT_LOCAL_TMP"])

    def show(self, lines: Iterable[str]) -> None:
        """Print at once, while the task is still running."""
        if not self._task.no_log:
            for piece in in_pieces(lines):
                Display().display(piece)

    def show_report_path(self, folder: Path) -> None:
        self.show(["", f"{'Would write' if self.check_mode else 'Report:'} {folder / 'report.html'}"])

    def warn(self, message: str) -> None:
        if not self._task.no_log:
            Display().warning(printable(message))


class HostAction(InsightAction):
    """An action that also works on its task's host."""

    _requires_connection = True

    @property
    def host(self) -> str:
        return str(self._task.delegate_to or self.task_vars["inventory_hostname"])

    @property
    def host_is_controller(self) -> bool:
        return bool(self._connection.transport == "local")

    @contextmanager
    def scratch_on_host(self) -> Iterator[str]:
        """A folder that is removed afterwards. Modules run meanwhile use it too."""
        try:
            yield str(self._connection._shell.tmpdir or self._make_tmp_path())
        finally:
            self.remove_scratch_on_host()

    def remove_scratch_on_host(self) -> None:
        self._remove_tmp_path(self._connection._shell.tmpdir, force=True)  # type: ignore[no-untyped-call]

    def run_module(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        given = {key: value for key, value in arguments.items() if value is not None}
        return dict(self._execute_module(f"hpc.insight.{name}", given, task_vars=self.task_vars))

    def run_script(self, script: str) -> tuple[int, str]:
        """Its exit status and its output."""
        outcome = self._low_level_execute_command(script)  # type: ignore[no-untyped-call]
        return outcome["rc"], outcome["stdout"] + outcome["stderr"]

    def expand_user(self, path: str) -> str:
        return str(self._remote_expand_user(path))  # type: ignore[no-untyped-call]

    def put_file(self, here: str, there: str) -> None:
        self._connection.put_file(here, there)

    def fetch_file(self, there: str, here: str) -> None:
        self._connection.fetch_file(there, here)
