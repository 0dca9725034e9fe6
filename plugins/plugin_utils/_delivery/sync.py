"""Copies the files that differ between a folder on the controller and a destination."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...module_utils import _folders
from ...module_utils._folders import RECORD_PREFIX, is_included
from .._common.authorship import Authorship, read_authorship
from .._common.errors import InsightError
from .._common.files import mode_of
from .._common.unrecorded import authorship_by_content, patterns_of
from .destination import Destination, Listing


def sync(destination: Destination, options: dict[str, Any], check_mode: bool, report: str = "") -> dict[str, Any]:
    """Turn the options of sync_folder into its result. A `report` replaces only the files that it sent before."""
    patterns = options["include"]
    folder, mode = options["folder"], mode_of(options)
    sends = options["direction"] == "send"
    delivery = ReportDelivery(destination, options, report) if report else None
    digests_here = _folders.digests(folder, patterns)
    here = Listing(digests_here, _folders.with_other_mode(folder, digests_here, mode))
    there = delivery.listing if delivery else destination.listing(patterns)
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
    copy = destination.send if sends else destination.fetch
    remove = destination.remove if sends else partial(_folders.remove, folder, mode=mode)
    if to_copy and not check_mode:
        copy(folder, to_copy)
    if to_remove and not check_mode:
        remove(to_remove)
    return {
        "changed": bool(to_copy or to_remove or is_record_new),
        "found": len(source),
        "copied": len(to_copy),
        "removed": len(to_remove),
    }


def withdraw(destination: Destination, report: str, address: str) -> None:
    """Remove the files that a report delivered and nobody has edited since, and then its record of them."""
    record_name = Authorship(report).file_name
    present = destination.listing(["*", record_name]).digests
    if record_name not in present:
        return
    with tempfile.TemporaryDirectory(prefix="hpc-insight-") as scratch:
        destination.fetch(scratch, [record_name])
        record = read_authorship(Path(scratch), report, address) or Authorship(report)
    destination.remove(sorted(record.own(present)))
    destination.remove([record_name])


class ReportDelivery:
    """One delivery of a report. As in its own folder, it replaces only what it delivered before."""

    def __init__(self, destination: Destination, options: dict[str, Any], name: str) -> None:
        self._destination = destination
        self._address = options["place"].rstrip("/")
        self._include = options["include"]
        self._report = read_authorship(Path(options["folder"]), name) or Authorship(name)
        patterns = ["*"] if self._report.pseudonymized else [*self._include, *patterns_of(name)]
        self.listing = destination.listing([*patterns, f"{RECORD_PREFIX}*"])

    def announce(self, digests: dict[str, str], check_mode: bool) -> tuple[set[str], bool]:
        """Add these files to the destination's record, or refuse them.

        Returns the report's earlier files there that are outdated, and whether the record changes.
        """
        present = self.listing.digests
        record_name = self._report.file_name
        new = replace(self._report, digests={name: [digest] for name, digest in digests.items()})
        with tempfile.TemporaryDirectory(prefix="hpc-insight-") as scratch:
            earlier = self._earlier(scratch)
            if new.pseudonymized:
                earlier.refuse_real_names(present, present, self._address)
            record = earlier.followed_by(new, present, self._address)
            is_current = record_name in present.keys() - self.listing.with_other_mode and earlier.covers(new)
            if not is_current and not check_mode:
                record.save(Path(scratch), check_mode=False, mode=None)
                self._destination.send(scratch, [record_name])
        left_over = earlier.own(present) - digests.keys()
        # The pseudonyms of an earlier run stand for other people, so none of its files may stay.
        return {name for name in left_over if new.pseudonymized or is_included(name, self._include)}, not is_current

    def _earlier(self, scratch: str) -> Authorship:
        report, record_name = self._report.report, self._report.file_name
        names = [record_name]
        if record_name not in self.listing.digests:
            names = [name for name in self.listing.digests if is_included(name, patterns_of(report))]
        if names:
            self._destination.fetch(scratch, names)
        return read_authorship(Path(scratch), report, self._address) or authorship_by_content(Path(scratch), report)
