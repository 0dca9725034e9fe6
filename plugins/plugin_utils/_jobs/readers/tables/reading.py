"""From the records of a table, whatever its file format, to a Reading."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from ...sources import Source
from ..base import Piece, Reading, ReadOptions, Record, Rejected, as_pieces
from ..times import TimeFields, with_plain_times
from .header import Header
from .job_fields import DURATIONS, INSTANTS
from .numbers import NumberRespeller
from .query import job_query

Records = Iterable[Record | Rejected]


def table_reading(
    source: Source, header: Header, read_records: Callable[[], Records], options: ReadOptions, delimiter: str = ","
) -> Reading:
    """Read records that hold the header's fields. `read_records` is called again if a date or number is ambiguous."""
    has_ids = "job_id" in header.fields
    if not has_ids:
        header = replace(header, indexes=header.indexes | {"job_id": -1})

    def read_pieces() -> Iterator[Piece]:
        if has_ids:
            return as_pieces(read_records())
        return as_pieces(_with_ids(read_records()))

    numbers = NumberRespeller(source, read_pieces, header.fields, delimiter)
    instants = [index for index, name in enumerate(header.fields) if name in INSTANTS]
    durations = [index for index, name in enumerate(header.fields) if name in DURATIONS]
    pieces = with_plain_times(source, numbers.pieces, TimeFields(instants, durations), options.date_order)
    return Reading(job_query(header, source.timezone), pieces, may_share_ids=True)


def warn_of_absent_fields(source: Source, fields: Collection[str]) -> None:
    """Say what follows from each column that a table lacks."""
    lacks = []
    if "job_id" not in fields:
        lacks.append("there is no column of job ids, so a job that is in two files counts twice. Name it as job_id")
    if not ({"start_time", "wait_time"}.intersection(fields) or {"finish_time", "run_time"}.issubset(fields)):
        lacks.append(
            "there is no start, so each job is placed at the time of its submission. Totals hold, but waits are "
            "unknown, and peaks and commitments are approximate. If a column has it, name it as start_time"
        )
    if "num_gpus" not in fields:
        lacks.append("there is no GPU column, so any GPU job is priced as a CPU job. Add one, or name it as num_gpus")
    if "max_mem_gb" not in fields:
        lacks.append(
            "there is no column of requested memory, so a job that needs much is priced too low. Add one, or name it "
            "as max_mem_gb"
        )
    for lack in lacks:
        source.warn(f"{source}: {lack} in field_map.")


def _with_ids(records: Records) -> Iterator[Record | Rejected]:
    """The line tells equal rows apart, and the checksum tells apart the same line of two files."""
    for record in records:
        if isinstance(record, Record):
            checksum = zlib.crc32(repr(record.fields).encode())
            record.fields.append(f"{record.line}-{checksum:08x}")
        yield record
