"""The files, sysctls and commands that a site wants to be the same on its nodes."""

import errno
import hashlib
import re
import shlex
from functools import partial
from typing import Dict, Optional, Sequence, Tuple

from .commands import TIMEOUT_SECONDS, Call, run_detached, run_program
from .sysroot import MAX_FILE_BYTES, Facts, Sysroot

MISSING = "missing"
NO_ANSWER = "no answer"
FAILED = "status"  # The value of a command that failed starts with this.
_SHOWN_CHARACTERS = 120
_SETTING_BYTES = 2**16


def fault_in_items(items: Sequence[Facts]) -> Optional[str]:
    """Say what is wrong with the option compare, if anything."""
    names = set()
    for number, item in enumerate(items, 1):
        where = f"compare, item {number}"
        if sum(bool(item.get(key)) for key in ("file", "sysctl", "command")) != 1:
            return f"{where}: give exactly one of file, sysctl and command."
        if item.get("file") and not item["file"].startswith("/"):
            return f"{where}: {item['file']} is not an absolute path. Start it with /."
        if item.get("severity") and item.get("expect") is None and not item.get("command"):
            return f"{where}: severity needs expect. To drain for a difference from peers, set severity_of for site."
        if _name(item) in names:
            return f"{where}: {_name(item)} is there twice. Give each its own name."
        names.add(_name(item))
        try:
            shlex.split(item.get("command") or "")
        except ValueError:
            return f"{where}: a quote in the command is not closed. Close it."
        try:
            re.compile(str(item.get("expect")))
        except re.error as error:
            return f"{where}: expect is neither an exit code nor a regular expression: {error}."
    return None


def read_site(root: Sysroot, items: Sequence[Facts]) -> Tuple[Dict[str, Optional[str]], Facts]:
    """Return a short text for each item of the option compare, and the outcome of those that expect something.

    All are read at once, and none can hang the task.
    """
    answers = run_detached({_name(item): _reader(root, item) for item in items}, TIMEOUT_SECONDS)
    values: Dict[str, Optional[str]] = {}
    checks = {}
    for item in items:
        name, answer, passed = _name(item), answers[_name(item)], False
        if not isinstance(answer, OSError):
            values[name], passed = answer
        elif answer.errno == errno.ENOENT:
            values[name] = MISSING
        elif answer.errno == errno.ETIMEDOUT:
            values[name] = NO_ANSWER
        else:
            values[name] = None
            root.unreadable[f"site.{name}"] = str(answer.strerror)
        if values[name] is not None and (item.get("expect") is not None or item.get("severity")):
            checks[name] = {"passed": passed, "severity": item.get("severity") or "warning"}
    return values, checks


def _name(item: Facts) -> str:
    return str(item.get("name") or item.get("file") or item.get("sysctl") or item["command"])


def _reader(root: Sysroot, item: Facts) -> Call:
    if item.get("command"):
        return partial(_command_value, shlex.split(item["command"]), item.get("expect"))
    path = item.get("file")
    if not path:
        name = item["sysctl"]
        path = "/proc/sys/" + (name if "/" in name else name.replace(".", "/"))
    # Any other file may hold a secret, so it never leaves the node.
    is_setting = path.startswith(("/proc/sys/", "/sys/"))
    return partial(_file_value, root.prefix + path, is_setting, item.get("expect"))


def _file_value(path: str, is_setting: bool, expected: object) -> Tuple[str, bool]:
    with open(path.encode(), "rb") as file:
        # For a sysctl, the kernel sets aside as much memory as is asked for, and refuses a large read.
        content = file.read(_SETTING_BYTES if is_setting else MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"larger than {MAX_FILE_BYTES >> 20} MiB")
    text = content.decode(errors="replace")
    pattern = rf"\A\s*{expected}\s*\Z" if str(expected).isdigit() else str(expected)
    passed = expected is None or bool(re.search(pattern, text, re.MULTILINE))
    return _shortened(text) if is_setting else _digest(content), passed


def _command_value(words: Sequence[str], expected: object) -> Tuple[str, bool]:
    outcome = run_program(list(words))
    if expected is None or str(expected).isdigit():
        passed = outcome["status"] == int(str(expected or 0))
    else:
        passed = bool(re.search(str(expected), outcome["stdout"], re.MULTILINE))
    if outcome["status"]:
        return f"{FAILED} {outcome['status']}: {_shortened(outcome['stdout'] or outcome['stderr'])}", passed
    return _shortened(outcome["stdout"]), passed


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= _SHOWN_CHARACTERS:
        return line or "empty"
    return f"{line[: _SHOWN_CHARACTERS // 2]}... {_digest(line.encode())}"


def _digest(content: bytes) -> str:
    return "sha256 " + hashlib.sha256(content).hexdigest()[:12]
