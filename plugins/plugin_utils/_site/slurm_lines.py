"""The lines of a slurm.conf and of the files that it includes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .._common import hostnames
from .._common.errors import InsightError
from .._common.text import open_text

_MAX_CHARACTERS = 50_000_000
_MAX_FILES = 1000
_SETTING = re.compile(r'(?<!\S)(\w+)\s*=\s*("[^"]*"|\S*)')
_SYNONYMS = {"features": "feature"}


class Line(NamedTuple):
    """The settings on one line."""

    location: str  # the file and the line, for messages
    settings: dict[str, str]  # by their names in lower case

    def count(self, name: str, default: int = 1) -> int:
        """Read a whole number, in which K stands for 1024."""
        text = self.settings.get(name, str(default))
        number = re.fullmatch(r"([0-9]{1,9})([kK]?)", text)
        if not number:
            raise InsightError(f"{self.location}: {name} is {text!r}. Give a whole number.")
        return int(number[1]) * (1024 if number[2] else 1)

    def hosts(self, text: str) -> list[str]:
        """Expand a host list that stands on this line."""
        try:
            return hostnames.expand(text)
        except InsightError as error:
            raise InsightError(f"{self.location}: {error}") from None


class ConfFiles:
    """Reads a slurm.conf into `lines`, with each included file in its place."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._folder = path.parent
        self._encoding = encoding
        self._opened: list[Path] = []
        self.lines: list[Line] = []
        self._read(path)

    def records(self, keyword: str) -> Iterator[Line]:
        """Give the lines that start with a keyword, each with what the DEFAULT lines before it set."""
        defaults: dict[str, str] = {}
        for location, settings in self.lines:
            if next(iter(settings)) != keyword:
                continue
            if settings[keyword].upper() == "DEFAULT":
                defaults = defaults | settings
            else:
                yield Line(location, defaults | settings)

    def setting(self, name: str) -> str:
        """Return the last value of a setting of the whole cluster, in lower case, or "" if it has none."""
        for _, settings in reversed(self.lines):
            if name in settings and "partitionname" not in settings:
                return settings[name].lower()
        return ""

    def _read(self, path: Path) -> None:
        self._opened.append(path)
        with open_text(path, self._encoding) as file:
            text = file.read(_MAX_CHARACTERS)
        if len(text) == _MAX_CHARACTERS or len(self._opened) > _MAX_FILES:
            raise InsightError(f"{path}: this is too long for a slurm.conf. Give a file with only its node lines.")
        pending: list[str] = []
        for number, line in enumerate([*text.split("\n"), ""], start=1):
            pending.append(re.split(r"(?<!\\)#", line)[0].rstrip())
            if pending[-1].endswith("\\"):
                pending[-1] = pending[-1][:-1]
                continue
            location = f"{path}, line {number + 1 - len(pending)}"
            whole, pending = "".join(pending), []
            if included := re.fullmatch(r"\s*include\s+(.+)", whole, re.IGNORECASE):
                for other in self._included_files(path, included[1].strip('"'), location):
                    self._read(other)
            elif settings := _settings(whole):
                self.lines.append(Line(location, settings))

    def _included_files(self, path: Path, name: str, location: str) -> list[Path]:
        """Find the files of an Include. Those that have been read already are left out."""
        cluster_name = self.setting("clustername")
        pattern = Path(name.replace("%c", cluster_name or "*"))
        # A copy names the head node's paths. A file that this machine has there may be another cluster's, so what
        # lies beside the copy comes first, with as many of its folders as were copied.
        folders = pattern.parent.parts[1:] if pattern.is_absolute() else pattern.parent.parts
        tails = [Path(*folders[start:]) for start in range(len(folders) + 1)]
        beside = [folder / tail for tail in tails for folder in (self._folder, path.parent)]
        named = self._folder / pattern.parent
        is_read = False
        for folder in (*beside, named):
            found = sorted(folder.glob(pattern.name)) if pattern.name else []
            unread = [other for other in found if not any(map(other.samefile, self._opened))]
            if len(unread) > 1 and "%c" in name and not cluster_name:
                raise InsightError(f"{location}: {name} may be any of several files. Set ClusterName before this line.")
            if unread:
                return unread
            is_read |= bool(found) and (folder == named or pattern.name != self._opened[0].name)
        if is_read:
            return []
        raise InsightError(f"{location}: the included file {name} is not here. Copy it beside {path.name}.")


def _settings(text: str) -> dict[str, str]:
    settings = {}
    for name, value in _SETTING.findall(text):
        settings[_SYNONYMS.get(name.lower(), name.lower())] = value.strip('"')
    return settings
