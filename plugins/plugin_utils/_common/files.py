"""A folder of results, written atomically, that honours check mode and knows whether anything changed."""

import fcntl
import fnmatch
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...module_utils import _folders
from ...module_utils._files import TEMP_PREFIX, parse_mode, replace_file, set_mode
from .authorship import Authorship, read_authorship
from .errors import InsightError
from .unrecorded import HOURLY_LIST, authorship_by_content

_FAILED_RUN = "failed-run-"
_LONGEST_WRITE_SECONDS = 3600  # Another plugin may be writing to the same folder.
_WRITING_THREADS = 8  # Each file waits for the disk, and those waits can overlap.


class _NewFile(NamedTuple):
    digest: str
    write: Callable[[Path], object]


class Draft:
    """The files that are to replace those of an earlier run of the same report in `dest`.

    They wait in a scratch folder until all are made and none is in anybody's way.
    """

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


def mode_of(options: Mapping[str, Any]) -> int | None:
    """Return the option `mode` as a number, or None for the private default."""
    try:
        return parse_mode(options.get("mode"))
    except ValueError as error:
        raise InsightError(str(error)) from error


class OutputFolder:
    """`files` lists what was written, and `changed` says whether any of it is new."""

    def __init__(self, path: str | Path, check_mode: bool = False, mode: int | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        self.check_mode = check_mode
        self.mode = mode
        self.files: list[str] = []
        self.changed = False
        self._inputs: set[str] = set()
        self._draft: Draft | None = None

    @classmethod
    def for_options(cls, options: Mapping[str, Any], check_mode: bool) -> "OutputFolder":
        """Return the folder `dest`. Every file that another option names is an input."""
        folder = cls(options["dest"], check_mode, mode_of(options))
        for value in options.values():
            items = value if isinstance(value, list) else [value]
            folder.protect(item for item in items if isinstance(item, str) and os.path.isfile(os.path.expanduser(item)))
        return folder

    @contextmanager
    def report(self, name: str, pseudonymized: bool = False) -> Iterator[None]:
        """Hold back the files that are written in the block, and put them in place only if it ends well.

        They replace nothing but what this report wrote and nobody has edited. Outside such a block, a file is written
        at once, and the caller must know that it may be replaced.
        """
        with tempfile.TemporaryDirectory(prefix="hpc-insight-") as scratch, tempfile.TemporaryFile() as spool:
            self._draft = Draft(Authorship(name, pseudonymized), self.path, Path(scratch), spool)
            try:
                yield
                self.changed |= self._draft.publish(self._inputs, self.check_mode, self.mode)
            finally:
                self._draft = None

    @property
    def draft(self) -> Draft:
        """Return the report that is being written."""
        if self._draft is None:
            raise AssertionError("No report is being written.")
        return self._draft

    def protect(self, inputs: Iterable[str | Path]) -> None:
        """Refuse from now on to replace these files, and never remove them."""
        for path in inputs:
            self._inputs.add(os.path.realpath(os.path.expanduser(path)))

    def produce(self, name: str, write: Callable[[Path], object]) -> None:
        """Make the file `name` from what `write` puts in a temporary one."""
        self._refuse_input(name)
        if self._draft:
            self._draft.add(name, write)
        elif replace_file((self.path / name).resolve(), write, self.check_mode, self.mode):
            self.changed = True
        self.files.append(str(self.path / name))

    def write_text(self, name: str, text: str) -> None:
        """Make a UTF-8 file."""
        self.produce(name, lambda temp_path: temp_path.write_bytes(text.encode(errors="replace")))

    def write_json(self, name: str, value: object) -> None:
        """Make an indented JSON file."""
        self.write_text(name, json.dumps(value, indent=2, allow_nan=False) + "\n")

    def write_subfolder(self, subfolder: str, texts: Iterable[tuple[str, str]]) -> None:
        """Replace the report's files in a subfolder with these names and texts. `files` lists only the folder."""
        self.draft.outdated.append(f"{subfolder}/*")
        count = len(self.draft.files)
        for name, text in texts:
            self._refuse_input(f"{subfolder}/{name}")
            self.draft.add_bytes(f"{subfolder}/{name}", text.encode(errors="replace"))
        if len(self.draft.files) > count:
            self.files.append(str(self.path / subfolder))

    def subfolder(self, name: str) -> "OutputFolder":
        """Return a folder inside this one, which has its own `files` and `changed`."""
        folder = OutputFolder(self.path / name, self.check_mode, self.mode)
        folder.protect(self._inputs)
        return folder

    def refuse_real_names(self, report: str) -> None:
        """Refuse a folder that holds anything but this report with pseudonyms."""
        earlier = _earlier(self.path, report)
        names = [str(path.relative_to(self.path)) for path in self.path.rglob("*") if _is_content(path)]
        earlier.refuse_real_names(names, _present(self.path, earlier.digests), self.path)

    def _refuse_input(self, name: str) -> None:
        if self._inputs and os.path.realpath(self.path / name) in self._inputs:
            raise InsightError(f"{self.path / name} is an input, and an output would replace it. Choose another dest.")
