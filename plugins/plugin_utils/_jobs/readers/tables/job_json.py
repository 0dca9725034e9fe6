"""A table of jobs as JSON objects."""

import re
from collections.abc import Iterator

from ...._common.errors import InsightError
from ...schema import RUN_COLUMNS
from ...sources import Source
from ..base import Reading, ReadOptions, Record, Rejected, as_fields
from ..json_records import below_banner, json_records, starts_as_json
from .field_map import EXAMPLE, FieldMap, load_field_map
from .header import NAMES_OF_RUNS, Header, map_of_runs, refuse_lacking_fields
from .job_fields import FIELDS, lacking_fields, needless_fields
from .reading import table_reading, warn_of_absent_fields

# A wrong key for one of these changes the cost. For any other, it only loses a detail.
_NEEDED_FOR_COST = (
    *("job_id", "num_cores", "cores_per_host", "core_time", "max_mem_gb", "num_hosts"),
    *("start_time", "finish_time", "run_time"),
)
# These decide how the others are read, so they count only if they occur near the start. Any other may be rare.
_DECIDING_FIELDS = ("job_id", "num_cores", "cores_per_host", "core_time", "num_hosts", "start_time", "wait_time")


def recognises(head: str) -> bool:
    """Take any JSON, since the schedulers' own readers have been asked first."""
    return starts_as_json(head)


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each object."""
    given_map = load_field_map(options.field_map)
    is_of_runs = not given_map.columns and all(_has_key(head, name) for name in NAMES_OF_RUNS)
    if is_of_runs:
        field_map = map_of_runs(list(RUN_COLUMNS))
    elif lacking_fields(set(given_map.columns)):
        field_map = FieldMap(_own_keys(source, head, given_map) | given_map.columns, given_map.units)
    else:
        field_map = given_map
    keys = dict(field_map.columns)
    for name in needless_fields(set(keys)):
        keys.pop(name, None)
    header = Header({name: index for index, name in enumerate(keys)}, field_map.units, is_of_runs)

    array_key = None
    if re.match(r'\s*\{\s*"jobs"\s*:\s*\[', below_banner(head)):
        array_key = "jobs"
    return table_reading(source, header, lambda: _records(source, array_key, keys, given_map), options)


def _has_key(head: str, name: str) -> bool:
    return f'"{name}"' in head


def _own_keys(source: Source, head: str, given_map: FieldMap) -> dict[str, str]:
    """The fields that are under their own names."""
    seen_fields = {name for name in FIELDS if _has_key(head, name)}
    if "start_time" in seen_fields:  # The first jobs may not have ended.
        seen_fields.add("finish_time")
    if not given_map.columns and lacking_fields(seen_fields):
        raise InsightError(f"{source}, line 1: this JSON is not from a known scheduler. Give field_map, {EXAMPLE}")
    refuse_lacking_fields(f"{source}: field_map", seen_fields.union(given_map.columns))
    fields = seen_fields
    if "start_time" in seen_fields:
        fields = seen_fields.union(FIELDS).difference(set(_DECIDING_FIELDS) - seen_fields)
    return {name: name for name in FIELDS if name in fields and name not in given_map.columns.values()}


def _records(
    source: Source, array_key: str | None, keys: dict[str, str], given_map: FieldMap
) -> Iterator[Record | Rejected]:
    wanted_keys = list(keys.values())
    id_key = keys.get("job_id")
    seen_keys: set[str] = set()
    for line_number, job in json_records(source, array_key):
        if not isinstance(job, dict) or (id_key and id_key not in job):
            yield Rejected(line_number, "it is not an object with the job id's key", str(job).encode(errors="replace"))
            continue
        if not seen_keys.issuperset(job):
            seen_keys.update(job.keys() & wanted_keys)
        yield Record(line_number, as_fields(job, wanted_keys))

    for name, key in given_map.columns.items():
        if key in seen_keys or name not in keys:
            continue
        message = f"{source}: no job has the key {key!r}, which field_map gives for {name}. Correct field_map."
        if name in _NEEDED_FOR_COST:
            raise InsightError(message)
        source.warn(message)
    warn_of_absent_fields(source, [name for name, key in keys.items() if key in seen_keys])
