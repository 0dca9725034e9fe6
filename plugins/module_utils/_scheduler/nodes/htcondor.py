"""HTCondor's machines, from the ads of their slots."""

import re
from typing import Dict, List

from ..classads import Ad, parse_ads
from ..errors import SchedulerError
from ..shell import Shell
from .node import Node, count, mebibytes, ranked

COMMAND = "condor_status -json -attributes Name,Machine,State,DrainReason,TotalCpus,TotalMemory,TotalGPUs,Arch,OpSys"
_STATES = {
    "drained": "drained",
    "owner": "drained",
    "claimed": "busy",
    "matched": "busy",
    "preempting": "busy",
    "unclaimed": "idle",
    "backfill": "idle",
}


def query(shell: Shell) -> "List[Node]":
    return parse(shell.text(COMMAND.split(), "Check that the collector is running, and CONDOR_HOST."))


def recognises(text: str) -> bool:
    return bool(re.search(r'(?m)^[ \t]*Machine = |"Machine"\s*:', text))


def parse(text: str) -> "List[Node]":
    slots = parse_ads(text)
    if any(not slot.get("Machine") or not slot.get("State") for slot in slots) or (text.strip("[] \n") and not slots):
        raise SchedulerError(f"these are not whole ads of slots. Give the output of: {COMMAND}")
    machines: "Dict[str, List[Ad]]" = {}
    for slot in slots:
        machines.setdefault(slot.get("Machine"), []).append(slot)
    return [_node(name, slots) for name, slots in machines.items()]


def _node(name: str, slots: "List[Ad]") -> Node:
    native = sorted({str(slot.get("State")).lower() for slot in slots})
    machine = slots[0]  # Every slot repeats the machine's totals.
    return Node(
        name,
        ranked(_STATES.get(state) for state in native),
        native_state=",".join(native),
        reason=machine.get("DrainReason"),
        cores=count(machine.get("TotalCpus")),
        memory_bytes=mebibytes(machine.get("TotalMemory")),
        gpus=count(machine.get("TotalGPUs")),
        slots=len(slots),
        features=[str(machine.get(key)).lower() for key in ("Arch", "OpSys") if machine.get(key)],
    )
