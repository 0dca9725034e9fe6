"""The YAML file of expected state and acknowledgements, which people keep in git and edit."""

import re
import reprlib
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..._common.documents import read_yaml
from ..._common.errors import InsightError
from ..._common.files import OutputFolder
from ..._common.hostnames import expand, fold
from ..analysis.checks import CHECKS, Check
from ..analysis.expected import DraftGroup
from ..analysis.judgement import CHECK_NAMES
from ..analysis.written_values import text
from ..model import Acknowledgement, Expectation, HostPattern, Traits

FORMAT_VERSION = 1
_HEADER = """\
# The expected state of a cluster's nodes, drafted by hpc.insight.census_report from the healthy ones.
# Take out what need not be fixed. Where two groups name a host, the later one's values count.
"""
_CHECKSUM_LINE = "# A later draft replaces the groups only while they have this checksum: {}\n"
_LATEST_TIME = 2**37


class ExpectedState(NamedTuple):
    """What the file holds."""

    expectations: list[Expectation]
    acknowledgements: list[Acknowledgement]


class _Mapping(dict[str, Any]):
    """A mapping that knows the line of each key."""

    lines: dict[str, int]


class _Loader(yaml.BaseLoader):
    """Every value stays text. Otherwise BIOS 2.10 would be 2.1, and microcode 0x2b would be 43."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = _Mapping(super().construct_mapping(node, deep))  # type: ignore[arg-type]
        mapping.lines = {}
        for key, _ in node.value:
            if key.value in mapping.lines:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            mapping.lines[key.value] = key.start_mark.line + 1
        return mapping


class _Dumper(yaml.SafeDumper):
    """It writes a trait's several values on one line, and spells out what two groups share."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(tuple, lambda dumper, values: dumper.represent_sequence("tag:yaml.org,2002:seq", values, True))


def read_expected(path: str) -> ExpectedState:
    """Read the file. An error names the line."""
    document = read_yaml(path, _Loader)
    if document is None:
        raise InsightError(f"{path}: the file is empty. Draft one with write_expected.")
    reader = _Reader(path)
    reader.check_keys(document, ("format_version", "groups", "acknowledged"))
    if document.get("format_version", "1") != str(FORMAT_VERSION):
        raise reader.error(document, "format_version", f"this release reads version {FORMAT_VERSION}. Upgrade it")
    groups = reader.value(document, "groups", _list)
    entries = reader.value(document, "acknowledged", _list)
    return ExpectedState(list(map(reader.expectation, groups)), list(map(reader.acknowledgement, entries)))


def read_acknowledged(entries: Iterable[dict[str, Any]]) -> list[Acknowledgement]:
    """Read the option acknowledged."""
    acknowledgements = []
    for number, entry in enumerate(entries, 1):
        written = {key: _as_written(value) for key, value in entry.items() if value is not None}
        acknowledgements.append(_Reader(f"acknowledged, item {number}").acknowledgement(written))
    return acknowledgements


def write_expected(groups: list[DraftGroup], folder: OutputFolder, name: str) -> str:
    """Write a draft with the file's acknowledgements. Returns its name, which is another if the file is edited."""
    entries = [{"hosts": fold(group.hosts), "expect": _written_traits(group.traits)} for group in groups]
    drafted = _HEADER + _dumped({"format_version": FORMAT_VERSION, "groups": entries})
    path = folder.path / name
    ending = _dumped({"acknowledged": []})
    for choice in (path, path.with_stem(f"{path.stem}.new")):
        top, own_ending = _top_and_ending(choice)
        if top in ("", drafted, _with_checksum(top.partition("\n")[2])):
            folder.write_text(choice.name, _with_checksum(drafted) + (own_ending or ending))
            return choice.name
        ending = _dumped({"acknowledged": read_yaml(choice, yaml.BaseLoader).get("acknowledged") or []})
    raise InsightError(f"{path} and {choice.name} both have edits, which a draft would replace. Move one of them away.")


def _top_and_ending(path: Path) -> tuple[str, str]:
    """Split an earlier file where its acknowledgements start. The ending is empty unless it holds only those."""
    if not path.exists() or not path.stat().st_size:
        return "", ""
    try:
        read_expected(str(path))
    except InsightError as error:
        raise InsightError(f"write_expected replaces only a file of expected state. {error}") from None
    content = path.read_bytes()
    whole = content.decode(errors="replace")
    ending = re.search(r"^acknowledged:.*(?:\n(?:[ #\r-].*)?)*\Z", whole, re.MULTILINE)
    if not ending or whole.encode() != content:
        return whole, ""
    return whole[: ending.start()], ending.group()


def _with_checksum(top: str) -> str:
    return _CHECKSUM_LINE.format(sha256(top.encode()).hexdigest()[:16]) + top


def _dumped(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)


class _Reader:
    """Checks what people wrote in one file or option."""

    def __init__(self, source: str) -> None:
        self._source = source

    def error(self, mapping: Any, key: str, problem: str) -> InsightError:
        lines = getattr(mapping, "lines", {})
        line = lines.get(key) or min(lines.values(), default=None)
        where = f"{self._source}, line {line}" if line else self._source
        return InsightError(f"{where}: {key}: {problem}.")

    def check_keys(self, mapping: Any, known: Iterable[str]) -> None:
        choices = list(known)
        if not isinstance(mapping, dict):
            raise InsightError(
                f"{self._source}: {reprlib.repr(mapping)} stands where keys such as {choices[0]} belong."
            )
        for key in mapping:
            if key not in choices:
                raise self.error(mapping, key, f"there is no such key. {_suggestion(key, choices)}")

    def value(self, mapping: dict[str, Any], key: str, parse: Callable[[Any], Any]) -> Any:
        try:
            return parse(mapping.get(key, ""))
        except TypeError as error:
            raise self.error(mapping, key, f"write {error} here") from None
        except InsightError as error:
            raise self.error(mapping, key, str(error).rstrip(".")) from None

    def expectation(self, group: Any) -> Expectation:
        self.check_keys(group, ("hosts", "expect"))
        written = self.value(group, "expect", _mapping)
        self.check_keys(written, CHECKS)
        traits: Traits = {}
        for name in written:
            check = CHECKS[name]
            if _has_subjects(check):
                values = self.value(written, name, _mapping)
                traits[name] = {subject: self.value(values, subject, check.parse) for subject in values}
            else:
                traits[name] = {"": self.value(written, name, check.parse)}
        return Expectation(self.value(group, "hosts", _hosts), traits)

    def acknowledgement(self, entry: Any) -> Acknowledgement:
        self.check_keys(entry, ("hosts", "check", "subject", "until", "note"))
        check = self.value(entry, "check", text)
        if check not in CHECK_NAMES:
            raise self.error(entry, "check", f"there is no check {check!r}. {_suggestion(check, CHECK_NAMES)}")
        return Acknowledgement(
            hosts=self.value(entry, "hosts", _hosts),
            check=check,
            subject=self.value(entry, "subject", text) or None,
            until=self.value(entry, "until", _until),
            note=self.value(entry, "note", text),
        )


def _suggestion(word: str, choices: list[str]) -> str:
    return "Write one of: " + ", ".join(get_close_matches(word, choices) or choices)


def _has_subjects(check: Check) -> bool:
    return "{}" in check.label


def _as_written(value: Any) -> Any:
    return list(map(str, value)) if isinstance(value, list) else str(value)


def _list(written: Any) -> list[Any]:
    if written and not isinstance(written, list):
        raise TypeError("a list")
    return list(written)


def _mapping(written: Any) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise TypeError("names with their values")
    return written


def _hosts(written: Any) -> HostPattern:
    host_list = ",".join(map(text, written)) if isinstance(written, list) else text(written)
    # A comma inside brackets belongs to a range.
    words = re.findall(r"(?:[^\s,\[]|\[[^\]]*\]?)+", host_list)
    if not words:
        raise TypeError("hosts such as node[01-04] or gpu*")
    globs = ["*" if word == "all" else word for word in words if "*" in word or word == "all"]
    if any("[" in glob for glob in globs):
        raise TypeError("a name with either a range or a *")
    names = expand(",".join(word for word in words if "*" not in word))
    return HostPattern(frozenset(names), tuple(globs))


def _until(written: Any) -> float | None:
    """A date lasts to its end, in UTC."""
    value = text(written)
    if value in ("", "null", "~"):
        return None
    try:
        if re.fullmatch(r"\d{9,11}(\.\d+)?", value):
            return min(float(value), _LATEST_TIME)
        if len(value) <= len("2026-01-31"):
            moment = datetime.combine(date.fromisoformat(value), time(23, 59, 59))
        else:
            moment = datetime.fromisoformat(value)
        return min(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), _LATEST_TIME)
    except ValueError:
        raise TypeError("a date such as 2026-01-31") from None


def _written_traits(traits: Traits) -> dict[str, Any]:
    written: dict[str, Any] = {}
    for name, values in traits.items():
        check = CHECKS[name]
        plain = {subject: _written_value(check, value) for subject, value in values.items()}
        written[name] = plain if _has_subjects(check) else plain[""]
    return written


def _written_value(check: Check, value: Any) -> Any:
    if check.is_memory_size:
        return f"{value / 2**30:.1f} GiB"
    return value
