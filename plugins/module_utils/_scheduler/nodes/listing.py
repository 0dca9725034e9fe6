"""Lists nodes from a live scheduler or from saved output, each node once."""

import re
from typing import Dict, List, Tuple

from ..errors import SchedulerError
from ..saved import read_saved
from ..shell import Shell, find_program
from . import gridengine, htcondor, pbs, slurm
from .node import Node

_SCHEDULERS = {"slurm": slurm, "pbs": pbs, "htcondor": htcondor, "gridengine": gridengine}
_HOST_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


def live_nodes(scheduler: str, shell: Shell) -> "Tuple[str, List[Node]]":
    """The scheduler's name, which may be given as auto, and its nodes."""
    if scheduler == "auto":
        if shell.prefix:
            raise SchedulerError(f"With command_prefix, set scheduler to one of: {', '.join(_SCHEDULERS)}.")
        found = [name for name, module in _SCHEDULERS.items() if find_program(module.COMMAND.split()[0])]
        if len(found) != 1:
            raise SchedulerError(
                f"This host has the commands of {' and '.join(found) or 'no scheduler'}. "
                "Set scheduler, and command_prefix if it runs on another host."
            )
        scheduler = found[0]
    return scheduler, _merged(_SCHEDULERS[scheduler].query(shell))


def saved_nodes(scheduler: str, path: str) -> "Tuple[str, List[Node]]":
    text = read_saved(path)
    if scheduler == "auto":
        scheduler = next((name for name, module in _SCHEDULERS.items() if module.recognises(text)), "")
    if not scheduler:
        commands = "; ".join(module.COMMAND for module in _SCHEDULERS.values())
        raise SchedulerError(f"{path}: not a list of nodes in a known form. Save the output of one of: {commands}")
    try:
        return scheduler, _merged(_SCHEDULERS[scheduler].parse(text))
    except SchedulerError as error:
        raise SchedulerError(f"{path}: {error}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SchedulerError(
            f"{path}: not {scheduler}'s list of nodes ({error!r}). Save the output of: {_SCHEDULERS[scheduler].COMMAND}"
        ) from error


def _merged(nodes: "List[Node]") -> "List[Node]":
    """sinfo repeats a node for each of its partitions."""
    by_name: "Dict[str, Node]" = {}
    for node in nodes:
        if not _HOST_NAME.fullmatch(node.name):
            raise SchedulerError(f"{node.name!r} is not a host name. Give the scheduler's unedited output.")
        known = by_name.get(node.name, node)
        by_name[node.name] = known._replace(partitions=sorted({*known.partitions, *node.partitions}))
    return [by_name[name] for name in sorted(by_name)]
