"""What the index knows of a delivered report."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Launch:
    """One delivered report. `place` and `folder` are paths from the index's folder."""

    report: str
    title: str
    user: str
    time: int
    place: str  # The launches of one job template share it.
    folder: str
    page: str
    covers: str
    answer: str
    failure: str

    @property
    def file_name(self) -> str:
        """Return the name of the file that holds this entry."""
        return f"launch-{hashlib.sha256(self.folder.encode()).hexdigest()[:24]}.json"
