"""A folder of results, written atomically, that honours check mode and knows whether anything changed."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...module_utils._files import parse_mode, replace_file
from .authorship import Authorship
from .draft import Draft, refuse_real_names
from .errors import InsightError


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
        assert self._draft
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
        refuse_real_names(self.path, report)

    def _refuse_input(self, name: str) -> None:
        if self._inputs and os.path.realpath(self.path / name) in self._inputs:
            raise InsightError(f"{self.path / name} is an input, and an output would replace it. Choose another dest.")
