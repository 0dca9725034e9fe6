"""Faults of GPUs, other PCI cards and fabric ports."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...._common.formatting import counted
from ...._common.grouping import grouped
from ...model import UNKNOWN_BRIDGE, Facts
from ..traits import GPU, Card, network_type, port_name, port_states
from .evidence import Evidence, Symptom

_NARROWEST_JUDGED = 4  # A board's own small chips often run below what they claim.
_COMPUTE_GPU_CLASSES = ("0302", "0380", "1200")
_FABRIC_CLASSES = ("0207", "0208", "0c06")
_FOR_GUESTS = {"vfio-pci", "pci-stub"}
_AER_LIMITS = {"fatal": ("critical", 1), "nonfatal": ("warning", 1), "correctable": ("warning", 1000)}
_NVME_CLASS = "0108"
_SDR_GBPS = 10  # InfiniBand falls back to this when a link trains badly.
# Ethernet cards of these drivers offer RDMA whether or not it is used.
_INCIDENTAL_RDMA = ("irdma", "i40iw", "bnxt_re", "qedr")


@dataclass(frozen=True)
class _Shortfall:
    """A link that runs below what both of its ends can do."""

    card: Card
    address: str
    value: float
    most: float
    is_slot_known: bool


def dead_devices(evidence: Evidence) -> Iterator[Symptom]:
    """Find the cards that are still listed, and no longer answer."""
    dead = [card for card in evidence.cards if _is_dead(card)]
    for model, cards in grouped(dead, lambda card: card.model).items():
        locations = ", ".join(card.functions[0]["address"] for card in cards)
        yield Symptom("critical", f"{model} no longer answers on its PCIe link", model, f"at {locations}", len(cards))


def narrow_links(evidence: Evidence) -> Iterator[Symptom]:
    """Find the cards with a link below its width on the way to the CPU."""
    for model, shortfalls in _shortfalls(evidence, "width").items():
        yield _link_symptom("warning", model, shortfalls, "width", "x{:g}")


def slow_links(evidence: Evidence) -> Iterator[Symptom]:
    """Find the cards with a link below its speed on the way to the CPU."""
    for model, shortfalls in _shortfalls(evidence, "speed_gts").items():
        # A card is often one generation ahead of its slot.
        is_sure = any(found.is_slot_known or 2 * found.value < found.most for found in shortfalls)
        yield _link_symptom("warning" if is_sure else "info", model, shortfalls, "speed", "{:g} GT/s")


def gpus_without_driver(evidence: Evidence) -> Iterator[Symptom]:
    """Find the GPUs that no job can use."""
    drivers = {gpu["driver"] for gpu in evidence.facts.get("gpus") or []}
    unusable = {None, "nouveau"}
    if evidence.node.configured.gpus or not drivers <= _FOR_GUESTS:  # A host may give all its GPUs to virtual machines.
        unusable |= _FOR_GUESTS
    gpus = [gpu for gpu in evidence.facts.get("gpus") or [] if gpu["driver"] in unusable]
    if not gpus or not _tells_drivers(evidence, of_gpus=True):
        return
    are_for_jobs = evidence.node.configured.gpus or any(gpu["class"][:4] in _COMPUTE_GPU_CLASSES for gpu in gpus)
    locations = ", ".join(gpu["address"] for gpu in gpus)
    message = f"GPU driver: none that jobs can use on {counted(len(gpus), 'GPU')}"
    yield Symptom("critical" if are_for_jobs else "warning", message, "", f"at {locations}", len(gpus))


def cards_without_driver(evidence: Evidence) -> Iterator[Symptom]:
    """Find the fabric cards and NVMe disks that no driver has taken. With any fabric port left, jobs can still run."""
    for card in evidence.cards:
        first = card.functions[0]
        is_fabric = first["class"].startswith(_FABRIC_CLASSES)
        is_needed = is_fabric or first["class"].startswith(_NVME_CLASS)
        if not is_needed or first["driver"]:
            continue
        is_cut_off = is_fabric and evidence.facts.get("fabric") is not None and not _fabric_ports(evidence)
        if _tells_drivers(evidence, of_gpus=is_cut_off):
            severity = "critical" if is_cut_off else "warning"
            yield Symptom(severity, f"{card.model} has no driver", card.model, f"at {first['address']}")


def degraded_bonds(evidence: Evidence) -> Iterator[Symptom]:
    """Find the bonded interfaces that have lost a port."""
    for bond in evidence.subset("kernel").get("bonds") or []:
        if bond["down"]:
            name = bond["device"]
            yield Symptom("warning", f"Bond {name} has a port down", name, ", ".join(bond["down"]), len(bond["down"]))


def fabric_down(evidence: Evidence) -> Iterator[Symptom]:
    """Find a node with no active fabric port, and ports that have a link but no subnet manager."""
    ports = _fabric_ports(evidence)
    has_active_port = any(port["state"] == "active" for port in ports)
    for network, network_ports in grouped(ports, network_type).items():
        stuck = [port for port in network_ports if port["state"] in ("init", "armed")]
        if not has_active_port:
            severity = "critical" if network == "InfiniBand" and _was_in_use(network_ports, evidence) else "warning"
            yield Symptom(severity, f"No {network} port is active", network, port_states(network_ports))
        elif stuck:
            yield Symptom("warning", f"A port of {network} has a link and is not active", network, port_states(stuck))
    slingshot = [port for port in evidence.facts.get("fabric") or [] if re.fullmatch(r"hsn\d+", port["device"])]
    down = [port for port in slingshot if port["state"] not in ("up", "unknown", None)]
    if down:
        severity = "critical" if len(down) == len(slingshot) else "warning"
        yield Symptom(severity, "A Slingshot port is down", "Slingshot", port_states(down), len(down))


def _was_in_use(ports: list[Facts], evidence: Evidence) -> bool:
    """A port with no cable in it is disabled, has never lost a link, and carries no IP."""
    has_ipoib = any(interface["enabled"] for interface in evidence.subset("kernel").get("ipoib") or [])
    return has_ipoib or any(port["physical_state"] != "Disabled" or port["errors"].get("link_downed") for port in ports)


def pcie_errors(evidence: Evidence) -> Iterator[Symptom]:
    """Find the cards that count PCIe errors, which any user may read although the kernel log is closed."""
    for kind, (severity, least) in _AER_LIMITS.items():
        counts = {
            each["address"]: each.get("aer", {}).get(kind, 0) for card in evidence.cards for each in card.functions
        }
        detail = ", ".join(f"{count:,} at {address}" for address, count in counts.items() if count >= least)
        if detail:
            yield Symptom(severity, f"A card counts {kind} PCIe errors", kind, detail, sum(counts.values()))


def slow_ports(evidence: Evidence) -> Iterator[Symptom]:
    """Find the InfiniBand links that came up on one lane, or at the lowest rate."""
    locations = []
    for port in _fabric_ports(evidence):
        rate = port["rate_gbps"]
        is_in_use = port["state"] == "active" and port["link_layer"] == "InfiniBand"
        if is_in_use and rate and (port.get("lanes") == 1 or rate <= _SDR_GBPS):
            locations.append(f"{port_name(port)} at {rate:g} Gb/s")
    if locations:
        message = "An InfiniBand link runs on one lane or at the lowest rate"
        yield Symptom("warning", message, "InfiniBand", ", ".join(locations), len(locations))


def ipoib_down(evidence: Evidence) -> Iterator[Symptom]:
    """Find IPoIB that is switched on and has no carrier, although the fabric is up."""
    interfaces = evidence.subset("kernel").get("ipoib") or []
    enabled = [interface for interface in interfaces if interface["enabled"] is not False]
    is_down = enabled and all(interface["state"] != "up" for interface in interfaces)
    if is_down and evidence.node.traits.get("active_ports", {}).get("InfiniBand"):
        detail = ", ".join(f"{interface['device']} is {interface['state']}" for interface in enabled)
        yield Symptom("warning", "No IPoIB interface is up", detail=detail)


def _tells_drivers(evidence: Evidence, of_gpus: bool) -> bool:
    """Whether any device has a driver, with the GPUs or without.

    A real machine has one for a bridge, if for nothing else. A copy of sysfs may have none, or only the GPUs'.
    """
    for device in evidence.facts.get("pci") or []:
        if device["driver"] and (of_gpus or not (device["class"] or "").startswith("03")):
            return True
    return False


def _fabric_ports(evidence: Evidence) -> list[Facts]:
    ports = []
    for port in evidence.facts.get("fabric") or []:
        if port["rdma"] and port["state"] and not port["device"].startswith(_INCIDENTAL_RDMA):
            ports.append(port)
    return ports


def _is_dead(card: Card) -> bool:
    """Say whether a card has lost its link. One in the chipset, or a virtual one, has width 0 and no greatest width."""
    link = card.functions[0]["link"]
    return not link["responding"] or (link["width"] == 0 and bool(link["max_width"]))


def _shortfalls(evidence: Evidence, key: str) -> dict[str, list[_Shortfall]]:
    """Find the shortfalls of each model of card. `key` is that of a link's width or speed."""
    devices = {device["address"]: device for device in evidence.facts.get("pci") or []}
    found: list[_Shortfall] = []
    for card in evidence.cards:
        link = card.functions[0]["link"]
        if link["width"] and (link["max_width"] or 0) >= _NARROWEST_JUDGED:
            found += _shortfalls_of_card(card, devices, key)
    return grouped(found, lambda shortfall: shortfall.card.model)


def _shortfalls_of_card(card: Card, devices: dict[str, Facts], key: str) -> Iterator[_Shortfall]:
    device = card.functions[0]
    is_slot_known = device["link"]["parent"] != UNKNOWN_BRIDGE
    for ends in _links_to_cpu(device, devices):
        # An idle GPU slows its own link, and those of any bridge on its card.
        if key == "speed_gts" and card.model.startswith(GPU) and ends[0]["vendor_id"] == device["vendor_id"]:
            continue
        value = min(end["link"][key] or math.inf for end in ends)
        most = min(end["link"][f"max_{key}"] or 0 for end in ends)
        if value < most:
            yield _Shortfall(card, ends[0]["address"], value, most, is_slot_known)


def _links_to_cpu(device: Facts, devices: dict[str, Facts]) -> Iterator[list[Facts]]:
    """Give the two ends of each link, the lower first. Between two links lies the inside of a switch."""
    path = [device]
    while len(path) <= len(devices):
        parent = devices.get(path[-1]["link"]["parent"])
        if not parent or not parent["link"]:
            break
        path.append(parent)
    for index in range(0, len(path), 2):
        yield path[index : index + 2]


def _link_symptom(severity: str, model: str, shortfalls: list[_Shortfall], noun: str, template: str) -> Symptom:
    locations = {}
    for found in shortfalls:
        locations[found.address] = f"{template.format(found.value)} of {template.format(found.most)} at {found.address}"
    amount = sum(found.most - found.value for found in shortfalls)
    return Symptom(severity, f"{model} has a PCIe link below its {noun}", model, ", ".join(locations.values()), amount)
