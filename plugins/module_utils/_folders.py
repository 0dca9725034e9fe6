"""Lists, packs and unpacks a folder's files, on the controller and on a host alike."""

import fnmatch
import hashlib
import os
import shutil
import tarfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Collection, Dict, Iterable, List, Optional

from ._files import METRICS_SUFFIX, PASS_THROUGH, file_mode, folder_mode, make_folder, replace_file, set_mode

RECORD_PREFIX = ".written-by-"  # of the file in which a report lists what it wrote to a folder


def is_included(name: str, patterns: List[str]) -> bool:
    """Whether a path matches. A hidden file, such as a lock, never does, nor a path that leads out of the folder.

    The one exception is a report's record, for a pattern that asks for records.
    """
    if name.startswith(RECORD_PREFIX) and "/" not in name:
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns if pattern.startswith(RECORD_PREFIX))
    for part in name.split("/"):
        if not part or part.startswith("."):
            return False
    return any(fnmatch.fnmatchcase(name, pattern) or name.startswith(pattern + "/") for pattern in patterns)


def digests(folder: str, patterns: List[str]) -> Dict[str, str]:
    """Map each matching file to its digest. A missing folder is empty, and one that cannot be read is an error."""
    found = {}
    for parent, subfolders, files in os.walk(folder, onerror=_raise_unless_missing):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for file in files:
            path = os.path.join(parent, file)
            name = os.path.relpath(path, folder)
            if is_included(name, patterns):
                found[name] = digest(path)
    return found


def with_other_mode(folder: str, names: Iterable[str], mode: Optional[int]) -> List[str]:
    """Return those of the named files that would get another mode if they were written again."""
    paths = {name: Path(folder, name) for name in names}
    return [name for name, path in paths.items() if path.stat().st_mode & 0o777 != file_mode(path, mode)]


def digest(path: str) -> str:
    """Return a file's SHA-256."""
    sha256 = hashlib.sha256()
    with open(path, "rb") as file:
        for block in iter(partial(file.read, 2**20), b""):
            sha256.update(block)
    return sha256.hexdigest()


def pack(folder: str, names: Iterable[str], archive: str) -> None:
    """Put the named files of a folder in a tar file."""
    with tarfile.open(archive, "w", dereference=True) as tar:
        for name in names:
            tar.add(os.path.join(folder, name), name, recursive=False)


def unpack(archive: str, folder: str, names: Collection[str], mode: Optional[int] = None) -> None:
    """Take the named files from a tar file, and nothing else that it holds."""
    wanted = set(names)
    make_top(folder, names, mode)
    make_subfolders(folder, names, mode)
    with tarfile.open(archive, "r:") as tar:
        for member in tar:
            if not member.isfile() or member.name not in wanted:
                continue
            content = tar.extractfile(member)
            if content:
                write(os.path.join(folder, member.name), content, mode)
                wanted.remove(member.name)
    if wanted:
        raise OSError(f"{min(wanted)} was lost on the way")
    set_subfolder_modes(folder, names, mode)


def write(path: str, content: IO[bytes], mode: Optional[int] = None) -> None:
    """Copy a stream to a file, of which a reader never sees a part."""

    def copy(temp_path: Path) -> None:
        with temp_path.open("wb") as file:
            shutil.copyfileobj(content, file)

    replace_file(Path(path), copy, mode=mode)


def remove(folder: str, names: Collection[str], mode: Optional[int] = None) -> None:
    """Delete the named files of a folder, and the folders that this empties."""
    for name in names:
        with suppress(FileNotFoundError):  # Another run may be removing it too.
            os.remove(os.path.join(folder, name))
    for subfolder in [*reversed(_subfolders(names)), ""] if names else []:
        with suppress(OSError):
            os.rmdir(os.path.join(folder, subfolder))
    set_subfolder_modes(folder, names, mode)


def make_top(folder: str, names: Iterable[str], mode: Optional[int]) -> None:
    """Make the folder for these files, if it is missing. By default node_exporter can reach the metrics among them."""
    more_bits = 0
    if mode is None:  # Metrics may also come with a later run, and a folder that exists may be a user's, so it stays.
        more_bits = 0o055 if any(name.endswith(METRICS_SUFFIX) for name in names) else PASS_THROUGH
    make_folder(Path(folder), mode, more_bits)


def make_subfolders(folder: str, names: Collection[str], mode: Optional[int]) -> None:
    """Make the missing folders between a folder and these files."""
    with_metrics = _subfolders(name for name in names if name.endswith(METRICS_SUFFIX))
    for subfolder in _subfolders(names):
        make_folder(Path(folder, subfolder), mode, 0o055 if mode is None and subfolder in with_metrics else 0)


def set_subfolder_modes(folder: str, names: Iterable[str], mode: Optional[int]) -> None:
    """Give the folders between a folder and these files their mode, unless they hold something that is more open."""
    for subfolder in reversed(_subfolders(names)):
        path = Path(folder, subfolder)
        if path.is_symlink() or not path.is_dir() or not set_mode(path, mode, check_mode=True):
            continue
        closed_bits = 0o044 & ~folder_mode(path, mode)
        if not any(entry.lstat().st_mode & closed_bits for entry in path.iterdir() if not entry.name.startswith(".")):
            set_mode(path, mode)


def _subfolders(names: Iterable[str]) -> List[str]:
    """Return the folders that lead to these files, each before those within it."""
    direct = {os.path.dirname(name) for name in names}
    return sorted({str(parent) for name in direct for parent in Path(name, "file").parents} - {"."})


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
