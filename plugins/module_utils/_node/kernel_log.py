"""Counts the faults in the kernel's log."""

import math
import os
import re
from typing import Dict, List, Optional, Sequence, Set, Tuple

from .commands import run_commands
from .kernel import uptime_seconds
from .log_signs import (
    CRITICAL,
    HARMLESS,
    INFO,
    OWN_LIMIT,
    PREVIOUS_BOOT,
    PROGRAM_NAME,
    RECOVERIES,
    SEVERITIES,
    SIGNS,
    USERS_TEXT,
    WARNING,
    Recovery,
)
from .sysroot import MAX_FILE_BYTES, Facts, Sysroot, Unreadable

_KMSG = "/dev/kmsg"
_SAVED_LOG = "/var/log/dmesg"
_SAMPLE_CHARACTERS = 300
_SEARCHED_CHARACTERS = 1024
_BOOT_SECONDS = 120

_Severities = Dict[int, str]  # by the number of the line


def read_kernel_log(root: Sysroot, patterns: Sequence[Facts] = ()) -> Facts:
    """Read the subset kernel_log."""
    source, text = _source_and_text(root)
    own = {"patterns": [item["name"] for item in patterns]} if patterns else {}
    return {"source": source, **own, **classify(text, uptime_seconds(root), patterns, _spare_disks(root))}


def fault_in_patterns(patterns: Sequence[Facts]) -> Optional[str]:
    """Say what is wrong with the option log_patterns, if anything."""
    for number, item in enumerate(patterns, 1):
        try:
            if re.search(item["pattern"], ""):
                return f"log_patterns, item {number}: the pattern matches every line. Make it narrower."
        except re.error as error:
            return f"log_patterns, item {number}: {error}. Give a regular expression."
    return None


def classify(
    text: str, uptime: Optional[float] = None, patterns: Sequence[Facts] = (), disks: Optional[Dict[str, str]] = None
) -> Facts:
    """For each class of fault that occurs in a log, count its lines and keep the latest of each severity."""
    if not text.strip():
        raise Unreadable("the kernel log is empty, so it was cleared or is hidden")
    lines = text.splitlines()
    faults = {}
    for name, severities in _fault_lines(text, lines, patterns).items():
        if name == "machine_check":
            _excuse_previous_boot(severities, lines)
        if name in ("disk_io", "read_only_remount"):
            _excuse_spare_disks(severities, lines, dict(disks or {}, **_spare_disks_in(text)))
        if name == "oom_kill":
            _excuse_own_limits(severities, lines)
        if name in RECOVERIES:
            _excuse_recovered(severities, lines, RECOVERIES[name])
        faults[name] = _describe(severities, lines, uptime)
    return {"lines": len(lines), "faults": faults}


def _fault_lines(text: str, lines: List[str], patterns: Sequence[Facts]) -> Dict[str, _Severities]:
    """A line that one of the site's own patterns matches is judged by that alone."""
    found: Dict[str, _Severities] = {}
    own_signs = [(item["name"], item["severity"], "", item["pattern"]) for item in patterns]
    taken: Set[int] = set()
    for signs in (own_signs, SIGNS):
        for name, severity, sign, pattern in signs:
            if sign not in text:
                continue
            for number, line in enumerate(lines):
                if sign in line and number not in taken and _is_sign(line[:_SEARCHED_CHARACTERS], pattern):
                    found.setdefault(name, {}).setdefault(number, severity)
        taken = {number for severities in found.values() for number in severities}
    return found


def _is_sign(line: str, pattern: str) -> bool:
    message = re.sub(r"^\d+,\d+,\d+,[^;]*;|^\[[^]]*\] ", "", line)
    if not re.search(pattern, message) or re.search(USERS_TEXT, message):
        return False
    return bool(re.search(pattern, re.sub(PROGRAM_NAME, "", message)))


def _excuse_previous_boot(severities: _Severities, lines: List[str]) -> None:
    """The firmware and the CPU's banks keep the errors of the boot before, and the kernel prints them as it starts."""
    last = -math.inf
    for number in sorted(severities):
        before = lines[max(number - 2, 0) : number + 1]
        since_boot = _since_boot(_as_dmesg_shows(lines[number]))
        is_left_over = (
            "Machine Check: 0 Bank" in lines[number] and since_boot is not None and since_boot < _BOOT_SECONDS
        )
        is_early = since_boot is None or since_boot < _BOOT_SECONDS
        if is_left_over or any(PREVIOUS_BOOT in line for line in before) or (is_early and number - last <= 2):
            severities[number], last = WARNING, number


def _spare_disks(root: Sysroot) -> Dict[str, str]:
    """Find the disks whose errors fail no job, with how severe those are: removable ones, and paths of a multipath."""
    disks = {}
    for name in (name for name in root.names("/sys/block") if name.startswith("sd")):
        holders = root.names(f"/sys/block/{name}/holders")
        if root.integer(f"/sys/block/{name}/removable"):
            disks[name] = HARMLESS
        elif any((root.text(f"/sys/block/{each}/dm/uuid") or "").startswith("mpath-") for each in holders):
            disks[name] = WARNING
    return disks


def _spare_disks_in(text: str) -> Dict[str, str]:
    """Find them in the log itself, with the disks that a RAID array has gone on without."""
    disks = dict.fromkeys(re.findall(r"\[(sd\w+)\] Attached SCSI removable disk", text), HARMLESS)
    if "Failing path" in text:
        disks["sd"] = WARNING  # If all paths fail, so does the device above them, whose name is dm-N.
    if "Operation continuing on" in text:
        disks.update(dict.fromkeys(re.findall(r"Disk failure on (sd[a-z]+|nvme\d+n\d+)", text), WARNING))
    return disks


def _excuse_spare_disks(severities: _Severities, lines: List[str], disks: Dict[str, str]) -> None:
    for number, severity in severities.items():
        names = re.findall(r"\bsd[a-z]+|\bnvme\d+n\d+", lines[number])
        if re.search(r"error, dev sd|\bsd \d+:", lines[number]):  # The disk itself says so, and no file system on it.
            names.append("sd")
        excuses = [disks[name] for name in names if name in disks]
        if severity == CRITICAL and excuses:
            severities[number] = excuses[0]


def _excuse_own_limits(severities: _Severities, lines: List[str]) -> None:
    for number in severities:
        is_after_a_cause = number > 0 and number - 1 not in severities
        if is_after_a_cause and re.search(OWN_LIMIT, lines[number - 1]):
            severities[number] = HARMLESS


def _excuse_recovered(severities: _Severities, lines: List[str], recovery: Recovery) -> None:
    last_ends = {}
    for number in range(min(severities), len(lines)):
        end = re.search(recovery.end, lines[number][:_SEARCHED_CHARACTERS])
        if end:
            last_ends[end.group(1)] = number
    for number in severities:
        fault = re.search(recovery.fault, lines[number][:_SEARCHED_CHARACTERS])
        if fault and last_ends.get(fault.group(1), -1) > number:
            since_boot = _since_boot(_as_dmesg_shows(lines[number]))
            if (math.inf if since_boot is None else since_boot) <= recovery.until_seconds:
                severities[number] = INFO


def _describe(severities: _Severities, lines: List[str], uptime: Optional[float]) -> Facts:
    by_severity = {}
    for severity in SEVERITIES:
        numbers = [number for number in severities if severities[number] == severity]
        if numbers:
            latest = _as_dmesg_shows(lines[max(numbers)])[:_SAMPLE_CHARACTERS]
            by_severity[severity] = {"count": len(numbers), "sample": latest, "age_seconds": _age(latest, uptime)}
    worst = min(by_severity, key=SEVERITIES.index)
    return {"count": len(severities), "sample": by_severity[worst]["sample"], "by_severity": by_severity}


def _age(line: str, uptime: Optional[float]) -> Optional[int]:
    since_boot = _since_boot(line)
    if since_boot is None or uptime is None:
        return None
    return max(0, round(uptime - since_boot))


def _since_boot(line: str) -> Optional[float]:
    stamp = re.match(r"\[ *(\d+\.\d+)\]", line)
    return float(stamp.group(1)) if stamp else None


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
