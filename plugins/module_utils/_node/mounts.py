"""Mounts and their space. A dead one is named, and an idle automount is never touched."""

import errno
import os
from functools import partial
from typing import Dict, Iterator, List, Optional, Set

from .detached import Call, run_detached
from .sysroot import Facts, Sysroot, Unreadable, some

_HOLD_NO_DATA = {
    *("autofs", "binfmt_misc", "bpf", "cgroup", "cgroup2", "configfs", "cpuset", "debugfs", "devpts", "devtmpfs"),
    *("efivarfs", "fuse.gvfsd-fuse", "fuse.lxcfs", "fuse.portal", "fusectl", "hugetlbfs", "mqueue", "nfsd", "nsfs"),
    *("proc", "pstore", "resctrl", "rpc_pipefs", "securityfs", "selinuxfs", "sysfs", "tracefs", "usbfs"),
}
# These say nothing about the server. Any other error does: ESTALE, ENOTCONN, EIO and so on.
_NOT_ASKED = (errno.EACCES, errno.EPERM, errno.ENOENT, errno.ENOTDIR, errno.EAGAIN, errno.ENOSYS)
_SPACE = ("size_bytes", "used_bytes", "available_bytes", "inodes", "inodes_available")


def read_mounts(root: Sysroot, timeout: float) -> List[Facts]:
    table = _table(root)
    triggers = {entry["mount"] for entry in table if entry["fstype"] == "autofs"}
    mounts = [entry for entry in _visible(table) if entry["fstype"] not in _HOLD_NO_DATA]
    # A plain folder beneath a sysroot would give the space of the disk that holds the copy.
    mounted = None if root.is_live else {entry["mount"] for entry in _table(Sysroot())}
    paths = {entry["mount"]: os.path.normpath(root.prefix + entry["mount"]) for entry in mounts}
    calls: Dict[str, Call] = {
        point: partial(_space, path) for point, path in paths.items() if mounted is None or path in mounted
    }
    answers = run_detached(calls, timeout)
    facts = []
    for entry in mounts:
        point = entry["mount"]
        answer = answers.get(point, OSError(errno.ETIMEDOUT, f"no answer in {timeout:g} s"))
        if point not in calls:
            answer = OSError(errno.ENOENT, "not mounted beneath the sysroot")
        failed = isinstance(answer, OSError)
        facts.append(
            {
                "mount": _as_text(point),
                "source": _as_text(entry["source"]),
                "fstype": entry["fstype"],
                "read_only": entry["read_only"],
                "automounted": point in triggers or not triggers.isdisjoint(_folders_above(point)),
                **(dict.fromkeys(_SPACE) if failed else answer),
                "responding": (None if answer.errno in _NOT_ASKED else False) if failed else True,
                "error": answer.strerror if failed else None,
            }
        )
    unasked = ["{mount} ({error})".format(**mount) for mount in facts if mount["responding"] is None]
    if unasked:
        root.unreadable["mounts.space"] = some(unasked)
    return facts


def _space(path: str) -> Facts:
    found = os.statvfs(path.encode(errors="surrogateescape"))
    blocks = [found.f_blocks, found.f_blocks - found.f_bfree, found.f_bavail]
    # A file system that keeps no such count gives zero for the total.
    sizes = [count * found.f_frsize if found.f_blocks else None for count in blocks]
    inodes = [count if found.f_files else None for count in (found.f_files, found.f_favail)]
    return dict(zip(_SPACE, sizes + inodes))


def _table(root: Sysroot) -> List[Facts]:
    """Split at plain spaces and newlines alone, which are all that the kernel escapes."""
    entries = []
    detailed = root.exists("/proc/self/mountinfo")
    text = root.need("/proc/self/mountinfo" if detailed else "/proc/mounts", errors="surrogateescape")
    for line in filter(None, text.split("\n")):
        if detailed:
            head, _, tail = line.partition(" - ")
            own, (fstype, source, shared_options) = head.split(" "), [*tail.split(" "), "", ""][:3]
            number, parent, point, options = own[0], own[1], own[4], f"{own[5]},{shared_options}"
        else:
            number, parent, (source, point, fstype, options) = "", "", line.split(" ")[:4]
        entries.append(
            {
                "id": number,
                "parent": parent,
                "mount": _unescaped(point),
                "source": _unescaped(source),
                "fstype": fstype,
                "read_only": "ro" in options.split(","),
            }
        )
    if not entries:
        raise Unreadable("the table of mounts is empty")
    return entries


def _visible(table: List[Facts]) -> List[Facts]:
    """Leaves out what a later mount covers: its path would reach another file system, or an automount."""
    children: Dict[str, Set[str]] = {}
    for entry in table:
        if entry["id"] != entry["parent"] and entry["mount"] != "/":
            children.setdefault(entry["parent"], set()).add(entry["mount"])
    by_id = {entry["id"]: entry for entry in table if entry["id"]}

    def is_covered(entry: Optional[Facts]) -> bool:
        seen = set()
        while entry and entry["id"] not in seen:
            seen.add(entry["id"])
            if not children.get(entry["parent"], set()).isdisjoint(_folders_above(entry["mount"])):
                return True
            entry = by_id.get(entry["parent"])
        return False

    on_top = (entry for entry in table if entry["mount"] not in children.get(entry["id"], ()))
    return list({entry["mount"]: entry for entry in on_top if not is_covered(entry)}.values())


def _folders_above(path: str) -> Iterator[str]:
    while "/" in path[1:]:
        path = path.rpartition("/")[0]
        yield path


def _unescaped(field: str) -> str:
    for code, character in (("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\043", "#"), ("\\134", "\\")):
        field = field.replace(code, character)
    return field


def _as_text(name: str) -> str:
    """Ansible refuses a result that is not valid UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
