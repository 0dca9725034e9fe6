"""Reads options as people type them. A value gets its evident meaning, or an error with its name and the cure."""

import difflib
import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import yaml

from .errors import InsightError

_Spec = Mapping[str, Any]
_SHARES = re.compile(
    r"discount|discount_rate|growth_per_year|spot_allowance|max_duty_cycle|allocation_alerts|\w+_share"
)
_SUMS_OF_MONEY = re.compile(r"(?!currency)(\w+_)?usd(_per_(month|year))?")
_RATES = re.compile(r"currency_per_usd|\w+_hour|\w*usd_per_(kwh|gi?b_month)")
_TIMES = {"s|secs?|seconds?": 1, "m|mins?|minutes?": 60, "h|hrs?|hours?": 3600, "d|days?": 86400, "w|weeks?": 604800}
# Schedulers mean GiB when they say GB of memory.
_MEMORY = {"mi?b?": 2**20, "gi?b?": 2**30, "ti?b?": 2**40}
_STORAGE = {"gb?": 1e9, "tb?": 1e12, "pb?": 1e15, "tib": 2**40, "pib": 2**50}
# By a pattern for the option's name: the size of each unit that may follow a number, and that of the option's own.
_UNITS: dict[str, tuple[Mapping[str, float], float]] = {
    r"\w+_seconds|\w*timeout|interval|\w+_age": (_TIMES, 1),
    r"\w+_minutes": (_TIMES, 60),
    r"\w+_days": (_TIMES, 86400),
    r"\w*years": ({"y|years?": 1}, 1),
    r"\w+_gib": (_MEMORY, 2**30),
    r"\w+_mib": (_MEMORY, 2**20),
    r"\w+_tb(_per_month)?": (_STORAGE, 1e12),
    r"\w+_ghz": ({"ghz": 1e9, "mhz": 1e6}, 1e9),
    r"\w+_percent": ({"%": 1}, 1),
    "watts": ({"w": 1, "kw": 1000}, 1),
    _SHARES.pattern: ({"%": 1}, 100),
    _SUMS_OF_MONEY.pattern: ({"usd": 1, "k": 1e3, "m": 1e6}, 1),
}
_NUMBER_AND_UNIT = re.compile(r"[$€£¥₹]?\s*([-+]?[\d.,][\d.,' \u00a0\u202f_]*(?:e[-+]?\d+)?)\s*([a-z%]*)")
_NEAR = 0.8


def nearest_name(name: str, known: Collection[str]) -> str | None:
    """Return the known name of which this one is a near miss, if any."""
    return next(iter(difflib.get_close_matches(name.lower(), known, n=1, cutoff=_NEAR)), None)


def as_meant(given: Mapping[Any, Any], spec: _Spec, within: str = "") -> dict[str, Any]:
    """Turn the given options into values of the types in an argument spec. Ansible checks the rest."""
    aliases = {alias: name for name in spec for alias in spec[name].get("aliases", ())}
    options = {}
    for key, value in given.items():
        name = aliases.get(key, key)
        if name not in spec:
            raise InsightError(_unknown(name, value, spec, within))
        options[key] = _value(value, spec[name], f"{within}.{name}" if within else name)
    return options


def _unknown(name: object, value: object, spec: _Spec, within: str) -> str:
    if value is None and re.fullmatch(r"[\d.]+", str(name)):
        return f"{within}: a comma has split a number in two. Write numbers as 0.02 and 20000, or put them in quotes."
    nearest = nearest_name(str(name), spec)
    cure = f"Did you mean {nearest}?" if nearest else f"Choose from {', '.join(sorted(spec))}."
    return f"{name} is not an option{f' of {within}' if within else ''}. {cure}"


def _value(value: Any, option: _Spec, name: str) -> Any:
    kind = option.get("type")
    if isinstance(value, str) and kind in ("dict", "list"):
        value = _structure(value, option, name)
    if kind == "list" and value is not None:
        item_option = {**option, "type": option.get("elements")}
        return [_value(item, item_option, name) for item in (value if isinstance(value, list) else [value])]
    if kind == "dict" and not isinstance(value, dict | None) and "=" not in str(value):
        keys = f" Its keys are {', '.join(option['options'])}." if "options" in option else ""
        raise InsightError(f"{name} needs keys with values, written as {{key: value}}, and not a single value.{keys}")
    if kind == "dict" and isinstance(value, dict) and "options" in option:
        return as_meant(value, option["options"], name)
    if kind in ("int", "float") and value is not None:
        return _number(value, name, is_whole=kind == "int")
    for choice in option.get("choices", ()):
        if str(choice).lower() == str(value).strip().lower():
            return choice
    return value


def _structure(text: str, option: _Spec, name: str) -> Any:
    """Parse a list or a dictionary that came as text, as from -e NAME=VALUE or a survey."""
    text = text.strip()
    is_opened = text.startswith(("{", "[{")) or (text.startswith("[") and "]" not in text)
    if re.fullmatch(r"\{.*\}|\[.*\]", text, re.DOTALL) or is_opened:
        try:
            # YAML needs a blank after each key.
            return yaml.safe_load(re.sub(r"([{,]\s*\w+):(?![\s/])", r"\1: ", text))
        except yaml.YAMLError:
            if is_opened:
                raise InsightError(
                    f"{name} is cut off or malformed. -e NAME=VALUE ends a value at its first blank, so put the "
                    "setting in a YAML file, and pass that with -e @FILE."
                ) from None
    if option["type"] == "dict":
        pairs = re.findall(r"(\w+)\s*[=:]\s*([-$\d](?:[\d.%]|,(?=\d))*)(?:[\s,;]+|$)", text)
        return dict(pairs) if pairs and len(pairs) == len(re.findall("[=:]", text)) else text
    if "\n" in text:  # A survey's text area has an item on each line.
        return [line.strip() for line in text.splitlines() if line.strip()]
    # A path may hold a comma, and so may a regular expression, which filters split for themselves.
    if option.get("elements") == "raw" or name.rpartition(".")[2] in ("queues", "projects", "users"):
        return [text]
    return [item.strip() for item in text.split(",")]


def _number(value: Any, name: str, is_whole: bool) -> float:
    key = name.rpartition(".")[2]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InsightError(f"{name} is {value!r}, which is not a number. Give one number.")
    number = figure_in(value, name, key) if isinstance(value, str) else value
    if not math.isfinite(number):
        raise InsightError(f"{name} is {value!r}, which is not a number. Give one such as 20000 or 0.02.")
    if _SHARES.fullmatch(key) and abs(number) > 1 and "%" not in str(value):
        raise InsightError(f"{name} is {number:g}, but it is a share. Write {number:g}% or {number / 100:g}.")
    if is_whole and number != int(number):
        raise InsightError(f"{name} is {value!r}. Give a whole number.")
    return int(number) if is_whole else number


def amount_in(text: str, name: str) -> float:
    """Read a large figure in a table, such as 1,200,000, 1.5M or EUR 300. Give NaN if it is none."""
    return figure_in(re.sub(r"^[A-Z]{3}(?![A-Za-z])|\s*([A-Z]{3}|[$€£¥₹])$", "", text), name, "usd")


def figure_in(text: str, name: str, key: str) -> float:
    """Read a number with the separators and units that suit an option called `key`. Give NaN if it is none."""
    typed = text.strip().lower()
    clock = re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", typed)
    clock = clock or re.fullmatch(r"(?=\d+[dhm] ?\d)(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+)s)?", typed)
    if clock:
        typed = f"{sum(int(part) * size for part, size in zip(clock.groups('0'), (86400, 3600, 60, 1), strict=True))}s"
    match = _NUMBER_AND_UNIT.fullmatch(typed)
    if not match:
        return math.nan
    number = _digits(re.sub(r"['\s_]", "", match[1]), key)
    if number is None:
        whole, part = re.split("[.,]", match[1].strip())
        either = f"{whole}{part} or as {float(f'{whole}.{part}'):g}"
        raise InsightError(f"{name} is {text!r}, which can be read in two ways. Write it as {either}.")
    if not match[2]:
        return number
    for pattern, (sizes, own_size) in _UNITS.items():
        for unit, size in sizes.items():
            if re.fullmatch(pattern, key) and re.fullmatch(unit, match[2]):
                return number * size / own_size
    raise InsightError(f"{name} is {text!r}, and {match[2]} is no unit for it. Give a plain number.")


def _digits(text: str, key: str) -> float | None:
    """Read separators of thousands and decimal commas. Returns None if it cannot be told which one a mark is."""
    one_mark = re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", text)
    if one_mark and one_mark[1] == "." and _SUMS_OF_MONEY.fullmatch(key):
        return None
    if (
        one_mark
        and one_mark[1] == ","
        and (_RATES.fullmatch(key) or _SHARES.fullmatch(key) or key in ("pue", "speedup"))
    ):
        return None
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+,\d*|[-+]?[1-9]\d{0,2}(\.\d{3}){2,}", text):
        text = text.replace(".", "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
