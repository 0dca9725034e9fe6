"""Delivers one report: to its usual folder, or to a new one that an index lists."""

import posixpath
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from .._common.authorship import REPORTS
from .._common.errors import InsightError
from .._common.units import DAY
from .destination import OpenPlace
from .index import INDEX, Index
from .model import Launch
from .sync import sync, withdraw

_PAGES = ("index.html", "report.html", "daemon_top.html")


class AwxJob(NamedTuple):
    """The job that delivers. Outside AWX, all of this is blank."""

    id: str
    template: str
    user: str


class Delivery:
    """The options of deliver_report, and the AWX job that runs it, if any."""

    def __init__(self, options: Mapping[str, Any], open_place: OpenPlace, check_mode: bool, job: AwxJob) -> None:
        self._options = options
        self._open = open_place
        self._check_mode = check_mode
        self._job = job
        self._time = int(time.time())
        self._place = options["place"].rstrip("/")
        self._top = (options["index_at"] or "").rstrip("/")
        if self._top and not f"{self._place}/".startswith(f"{self._top}/"):
            raise InsightError(
                f"{self._place} does not lie within {self._top}. Set delivery_index_at to a folder above it."
            )
        if options["keep_days"] is not None and (not self._top or options["keep_days"] <= 0):
            raise InsightError("delivery_keep_days must be above 0, and needs delivery_index_at.")
        below = [options["subfolder"]]
        if self._top:
            mark = f"job{job.id}" if job.id.isdecimal() else secrets.token_hex(3)
            below.append(time.strftime(f"%Y-%m-%d_%H%M%S_{mark}", time.gmtime(self._time)))
        self._folder = "/".join(filter(None, [self._place, *below]))
        names = self._names_in(Path(options["folder"]).absolute())
        self._page = next((page for page in _PAGES if page in names), min(names, default=""))

    @property
    def address(self) -> str:
        """Where people open the report."""
        page = f"{self._folder}/{self._page}"
        url = self._options["url"]
        return url.rstrip("/") + quote(page.removeprefix(self._place)) if url else page

    @property
    def index_address(self) -> str | None:
        """Where people open the index. An address that does not end like the place says nothing of what is above."""
        if not self._top:
            return None
        url, below = (self._options["url"] or "").rstrip("/"), quote(self._place.removeprefix(self._top))
        return f"{url.removesuffix(below) if url and url.endswith(below) else self._top}/{INDEX}"

    def send(self) -> bool:
        """Copy the files that differ. Returns whether any did."""
        if self._top:
            Index(self._top, self._open).refuse_another_page()
        changed = False
        for report, subfolder in _parts_of(self._options["report"]):
            folder, place = Path(self._options["folder"]).absolute() / subfolder, _within(self._folder, subfolder)
            if names := self._names_in(folder):
                copy = {"folder": str(folder), "place": place, "include": names, "mode": self._options["mode"]}
                copy |= {"direction": "send", "prune": True, "required": False}
                with self._open(place) as destination:
                    changed |= sync(destination, copy, self._check_mode, report)["changed"]
        return changed

    def list_in_index(self) -> list[str]:
        """Add the report to the index, and remove those whose time is up. Returns what to warn of."""
        if not self._top or self._check_mode:
            return []
        options, index = self._options, Index(self._top, self._open)
        place, folder = (path.removeprefix(self._top).strip("/") for path in (self._place, self._folder))
        texts = [options[name] or "" for name in ("covers", "answer", "failure")]
        title = self._job.template or options["report"]
        index.add(Launch(options["report"], title, self._job.user, self._time, place, folder, self._page, *texts))
        if options["keep_days"]:
            for launch in index.launches():
                if launch.place == place and launch.time < self._time - options["keep_days"] * DAY:
                    self._withdraw(launch)
                    index.remove(launch)
        return index.write_page()

    def _withdraw(self, launch: Launch) -> None:
        for report, subfolder in reversed(_parts_of(launch.report)):
            place = _within(f"{self._top}/{launch.folder}", subfolder)
            with self._open(place) as destination:
                withdraw(destination, report, place)

    def _names_in(self, folder: Path) -> list[str]:
        return [path.name for path in map(Path, self._options["files"]) if path.absolute().parent == folder]


def _parts_of(report: str) -> list[tuple[str, str]]:
    """List the reports that make up this one, each with its subfolder."""
    return [(report, ""), *((name, name) for name in REPORTS if report == "site_report")]


def _within(place: str, subfolder: str) -> str:
    return posixpath.join(place, subfolder).rstrip("/")
