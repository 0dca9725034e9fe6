"""Slurm's nodes, from scontrol or sinfo."""

import re
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from ..errors import SchedulerError
from ..saved import json_in
from ..shell import Shell
from .node import Node, count, matching_states, mebibytes, ranked, unreadable_line, words

# The type of a MIG slice holds its profile, as in 3g.40gb, a100_1g.5gb or a100_2g.
_MIG_PROFILE = re.compile(r"(?<![a-z0-9])([1-7])g(?![a-z0-9])")
# Unlike sinfo, this lists nodes that are in no partition, and cuts no value short.
COMMAND = "scontrol --all --oneliner show nodes"
# The columns of sinfo's output if it has no header.
_PIPE_COLUMNS = ("NODELIST", "PARTITION", "STATE", "CPUS", "MEMORY", "AVAIL_FEATURES", "GRES", "REASON")
_STATES = {
    "down": r"down|not_responding|no_respond|error|inval(id(_reg)?)?|reboot_issued",
    "drained": r"drain(ed|ing)?|drng|fail(ing|g)?|maint(enance)?|(re)?boot",
    "powered_down": r"power(ed|ing)_(down|up)|power|pow(ered|ring)?_(dn|up)|futr|future",
    "busy": r"alloc(ated)?|mix(ed)?|comp(leting)?|draining|drng|failing|failg",
    # sinfo shows the later ones in place of idle, and scontrol adds them to it.
    "idle": r"idle|plnd|planned|resv|reserved|block(ed)?|npc|perfctrs",
}
# sinfo shows these states as a mark after another.
_SUFFIXES = {
    "*": "not_responding",
    "~": "powered_down",
    "%": "powering_down",
    "#": "powering_up",
    "$": "maint",
    "^": "reboot_issued",
}
_SCONTROL_START = r"(?m)^[ \t]*NodeName="
_SINFO_HEADER = r"(?m)^[ \t]*(?:[A-Z_:()/]+[ \t|]+){0,40}(?:NODELIST|HOSTNAMES)(?:[ \t|]|$)"
_SIGNS = (
    _SCONTROL_START,
    _SINFO_HEADER,
    r"(?m)^[ \t]*[\w.-]+\|[^|\n]*\|",  # sinfo with bars and no header
    r'"real_memory"|"sinfo"\s*:',  # JSON
)
# Slurm adds who gave the reason and when, as in [root@2026-01-31T18:00:00].
_REASON = re.compile(r"\sReason=(.*?)(?: \[[^\s\]@]*@[^\]\n]*\]|$)", re.MULTILINE)


class GpuEntry(NamedTuple):
    """The GPUs of one type."""

    type: str  # empty if it is not given
    number: int
    mig_units: int  # the sevenths of a GPU in each slice, or 0 for whole GPUs


def gres_items(gres: str) -> List[str]:
    """Split a Gres, and leave out what Slurm adds in brackets, as in gpu:a100:2(S:0,1),gpu:1g.5gb:7,shard:8."""
    return [item for item in re.sub(r"\([^)]*\)", "", gres).split(",") if item]


def gpu_entries(gres: str) -> List[GpuEntry]:
    """List the entries that are GPUs or slices of them."""
    entries = []
    for item in gres_items(gres):
        name, *parts = item.split(":")
        if name == "gpu":
            number = int(parts.pop()) if parts and parts[-1].isdecimal() else 1
            gpu_type = parts[0] if parts else ""
            profile = _MIG_PROFILE.search(gpu_type.lower())
            entries.append(GpuEntry(gpu_type, number, int(profile.group(1)) if profile else 0))
    return entries


def query(shell: Shell) -> List[Node]:
    """Ask a live Slurm."""
    return parse(shell.text(COMMAND.split(), "Check that slurmctld is running: scontrol ping."))


def recognises(text: str) -> bool:
    """Whether saved output is Slurm's."""
    return any(re.search(sign, text) for sign in _SIGNS)


def parse(text: str) -> List[Node]:
    """Read the output of scontrol or sinfo, as text or as JSON."""
    if re.search(_SCONTROL_START, text):
        _, *records = re.split(r"\n[ \t]*(?=NodeName=)", "\n" + text)
        return list(map(_from_scontrol, records))
    document = json_in(text)
    if document is None:
        if text.startswith("No nodes"):
            return []
        return list(_from_sinfo(text))
    if "sinfo" in document:
        return list(_from_sinfo_json(document["sinfo"]))
    return list(map(_from_node_json, document["nodes"]))


def _from_scontrol(record: str) -> Node:
    fields: Dict[str, str] = {}
    for name, value in re.findall(r"(?<!\S)(\w+)=(\S*)", record):
        fields.setdefault(name, value)  # Free text follows the real fields, and may look like them.
    if "State" not in fields or "RealMemory" not in fields:
        raise SchedulerError(f"the record of {fields['NodeName']} is cut off. Give the whole output of: {COMMAND}")
    reason = _REASON.search(record)
    return _node(
        name=fields["NodeName"],
        state=fields["State"],
        reason=reason.group(1) if reason else None,
        gres=fields.get("Gres"),
        cores=count(fields.get("CPUTot")),
        memory_bytes=mebibytes(fields["RealMemory"]),
        sockets=count(fields.get("Sockets")),
        cores_per_socket=count(fields.get("CoresPerSocket")),
        threads_per_core=count(fields.get("ThreadsPerCore")),
        address=fields.get("NodeAddr"),
        partitions=words(fields.get("Partitions")),
        features=words(fields.get("AvailableFeatures") or fields.get("Features")),
    )


def _from_node_json(node: Dict[str, Any]) -> Node:
    """From scontrol, or from the sinfo of Slurm 22.05."""
    return _node(
        name=node["name"],
        state="+".join([*words(node["state"]), *node.get("state_flags", ())]),
        reason=node.get("reason"),
        gres=node.get("gres"),
        cores=count(node.get("cpus")),
        memory_bytes=mebibytes(node.get("real_memory")),
        sockets=count(node.get("sockets")),
        cores_per_socket=count(node.get("cores")),
        threads_per_core=count(node.get("threads")),
        address=node.get("address"),
        partitions=words(node.get("partitions")),
        features=words(node.get("features")),
    )


def _from_sinfo_json(rows: List[Dict[str, Any]]) -> Iterator[Node]:
    for row in rows:
        for name in row["nodes"]["nodes"]:
            yield _node(
                name=name,
                state="+".join(row["node"]["state"]),
                reason=row["reason"]["description"],
                gres=row["gres"]["total"],
                cores=count(_single_value(row["cpus"])),
                memory_bytes=mebibytes(_single_value(row["memory"])),
                sockets=count(_single_value(row.get("sockets"))),
                cores_per_socket=count(_single_value(row.get("cores"))),
                threads_per_core=count(_single_value(row.get("threads"))),
                partitions=[row["partition"]["name"]],
                features=words(row["features"]["total"]),
            )


def _single_value(span: Optional[Dict[str, Any]]) -> Any:
    """None for a row of sinfo that stands for nodes of several sizes."""
    if not span or span["minimum"] != span["maximum"]:
        return None
    return span["minimum"]


def _from_sinfo(text: str) -> Iterator[Node]:
    lines = [line.strip() for line in text.split("\n")]
    header_number, columns, separator = _sinfo_header(lines)
    for number, line in enumerate(lines, 1):
        if number <= header_number or not line:
            continue
        row = dict(zip(columns, map(str.strip, line.split(separator, len(columns) - 1))))
        if row.get("NODES") == "0":  # a partition without nodes
            continue
        if len(row) < len(columns) or not _has_numbers_in_place(row):
            raise unreadable_line(number, line, COMMAND)
        layout = [*row.get("S:C:T", "").split(":"), "", ""]
        yield _node(
            name=row.get("NODELIST") or row["HOSTNAMES"],  # It may be a list such as node[01-04].
            state=row.get("STATE", ""),
            reason=row.get("REASON"),
            gres=row.get("GRES"),
            cores=count(row.get("CPUS")),
            memory_bytes=mebibytes(row.get("MEMORY")),
            sockets=count(row.get("SOCKETS", layout[0])),
            cores_per_socket=count(row.get("CORES", layout[1])),
            threads_per_core=count(row.get("THREADS", layout[2])),
            partitions=words(row.get("PARTITION", "").rstrip("*")),  # The star marks the default one.
            features=words(row.get("AVAIL_FEATURES")),  # Under the heading AVAIL_FE they are cut short.
        )


def _sinfo_header(lines: List[str]) -> Tuple[int, Sequence[str], Optional[str]]:
    """The header's line number (0 if there is none), its columns, and their separator (None for spaces)."""
    for number, line in enumerate(lines, 1):
        if re.match(_SINFO_HEADER, line):
            separator = "|" if "|" in line else None
            return number, [column.strip() for column in line.split(separator)], separator
    return 0, _PIPE_COLUMNS, "|"


def _has_numbers_in_place(row: Dict[str, str]) -> bool:
    """Text where a number belongs means that an empty cell has shifted the others."""
    cells = [row[column] for column in ("CPUS", "MEMORY", "NODES") if column in row]
    return all(cell.rstrip("+").isdigit() for cell in cells)


def _node(name: str, state: str, reason: Optional[str], gres: Optional[str], **other_fields: Any) -> Node:
    reason = (reason or "").strip()
    if reason in ("", "none"):
        reason = None
    node = Node(name, _states(state), native_state=state.lower(), reason=reason, **other_fields)
    return node if gres is None else _with_gres(node, gres)


def _states(state: str) -> Sequence[str]:
    native_states = re.findall(r"\w+", state)
    native_states += [name for suffix, name in _SUFFIXES.items() if suffix in state]
    return ranked(matching_states(_STATES, native_states))


def _with_gres(node: Node, gres: str) -> Node:
    """Slices do not tell how many GPUs they were cut from, so a node that has any has an unknown number."""
    entries = gpu_entries(gres)
    slices = sum(entry.number for entry in entries if entry.mig_units)
    gpus = None if slices else sum(entry.number for entry in entries)
    return node._replace(gpus=gpus, mig_slices=slices, gres=",".join(gres_items(gres)) or None)
