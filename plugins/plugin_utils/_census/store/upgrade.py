"""Upgrades a node's record from format 1 as it is opened. No other code knows that format.

Releases 1.0 and 1.1 both wrote format 1, and 1.0 gathered fewer facts.
"""

import re

from ....module_utils._node.log_signs import SIGNS, WARNING
from ..model import UNKNOWN_BRIDGE, Facts


def upgrade_from_format_1(record: Facts) -> None:
    """Fill in what release 1.0 did not record, as far as its other facts tell."""
    facts = record.get("facts") or {}
    gpu_addresses = {gpu.get("address") for gpu in facts.get("gpus") or []}
    for device in facts.get("pci") or []:
        link = device["link"]
        if link and "parent" not in link:
            is_silent_gpu = device["address"] in gpu_addresses and link["width"] == 0 and link["max_width"] is None
            # Without its bridges, the whole path to the CPU counts as the device's own link.
            link.update(responding=not is_silent_gpu, parent=UNKNOWN_BRIDGE, width=link["path_width"])
    for name, fault in (facts.get("kernel_log") or {}).get("faults", {}).items():
        if "by_severity" not in fault:
            lines = {"count": fault["count"], "sample": fault["sample"], "age_seconds": None}
            fault["by_severity"] = {_severity(name, fault["sample"]): lines}


def _severity(fault_class: str, line: str) -> str:
    for name, severity, text, pattern in SIGNS:
        if name == fault_class and text in line and re.search(pattern, line):
            return severity
    return WARNING
