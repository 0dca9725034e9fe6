"""Splits sacct's delimited lines. sacct escapes nothing, so free text may hold the delimiter or a line break."""

import csv
from collections.abc import Iterable, Iterator

from ...sources import SEPARATOR, Chunk
from ..base import Piece, Rejected
from .alignment import FREE_TEXT_COLUMNS, aligned
from .layout import Layout
from .sections import as_chunk

_MOST_LINES_IN_A_RECORD = 100
_ALL_BUT_SEPARATOR_AND_LF = bytes(set(range(256)) - set(SEPARATOR + b"\n"))
_BLANK = b" \t" + SEPARATOR


def delimited_pieces(chunks: Iterable[Chunk], layout: Layout) -> Iterator[Piece]:
    """Give lines with exactly one field for each column, and reject the rest."""
    splitter = _Splitter(layout)
    for chunk in chunks:
        yield from splitter.split(chunk)
    yield from splitter.reject_broken_record()


class _Splitter:
    def __init__(self, layout: Layout) -> None:
        self.columns = layout.columns
        self.delimiter = layout.delimiter.encode()
        self.may_be_quoted = layout.delimiter in (",", ";", "\t") or '"' in layout.header  # by a spreadsheet
        self.is_padded = f" {layout.delimiter}" in layout.header or f"{layout.delimiter} " in layout.header
        self.may_have_comments = self.columns[0] not in FREE_TEXT_COLUMNS
        # An editor may trim the delimiter that ends a line, and the simulator's layout may lack Partition.
        self.may_lack_last_field = self.columns[-1] == "" or (not layout.header and self.columns[-1] == "partition")
        # The lines so far, by number, of a record that broke off in free text.
        self.broken_record: dict[int, bytes] = {}

    def split(self, chunk: Chunk) -> Iterator[Piece]:
        chunk = Chunk(self._separated(chunk.text), chunk.line_numbers)
        if self._needs_no_repair(chunk):
            yield chunk
            return
        records: dict[int, bytes] = {}  # by line number
        for line_number, line in chunk.numbered_lines():
            if self._is_no_record(line):
                continue
            if self._is_plain(line):
                records[line_number] = line
            else:
                yield from self._repair(line_number, line, records)
        if records:
            yield as_chunk(records)

    def reject_broken_record(self) -> Iterator[Rejected]:
        for line_number, line in self.broken_record.items():
            yield self._rejected(line_number, line)
        self.broken_record = {}

    def _separated(self, text: bytes) -> bytes:
        if len(self.delimiter) == 1:  # This is several times as quick as `replace`.
            return text.translate(bytes.maketrans(self.delimiter, SEPARATOR))
        return text.replace(self.delimiter, SEPARATOR)

    def _needs_no_repair(self, chunk: Chunk) -> bool:
        """Most chunks need none, and a look at each of their lines would double the time of the whole read."""
        text = chunk.text
        if self.broken_record or self.is_padded:
            return False
        if b"#" in text and (text.startswith(b"#") or b"\n#" in text):
            return False
        if self.may_be_quoted and b'"' in text:
            return False
        empty_row = SEPARATOR * (len(self.columns) - 1) + b"\n"
        return text.translate(None, _ALL_BUT_SEPARATOR_AND_LF) == empty_row * len(chunk.line_numbers)

    def _is_no_record(self, line: bytes) -> bool:
        if not line.strip(_BLANK):
            return True
        return self.may_have_comments and line.startswith(b"#") and not self.broken_record

    def _is_plain(self, line: bytes) -> bool:
        if self.broken_record or self.is_padded or (self.may_be_quoted and b'"' in line):
            return False
        return line.count(SEPARATOR) + 1 == len(self.columns)

    def _repair(self, line_number: int, line: bytes, records: dict[int, bytes]) -> Iterator[Rejected]:
        """Add the line to `records`, or to the broken record, or reject it."""
        fields = self._fields(line)
        if fields is None and self.broken_record and self._continues_broken_record(line_number, line, records):
            return
        yield from self.reject_broken_record()
        if fields:
            records[line_number] = SEPARATOR.join(fields)
        elif self._may_break_off_in_text(line):
            self.broken_record[line_number] = line
        else:
            yield self._rejected(line_number, line)

    def _continues_broken_record(self, line_number: int, line: bytes, records: dict[int, bytes]) -> bool:
        """If the line completes that record, the whole is added to `records`."""
        joined = b" ".join([*self.broken_record.values(), line])
        fields = aligned(joined.split(SEPARATOR), self.columns, self.delimiter)
        if fields:
            records[min(self.broken_record)] = SEPARATOR.join(fields)
            self.broken_record = {}
            return True
        if self._may_break_off_in_text(joined) and len(self.broken_record) < _MOST_LINES_IN_A_RECORD:
            self.broken_record[line_number] = line
            return True
        return False

    def _may_break_off_in_text(self, line: bytes) -> bool:
        """A break in the last column leaves no field missing, so that one does not count."""
        columns_begun = min(line.count(SEPARATOR) + 1, len(self.columns) - 1)
        return not FREE_TEXT_COLUMNS.isdisjoint(self.columns[:columns_begun])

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
        values = aligned(fields, self.columns, self.delimiter)
        if values is None and self.may_lack_last_field:
            return aligned([*fields, b""], self.columns, self.delimiter)
        return values

    def _rejected(self, line_number: int, line: bytes) -> Rejected:
        return Rejected(line_number, f"it has {line.count(SEPARATOR) + 1} fields, not {len(self.columns)}", line)
