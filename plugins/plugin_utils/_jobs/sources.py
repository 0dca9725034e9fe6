"""One log, and its text in whole lines that end in LF."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from .._common.errors import InsightError
from .._common.text import open_text

BLOCK_CHARACTERS = 4 * 2**20
MAX_LINE_CHARACTERS = 8 * 2**20
_HEAD_CHARACTERS = 2**20
PARQUET_MAGIC = "PAR1"
ZIP_MAGIC = "PK\x03\x04"
SEPARATOR = b"\x1f"  # It stands between fields, once a reader has split a record.


@dataclass(frozen=True)
class Chunk:
    """Whole lines in UTF-8, each ending in LF, and where each began in the file."""

    text: bytes
    line_numbers: Sequence[int]

    def numbered_lines(self) -> Iterator[tuple[int, bytes]]:
        """Give each line's number and its text, without the LF."""
        return zip(self.line_numbers, self.text.split(b"\n"), strict=False)


@dataclass(frozen=True, eq=False)
class SourceGroup:
    """The logs that are read together, for a format in which one run's records may lie in several."""

    sources: Sequence["Source"]


@dataclass
class Source:
    """A log, and how to read it. Reading fills in `found_format`, `is_empty` and the fields after it."""

    path: Path
    timezone: str = "UTC"
    cluster: str | None = None
    format: str = "auto"
    encoding: str | None = None
    is_store: bool = False
    is_file: bool = True  # Only an outside format has logs that are not.
    entry: Mapping[str, str] = field(default_factory=dict, repr=False)  # of `src`; it may hold a login
    group: SourceGroup | None = field(default=None, repr=False, compare=False)
    found_format: str | None = None
    is_empty: bool = False
    positions: range = range(0)  # Its records have these in the table `runs`.
    lacks_last_line_end: bool = False  # It is known once the last chunk has been given.
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return str(self.path)

    def warn(self, warning: str) -> None:
        """Add a warning, unless the log has it already."""
        if warning not in self.warnings:
            self.warnings.append(warning)

    def head(self) -> str:
        """Give the start of the text, from which to recognise it. Of Parquet or a zip archive, it is only the mark."""
        with self.path.open("rb") as binary_file:
            mark = binary_file.read(4).decode("latin-1")
        if mark in (PARQUET_MAGIC, ZIP_MAGIC):
            return mark
        with open_text(self.path, self.encoding, self._newline) as file:
            return _cleaned(file.read(_HEAD_CHARACTERS))

    def blocks(self) -> Iterator[str]:
        """Give the text in pieces. Each ends with a line, unless that line is over the limit."""
        with open_text(self.path, self.encoding, self._newline) as file:
            while True:
                block = file.read(BLOCK_CHARACTERS) + file.readline(MAX_LINE_CHARACTERS)
                if not block:
                    return
                yield _cleaned(block)

    def chunks(self) -> Iterator[Chunk]:
        """Give the text in pieces of whole lines."""
        line_number = 1
        self.lacks_last_line_end = False
        for block in self.blocks():
            text = block.encode(errors="replace")
            if not text.endswith(b"\n"):
                text += b"\n"
                self.lacks_last_line_end = True
            next_line_number = line_number + text.count(b"\n")
            last_line_start = block.rfind("\n", 0, -1) + 1
            if len(block) - last_line_start >= MAX_LINE_CHARACTERS:
                raise InsightError(
                    f"{self}, line {next_line_number - 1}: the line is longer than the limit of "
                    f"{MAX_LINE_CHARACTERS >> 20} MiB. Check that this is a job log, or remove that line."
                )
            yield Chunk(text, range(line_number, next_line_number))
            line_number = next_line_number

    def numbered_lines(self) -> Iterator[tuple[int, bytes]]:
        """Give each line's number and its text, without the LF."""
        return chain.from_iterable(map(Chunk.numbered_lines, self.chunks()))

    @cached_property
    def _newline(self) -> str | None:
        """Choose what ends a line.

        A lone CR does only in a file without LF, and in any other is part of a job's name or command.
        """
        with open_text(self.path, self.encoding, newline="\n") as file:
            if "\n" in file.read(_HEAD_CHARACTERS):
                return "\n"
        return None


def _cleaned(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", " ")
    text = text.replace("\ufeff", "")  # Files that were joined have a byte order mark each.
    text = text.replace("\0", "\ufffd")
    return text.replace(SEPARATOR.decode(), " ")
