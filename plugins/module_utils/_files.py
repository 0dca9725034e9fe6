"""The one atomic write, for the controller and for hosts."""

import contextlib
import filecmp
import os
import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Callable

# It has no suffix, so that no glob for finished files takes a temporary one.
TEMP_PREFIX = ".draft-"


def replace_file(
    path: Path, write: "Callable[[Path], object]", check_mode: bool = False, private: bool = False
) -> bool:
    """Have `write` fill a temporary file, and put that in place if it differs. Returns whether it does.

    A link at `path` is replaced, and not followed. A file keeps its mode, unless it is to be private.
    """
    temp_name = TEMP_PREFIX + uuid.uuid4().hex
    if check_mode:
        temp_path = Path(tempfile.gettempdir(), temp_name)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        temp_path = path.parent / temp_name
    try:
        temp_path.touch(mode=0o600 if check_mode or private else 0o666, exist_ok=False)
        write(temp_path)
        is_plain_file = path.is_file() and not path.is_symlink()
        if is_plain_file and filecmp.cmp(temp_path, path, shallow=False):
            return False
        if is_plain_file and not private and not check_mode:
            shutil.copymode(path, temp_path)
        if not check_mode:
            _put_in_place(temp_path, path)
        return True
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        with contextlib.suppress(FileNotFoundError):
            temp_path.unlink()


def _put_in_place(temp_path: Path, path: Path) -> None:
    with temp_path.open("rb") as file:
        os.fsync(file.fileno())
    temp_path.replace(path)
