"""Where the workers of one task, one for each host, put their reports together."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..._common.errors import missing_libraries
from ..._common.files import OutputFolder
from ..watch import Report
from .page import page_html
from .prometheus import metrics_text
from .terminal import Layout

FORMAT_VERSION = 1


@contextmanager
def posted(board: Path, poster: str, reports: list[Report]) -> Iterator[list[Report]]:
    """Replaces this poster's reports, and gives everybody's. Other workers wait until the block ends."""
    with board.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        posts = (json.loads(board.read_text()) if board.exists() else {}) | {poster: reports}
        draft = board.with_suffix(".draft")
        draft.write_text(json.dumps(posts))
        draft.replace(board)
        # Two entries may turn out to be one daemon, and Prometheus refuses a series that comes twice.
        unique = {(r["host"], r["daemon"], r["name"]): r for poster in sorted(posts) for r in posts[poster]}
        yield list(unique.values())


def write_files(folder: OutputFolder, reports: list[Report], layout: Layout) -> None:
    folder.write_json("daemon_top.json", {"format_version": FORMAT_VERSION, "daemons": reports})
    folder.write_text("daemon_top.prom", metrics_text(reports))
    if not missing_libraries("plotly"):
        folder.write_text("daemon_top.html", page_html(reports, layout.sort, layout.columns))
