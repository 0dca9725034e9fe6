"""What every controller-side action shares: checked options, terminal output, failures without a traceback."""

import json
from collections.abc import Iterable
from typing import Any

import yaml
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..doc_fragments.aws import ModuleDocFragment as AwsFragment
from ._errors import InsightError
from ._report.text import in_pieces, printable


def argument_spec(documented_options: dict[str, Any]) -> dict[str, Any]:
    """The argument spec that documentation describes, so that the two cannot differ."""
    spec = {}
    for name, option in documented_options.items():
        spec[name] = {key: value for key, value in option.items() if key not in ("description", "suboptions")}
        if "suboptions" in option:
            spec[name]["options"] = argument_spec(option["suboptions"])
    return spec


def documented_options(documentation: str) -> dict[str, Any]:
    parsed = yaml.safe_load(documentation)
    if "hpc.insight.aws" in parsed.get("extends_documentation_fragment", ()):
        return dict(parsed["options"] | documented_options(AwsFragment.DOCUMENTATION))
    return dict(parsed["options"])


class InsightAction(ActionBase):
    """A subclass sets `documentation` to its module's DOCUMENTATION and implements `perform`."""

    documentation: str
    _requires_connection = False

    def perform(self, options: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        """Do the work and return the task's result, or raise InsightError."""
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result: dict[str, Any] = super().run(tmp, task_vars)
        spec = argument_spec(documented_options(self.documentation))
        _, options = self.validate_argument_spec(spec)  # type: ignore[no-untyped-call]
        # Libraries refuse Ansible's own subclasses of str, int and list.
        plain_options = json.loads(json.dumps(options, default=str))
        try:
            return result | self.perform(plain_options, task_vars or {})
        except InsightError as error:
            message = str(error)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message = f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
        return result | {"failed": True, "msg": printable(message)}

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    def show(self, lines: Iterable[str]) -> None:
        """Print at once, while the task is still running."""
        if not self._task.no_log:
            for piece in in_pieces(lines):
                Display().display(piece)

    def warn(self, message: str) -> None:
        if not self._task.no_log:
            Display().warning(printable(message))
