"""Jobs as JSON objects, with the HPC Cost Simulator's map from job fields to their keys."""

import re
from collections.abc import Iterator

from ..._common.errors import InsightError
from ..sources import Source
from .base import Reading, ReadOptions, Record, Rejected, as_fields
from .field_map import EXAMPLE, FieldMap, load_field_map
from .job_fields import FIELDS, REQUIRED, job_pieces, job_query
from .json_records import is_json, json_records

# A wrong key for one of these changes the cost. For any other, it only loses a detail.
_NEEDED_FOR_COST = (*REQUIRED, "max_mem_gb", "num_hosts", "finish_time", "run_time")


def recognises(head: str) -> bool:
    """Take any JSON, since the schedulers' own readers have been asked first."""
    return is_json(head)


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each object."""
    if options.field_map:
        field_map = load_field_map(options.field_map)
    elif all(f'"{name}"' in head for name in REQUIRED):
        field_map = FieldMap({name: name for name in FIELDS})
    else:
        raise InsightError(
            f"{source}, line 1: this JSON is not from Slurm, Grid Engine or HTCondor. Give field_map, {EXAMPLE}"
        )
    array_key = None
    if re.match(r'\s*\{\s*"jobs"\s*:\s*\[', head):
        array_key = "jobs"

    def read_records() -> Iterator[Record | Rejected]:
        return _records(source, array_key, field_map, check_keys=bool(options.field_map))

    columns = list(field_map.keys)
    pieces = job_pieces(source, columns, read_records, options.date_order)
    return Reading(job_query(columns, source.timezone, field_map.memory_unit), pieces)


def _records(
    source: Source, array_key: str | None, field_map: FieldMap, check_keys: bool
) -> Iterator[Record | Rejected]:
    unseen_keys = set(field_map.keys.values())
    for line_number, job in json_records(source, array_key):
        if not isinstance(job, dict) or field_map.keys["job_id"] not in job:
            yield Rejected(line_number, "it is not an object with the job id's key", str(job).encode(errors="replace"))
            continue
        unseen_keys.difference_update(job)
        yield Record(line_number, as_fields(job, field_map.keys.values()))
    if check_keys:
        _report_unseen_keys(source, field_map, unseen_keys)


def _report_unseen_keys(source: Source, field_map: FieldMap, unseen_keys: set[str]) -> None:
    for name, key in field_map.keys.items():
        if key not in unseen_keys:
            continue
        message = f"{source}: no job has the key {key!r}, which field_map gives for {name}. Correct field_map."
        if name in _NEEDED_FOR_COST:
            raise InsightError(message)
        if message not in source.warnings:  # The file may be read twice, to settle its dates.
            source.warnings.append(message)
