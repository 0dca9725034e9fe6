"""Lists, packs and unpacks a folder's files, on the controller and on a host alike."""

import fnmatch
import hashlib
import os
import shutil
import tarfile
import uuid
from functools import partial
from typing import IO, Dict, Iterable, List


def is_included(name: str, patterns: "List[str]") -> bool:
    """Never a hidden file, such as a lock or a draft, and never a name that leads out of the folder."""
    if not all(part and not part.startswith(".") for part in name.split("/")):
        return False
    return any(fnmatch.fnmatchcase(name, pattern) or name.startswith(pattern + "/") for pattern in patterns)


def digests(folder: str, patterns: "List[str]") -> "Dict[str, str]":
    """A folder that does not exist is empty; one that cannot be read is an error."""

    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    found = {}
    for parent, children, files in os.walk(folder, onerror=refuse):
        children[:] = [child for child in children if not child.startswith(".")]
        for path in (os.path.join(parent, file) for file in files):
            name = os.path.relpath(path, folder)
            if is_included(name, patterns):
                found[name] = digest(path)
    return found


def digest(path: str) -> str:
    sha256 = hashlib.sha256()
    with open(path, "rb") as file:
        for block in iter(partial(file.read, 2**20), b""):
            sha256.update(block)
    return sha256.hexdigest()


def pack(folder: str, names: "Iterable[str]", archive: str) -> None:
    with tarfile.open(archive, "w", dereference=True) as tar:
        for name in names:
            tar.add(os.path.join(folder, name), name, recursive=False)


def unpack(archive: str, folder: str, names: "Iterable[str]") -> None:
    wanted = set(names)
    with tarfile.open(archive, "r:") as tar:
        for member in tar:
            content = tar.extractfile(member) if member.isfile() and member.name in wanted else None
            if content:
                write(os.path.join(folder, member.name), content)
                wanted.remove(member.name)
    if wanted:
        raise OSError(f"{min(wanted)} was lost on the way")


def write(path: str, content: "IO[bytes]") -> None:
    """In one step, so that a reader never sees part of a file."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = os.path.join(os.path.dirname(path), f".draft-{uuid.uuid4().hex}")
    try:
        with open(draft, "wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        if os.path.isfile(path):
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def remove(folder: str, names: "Iterable[str]") -> None:
    for name in names:
        os.remove(os.path.join(folder, name))
