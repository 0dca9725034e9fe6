"""Writes one compressed file."""

import gzip
import io
import os
import re
from pathlib import Path
from typing import Iterable, Optional

from ..._files import replace_file
from ..errors import SchedulerError

_PRIVATE = 0o600
# No name, no time and no operating system. The program gzip notes at least the last.
_OWN_HEADER = re.compile(rb"\x1f\x8b\x08\0{5}.\xff", re.DOTALL)


def write_archive(path: str, lines: Iterable[bytes], check_mode: bool, mode: Optional[int] = None) -> bool:
    """Replace the file with the lines, compressed. Returns whether that changes it."""
    if os.path.isfile(path) and not os.path.islink(path):
        with open(path, "rb") as earlier:
            start = earlier.read(10)
        if start and not _OWN_HEADER.match(start):
            raise SchedulerError(f"{path}: job_export did not write this. Move it away, or choose another dest.")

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

    return replace_file(Path(path), write, check_mode, mode)
