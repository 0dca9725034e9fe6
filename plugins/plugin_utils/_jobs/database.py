"""A scratch DuckDB database that spills to disk, so that a history of any length fits in memory."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from .._common.errors import InsightError

# With these, the whole process stays under 2 GiB on any machine. More threads would wait for Python's reading.
_MEMORY_LIMIT = "1400MB"
_MAX_THREADS = 4


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path, threads: int) -> None:
        self.connection = connection
        self.scratch = scratch
        self.threads = threads

    @contextmanager
    def for_thread(self) -> Iterator["Database"]:
        """The same tables, and temporary ones of its own."""
        with self.connection.cursor() as cursor:
            yield Database(cursor, self.scratch, self.threads)

    def run(self, sql: str, *parameters: object) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, parameters or None)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        return self.run(sql, *parameters).fetchall()

    def value(self, sql: str, *parameters: object) -> Any:
        return self.rows(sql, *parameters)[0][0]

    def records(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        result = self.run(sql, *parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def stream(self, sql: str) -> Iterator[Any]:
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            while batch := cursor.fetchmany(10_000):
                yield from batch

    def known_zone(self, name: str) -> str:
        if name != "UTC" and not self.value(
            "select count(*) from pg_timezone_names() where lower(name) = lower(?)", name
        ):
            raise InsightError(f"timezone {name!r} is not known. Give a name such as Europe/Berlin, or UTC.")
        return name

    def save_parquet(self, sql: str, path: Path) -> None:
        # The low limit gives up early on dictionaries of ids and times.
        options = "format parquet, dictionary_size_limit 2048, use_tmp_file false"
        with self.connection.cursor() as cursor:
            cursor.execute(f"copy ({sql}) to {quoted(path)} ({options})")

    def load(self, table: str, columns: dict[str, str], rows: Any) -> None:
        """Make a table from rows of numbers and plain names. A file is far quicker than parameters."""
        path = self.scratch / f"{table}.csv"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(",".join(map(str, row)) + "\n" for row in rows)
        self.run(f"create or replace table {table} ({', '.join(map(' '.join, columns.items()))})")
        if path.stat().st_size:
            self.run(f"copy {table} from {quoted(path)} (format csv, header false, auto_detect false, null 'None')")
        path.unlink()


def quoted(value: object) -> str:
    """An SQL literal that holds text, or null."""
    if value is None:
        return "null::varchar"
    return "'" + str(value).encode(errors="replace").decode().replace("\0", "").replace("'", "''") + "'"


@contextmanager
def open_database() -> Iterator[Database]:
    """Open it inside the task: a connection made before Ansible forks kills the worker."""
    with tempfile.TemporaryDirectory(prefix="hpc-insight-") as scratch:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = min(cores, _MAX_THREADS)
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
            raise InsightError(
                f"{str(error).splitlines()[0]}. Check the free space and memory, or set TMPDIR to a larger disk."
            ) from None
