"""What a reader is.

It gives pieces of a file with one record on each line, and a query that turns the table `lines (position, text)`
into records. A record has its `position` and its `kind`: `run`, or the reason to skip it. It has any columns of
the table of runs, with every figure as a double, and a `problem` if it is malformed. Steps may add `step` and `host`,
and `local_times` says that its times were read in the source's time zone.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ..sources import BLOCK_BYTES, SEPARATOR, Chunk, Source

_HEAD_LINES = 200
# The peak of a step whose memory was measured but cannot be totalled. It makes its run's peak unknown.
UNKNOWN_PEAK = 2**62
# Lines of `lines` that are neither blank nor comments.
RECORD_LINES = r"(from lines where not regexp_matches(text, '^\s*(#|$)'))"


@dataclass(frozen=True)
class ReadOptions:
    field_map: Mapping[str, Any] | str | None = None
    date_order: str | None = None
    lsf_memory_unit: str = "MB"
    lsf_memory_per_slot: bool = False
    gridengine_memory_per_slot: bool = True


class Rejected(NamedTuple):
    """A malformed record. The cause holds none of its text, so that it can be shown with pseudonyms."""

    line: int
    cause: str
    text: bytes


Piece = Chunk | Rejected


class StepLines(NamedTuple):
    """The lines whose `text` meets the condition are steps, and have a shorter query of their own."""

    condition: str
    query: str


class Reading(NamedTuple):
    query: str
    pieces: Iterable[Piece]
    steps: StepLines | None = None


class Reader(Protocol):
    def recognises(self, head: str) -> bool: ...

    def read(self, source: Source, head: str, options: ReadOptions) -> Reading: ...


def head_lines(head: str) -> Iterator[tuple[int, str]]:
    """The first lines that are neither blank nor comments, with their numbers."""
    start, number, found = 0, 0, 0
    while start < len(head) and found < _HEAD_LINES:
        end = head.find("\n", start) % (len(head) + 1)
        line, start, number = head[start:end], end + 1, number + 1
        if line.strip() and not line.lstrip().startswith("#"):
            found += 1
            yield number, line


def as_pieces(records: Iterable[tuple[int, Sequence[str]] | Rejected]) -> Iterator[Piece]:
    """Pieces from records that Python has split into fields, each with its line number."""
    separator = SEPARATOR.decode()
    lines: list[str] = []
    numbers: list[int] = []
    size = 0
    for record in records:
        if isinstance(record, Rejected):
            yield record
            continue
        line = separator.join(record[1])
        if "\n" in line or line.count(separator) >= len(record[1]):
            line = separator.join(field.replace(separator, " ").replace("\n", " ") for field in record[1])
        lines.append(line)
        numbers.append(record[0])
        size += len(line)
        if size >= BLOCK_BYTES:
            yield Chunk("\n".join([*lines, ""]).encode(errors="replace"), numbers)
            lines, numbers, size = [], [], 0
    if lines:
        yield Chunk("\n".join([*lines, ""]).encode(errors="replace"), numbers)


def named_fields(columns: Sequence[str], wanted: Iterable[str]) -> str:
    """A query that names the fields of separated lines. A column that the file lacks is null."""
    picks = [f"f[{columns.index(name) + 1}]" if name in columns else "null::varchar" for name in wanted]
    names = ", ".join(f'{pick} as "{name}"' for pick, name in zip(picks, wanted, strict=True))
    return f"select position, {names} from (select position, fields(text) as f from lines)"
