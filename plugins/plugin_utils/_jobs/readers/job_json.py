"""Jobs as JSON objects, with the HPC Cost Simulator's map from job fields to their keys."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..._common.documents import read_json, read_yaml
from ..._common.errors import InsightError
from ..sources import Source
from .base import Reading, ReadOptions, Rejected, as_pieces
from .job_fields import FIELDS, REQUIRED, Record, job_query, with_iso_dates
from .json_stream import as_fields, is_json, json_records

_UNITS = {"b": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30}
_NOT_NEEDED = re.compile(r"ru_\w+|wait_time|requeue_time|licenses|resource_request")
_EXAMPLE = 'such as {"job_id": "Id", "num_cores": "ncpus", "max_mem_gb": {"mem": {"units": "mb"}}, ...}'


def recognises(head: str) -> bool:
    return is_json(head)


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    if options.field_map:
        keys, memory_unit = _keys(options.field_map)
    elif all(f'"{name}"' in head for name in REQUIRED):
        keys, memory_unit = {name: name for name in FIELDS}, _UNITS["gb"]
    else:
        raise InsightError(
            f"{source}, line 1: this JSON is not from Slurm, Grid Engine or HTCondor. Give field_map, {_EXAMPLE}"
        )
    under = "jobs" if re.match(r'\s*\{\s*"jobs"\s*:\s*\[', head) else None
    unseen = dict(keys) if options.field_map else {}

    def records() -> Iterator[Record]:
        for line, job in json_records(source, under):
            if not isinstance(job, dict) or keys["job_id"] not in job:
                yield Rejected(line, "it is not an object with the job id's key", str(job).encode(errors="replace"))
                continue
            for name in [name for name, key in unseen.items() if key in job] if unseen else ():
                del unseen[name]
            yield line, as_fields(job, keys.values())
        for name, key in unseen.items():
            message = f"{source}: no job has the key {key!r}, which field_map gives for {name}. Correct field_map."
            if name in (*REQUIRED, "max_mem_gb", "num_hosts", "finish_time", "run_time"):
                raise InsightError(message)
            source.warnings.append(message)

    pieces = as_pieces(with_iso_dates(source, list(keys), records, options))
    return Reading(job_query(list(keys), source.timezone, memory_unit), pieces)


def _keys(field_map: Mapping[str, Any] | str) -> tuple[dict[str, str], int]:
    """The JSON key of each job field, and the bytes in the unit of max_mem_gb."""
    place, entries = "field_map", field_map
    if isinstance(field_map, str):
        place = field_map
        entries = read_yaml(place) if place.endswith((".yml", ".yaml")) else read_json(place)
    if not isinstance(entries, Mapping):
        raise InsightError(f"{place}: this is not a map from job fields to JSON keys, {_EXAMPLE}")
    keys, memory_unit = {}, _UNITS["gb"]
    for name, entry in entries.items():
        name = str(name).strip().lower()
        if name not in FIELDS:
            if _NOT_NEEDED.fullmatch(name):
                continue
            raise InsightError(f"{place}: {name!r} is not a job field. Use {', '.join(FIELDS)}.")
        if name == "max_mem_gb" and isinstance(entry, Mapping) and len(entry) == 1:
            ((entry, details),) = entry.items()
            unit = str(details.get("units") if isinstance(details, Mapping) else details).lower()
            if unit not in _UNITS:
                raise InsightError(f"{place}: {unit!r} is not a unit of max_mem_gb. Use {', '.join(_UNITS)}.")
            memory_unit = _UNITS[unit]
        if not isinstance(entry, str):
            raise InsightError(f"{place}: {name} must name one JSON key, {_EXAMPLE}")
        keys[name] = entry
    missing = [name for name in REQUIRED if name not in keys]
    missing += [] if {"finish_time", "run_time"} & set(keys) else ["finish_time or run_time"]
    if missing:
        raise InsightError(f"{place}: it lacks {', '.join(missing)}. Add the JSON key for each.")
    return keys, memory_unit
