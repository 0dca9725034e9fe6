"""PCI devices and their links, and the GPUs among them."""

import os
import re
from functools import lru_cache
from typing import Dict, List, Optional

from .sysroot import Facts, Sysroot, leading_number

_DEVICES = "/sys/bus/pci/devices"
_NAME_LISTS = ("/usr/share/hwdata/pci.ids", "/usr/share/misc/pci.ids", "/usr/share/pci.ids")
_LINK_WIDTHS = (0, 1, 2, 4, 8, 12, 16, 32)
_WIDTH_OF_SILENCE = 63  # Every bit reads as 1 from a device that does not answer.

# Vendors
_NVIDIA = "10de"
_AMD = "1002"
_INTEL = "8086"

# Classes
_ANY_DISPLAY = "03"
_VGA = "0300"
_3D = "0302"
_OTHER_DISPLAY = "0380"
_ACCELERATOR = "1200"

_AMD_CONSOLE_CHIPS = ("515e", "4752", "5159")  # ES1000, Rage XL and Radeon 7000, on server boards.


@lru_cache(maxsize=1)  # The subset gpus needs it too.
def read_pci(root: Sysroot) -> List[Facts]:
    """Read the subset pci."""
    devices = {address: _device(root, address) for address in root.need_names(_DEVICES)}
    if devices:
        _add_names(root, list(devices.values()))
    for device in devices.values():
        if device["link"]:
            bridges = _bridges_above(root, device, devices)
            device["link"]["parent"] = bridges[-1]["address"] if bridges else None
            device["link"]["path_width"] = _path_width(device, bridges)
            device["aer"] = _aer_counts(root, f"{_DEVICES}/{device['address']}")
    return list(devices.values())


def read_gpus(root: Sysroot) -> List[Facts]:
    """Read the subset gpus."""
    gpus = []
    for device in filter(_is_gpu, read_pci(root)):
        driver_version = None
        if device["driver"]:
            driver_version = root.text(f"/sys/module/{device['driver']}/version")
        gpus.append(dict(device, driver_version=driver_version))
        if device["driver"] == "amdgpu":
            folder = f"{_DEVICES}/{device['address']}"
            gpus[-1].update(ras=_ras_counts(root, folder), partition=root.text(f"{folder}/current_compute_partition"))
    return gpus


def _ras_counts(root: Sysroot, folder: str) -> Dict[str, int]:
    """Add up an AMD GPU's errors. Each of its blocks has a file such as "ue: 0", "ce: 3"."""
    names = [name for name in root.names(f"{folder}/ras") if name.endswith("_err_count") or name.startswith("aca_")]
    text = " ".join(root.text(f"{folder}/ras/{name}") or "" for name in names)
    kinds = {"uncorrected": "ue", "corrected": "ce"}
    return {kind: sum(map(int, re.findall(rf"\b{short}: (\d+)", text))) for kind, short in kinds.items()}


def _aer_counts(root: Sysroot, folder: str) -> Dict[str, int]:
    counts = {}
    for kind in ("correctable", "nonfatal", "fatal"):
        total = re.search(r"TOTAL_ERR_\w+ ([1-9]\d*)", root.text(f"{folder}/aer_dev_{kind}") or "")
        if total:
            counts[kind] = int(total.group(1))
    return counts


def _is_gpu(device: Facts) -> bool:
    """Not the board's console adapter, Intel's integrated graphics, or a slice of another GPU."""
    if device["virtual_function"]:
        return False
    pci_class = (device["class"] or "")[:4]
    vendor = device["vendor_id"]
    if vendor == _AMD:
        return pci_class in (_VGA, _3D, _OTHER_DISPLAY, _ACCELERATOR) and device["device_id"] not in _AMD_CONSOLE_CHIPS
    if vendor == _INTEL:
        bus = device["address"].split(":")[1]
        return pci_class.startswith(_ANY_DISPLAY) and bus != "00"
    if vendor == _NVIDIA:
        return pci_class.startswith(_ANY_DISPLAY)
    return pci_class == _3D


def _device(root: Sysroot, address: str) -> Facts:
    folder = f"{_DEVICES}/{address}"
    return {
        "address": address,
        "vendor_id": _hex_digits(root, f"{folder}/vendor"),
        "device_id": _hex_digits(root, f"{folder}/device"),
        "class": _hex_digits(root, f"{folder}/class"),
        "driver": os.path.basename(root.link(f"{folder}/driver")) or None,
        "virtual_function": root.exists(f"{folder}/physfn"),
        "link": _link(root, folder),
        "name": None,
    }


def _hex_digits(root: Sysroot, path: str) -> Optional[str]:
    text = root.text(path)
    if text is None:
        return None
    return text[len("0x") :]


def _link(root: Sysroot, folder: str) -> Optional[Facts]:
    width = root.integer(f"{folder}/current_link_width")
    if width is None:
        return None
    responding = width != _WIDTH_OF_SILENCE
    if width not in _LINK_WIDTHS:
        width = 0
    max_width = root.integer(f"{folder}/max_link_width")
    if max_width not in _LINK_WIDTHS:
        max_width = None
    return {
        "responding": responding,
        "width": width,
        "max_width": max_width,
        "speed_gts": leading_number(root.text(f"{folder}/current_link_speed")),
        "max_speed_gts": leading_number(root.text(f"{folder}/max_link_speed")),
    }


def _bridges_above(root: Sysroot, device: Facts, devices: Dict[str, Facts]) -> List[Facts]:
    """From the CPU down. They are the folders above the device's own."""
    folders = root.link(f"{_DEVICES}/{device['address']}").split("/")[:-1]
    return [devices[folder] for folder in folders if folder in devices]


def _path_width(device: Facts, bridges: List[Facts]) -> int:
    """The narrowest link between a device and the CPU."""
    widths: List[int] = [device["link"]["width"]]
    for bridge in bridges:
        if bridge["link"] and bridge["link"]["width"]:
            widths.append(bridge["link"]["width"])
    return min(widths)


def _add_names(root: Sysroot, devices: List[Facts]) -> None:
    """Searches pci.ids, which is quicker than parsing its 40,000 lines."""
    listing = next(filter(None, map(root.text, _NAME_LISTS)), None)
    if not listing:
        root.unreadable["pci.names"] = "the node has no pci.ids (the package hwdata or pci.ids)"
        return
    listing = f"\n{listing}\n"
    sections: Dict[str, str] = {}
    for device in devices:
        vendor_id = device["vendor_id"]
        if vendor_id not in sections:
            sections[vendor_id] = _vendor_section(listing, vendor_id)
        if sections[vendor_id]:
            device["name"] = _device_name(sections[vendor_id], device["device_id"])


def _vendor_section(listing: str, vendor_id: str) -> str:
    """The vendor's name, and the indented lines of its devices. It is empty if the vendor is not listed."""
    _, _, rest = listing.partition(f"\n{vendor_id}  ")
    return re.split(r"\n[^\t#\n]", rest, maxsplit=1)[0]


def _device_name(section: str, device_id: str) -> str:
    vendor_name, _, _ = section.partition("\n")
    _, _, from_name = section.partition(f"\n\t{device_id}  ")
    name, _, _ = from_name.partition("\n")
    return f"{vendor_name} {name or f'device {device_id}'}"
