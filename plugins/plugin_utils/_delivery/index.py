"""The page that lists every report at a destination.

Each launch leaves a file of its own in `launches`, and the page is made from all of those. So jobs that end at the
same time never lose each other's entries.
"""

import json
import tempfile
from dataclasses import asdict, fields
from pathlib import Path

from .._common.errors import InsightError
from .destination import OpenPlace
from .model import Launch
from .views import page

FORMAT_VERSION = 1
INDEX = "index.html"
_ENTRIES = ["launch-*.json"]


class Index:
    """The entries and the page in the folder `top`."""

    def __init__(self, top: str, open_place: OpenPlace) -> None:
        self._top = top
        self._open = open_place
        self._entries_at = f"{top}/launches"
        self._known: dict[str, Launch | None] = {}  # by the entry's name. An entry never changes.

    def refuse_another_page(self) -> None:
        """Fail if the page's name is taken."""
        with self._open(self._top) as destination, tempfile.TemporaryDirectory() as scratch:
            if not destination.listing([INDEX]).digests:
                return
            destination.fetch(scratch, [INDEX])
            if f"<title>{page.TITLE}</title>".encode() not in Path(scratch, INDEX).read_bytes():
                raise InsightError(
                    f"{self._top}/{INDEX}: this is not the list of reports, which would replace it. Move it away, or "
                    "set delivery_index_at to another folder."
                )

    def add(self, launch: Launch) -> None:
        """Write an entry."""
        self._send(self._entries_at, launch.file_name, json.dumps({"format_version": FORMAT_VERSION, **asdict(launch)}))

    def remove(self, launch: Launch) -> None:
        """Remove an entry."""
        with self._open(self._entries_at) as destination:
            destination.remove([launch.file_name])

    def launches(self) -> list[Launch]:
        """Read the entries as they are now, the newest first."""
        with self._open(self._entries_at) as destination, tempfile.TemporaryDirectory() as scratch:
            names = destination.listing(_ENTRIES).digests
            if new := [name for name in names if name not in self._known]:
                destination.fetch(scratch, new)
            self._known = {name: _read(Path(scratch, name)) if name in new else self._known[name] for name in names}
        return sorted(filter(None, self._known.values()), key=lambda launch: (launch.time, launch.folder), reverse=True)

    def write_page(self) -> list[str]:
        """Write the page until no other job has added an entry meanwhile. Returns what to warn of."""
        shown, notices = None, []
        while (launches := self.launches()) != shown:
            shown = launches
            notices = [
                f"{self._entries_at}/{name} is damaged, or of a newer hpc.insight, so its report is not listed. "
                "Remove it, or upgrade the collection."
                for name, launch in self._known.items()
                if not launch
            ]
            self._send(self._top, INDEX, page.render(launches, notices))
        return notices

    def _send(self, place: str, name: str, text: str) -> None:
        with self._open(place) as destination, tempfile.TemporaryDirectory() as scratch:
            Path(scratch, name).write_text(text, encoding="utf-8")
            destination.send(scratch, [name])


def _read(path: Path) -> Launch | None:
    try:
        document = json.loads(path.read_bytes())
        launch = Launch(**{field.name: document[field.name] for field in fields(Launch)})
    except (ValueError, TypeError, KeyError):
        return None
    is_sound = all(type(getattr(launch, field.name)) is field.type for field in fields(Launch))
    if not is_sound or document.get("format_version") != FORMAT_VERSION or {"", ".."} & set(launch.folder.split("/")):
        return None
    return launch
