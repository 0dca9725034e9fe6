"""From an action's options to the logs that they name."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .._common.errors import InsightError
from .._common.files import mode_of
from .readers import format_names
from .readers.base import OutsideFormat, ReadOptions
from .sources import Source
from .store import Store, is_store

_ENTRY_KEYS = ("path", "timezone", "cluster", "format", "encoding")


@dataclass(frozen=True)
class Logs:
    """All that `load_history` needs to know: what to read, and how."""

    sources: Sequence[Source]
    options: ReadOptions = field(default_factory=ReadOptions)
    store: Store | None = None
    max_malformed_share: float | None = None
    pseudonymize: bool = False
    outside_format: OutsideFormat | None = None

    def name_of(self, source: Source) -> str:
        """Return what outputs call a log. Its path may hold a user's name, so with pseudonyms it is numbered."""
        if self.pseudonymize:
            return f"file-{self._numbers[source.path]}"
        return str(source)

    @cached_property
    def _numbers(self) -> dict[Path, int]:
        return {source.path: number for number, source in enumerate(self.sources, start=1)}


def logs_from_options(options: Mapping[str, Any], dest: Path, outside_format: OutsideFormat) -> Logs:
    """Check an action's log options, and find the files. Any option may be absent.

    `dest` is the action's output folder. A search of a folder leaves it out, and the store and the ledger too.
    """
    store = None
    own_folders = [dest]
    if options.get("store"):
        store = Store(options["store"], mode_of(options), options.get("corrects_store"))
        own_folders += [store.folder, store.ledger_folder]
    if options.get("ledger"):
        own_folders.append(Path(options["ledger"]))
    if not options.get("src") and not store:
        raise InsightError("There is nothing to read. Give the logs in src, or a store.")
    if options.get("cores_per_processor") is not None and options["cores_per_processor"] < 1:
        raise InsightError("cores_per_processor is less than 1. Give the cores of one node, such as 64.")
    sources = []
    for entry in options.get("src") or ():
        sources += _sources_of(entry, options, own_folders, outside_format)
    given = {
        option.name: options[option.name] for option in fields(ReadOptions) if options.get(option.name) is not None
    }
    return Logs(
        sources,
        options=ReadOptions(**given),
        store=store,
        max_malformed_share=options.get("max_malformed_share"),
        pseudonymize=bool(options.get("pseudonymize")),
        outside_format=outside_format,
    )


def _sources_of(
    raw_entry: object, options: Mapping[str, Any], own_folders: Sequence[Path], outside_format: OutsideFormat
) -> list[Source]:
    entry = _checked_entry(raw_entry, (*_ENTRY_KEYS, *outside_format.entry_keys))
    # This comes before any message that quotes a value, since it refuses a login in the wrong place.
    outside_log = outside_format.log_named_by(entry)

    timezone = entry.get("timezone") or options.get("timezone") or "UTC"
    if timezone.upper() in ("UTC", "ETC/UTC"):
        timezone = "UTC"
    log_format = entry.get("format") or options.get("format") or "auto"
    formats = format_names(outside_format)
    if log_format not in ("auto", *formats):
        raise InsightError(f"src: {log_format!r} is not a format. Choose auto or one of {', '.join(formats)}.")
    encoding = entry.get("encoding") or options.get("encoding")
    template = Source(Path(), timezone, entry.get("cluster"), log_format, encoding, entry=entry)

    if outside_log is not None:
        return [replace(template, path=outside_log, is_file=False)]
    sources = []
    for path in _find_logs(entry["path"], own_folders, outside_format):
        sources.append(replace(template, path=path, is_store=is_store(path), is_file=path.is_file(), warnings=[]))
    return sources


def _checked_entry(raw_entry: object, known_keys: Sequence[str]) -> dict[str, str]:
    """Check an entry of `src`. No message quotes the whole entry, which may hold a login."""
    if not isinstance(raw_entry, dict):
        raw_entry = {"path": raw_entry}
    entry = {}
    for key, value in raw_entry.items():
        if key not in known_keys:
            raise InsightError(f"src: an entry has the unknown key {key}. The keys are {', '.join(known_keys)}.")
        if value not in (None, ""):
            entry[key] = str(value)
    return entry


def _find_logs(pattern: str, own_folders: Sequence[Path], outside_format: OutsideFormat) -> list[Path]:
    """Find a file, the logs under a folder, or those that a glob matches."""
    pattern = os.path.expanduser(pattern)
    matches = [pattern]
    if not os.path.exists(pattern):  # A file's own name may hold [ or *.
        matches = sorted(glob.glob(pattern, recursive=True))
    if not matches:
        raise InsightError(
            f"{pattern}: no such file or folder on the controller. Check src; a relative path starts at {os.getcwd()}."
        )
    closed_folders = {folder.resolve() for folder in own_folders}
    paths: list[Path] = []
    for match in matches:
        paths += _logs_under(Path(match).absolute(), closed_folders, outside_format)
    if not paths:
        raise InsightError(f"{pattern}: there are no files in it. Check src.")
    return list(dict.fromkeys(paths))


def _logs_under(path: Path, closed_folders: set[Path], outside_format: OutsideFormat) -> Iterator[Path]:
    """Give the logs under a path. Each folder is closed once it is entered, so that links cannot lead in a circle."""
    if path.is_file() or is_store(path) or outside_format.is_log_folder(path):
        yield path
        return
    if not path.is_dir():
        raise InsightError(f"{path}: neither a file nor a folder. Save the log as a file, and give that in src.")
    closed_folders.add(path.resolve())
    for child in sorted(path.iterdir()):
        if child.name.startswith(".") or outside_format.is_read_with_a_folder(child):
            continue
        if child.is_dir() and child.resolve() in closed_folders:
            continue
        yield from _logs_under(child, closed_folders, outside_format)
