"""A scenario: everything but the runs that decides a cost. It is a value, so a variant is `replace(scenario, ...)`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from .._prices.matching import Matcher, Offer, Rules
from .._prices.model import PriceList


@dataclass(frozen=True)
class Scenario:
    """The prices, the rules for matching runs to instances, and how instances are billed."""

    model: Literal["per_job", "packed"]
    list_prices: PriceList
    discount: float
    rules: Rules
    default_memory_per_core_gib: float
    spot_below_minutes: float
    minimum_billed_seconds: float
    boot_seconds: float
    idle_seconds: float
    spot_for: Literal["short", "none", "all"] = "short"  # the runs that may use spot
    spot_rework: float = 0  # the share of spot time that is run again after interruptions
    right_sized: bool = False  # whether runs ask for what they used, and not for what they asked for

    @cached_property
    def prices(self) -> PriceList:
        """The prices after the discount."""
        return self.list_prices.discounted(self.discount)

    @cached_property
    def matcher(self) -> Matcher:
        """Finds instances among those that the rules allow."""
        return Matcher(self.prices.types, self.rules)

    def billed_rate(self, offer: Offer) -> float:
        """USD for one instance and one hour of useful work."""
        if offer.spot:
            return offer.rate * (1 + self.spot_rework)
        return offer.rate
