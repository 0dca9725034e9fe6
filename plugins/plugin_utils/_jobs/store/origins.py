"""Where stored runs came from: which log, read with which options."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from ....module_utils._folders import digest
from ..readers.base import ReadOptions
from ..readers.tables.job_fields import load_field_map
from ..sources import Source

UNKNOWN = 0  # This is the key of the origin of runs that came with none.


@dataclass(frozen=True)
class Origin:
    """One reading of one log. A log is known by its content, so its name and path may change."""

    log: str  # a SHA-256
    options: dict[str, Any]

    @cached_property
    def key(self) -> int:
        """The number by which the column `origins` of a run names it."""
        text = json.dumps([self.log, self.options], sort_keys=True)
        return int(hashlib.sha256(text.encode()).hexdigest()[:15], 16)


def origin_of(source: Source, options: ReadOptions) -> Origin:
    """Describe the reading of a log."""
    log = digest(str(source.path)) if source.is_file else hashlib.sha256(bytes(source.path)).hexdigest()
    of_source = {name: getattr(source, name) for name in ("timezone", "cluster", "encoding")}
    field_map = asdict(load_field_map(options.field_map))  # It may be a file, which is then edited.
    return Origin(log, asdict(options) | of_source | {"format": source.found_format, "field_map": field_map})


def as_json(origins: Iterable[Origin]) -> str:
    """Write origins down for a part's metadata."""
    return json.dumps({origin.key: asdict(origin) for origin in origins})


def from_json(text: str) -> dict[int, Origin]:
    """Read a part's origins, by their keys."""
    return {int(key): Origin(**fields) for key, fields in json.loads(text).items()}
