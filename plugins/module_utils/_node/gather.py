"""Gathers the chosen subsets of a node's facts."""

from typing import Any, Callable, Dict, List

from .cpu import read_cpu
from .fabric import read_fabric
from .kernel import read_kernel
from .kernel_log import read_kernel_log
from .memory import read_memory
from .mounts import read_mounts
from .pci import read_gpus, read_pci
from .sysroot import Facts, Sysroot

SUBSETS = ("cpu", "memory", "kernel", "pci", "gpus", "fabric", "mounts", "kernel_log")
SUBSET_CHOICES = ["all", *SUBSETS, "!all", *("!" + name for name in SUBSETS)]


def chosen_subsets(words: List[str]) -> List[str]:
    """Those named, or all if none is, less those named with a leading "!"."""
    named = [word for word in words if not word.startswith("!")]
    everything = "all" in named or not (named or "!all" in words)
    return [name for name in SUBSETS if (everything or name in named) and "!" + name not in words]


def gather(gather_subset: List[str], sysroot: str, mount_timeout: float, raw: bool) -> Facts:
    def mounts(root: Sysroot) -> List[Facts]:
        return read_mounts(root, mount_timeout)

    readers: Dict[str, Callable[[Sysroot], Any]] = {
        "cpu": read_cpu,
        "memory": read_memory,
        "kernel": read_kernel,
        "pci": read_pci,
        "gpus": read_gpus,
        "fabric": read_fabric,
        "mounts": mounts,
        "kernel_log": read_kernel_log,
    }
    root = Sysroot(sysroot)
    facts = {name: root.attempt(name, readers[name]) for name in chosen_subsets(gather_subset)}
    if raw:
        from .raw import read_raw  # The node compiles every import anew on each run.

        live_mounts = facts["mounts"] if root.is_live and "mounts" in facts else Sysroot().attempt("mounts", mounts)
        facts["raw"] = root.attempt("raw", lambda root: read_raw(root, live_mounts))
    return dict(facts, unreadable=root.unreadable)
