"""What nvidia-smi and amd-smi say of the GPUs' health. Any user may ask them, but they hang on a sick GPU."""

import json
import os
import re
from functools import partial
from typing import Any, Dict, List, Optional

from .commands import TIMEOUT_SECONDS, Call, run_detached, run_program
from .sysroot import Facts, Sysroot, Unreadable, leading_number

_COMMANDS = {
    "nvidia-smi": ["nvidia-smi", "-q", "-x"],
    "nvlink": ["nvidia-smi", "nvlink", "-s"],
    "amd-smi": ["amd-smi", "metric", "--json"],
}
_SICK = r"device handle for|GPU is lost|requires reset|version mismatch|couldn't communicate with the NVIDIA driver"
# The driver's names for one fact have changed over the years.
_RESETS = ("reset_required", "drain_and_reset_recommended", "channel_repair_pending", "tpc_repair_pending")
_PENDING = ("remapped_row_pending", "pending_retirement", "pending_blacklist")
_BEYOND_REPAIR = ("remapped_row_failure", "sram_threshold_exceeded", "unrepairable_memory")


def read_gpu_health(root: Sysroot) -> Optional[Facts]:
    """Return the `tool`, its `fault` if it failed as on a sick GPU, and its `gpus`. With no tool, return None."""
    calls: Dict[str, Call] = {name: partial(run_program, words) for name, words in _COMMANDS.items()}
    answers = run_detached(dict(calls, access=partial(_may_open_every_gpu, root)), TIMEOUT_SECONDS)
    vendors = {root.text(f"/sys/bus/pci/devices/{name}/vendor") for name in root.names("/sys/bus/pci/drivers/amdgpu")}
    tools = [name for name in ("nvidia-smi", "amd-smi") if not isinstance(answers[name], FileNotFoundError)]
    if not tools:
        return None
    tool = tools[-1] if "0x1002" in vendors else tools[0]  # One image may serve both kinds of node.
    answer = answers[tool]
    if isinstance(answer, PermissionError):
        raise Unreadable(f"{tool}: {answer.strerror}")
    if isinstance(answer, OSError):
        return {"tool": tool, "fault": answer.strerror, "gpus": []}
    said = f"{answer['stdout']}\n{answer['stderr']}"
    sick = re.search(rf"(?m)^[^<\n]*({_SICK})[^<\n]*$", said)
    sees_all = tool == "nvidia-smi" and answers["access"] is True  # A login may be kept from the GPUs.
    if answer["status"] and not (sick or "<gpu " in said):
        if sees_all or answer["status"] < 0:
            return {"tool": tool, "fault": " ".join(said.split())[:200] or f"status {answer['status']}", "gpus": []}
        raise Unreadable(f"{tool}: {' '.join(said.split())[:200]}")
    if tool == "amd-smi":
        return {"tool": tool, "fault": None, "gpus": amd_gpus(answer["stdout"])}
    links = "" if isinstance(answers["nvlink"], OSError) else answers["nvlink"]["stdout"]
    gpus = nvidia_gpus(answer["stdout"], links)
    return {"tool": tool, "fault": sick and sick.group()[:200], "gpus": gpus, "sees_all": sees_all}


def _may_open_every_gpu(root: Sysroot) -> bool:
    devices = [name for name in root.names("/dev") if re.fullmatch(r"nvidia\d+", name)]
    for name in devices:
        try:
            os.close(os.open(f"{root.prefix}/dev/{name}", os.O_RDONLY))
        except PermissionError:
            return False
        except OSError:  # The GPU is sick, and the tool will tell.
            continue
    return bool(devices)


def nvidia_gpus(text: str, links: str) -> List[Facts]:
    """Read the output of `nvidia-smi -q -x` and of `nvidia-smi nvlink -s`."""
    document = re.search(r"(?s)<nvidia_smi_log>.*</nvidia_smi_log>", text)
    if not document:
        return []
    from xml.etree import ElementTree  # Most nodes have no GPU, and each import is compiled anew there.

    active_links = {}
    for uuid, lines in re.findall(r"UUID: (GPU-[\w-]+)\)((?:\s+Link \d+:.*)*)", links):
        active_links[uuid] = len(re.findall(r"Link \d+: \d", lines))
    return [_nvidia_gpu(gpu, active_links) for gpu in ElementTree.fromstring(document.group()).findall("gpu")]


def _nvidia_gpu(gpu: Any, active_links: Dict[str, int]) -> Facts:
    def text(path: str) -> str:
        return str(gpu.findtext(path) or "").strip()

    def says_yes(tags: Any) -> List[str]:
        return [tag for tag in tags if text(f".//{tag}") == "Yes"]

    # These count since the driver was loaded. The aggregate ones also hold errors that were repaired long ago.
    counts = [each.text for each in gpu.findall("ecc_errors/volatile/*") if "uncorrectable" in each.tag]
    counts.append(text("ecc_errors/volatile/double_bit/total"))
    action = text("gpu_recovery_action")
    slowdowns = [
        each.tag for each in gpu.iter() if re.search(r"_reason_(hw_|sw_thermal)", each.tag) and each.text == "Active"
    ]
    fabric = f"{text('fabric/state')}, {text('fabric/status')}"
    limits = ("gpu_power_readings/current_power_limit", "power_readings/enforced_power_limit")
    return {
        "address": gpu.get("id"),
        "uncorrected": int(sum(leading_number(count) or 0 for count in counts)),
        "needs_reset": says_yes(_RESETS + _PENDING) + [action] * bool(re.match("Reset|Reboot|Drain", action)),
        "beyond_repair": says_yes(_BEYOND_REPAIR),
        "remapped_rows": int(sum(leading_number(text(f".//remapped_row_{kind}")) or 0 for kind in ("corr", "unc"))),
        "slowdowns": [tag.partition("_reason_")[2] for tag in slowdowns],
        "fabric_fault": fabric
        if re.match(r"In Progress|Not Started|Completed, (?!Success|NVML_SUCCESS)", fabric)
        else None,
        "links": active_links.get(text("uuid")),
        "power_limit_watts": next(filter(None, (leading_number(text(path)) for path in limits)), None),
        "is_partitioned": text("mig_mode/current_mig") == "Enabled",
    }


def amd_gpus(text: str) -> List[Facts]:
    """Read the output of `amd-smi metric --json`, which is a list or, since ROCm 7, holds one."""
    document = json.loads(re.sub(r"\A(?:[^\[{\n].*\n|\n)*", "", text))  # Warnings may come first.
    gpus = []
    for gpu in document["gpu_data"] if isinstance(document, dict) else document:
        parts = {key: value for key, value in gpu.items() if isinstance(value, dict)}  # The others may be "N/A".
        count = parts.get("ecc", {}).get("total_uncorrectable_count")
        xgmi = str(gpu.get("xgmi_err"))
        gpus.append(
            {
                "address": f"GPU {gpu.get('gpu')}",
                "uncorrected": count if isinstance(count, int) else 0,
                "slowdowns": ["throttled"] * (parts.get("power", {}).get("throttle_status") == "THROTTLED"),
                "link_errors": bool(re.search(r"(?<!NO_)(MULTIPLE_ERRORS|STATUS_ERROR)", xgmi)),
            }
        )
    return gpus
