"""The job fields of a table, and how field_map or a header says in which columns they are.

Most have the names of the HPC Cost Simulator's job record.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...._common.documents import read_json, read_yaml
from ...._common.errors import InsightError
from ...schema import RUN_COLUMNS

TEXTS = ("job_id", "cluster", "name", "user", "project", "queue", "qos", "state", "gpu_model", "node_list")
EXIT_CODES = ("exit_code", "exit_status")
COUNTS = ("num_cores", "cores_per_host", "num_hosts", "num_gpus")
SIZES = ("max_mem_gb", "peak_mem_gb")  # These are the request and the use of the whole job.
AS_IN_RUNS = ("billing", "energy_joules", "gpu_shards", "gpu_mps", "gpu_memory_bytes", "most_tasks", "unsized_nodes")
NUMBERS = (*COUNTS, *SIZES, "gpu_utilization", *AS_IN_RUNS)
INSTANTS = ("submit_time", "eligible_time", "start_time", "finish_time")
DURATIONS = (
    *("run_time", "wait_time", "ineligible_pend_time", "time_limit"),
    *("core_time", "cpu_time", "ru_utime", "ru_stime"),
)
FIELDS = (*TEXTS, *EXIT_CODES, *NUMBERS, *INSTANTS, *DURATIONS)

# The bytes, seconds or share in each unit. A unit such as h:mm says what a duration with one colon is.
SIZE_UNITS = {"b": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30, "tb": 2**40}
DURATION_UNITS = {
    "nanoseconds": 1e-9,
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "days": 86400,
    "h:mm": 3600,
    "mm:ss": 1,
}
SHARE_UNITS = {"share": 1, "percent": 0.01}

# The job field of each column of the table of runs that has another name.
FIELD_OF_RUN_COLUMN = {
    "id": "job_id",
    "submitted": "submit_time",
    "eligible": "eligible_time",
    "started": "start_time",
    "ended": "finish_time",
    "run_seconds": "run_time",
    "nodes": "num_hosts",
    "cores": "num_cores",
    "gpus": "num_gpus",
    "requested_memory_bytes": "max_mem_gb",
    "requested_seconds": "time_limit",
    "cpu_seconds": "cpu_time",
    "peak_memory_bytes": "peak_mem_gb",
}
EXAMPLE = 'such as {"job_id": "Id", "num_cores": "ncpus", "max_mem_gb": {"mem": {"units": "mb"}}, ...}'
# The HPC Cost Simulator's maps may have these too.
_UNUSED_FIELD = re.compile(r"ru_\w+|requeue_time|licenses|resource_request")
_UNIT_SPELLINGS = {"bytes": "b", "kib": "kb", "mib": "mb", "gib": "gb", "tib": "tb", "%": "percent", "hh:mm": "h:mm"}
_UNIT_SPELLINGS |= {"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "s": "seconds", "sec": "seconds"}
_UNIT_SPELLINGS |= {"min": "minutes", "h": "hours", "d": "days"}
# A row with three of these names is a header.
USUAL_NAMES = frozenset(
    ("job_id", "num_cores", "max_mem_gb", "num_hosts", "submit_time", "start_time", "finish_time", "run_time")
)
NAMES_OF_RUNS = {"id", "started", "cores", "run_seconds"}
_UNITS_OF_RUNS = {"max_mem_gb": "b", "peak_mem_gb": "b", "run_time": "seconds"}
_LONGEST_NAME = 200


def lacking_fields(fields: set[str]) -> list[str]:
    """List what a table with these fields still needs, to give each job's cores and times."""
    lacking = []
    if fields.isdisjoint({"num_cores", "core_time"}) and not fields >= {"cores_per_host", "num_hosts"}:
        lacking.append("num_cores")
    if "start_time" not in fields and not _start_follows(fields):
        lacking.append("start_time")
    if fields.isdisjoint({"finish_time", "run_time"}):
        lacking.append("finish_time or run_time")
    return lacking


def needless_fields(fields: set[str]) -> set[str]:
    """Give those of the fields that only stand in for another of them."""
    needless = set()
    if "num_cores" in fields:
        needless |= {"cores_per_host", "core_time"}
    if "start_time" in fields or fields >= {"finish_time", "run_time"}:
        needless.add("wait_time")
    return needless


def _start_follows(fields: set[str]) -> bool:
    if fields >= {"submit_time", "wait_time"}:
        return True
    return "run_time" in fields and not fields.isdisjoint({"finish_time", "submit_time"})


@dataclass
class FieldMap:
    """The column of each job field, and the units that were given."""

    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)


def load_field_map(option: Mapping[str, Any] | str | None) -> FieldMap:
    """Check the option, which is the map itself or the path of a file that holds it."""
    if not option:
        return FieldMap()
    if not isinstance(option, str):
        return _checked("field_map", option)
    if option.endswith((".yml", ".yaml")):
        return _checked(option, read_yaml(option))
    return _checked(option, read_json(option))


def _checked(where: str, entries: object) -> FieldMap:
    if not isinstance(entries, Mapping):
        raise InsightError(f"{where}: this is not a map from job fields to columns or keys, {EXAMPLE}")
    field_map = FieldMap()
    for written_name, column in entries.items():
        name = str(written_name).strip().lower()
        if name not in FIELDS:
            if _UNUSED_FIELD.fullmatch(name):
                continue
            raise InsightError(f"{where}: {name!r} is not a job field. Use {', '.join(FIELDS)}.")
        if isinstance(column, Mapping) and len(column) == 1:
            column, unit = next(iter(column.items()))
            field_map.units[name] = _checked_unit(where, name, unit)
        if not isinstance(column, str):
            raise InsightError(f"{where}: {name} must name one column or key, {EXAMPLE}")
        field_map.columns[name] = column
    return field_map


def _checked_unit(where: str, name: str, written_unit: object) -> str:
    """Check a unit, which is written as mb or as {units: mb}."""
    known_units: Mapping[str, float]
    if name in SIZES:
        known_units = SIZE_UNITS
    elif name in DURATIONS:
        known_units = DURATION_UNITS
    elif name == "gpu_utilization":
        known_units = SHARE_UNITS
    else:
        raise InsightError(f"{where}: {name} takes no unit. Give only the name of its column or key.")
    if isinstance(written_unit, Mapping):
        written_unit = written_unit.get("units")
    unit = str(written_unit).lower()
    unit = _UNIT_SPELLINGS.get(unit, unit)
    if unit not in known_units:
        raise InsightError(f"{where}: {written_unit!r} is not a unit of {name}. Use {', '.join(known_units)}.")
    return unit


@dataclass(frozen=True)
class Header:
    """The column of each job field that a table has, counted from 0, in the order of FIELDS."""

    indexes: dict[str, int]
    units: dict[str, str] = field(default_factory=dict)
    is_of_runs: bool = False  # It has the columns of the table of runs, as jobs.parquet does.

    @property
    def fields(self) -> list[str]:
        """List the job fields that the table has."""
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


def read_header(where: str, cells: Sequence[str], field_map: FieldMap) -> Header:
    """Find each field by the map, or else by its own name. `where` is what an error calls the header."""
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
                f"{where}: there is no column {field_map.columns[name]!r}, which field_map gives for {name}. "
                "Correct field_map."
            )
    for name in own_fields - set(columns.values()):
        columns.setdefault(name, name)
    refuse_lacking_fields(f"{where}: the header", set(columns))

    indexes = {}
    for name in FIELDS:
        if name in columns and name not in needless_fields(set(columns)):
            if names.count(columns[name]) > 1:
                raise InsightError(f"{where}: the header has {columns[name]} twice. Remove or rename one.")
            indexes[name] = names.index(columns[name])
    return Header(indexes, field_map.units, is_of_runs)


def map_of_runs(names: Sequence[str]) -> FieldMap:
    """Give the map for a table with these columns of the table of runs."""
    columns = {FIELD_OF_RUN_COLUMN.get(name, name): name for name in RUN_COLUMNS if name in names}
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
    """Say whether the map gives a unit for one of these columns, or names one and is incomplete without the rest."""
    is_partial = bool(lacking_fields(set(field_map.columns)))
    for name, column in field_map.columns.items():
        if _plain_name(column) in names and (is_partial or name in field_map.units):
            return True
    return False


def _plain_name(cell: str) -> str:
    """Give job_id for Job ID."""
    return re.sub(r"[\s-]+", "_", cell[:_LONGEST_NAME].strip().lower())
