"""A folder of results, written atomically, that honours check mode and knows whether anything changed."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ...module_utils._files import parse_mode, replace_file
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

    @classmethod
    def for_options(cls, options: Mapping[str, Any], check_mode: bool) -> "OutputFolder":
        """The folder `dest`. Every file that another option names is an input."""
        folder = cls(options["dest"], check_mode, mode_of(options))
        for value in options.values():
            items = value if isinstance(value, list) else [value]
            folder.protect(item for item in items if isinstance(item, str) and os.path.isfile(os.path.expanduser(item)))
        return folder

    def protect(self, inputs: Iterable[str | Path]) -> None:
        """Refuse from now on to replace or remove these files."""
        for path in inputs:
            self._inputs.add(os.path.realpath(os.path.expanduser(path)))

    def subfolder(self, name: str) -> "OutputFolder":
        """A folder inside this one, which keeps its own `files` and `changed`."""
        folder = OutputFolder(self.path / name, self.check_mode, self.mode)
        folder.protect(self._inputs)
        return folder

    def remove(self, name: str) -> None:
        """Remove a file that an earlier run wrote."""
        self._refuse_input(name)
        self.changed = True
        if not self.check_mode:
            (self.path / name).unlink()

    def _refuse_input(self, name: str) -> None:
        if os.path.realpath(self.path / name) in self._inputs:
            raise InsightError(f"{self.path / name} is an input, and an output would replace it. Choose another dest.")

    def produce(self, name: str, write: Callable[[Path], object]) -> None:
        """Make the file `name` from what `write` puts in a temporary one."""
        self._refuse_input(name)
        # A user who made the file a link wants it written where the link points.
        if replace_file((self.path / name).resolve(), write, self.check_mode, self.mode):
            self.changed = True
        self.files.append(str(self.path / name))

    def write_text(self, name: str, text: str) -> None:
        """Make a UTF-8 file."""
        self.produce(name, lambda temp_path: temp_path.write_bytes(text.encode(errors="replace")))

    def write_json(self, name: str, value: object) -> None:
        """Make an indented JSON file."""
        self.write_text(name, json.dumps(value, indent=2, allow_nan=False) + "\n")
