"""The option field_map, which says under what key a log has each job field."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._common.documents import read_json, read_yaml
from ..._common.errors import InsightError
from .job_fields import FIELDS, REQUIRED

EXAMPLE = 'such as {"job_id": "Id", "num_cores": "ncpus", "max_mem_gb": {"mem": {"units": "mb"}}, ...}'
_UNITS = {"b": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30}
# The HPC Cost Simulator's maps may have these too.
_UNUSED_FIELD = re.compile(r"ru_\w+|wait_time|requeue_time|licenses|resource_request")


@dataclass
class FieldMap:
    """The key of each job field, and the bytes in the unit of max_mem_gb."""

    keys: dict[str, str]
    memory_unit: int = _UNITS["gb"]


def load_field_map(option: Mapping[str, Any] | str) -> FieldMap:
    """Check the option, which is the map itself or the path of a file that holds it."""
    if not isinstance(option, str):
        return _checked("field_map", option)
    if option.endswith((".yml", ".yaml")):
        return _checked(option, read_yaml(option))
    return _checked(option, read_json(option))


def _checked(place: str, entries: object) -> FieldMap:
    if not isinstance(entries, Mapping):
        raise InsightError(f"{place}: this is not a map from job fields to JSON keys, {EXAMPLE}")
    field_map = FieldMap({})
    for written_name, key in entries.items():
        name = str(written_name).strip().lower()
        if name not in FIELDS:
            if _UNUSED_FIELD.fullmatch(name):
                continue
            raise InsightError(f"{place}: {name!r} is not a job field. Use {', '.join(FIELDS)}.")
        if name == "max_mem_gb" and isinstance(key, Mapping) and len(key) == 1:
            key, unit = next(iter(key.items()))
            field_map.memory_unit = _bytes_in(unit, place)
        if not isinstance(key, str):
            raise InsightError(f"{place}: {name} must name one JSON key, {EXAMPLE}")
        field_map.keys[name] = key

    missing = [name for name in REQUIRED if name not in field_map.keys]
    if "finish_time" not in field_map.keys and "run_time" not in field_map.keys:
        missing.append("finish_time or run_time")
    if missing:
        raise InsightError(f"{place}: it lacks {', '.join(missing)}. Add the JSON key for each.")
    return field_map


def _bytes_in(unit: object, place: str) -> int:
    """The unit is written as mb, or as {units: mb}."""
    if isinstance(unit, Mapping):
        unit = unit.get("units")
    name = str(unit).lower()
    if name not in _UNITS:
        raise InsightError(f"{place}: {name!r} is not a unit of max_mem_gb. Use {', '.join(_UNITS)}.")
    return _UNITS[name]
