"""The nodes of PBS Pro, OpenPBS and Torque, from pbsnodes."""

import re
from typing import Any, Dict, Iterable, List, Optional

from ..errors import SchedulerError
from ..saved import json_in
from ..shell import Shell
from .node import Node, count, ranked, size, unreadable, words

COMMAND = "pbsnodes -a"
_STATES = {
    "down": r"down|state-unknown|unknown|stale|unresolvable",
    "drained": r"offline|maintenance",
    "powered_down": r"sleep|provisioning|wait-provisioning",
    "busy": r"busy|job-.*|resv-exclusive|reserve",
    "idle": r"free",
}

Record = Dict[str, Any]


def query(shell: Shell) -> "List[Node]":
    try:
        return parse(shell.text(COMMAND.split(), "Check that the PBS server is running: qstat -B."))
    except SchedulerError as error:
        if re.search("(?i)no node list|node list is empty", str(error)):
            return []
        raise


def recognises(text: str) -> bool:
    return bool(re.search(r'(?m)^[ \t]+(state|ntype) = |"pbs_version"', text))


def parse(text: str) -> "List[Node]":
    document = json_in(text)
    records = _from_text(text) if document is None else {name: _flat(node) for name, node in document["nodes"].items()}
    # With -v, a host comes as several virtual nodes that share out its resources.
    hosts: "Dict[str, List[Record]]" = {}
    for name, record in records.items():
        if "state" not in record:
            raise SchedulerError(f"the record of {name} has no state. Give the whole output of: {COMMAND}")
        hosts.setdefault(name.split("[")[0], []).append(record)
    return [_node(name, parts) for name, parts in hosts.items()]


def _from_text(text: str) -> "Dict[str, Record]":
    records: "Dict[str, Record]" = {}
    record: "Optional[Record]" = None
    for number, line in enumerate(text.split("\n"), 1):
        name, equals, value = (part.strip() for part in line.partition("="))
        if equals and record is not None:
            record[name] = value
        elif re.fullmatch(r"\S+\s*", line):
            record = records.setdefault(name, {})
        elif line.strip() and records and not line[0].isspace():
            raise unreadable(number, line, COMMAND)
    if text.strip() and not records:
        raise unreadable(1, text.split("\n")[0], COMMAND)
    return records


def _flat(node: Record) -> Record:
    return {**node, **{f"resources_available.{k}": v for k, v in node.get("resources_available", {}).items()}}


def _node(name: str, parts: "List[Record]") -> Node:
    def every(*keys: str) -> "List[str]":
        return sorted({word for part in parts for key in keys for word in words(part.get(key))})

    def first(*keys: str) -> "Optional[str]":
        return next((str(part[key]) for part in parts for key in keys if part.get(key)), None)

    native = every("state")
    states = [state for state, pattern in _STATES.items() if any(re.fullmatch(pattern, s.lower()) for s in native)]
    cores = _total(count(part.get("resources_available.ncpus", part.get("np"))) for part in parts)
    gpus = _total(count(part.get("resources_available.ngpus", part.get("gpus"))) for part in parts)
    torque_memory = re.search(r"\bphysmem=(\w+)", first("status") or "")
    memory = _total(size(part.get("resources_available.mem")) for part in parts)
    switched_on = {key for part in parts for key, value in part.items() if str(value) == "True"}
    return Node(
        name,
        ranked([*states, "busy" if first("jobs") else None]),  # A node with a free core is "free".
        native_state=",".join(native),
        reason=first("comment", "note"),
        cores=cores,
        memory_bytes=size(torque_memory.group(1)) if torque_memory else memory,
        gpus=gpus,
        address=first("Mom"),
        partitions=every("queue", "partition", "resources_available.Qlist", "resources_available.qlist"),
        features=[
            *every("properties"),
            *sorted(key.split(".", 1)[1] for key in switched_on if key.startswith("resources_available.")),
        ],
    )


def _total(values: "Iterable[Optional[int]]") -> "Optional[int]":
    known = [value for value in values if value is not None]
    return sum(known) if known else None
