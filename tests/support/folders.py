"""What is in a folder, and who can read it."""

import os
import tarfile
from contextlib import contextmanager

from tests.support.shared import DATA


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mode(path):
    return path.stat().st_mode & 0o777


def file_modes(folder):
    return {mode(path) for path in folder.rglob("*") if path.is_file()}


def open_to_others(folder):
    """The names of the files, and of the folders within, that the group or others may read."""
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if mode(path) & 0o044}


@contextmanager
def umask(bits):
    before = os.umask(bits)
    try:
        yield
    finally:
        os.umask(before)


def released_dest(version, report, folder):
    """Make `folder` a dest as that version left it."""
    with tarfile.open(DATA / f"reports/{version}.tar.xz") as tar:
        for member in tar:
            if member.isfile() and member.name.startswith(f"./{report}/"):
                path = folder / member.name.removeprefix(f"./{report}/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(tar.extractfile(member).read())
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    return folder
