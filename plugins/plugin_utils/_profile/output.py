"""The files in `output_dir`. Each run has its own folder below runs/, and the newest is copied to the top."""

import itertools
import json
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TextIO

from ...module_utils._files import replace_file
from .model import Profile, Result
from .store import header_of, read_profile, record_of, write_profile


class RunFolder:
    def __init__(self, output_dir: str, profile: Profile) -> None:
        self._top = Path(output_dir).absolute()
        self._own = _new_folder(self._top / "runs", time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(profile.start)))
        self._journal_path = self._own / "profile.jsonl"
        self._journal = self._journal_path.open("wb", buffering=0)  # A buffer would be lost in a kill.
        self._append(header_of(profile) | {"journal": True})

    def record(self, result: Result) -> None:
        if not self._journal.closed:
            self._append(record_of(result))

    def finish(self, profile: Profile) -> list[str]:
        from .views import write_page, write_trace  # Most runs have no output_dir, and need not import these.

        self._journal.close()
        writers = {"profile.json": write_profile, "trace.json": write_trace, "profile.html": write_page}
        for name, write in writers.items():
            replace_file(self._own / name, partial(_fill, write, profile))
            replace_file(self._top / name, partial(shutil.copyfile, self._own / name))
        self._journal_path.unlink(missing_ok=True)
        return [str(self._top / name) for name in writers]

    def rescue(self) -> None:
        """Make the files of a run that was killed."""
        if not (self._own / "profile.json").exists():
            self.finish(read_profile(self._journal_path))

    def _append(self, record: dict[str, object]) -> None:
        line = json.dumps(record).encode() + b"\n"
        try:
            while line:
                line = line[self._journal.write(line) :]
        except OSError as error:
            self._journal.close()  # A line after a cut one would spoil the file.
            raise OSError(error.errno, error.strerror, str(self._journal_path)) from error


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for attempt in itertools.count(1):
        folder = parent / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def _fill(write: Callable[[Profile, TextIO], None], profile: Profile, draft: Path) -> None:
    with draft.open("w", encoding="utf-8", errors="replace") as file:
        write(profile, file)
