"""Where a node and its scheduler's configuration disagree, either way."""

import math
import re
from collections.abc import Iterator

from .....module_utils._scheduler.nodes.slurm import gpu_entries
from ...._common.formatting import size
from ...._common.units import MIB
from ...model import REACHABLE, Node
from ..memory_sizes import is_less
from .evidence import Evidence, Symptom

# Sites keep some memory back for the system. More than both of these is wasted.
_KEPT_SHARE = 0.15
_KEPT_BYTES = 8 * 2**30
_UNITS_IN_A_GPU = 7  # MIG divides a GPU into at most this many.
_UNITS_IN_AN_AMD_GPU = 8  # in the mode CPX
_MOST_WHOLE_GPUS = 8
_NAME_OF_A_SLICE = re.compile(r"mig|slice|tiny|small|medium|half|quarter|[cdq]px")
# By model, the PCI device ids of NVIDIA's GPUs for servers. Many nodes have no list of PCI names.
_DEVICE_IDS = {
    "p100": "15f7 15f8 15f9",
    "v100": "1db1 1db4 1db5 1db6 1db8 1df6",
    "t4": "1eb8",
    "a100": "20b0 20b2 20b5 20f1",
    "a30": "20b7",
    "a40": "2235",
    "a10": "2236 2237",
    "l4": "27b8",
    "l40": "26b5",
    "l40s": "26b9",
    "h100": "2321 2330 2331 2339",
    "h200": "2335 233b",
    "b200": "2901",
}
_MODELS_WITHOUT_MIG = ("p100", "v100", "t4", "a40", "a10", "l4", "l40", "l40s")
_MODEL_IN_A_TYPE = re.compile(r"(?<![a-z0-9])(l40s|[abhlptv]\d{1,3})(?!\d)")


def less_than_configured(evidence: Evidence) -> Iterator[Symptom]:
    """Find what the scheduler hands out and the node lacks. Slurm drains a node for these when slurmd next starts."""
    node = evidence.node
    hardware, configured = node.hardware, node.configured
    # A scheduler may count hardware threads as cores, so only too few threads is sure to be a fault.
    layout = (configured.sockets or 0) * (configured.cores_per_socket or 0) * (configured.threads_per_core or 0)
    cpus = max(configured.cores or 0, layout)
    if hardware.logical is not None and hardware.logical < cpus:
        message = f"CPUs: {hardware.logical}, but the scheduler is configured for {cpus}"
        yield Symptom("critical", message, "cores", amount=cpus - hardware.logical)

    gpus = _gpus_needed(node) or 0
    if hardware.gpus is not None and hardware.gpus < gpus:
        wanted = f"slices that take {gpus}" if has_mig_slices(node) else gpus
        message = f"GPUs: {hardware.gpus}, but the scheduler is configured for {wanted}"
        yield Symptom("critical", message, "gpus", amount=gpus - hardware.gpus)

    if hardware.memory_bytes and configured.memory_bytes and _lacks_memory(node):
        message = f"Less memory than the {configured.memory_bytes // MIB:,.0f} MiB that the scheduler is configured for"
        detail = f"it has {hardware.memory_bytes // MIB:,.0f} MiB"
        yield Symptom("critical", message, "memory", detail, configured.memory_bytes - hardware.memory_bytes)


def wrongly_configured(evidence: Evidence) -> Iterator[Symptom]:
    """Find what the scheduler leaves unused, or describes so that jobs are placed badly."""
    yield from _unused(evidence.node)
    yield from _wrong_layout(evidence.node)
    for gpu_type in wrong_gpu_types(evidence.node):
        message = f"GPU model: {gpu_model(evidence.node)}, but the scheduler is configured for {gpu_type}"
        yield Symptom("warning", message, "gpu_type")


def out_of_service(evidence: Evidence) -> Iterator[Symptom]:
    """Show why the scheduler gives no jobs to a node that answers."""
    configured = evidence.node.configured
    if evidence.node.status == REACHABLE and configured.state in ("drained", "down"):
        yield Symptom("info", f"The scheduler has it as {configured.state}", detail=configured.reason or "")


def is_in_slurm(node: Node) -> bool:
    """Say whether a node's scheduler is Slurm, which is assumed if the inventory gives no scheduler_type."""
    return node.configured.type in ("slurm", None)


def _lacks_memory(node: Node) -> bool:
    """Say whether a node has too little. Slurm allows not one MiB less, and others round what the node told them."""
    present, configured = node.hardware.memory_bytes or 0, node.configured.memory_bytes or 0
    if is_in_slurm(node) and configured % MIB == 0:
        return present < configured
    return is_less(present, configured)


def _unused(node: Node) -> Iterator[Symptom]:
    hardware, configured = node.hardware, node.configured
    if configured.cores and configured.cores < (hardware.cores or 0):
        message = f"Cores: {hardware.cores}, but the scheduler is configured for only {configured.cores} CPUs"
        yield Symptom("warning", message, "cores")
    if configured.gpus is not None and configured.gpus < (hardware.gpus or 0) and not has_mig_slices(node):
        message = f"GPUs: {hardware.gpus}, but the scheduler is configured for only {configured.gpus}"
        yield Symptom("warning", message, "gpus")
    if configured.memory_bytes and hardware.memory_bytes:
        unused = hardware.memory_bytes - configured.memory_bytes
        if unused > max(_KEPT_SHARE * hardware.memory_bytes, _KEPT_BYTES):
            message = f"Far more memory than the {size(configured.memory_bytes)} that the scheduler is configured for"
            yield Symptom("warning", message, "memory", f"it has {size(hardware.memory_bytes)}")


def _wrong_layout(node: Node) -> Iterator[Symptom]:
    hardware, configured = node.hardware, node.configured
    # Slurm can be told to take each NUMA node for a socket.
    numa_nodes = node.traits.get("numa_nodes", {}).get("")
    if configured.sockets and hardware.sockets and configured.sockets not in (hardware.sockets, numa_nodes):
        message = f"Sockets: {hardware.sockets}, but the scheduler is configured for {configured.sockets}"
        yield Symptom("warning", message, "sockets")
    # Slurm cannot describe a CPU whose cores differ in their threads.
    if configured.threads_per_core and hardware.cores and hardware.logical and hardware.logical % hardware.cores == 0:
        threads = hardware.logical // hardware.cores
        if threads != configured.threads_per_core:
            message = f"Threads a core: {threads}, but the scheduler is configured for {configured.threads_per_core}"
            yield Symptom("warning", message, "threads")


def gpu_model(node: Node) -> str | None:
    """Name the model of the node's GPUs as sites do, if they are all of one that is known."""
    if len(node.hardware.gpu_ids) == 1:
        vendor, _, device = node.hardware.gpu_ids[0].partition(":")
        for model, devices in _DEVICE_IDS.items():
            if vendor == "10de" and device in devices.split():
                return model
    return None


def wrong_gpu_types(node: Node) -> list[str]:
    """List the configured types that name another model than the node has. A site's own word names none."""
    model = gpu_model(node)
    wrong = []
    for entry in gpu_entries(node.configured.gres or ""):
        named = _MODEL_IN_A_TYPE.search(entry.type.lower())
        if model and named and named[0] in _DEVICE_IDS and named[0] != model:
            wrong.append(entry.type)
    return wrong


def has_mig_slices(node: Node) -> bool:
    """Whether the scheduler counts slices. If it names no types, far more GPUs than nodes are built with are those."""
    entries = gpu_entries(node.configured.gres or "")
    if any(entry.mig_units for entry in entries):
        return True
    configured, present = node.configured.gpus or 0, node.hardware.gpus or 0
    if not present or gpu_model(node) in _MODELS_WITHOUT_MIG:
        return False
    types = {entry.type.lower() for entry in entries}
    has_own_names = any(map(_NAME_OF_A_SLICE.search, types)) or (len(types) > 1 and len(node.hardware.gpu_ids) == 1)
    if configured > present and (node.has_partitioned_gpus or has_own_names):
        return True
    return configured == _UNITS_IN_A_GPU * present or configured > max(_MOST_WHOLE_GPUS, 2 * present)


def _gpus_needed(node: Node) -> int | None:
    """Return the fewest GPUs that can give what the scheduler is configured for."""
    if not has_mig_slices(node):
        return node.configured.gpus
    entries = gpu_entries(node.configured.gres or "")
    units = sum(entry.number * entry.mig_units for entry in entries)
    if not units:
        is_amd = any(gpu_id.startswith("1002:") for gpu_id in node.hardware.gpu_ids)
        return math.ceil((node.configured.gpus or 0) / (_UNITS_IN_AN_AMD_GPU if is_amd else _UNITS_IN_A_GPU))
    whole = sum(entry.number for entry in entries if not entry.mig_units)
    return whole + math.ceil(units / _UNITS_IN_A_GPU)
