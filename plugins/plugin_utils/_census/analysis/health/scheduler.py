"""Where a node and its scheduler's configuration disagree, either way."""

from collections.abc import Iterator

from ...._common.formatting import size
from ...._common.units import MIB
from ...model import REACHABLE, Node
from ..memory_sizes import is_less
from .evidence import Evidence, Symptom
from .gres import gpu_model, gpus_needed, has_mig_slices, wrong_gpu_types

# Sites keep some memory back for the system. More than both of these is wasted.
_KEPT_SHARE = 0.15
_KEPT_BYTES = 8 * 2**30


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

    gpus = gpus_needed(node) or 0
    if hardware.gpus is not None and hardware.gpus < gpus:
        wanted = f"MIG slices that take {gpus}" if has_mig_slices(node) else gpus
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
