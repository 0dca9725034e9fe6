"""Finds the job fields among the columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...._common.errors import InsightError
from ...schema import RUN_COLUMNS
from .field_map import EXAMPLE, FieldMap
from .job_fields import FIELD_OF_RUN_COLUMN, FIELDS, lacking_fields, needless_fields

# A row with three of these names is a header.
USUAL_NAMES = frozenset(
    ("job_id", "num_cores", "max_mem_gb", "num_hosts", "submit_time", "start_time", "finish_time", "run_time")
)
NAMES_OF_RUNS = {"id", "started", "cores", "run_seconds"}
_UNITS_OF_RUNS = {"max_mem_gb": "b", "peak_mem_gb": "b", "run_time": "seconds"}
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Header:
    """The column of each job field that a table has, counted from 0, in the order of FIELDS."""

    indexes: dict[str, int]
    units: dict[str, str] = field(default_factory=dict)
    is_of_runs: bool = False  # It has the columns of the table of runs, as jobs.parquet does.

    @property
    def fields(self) -> list[str]:
        """The job fields that the table has."""
        return list(self.indexes)


def is_header(cells: Sequence[str], field_map: FieldMap) -> bool:
    """Say whether a row names the columns of a table of jobs, even if it lacks some."""
    names = set(map(_plain_name, cells))
    mapped_names = set(map(_plain_name, field_map.columns.values()))
    return len(names & (USUAL_NAMES | mapped_names)) >= 3 or names >= NAMES_OF_RUNS


def fits(cells: Sequence[str], field_map: FieldMap) -> bool:
    """Say whether a row has every column of the map."""
    names = set(map(_plain_name, cells))
    return bool(field_map.columns) and names.issuperset(map(_plain_name, field_map.columns.values()))


def read_header(place: str, cells: Sequence[str], field_map: FieldMap) -> Header:
    """Find each field by the map, or else by its own name. `place` is what an error calls the header."""
    names = list(map(_plain_name, cells))
    own_fields = set(names).intersection(FIELDS)
    is_of_runs = NAMES_OF_RUNS.issubset(names)
    if fits(cells, field_map):
        is_of_runs = False
    elif is_of_runs:
        field_map = map_of_runs(names)
    elif not lacking_fields(own_fields) and not _is_meant_for(field_map, names):
        field_map = FieldMap()  # The map is for other files.

    columns = {name: _plain_name(column) for name, column in field_map.columns.items()}
    for name, column in columns.items():
        if column not in names:
            raise InsightError(
                f"{place}: there is no column {field_map.columns[name]!r}, which field_map gives for {name}. "
                "Correct field_map."
            )
    for name in own_fields - set(columns.values()):
        columns.setdefault(name, name)
    refuse_lacking_fields(f"{place}: the header", set(columns))

    indexes = {}
    for name in FIELDS:
        if name in columns and name not in needless_fields(set(columns)):
            if names.count(columns[name]) > 1:
                raise InsightError(f"{place}: the header has {columns[name]} twice. Remove or rename one.")
            indexes[name] = names.index(columns[name])
    return Header(indexes, field_map.units, is_of_runs)


def map_of_runs(names: Sequence[str]) -> FieldMap:
    """Give the map for a table with these columns of the table of runs."""
    columns = {}
    for name in RUN_COLUMNS:
        if name in names:
            columns[FIELD_OF_RUN_COLUMN.get(name, name)] = name
    return FieldMap(columns, _UNITS_OF_RUNS)


def refuse_lacking_fields(subject: str, fields: set[str]) -> None:
    """Raise an error if these fields are not enough to read a job."""
    lacking = lacking_fields(fields)
    if lacking:
        raise InsightError(
            f"{subject} lacks {', '.join(lacking)}. If the table has them under other names, give those in "
            f"field_map, {EXAMPLE}"
        )


def _is_meant_for(field_map: FieldMap, names: Sequence[str]) -> bool:
    """Whether the map gives a unit for one of these columns, or names one and is not complete without the others."""
    is_partial = bool(lacking_fields(set(field_map.columns)))
    for name, column in field_map.columns.items():
        if _plain_name(column) in names and (is_partial or name in field_map.units):
            return True
    return False


def _plain_name(cell: str) -> str:
    """Give job_id for Job ID."""
    return re.sub(r"[\s-]+", "_", cell[:_LONGEST_NAME].strip().lower())
