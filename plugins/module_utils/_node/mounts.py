"""Mounts and their space. A dead one is named, and an idle automount is never touched."""

import errno
import os
from functools import partial
from typing import Any, Dict, List, Set

from .detached import run_detached
from .mount_table import Mount, folders_above, read_mount_table, visible_mounts
from .sysroot import Facts, Sysroot, first_few

_TYPES_WITHOUT_DATA = {
    *("autofs", "binfmt_misc", "bpf", "cgroup", "cgroup2", "configfs", "cpuset", "debugfs", "devpts", "devtmpfs"),
    *("efivarfs", "fuse.gvfsd-fuse", "fuse.lxcfs", "fuse.portal", "fusectl", "hugetlbfs", "mqueue", "nfsd", "nsfs"),
    *("proc", "pstore", "resctrl", "rpc_pipefs", "securityfs", "selinuxfs", "sysfs", "tracefs", "usbfs"),
}
# These say nothing about the server. Any other error does: ESTALE, ENOTCONN, EIO and so on.
_ERRORS_OF_THE_ASKER = (errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENOTDIR, errno.EAGAIN, errno.ENOSYS)
_UNKNOWN_SPACE: Facts = dict.fromkeys(("size_bytes", "used_bytes", "available_bytes", "inodes", "inodes_available"))


def read_mounts(root: Sysroot, timeout: float) -> List[Facts]:
    """Read the subset mounts. One that does not tell its space within the timeout is dead."""
    table = read_mount_table(root)
    automount_points = {mount.point for mount in table if mount.fstype == "autofs"}
    mounts = [mount for mount in visible_mounts(table) if mount.fstype not in _TYPES_WITHOUT_DATA]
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
        live_points = {mount.point for mount in read_mount_table(Sysroot())}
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
        "automounted": not automount_points.isdisjoint([mount.point, *folders_above(mount.point)]),
    }
    if not isinstance(answer, OSError):
        return dict(facts, **answer, responding=True, error=None)
    responding = None if answer.errno in _ERRORS_OF_THE_ASKER else False
    return dict(facts, **_UNKNOWN_SPACE, responding=responding, error=answer.strerror)


def _as_text(name: str) -> str:
    """Ansible refuses a result that is not valid UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
