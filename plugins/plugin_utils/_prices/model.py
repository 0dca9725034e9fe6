"""Instance types with their prices, in USD an hour for Linux on shared tenancy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._common.money import Currency
from .hardware import Gpu, gpu_named

HOURS_PER_YEAR = 8760
PAYMENTS = ("All Upfront", "Partial Upfront", "No Upfront")


class Term(NamedTuple):
    """How long a Savings Plan lasts, and how it is paid."""

    years: int
    payment: str

    def __str__(self) -> str:
        return f"{self.years}yr {self.payment}"


TERMS = tuple(Term(years, payment) for years in (1, 3) for payment in PAYMENTS)


@dataclass(frozen=True)
class InstanceType:
    """One size of one family, with its prices."""

    name: str
    architecture: str
    cores: int
    vcpus: int
    memory_bytes: int
    ghz: float | None
    gpus: int
    on_demand: float
    spot: float | None = None  # in the dearest zone
    instance_plan: Mapping[str, float] = field(default_factory=dict)  # by str(Term)
    compute_plan: Mapping[str, float] = field(default_factory=dict)
    burstable: bool = False
    nitro: bool = True
    efa: bool = False  # whether it has the Elastic Fabric Adapter, the network for MPI
    gpu_model: str | None = None

    @property
    def family(self) -> str:
        """Return the family, such as c7a."""
        return self.name.partition(".")[0]

    def has_gpus_to_replace(self, needed: Gpu) -> bool:
        """Say whether its GPUs are of a known model that is no weaker."""
        own = gpu_named(self.gpu_model or "")
        return bool(self.gpus and own and own.can_replace(needed))

    def scaled(self, factor: float) -> "InstanceType":
        """Return the same type with every rate multiplied."""

        def scale(rates: Mapping[str, float]) -> dict[str, float]:
            return {key: rate * factor for key, rate in rates.items()}

        return replace(
            self,
            on_demand=self.on_demand * factor,
            spot=self.spot and self.spot * factor,
            instance_plan=scale(self.instance_plan),
            compute_plan=scale(self.compute_plan),
        )


@dataclass(frozen=True)
class PriceList:
    """One region's prices."""

    region: str
    as_of: str | None
    source: str
    types: Sequence[InstanceType]
    estimated: bool = False  # whether the spot and Savings Plan rates are estimates
    exchange: str = ""  # the rate at which its dollars were converted, in words

    @property
    def description(self) -> str:
        """Say where and when the prices hold, for reports."""
        date = f"as of {self.as_of}" if self.as_of else "undated"
        text = f"{self.region} prices, {date}{self.exchange}"
        if self.estimated:
            text += "; spot and Savings Plan rates are estimated"
        return text

    def converted(self, currency: Currency) -> "PriceList":
        """Return the same list in another currency."""
        if currency.code == "USD":
            return self
        rate = currency.rate_for_cloud_prices()
        types = [instance_type.scaled(rate) for instance_type in self.types]
        return replace(self, types=types, exchange=f", at {rate:g} {currency.code} for one USD")

    def discounted(self, share: float) -> "PriceList":
        """Return the same list with a share taken off every rate."""
        if not share:
            return self
        return replace(self, types=[instance_type.scaled(1 - share) for instance_type in self.types])


Catalog = Mapping[str, PriceList]
