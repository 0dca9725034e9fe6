"""The kernel's table of mounts. Reading it touches no mount."""

from collections import defaultdict
from typing import Dict, Iterator, List, NamedTuple, Optional, Set

from .sysroot import Sysroot, Unreadable

# The backslash comes last, so that what it gives is not taken for another escape.
_ESCAPES = (("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\043", "#"), ("\\134", "\\"))


class Mount(NamedTuple):
    """One line of the table. Only mountinfo has the ids."""

    point: str
    source: str
    fstype: str
    read_only: bool
    id: str = ""
    parent_id: str = ""


def read_mount_table(root: Sysroot) -> List[Mount]:
    """List every mount, in the order in which they were made."""
    path, parse = "/proc/self/mountinfo", _from_mountinfo
    if not root.exists(path):
        path, parse = "/proc/mounts", _from_mounts
    # Lines and fields are split at plain newlines and spaces alone, since the kernel escapes no others.
    lines = root.need(path, errors="surrogateescape").split("\n")
    table = [parse(line) for line in lines if line]
    if not table:
        raise Unreadable("the table of mounts is empty")
    return table


def visible_mounts(table: List[Mount]) -> List[Mount]:
    """Leave out what a later mount covers: its path would reach another file system, or an automount."""
    child_points: Dict[str, Set[str]] = defaultdict(set)  # by the id of their parent
    for mount in table:
        if mount.id != mount.parent_id and mount.point != "/":
            child_points[mount.parent_id].add(mount.point)
    by_id = {mount.id: mount for mount in table if mount.id}

    visible = {}
    for mount in table:
        has_mount_on_top = mount.point in child_points[mount.id]
        if not has_mount_on_top and not _is_covered_from_above(mount, by_id, child_points):
            visible[mount.point] = mount
    return list(visible.values())


def folders_above(path: str) -> Iterator[str]:
    """For /a/b/c, give /a/b and /a."""
    while "/" in path[1:]:
        path, _, _ = path.rpartition("/")
        yield path


def _is_covered_from_above(start: Mount, by_id: Dict[str, Mount], child_points: Dict[str, Set[str]]) -> bool:
    """Whether this mount, or one that it stands on, has a sibling on a folder above it."""
    mount: Optional[Mount] = start
    seen_ids = set()
    while mount and mount.id not in seen_ids:
        seen_ids.add(mount.id)
        if not child_points[mount.parent_id].isdisjoint(folders_above(mount.point)):
            return True
        mount = by_id.get(mount.parent_id)
    return False


def _from_mountinfo(line: str) -> Mount:
    """Such as: 21 20 0:40 / /gpfs rw shared:1 - gpfs gpfs01 rw"""
    mount_part, _, filesystem_part = line.partition(" - ")
    mount_id, parent_id, _, _, point, mount_options = mount_part.split(" ")[:6]
    fstype, _, rest = filesystem_part.partition(" ")
    source, _, filesystem_options = rest.partition(" ")
    read_only = _is_read_only(mount_options) or _is_read_only(filesystem_options.partition(" ")[0])
    return Mount(_unescaped(point), _unescaped(source), fstype, read_only, mount_id, parent_id)


def _from_mounts(line: str) -> Mount:
    """Such as: gpfs01 /gpfs gpfs rw 0 0"""
    source, point, fstype, options = line.split(" ")[:4]
    return Mount(_unescaped(point), _unescaped(source), fstype, _is_read_only(options))


def _is_read_only(options: str) -> bool:
    return "ro" in options.split(",")


def _unescaped(field: str) -> str:
    for escape, character in _ESCAPES:
        field = field.replace(escape, character)
    return field
