"""The files that `src` names, as clean UTF-8 with LF line ends, however they were saved."""

import codecs
import glob
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._common.compressed import open_decompressed
from .._common.documents import encoding_of
from .._common.errors import InsightError
from .._pilot.readers.mongo import Database
from .._pilot.readers.recognition import is_session_folder

BLOCK_BYTES = 4 * 2**20
MAX_LINE_BYTES = 8 * 2**20
HEAD_BYTES = 2**20
STORE_MANIFEST = "store.json"
SEPARATOR = b"\x1f"  # between fields, once a reader has split a record


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 most often come from Latin-1 or its Windows superset."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("hpc.insight.windows", _as_windows_text)


class Chunk(NamedTuple):
    """Whole lines, each ending in LF, and where each began in the file."""

    text: bytes
    line_numbers: Sequence[int]


@dataclass
class Source:
    path: Path
    timezone: str = "UTC"
    cluster: str | None = None
    format: str = "auto"
    is_empty: bool = False
    warnings: list[str] = field(default_factory=list)
    # For a pilot session alone. One in a database has its id as its path.
    database: Database | None = None
    session_id: str | None = None
    sandbox: Path | None = None
    task_cores: int | None = None

    def __str__(self) -> str:
        return str(self.path)

    @property
    def is_store(self) -> bool:
        return not self.database and (self.path / STORE_MANIFEST).is_file()

    def head(self) -> str:
        """The start of the text, from which to recognise it."""
        return next(self.blocks(HEAD_BYTES), b"").decode()

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """The text in pieces that may end anywhere in a line."""
        decoder, carried = None, ""
        with open_decompressed(self.path) as stream:
            while True:
                block = stream.read(size or BLOCK_BYTES)
                if decoder is None:
                    encoding = encoding_of(block).removesuffix("-sig")
                    decoder = codecs.getincrementaldecoder(encoding)("hpc.insight.windows")
                    cr_ends_lines = b"\n" not in block
                is_clean = block.isascii() and not any(byte in block for byte in (b"\r", b"\0", SEPARATOR))
                if block and is_clean and encoding == "utf-8" and not carried and not decoder.getstate()[0]:
                    yield block
                    continue
                text = carried + decoder.decode(block, final=not block)
                carried = "\r" if block and text.endswith("\r") else ""
                text = text.removesuffix(carried).replace("\r\n", "\n").replace("\r", "\n" if cr_ends_lines else " ")
                if text := text.replace("\ufeff", "").replace("\0", "\ufffd").replace(SEPARATOR.decode(), " "):
                    yield text.encode()
                if not block:
                    return

    def chunks(self) -> Iterator[Chunk]:
        line, rest = 1, b""
        for block in self.blocks():
            first_end = block.find(b"\n")
            if len(rest) + (len(block) if first_end < 0 else first_end) > MAX_LINE_BYTES:
                raise InsightError(
                    f"{self}, line {line}: the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. "
                    "Check that this is a job log, or remove that line."
                )
            if first_end < 0:
                rest += block
                continue
            cut = block.rfind(b"\n") + 1
            text, rest = rest + memoryview(block)[:cut], block[cut:]
            count = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))  # a quarter of count()'s time
            yield Chunk(text, range(line, line + count))
            line += count
        if rest:
            yield Chunk(rest + b"\n", [line])


def find_files(pattern: str, leave_out: Collection[Path] = ()) -> list[Path]:
    """A file, the files under a folder, or those that a glob matches. A job store or a pilot session is one file.

    `leave_out` are our own output folders.
    """
    pattern = os.path.expanduser(pattern)
    matches = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    if not matches:
        raise InsightError(
            f"{pattern}: no such file or folder on the controller. Check src; a relative path starts at {os.getcwd()}."
        )
    left_out = {path.resolve() for path in leave_out}
    files = [file for match in matches for file in _files_under(Path(match).absolute(), left_out)]
    if not files:
        raise InsightError(f"{pattern}: there are no files in it. Check src.")
    return list(dict.fromkeys(files))


def _files_under(path: Path, visited: set[Path]) -> Iterator[Path]:
    if path.is_file() or (path / STORE_MANIFEST).is_file() or is_session_folder(path):
        yield path
    elif not path.is_dir():
        raise InsightError(f"{path}: neither a file nor a folder. Save the log as a file, and give that in src.")
    else:
        visited.add(path.resolve())
        for child in sorted(path.iterdir()):
            # A session's dump is read with the folder beside it.
            is_dump = child.suffix == ".json" and is_session_folder(child.with_suffix(""))
            if not (child.name.startswith(".") or is_dump or (child.is_dir() and child.resolve() in visited)):
                yield from _files_under(child, visited)
