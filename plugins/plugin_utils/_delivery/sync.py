"""Copies the files that differ between a folder on the controller and a place."""

from typing import Any, Protocol

from ...module_utils import _folders
from .._common.errors import InsightError


class Place(Protocol):
    """The other end of a copy. Files are named by their paths below it."""

    def digests(self, patterns: list[str]) -> dict[str, str]:
        """The SHA-256 of each file that matches a pattern."""

    def send(self, folder: str, names: list[str]) -> None:
        """Copy these files from the controller's folder."""

    def fetch(self, folder: str, names: list[str]) -> None:
        """Copy these files into the controller's folder."""

    def remove(self, names: list[str]) -> None:
        """Remove these files from the place."""


def sync(place: Place, options: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    """Turn the options of sync_folder into its result, and unless in check mode, copy and remove the files."""
    patterns = options["include"]
    digests_here = _folders.digests(options["folder"], patterns)
    digests_there = {}
    for name, digest in place.digests(patterns).items():
        if _folders.is_included(name, patterns):
            digests_there[name] = digest
    if options["direction"] == "send":
        source_name, source, target = options["folder"], digests_here, digests_there
    else:
        source_name, source, target = options["place"], digests_there, digests_here
    if not source and options["required"]:
        raise InsightError(f"{source_name}: there is no {' or '.join(patterns)} here. Check the path.")

    to_copy = [name for name in source if source[name] != target.get(name)]
    # A store's first manifest must arrive before its parts, and a later one only after the parts that it lists.
    to_copy.sort(key=lambda name: (name in target, name.count("/"), name))
    to_remove = []
    if options["prune"] and source:  # An empty source is more likely a wrong path than a wish to remove everything.
        to_remove = sorted(target.keys() - source.keys())
    if not check_mode:
        _apply(place, options, to_copy, to_remove)
    return {
        "changed": bool(to_copy or to_remove),
        "found": len(source),
        "copied": len(to_copy),
        "removed": len(to_remove),
    }


def _apply(place: Place, options: dict[str, Any], to_copy: list[str], to_remove: list[str]) -> None:
    folder = options["folder"]
    if options["direction"] == "send":
        if to_copy:
            place.send(folder, to_copy)
        if to_remove:
            place.remove(to_remove)
    else:
        if to_copy:
            place.fetch(folder, to_copy)
        if to_remove:
            _folders.remove(folder, to_remove)
