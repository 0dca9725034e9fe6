"""The one atomic write, and who may read what it writes, for the controller and for hosts.

A `mode` here is that of files, as a number. None stands for the default, which does not depend on the umask: only the
owner has access. A folder with the setgid bit is shared on purpose, so there its group gets what it has on the folder.
"""

import contextlib
import errno
import filecmp
import os
import re
import stat
import tempfile
import uuid
from pathlib import Path
from typing import Callable, Optional, Union

# It has no suffix, so that no glob for finished files takes a temporary one.
TEMP_PREFIX = ".draft-"
METRICS_SUFFIX = ".prom"  # node_exporter reads these, as a user of its own.
PASS_THROUGH = 0o011  # Such a folder cannot be listed, and each file in it has its own mode.

_PRIVATE = 0o600
_BITS_OF_LETTER = {"u": 0o700, "g": 0o070, "o": 0o007, "a": 0o777, "r": 0o444, "w": 0o222, "x": 0o111, "X": 0}


def parse_mode(given: Union[int, str, None]) -> Optional[int]:
    """Turn the option `mode` into a number, or raise ValueError. A symbolic mode starts from u=rw."""
    if given is None or given == "":
        return None
    if isinstance(given, int):
        mode = given
    elif re.fullmatch(r"(0o)?[0-7]+", str(given)):
        mode = int(given, 8)
    else:
        mode = _symbolic_mode(str(given))
    # A mode such as 640 without quotes is read as decimal, and would open the files in ways that nobody meant.
    beyond_owner = (mode >> 3 | mode) & ~(mode >> 6) & 0o7
    if not 0o400 <= mode <= 0o777 or beyond_owner:
        raise ValueError(
            f"mode is {given!r}, which is no mode for files that their owner can read, with no more rights for others. "
            "Write it in quotes, such as '0640' or 'u=rw,g=r,o='."
        )
    return mode


def _symbolic_mode(text: str) -> int:
    """Apply chmod's clauses to u=rw. Returns 0 if the text is not made of such clauses."""
    mode = _PRIVATE
    for clause in text.split(","):
        match = re.fullmatch(r"([ugoa]*)((?:[-+=][rwxX]*)+)", clause.strip())
        if not match:
            return 0
        whose = _bits(match.group(1) or "a")
        for operator, rights in re.findall(r"([-+=])([rwxX]*)", match.group(2)):
            bits = whose & _bits(rights)
            if operator == "=":
                mode &= ~whose
            mode = mode & ~bits if operator == "-" else mode | bits
    return mode


def _bits(letters: str) -> int:
    bits = 0
    for letter in letters:
        bits |= _BITS_OF_LETTER[letter]
    return bits


def replace_file(
    path: Path, write: "Callable[[Path], object]", check_mode: bool = False, mode: Optional[int] = None
) -> bool:
    """Have `write` fill a temporary file, and put that in place if its content or mode differs. Returns whether so.

    A link at `path` is replaced, and not followed.
    """
    if not check_mode:
        make_folder(path.parent, mode)
    draft = Path(tempfile.gettempdir() if check_mode else path.parent, TEMP_PREFIX + uuid.uuid4().hex)
    try:
        draft.touch(mode=_PRIVATE, exist_ok=False)
        write(draft)
        wanted = file_mode(path, mode)
        is_plain_file = path.is_file() and not path.is_symlink()
        if is_plain_file and _mode_of(path) == wanted and filecmp.cmp(draft, path, shallow=False):
            return False
        if not check_mode:
            with draft.open("rb") as file:
                os.fchmod(file.fileno(), wanted)
                os.fsync(file.fileno())
            draft.replace(path)
        return True
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        with contextlib.suppress(FileNotFoundError):
            draft.unlink()


def make_folder(path: Path, mode: Optional[int] = None, more_bits: int = 0) -> None:
    """Make a folder, if it is missing, for files of this mode.

    Anyone may pass through the folders that are made above it, since metrics may come to lie below them too.
    """
    if path.is_dir():
        return
    for folder in [*reversed(path.parents), path]:
        if folder.is_dir():
            continue
        wanted = folder_mode(folder, mode) | (more_bits if folder == path else PASS_THROUGH)
        try:
            folder.mkdir(mode=wanted)
        except FileExistsError:
            if not folder.is_dir():
                raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(path)) from None
        else:
            _change_mode(folder, wanted)


def set_mode(path: Path, mode: Optional[int] = None, check_mode: bool = False) -> bool:
    """Give a file or folder that is not written again the mode that it would get. Returns whether that differs.

    What belongs to another user is left to that user's next run.
    """
    wanted = folder_mode(path, mode) if path.is_dir() else file_mode(path, mode)
    if _mode_of(path) == wanted or os.geteuid() not in (0, path.stat().st_uid):
        return False
    if not check_mode:
        _change_mode(path, wanted)
    return True


def file_mode(path: Path, mode: Optional[int] = None) -> int:
    """Return the mode for a file at this path. The default never opens a file further than it is."""
    if mode is not None:
        return mode
    default = _default_mode(path) | (0o044 if path.suffix == METRICS_SUFFIX else 0)
    return default & (_mode_of(path) | _PRIVATE) if path.is_file() else default


def folder_mode(path: Path, mode: Optional[int] = None) -> int:
    """Return the mode with which all who may read the files may also enter their folder."""
    of_files = _default_mode(path / "file") if mode is None else mode
    return 0o700 | of_files | (of_files & 0o044) >> 2


def _default_mode(path: Path) -> int:
    nearest_folder = next(folder for folder in path.absolute().parents if folder.exists())
    bits = nearest_folder.stat().st_mode
    return _PRIVATE | (bits & 0o060 if bits & stat.S_ISGID else 0)


def _mode_of(path: Path) -> int:
    return path.stat().st_mode & 0o777


def _change_mode(path: Path, mode: int) -> None:
    if _mode_of(path) != mode:
        path.chmod(mode | path.stat().st_mode & stat.S_ISGID)
