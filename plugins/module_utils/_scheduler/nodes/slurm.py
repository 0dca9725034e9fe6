"""Slurm's nodes, from scontrol or sinfo."""

import re
from typing import Any, Dict, Iterator, List, Optional, Sequence

from ..errors import SchedulerError
from ..saved import json_in
from ..shell import Shell
from .node import Node, count, mebibytes, ranked, unreadable, words

# Unlike sinfo, this lists nodes that are in no partition, and cuts no value short.
COMMAND = "scontrol --all --oneliner show nodes"
_PIPE_COLUMNS = ("NODELIST", "PARTITION", "STATE", "CPUS", "MEMORY", "AVAIL_FEATURES", "GRES", "REASON")
_STATES = {
    "down": r"down|not_responding|no_respond|error|inval(id(_reg)?)?",
    "drained": r"drain(ed|ing)?|drng|fail(ing|g)?|maint(enance)?",
    "powered_down": r"power(ed|ing)_(down|up)|power|pow_(dn|up)|futr|future",
    "busy": r"alloc(ated)?|mix(ed)?|comp(leting)?|draining|drng|failing|failg",
    "idle": r"idle|plnd|planned",
}
_SUFFIXES = {"*": "not_responding", "~": "powered_down", "%": "powering_down", "#": "powering_up", "$": "maint"}


def query(shell: Shell) -> "List[Node]":
    return parse(shell.text(COMMAND.split(), "Check that slurmctld is running: scontrol ping."))


def recognises(text: str) -> bool:
    return bool(re.search(r'(?m)^[ \t]*(NodeName=|NODELIST\b|[\w.-]+\|[^|\n]*\|)|"real_memory"|"sinfo"\s*:', text))


def parse(text: str) -> "List[Node]":
    if re.search(r"(?m)^[ \t]*NodeName=", text):
        return [_from_scontrol(record) for record in re.split(r"\n[ \t]*(?=NodeName=)", "\n" + text)[1:]]
    document = json_in(text)
    if document is not None:
        return list(_from_json(document))
    return [] if text.startswith("No nodes") else list(_from_sinfo(text))


def _from_scontrol(record: str) -> Node:
    # Free text follows the fields that are read here, so the first of each name is the real one.
    fields = dict(reversed(re.findall(r"(?<!\S)(\w+)=(\S*)", record)))
    if "State" not in fields or "RealMemory" not in fields:
        raise SchedulerError(f"the record of {fields['NodeName']} is cut off. Give the whole output of: {COMMAND}")
    reason = re.search(r"\sReason=(.*?)(?: \[[^\s\]@]*@[^\]\n]*\]|$)", record, re.MULTILINE)
    return _node(
        fields["NodeName"],
        fields["State"],
        reason.group(1) if reason else None,
        fields.get("Gres"),
        cores=count(fields.get("CPUTot")),
        memory_bytes=mebibytes(fields["RealMemory"]),
        address=fields.get("NodeAddr"),
        partitions=words(fields.get("Partitions")),
        features=words(fields.get("AvailableFeatures") or fields.get("Features")),
    )


def _from_json(document: "Dict[str, Any]") -> "Iterator[Node]":
    for node in document["nodes"] if "sinfo" not in document else ():
        yield _node(
            node["name"],
            "+".join([*words(node["state"]), *node.get("state_flags", ())]),
            node.get("reason"),
            node.get("gres"),
            cores=count(node.get("cpus")),
            memory_bytes=mebibytes(node.get("real_memory")),
            address=node.get("address"),
            partitions=words(node.get("partitions")),
            features=words(node.get("features")),
        )
    for row in document.get("sinfo", ()):
        for name in row["nodes"]["nodes"]:
            yield _node(
                name,
                "+".join(row["node"]["state"]),
                row["reason"]["description"],
                row["gres"]["total"],
                cores=count(_if_alike(row["cpus"])),
                memory_bytes=mebibytes(_if_alike(row["memory"])),
                partitions=[row["partition"]["name"]],
                features=words(row["features"]["total"]),
            )


def _if_alike(span: "Dict[str, Any]") -> Any:
    """A row of sinfo may stand for nodes of several sizes."""
    return span["minimum"] if span["minimum"] == span["maximum"] else None


def _from_sinfo(text: str) -> "Iterator[Node]":
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    header = next((index for index, (_, line) in enumerate(lines) if line.startswith("NODELIST")), None)
    separator = "|" if header is None or "|" in lines[header][1] else None
    columns = _PIPE_COLUMNS if header is None else lines[header][1].split(separator)
    for number, line in lines[0 if header is None else header + 1 :]:
        row = dict(zip(columns, line.split(separator, len(columns) - 1)))
        state = row.get("STATE", "")
        shifted = any(not row[name].rstrip("+").isdigit() for name in ("CPUS", "MEMORY") if name in row)
        if len(row) < len(columns) or "[" in row["NODELIST"] or shifted:
            raise unreadable(number, line, COMMAND)
        yield _node(
            row["NODELIST"],
            state,
            row.get("REASON"),
            row.get("GRES"),
            cores=count(row.get("CPUS")),
            memory_bytes=mebibytes(row.get("MEMORY")),
            partitions=words(row.get("PARTITION", "").rstrip("*")),
            features=words(row.get("AVAIL_FEATURES")),  # Under the heading AVAIL_FE they are cut short.
        )


def _node(name: str, state: str, reason: "Optional[str]", gres: "Optional[str]", **more: Any) -> Node:
    reason = (reason or "").strip()
    return Node(
        name, _states(state), state.lower(), None if reason in ("", "none") else reason, gpus=_gpus(gres), **more
    )


def _states(state: str) -> "Sequence[str]":
    parts = re.findall(r"\w+", state.lower()) + [part for suffix, part in _SUFFIXES.items() if suffix in state]
    return ranked(name for name, pattern in _STATES.items() if any(re.fullmatch(pattern, part) for part in parts))


def _gpus(gres: "Optional[str]") -> "Optional[int]":
    """Adds up a list such as gpu:a100:2(S:0,1),gpu:1g.5gb:7,shard:8."""
    if gres is None:
        return None
    entries = [entry.split(":") for entry in re.sub(r"\([^)]*\)", "", gres).split(",")]
    return sum(int(entry[-1]) if entry[-1].isdigit() else 1 for entry in entries if entry[0] == "gpu")
