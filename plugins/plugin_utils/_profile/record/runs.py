"""The folders below runs/: their summaries, and the removal of old ones."""

import contextlib
import json
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from ....module_utils._files import replace_file
from ..._common.errors import InsightError
from ..._common.hostnames import natural_order
from ..model import Profile
from .profile_file import read_profile

RUN_FOLDER = re.compile(r"\d{8}T\d{6}Z(-\d+)?")
SUMMARY = "summary.json"
_MOST_RUNS_SHOWN = 200
Summary = dict[str, Any]


def finished_runs(parent: Path) -> list[Path]:
    """List the folders of the runs that have ended, the oldest first."""
    folders = [folder for folder in parent.iterdir() if RUN_FOLDER.fullmatch(folder.name) and not folder.is_symlink()]
    return sorted((each for each in folders if _has_profile(each)), key=lambda each: natural_order(each.name))


def _has_profile(folder: Path) -> bool:
    with contextlib.suppress(PermissionError):  # It is another user's run.
        return (folder / "profile.json").is_file()
    return False


def write_summary(folder: Path, summary: Summary, mode: int | None) -> Summary:
    """Save what the history needs, so that no later run has to read the whole profile."""
    replace_file(folder / SUMMARY, lambda path: path.write_text(json.dumps(summary)), mode=mode)
    return summary


def read_summaries(parent: Path, summarise: Callable[[Profile], Summary]) -> dict[str, Summary | None]:
    """Return the newest runs by their folders' names, with None for one that cannot be read."""
    summaries: dict[str, Summary | None] = {}
    for folder in finished_runs(parent)[-_MOST_RUNS_SHOWN:]:
        try:
            if (folder / SUMMARY).exists():
                summaries[folder.name] = json.loads((folder / SUMMARY).read_bytes())
            else:
                summary = summarise(read_profile(folder)) | {"has_written_names": False}
                summaries[folder.name] = write_summary(folder, summary, None)
        except (InsightError, OSError, ValueError):
            summaries[folder.name] = None
    return summaries


def prune(parent: Path, keep: int, own_files: Collection[str]) -> None:
    """Remove all but the newest runs. A folder in which somebody has put a file stays, with that file."""
    for folder in finished_runs(parent)[:-keep] if keep > 0 else ():
        for name in (*own_files, SUMMARY):
            (folder / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            folder.rmdir()
