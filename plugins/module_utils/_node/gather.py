"""Gathers the chosen subsets of a node's facts."""

import time
from functools import partial
from typing import Any, Callable, Dict, List, Optional, Sequence

from .cpu import read_cpu
from .fabric import read_fabric
from .gpu_tools import read_gpu_health
from .kernel import read_kernel
from .kernel_log import read_kernel_log
from .memory import read_memory
from .mounts import read_mounts
from .pci import read_gpus, read_pci
from .site import read_site
from .sysroot import Facts, Sysroot

_READERS: Dict[str, Callable[..., Any]] = {
    "cpu": read_cpu,
    "memory": read_memory,
    "kernel": read_kernel,
    "pci": read_pci,
    "gpus": read_gpus,
    "fabric": read_fabric,
    "mounts": read_mounts,
    "kernel_log": read_kernel_log,
}
SUBSETS = tuple(_READERS)
SUBSET_CHOICES = ["all", *SUBSETS, "!all", *("!" + name for name in SUBSETS)]


def chosen_subsets(words: List[str]) -> List[str]:
    """List the subsets that are named, or all if none is, less those named with a leading "!"."""
    wanted = [word for word in words if not word.startswith("!")]
    if "all" in wanted or (not wanted and "!all" not in words):
        wanted = list(SUBSETS)
    return [name for name in SUBSETS if name in wanted and "!" + name not in words]


def gather(
    gather_subset: List[str],
    sysroot: str,
    mount_timeout: float,
    raw: bool,
    compare: Sequence[Facts] = (),
    log_patterns: Sequence[Facts] = (),
    controller_time: Optional[float] = None,
) -> Facts:
    """Take the options of node_facts, and return the fact hpc_node."""
    readers = dict(_READERS)
    readers["mounts"] = partial(read_mounts, timeout=mount_timeout)
    readers["kernel_log"] = partial(read_kernel_log, patterns=log_patterns)
    root = Sysroot(sysroot)
    facts: Facts = {"clock": {"time": time.time(), "asked_at": controller_time}} if controller_time else {}
    for name in chosen_subsets(gather_subset):
        facts[name] = root.attempt(name, readers[name], root)
    if "gpus" in facts:
        facts["gpu_health"] = root.attempt("gpus.health", read_gpu_health, root)
    if compare:
        facts["site"], facts["site_checks"] = root.attempt("site", read_site, root, compare) or (None, None)
    if raw:
        from .raw import read_raw  # It is seldom needed, and the node compiles every import anew on each run.

        # df runs on this machine whatever the sysroot, and must be kept from its dead mounts.
        if root.is_live and "mounts" in facts:
            live_mounts = facts["mounts"]
        else:
            live_root = Sysroot()
            live_mounts = live_root.attempt("mounts", readers["mounts"], live_root)
        facts["raw"] = root.attempt("raw", read_raw, root, live_mounts or [])
    facts["unreadable"] = root.unreadable
    return facts
