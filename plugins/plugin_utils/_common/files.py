"""A folder of results, written atomically, that honours check mode and knows whether anything changed."""

import json
from collections.abc import Callable
from pathlib import Path

from ...module_utils._files import replace_file


class OutputFolder:
    """`files` lists what was written, and `changed` says whether any of it is new."""

    def __init__(self, path: str | Path, check_mode: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        self.check_mode = check_mode
        self.files: list[str] = []
        self.changed = False

    def produce(self, name: str, write: Callable[[Path], object]) -> None:
        """Make the file `name` from what `write` puts in a temporary one."""
        # A user who made the file a link wants it written where the link points.
        if replace_file((self.path / name).resolve(), write, self.check_mode):
            self.changed = True
        self.files.append(str(self.path / name))

    def write_text(self, name: str, text: str) -> None:
        """Make a UTF-8 file."""
        self.produce(name, lambda temp_path: temp_path.write_bytes(text.encode(errors="replace")))

    def write_json(self, name: str, value: object) -> None:
        """Make an indented JSON file."""
        self.write_text(name, json.dumps(value, indent=2, allow_nan=False) + "\n")
