"""A table of jobs as Parquet. A row's number stands for its line."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import duckdb

from ...._common.errors import InsightError
from ...database import quoted
from ...sources import PARQUET_MAGIC, Source
from ..base import Reading, ReadOptions, Record
from .job_fields import Header, load_field_map, read_header
from .reading import table_reading, warn_of_absent_fields

_ROWS_AT_ONCE = 10_000
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "threads": 1,
    "memory_limit": "500MB",
    "temp_directory": "",
}


def recognises(head: str) -> bool:
    """Look for the mark that the file starts with."""
    return head == PARQUET_MAGIC


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each row."""
    with _opened(source) as connection:
        columns = connection.execute("describe jobs").fetchall()
    header = read_header(str(source), [column[0] for column in columns], load_field_map(options.field_map))
    warn_of_absent_fields(source, header.fields)
    return table_reading(source, header, lambda: _records(source, header), options)


def _records(source: Source, header: Header) -> Iterator[Record]:
    texts = [f"coalesce(#{index + 1}::varchar, '')" for index in header.indexes.values()]
    with _opened(source) as connection:
        connection.execute(f"select {', '.join(texts)} from jobs")
        batches = iter(lambda: connection.fetchmany(_ROWS_AT_ONCE), [])
        for row_number, row in enumerate(chain.from_iterable(batches), start=1):
            yield Record(row_number, list(row))


@contextmanager
def _opened(source: Source) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open a connection in which the file is the view `jobs`."""
    path = quoted(glob.escape(str(source.path)))  # DuckDB takes every path as a glob.
    try:
        with duckdb.connect(config=_SETTINGS) as connection:
            connection.execute("set timezone = 'UTC'; set enable_progress_bar = false")
            connection.execute(f"create view jobs as from read_parquet({path}, hive_partitioning = false)")
            yield connection
    except (duckdb.Error, UnicodeError) as error:
        cause = str(error).splitlines()[0]
        raise InsightError(f"{source}: this cannot be read as Parquet ({cause}). Copy or export it again.") from None
