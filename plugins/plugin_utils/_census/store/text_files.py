"""Reads a host's folder of plain command output, such as an old cluster-info holds."""

import re
from pathlib import Path
from urllib.parse import unquote

from ....module_utils._node.cpuinfo import Cpuinfo
from ....module_utils._node.kernel_log import classify
from ....module_utils._node.sysroot import MAX_FILE_BYTES
from ..._common.documents import encoding_of
from ..._common.errors import InsightError
from ..model import Facts
from .records import make_record
from .saving import UNREADABLE_MARK

_GPU_LINE = re.compile(
    r"^\S+ (?:3D controller|VGA compatible controller(?=[^:]*: NVIDIA)|Display controller(?=[^:]*: Advanced Micro)"
    r"|Processing accelerators(?=[^:]*: Advanced Micro))[^:\n]*: (.*)$",
    re.MULTILINE,
)
_ARM_CORES_WITH_THREADS = ("ThunderX2", "ThunderX3", "Neoverse-E1", "Cortex-A65", "TaiShan-v120")
_LEAST_MEMORY_FOR_A_CPU = 64 * 2**20


def read_text_files(folder: Path) -> Facts:
    """The host's record."""
    host = unquote(folder.name)
    cpuinfo, lscpu, free, uname, lspci, dmesg = (
        _read(folder / f"{name}.txt") for name in ("cpuinfo", "lscpu", "free", "uname-a", "lspci", "dmesg")
    )
    try:
        cpu = _cpu(Cpuinfo(cpuinfo), _fields(lscpu))
    except ValueError as error:
        raise InsightError(f"{folder}: cpuinfo.txt cannot be read: {error}. Save it again.") from None
    if not cpu["logical"]:
        return make_record(host, {"msg": "neither cpuinfo.txt nor lscpu.txt lists a CPU"}, None, {})
    release = re.search(r"^Linux \S+ (\S+)", uname, re.MULTILINE)
    facts = {
        "cpu": cpu,
        "memory": _memory(free, cpu["logical"]),
        "kernel": release and {"release": release[1]},
        "gpus": list(map(_gpu, _GPU_LINE.findall(lspci))) if re.search(r"\d\.\d [A-Z]", lspci) else None,
        "kernel_log": classify(dmesg) if len(dmesg.splitlines()) > 1 else None,  # One line is a refusal.
        **dict.fromkeys(("pci", "fabric", "mounts")),
    }
    facts["unreadable"] = {name: "the text files do not tell" for name, value in facts.items() if value is None}
    return make_record(host, {"ansible_facts": {"hpc_node": facts}}, None, {})


def _read(path: Path) -> str:
    if not path.is_file():
        return ""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InsightError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB. Check or remove it.")
    content = path.read_bytes()
    text = "\n".join(content.decode(encoding_of(content), errors="replace").splitlines()).strip()
    return "" if text.startswith(UNREADABLE_MARK) else text


def _fields(lscpu: str) -> dict[str, list[str]]:
    """Each type of core repeats some of the keys."""
    fields: dict[str, list[str]] = {}
    for line in lscpu.splitlines():
        key, _, value = line.partition(":")
        fields.setdefault(key.strip().lower(), []).append(value.strip())
    return fields


def _cpu(info: Cpuinfo, lscpu: dict[str, list[str]]) -> Facts:
    def only(key: str) -> int | None:
        values = set(lscpu.get(key, ()))
        return int(value) or None if len(values) == 1 and (value := values.pop()).isdecimal() else None

    offline = "off-line cpu(s) list" in lscpu
    logical = len(info.processors) or (None if offline else only("cpu(s)")) or 0
    cpu = info.describe(logical, info.cores(), info.sockets())
    cpu["models"] = cpu["models"] or {name: None for name in lscpu.get("model name", ()) if name != "-"}
    cpu["architecture"] = next(iter(lscpu.get("architecture", ())), cpu["architecture"])
    cpu["sockets"] = cpu["sockets"] or only("socket(s)")
    cpu["numa_nodes"] = only("numa node(s)")
    if cpu["cores"] is None:
        threads = only("thread(s) per core")
        if "cpu part" in info.shared and not any(name.startswith(_ARM_CORES_WITH_THREADS) for name in cpu["models"]):
            threads = threads or 1
        if threads and logical % threads == 0:
            cpu |= {"cores": logical // threads, "threads_per_core": threads}
    return cpu


def _memory(free: str, cpus: int) -> Facts | None:
    """Plain free counts KiB. The output of free -m or -g looks the same, and is told by its small figure."""
    total = re.search(r"^\s*Mem:\s+(\d{1,15})\s", free, re.MULTILINE)
    kib = int(total[1]) if total else 0
    is_kib = _LEAST_MEMORY_FOR_A_CPU <= kib * 1024 / max(cpus, 1) < 2**39  # The upper limit tells free -b.
    return {"total_bytes": kib * 1024} if is_kib else None


def _gpu(description: str) -> Facts:
    ids = re.search(r" \[([0-9a-f]{4}):([0-9a-f]{4})\]", description)
    name = re.sub(r" \[[0-9a-f]{4}:[0-9a-f]{4}\]| \(rev \w+\)", "", description)
    vendor, device = ids.groups() if ids else (None, None)
    return {"name": name, "vendor_id": vendor, "device_id": device, "driver": "unknown", "driver_version": None}
