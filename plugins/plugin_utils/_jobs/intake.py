"""Passes every record of every source through its reader, into the tables `raw_runs` and `steps`."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .database import Database, quoted
from .malformed import MalformedLog
from .readers import read
from .readers.base import ReadOptions, Rejected
from .sources import Chunk, Source
from .table import RAW_RUNS_TABLE, STEPS_TABLE, checked_records

_BATCH_BYTES = 32 * 2**20
_BATCH_CHUNKS = 500
_Loaded = tuple[dict[str, int], list[tuple[Source, Rejected]]]


@dataclass
class _Batch:
    """Chunks that one query reads, so that thousands of small files do not cost a query each."""

    query: str
    chunks: list[tuple[Source, Chunk, Path]] = field(default_factory=list)
    rejected: list[tuple[Source, Rejected]] = field(default_factory=list)
    size: int = 0

    @property
    def is_full(self) -> bool:
        return self.size >= _BATCH_BYTES or len(self.chunks) + len(self.rejected) / 100 >= _BATCH_CHUNKS


def load_records(
    db: Database,
    sources: Iterable[Source],
    options: ReadOptions,
    malformed: MalformedLog,
    progress: Callable[[int, Source], None],
) -> Counter[str]:
    """Returns how many records there were of each kind: `run`, or a reason to skip them."""
    db.run(RAW_RUNS_TABLE + STEPS_TABLE)
    kinds: Counter[str] = Counter()
    loading: deque[Future[_Loaded]] = deque()

    def finish_oldest() -> None:
        counts, rejected = loading.popleft().result()
        kinds.update(counts, malformed=len(rejected))
        for source, record in sorted(rejected, key=lambda each: (each[0].path, each[1].line)):
            malformed.add(source, record)

    # DuckDB gives a batch one thread, so it parses several at once, while Python decompresses the next.
    with ThreadPoolExecutor(db.threads) as executor:
        for batch in _batches(db.scratch, sources, options):
            if len(loading) > db.threads:
                finish_oldest()
            if batch.chunks:
                progress(kinds.total(), batch.chunks[0][0])
            loading.append(executor.submit(_load, db, batch))
        while loading:
            finish_oldest()
    return kinds


def _batches(scratch: Path, sources: Iterable[Source], options: ReadOptions) -> Iterator[_Batch]:
    batch, written = None, 0
    for source in sources:
        reading = read(source, options)
        if reading is None:
            continue
        query = checked_records(reading, source)
        for piece in reading.pieces:
            if batch is None or batch.is_full or batch.query != query:
                if batch:
                    yield batch
                batch = _Batch(query)
            if isinstance(piece, Rejected):
                batch.rejected.append((source, piece))
            else:
                written += 1
                path = scratch / f"{written:09}"
                path.write_bytes(piece.text)
                batch.chunks.append((source, piece, path))
                batch.size += len(piece.text)
    if batch:
        yield batch


def _load(shared: Database, batch: _Batch) -> _Loaded:
    """The count of each kind of record but the malformed, and those."""
    if not batch.chunks:
        return {}, batch.rejected
    paths = [path for _, _, path in batch.chunks]
    with shared.for_thread() as db:
        db.run(f"""
            create temporary table records as
            with files as (
                select filename[-9:]::bigint as chunk, string_split(content, chr(10)) as texts
                from read_text([{", ".join(map(quoted, paths))}])
            ), lines as (
                from (
                    select (chunk << 32) + generate_subscripts(texts, 1) - 1 as position, unnest(texts) as text
                    from files
                )
                where text <> ''
            )
            from ({batch.query});
            insert into raw_runs by name select * exclude (kind, problem, step) from records where kind = 'run';
            insert into steps by name
                select cluster, id, step, host, started, cpu_seconds, peak_memory_bytes from records
                where kind = 'step' and coalesce(cpu_seconds, peak_memory_bytes) is not null;
        """)
        for path in paths:
            path.unlink()
        counts = dict(db.rows("select kind, count(*) from records where kind <> 'malformed' group by kind"))
        return counts, [*batch.rejected, *_rejected_by_query(db, batch)]


def _rejected_by_query(db: Database, batch: _Batch) -> Iterator[tuple[Source, Rejected]]:
    chunks = {int(path.name): (source, chunk) for source, chunk, path in batch.chunks}
    split: dict[int, list[bytes]] = {}
    for position, cause in db.rows("select position, problem from records where kind = 'malformed' order by 1"):
        key, index = divmod(position, 2**32)
        source, chunk = chunks[key]
        if key not in split:
            split = {key: chunk.text.split(b"\n")}
        yield source, Rejected(chunk.line_numbers[index], cause, split[key][index])
