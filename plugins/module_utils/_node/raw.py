"""The plain output of the usual commands, for people to read."""

import os
from typing import Dict, List, Optional

from .commands import run_commands
from .cpu import CPUS, online_cpus
from .sysroot import Facts, Sysroot, Unreadable, some

_CPUFREQ_VALUES = (
    *("scaling_driver", "scaling_governor", "scaling_cur_freq", "scaling_min_freq", "scaling_max_freq"),
    *("cpuinfo_min_freq", "cpuinfo_max_freq"),
)


def read_raw(root: Sysroot, live_mounts: Optional[List[Facts]]) -> Dict[str, Optional[str]]:
    commands = {
        "lscpu": ["lscpu"] if root.is_live else ["lscpu", "--sysroot", root.prefix],
        "lspci": ["lspci"],
        "free": ["free"],
        "uname_a": ["uname", "-a"],
        "dmesg": ["dmesg"],
        "mount": ["mount"],
        "df": ["df"],
    }
    dead = [mount["mount"] for mount in live_mounts or [] if mount["responding"] is False]
    if dead:
        # Plain df would hang on them.
        commands["df"] += [mount["mount"] for mount in live_mounts or [] if mount["responding"]] or [os.devnull]
        root.unreadable["raw.df"] = "leaves out what does not respond: " + some(dead)
    texts: Dict[str, Optional[str]] = {
        "cpuinfo": root.attempt("raw.cpuinfo", lambda root: root.need("/proc/cpuinfo") + "\n\n"),
        "cpufreq": root.attempt("raw.cpufreq", _cpufreq),
    }
    for name, output in run_commands(commands).items():
        if isinstance(output, Unreadable):
            root.unreadable[f"raw.{name}"] = str(output)
        texts[name] = output if isinstance(output, str) else None
    return texts


def _cpufreq(root: Sysroot) -> str:
    paths = [f"{CPUS}/cpu{cpu}/cpufreq/{name}" for cpu in online_cpus(root) for name in _CPUFREQ_VALUES]
    text = "".join(f"{path}:{value}\n" for path, value in zip(paths, map(root.text, paths)) if value)
    if not text:
        raise Unreadable("no cpufreq driver is loaded")
    return text
