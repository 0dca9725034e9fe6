"""The files in `output_dir`. Each run has its own folder below runs/, and the newest is copied to the top."""

import json
import re
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TextIO

from ....module_utils._files import make_folder, replace_file, set_mode
from ..model import Profile, Result
from .own_files import PROFILE_FILES, may_replace
from .reading import read_profile
from .settings import ProfileWriter, Settings
from .writing import header_record, result_record, write_profile

_RUN_FOLDER = re.compile(r"\d{8}T\d{6}Z(-\d+)?")


class RunFolder:
    """Keeps a journal of results while a run lasts, and replaces it with the finished files."""

    def __init__(self, output_dir: str, profile: Profile, settings: Settings) -> None:
        self._findings = settings.findings
        self._mode = settings.mode
        self._writers = {"profile.json": self._write_profile, **settings.view_writers}
        self._output_dir = Path(output_dir).absolute()
        start_time = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(profile.start))
        make_folder(self._output_dir, self._mode)
        self._folder = _make_new_folder(self._output_dir / "runs", start_time, self._mode)
        self._journal_path = self._folder / "profile.jsonl"
        self._journal = self._journal_path.open("wb", buffering=0)  # A buffer would be lost in a kill.
        set_mode(self._journal_path, self._mode)
        self._append(header_record(profile) | {"journal": True})

    def add_result(self, result: Result) -> None:
        """Append a result to the journal, unless an earlier one failed."""
        if not self._journal.closed:
            self._append(result_record(result))

    def finish(self, profile: Profile, warn: Callable[[str], None]) -> list[str]:
        """Write the files, and return the paths at which to open them."""
        self._journal.close()
        paths = []
        for name, write in self._writers.items():
            own_path = self._folder / name
            top_path = self._output_dir / name
            replace_file(own_path, partial(_write_text, write, profile), mode=self._mode)
            if may_replace(top_path, PROFILE_FILES):
                replace_file(top_path, partial(shutil.copyfile, own_path), mode=self._mode)
                paths.append(str(top_path))
            else:
                warn(f"{top_path} is not the profiler's file, so it is left alone. Move it, or change output_dir.")
                paths.append(str(own_path))
        self._journal_path.unlink(missing_ok=True)
        if self._mode is None:
            _make_runs_private(self._folder.parent)
        return paths

    def finish_from_journal(self) -> None:
        """Write the files of a run that was killed."""
        if not (self._folder / "profile.json").exists():
            self.finish(read_profile(self._journal_path), warn=lambda message: None)  # The terminal has gone.

    def _write_profile(self, profile: Profile, file: TextIO) -> None:
        write_profile(profile, file, self._findings(profile))

    def _append(self, record: dict[str, object]) -> None:
        unwritten = json.dumps(record).encode() + b"\n"
        try:
            while unwritten:
                byte_count = self._journal.write(unwritten)
                unwritten = unwritten[byte_count:]
        except OSError as error:
            self._journal.close()  # A line after a cut one would spoil the file.
            raise OSError(error.errno, error.strerror, str(self._journal_path)) from error


def _make_new_folder(parent: Path, name: str, mode: int | None) -> Path:
    """Make a folder for a run. Those that start in the same second get NAME, NAME-2 and so on."""
    make_folder(parent, mode)
    folder = parent / name
    attempt = 1
    while True:
        try:
            folder.mkdir(mode=0o700)
            set_mode(folder, mode)
            return folder
        except FileExistsError:
            attempt += 1
            folder = parent / f"{name}-{attempt}"


def _make_runs_private(parent: Path) -> None:
    """Close the folders of earlier runs, which older releases left open with templates filled in."""
    for folder in parent.iterdir():
        if _RUN_FOLDER.fullmatch(folder.name) and not folder.is_symlink():
            set_mode(folder)


def _write_text(write: ProfileWriter, profile: Profile, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace") as file:
        write(profile, file)
