"""Finds where cgroups are mounted, and which ones this process is in."""

import os
import re
from dataclasses import dataclass

from .kernel_files import read_text

UNIFIED = ""  # /proc/self/cgroup names no controller for the v2 hierarchy.


@dataclass(frozen=True)
class Hierarchy:
    """One mounted tree of cgroups."""

    mount: str
    own_folder: str  # Of this process's group.

    def folder_of(self, control_group: str) -> str:
        """Return the folder of a group that the user gave by name or by path."""
        below_mount = control_group.removeprefix(self.mount + "/").strip("/")
        return os.path.normpath(f"{self.mount}/{below_mount}")

    def runs_inside(self, control_group: str) -> bool:
        """Tell whether this process is in that group or below it."""
        return _is_within(self.own_folder, self.folder_of(control_group))

    def parent_for_workers(self, control_group: str | None) -> str:
        """Workers stay below this process's group, and so within its limits, unless another one is asked for."""
        if control_group and not self.runs_inside(control_group):
            return self.folder_of(control_group)
        return self.own_folder

    def own_and_parent_folders(self) -> list[str]:
        """List the groups whose limits apply to this process."""
        folders = []
        folder = self.own_folder
        while len(folder) >= len(self.mount):
            folders.append(folder)
            folder = os.path.dirname(folder)
        return folders


def find_hierarchies() -> dict[str, Hierarchy]:
    """Return this machine's hierarchies by controller. Outside Linux there are none."""
    try:
        return parse_hierarchies(read_text("/proc/self/cgroup"), read_text("/proc/self/mountinfo"))
    except OSError:
        return {}


def memory_hierarchy(hierarchies: dict[str, Hierarchy]) -> tuple[int, Hierarchy | None]:
    """Return the cgroup version that accounts for memory, and its hierarchy."""
    if "memory" in hierarchies:
        return 1, hierarchies["memory"]
    return 2, hierarchies.get(UNIFIED)


def control_group_exists(control_group: str) -> bool:
    """Tell whether the group that the user named is there."""
    _, hierarchy = memory_hierarchy(find_hierarchies())
    return hierarchy is not None and os.path.isdir(hierarchy.folder_of(control_group))


def parse_hierarchies(cgroup: str, mountinfo: str) -> dict[str, Hierarchy]:
    """Return the hierarchies by controller, from the texts of /proc/self/cgroup and /proc/self/mountinfo."""
    own_groups = _own_groups(cgroup)
    hierarchies = {}
    for line in mountinfo.splitlines():
        mount_part, _, filesystem_part = line.partition(" - ")
        for controller in _mounted_controllers(filesystem_part):
            fields = mount_part.split()
            # A container sees only the part of the hierarchy that lies below this root.
            root = _unescape(fields[3]).rstrip("/")
            mount = _unescape(fields[4])
            group = own_groups.get(controller)
            if group is None or not _is_within(group, root) or "/.." in group:
                continue
            own_folder = mount + group.removeprefix(root)
            hierarchies[controller] = Hierarchy(mount, own_folder.rstrip("/"))
    return hierarchies


def _own_groups(cgroup: str) -> dict[str, str]:
    groups = {}
    for line in cgroup.splitlines():
        _, controllers, group = line.split(":", 2)
        for controller in controllers.split(","):
            groups[controller] = group
    return groups


def _mounted_controllers(filesystem_part: str) -> list[str]:
    if filesystem_part.startswith("cgroup2 "):
        return [UNIFIED]
    if filesystem_part.startswith("cgroup "):
        mount_options = filesystem_part.split()[-1]
        return mount_options.split(",")
    return []


def _unescape(path: str) -> str:
    """mountinfo spells a space, and the like, in octal."""
    return re.sub(r"\\(\d{3})", lambda match: chr(int(match[1], 8)), path)


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")
