"""Holds the delivery of a report to the rules of its own folder: it replaces only what it delivered before."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._folders import RECORD_PREFIX, is_included
from .._common.authorship import Authorship, read_authorship
from .._common.unrecorded import authorship_by_content, patterns_of
from .place import Place


class ReportDelivery:
    """One delivery of the report that the options of sync_folder name."""

    def __init__(self, place: Place, options: dict[str, Any]) -> None:
        self._place = place
        self._place_name = options["place"].rstrip("/")
        self._include = options["include"]
        name = options["report"]
        self._report = read_authorship(Path(options["folder"]), name) or Authorship(name)
        patterns = ["*"] if self._report.pseudonymized else [*self._include, *patterns_of(name)]
        self.listing = place.listing([*patterns, f"{RECORD_PREFIX}*"])

    def announce(self, digests: dict[str, str], check_mode: bool) -> tuple[set[str], bool]:
        """Add these files to the place's record, or refuse them.

        Returns the report's earlier files there that are outdated, and whether the record changes.
        """
        present = self.listing.digests
        record_name = self._report.file_name
        new = replace(self._report, digests={name: [digest] for name, digest in digests.items()})
        with tempfile.TemporaryDirectory(prefix="hpc-insight-") as scratch:
            earlier = self._earlier(scratch)
            if new.pseudonymized:
                earlier.refuse_real_names(present, present, self._place_name)
            record = earlier.followed_by(new, present, self._place_name)
            is_current = record_name in present.keys() - self.listing.with_other_mode and earlier.covers(new)
            if not is_current and not check_mode:
                record.save(Path(scratch), check_mode=False, mode=None)
                self._place.send(scratch, [record_name])
        left_over = earlier.own(present) - digests.keys()
        # The pseudonyms of an earlier run stand for other people, so none of its files may stay.
        return {name for name in left_over if new.pseudonymized or is_included(name, self._include)}, not is_current

    def _earlier(self, scratch: str) -> Authorship:
        report, record_name = self._report.report, self._report.file_name
        names = [record_name]
        if record_name not in self.listing.digests:
            names = [name for name in self.listing.digests if is_included(name, patterns_of(report))]
        if names:
            self._place.fetch(scratch, names)
        return read_authorship(Path(scratch), report, self._place_name) or authorship_by_content(Path(scratch), report)
