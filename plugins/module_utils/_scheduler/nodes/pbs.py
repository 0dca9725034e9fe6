"""The nodes of PBS Pro, OpenPBS and Torque, from pbsnodes."""

import re
from typing import Any, Callable, Dict, List, Optional
from xml.etree import ElementTree

from ..errors import SchedulerError
from ..saved import json_in
from ..shell import Shell
from .node import Node, count, matching_states, ranked, size, unreadable_line, words

COMMAND = "pbsnodes -a"
_STATES = {
    "down": r"down|state-unknown|unknown|stale|unresolvable",
    "drained": r"offline|maintenance",
    "powered_down": r"sleep|provisioning|wait-provisioning",
    "busy": r"busy|job-.*|resv-exclusive|reserve",
    "idle": r"free",
}
_RESOURCE = "resources_available."

Record = Dict[str, Any]  # the attributes of one virtual node


def query(shell: Shell) -> List[Node]:
    """Ask a live PBS server."""
    try:
        return parse(shell.text(COMMAND.split(), "Check that the PBS server is running: qstat -B."))
    except SchedulerError as error:
        if re.search("(?i)no node list|node list is empty", str(error)):
            return []
        raise


def recognises(text: str) -> bool:
    """Whether saved output is that of pbsnodes."""
    return bool(re.search(r'(?m)^[ \t]+(state|ntype) = |"pbs_version"|<Data>\s*<Node>', text))


def parse(text: str) -> List[Node]:
    """Read the output of pbsnodes, as text, JSON or XML."""
    if "<Data>" in text:
        records = _from_xml(text)
    else:
        document = json_in(text)
        records = _from_text(text) if document is None else _from_json(document)
    # With -v, a host comes as several virtual nodes, such as gpu01[0], that share out its resources.
    records_by_host: Dict[str, List[Record]] = {}
    for name, record in records.items():
        if "state" not in record:
            raise SchedulerError(f"the record of {name} has no state. Give the whole output of: {COMMAND}")
        host, _, _ = name.partition("[")
        records_by_host.setdefault(host, []).append(record)
    return [_node(host, host_records) for host, host_records in records_by_host.items()]


def _from_text(text: str) -> Dict[str, Record]:
    """A name stands alone on its line, and is followed by indented lines of `key = value`."""
    records: Dict[str, Record] = {}
    record: Optional[Record] = None
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        key, equals, value = line.partition("=")
        if equals and record is not None:
            record[key.strip()] = value.strip()
        elif re.fullmatch(r"\S+\s*", line):
            record = records.setdefault(key.strip(), {})
        elif line.strip() and records and not line[0].isspace():
            raise unreadable_line(number, line, COMMAND)
    if text.strip() and not records:
        raise unreadable_line(1, lines[0], COMMAND)
    return records


def _from_json(document: Dict[str, Any]) -> Dict[str, Record]:
    """Resources get the keys that they have in the text."""
    records = {}
    for name, node in document["nodes"].items():
        records[name] = {**node}
        for resource, value in node.get("resources_available", {}).items():
            records[name][_RESOURCE + resource] = value
        if "State" in node:
            records[name].update(_from_summary(node))
    return records


def _from_summary(node: Dict[str, Any]) -> Record:
    """With -S, a resource stands under its own name, and with -Sj as its free and its total amount."""
    record = {"state": node["State"]}
    for resource in ("mem", "ncpus", "ngpus"):
        amount = node.get(f"{resource} f/t", node.get(resource))
        record[_RESOURCE + resource] = str(amount).rpartition("/")[2]
    for key in ("queue", "comment"):
        if node.get(key) == "--":
            record[key] = None
    return record


def _from_xml(text: str) -> Dict[str, Record]:
    """Torque's elements have the names of its attributes."""
    try:
        root = ElementTree.fromstring(text[text.index("<Data>") :].rpartition("</Data>")[0] + "</Data>")
    except ElementTree.ParseError as error:
        raise SchedulerError(f"the XML is broken or cut off ({error}). Save the whole output again.") from error
    records = [{element.tag: element.text for element in node} for node in root.iter("Node")]
    return {str(record["name"]): record for record in records}


def _node(name: str, records: List[Record]) -> Node:
    """Where two keys are given, the first is PBS Pro's and the second is Torque's."""
    native_states = _all_words(records, "state")
    states = matching_states(_STATES, native_states)
    if _first_value(records, "jobs"):  # PBS calls a node free while it has a free core.
        states.append("busy")
    return Node(
        name,
        ranked(states),
        native_state=",".join(native_states),
        reason=_first_value(records, "comment", "note"),
        cores=_total(records, count, _RESOURCE + "ncpus", "np"),
        memory_bytes=_memory_bytes(records),
        gpus=_total(records, count, _RESOURCE + "ngpus", "gpus"),
        address=_first_value(records, "Mom"),
        partitions=_all_words(records, "queue", "partition", _RESOURCE + "Qlist", _RESOURCE + "qlist"),
        features=_features(records),
    )


def _memory_bytes(records: List[Record]) -> Optional[int]:
    torque_memory = re.search(r"\bphysmem=(\w+)", _first_value(records, "status") or "")
    if torque_memory:
        return size(torque_memory.group(1))
    return _total(records, size, _RESOURCE + "mem")


def _features(records: List[Record]) -> List[str]:
    """Torque's properties, and PBS Pro's resources that are True."""
    true_resources = set()
    for record in records:
        for key, value in record.items():
            if key.startswith(_RESOURCE) and str(value) == "True":
                true_resources.add(key[len(_RESOURCE) :])
    return _all_words(records, "properties") + sorted(true_resources)


def _all_words(records: List[Record], *keys: str) -> List[str]:
    return sorted({word for record in records for key in keys for word in words(record.get(key))})


def _first_value(records: List[Record], *keys: str) -> Optional[str]:
    return next((str(record[key]) for record in records for key in keys if record.get(key)), None)


def _total(
    records: List[Record], read: Callable[[object], Optional[int]], key: str, torque_key: str = ""
) -> Optional[int]:
    """The sum over the virtual nodes, or None if none of them tells."""
    amounts = [read(record.get(key, record.get(torque_key))) for record in records]
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None
