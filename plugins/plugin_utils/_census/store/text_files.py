"""Reads a host's folder of plain command output, such as an old cluster-info holds."""

import re
from pathlib import Path
from urllib.parse import unquote

from ....module_utils._node.cpuinfo import Cpuinfo
from ....module_utils._node.kernel_log import classify
from ....module_utils._node.sysroot import MAX_FILE_BYTES
from ..._common.errors import InsightError
from ..._common.text import read_text
from ..model import Facts
from .layout import UNREADABLE_MARK
from .records import make_record

_PCI_LINE = re.compile(r"\d\.\d [A-Z]")
_GPU_LINE = re.compile(
    r"^\S+ (?:3D controller"
    r"|VGA compatible controller(?=[^:]*: NVIDIA)"
    r"|Display controller(?=[^:]*: Advanced Micro)"
    r"|Processing accelerators(?=[^:]*: Advanced Micro))"
    r"[^:\n]*: (?P<description>.*)$",
    re.MULTILINE,
)
_PCI_IDS = re.compile(r" \[([0-9a-f]{4}):([0-9a-f]{4})\]")  # lspci -nn adds them
_PCI_REVISION = re.compile(r" \(rev \w+\)")
_ARM_CORES_WITH_THREADS = ("ThunderX2", "ThunderX3", "Neoverse-E1", "Cortex-A65", "TaiShan-v120")
_LEAST_BYTES_FOR_A_CPU = 64 * 2**20
_MOST_BYTES_FOR_A_CPU = 512 * 2**30

_Lscpu = dict[str, list[str]]  # Each type of core repeats some of the keys.


def read_text_files(folder: Path, encoding: str | None = None) -> Facts:
    """Make the record of the host that the folder is named after."""
    host = unquote(folder.name)

    def read(name: str) -> str:
        return _read(folder / name, encoding)

    try:
        cpu = _cpu(Cpuinfo(read("cpuinfo.txt")), _parse_lscpu(read("lscpu.txt")))
    except ValueError as error:
        raise InsightError(f"{folder}: cpuinfo.txt cannot be read: {error}. Save it again.") from None
    if not cpu["logical"]:
        return make_record(host, {"msg": "neither cpuinfo.txt nor lscpu.txt lists a CPU"}, None, {})
    facts: Facts = {
        "cpu": cpu,
        "memory": _memory(read("free.txt"), cpu["logical"]),
        "kernel": _kernel(read("uname-a.txt")),
        "gpus": _gpus(read("lspci.txt")),
        "kernel_log": _kernel_log(read("dmesg.txt")),
        "pci": None,
        "fabric": None,
        "mounts": None,
    }
    facts["unreadable"] = {name: "the text files do not tell" for name, value in facts.items() if value is None}
    return make_record(host, {"ansible_facts": {"hpc_node": facts}}, None, {})


def _read(path: Path, encoding: str | None) -> str:
    if not path.is_file():
        return ""
    text = read_text(path, encoding, MAX_FILE_BYTES).strip()
    if text.startswith(UNREADABLE_MARK):
        return ""
    return text


def _parse_lscpu(text: str) -> _Lscpu:
    fields: _Lscpu = {}
    for line in text.splitlines():
        key, _, value = line.partition(":")
        fields.setdefault(key.strip().lower(), []).append(value.strip())
    return fields


def _lscpu_count(lscpu: _Lscpu, key: str) -> int | None:
    """Return a count, if every type of core gives the same one and it is above 0."""
    values = lscpu.get(key, [])
    if len(set(values)) != 1 or not values[0].isdecimal():
        return None
    return int(values[0]) or None


def _cpu(cpuinfo: Cpuinfo, lscpu: _Lscpu) -> Facts:
    """Return what cpuinfo tells, with its gaps filled from lscpu."""
    logical = len(cpuinfo.processors)
    if not logical and "off-line cpu(s) list" not in lscpu:  # lscpu counts offline CPUs too.
        logical = _lscpu_count(lscpu, "cpu(s)") or 0
    cpu = cpuinfo.describe(logical, cpuinfo.cores(), cpuinfo.sockets())
    if not cpu["models"]:
        cpu["models"] = {name: None for name in lscpu.get("model name", ()) if name != "-"}
    if "architecture" in lscpu:
        cpu["architecture"] = lscpu["architecture"][0]
    if not cpu["sockets"]:
        cpu["sockets"] = _lscpu_count(lscpu, "socket(s)")
    cpu["numa_nodes"] = _lscpu_count(lscpu, "numa node(s)")
    if cpu["cores"] is None:
        threads = _lscpu_count(lscpu, "thread(s) per core")
        if not threads and _is_arm_without_threads(cpuinfo, cpu):
            threads = 1
        if threads and logical % threads == 0:
            cpu.update(cores=logical // threads, threads_per_core=threads)
    return cpu


def _is_arm_without_threads(cpuinfo: Cpuinfo, cpu: Facts) -> bool:
    is_arm = "cpu part" in cpuinfo.shared
    return is_arm and not any(name.startswith(_ARM_CORES_WITH_THREADS) for name in cpu["models"])


def _memory(free: str, cpus: int) -> Facts | None:
    """Read the KiB that plain free counts. The output of free -b, -m or -g is told apart by its unlikely figure."""
    match = re.search(r"^\s*Mem:\s+(\d{1,15})\s", free, re.MULTILINE)
    if not match:
        return None
    total_bytes = int(match[1]) * 1024
    if not _LEAST_BYTES_FOR_A_CPU <= total_bytes / cpus < _MOST_BYTES_FOR_A_CPU:
        return None
    return {"total_bytes": total_bytes}


def _kernel(uname: str) -> Facts | None:
    match = re.search(r"^Linux \S+ (\S+)", uname, re.MULTILINE)
    if not match:
        return None
    return {"release": match[1]}


def _gpus(lspci: str) -> list[Facts] | None:
    if not _PCI_LINE.search(lspci):
        return None
    return [_gpu(match["description"]) for match in _GPU_LINE.finditer(lspci)]


def _gpu(description: str) -> Facts:
    ids = _PCI_IDS.search(description)
    vendor_id, device_id = ids.groups() if ids else (None, None)
    name = _PCI_REVISION.sub("", _PCI_IDS.sub("", description))
    return {"name": name, "vendor_id": vendor_id, "device_id": device_id, "driver": "unknown", "driver_version": None}


def _kernel_log(dmesg: str) -> Facts | None:
    if len(dmesg.splitlines()) <= 1:  # One line is a refusal.
        return None
    return classify(dmesg)
