"""The option field_map, which says in what column or under what key a table has each job field."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...._common.documents import read_json, read_yaml
from ...._common.errors import InsightError
from .job_fields import DURATION_UNITS, DURATIONS, FIELDS, SHARE_UNITS, SIZE_UNITS, SIZES

EXAMPLE = 'such as {"job_id": "Id", "num_cores": "ncpus", "max_mem_gb": {"mem": {"units": "mb"}}, ...}'
# The HPC Cost Simulator's maps may have these too.
_UNUSED_FIELD = re.compile(r"ru_\w+|requeue_time|licenses|resource_request")
_UNIT_SPELLINGS = {"bytes": "b", "kib": "kb", "mib": "mb", "gib": "gb", "tib": "tb", "%": "percent", "hh:mm": "h:mm"}
_UNIT_SPELLINGS |= {"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "s": "seconds", "sec": "seconds"}
_UNIT_SPELLINGS |= {"min": "minutes", "h": "hours", "d": "days"}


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


def _checked(place: str, entries: object) -> FieldMap:
    if not isinstance(entries, Mapping):
        raise InsightError(f"{place}: this is not a map from job fields to columns or keys, {EXAMPLE}")
    field_map = FieldMap()
    for written_name, column in entries.items():
        name = str(written_name).strip().lower()
        if name not in FIELDS:
            if _UNUSED_FIELD.fullmatch(name):
                continue
            raise InsightError(f"{place}: {name!r} is not a job field. Use {', '.join(FIELDS)}.")
        if isinstance(column, Mapping) and len(column) == 1:
            column, unit = next(iter(column.items()))
            field_map.units[name] = _checked_unit(place, name, unit)
        if not isinstance(column, str):
            raise InsightError(f"{place}: {name} must name one column or key, {EXAMPLE}")
        field_map.columns[name] = column
    return field_map


def _checked_unit(place: str, name: str, written_unit: object) -> str:
    """The unit is written as mb, or as {units: mb}."""
    known_units: Mapping[str, float]
    if name in SIZES:
        known_units = SIZE_UNITS
    elif name in DURATIONS:
        known_units = DURATION_UNITS
    elif name == "gpu_utilization":
        known_units = SHARE_UNITS
    else:
        raise InsightError(f"{place}: {name} takes no unit. Give only the name of its column or key.")
    if isinstance(written_unit, Mapping):
        written_unit = written_unit.get("units")
    unit = str(written_unit).lower()
    unit = _UNIT_SPELLINGS.get(unit, unit)
    if unit not in known_units:
        raise InsightError(f"{place}: {written_unit!r} is not a unit of {name}. Use {', '.join(known_units)}.")
    return unit
