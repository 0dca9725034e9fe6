"""What a reader is.

A reader gives chunks of a log with one record on each line, and a query that turns the table `lines (position, text)`
into records. A format with a record on each line gives `source.chunks()`. Any other splits its records in Python,
gives them to `as_pieces`, and starts its query from `named_fields`. If people or their locale chose how times are
spelled, the pieces pass through `times.with_plain_times`.

The query gives `position` and any of these columns. Those that it leaves out are null.

    the columns of schema.RUN_COLUMNS, with every figure as a double
    skip_reason   null for a run, or else one of history.REASONS
    problem       why the record is malformed, without any of its text
    doubt         for a run that is kept although a value was corrected, guessed or dropped: the cause and the cure,
                  without any of its text. Each cause gives one notice. Join several with concat_ws(chr(31), ...)
    step, host    which step of its job a record is, and where a Grid Engine job or task ran
    local_times   true if its times were read in the source's time zone
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..sources import BLOCK_CHARACTERS, SEPARATOR, Chunk, Source

UNKNOWN_MEMORY_UNIT = "the memory request has a unit that is not known, so it is left out. Fix it in the log"
_HEAD_LINES = 200
# The rows of `lines` that are neither blank nor comments.
RECORD_LINES = r"(from lines where not regexp_matches(text, '^\s*(#|$)'))"


@dataclass(frozen=True)
class ReadOptions:
    """What some logs do not say about themselves. Each field is the action's option of that name."""

    field_map: Mapping[str, Any] | str | None = None
    date_order: str | None = None
    lsf_memory_unit: str = "MB"
    lsf_memory_per_slot: bool | None = None
    gridengine_memory_per_slot: bool = True
    gridengine_gpus_per_slot: bool = False
    cores_per_processor: int | None = None


@dataclass(slots=True)
class Record:
    """A record that Python has split into fields, and the line on which it began."""

    line: int
    fields: list[str]


@dataclass(frozen=True)
class Rejected:
    """A malformed record. The cause holds none of its text, so that it can be shown with pseudonyms."""

    line: int
    cause: str
    text: bytes


Piece = Chunk | Rejected


@dataclass(frozen=True)
class StepLines:
    """The lines whose `text` meets the condition are steps, and have a shorter query of their own."""

    condition: str
    query: str


@dataclass(frozen=True)
class Reading:
    """A log's pieces, and the query that makes records of them."""

    query: str
    pieces: Iterable[Piece]
    steps: StepLines | None = None
    may_share_ids: bool = False  # In a table, the tasks of an array may all have its id.


class Reader(Protocol):
    """What the module of a format provides."""

    def recognises(self, head: str) -> bool:
        """Say whether a file that starts so is of this format."""

    def read(self, source: Source, head: str, options: ReadOptions) -> Reading:
        """Start to read a log."""


class OutsideFormat(Reader, Protocol):
    """A format that another part of the collection reads, and whose logs need not be files."""

    name: str
    entry_keys: Sequence[str]  # It adds these to an entry of `src`, and finds them again in `Source.entry`.

    def log_named_by(self, entry: Mapping[str, str]) -> Path | None:
        """Check an entry of `src`, and name its one log. None means that it has a `path` to search for logs."""

    def is_log_folder(self, path: Path) -> bool:
        """Say whether a whole folder is one log."""

    def is_read_with_a_folder(self, path: Path) -> bool:
        """Say whether a file belongs to such a folder beside it."""


def head_lines(head: str) -> Iterator[tuple[int, str]]:
    """Give the first lines that are neither blank nor comments, with their numbers."""
    found = 0
    for number, line in enumerate(io.StringIO(head), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        yield number, line.removesuffix("\n")
        found += 1
        if found == _HEAD_LINES:
            return


def as_fields(values: Mapping[str, object], keys: Iterable[str]) -> list[str]:
    """Give the value of each key as text. One that is absent or None is empty."""
    return ["" if value is None else str(value) for value in map(values.get, keys)]


def as_pieces(records: Iterable[Record | Rejected]) -> Iterator[Piece]:
    """Gather records that Python has split into chunks, with a line for each."""
    lines: list[str] = []
    line_numbers: list[int] = []
    size = 0
    for record in records:
        if isinstance(record, Rejected):
            yield record
            continue
        line = _as_line(record.fields)
        lines.append(line)
        line_numbers.append(record.line)
        size += len(line)
        if size >= BLOCK_CHARACTERS:
            yield Chunk("".join(lines).encode(errors="replace"), line_numbers)
            lines, line_numbers, size = [], [], 0
    if lines:
        yield Chunk("".join(lines).encode(errors="replace"), line_numbers)


def _as_line(fields: list[str]) -> str:
    separator = SEPARATOR.decode()
    line = separator.join(fields)
    if line.count(separator) >= len(fields):  # A field holds one.
        line = separator.join(field.replace(separator, " ") for field in fields)
    return line.replace("\n", " ") + "\n"


def named_fields(columns: Sequence[str], wanted: Iterable[str]) -> str:
    """Make a query that names the wanted fields of separated lines. One that is not among the columns is null."""
    selected = []
    for name in wanted:
        if name in columns:
            selected.append(f'fields[{columns.index(name) + 1}] as "{name}"')
        else:
            selected.append(f'null::varchar as "{name}"')
    return f"select position, {', '.join(selected)} from (select position, split_fields(text) as fields from lines)"
