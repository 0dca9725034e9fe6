"""Lists nodes from a live scheduler or from saved output, each node once."""

import re
from typing import Dict, List, NamedTuple

from ..errors import SchedulerError
from ..saved import refuse_empty
from ..shell import Shell, find_program
from . import gridengine, htcondor, pbs, slurm
from .node import Node

# Each module has a COMMAND, and the functions query, recognises and parse.
_SCHEDULERS = {"slurm": slurm, "pbs": pbs, "htcondor": htcondor, "gridengine": gridengine}
_HOST_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


class Listing(NamedTuple):
    """A scheduler's name, and its nodes in order of theirs."""

    scheduler: str
    nodes: List[Node]


def live_nodes(scheduler: str, shell: Shell) -> Listing:
    """Ask a scheduler, which may be given as auto, for its nodes."""
    if scheduler == "auto":
        scheduler = _installed_scheduler(shell)
    return Listing(scheduler, _merged(_SCHEDULERS[scheduler].query(shell)))


def saved_nodes(scheduler: str, text: str, path: str) -> Listing:
    """Read the nodes in a scheduler's saved output. An error names the `path` that the text came from."""
    refuse_empty(text, path)
    if scheduler == "auto":
        scheduler = _recognised_scheduler(text, path)
    try:
        return Listing(scheduler, _merged(_SCHEDULERS[scheduler].parse(text)))
    except SchedulerError as error:
        raise SchedulerError(f"{path}: {error}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SchedulerError(
            f"{path}: not {scheduler}'s list of nodes ({error!r}). Save the output of: {_SCHEDULERS[scheduler].COMMAND}"
        ) from error


def _installed_scheduler(shell: Shell) -> str:
    if shell.prefix:
        raise SchedulerError(f"With command_prefix, set scheduler to one of: {', '.join(_SCHEDULERS)}.")
    installed = [name for name, module in _SCHEDULERS.items() if find_program(module.COMMAND.split()[0])]
    if len(installed) != 1:
        raise SchedulerError(
            f"This host has the commands of {' and '.join(installed) or 'no scheduler'}. "
            "Set scheduler, and command_prefix if it runs on another host."
        )
    return installed[0]


def _recognised_scheduler(text: str, path: str) -> str:
    for name, module in _SCHEDULERS.items():
        if module.recognises(text):
            return name
    commands = "; ".join(module.COMMAND for module in _SCHEDULERS.values())
    raise SchedulerError(f"{path}: not a list of nodes in a known form. Save the output of one of: {commands}")


def _merged(nodes: List[Node]) -> List[Node]:
    """sinfo repeats a node for each of its partitions."""
    by_name: Dict[str, Node] = {}
    for node in nodes:
        if not _HOST_NAME.fullmatch(node.name):
            raise SchedulerError(f"{node.name!r} is not a host name. Give the scheduler's unedited output.")
        first = by_name.get(node.name, node)
        partitions = sorted({*first.partitions, *node.partitions})
        by_name[node.name] = first._replace(partitions=partitions)
    return [by_name[name] for name in sorted(by_name)]
