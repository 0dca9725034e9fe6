"""Corrected NodeName= lines for slurm.conf."""

from ....module_utils._scheduler.nodes.slurm import gres_items
from ..._common.grouping import grouped
from ..._common.hostnames import fold
from ..._common.units import MIB
from ..model import Finding, Node
from .health.scheduler import gpu_model, has_mig_slices, is_in_slurm, wrong_gpu_types

_SCHEDULER_CHECKS = ("below_scheduler", "scheduler_config")
# A node that differs from its peers in these needs a repair, and no new configuration.
_HARDWARE_CHECKS = ("sockets", "cores", "logical_cpus", "smt", "memory", "gpus")
_USABLE_SHARE = 0.98  # MemTotal moves a little with each kernel and BIOS.


def corrected_lines(nodes: list[Node], findings: list[Finding]) -> list[str]:
    """Describe, as they are, the whole nodes that Slurm has wrongly."""
    findings_by_host = grouped(findings, lambda finding: finding.host)
    hosts_by_settings: dict[str, list[str]] = {}
    for node in nodes:
        own_findings = findings_by_host.get(node.host, [])
        subjects = set()
        for finding in own_findings:
            if finding.check in _SCHEDULER_CHECKS and not finding.acknowledgement:
                subjects.add(finding.subject)
        is_damaged = any(finding.check in _HARDWARE_CHECKS and finding.severity != "info" for finding in own_findings)
        if subjects and is_in_slurm(node) and not is_damaged:
            settings = [*_cpus(node), *_memory(node, subjects), *_gres(node, subjects)]
            hosts_by_settings.setdefault(" ".join(settings), []).append(node.host)
    return sorted(f"NodeName={fold(hosts)} {settings}" for settings, hosts in hosts_by_settings.items())


def _cpus(node: Node) -> list[str]:
    sockets, cores, logical = node.hardware.sockets, node.hardware.cores, node.hardware.logical
    if not logical:
        return []
    if not sockets or not cores or cores % sockets or logical % cores:
        return [f"CPUs={logical}"]
    # A site that hands out whole cores goes on doing so.
    cpus = cores if node.configured.cores == cores else logical
    return [f"CPUs={cpus} Sockets={sockets} CoresPerSocket={cores // sockets} ThreadsPerCore={logical // cores}"]


def _memory(node: Node, subjects: set[str]) -> list[str]:
    if node.configured.memory_bytes and "memory" not in subjects:
        return [f"RealMemory={node.configured.memory_bytes // MIB:.0f}"]
    if not node.hardware.memory_bytes:
        return []
    mebibytes = int(node.hardware.memory_bytes * _USABLE_SHARE / MIB)
    step = 1000 if mebibytes > 50_000 else 10  # A round figure lets like nodes share a line.
    return [f"RealMemory={mebibytes // step * step}"]


def _gres(node: Node, subjects: set[str]) -> list[str]:
    """Slices stay as they are configured, since sysfs does not show them."""
    items = gres_items(node.configured.gres or "")
    is_in_doubt = subjects & {"gpus", "gpu_type"} or node.configured.gres is None
    if is_in_doubt and not has_mig_slices(node):
        others = [item for item in items if item.partition(":")[0] != "gpu"]
        items = [*_gpu_item(node, items), *others]
    return [f"Gres={','.join(items)}"] if items else []


def _gpu_item(node: Node, configured_items: list[str]) -> list[str]:
    """The site's own word for the type stays, unless it names another model."""
    if not node.hardware.gpus:
        return []
    gpu_type = gpu_model(node)
    for item in configured_items:
        parts = item.split(":")
        if parts[0] == "gpu" and not wrong_gpu_types(node):
            gpu_type = parts[1] if len(parts) > 1 and not parts[1].isdigit() else None
    return [":".join(filter(None, ["gpu", gpu_type, str(node.hardware.gpus)]))]
