"""Finds a place where this process may make cgroups, and undoes whatever it took to get it."""

import contextlib
import os
import re
import secrets
from typing import NamedTuple

from .cgroup import COUNTERS, CgroupTree, members, read_number, read_text, remove_group, write_text
from .processes import parent_of

_V1_CONTROLLERS = ("memory", "cpuacct", "pids")
_V2_CONTROLLERS = ("memory", "pids")
_UNIFIED = ""  # How /proc/self/cgroup names the v2 hierarchy.


class NoCgroup(Exception):
    """Its text says why, and how to get one."""


class Hierarchy(NamedTuple):
    mount: str
    own: str  # The folder of this process's group.

    def named(self, control_group: str) -> str:
        inside = control_group.removeprefix(self.mount + "/").strip("/")
        return os.path.normpath(f"{self.mount}/{inside}")

    def inside(self, control_group: str) -> bool:
        return f"{self.own}/".startswith(self.named(control_group) + "/")

    def parent_for(self, control_group: str | None) -> str:
        """Workers stay below their own group, and so within its limits, unless another one is asked for."""
        return self.own if not control_group or self.inside(control_group) else self.named(control_group)


def parse_hierarchies(cgroup: str, mountinfo: str) -> dict[str, Hierarchy]:
    """By controller, from the texts of /proc/self/cgroup and /proc/self/mountinfo."""
    own = {name: line.split(":", 2)[2] for line in cgroup.splitlines() for name in line.split(":")[1].split(",")}
    found = {}
    for line in mountinfo.splitlines():
        mount_fields, _, filesystem = line.partition(" - ")
        if not filesystem.startswith(("cgroup ", "cgroup2 ")):
            continue
        top, mount = (re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), word) for word in mount_fields.split()[3:5])
        for name in [_UNIFIED] if filesystem.startswith("cgroup2") else filesystem.split()[-1].split(","):
            # A container sees only a part of the hierarchy, which starts at `top`.
            if name in own and f"{own[name]}/".startswith(top.rstrip("/") + "/") and "/.." not in own[name]:
                found[name] = Hierarchy(mount, f"{mount}{own[name].removeprefix(top.rstrip('/'))}".rstrip("/"))
    return found


def hierarchies() -> dict[str, Hierarchy]:
    try:
        return parse_hierarchies(read_text("/proc/self/cgroup"), read_text("/proc/self/mountinfo"))
    except OSError:
        return {}


def memory_hierarchy(found: dict[str, Hierarchy]) -> tuple[int, Hierarchy | None]:
    """The cgroup version that accounts for memory, and its hierarchy."""
    return (1, found["memory"]) if "memory" in found else (2, found.get(_UNIFIED))


def claim(control_group: str | None, undo: contextlib.ExitStack) -> CgroupTree:
    """Make the tree for one run. Closing `undo` removes it, also after NoCgroup."""
    found = hierarchies()
    version, hierarchy = memory_hierarchy(found)
    if hierarchy is None:
        raise NoCgroup("Exact peaks need Linux cgroups, and none are mounted here")
    name = f"hpc-insight-{os.getpid()}-{secrets.token_hex(3)}"
    try:
        if version == 1:
            tree = _claim_v1(found, control_group, name, undo)
        else:
            tree = _claim_v2(hierarchy, control_group, name, undo)
    except OSError as error:
        raise NoCgroup(_cure(version, hierarchy)) from error
    if tree.read("", "peak_memory") is None:
        raise NoCgroup("Exact peaks on cgroup v2 need memory.peak, from Linux 5.19")
    return tree


def _cure(version: int, hierarchy: Hierarchy) -> str:
    if os.path.isdir(hierarchy.mount) and os.statvfs(hierarchy.mount).f_flag & os.ST_RDONLY:
        return f"For exact peaks, give this container a writable {hierarchy.mount}"
    if version == 1:
        return "For exact peaks, run as root, or in a cgroup of your own: cgexec -g cpuacct,memory,pids:NAME ..."
    user = " --user" if os.geteuid() else ""
    return f"For exact peaks, run: systemd-run{user} --scope -p Delegate=yes ansible-playbook ..."


def _claim_v1(
    found: dict[str, Hierarchy], control_group: str | None, name: str, undo: contextlib.ExitStack
) -> CgroupTree:
    if read_number(found["memory"].parent_for(control_group) + "/memory.use_hierarchy") == 0:
        raise NoCgroup("Exact peaks need memory.use_hierarchy to be 1, or workers would escape this cgroup's limit")
    roots: dict[str, str] = {}
    for controller in filter(found.__contains__, _V1_CONTROLLERS):
        parent = found[controller].parent_for(control_group)
        root = f"{parent}/{name}"
        try:
            if root not in roots.values():
                # Survivors must be able to go back, or the tree could never be removed.
                os.close(os.open(f"{parent}/cgroup.procs", os.O_WRONLY))
                os.mkdir(root)
                undo.callback(remove_group, root, parent)
            roots[controller] = root
        except OSError:
            if controller == "memory":  # The others have a stand-in.
                raise
    return CgroupTree(1, roots, {controller: os.path.dirname(root) for controller, root in roots.items()})


def _claim_v2(hierarchy: Hierarchy, control_group: str | None, name: str, undo: contextlib.ExitStack) -> CgroupTree:
    parent = hierarchy.parent_for(control_group)
    controllers = [c for c in _V2_CONTROLLERS if c in read_text(f"{parent}/cgroup.controllers").split()]
    if "memory" not in controllers:
        raise PermissionError(parent)
    refuge = hierarchy.own
    switches = f"{parent}/cgroup.subtree_control"
    if off := [controller for controller in controllers if controller not in read_text(switches).split()]:
        # Only the root group, which has no cgroup.type, may hold processes beside groups with controllers.
        if os.path.exists(f"{parent}/cgroup.type") and (occupants := members(parent)):
            if not all(os.getpid() in (int(pid), parent_of(int(pid))) for pid in occupants):
                raise PermissionError(parent)
            refuge = f"{parent}/{name}-controller"
            os.mkdir(refuge)
            undo.callback(remove_group, refuge, parent)
            for pid in occupants:
                write_text(f"{refuge}/cgroup.procs", pid)
        write_text(switches, " ".join(f"+{controller}" for controller in off))
        undo.callback(_switch_off, switches, off)
    tree = CgroupTree(2, dict.fromkeys(controllers, f"{parent}/{name}"), dict.fromkeys(controllers, refuge))
    undo.callback(tree.remove, "")
    tree.make_branch("")
    return tree


def _switch_off(switches: str, controllers: list[str]) -> None:
    # The kernel refuses while another run still uses them.
    with contextlib.suppress(OSError):
        write_text(switches, " ".join(f"-{controller}" for controller in controllers))


class GroupPeak:
    """The peak memory, from now on, of the user's own control group."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def of(cls, control_group: str) -> "GroupPeak | None":
        """None unless this process runs in that group and may reset its peak."""
        version, hierarchy = memory_hierarchy(hierarchies())
        if hierarchy is None or not hierarchy.inside(control_group):
            return None
        try:
            peak = cls(os.open(f"{hierarchy.named(control_group)}/{COUNTERS[version]['peak_memory'].file}", os.O_RDWR))
            peak.reset()
        except OSError:
            return None
        return peak

    def reset(self) -> None:
        os.pwrite(self._descriptor, b"0", 0)  # On v2 this holds only for reads through the same descriptor.

    def read(self) -> int:
        return int(os.pread(self._descriptor, 64, 0))


def exists(control_group: str) -> bool:
    _, hierarchy = memory_hierarchy(hierarchies())
    return hierarchy is not None and os.path.isdir(hierarchy.named(control_group))
