"""The traits of PCI devices and network ports. They do not depend on which slot holds which device."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._common.grouping import grouped
from ..model import Facts, Node

GPU = "GPU"
# By the start of the PCI class. Bridges and the chipset's own devices vary with the slots in use.
_DEVICE_TYPES = {
    "01": "Storage",
    "02": "Network",
    "0680": "Switch",
    "0b40": "Coprocessor",
    "0c04": "Fibre Channel",
    "0c06": "Network",
    "12": "Accelerator",
}


class _Reading(NamedTuple):
    """A width or a speed, and the address or port that has it."""

    value: float
    location: str


@dataclass
class Card:
    """The PCI functions that share one link."""

    model: str  # such as "GPU 10de:2330"
    functions: list[Facts] = field(default_factory=list)


def find_cards(devices: list[Facts], gpus: list[Facts]) -> list[Card]:
    """List the GPUs, network cards, storage and the like that have a PCIe link."""
    if not devices:  # The GPUs of an old folder of text files have no address.
        return []
    gpu_addresses = {gpu["address"] for gpu in gpus}
    cards_by_slot: dict[str, Card] = {}
    for device in devices:
        device_type = _device_type(device, gpu_addresses)
        if device_type and device["link"]:
            slot, _, _ = device["address"].rpartition(".")
            if slot not in cards_by_slot:
                cards_by_slot[slot] = Card(f"{device_type} {device['vendor_id']}:{device['device_id']}")
            cards_by_slot[slot].functions.append(device)
    return list(cards_by_slot.values())


def add_pci_traits(node: Node, devices: list[Facts], gpus: list[Facts], all_cards: list[Card]) -> None:
    """Count the devices of each type, and note the links of each model of card."""
    gpu_addresses = {gpu["address"] for gpu in gpus}
    counts = Counter(_device_type(device, gpu_addresses) for device in devices)
    del counts[None], counts[GPU]  # GPUs have a check of their own.

    node.traits["pci_devices"] = {str(device_type): count for device_type, count in counts.items()}
    node.traits.update(pcie_width={}, pcie_speed={})
    for model, cards in grouped(all_cards, lambda card: card.model).items():
        _add_readings(node, "pcie_width", model, _link_readings(cards, "path_width"))
        if not model.startswith(GPU):  # An idle GPU slows its link.
            _add_readings(node, "pcie_speed", model, _link_readings(cards, "speed_gts"))


def add_port_traits(node: Node, ports: list[Facts]) -> None:
    """Note the active ports of each type of network, with their speeds, firmware and MTU."""
    node.traits.update(active_ports={}, port_speed={}, port_firmware={}, port_mtu={})
    for network, network_ports in grouped(ports, network_type).items():
        physical_ports = [port for port in network_ports if not port["virtual_function"]]
        # On a host, virtual functions come and go. A virtual machine has nothing else.
        _add_network_traits(node, network, physical_ports or network_ports)


def _device_type(device: Facts, gpu_addresses: set[str]) -> str | None:
    """None for a device that is not compared."""
    if device["virtual_function"]:
        return None
    if device["address"] in gpu_addresses:
        return GPU
    pci_class = device["class"] or ""
    return _DEVICE_TYPES.get(pci_class[:4]) or _DEVICE_TYPES.get(pci_class[:2])


def _link_readings(cards: list[Card], key: str) -> list[_Reading]:
    """For each card, the lowest value that any of its functions reports."""
    lowest = []
    for card in cards:
        readings = []
        for function in card.functions:
            if function["link"][key]:  # A link of width 0 is a finding of its own.
                readings.append(_Reading(function["link"][key], function["address"]))
        if readings:
            lowest.append(min(readings))
    return lowest


def _add_network_traits(node: Node, network: str, ports: list[Facts]) -> None:
    active_ports = []
    inactive_notes = []
    for port in ports:
        if port["state"] in ("active", "up"):
            active_ports.append(port)
        else:
            inactive_notes.append(f"{port_name(port)} is {port['state']}")
    node.traits["active_ports"][network] = len(active_ports)
    node.locations["active_ports", network] = ", ".join(inactive_notes)

    speeds = [_Reading(port["rate_gbps"], port_name(port)) for port in active_ports if port["rate_gbps"]]
    _add_readings(node, "port_speed", network, speeds)

    versions = {port["firmware"] for port in ports if port["firmware"] is not None}
    if versions:
        node.traits["port_firmware"][network] = tuple(sorted(versions))

    mtus = [port["mtu"] for port in active_ports if port["mtu"]]
    if mtus:
        node.traits["port_mtu"][network] = max(mtus)


def network_type(port: Facts) -> str:
    """Say whether a port is Ethernet, RoCE or InfiniBand, which here includes Omni-Path."""
    if not port["rdma"]:
        return "Ethernet"
    if port["link_layer"] == "Ethernet":
        return "RoCE"
    return "InfiniBand"


def port_name(port: Facts) -> str:
    """Name a port as its own tools do."""
    if port["rdma"]:
        return f"{port['device']} port {port['port']}"
    return str(port["device"])


def _add_readings(node: Node, check: str, subject: str, readings: list[_Reading]) -> None:
    """Note the values in rising order, and the locations of those below the best, or else of all."""
    if not readings:
        return
    readings = sorted(readings)
    below_best = [reading for reading in readings if reading.value < readings[-1].value]
    node.traits[check][subject] = tuple(reading.value for reading in readings)
    node.locations[check, subject] = "at " + ", ".join(reading.location for reading in below_best or readings)
