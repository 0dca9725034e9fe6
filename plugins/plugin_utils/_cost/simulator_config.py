"""The HPC Cost Simulator's config.yml, as options of job_cost."""

import difflib
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from .._common.documents import read_yaml
from .._common.errors import InsightError
from .._jobs.filters import matching_from_the_start
from .._prices.model import PAYMENTS


def _number(value: Any) -> float:
    if not isinstance(value, bool) and re.fullmatch(r"\d+(\.\d*)?", str(value).strip()):
        return float(value)
    raise ValueError("a number of 0 or more")


def _flag(value: Any) -> bool:
    if str(value).lower() in ("true", "yes", "on", "false", "no", "off"):
        return str(value).lower() in ("true", "yes", "on")
    raise ValueError("true or false")


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError("one word, not a list")
    return "" if value is None else str(value)


def _list_of(parse: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    def parse_list(value: Any) -> list[Any]:
        if isinstance(value, list):
            return list(map(parse, value))
        return [parse(value)]

    return parse_list


def _expression(value: Any) -> str:
    return matching_from_the_start(_text(value))


def _years(value: Any) -> int:
    if _text(value) in ("1", "3"):
        return int(value)
    raise ValueError("1 or 3")


def _payment(value: Any) -> str:
    if _text(value).title() in PAYMENTS:
        return _text(value).title()
    raise ValueError(" or ".join(PAYMENTS))


def _minutes_and_seconds(value: Any) -> float:
    """Parse a time such as 2:00 into seconds. Without quotes, YAML itself has done so."""
    text = _text(value)
    if not re.fullmatch(r"\d+|(\d+:)?\d+:\d\d", text):
        raise ValueError("minutes and seconds, such as '2:00'")
    seconds = 0.0
    for part in text.split(":"):
        seconds = 60 * seconds + int(part)
    return seconds


# By section and key, in lower case. An option of None is one that the simulator needs and we do not.
_KEYS: dict[str, tuple[str | None, Callable[[Any], Any]]] = {
    "instance_mapping.hyperthreading": ("hyperthreading", _flag),
    "instance_mapping.region_name": ("region", _text),
    "instance_mapping.range_minimum": ("bins_lowest_label", _number),
    "instance_mapping.range_maximum": ("bins_highest_label", _number),
    "instance_mapping.ram_ranges_gb": ("memory_bins_gib", _list_of(_number)),
    "instance_mapping.runtime_ranges_minutes": ("runtime_bins_minutes", _list_of(_number)),
    "instance_mapping.instance_prefix_list": ("instance_prefixes", _list_of(_text)),
    "consumption_model_mapping.minimum_cpu_speed": ("minimum_cpu_ghz", _number),
    "consumption_model_mapping.maximum_minutes_for_spot": ("spot_below_minutes", _number),
    "consumption_model_mapping.ec2_savings_plan_duration": ("instance_plan.years", _years),
    "consumption_model_mapping.ec2_savings_plan_payment_option": ("instance_plan.payment", _payment),
    "consumption_model_mapping.compute_savings_plan_duration": ("compute_plan.years", _years),
    "consumption_model_mapping.compute_savings_plan_payment_option": ("compute_plan.payment", _payment),
    "consumption_model_mapping.job_file_batch_size": (None, id),
    "jobs.queueregexps": ("queues", _list_of(_expression)),
    "jobs.projectregexps": ("projects", _list_of(_expression)),
    "computeclustermodel.boottime": ("boot_seconds", _minutes_and_seconds),
    "computeclustermodel.idletime": ("idle_seconds", _minutes_and_seconds),
    "computeclustermodel.schedulingfrequency": (None, id),
    "computeclustermodel.shareinstances": (None, id),
    "computeclustermodel.reservedinstances": (None, id),
}


def with_config(given: dict[str, Any]) -> dict[str, Any]:
    """Return the given options, and those that only their `config` sets."""
    if "config" not in given:
        return given
    options = dict(given)
    for name, value in options_from_config(os.path.expandvars(str(given["config"]))).items():
        option, _, part = name.partition(".")
        if not part:
            options.setdefault(option, value)
        elif isinstance(options.get(option, {}), dict):
            options[option] = {part: value} | options.get(option, {})
    return options


def options_from_config(path: str) -> dict[str, Any]:
    """Return the options that a config sets. A plan's parts are named `instance_plan.years` and so on."""
    options = {}
    for name, value in _settings_in(path):
        if name.lower() not in _KEYS:
            (nearest,) = difflib.get_close_matches(name.lower(), _KEYS, n=1, cutoff=0)
            raise InsightError(f"{path}: {name} is not a setting. Remove it; the nearest is {nearest}.")
        option, parse = _KEYS[name.lower()]
        if option and value is not None:
            try:
                options[option] = parse(value)
            except ValueError as error:
                raise InsightError(f"{path}: {name} must be {error}. Correct it.") from None
    return options


def _settings_in(path: str) -> Iterator[tuple[str, Any]]:
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise InsightError(
            f"{path}, line 1: this is not the simulator's config. It has sections such as instance_mapping."
        )
    for section, entries in document.items():
        if str(section).lower() == "version" or entries is None:
            continue
        if not isinstance(entries, dict):
            raise InsightError(f"{path}: {section} is not a section with keys under it. Check its indentation.")
        for key, value in entries.items():
            yield f"{section}.{key}", value
