"""A plugin's options are written once, in its documentation. The argument spec is made from that."""

import json
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._common.errors import InsightError
from .._common.option_values import as_meant

_EMPTY_STRING_IS_A_VALUE = ("instance_prefixes",)  # Every name starts with it.


def argument_spec(documented_options: dict[str, Any]) -> dict[str, Any]:
    """Make the argument spec that documentation describes, so that the two cannot differ."""
    spec = {}
    for name, option in documented_options.items():
        spec[name] = {key: value for key, value in option.items() if key not in ("description", "suboptions")}
        if "suboptions" in option:
            spec[name]["options"] = argument_spec(option["suboptions"])
    return spec


def documented_options(documentation: str) -> dict[str, Any]:
    """Return the options of a plugin's DOCUMENTATION, with those of the collection's fragments that it extends."""
    parsed = yaml.load(documentation, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    options = dict(parsed.get("options", {}))
    for name in parsed.get("extends_documentation_fragment", ()):
        if name.startswith("hpc.insight."):
            file, _, part = name.removeprefix("hpc.insight.").partition(".")
            fragment = import_module(f"...doc_fragments.{file}", __package__).ModuleDocFragment
            options |= documented_options(getattr(fragment, part.upper() or "DOCUMENTATION"))
    return options


@cache
def spec_of(module: str) -> dict[str, Any]:
    """Return the argument spec of one of the collection's modules."""
    return argument_spec(documented_options(import_module(f"...modules.{module}", __package__).DOCUMENTATION))


def checked(given: Mapping[str, Any], spec: dict[str, Any]) -> dict[str, Any]:
    """Read the given options as they are meant, and add the defaults."""
    # Libraries refuse Ansible's own subclasses of str, int and list.
    meant = as_meant(json.loads(json.dumps(given, default=str)), spec)
    outcome = ArgumentSpecValidator(spec).validate(meant)
    if outcome.error_messages:
        raise InsightError(outcome.error_messages[0])
    return dict(outcome.validated_parameters)


def without_blanks(given: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the options that are blank, so that their defaults apply.

    AWX writes a question that was left open as `!unsafe ''`. That is an empty string up to ansible-core 2.18,
    and None from 2.19 on.
    """
    answered = {}
    for name, value in given.items():
        if value is not None and (not isinstance(value, str) or value.strip() or name in _EMPTY_STRING_IS_A_VALUE):
            answered[name] = value
    return answered
