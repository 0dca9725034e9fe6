"""The plain output of the usual commands, for people to read."""

import os
from typing import Dict, List, Optional

from .commands import run_commands
from .cpu import CPUS, online_cpus
from .sysroot import Facts, Sysroot, Unreadable, first_few

_CPUFREQ_FILES = (
    "scaling_driver",
    "scaling_governor",
    "scaling_cur_freq",
    "scaling_min_freq",
    "scaling_max_freq",
    "cpuinfo_min_freq",
    "cpuinfo_max_freq",
)


def read_raw(root: Sysroot, live_mounts: List[Facts]) -> Dict[str, Optional[str]]:
    """Gather the texts of the option raw. `live_mounts` are this machine's, whatever the sysroot."""
    commands = {
        "lscpu": ["lscpu"],
        "lspci": ["lspci"],
        "free": ["free"],
        "uname_a": ["uname", "-a"],
        "dmesg": ["dmesg"],
        "mount": ["mount"],
        "df": _df_command(root, live_mounts),
    }
    if not root.is_live:
        commands["lscpu"] += ["--sysroot", root.prefix]
    texts: Dict[str, Optional[str]] = {
        "cpuinfo": root.attempt("raw.cpuinfo", _cpuinfo, root),
        "cpufreq": root.attempt("raw.cpufreq", _cpufreq, root),
    }
    for name, output in run_commands(commands).items():
        if isinstance(output, Unreadable):
            root.unreadable[f"raw.{name}"] = str(output)
            texts[name] = None
        else:
            texts[name] = output
    return texts


def _df_command(root: Sysroot, mounts: List[Facts]) -> List[str]:
    """Plain df would hang on a dead mount, so then it is given the others by name."""
    dead = [mount["mount"] for mount in mounts if mount["responding"] is False]
    if not dead:
        return ["df"]
    root.unreadable["raw.df"] = "leaves out what does not respond: " + first_few(dead)
    responding = [mount["mount"] for mount in mounts if mount["responding"]]
    return ["df", *(responding or [os.devnull])]


def _cpuinfo(root: Sysroot) -> str:
    return root.need("/proc/cpuinfo") + "\n\n"


def _cpufreq(root: Sysroot) -> str:
    lines = []
    for cpu in online_cpus(root):
        for name in _CPUFREQ_FILES:
            path = f"{CPUS}/cpu{cpu}/cpufreq/{name}"
            value = root.text(path)
            if value:
                lines.append(f"{path}:{value}\n")
    if not lines:
        raise Unreadable("no cpufreq driver is loaded")
    return "".join(lines)
