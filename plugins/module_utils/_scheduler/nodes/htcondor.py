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


def query(shell: Shell) -> List[Node]:
    """Ask a live collector."""
    return parse(shell.text(COMMAND.split(), "Check that the collector is running, and CONDOR_HOST."))


def recognises(text: str) -> bool:
    """Whether saved output is that of condor_status."""
    return bool(re.search(r'(?m)^[ \t]*Machine = |"Machine"\s*:', text))


def parse(text: str) -> List[Node]:
    """Read the output of condor_status, with -long or -json."""
    slots = parse_ads(text)
    is_other_text = not slots and text.strip("[] \n")
    if is_other_text or not all(slot.get("Machine") and slot.get("State") for slot in slots):
        raise SchedulerError(f"these are not whole ads of slots. Give the output of: {COMMAND}")
    machines: Dict[str, List[Ad]] = {}
    for slot in slots:
        machines.setdefault(slot.get("Machine"), []).append(slot)
    return [_node(name, slots) for name, slots in machines.items()]


def _node(name: str, slots: List[Ad]) -> Node:
    native_states = sorted({str(slot.get("State")).lower() for slot in slots})
    machine = slots[0]  # Every slot repeats the machine's totals.
    return Node(
        name,
        ranked(map(_STATES.get, native_states)),
        native_state=",".join(native_states),
        reason=machine.get("DrainReason"),
        cores=count(machine.get("TotalCpus")),
        memory_bytes=mebibytes(machine.get("TotalMemory")),
        gpus=count(machine.get("TotalGPUs")),
        slots=len(slots),
        features=[str(machine.get(key)).lower() for key in ("Arch", "OpSys") if machine.get(key)],
    )
