"""A scenario: everything but the runs that decides a cost. It is a value, so a variant is `replace(scenario, ...)`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from .._prices.matching import Matcher, Rules
from .._prices.model import InstanceType, PriceList
from .._site.model import Workloads


@dataclass(frozen=True, eq=False)
class Scenario:
    """The prices, the rules for matching runs to instances, how fast and when runs go, and how they are billed."""

    model: Literal["per_job", "packed"]
    is_realistic: bool  # or else it follows the HPC Cost Simulator's rules
    list_prices: PriceList
    discount: float
    rules: Rules
    workloads: Workloads
    starts: Literal["logged", "submitted"]
    default_memory_per_core_gib: float
    spot_below_minutes: float
    spot_rework: float  # the least share of spot time that is run again after interruptions
    minimum_billed_seconds: float
    boot_seconds: float
    idle_seconds: float
    # Restartable runs count as short, and MPI jobs are not among all.
    spot_for: Literal["short", "none", "all"] = "short"
    as_asked: bool = False  # whether an instance must hold what a run asked of one node, even a GPU run's cores
    right_sized: bool = False  # whether runs ask for what they used, and not for what they asked for
    unknown_speed: float = 1  # of work whose CPU is not known
    benchmark_weight: float = 1  # Work whose CPU is known gains the benchmark's ratio to this power.
    unknown_gpu: str = "L4"  # what GPU work of no known model needs

    @cached_property
    def prices(self) -> PriceList:
        """The prices after the discount."""
        return self.list_prices.discounted(self.discount)

    @cached_property
    def types(self) -> list[InstanceType]:
        """The instance types that the rules allow, by name."""
        return sorted(self.rules.allowed(self.prices), key=lambda instance_type: instance_type.name)

    @cached_property
    def matcher(self) -> Matcher:
        """The matcher that finds the cheapest of those types for a shape."""
        return Matcher(self.prices, self.rules)

    def changed(self, **fields: Any) -> "Scenario":
        """Return a variant with the same prices and rules, whose types need not be found again."""
        variant = replace(self, **fields)
        vars(variant).update(prices=self.prices, types=self.types)
        return variant
