"""site.yml: the settings of this run, and the suggested ones as comments."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from ....module_utils._files import replace_file
from ..._common.files import OutputFolder
from .suggestions import Suggestion

FILE = "site.yml"
# These hold a secret, act on the world, or are meant for one run only.
_NOT_WRITTEN = ("smtp_password", "mail", "corrects_store", "fetched", "variable_prefix")
_HEAD = """\
---
# The site's settings for hpc.insight. It never replaces this file, so edit it freely, and pass it with -e @site.yml.
# `ansible-doc hpc.insight.site_report` describes every setting.
"""


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Keep Ansible from taking a name in a log for a template."""
        is_template = any(mark in text for mark in ("{{", "{%", "{#"))
        return self.represent_scalar("!unsafe" if is_template else "tag:yaml.org,2002:str", text)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(name: str, value: object) -> str:
    """Write one of the site's variables."""
    flow_style = None if isinstance(value, dict | list) else False
    return yaml.dump({f"hpc_insight_{name}": value}, None, _Dumper, default_flow_style=flow_style, sort_keys=False)


def write(chosen: Mapping[str, Any], suggestions: Sequence[Suggestion], output: OutputFolder) -> bool:
    """Write the file unless there is one. Returns whether it is new."""
    path = output.path / FILE
    if os.path.lexists(path):
        return False
    settings = {name: _without_blanks(value) for name, value in chosen.items() if name not in _NOT_WRITTEN}
    if "mode" in settings:
        settings["mode"] = f"{output.mode:04o}"
    if "src" in settings:  # The address of a database may hold a login.
        settings["src"] = [entry for entry in settings["src"] if "database_url" not in entry]
    text = _HEAD + "".join(as_yaml(name, value) for name, value in settings.items())
    if suggestions:
        text += "\n# These would most improve the answers. Their values are only examples: put in your own.\n"
    for suggestion in suggestions:
        text += "\n" + textwrap.fill(suggestion.text, 118, initial_indent="# ", subsequent_indent="# ") + "\n"
        text += textwrap.indent(as_yaml(suggestion.name, suggestion.example), "# ")
    return replace_file(path, lambda draft: draft.write_text(text, encoding="utf-8"), output.check_mode, output.mode)


def _without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_blanks(part) for key, part in value.items() if part is not None}
    if isinstance(value, list):
        return list(map(_without_blanks, value))
    return value
