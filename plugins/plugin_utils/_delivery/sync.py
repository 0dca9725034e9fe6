"""Copies the files that differ between a folder on the controller and a place."""

from typing import Any, Protocol

from ...module_utils import _folders
from .._common.errors import InsightError


class Place(Protocol):
    def digests(self, patterns: list[str]) -> dict[str, str]: ...

    def send(self, folder: str, names: list[str]) -> None: ...

    def fetch(self, folder: str, names: list[str]) -> None: ...

    def remove(self, names: list[str]) -> None: ...


def sync(place: Place, options: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    folder, patterns, sends = options["folder"], options["include"], options["direction"] == "send"
    here = _folders.digests(folder, patterns)
    there = {name: digest for name, digest in place.digests(patterns).items() if _folders.is_included(name, patterns)}
    source, target = (here, there) if sends else (there, here)
    if not source and options["required"]:
        raise InsightError(
            f"{folder if sends else options['place']}: there is no {' or '.join(patterns)} here. Check the path."
        )
    # A store's manifest must arrive before the files under it.
    copied = sorted((name for name in source if source[name] != target.get(name)), key=lambda n: (n.count("/"), n))
    # An empty source is more likely a wrong path than a wish to remove everything.
    removed = sorted(target.keys() - source.keys()) if options["prune"] and source else []
    if copied and not check_mode:
        (place.send if sends else place.fetch)(folder, copied)
    if removed and not check_mode:
        place.remove(removed) if sends else _folders.remove(folder, removed)
    return {"changed": bool(copied or removed), "found": len(source), "copied": len(copied), "removed": len(removed)}
