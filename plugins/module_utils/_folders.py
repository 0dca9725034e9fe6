"""Lists, packs and unpacks a folder's files, on the controller and on a host alike."""

import fnmatch
import hashlib
import os
import shutil
import tarfile
from functools import partial
from pathlib import Path
from typing import IO, Dict, Iterable, List

from ._files import replace_file


def is_included(name: str, patterns: List[str]) -> bool:
    """Whether a path matches. A hidden file, such as a lock, never does, nor a path that leads out of the folder."""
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


def unpack(archive: str, folder: str, names: Iterable[str]) -> None:
    """Take the named files from a tar file, and nothing else that it holds."""
    wanted = set(names)
    with tarfile.open(archive, "r:") as tar:
        for member in tar:
            if not member.isfile() or member.name not in wanted:
                continue
            content = tar.extractfile(member)
            if content:
                write(os.path.join(folder, member.name), content)
                wanted.remove(member.name)
    if wanted:
        raise OSError(f"{min(wanted)} was lost on the way")


def write(path: str, content: IO[bytes]) -> None:
    """Copy a stream to a file, of which a reader never sees a part."""

    def copy(temp_path: Path) -> None:
        with temp_path.open("wb") as file:
            shutil.copyfileobj(content, file)

    replace_file(Path(path), copy)


def remove(folder: str, names: Iterable[str]) -> None:
    """Delete the named files of a folder."""
    for name in names:
        os.remove(os.path.join(folder, name))


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
