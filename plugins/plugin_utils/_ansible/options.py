"""A plugin's options are written once, in its documentation. The argument spec is made from that."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import yaml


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


def without_blanks(given: Mapping[str, Any], spec: Mapping[str, Any]) -> dict[str, Any]:
    """A survey gives an empty string for a question left open. For a list, that is one empty item, and it stays."""
    answered = {}
    for name, value in given.items():
        is_list = spec.get(name, {}).get("type") == "list"
        if value is not None and (value != "" or is_list):
            answered[name] = value
    return answered
