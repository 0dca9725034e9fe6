"""PCI devices and their links, and the GPUs among them."""

import os
import re
from functools import lru_cache
from typing import Dict, List, Optional

from .sysroot import Facts, Sysroot

_DEVICES = "/sys/bus/pci/devices"
_NAME_LISTS = ("/usr/share/hwdata/pci.ids", "/usr/share/misc/pci.ids", "/usr/share/pci.ids")
_LINK_WIDTHS = (0, 1, 2, 4, 8, 12, 16, 32)  # Any other value comes from a device that did not answer.
_NVIDIA, _AMD, _INTEL = "10de", "1002", "8086"
_AMD_CONSOLE_CHIPS = ("515e", "4752", "5159")  # ES1000, Rage XL and Radeon 7000, on server boards.


@lru_cache(maxsize=1)
def read_pci(root: Sysroot) -> List[Facts]:
    devices = {address: _device(root, address) for address in root.need_names(_DEVICES)}
    names = _names(root, list(devices.values())) if devices else {}
    for address, device in devices.items():
        device["name"] = names.get("{vendor_id}:{device_id}".format(**device))
        if device["link"]:
            # The folders above a device are the bridges between it and the CPU.
            above = [devices[part]["link"] for part in root.link(f"{_DEVICES}/{address}").split("/") if part in devices]
            width = device["link"]["width"]
            device["link"]["path_width"] = width and min([width] + [up["width"] for up in above if up and up["width"]])
    return list(devices.values())


def read_gpus(root: Sysroot) -> List[Facts]:
    return [
        dict(device, driver_version=device["driver"] and root.text(f"/sys/module/{device['driver']}/version"))
        for device in read_pci(root)
        if _is_gpu(device)
    ]


def _is_gpu(device: Facts) -> bool:
    """Not the board's console adapter, Intel's integrated graphics, or a slice of another GPU."""
    kind, vendor = (device["class"] or "")[:4], device["vendor_id"]
    if device["virtual_function"]:
        return False
    if vendor == _AMD:
        return kind in ("0300", "0302", "0380", "1200") and device["device_id"] not in _AMD_CONSOLE_CHIPS
    if vendor == _INTEL:
        return kind.startswith("03") and device["address"].split(":")[1] != "00"
    return kind == "0302" or (vendor == _NVIDIA and kind.startswith("03"))


def _device(root: Sysroot, address: str) -> Facts:
    folder = f"{_DEVICES}/{address}"
    vendor, device, kind = (root.text(f"{folder}/{name}") for name in ("vendor", "device", "class"))
    return {
        "address": address,
        "vendor_id": vendor and vendor[2:],
        "device_id": device and device[2:],
        "class": kind and kind[2:],
        "driver": os.path.basename(root.link(f"{folder}/driver")) or None,
        "virtual_function": root.exists(f"{folder}/physfn"),
        "link": _link(root, folder),
    }


def _link(root: Sysroot, folder: str) -> Optional[Facts]:
    width = root.integer(f"{folder}/current_link_width")
    if width is None:
        return None
    max_width = root.integer(f"{folder}/max_link_width")
    return {
        "width": width if width in _LINK_WIDTHS else 0,
        "max_width": max_width if max_width in _LINK_WIDTHS else None,
        "speed_gts": leading_number(root.text(f"{folder}/current_link_speed")),
        "max_speed_gts": leading_number(root.text(f"{folder}/max_link_speed")),
    }


def leading_number(text: Optional[str]) -> Optional[float]:
    """The 8.0 of "8.0 GT/s PCIe"."""
    return float(text.split()[0]) if text and text[0].isdigit() else None


def _names(root: Sysroot, devices: List[Facts]) -> Dict[str, str]:
    """Searches the list rather than parsing its 40,000 lines."""
    listing = next(filter(None, map(root.text, _NAME_LISTS)), None)
    if not listing:
        root.unreadable["pci.names"] = "the node has no pci.ids (the package hwdata or pci.ids)"
        return {}
    listing, names = f"\n{listing}\n", {}
    for vendor in {device["vendor_id"] for device in devices}:
        start = listing.find(f"\n{vendor}  ")
        if start < 0:
            continue
        next_vendor = re.compile(r"\n[^\t#\n]").search(listing, start + 1)
        section = listing[start + 7 : next_vendor.start() if next_vendor else None]
        vendor_name = section.partition("\n")[0]
        for device in {each["device_id"] for each in devices if each["vendor_id"] == vendor}:
            name = section.partition(f"\n\t{device}  ")[2].partition("\n")[0]
            names[f"{vendor}:{device}"] = f"{vendor_name} {name or f'device {device}'}"
    return names
