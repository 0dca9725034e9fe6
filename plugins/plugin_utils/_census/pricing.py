"""What the census asks of a price list. The caller answers, so the census itself knows no prices."""

from collections.abc import Callable
from dataclasses import dataclass

from .model import Hardware

# How an instance type fits a node.
HOLDS = "holds the node"
SMALLER = "smaller than the node"
BY_CORES = "by cores alone"


@dataclass(frozen=True)
class InstanceMatch:
    """The EC2 instance type that is nearest to a node. Its fields are keys of census.json."""

    instance_type: str
    fit: str
    gpus_by_number_alone: bool
    cores: int
    memory_bytes: int
    gpus: int
    usd_per_hour: float


@dataclass(frozen=True)
class NodePricing:
    """One region's on-demand prices, as a function from a node to its instance type, or to None if it has none."""

    region: str
    as_of: str | None
    nearest: Callable[[Hardware], InstanceMatch | None]
