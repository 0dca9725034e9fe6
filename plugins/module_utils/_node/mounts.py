"""Mounts and their space. A dead one is named, and an idle automount is never touched."""

import errno
import os
from collections import defaultdict
from functools import partial
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Set

from .commands import run_detached
from .sysroot import Facts, Sysroot, Unreadable, first_few

_TYPES_WITHOUT_DATA = {
    *("autofs", "binfmt_misc", "bpf", "cgroup", "cgroup2", "configfs", "cpuset", "debugfs", "devpts", "devtmpfs"),
    *("efivarfs", "fuse.gvfsd-fuse", "fuse.lxcfs", "fuse.portal", "fusectl", "hugetlbfs", "mqueue", "nfsd", "nsfs"),
    *("proc", "pstore", "resctrl", "rpc_pipefs", "securityfs", "selinuxfs", "sysfs", "tracefs", "usbfs"),
}
# These say nothing about the server. Any other error does: ESTALE, ENOTCONN, EIO and so on.
_ERRORS_OF_THE_ASKER = (errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENOTDIR, errno.EAGAIN, errno.ENOSYS)
_UNKNOWN_SPACE: Facts = dict.fromkeys(("size_bytes", "used_bytes", "available_bytes", "inodes", "inodes_available"))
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
    is_users: bool = False


def read_mounts(root: Sysroot, timeout: float) -> List[Facts]:
    """Read the subset mounts. One that does not tell its space within the timeout is dead."""
    table = _read_mount_table(root)
    automount_points = {mount.point for mount in table if mount.fstype == "autofs"}
    mounts = [mount for mount in _visible_mounts(table) if mount.fstype not in _TYPES_WITHOUT_DATA]
    answers = _ask_for_space(root, mounts, timeout)
    facts = [_describe(mount, automount_points, answers[mount.point]) for mount in mounts]
    not_asked = [f"{mount['mount']} ({mount['error']})" for mount in facts if mount["responding"] is None]
    if not_asked:
        root.unreadable["mounts.space"] = first_few(not_asked)
    return facts


def _ask_for_space(root: Sysroot, mounts: List[Mount], timeout: float) -> Dict[str, Any]:
    """For each mount point, its space or an OSError."""
    live_points = set()
    if not root.is_live:
        live_points = {mount.point for mount in _read_mount_table(Sysroot())}
    answers = {}
    calls = {}
    for mount in mounts:
        path = os.path.normpath(root.prefix + mount.point)
        if root.is_live or path in live_points:
            calls[mount.point] = partial(_space, path)
        else:  # A plain folder would give the space of the disk that holds the copy.
            answers[mount.point] = OSError(errno.ENOENT, "not mounted beneath the sysroot")
    answers.update(run_detached(calls, timeout))
    return answers


def _space(path: str) -> Facts:
    stats = os.statvfs(path.encode(errors="surrogateescape"))
    space = dict(_UNKNOWN_SPACE)
    # A file system that keeps no such count gives zero for the total.
    if stats.f_blocks:
        space["size_bytes"] = stats.f_blocks * stats.f_frsize
        space["used_bytes"] = (stats.f_blocks - stats.f_bfree) * stats.f_frsize
        space["available_bytes"] = stats.f_bavail * stats.f_frsize
    if stats.f_files:
        space["inodes"] = stats.f_files
        space["inodes_available"] = stats.f_favail
    return space


def _describe(mount: Mount, automount_points: Set[str], answer: Any) -> Facts:
    facts = {
        "mount": _as_text(mount.point),
        "source": _as_text(mount.source),
        "fstype": mount.fstype,
        "read_only": mount.read_only,
        "mounted_by_user": mount.is_users,
        "automounted": not automount_points.isdisjoint([mount.point, *_folders_above(mount.point)]),
    }
    if not isinstance(answer, OSError):
        return dict(facts, **answer, responding=True, error=None)
    responding = None if answer.errno in _ERRORS_OF_THE_ASKER else False
    return dict(facts, **_UNKNOWN_SPACE, responding=responding, error=answer.strerror)


def _as_text(name: str) -> str:
    """Ansible refuses a result that is not valid UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _read_mount_table(root: Sysroot) -> List[Mount]:
    """List every mount, in the order in which they were made. Reading the table touches no mount."""
    path, parse = "/proc/self/mountinfo", _from_mountinfo
    if not root.exists(path):
        path, parse = "/proc/mounts", _from_mounts
    # Lines and fields are split at plain newlines and spaces alone, since the kernel escapes no others.
    lines = root.need(path, errors="surrogateescape").split("\n")
    table = [parse(line) for line in lines if line]
    if not table:
        raise Unreadable("the table of mounts is empty")
    return table


def _visible_mounts(table: List[Mount]) -> List[Mount]:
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


def _folders_above(path: str) -> Iterator[str]:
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
        if not child_points[mount.parent_id].isdisjoint(_folders_above(mount.point)):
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
    return Mount(
        _unescaped(point), _unescaped(source), fstype, read_only, mount_id, parent_id, _is_users(filesystem_options)
    )


def _from_mounts(line: str) -> Mount:
    """Such as: gpfs01 /gpfs gpfs rw 0 0"""
    source, point, fstype, options = line.split(" ")[:4]
    return Mount(_unescaped(point), _unescaped(source), fstype, _is_read_only(options), is_users=_is_users(options))


def _is_users(options: str) -> bool:
    """FUSE says who mounted it."""
    return any(option.startswith("user_id=") and option != "user_id=0" for option in options.split(","))


def _is_read_only(options: str) -> bool:
    return "ro" in options.split(",")


def _unescaped(field: str) -> str:
    for escape, character in _ESCAPES:
        field = field.replace(escape, character)
    return field
