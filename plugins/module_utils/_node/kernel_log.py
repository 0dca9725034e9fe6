"""Counts the faults in the kernel's log."""

import os
import re
from typing import Dict, Set, Tuple

from .commands import run_commands
from .sysroot import MAX_FILE_BYTES, Facts, Sysroot, Unreadable

_KMSG = "/dev/kmsg"
_SAVED_LOG = "/var/log/dmesg"
_SAMPLE_CHARACTERS = 300
_SEARCHED_CHARACTERS = 1024
# A class, a text that the line must hold, and a pattern that it must match. A healthy boot mentions
# EDAC, AER and errors, so no word is enough alone; but the text spares most logs every pattern.
_SIGNS = (
    ("machine_check", "[Hardware Error]", ""),
    ("machine_check", "Machine check events logged", ""),
    ("machine_check", "Machine Check Exception", r"Exception:? +[0-9a-f]+ Bank"),
    ("machine_check", "Memory failure: 0x", ""),
    ("edac", "EDAC ", r"MC\d+: (\d+ )?[CU]E\b"),
    ("oom_kill", "Killed process ", r"process \d"),
    ("xid", "Xid (", r"NVRM: Xid|SXid \("),
    ("gpu_lost", "fallen off the bus", ""),
    ("pcie_aer", "PCIe Bus Error: severity=", ""),
    ("pcie_aer", "AER: ", r"error (message )?received|aer_status: |device recovery failed"),
    ("infiniband", " Link DOWN", r"Port: \d+ Link DOWN"),
    ("infiniband", "ib", r"\bib[\w.]{1,14}(:| \(\w+\):) ([Ll]ink ([Ii]s )?[Dd]own|transmit (timeout|queue \d+ timed))"),
    ("infiniband", "Port module event[error]", ""),
    ("infiniband", "insufficient power on the PCIe slot", ""),
    ("nfs", " not responding", r"(nfs|lockd): server \S+ not responding"),
    ("nfs", "Lock reclaim failed", ""),
    ("lustre", "LustreError: ", r"Error: (?!(\d+:\d+:\S+ )?Skipped \d)"),
    ("lustre", "LNetError: ", r"Error: (?!(\d+:\d+:\S+ )?Skipped \d)"),
    ("lustre", "Lustre: ", r"was lost; in progress|was evicted by|Request sent has (timed out|failed)"),
    # Loop, floppy, optical and RAM devices raise errors on healthy machines.
    ("disk_io", " error, dev ", r"error, dev (?!loop|fd\d|sr\d|z?ram)\S+, sector"),
    ("disk_io", "Buffer I/O error on dev", r"on dev(ice)? (?!loop|fd\d|sr\d|z?ram)"),
    ("disk_io", "Sense Key", r"Key ?: (Medium|Hardware) Error"),
    ("disk_io", "Disk failure on ", ""),
    ("disk_io", "no available path - failing I/O", ""),
    ("disk_io", "nvme", r"timeout, reset controller|controller is down|Disabling device after reset failure"),
    ("disk_io", "-fs error (device ", r"\(device (?!loop)"),
    ("disk_io", "XFS (", r"XFS \((?!loop).*(metadata I/O error|Corruption|[Ss]hutting down filesystem)"),
    ("hung_task", "blocked for more than", r"than \d+ seconds"),
    ("lockup", "soft lockup - CPU", ""),
    ("lockup", "hard LOCKUP", ""),
    ("read_only_remount", "Remounting filesystem read-only", ""),
    ("read_only_remount", "forced readonly", ""),
)


def read_kernel_log(root: Sysroot) -> Facts:
    """Read the subset kernel_log."""
    source, text = _source_and_text(root)
    return {"source": source, **classify(text)}


def classify(text: str) -> Facts:
    """For each class of fault that occurs in a log, count its lines and keep the latest."""
    if not text.strip():
        raise Unreadable("the kernel log is empty, so it was cleared or is hidden")
    lines = text.splitlines()
    line_numbers: Dict[str, Set[int]] = {}
    for name, sign, pattern in _SIGNS:
        if sign not in text:
            continue
        for number, line in enumerate(lines):
            if sign in line and re.search(pattern, line[:_SEARCHED_CHARACTERS]):
                line_numbers.setdefault(name, set()).add(number)
    faults = {}
    for name, numbers in line_numbers.items():
        latest = _as_dmesg_shows(lines[max(numbers)])
        faults[name] = {"count": len(numbers), "sample": latest[:_SAMPLE_CHARACTERS]}
    return {"lines": len(lines), "faults": faults}


def _source_and_text(root: Sysroot) -> Tuple[str, str]:
    if not root.is_live and not root.exists(_KMSG) and root.exists(_SAVED_LOG):
        return _SAVED_LOG, _read_log(root, _SAVED_LOG)
    try:
        return _KMSG, _read_log(root, _KMSG)
    except Unreadable as refusal:
        if not root.is_live:
            raise
        # Containers often have no such device, and some sites give dmesg a capability.
        output = run_commands({"dmesg": ["dmesg"]})["dmesg"]
        if isinstance(output, Unreadable):
            raise Unreadable(f"{refusal}; {output}") from None
        return "dmesg", output


def _read_log(root: Sysroot, path: str) -> str:
    """/dev/kmsg gives one record for each read, and would block after the last."""
    content = bytearray()
    try:
        with open(os.open(root.prefix + path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as log:
            while len(content) <= MAX_FILE_BYTES:
                try:
                    record = log.read(16384)
                except BrokenPipeError:  # The kernel overwrote the next record; reading goes on after it.
                    continue
                if not record:
                    return content.decode(errors="replace")
                content += record
    except OSError as error:
        raise Unreadable(f"{path}: {error.strerror}") from None
    raise Unreadable(f"{path}: larger than {MAX_FILE_BYTES >> 20} MiB")


def _as_dmesg_shows(line: str) -> str:
    """A record of /dev/kmsg starts with its priority, number, microseconds since boot and flags."""
    header = re.match(r"\d+,\d+,(\d+),[^;]*;", line)
    if not header:
        return line.strip()
    seconds = int(header.group(1)) / 1e6
    return f"[{seconds:.6f}] {line[header.end() :]}"
