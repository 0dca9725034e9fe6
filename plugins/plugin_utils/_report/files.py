"""Atomic writes that honour check mode and know whether they changed anything."""

import filecmp
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path


def replace_file(path: Path, produce: Callable[[Path], object], check_mode: bool = False) -> bool:
    """Have `produce` fill a draft, and put that in place if it differs. Returns whether it does."""
    path = Path(os.path.realpath(path))
    if not check_mode:
        path.parent.mkdir(parents=True, exist_ok=True)
    # The draft's name has no suffix, so that no glob for finished files takes it.
    draft = Path(tempfile.gettempdir() if check_mode else path.parent, f".draft-{secrets.token_hex(8)}")
    try:
        draft.touch(mode=0o600 if check_mode else 0o666, exist_ok=False)
        produce(draft)
        if path.is_file() and filecmp.cmp(draft, path, shallow=False):
            return False
        if not check_mode:
            if path.is_file():
                shutil.copymode(path, draft)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        return True
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


class OutputFolder:
    """A folder of results. `files` lists what was written, and `changed` says whether any of it is new."""

    def __init__(self, path: str | Path, check_mode: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        self.check_mode = check_mode
        self.files: list[str] = []
        self.changed = False

    def produce(self, name: str, produce: Callable[[Path], object]) -> None:
        if replace_file(self.path / name, produce, self.check_mode):
            self.changed = True
        self.files.append(str(self.path / name))

    def write_text(self, name: str, text: str) -> None:
        self.produce(name, lambda draft: draft.write_bytes(text.encode(errors="replace")))

    def write_json(self, name: str, value: object) -> None:
        self.write_text(name, json.dumps(value, indent=2, allow_nan=False) + "\n")
