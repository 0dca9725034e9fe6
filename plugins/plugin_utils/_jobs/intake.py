"""Passes every record of every source through its reader, into the tables `runs` and `steps`."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .database import Database, quoted
from .malformed import MalformedLog
from .readers import read
from .readers.base import ReadOptions, Rejected, StepLines
from .sources import Source
from .table import RUNS_TABLE, STEP_COLUMNS, STEPS_TABLE, checked_records

# Planning a batch's queries takes as long as parsing 4 MiB. Batches grow, so that DuckDB can start early.
_FIRST_BATCH_BYTES, _BATCH_BYTES = 7 * 2**20, 96 * 2**20
_BATCHES_AT_ONCE = 2
_BATCH_CHUNKS = 500
_Rejects = list[tuple[Source, Rejected]]


class _Spooled(NamedTuple):
    """A chunk in a file, whose name is its number. A record's position is that number and its place in the chunk."""

    source: Source
    line_numbers: Sequence[int]
    path: Path


@dataclass
class _Batch:
    """Chunks that one query reads, so that thousands of small files do not cost a query each."""

    query: str
    steps: StepLines | None
    capacity: int
    chunks: dict[int, _Spooled] = field(default_factory=dict)
    rejected: _Rejects = field(default_factory=list)
    size: int = 0

    @property
    def is_full(self) -> bool:
        return self.size >= self.capacity or len(self.chunks) + len(self.rejected) / 100 >= _BATCH_CHUNKS


def load_records(
    db: Database,
    sources: Iterable[Source],
    options: ReadOptions,
    malformed: MalformedLog,
    progress: Callable[[int, Source], None],
) -> Counter[str]:
    """Returns how many records there were of each kind: `run`, or a reason to skip them."""
    db.run(RUNS_TABLE + STEPS_TABLE)
    kinds: Counter[str] = Counter()
    passed = 0
    loading: deque[Future[tuple[Counter[str], _Rejects]]] = deque()

    def finish_oldest() -> None:
        counts, rejected = loading.popleft().result()
        kinds.update(counts)
        for source, record in sorted(rejected, key=lambda each: (each[0].path, each[1].line)):
            malformed.add(source, record)

    # While DuckDB parses one batch and plans another, Python decompresses the next.
    with ThreadPoolExecutor(_BATCHES_AT_ONCE) as executor:
        for batch in _batches(db.scratch, sources, options):
            if len(loading) >= _BATCHES_AT_ONCE:
                finish_oldest()
            if batch.chunks:
                progress(passed, batch.chunks[min(batch.chunks)].source)
            passed += sum(len(chunk.line_numbers) for chunk in batch.chunks.values())
            loading.append(executor.submit(_load, db, batch))
        while loading:
            finish_oldest()
    db.run(f"""
        insert into steps select {STEP_COLUMNS} from runs where kind = 'step';
        delete from runs where kind is not null;
    """)
    return kinds


def _batches(scratch: Path, sources: Iterable[Source], options: ReadOptions) -> Iterator[_Batch]:
    batch, written, total = None, 0, 0
    for source in sources:
        reading = read(source, options)
        if reading is None:
            continue
        query = checked_records(reading.query, source)
        steps = reading.steps and reading.steps._replace(query=checked_records(reading.steps.query, source))
        for piece in reading.pieces:
            if batch is None or batch.is_full or batch.query != query:
                if batch:
                    yield batch
                batch = _Batch(query, steps, min(max(2 * total, _FIRST_BATCH_BYTES), _BATCH_BYTES))
            if isinstance(piece, Rejected):
                batch.rejected.append((source, piece))
            else:
                written += 1
                path = scratch / f"{written:09}"
                path.write_bytes(piece.text)
                batch.chunks[written] = _Spooled(source, piece.line_numbers, path)
                batch.size += len(piece.text)
                total += len(piece.text)
    if batch:
        yield batch


def _load(shared: Database, batch: _Batch) -> tuple[Counter[str], _Rejects]:
    kinds = Counter(malformed=len(batch.rejected))
    if not batch.chunks:
        return kinds, batch.rejected
    own = f"runs where position between {min(batch.chunks) << 32} and {((max(batch.chunks) + 1) << 32) - 1}"
    with shared.for_thread() as db:
        if batch.steps:
            steps = f"{_lines(batch, batch.steps.condition, db.threads)} from ({batch.steps.query})"
            kinds["step"] = db.value(f"insert into steps select {STEP_COLUMNS} from ({steps})")
        is_other = f"not ({batch.steps.condition})" if batch.steps else "true"
        others = f"{_lines(batch, is_other, db.threads)} from ({batch.query})"
        db.run(f"insert into runs by name select * replace (nullif(kind, 'run') as kind) from ({others})")
        kinds.update(dict(db.rows(f"select coalesce(kind, 'run'), count(*) from {own} group by 1")))
        faults = db.rows(f"select position, problem from {own} and kind = 'malformed' order by 1")
    rejected = [*batch.rejected, *_with_their_lines(faults, batch)]
    for chunk in batch.chunks.values():
        chunk.path.unlink()
    return kinds, rejected


def _lines(batch: _Batch, condition: str, threads: int) -> str:
    """The `with` clause that a reader's query needs. DuckDB gives each read_text one thread."""
    paths = [quoted(chunk.path) for chunk in batch.chunks.values()]
    shares = (f"from read_text([{', '.join(paths[first::threads])}])" for first in range(min(threads, len(paths))))
    return f"""
        with files as (
            select filename[-9:]::bigint as chunk, string_split(content, chr(10)) as texts
            from ({" union all ".join(shares)})
        ), lines as (
            from (
                select (chunk << 32) + generate_subscripts(texts, 1) - 1 as position, unnest(texts) as text from files
            )
            where text <> '' and {condition}
        )
    """


def _with_their_lines(faults: list[tuple[int, str]], batch: _Batch) -> Iterator[tuple[Source, Rejected]]:
    split: dict[int, list[bytes]] = {}
    for position, cause in faults:
        number, index = divmod(position, 2**32)
        source, line_numbers, path = batch.chunks[number]
        if number not in split:
            split = {number: path.read_bytes().split(b"\n")}
        yield source, Rejected(line_numbers[index], cause, split[number][index])
