"""The file in which a census folder remembers which faults it has drained nodes for."""

from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..._common.files import OutputFolder
from ..analysis.draining import Memory
from .layout import DRAINS

_FORMAT_VERSION = 1
_KEYS = ("boot", "fault", "waits")


def read_drains(folder: OutputFolder) -> Memory:
    """Read it, if it is there."""
    path = folder.path / DRAINS
    if not path.exists():
        return {}
    document = read_json(path)
    try:
        if document["format_version"] == _FORMAT_VERSION:
            return {host: {key: each[key] for key in _KEYS} for host, each in document["nodes"].items()}
    except (AttributeError, KeyError, TypeError):
        pass
    raise InsightError(f"{path}: this release cannot read it as the census's list of drains. Upgrade, or move it away.")


def write_drains(folder: OutputFolder, memory: Memory) -> None:
    """Write it."""
    folder.write_json(DRAINS, {"format_version": _FORMAT_VERSION, "nodes": dict(sorted(memory.items()))})
