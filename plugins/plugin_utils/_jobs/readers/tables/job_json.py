"""A table of jobs as JSON objects."""

import re
from collections.abc import Iterator

from ...._common.errors import InsightError
from ...schema import RUN_COLUMNS
from ...sources import Source
from ..base import Reading, ReadOptions, Record, Rejected, as_fields
from ..json_records import below_banner, json_records, starts_as_json
from .job_fields import (
    EXAMPLE,
    FIELDS,
    NAMES_OF_RUNS,
    FieldMap,
    Header,
    lacking_fields,
    load_field_map,
    map_of_runs,
    needless_fields,
    refuse_lacking_fields,
)
from .reading import table_reading, warn_of_absent_fields

# A wrong key for one of these changes the cost. For any other, it only loses a detail.
_NEEDED_FOR_COST = (
    *("job_id", "num_cores", "cores_per_host", "core_time", "max_mem_gb", "num_hosts"),
    *("start_time", "finish_time", "run_time"),
)
_KEYS_OF_CORES = frozenset(("num_cores", "cores_per_host", "core_time", "cores"))


def recognises(head: str) -> bool:
    """Take any JSON, since the schedulers' own readers have been asked first."""
    return starts_as_json(head)


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each object."""
    given_map = load_field_map(options.field_map)
    field_map = given_map
    is_of_runs = False
    if lacking_fields(set(given_map.columns)):
        keys_in_file = _keys_in_file(source, given_map)
        is_of_runs = keys_in_file >= NAMES_OF_RUNS
        field_map = _with_own_keys(source, given_map, keys_in_file)
    keys = dict(field_map.columns)
    for name in needless_fields(set(keys)):
        keys.pop(name, None)
    header = Header({name: index for index, name in enumerate(keys)}, field_map.units, is_of_runs)

    array_key = None
    if re.match(r'\s*\{\s*"jobs"\s*:\s*\[', below_banner(head)):
        array_key = "jobs"
    return table_reading(source, header, lambda: _records(source, array_key, keys, given_map), options)


def _keys_in_file(source: Source, given_map: FieldMap) -> set[str]:
    """Find the job fields and columns of runs that occur as keys. One such as num_gpus may first do so far down."""
    seen: set[str] = set()
    for block in source.blocks():
        key = _any_key_but(seen).search(block)
        while key:
            seen.add(key[1])
            key = _any_key_but(seen).search(block, key.end())
        if _KEYS_OF_CORES.isdisjoint([*seen, *given_map.columns]):
            break  # It is no table of jobs, and may be huge.
    return seen


def _any_key_but(seen: set[str]) -> re.Pattern[str]:
    names = "|".join(sorted({*FIELDS, *RUN_COLUMNS} - seen))
    return re.compile(rf'"({names})(?<!")"\s*:')  # With no names left, it matches nothing.


def _with_own_keys(source: Source, given_map: FieldMap, keys_in_file: set[str]) -> FieldMap:
    """Add to the map the fields that are under their own names."""
    if keys_in_file >= NAMES_OF_RUNS:
        return map_of_runs(list(keys_in_file))
    keys = {name: name for name in FIELDS if name in keys_in_file and name not in given_map.columns.values()}
    if not given_map.columns and lacking_fields(set(keys)):
        raise InsightError(f"{source}, line 1: this JSON is not from a known scheduler. Give field_map, {EXAMPLE}")
    keys |= given_map.columns
    refuse_lacking_fields(f"{source}: field_map", set(keys))
    return FieldMap(keys, given_map.units)


def _records(
    source: Source, array_key: str | None, keys: dict[str, str], given_map: FieldMap
) -> Iterator[Record | Rejected]:
    wanted_keys = list(keys.values())
    id_key = keys.get("job_id")
    unseen_keys = set(wanted_keys)
    for line_number, job in json_records(source, array_key):
        if not isinstance(job, dict) or (id_key and id_key not in job):
            yield Rejected(line_number, "it is not an object with the job id's key", str(job).encode(errors="replace"))
            continue
        if unseen_keys:
            unseen_keys.difference_update(job)
        yield Record(line_number, as_fields(job, wanted_keys))

    for name, key in given_map.columns.items():
        if key not in unseen_keys or name not in keys:
            continue
        message = f"{source}: no job has the key {key!r}, which field_map gives for {name}. Correct field_map."
        if name in _NEEDED_FOR_COST:
            raise InsightError(message)
        source.warn(message)
    warn_of_absent_fields(source, [name for name, key in keys.items() if key not in unseen_keys])
