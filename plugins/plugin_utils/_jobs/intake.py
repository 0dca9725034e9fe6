"""Passes every record of every log through its reader, into the tables `runs` and `steps`.

Python writes each chunk of lines to a scratch file, and DuckDB parses a batch of those files with one query.
"""

import csv
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from .._common.errors import InsightError
from .._common.formatting import counted, printable, spreadsheet_text
from .._common.grouping import grouped
from .checks import checked_records
from .database import Database, quoted
from .duplicates import separate_shared_ids
from .readers import start_reading
from .readers.base import Reading, Rejected, StepLines
from .request import Logs
from .schema import CREATE_TABLES, STEP_COLUMN_LIST
from .sources import SEPARATOR, Source, SourceGroup

_SHOWN_BYTES = 500
# Planning a batch's queries takes as long as parsing 4 MiB. Batches grow, so that DuckDB can start early.
_FIRST_BATCH_BYTES = 7 * 2**20
_MOST_BATCH_BYTES = 96 * 2**20
_MOST_BATCH_CHUNKS = 500
_MOST_BATCH_LINES = 1_000_000
_MOST_BATCH_REJECTS = 50_000
# A batch with so many malformed records, and so few others, stops the reading. The rest might be gigabytes of junk.
_JUNK_RECORDS = 50_000
_JUNK_SHARE = 0.5
_BATCHES_AT_ONCE = 2
# A record's position is its chunk's number times this, plus its index in the chunk.
_POSITIONS_PER_CHUNK = 2**32


class MalformedLog:
    """Lists the malformed records as CSV, on disk because every record of a huge log might be one.

    A record's text may hold names, so it can be left out.
    """

    def __init__(self, file: IO[str], name_of: Callable[[Source], str], with_text: bool) -> None:
        self.first: str | None = None
        self._name_of = name_of
        self._with_text = with_text
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(["source", "line", "cause", "record"])

    def add(self, source: Source, record: Rejected) -> None:
        """List one more record."""
        name = self._name_of(source)
        text = ""
        if self._with_text:
            text = record.text[:_SHOWN_BYTES].replace(SEPARATOR, b"|").decode(errors="replace")
        if self.first is None:
            self.first = f"{name}, line {record.line}: {record.cause}"
        self._writer.writerow([_cell(name), record.line, record.cause, _cell(text)])


def _cell(text: str) -> str:
    return spreadsheet_text(printable(text))


@dataclass
class Doubt:
    """The runs that were kept although a value was corrected, guessed or dropped, and the line of the first."""

    cause: str
    count: int
    source: Source
    line: int


def _warn_of_doubts(doubts: Sequence[Doubt]) -> None:
    """Give one warning for each cause, on the log in which it first occurs. The doubts are in the order of reading."""
    for cause, alike in grouped(doubts, lambda doubt: doubt.cause).items():
        first, count = alike[0], sum(doubt.count for doubt in alike)
        where = counted(count, "record")
        if count > 1:
            where += ", of which this is the first"
        first.source.warnings.append(f"{first.source}, line {first.line} ({where}): {cause.rstrip('.')}.")


@dataclass(frozen=True)
class _ChunkFile:
    path: Path  # Its name is the chunk's number.
    source: Source
    line_numbers: Sequence[int]


@dataclass(frozen=True)
class _Queries:
    records: str
    steps: StepLines | None


@dataclass
class _Batch:
    """Chunks that one query reads, so that thousands of small files do not cost a query each."""

    queries: _Queries
    capacity: int
    size: int = 0
    lines: int = 0
    chunks: dict[int, _ChunkFile] = field(default_factory=dict)  # by number
    rejected: list[tuple[Source, Rejected]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return (
            self.size >= self.capacity
            or self.lines >= _MOST_BATCH_LINES
            or len(self.chunks) >= _MOST_BATCH_CHUNKS
            or len(self.rejected) >= _MOST_BATCH_REJECTS
        )


def load_records(
    db: Database, logs: Logs, malformed: MalformedLog, report_progress: Callable[[int, Source], None]
) -> Counter[str]:
    """Make and fill the tables `runs` and `steps`. Returns how many records were skipped for each reason."""
    db.run(CREATE_TABLES)
    skipped: Counter[str] = Counter()
    doubts: list[Doubt] = []
    tables: list[Source] = []
    records_seen = 0
    loading: deque[Future[_Batch]] = deque()

    def finish_oldest() -> None:
        loaded = loading.popleft().result()
        skipped.update(loaded.skipped)
        for source, record in sorted(loaded.rejected, key=_file_and_line):
            malformed.add(source, record)
        doubts.extend(loaded.doubts)

    # While DuckDB parses one batch and plans another, Python reads the next.
    with ThreadPoolExecutor(_BATCHES_AT_ONCE) as executor:
        for batch in _batches(logs, db.scratch, tables):
            if len(loading) >= _BATCHES_AT_ONCE:
                finish_oldest()
            for chunk in batch.chunks.values():
                report_progress(records_seen, chunk.source)
                records_seen += len(chunk.line_numbers)
            loading.append(executor.submit(_load, db, batch, logs))
        while loading:
            finish_oldest()
    _warn_of_doubts(doubts)
    db.run(f"insert into steps select {STEP_COLUMN_LIST} from runs where skip_reason = 'step'")
    db.run("delete from runs where skip_reason is not null")
    separate_shared_ids(db, tables)
    return skipped


def _file_and_line(rejected: tuple[Source, Rejected]) -> tuple[Path, int]:
    source, record = rejected
    return source.path, record.line


def _batches(logs: Logs, scratch: Path, tables: list[Source]) -> Iterator[_Batch]:
    """Write the logs' chunks to scratch files, in batches. Add to `tables` each log whose rows may share ids."""
    batch = None
    chunk_number = 0
    bytes_written = 0
    group = SourceGroup(logs.sources)
    for source in logs.sources:
        source.group = group
        if source.is_store:
            continue
        reading = start_reading(source, logs.options, logs.outside_format)
        queries = _checked_queries(reading, source)
        first_position = (chunk_number + 1) * _POSITIONS_PER_CHUNK
        for piece in reading.pieces:
            if batch and (batch.is_full or batch.queries != queries):
                yield batch
                batch = None
            if batch is None:
                capacity = max(2 * bytes_written, _FIRST_BATCH_BYTES)
                batch = _Batch(queries, min(capacity, _MOST_BATCH_BYTES))
            if isinstance(piece, Rejected):
                batch.rejected.append((source, piece))
                continue
            chunk_number += 1
            path = scratch / f"{chunk_number:09}"
            path.write_bytes(piece.text)
            batch.chunks[chunk_number] = _ChunkFile(path, source, piece.line_numbers)
            batch.size += len(piece.text)
            batch.lines += len(piece.line_numbers)
            bytes_written += len(piece.text)
        source.positions = range(first_position, (chunk_number + 1) * _POSITIONS_PER_CHUNK)
        if reading.may_share_ids and source.positions:
            tables.append(source)
    if batch:
        yield batch


def _checked_queries(reading: Reading, source: Source) -> _Queries:
    records = checked_records(reading.query, source.timezone, source.cluster)
    if reading.steps is None:
        return _Queries(records, None)
    steps = checked_records(reading.steps.query, source.timezone, source.cluster, only_steps=True)
    return _Queries(records, StepLines(reading.steps.condition, steps))


def _load(db: Database, batch: _Batch, logs: Logs) -> _Batch:
    """Insert a batch's records, and note in the batch those that were skipped."""
    batch.skipped["malformed"] = len(batch.rejected)
    if not batch.chunks:
        _refuse_junk(batch, logs, [])
        return batch
    first_position = min(batch.chunks) * _POSITIONS_PER_CHUNK
    last_position = (max(batch.chunks) + 1) * _POSITIONS_PER_CHUNK - 1
    records = f"runs where position between {first_position} and {last_position}"
    skipped_records = f"{records} and skip_reason is not null"
    _insert(db, batch)
    for reason, count in db.rows(f"select skip_reason, count(*) from {skipped_records} group by 1"):
        batch.skipped[reason] += count
    problems_query = f"select position, problem from {skipped_records} and problem is not null order by 1"
    if batch.skipped["malformed"] >= _JUNK_RECORDS:
        _refuse_junk(batch, logs, db.rows(f"{problems_query} limit 1"))
    batch.rejected += _with_their_lines(db.rows(problems_query), batch)
    batch.doubts = _doubts(db, records, batch)
    for chunk in batch.chunks.values():
        chunk.path.unlink()
    return batch


def _refuse_junk(batch: _Batch, logs: Logs, first_problems: list[tuple[int, str]]) -> None:
    malformed = batch.skipped["malformed"]
    is_junk = malformed >= max(_JUNK_RECORDS, _JUNK_SHARE * (batch.lines + len(batch.rejected)))
    if not is_junk or (logs.max_malformed_share or 0) >= _JUNK_SHARE:
        return
    source, record = min([*batch.rejected, *_with_their_lines(first_problems, batch)], key=_file_and_line)
    raise InsightError(
        f"{logs.name_of(source)}, line {record.line}: {record.cause}. From there on most records are malformed, so the "
        f"reading stopped after {malformed:,} of them. Fix the log or export it again, or set max_malformed_share to "
        f"{_JUNK_SHARE} or more to read on."
    )


def _doubts(db: Database, records: str, batch: _Batch) -> list[Doubt]:
    doubted = f"{records} and doubt is not null and skip_reason is null"
    causes = f"select position, unnest(split_fields(doubt)) as cause from {doubted}"
    counts = f"select cause, count(*), min(position) from ({causes}) group by 1 order by 3, 1"
    doubts = []
    for cause, count, first in db.rows(counts):
        chunk_number, index = divmod(first, _POSITIONS_PER_CHUNK)
        chunk = batch.chunks[chunk_number]
        doubts.append(Doubt(cause, count, chunk.source, chunk.line_numbers[index]))
    return doubts


def _insert(db: Database, batch: _Batch) -> None:
    steps = batch.queries.steps
    is_not_step = "true"
    if steps:
        is_not_step = f"not ({steps.condition})"
        lines = _lines_clause(batch, steps.condition, db.threads)
        batch.skipped["step"] = db.value(f"insert into steps {lines} select {STEP_COLUMN_LIST} from ({steps.query})")
    lines = _lines_clause(batch, is_not_step, db.threads)
    db.run(f"insert into runs by name {lines} from ({batch.queries.records})")


def _lines_clause(batch: _Batch, condition: str, threads: int) -> str:
    """Make the `with` clause that gives a reader's query its table `lines`."""
    paths = [quoted(chunk.path) for chunk in batch.chunks.values()]
    # DuckDB gives each read_text one thread, so the files are dealt out among several.
    shares = [f"from read_text([{', '.join(paths[thread::threads])}])" for thread in range(min(threads, len(paths)))]
    return f"""
        with chunks as (
            select parse_filename(filename)::bigint as chunk_number, string_split(content, chr(10)) as texts
            from ({" union all ".join(shares)})
        ),
        all_lines as (
            select chunk_number * {_POSITIONS_PER_CHUNK} + generate_subscripts(texts, 1) - 1 as position,
                unnest(texts) as text
            from chunks
        ),
        lines as (from all_lines where text <> '' and {condition})
    """


def _with_their_lines(problems: list[tuple[int, str]], batch: _Batch) -> Iterator[tuple[Source, Rejected]]:
    """Give each problem with its line. They come in order of position, so each chunk is read once."""
    open_chunk = None
    lines: list[bytes] = []
    for position, problem in problems:
        chunk_number, index = divmod(position, _POSITIONS_PER_CHUNK)
        chunk = batch.chunks[chunk_number]
        if chunk is not open_chunk:
            open_chunk = chunk
            lines = chunk.path.read_bytes().split(b"\n")
        yield chunk.source, Rejected(chunk.line_numbers[index], problem, lines[index])
