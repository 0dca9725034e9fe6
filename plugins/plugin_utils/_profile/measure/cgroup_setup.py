"""Finds a place where this process may make cgroups, and undoes whatever it took to get it."""

import os
import secrets
from contextlib import ExitStack

from .cgroup import ROOT_GROUP, CgroupTree, disable_controllers, enable_controllers, member_pids, remove_group
from .hierarchies import Hierarchy, find_hierarchies, memory_hierarchy
from .kernel_files import read_number, read_text, write_text
from .processes import parent_of

_V1_CONTROLLERS = ("memory", "cpuacct", "pids")
_V2_CONTROLLERS = ("memory", "pids")


class CgroupUnavailable(Exception):
    """No cgroup can be made. The text says how to get one."""


def make_tree(control_group: str | None, undo: ExitStack) -> CgroupTree:
    """Make the tree for one run. Closing `undo` removes it, also after CgroupUnavailable."""
    hierarchies = find_hierarchies()
    version, hierarchy = memory_hierarchy(hierarchies)
    if hierarchy is None:
        raise CgroupUnavailable("Exact peaks need Linux cgroups, and none are mounted here")
    name = f"hpc-insight-{os.getpid()}-{secrets.token_hex(3)}"
    try:
        if version == 1:
            tree = _make_v1_tree(hierarchies, control_group, name, undo)
        else:
            tree = _make_v2_tree(hierarchy, control_group, name, undo)
    except OSError as error:
        raise CgroupUnavailable(_how_to_get_a_cgroup(version, hierarchy)) from error
    if tree.read(ROOT_GROUP, "peak_memory") is None:
        raise CgroupUnavailable("Exact peaks on cgroup v2 need memory.peak, from Linux 5.19")
    return tree


def _how_to_get_a_cgroup(version: int, hierarchy: Hierarchy) -> str:
    if os.path.isdir(hierarchy.mount) and os.statvfs(hierarchy.mount).f_flag & os.ST_RDONLY:
        return f"For exact peaks, give this container a writable {hierarchy.mount}"
    if version == 1:
        return "For exact peaks, run as root, or in a cgroup of your own: cgexec -g cpuacct,memory,pids:NAME ..."
    if os.geteuid() == 0:
        return "For exact peaks, run: systemd-run --scope -p Delegate=yes ansible-playbook ..."
    return "For exact peaks, run: systemd-run --user --scope -p Delegate=yes ansible-playbook ..."


def _make_v1_tree(
    hierarchies: dict[str, Hierarchy], control_group: str | None, name: str, undo: ExitStack
) -> CgroupTree:
    memory_parent = hierarchies["memory"].parent_for_workers(control_group)
    if read_number(f"{memory_parent}/memory.use_hierarchy") == 0:
        raise CgroupUnavailable(
            "Exact peaks need memory.use_hierarchy to be 1, or workers would escape this cgroup's limit"
        )
    roots = {}
    survivors_folders = {}
    for controller in _V1_CONTROLLERS:
        if controller not in hierarchies:
            continue
        parent = hierarchies[controller].parent_for_workers(control_group)
        root = f"{parent}/{name}"
        try:
            if root not in survivors_folders:  # Controllers may share a hierarchy.
                _make_v1_root(root, parent, undo)
        except OSError:
            if controller == "memory":
                raise
            continue  # Process accounting stands in for the other controllers.
        roots[controller] = root
        survivors_folders[root] = parent
    return CgroupTree(1, roots, survivors_folders)


def _make_v1_root(root: str, parent: str, undo: ExitStack) -> None:
    # Survivors must be able to go back to the parent, or the tree could never be removed.
    os.close(os.open(f"{parent}/cgroup.procs", os.O_WRONLY))
    os.mkdir(root)
    undo.callback(remove_group, root, parent)


def _make_v2_tree(hierarchy: Hierarchy, control_group: str | None, name: str, undo: ExitStack) -> CgroupTree:
    parent = hierarchy.parent_for_workers(control_group)
    available = read_text(f"{parent}/cgroup.controllers").split()
    if "memory" not in available:
        raise PermissionError(parent)
    controllers = [controller for controller in _V2_CONTROLLERS if controller in available]
    enabled = read_text(f"{parent}/cgroup.subtree_control").split()
    disabled = [controller for controller in controllers if controller not in enabled]

    survivors_folder = hierarchy.own_folder
    if disabled:
        # A group that holds processes cannot enable controllers, except the root, which has no cgroup.type.
        if os.path.exists(f"{parent}/cgroup.type") and member_pids(parent):
            survivors_folder = f"{parent}/{name}-controller"
            _move_own_processes(parent, survivors_folder, undo)
        enable_controllers(parent, disabled)
        undo.callback(disable_controllers, parent, disabled)

    root = f"{parent}/{name}"
    tree = CgroupTree(2, dict.fromkeys(controllers, root), {root: survivors_folder})
    undo.callback(tree.remove, ROOT_GROUP)
    tree.make_parent(ROOT_GROUP)
    return tree


def _move_own_processes(source: str, new_folder: str, undo: ExitStack) -> None:
    """Empty a group into a new one, provided that it holds only this process and its children."""
    pids = member_pids(source)
    for pid in map(int, pids):
        if os.getpid() not in (pid, parent_of(pid)):
            raise PermissionError(source)
    os.mkdir(new_folder)
    undo.callback(remove_group, new_folder, source)
    for member in pids:
        write_text(f"{new_folder}/cgroup.procs", member)
