"""A report's new files, which wait in a scratch folder until all are made and none is in anybody's way."""

import fcntl
import fnmatch
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ...module_utils import _folders
from ...module_utils._files import TEMP_PREFIX, replace_file, set_mode
from .authorship import Authorship, read_authorship
from .unrecorded import HOURLY_LIST, authorship_by_content

_FAILED_RUN = "failed-run-"
_LONGEST_WRITE_SECONDS = 3600  # Another plugin may be writing to the same folder.
_WRITING_THREADS = 8  # Each file waits for the disk, and those waits can overlap.


class _NewFile(NamedTuple):
    digest: str
    write: Callable[[Path], object]


class Draft:
    """The files that are to replace those of an earlier run of the same report in `dest`."""

    def __init__(self, report: Authorship, dest: Path, scratch: Path, spool: IO[bytes]) -> None:
        self.report = report
        # The earlier run's files that match these patterns are removed, unless they are written again.
        self.outdated = [f"{_FAILED_RUN}*", HOURLY_LIST]
        if report.pseudonymized:  # Those of an earlier run stand for other people.
            self.outdated.append("*")
        self.files: dict[str, _NewFile] = {}  # by their names in dest
        self._dest = dest
        self._scratch = scratch
        self._spool = spool

    def add(self, name: str, write: Callable[[Path], object]) -> None:
        """Have `write` fill a new file."""
        path = self._scratch / f"{len(self.files)}-{os.path.basename(name)}"
        write(path)
        self.files[name] = _NewFile(_folders.digest(str(path)), partial(shutil.copyfile, path))

    def add_bytes(self, name: str, content: bytes) -> None:
        """Add one of thousands of small files. They wait in one spool, since making a file is the slow part."""
        offset, size = self._spool.tell(), len(content)
        self._spool.write(content)
        self._spool.flush()
        self.files[name] = _NewFile(
            hashlib.sha256(content).hexdigest(),
            lambda path: path.write_bytes(os.pread(self._spool.fileno(), size, offset)),
        )

    def keep_only(self, name: str) -> str:
        """Drop all files but one. If dest holds a report, that file gets another name, which is returned."""
        earlier = _earlier(self._dest, self.report.report)
        has_report = not earlier.has_no_jobs and bool(_present(self._dest, earlier.digests))
        kept_name = _FAILED_RUN + name if has_report else name
        self.files = {kept_name: self.files[name]}
        self.outdated = []
        self.report = replace(self.report, has_no_jobs=not has_report)
        return kept_name

    def foreign(self, pattern: str) -> set[str]:
        """Return the files in dest that match, and that the report did not write or that have been edited since."""
        present = _present(self._dest, (str(path.relative_to(self._dest)) for path in self._dest.glob(pattern)))
        return present.keys() - _earlier(self._dest, self.report.report).own(present)

    def publish(self, inputs: set[str], check_mode: bool, mode: int | None) -> bool:
        """Put the files in place, and remove the outdated ones but for `inputs`. Returns whether dest changes."""
        new = replace(self.report, digests={name: [file.digest] for name, file in self.files.items()})
        if check_mode:
            return self._publish(new, inputs, check_mode, mode)
        _folders.make_top(str(self._dest), self.files, mode)
        with _locked(self._dest):
            for folder in {(self._dest / name).parent for name in self.files}:
                for abandoned in folder.glob(f"{TEMP_PREFIX}*"):  # A run that was killed left these.
                    if time.time() - abandoned.stat().st_mtime > _LONGEST_WRITE_SECONDS or self.report.pseudonymized:
                        abandoned.unlink()
            return self._publish(new, inputs, check_mode, mode)

    def _publish(self, new: Authorship, inputs: set[str], check_mode: bool, mode: int | None) -> bool:
        earlier = _earlier(self._dest, self.report.report)
        present = _present(self._dest, {*earlier.digests, *new.digests})
        record = earlier.followed_by(new, present, self._dest)
        changes = [(earlier if earlier.covers(new) else record).save(self._dest, check_mode, mode)]
        if not check_mode:
            _folders.make_subfolders(str(self._dest), self.files, mode)

        def put(name: str) -> bool:
            # A user who made the file a link wants it written where the link points.
            target = (self._dest / name).resolve()
            return replace_file(target, self.files[name].write, check_mode, mode)

        unchanged = new.own(present)
        with ThreadPoolExecutor(_WRITING_THREADS) as threads:
            changes += threads.map(put, (name for name in self.files if name not in unchanged))
        left_over = earlier.own(present) - self.files.keys()
        outdated = {name for pattern in self.outdated for name in fnmatch.filter(left_over, pattern)}
        outdated = {name for name in outdated if os.path.realpath(self._dest / name) not in inputs}
        changes += [set_mode(self._dest / name, mode, check_mode) for name in unchanged | left_over - outdated]
        if not check_mode:
            _folders.remove(str(self._dest), outdated, mode)
            _folders.set_subfolder_modes(str(self._dest), record.digests, mode)
        return any(changes) or bool(outdated)


def refuse_real_names(dest: Path, report: str) -> None:
    """Refuse a dest that holds anything but this report with pseudonyms."""
    earlier = _earlier(dest, report)
    names = [str(path.relative_to(dest)) for path in dest.rglob("*") if _is_content(path)]
    earlier.refuse_real_names(names, _present(dest, earlier.digests), dest)


def _earlier(dest: Path, report: str) -> Authorship:
    return read_authorship(dest, report) or authorship_by_content(dest, report)


def _present(dest: Path, names: Iterable[str]) -> dict[str, str]:
    paths = {name: os.path.join(dest, name) for name in names}
    return {name: _folders.digest(path) for name, path in paths.items() if os.path.isfile(path)}


def _is_content(path: Path) -> bool:
    """Say whether a path could pass on names. A link to a folder counts, since a copy of dest may follow it."""
    return path.is_symlink() or not (path.is_dir() or path.name.startswith(TEMP_PREFIX))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep two runs from mixing their files."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
