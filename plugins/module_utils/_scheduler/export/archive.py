"""Writes one compressed file, atomically."""

import filecmp
import gzip
import io
import os
import tempfile
from typing import Iterable, Optional


def write_archive(path: str, content: "Iterable[bytes]", check_mode: bool) -> "Optional[bool]":
    """Returns whether the file changed, or None if there was no content and so nothing is written."""
    folder = os.path.dirname(path)
    if not check_mode:
        os.makedirs(folder, exist_ok=True)
    # mkstemp makes the file private, as a list of everybody's jobs should be.
    descriptor, draft = tempfile.mkstemp(prefix=".draft-", dir=None if check_mode else folder)
    try:
        with open(descriptor, "wb") as file:
            # With no name or time in the header, the same jobs give the same bytes.
            with io.BufferedWriter(gzip.GzipFile("", "wb", 4, file, mtime=0), 2**18) as archive:
                archive.writelines(content)
                if not archive.tell():
                    return None
            file.flush()
            if os.path.isfile(path) and filecmp.cmp(draft, path, shallow=False):
                return False
            if not check_mode:
                if os.geteuid() == 0:  # The folder's owner can then fetch it without become.
                    os.fchown(descriptor, os.stat(folder).st_uid, -1)
                os.fsync(descriptor)
                os.replace(draft, path)
            return True
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
