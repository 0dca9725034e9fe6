"""A scratch DuckDB database that spills to disk, so that a history of any length fits in memory."""

import json
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import duckdb
from numpy.typing import NDArray

from .._common.errors import InsightError

Row = dict[str, Any]
Column = NDArray[Any]
# With these, the whole process stays under 2 GiB on any machine. More threads would wait for Python's reading.
_MEMORY_LIMIT = "1100MB"
_MAX_THREADS = 4
_name_numbers = count(1)


class Database:
    """Tables that any thread may query, and a folder for scratch files."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path, threads: int) -> None:
        self._first_connection = connection
        self._of_thread = threading.local()
        self.scratch = scratch
        self.threads = threads

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """Return the calling thread's own connection, since a connection holds one result at a time."""
        if not hasattr(self._of_thread, "connection"):
            self._of_thread.connection = self._first_connection.cursor()
        connection: duckdb.DuckDBPyConnection = self._of_thread.connection
        return connection

    def run(self, sql: str, *parameters: object) -> duckdb.DuckDBPyConnection:
        """Run one or more statements."""
        return self.connection.execute(sql, parameters or None)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        """Return a query's rows as tuples."""
        return self.run(sql, *parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        """Return the one value that a query gives."""
        return self.rows(sql, *parameters)[0][0]

    def records(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        """Return a query's rows as dictionaries."""
        result = self.run(sql, *parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def stream(self, sql: str) -> Iterator[Any]:
        """Give a query's rows, without holding them all in memory."""
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            for batch in iter(lambda: cursor.fetchmany(10_000), []):
                yield from batch

    def new_view(self, label: str, sql: str) -> str:
        """Make a view, and return its name, which nothing else has."""
        name = _unique_name(label)
        self.run(f"create view {name} as {sql}")
        return name

    def new_table(self, label: str, sql: str) -> str:
        """Keep a query's rows in a table, and return its name, which nothing else has."""
        name = _unique_name(label)
        self.run(f"create table {name} as {sql}")
        return name

    def load(self, label: str, column_types: Mapping[str, str], rows: Iterable[Iterable[object]]) -> str:
        """Make a table from rows of numbers and plain names, and return its name."""
        name = _unique_name(label)
        columns = ", ".join(map(" ".join, column_types.items()))
        self.run(f"create table {name} ({columns})")
        # A file is far quicker than parameters.
        path = self.scratch / f"{name}.csv"
        with path.open("w", encoding="utf-8") as file:
            for row in rows:
                file.write(",".join(map(str, row)) + "\n")
        if path.stat().st_size:
            self.run(f"copy {name} from {quoted(path)} (format csv, header false, auto_detect false, null 'None')")
        path.unlink()
        return name

    def load_texts(self, label: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        """Make a table of texts, which may be any of a user's, and return its name."""
        texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
        selected = ", ".join(f"cells[{number}] as {name}" for number, name in enumerate(columns, start=1))
        cells = f"select unnest(from_json({quoted(json.dumps(texts))}, '[[\"varchar\"]]')) as cells"
        return self.new_table(label, f"select {selected} from ({cells})")

    def load_columns(self, label: str, columns: Mapping[str, Any]) -> str:
        """Make a table from NumPy arrays of numbers, and return its name."""
        self.connection.register("arrays", dict(columns))
        name = self.new_table(label, "from arrays")
        self.connection.unregister("arrays")
        return name

    def known_zone(self, name: str) -> str:
        """Return the name of a time zone in its own letter case, or refuse it if it is none."""
        if name == "UTC":
            return name
        for (known,) in self.rows("select name from pg_timezone_names() where lower(name) = lower(?)", name):
            return str(known)
        raise InsightError(f"timezone {name!r} is not known. Give a name such as Europe/Berlin, or UTC.")

    def save_parquet(self, sql: str, path: Path, metadata: Mapping[str, str] | None = None) -> None:
        """Write a query's rows to a Parquet file."""
        # The low limit gives up early on dictionaries of ids and times.
        options = "format parquet, dictionary_size_limit 2048, use_tmp_file false"
        if metadata:
            pairs = ", ".join(f"{key}: {quoted(text)}" for key, text in metadata.items())
            options += f", kv_metadata {{{pairs}}}"
        self.run(f"copy ({sql}) to {quoted(path)} ({options})")


@dataclass(frozen=True)
class Query:
    """Rows that are fetched whenever they are gone through, since there may be too many to keep."""

    db: Database
    sql: str

    def __len__(self) -> int:
        return int(self.db.value(f"select count(*) from ({self.sql})"))

    def __iter__(self) -> Iterator[Row]:
        names = [name for name, *_ in self.db.rows(f"describe {self.sql}")]
        return (dict(zip(names, row, strict=True)) for row in self.db.stream(self.sql))


def quoted(value: object) -> str:
    """Make an SQL literal that holds text, or null."""
    if value is None:
        return "null::varchar"
    text = str(value).encode(errors="replace").decode().replace("\0", "")
    return "'" + text.replace("'", "''") + "'"


def _unique_name(label: str) -> str:
    return f"{label}_{next(_name_numbers)}"


@contextmanager
def open_database() -> Iterator[Database]:
    """Open a database. Do so inside the task, since a connection made before Ansible forks kills the worker."""
    threads = min(_usable_cores(), _MAX_THREADS)
    with tempfile.TemporaryDirectory(prefix="hpc-insight-") as scratch:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "temp_directory": os.path.join(scratch, "spill"),
            "threads": threads,
            "preserve_insertion_order": False,  # Only `order by` gives an order.
            "checkpoint_threshold": "1TB",  # A checkpoint would compress tables that are about to be thrown away.
            "memory_limit": _MEMORY_LIMIT,
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("set global timezone = 'UTC'; set enable_progress_bar = false")
                connection.execute(Path(__file__).with_name("macros.sql").read_text(encoding="utf-8"))
                yield Database(connection, Path(scratch), threads)
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            cause = str(error).splitlines()[0]
            raise InsightError(f"{cause}. Check the free space and memory, or set TMPDIR to a larger disk.") from None


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # Only Linux has it.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
