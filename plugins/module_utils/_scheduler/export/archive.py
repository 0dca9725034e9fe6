"""Writes one compressed file, which only its owner can read."""

import gzip
import io
import os
from pathlib import Path
from typing import Iterable

from ..._files import replace_file

_PRIVATE = 0o600  # It lists everybody's jobs.


def write_archive(path: str, lines: Iterable[bytes], check_mode: bool) -> bool:
    """Replace the file with the lines, compressed. Returns whether that changes it."""

    def write(temp_path: Path) -> None:
        # It is made anew, so that root never writes to a link that the folder's owner put in its place.
        temp_path.unlink()
        with open(os.open(temp_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _PRIVATE), "wb") as file:
            if os.geteuid() == 0 and not check_mode:  # The folder's owner can then fetch it without become.
                os.fchown(file.fileno(), temp_path.parent.stat().st_uid, -1)
            # With no name or time in the header, the same jobs give the same bytes.
            archive = gzip.GzipFile(filename="", mode="wb", compresslevel=4, fileobj=file, mtime=0)
            with io.BufferedWriter(archive, 2**18) as buffered:
                buffered.writelines(lines)

    return replace_file(Path(path), write, check_mode, _PRIVATE)
