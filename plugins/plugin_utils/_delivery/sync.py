"""Copies the files that differ between a folder on the controller and a place."""

from typing import Any

from ...module_utils import _folders
from .._common.errors import InsightError
from .._common.files import mode_of
from .place import Listing, Place
from .reports import ReportDelivery


def sync(place: Place, options: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    """Turn the options of sync_folder into its result, and unless in check mode, copy and remove the files."""
    patterns = options["include"]
    folder, mode = options["folder"], mode_of(options)
    sends = options["direction"] == "send"
    delivery = ReportDelivery(place, options) if options["report"] and sends else None
    digests_here = _folders.digests(folder, patterns)
    here = Listing(digests_here, _folders.with_other_mode(folder, digests_here, mode))
    there = delivery.listing if delivery else place.listing(patterns)
    source_name, source, target = (folder, here.digests, there) if sends else (options["place"], there.digests, here)
    if not source and options["required"]:
        raise InsightError(f"{source_name}: there is no {' or '.join(patterns)} here. Check the path.")

    with_other_mode = set(target.with_other_mode)
    to_copy = [name for name in source if source[name] != target.digests.get(name) or name in with_other_mode]
    # A store's first manifest must arrive before its parts, and a later one only after the parts that it lists.
    to_copy.sort(key=lambda name: (name in target.digests, name.count("/"), name))
    outdated, is_record_new = target.digests.keys() - source.keys(), False
    if delivery and source:
        outdated, is_record_new = delivery.announce(source, check_mode)
    # An empty source is more likely a wrong path than a wish to remove everything.
    to_remove = sorted(outdated) if options["prune"] and source else []
    if not check_mode:
        _apply(place, options, to_copy, to_remove)
    return {
        "changed": bool(to_copy or to_remove or is_record_new),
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
            _folders.remove(folder, to_remove, mode_of(options))
