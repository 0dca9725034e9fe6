"""Splits sacct's delimited lines. sacct escapes nothing, so free text may hold the delimiter or a line break."""

import csv
import re
from collections.abc import Iterator, Sequence

from ..sources import SEPARATOR, Chunk, Source
from .base import Piece, Rejected
from .slurm_query import COLUMNS

_FREE_TEXT = {
    *("jobname", "constraints", "workdir", "submitline", "comment", "admincomment", "systemcomment", "extra"),
    *("stdin", "stdout", "stderr", "licenses"),
}
_FORMS = {
    "jobid jobidraw": rb"\d\S*",
    "state": rb"[A-Z_]+( by \d+)?",
    "submit eligible start end": rb"\d{4}-\d\d-\d\d[T ][\d:]+|\d{9,10}|Unknown|None",
    "elapsed suspended totalcpu usercpu systemcpu cputime": rb"[\d:.-]+|INVALID",
    "ncpus nnodes alloccpus allocnodes reqcpus reqnodes cputimeraw elapsedraw": rb"[\d.]+[KM]?",
    "ntasks maxrss maxvmsize reqmem gid uid": rb"([\d.]+[KMGTP]?[cn?]?)?",
    "exitcode derivedexitcode": rb"(\d+:\d+)?",
    "alloctres reqtres tresusageintot": rb"(\S+=\S+)?",
}
_PATTERNS = {name: re.compile(form) for names, form in _FORMS.items() for name in names.split()}
_MAY_BE_UNKNOWN = {"cluster", "user", "account", "partition"}
_MAX_EXTRA_DELIMITERS = 1000
_MAX_LINE_BREAKS = 100
_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(SEPARATOR + b"\n"))


def delimited_pieces(
    source: Source, columns: Sequence[str], delimiter: str, header: str, header_line: int
) -> Iterator[Piece]:
    """Lines with exactly one field for each column. Exports that were joined may repeat the header."""
    splitter = _Splitter(columns, delimiter.encode(), header.encode(), header_line)
    regular_line = SEPARATOR * (len(columns) - 1) + b"\n"
    table = bytes.maketrans(splitter.delimiter, SEPARATOR) if len(splitter.delimiter) == 1 else None  # quicker
    for chunk in source.chunks():
        text = chunk.text.translate(table) if table else chunk.text.replace(splitter.delimiter, SEPARATOR)
        is_plain = (
            not splitter.unfinished
            and chunk.line_numbers[0] > header_line
            and text.translate(None, _ALL_BUT_STRUCTURE) == regular_line * len(chunk.line_numbers)
            and not (b"#" in text and (text.startswith(b"#") or b"\n#" in text))
            and not (header and splitter.header in chunk.text)
            and not (splitter.may_be_quoted and b'"' in text)
            and not splitter.is_padded
        )
        if is_plain:
            yield Chunk(text, chunk.line_numbers)
        else:
            yield from splitter.repaired(Chunk(text, chunk.line_numbers))
    yield from splitter.give_up()


class _Splitter:
    def __init__(self, columns: Sequence[str], delimiter: bytes, header: bytes, header_line: int) -> None:
        self.columns, self.delimiter, self.header, self.header_line = columns, delimiter, header, header_line
        self.may_be_quoted = delimiter in (b",", b";", b"\t") or b'"' in header  # by a spreadsheet
        self.is_padded = b" " in header.replace(delimiter, b"")
        self.unfinished: list[tuple[int, bytes]] = []  # lines of a record that broke off in free text

    def repaired(self, chunk: Chunk) -> Iterator[Piece]:
        lines, numbers = [], []
        header = self.header.replace(self.delimiter, SEPARATOR)
        delimiters, blank = len(self.columns) - 1, b" \t" + SEPARATOR
        has_comments = self.columns[0] not in _FREE_TEXT
        for number, line in zip(chunk.line_numbers, chunk.text.split(b"\n"), strict=False):
            if number <= self.header_line or line == header or not line.strip(blank):
                continue
            if has_comments and line.startswith(b"#") and not self.unfinished:
                continue
            is_quoted = self.may_be_quoted and b'"' in line
            if line.count(SEPARATOR) == delimiters and not (is_quoted or self.is_padded or self.unfinished):
                lines.append(line)
                numbers.append(number)
                continue
            fields = self._fields(line)
            if fields is None and self.unfinished:
                joined = b" ".join([*(text for _, text in self.unfinished), line])
                if fields := self._aligned(joined.split(SEPARATOR)):
                    number, self.unfinished = self.unfinished[0][0], []
                elif self._breaks_off_in_text(joined) and len(self.unfinished) < _MAX_LINE_BREAKS:
                    self.unfinished.append((number, line))
                    continue
            yield from self.give_up()
            if fields:
                lines.append(SEPARATOR.join(fields))
                numbers.append(number)
            elif self._breaks_off_in_text(line):
                self.unfinished = [(number, line)]
            else:
                yield self._rejected(number, line)
        if lines:
            yield Chunk(b"\n".join([*lines, b""]), numbers)

    def give_up(self) -> Iterator[Rejected]:
        lines, self.unfinished = self.unfinished, []
        return (self._rejected(*each) for each in lines)

    def _rejected(self, number: int, line: bytes) -> Rejected:
        return Rejected(number, f"it has {line.count(SEPARATOR) + 1} fields, not {len(self.columns)}", line)

    def _breaks_off_in_text(self, line: bytes) -> bool:
        return any(name in _FREE_TEXT for name in self.columns[:-1][: line.count(SEPARATOR) + 1])

    def _fields(self, line: bytes) -> list[bytes] | None:
        fields = line.split(SEPARATOR)
        if self.may_be_quoted and b'"' in line and len(line) < csv.field_size_limit():
            cells = next(csv.reader([line.decode()], delimiter=SEPARATOR.decode()))
            if len(cells) == len(self.columns):
                fields = [cell.encode().replace(SEPARATOR, self.delimiter) for cell in cells]
        if self.is_padded:
            fields = [field.strip() for field in fields]
        if len(fields) == len(self.columns):
            return fields
        # The simulator's layout may lack Partition, and an editor may trim the delimiter that ends a line.
        may_lack_last = self.columns[-1] == "" or (not self.header and self.columns[-1] == "partition")
        return self._aligned(fields) or (self._aligned([*fields, b""]) if may_lack_last else None)

    def _aligned(self, fields: list[bytes]) -> list[bytes] | None:
        """Give the surplus fields to the free-text columns, in every way that leaves the others well formed."""
        extra = len(fields) - len(self.columns)
        if not 0 <= extra <= _MAX_EXTRA_DELIMITERS:
            return None
        # shifts[i] holds how many surplus fields can lie before column i.
        shifts = [{0}]
        for index, name in enumerate(self.columns):
            if name in _FREE_TEXT:
                shifts.append(set(range(min(shifts[-1]), extra + 1)))
            else:
                form = _PATTERNS.get(name)
                shifts.append({shift for shift in shifts[-1] if not form or form.fullmatch(fields[index + shift])})
            if not shifts[-1]:
                return None
        if extra not in shifts[-1]:
            return None
        shifts[-1] = {extra}
        aligned = []
        for index, name in reversed(list(enumerate(self.columns))):
            if name in _FREE_TEXT:
                last = max(shifts[index + 1])
                shifts[index] = {shift for shift in shifts[index] if shift <= last}
                aligned.append(self.delimiter.join(fields[index + min(shifts[index]) : index + last + 1]))
                continue
            shifts[index] = shifts[index + 1]
            values = {fields[index + shift] for shift in shifts[index]}
            if len(values) > 1 and name in COLUMNS and name not in _MAY_BE_UNKNOWN:
                return None
            aligned.append(values.pop() if len(values) == 1 else b"")
        return aligned[::-1]
