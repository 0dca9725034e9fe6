"""Providers, and their instance types with prices for an hour of Linux on shared tenancy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .._common.money import Currency
from .hardware import Gpu, gpu_named

HOURS_PER_YEAR = 8760
PAYMENTS = ("All Upfront", "Partial Upfront", "No Upfront")
Shares = Mapping[str, float]  # a commitment's rate over the on-demand price, by str(Term)


class Term(NamedTuple):
    """How long a commitment lasts, and how it is paid."""

    years: int
    payment: str

    def __str__(self) -> str:
        return f"{self.years}yr {self.payment}"


TERMS = tuple(Term(years, payment) for years in (1, 3) for payment in PAYMENTS)


def however_paid(by_years: Mapping[int, float | None]) -> dict[str, float]:
    """Give each length's figure, where it is known, to every way of paying."""
    return {str(term): figure for term in TERMS if (figure := by_years.get(term.years))}


@dataclass(frozen=True)
class InstanceType:
    """One size of one family, with its prices."""

    name: str
    family: str
    architecture: str
    cores: int
    vcpus: int
    memory_bytes: int
    ghz: float | None
    gpus: int
    on_demand: float
    spot: float | None = None
    instance_plan: Mapping[str, float] = field(default_factory=dict)  # the rates under a commitment to its family
    compute_plan: Mapping[str, float] = field(default_factory=dict)  # and under one that covers any family
    borrows_plan_rates: bool = False  # from a related family or another region, for want of its own
    burstable: bool = False
    is_modern: bool = True  # It is false for a hypervisor that is too old to use.
    fast_network: bool = False  # for MPI
    gpu_model: str | None = None
    core_score: float | None = None  # HEPScore23
    interrupted_per_month: float | None = None  # of its spot instances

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


class Provider:
    """What the engine and the views need to know of a cloud. Each file in `providers` changes what differs."""

    key: str  # before the names of its regions, and of its table in `data`
    name: str
    service: str  # what it calls its rented servers as a whole
    regions: Mapping[str, str] = {}  # with the date of each one's bundled prices, which is empty if it is not known
    source = ""
    caveat = ""
    estimated: tuple[str, ...] = ()  # which bundled rates, of "spot" and "plan", are not today's own
    spot_gap = (0.64, 1.42)  # the 10th and the 90th percentile of the gaps between two of AWS's lists, a year apart
    plan_gap = 1.23  # how many times a borrowed rate the real one may be, as hpc6a's share is of c6a's
    fast_network = "RDMA"
    arm = "Arm"
    plan, plans = "commitment", "commitments"
    family_plan = "Commitment"
    flexible_plan = "Flexible commitment"
    short_names = ("Commitment", "Flexible")  # of those two, for the headings of a workbook
    commitments_heading = "Family"
    about_plans = "A commitment is a promise to pay for some instances in every hour, in return for lower rates."
    takes_discount = True

    def place(self, region: str) -> str:
        """Name a region in a sentence, after "on" or "to"."""
        return f"{self.service} in {region.removeprefix(f'{self.key}:')}"

    def region_name(self, region: str) -> str:
        """Return the name by which options and results know one of its regions."""
        return f"{self.key}:{region}"

    def spellings(self, instance_type: InstanceType) -> Iterable[str]:
        """List the names whose starts `instance_prefixes` may give."""
        return [instance_type.name, instance_type.family]

    def term(self, wanted: Term) -> Term:
        """Return the nearest term that it sells."""
        return wanted

    def plan_shares(self, family: str, listed: Mapping[int, float | None]) -> tuple[Shares, Shares]:
        """Return the shares under both kinds of commitment, given those that a type's row has for 1 and 3 years."""
        return however_paid(listed), {}

    def recent_families(self, types: Iterable[InstanceType]) -> set[str]:
        """Return the families that a buyer would choose from today."""
        return {instance_type.family for instance_type in types}

    def usual_families(self, types: Sequence[InstanceType], everywhere: Iterable[InstanceType]) -> set[str]:
        """Return those of a region's families that jobs get by default, given the types of all its regions."""
        return self.recent_families(types)


@dataclass(frozen=True)
class PriceList:
    """One region's prices."""

    provider: Provider
    region: str
    as_of: str | None
    source: str
    types: Sequence[InstanceType]
    estimated: tuple[str, ...] = ()  # as in Provider
    exchange: str = ""  # the rate at which its dollars were converted, in words
    discount: float = 0  # which has been taken off
    notices: Sequence[str] = ()

    @property
    def place(self) -> str:
        """The provider and the region, as in "EC2 in us-east-1"."""
        return self.provider.place(self.region)

    @property
    def description(self) -> str:
        """Say where and when the prices hold, for reports."""
        date = f"as of {self.as_of}" if self.as_of else "undated"
        text = f"{self.region} prices, {date}{self.exchange}"
        if self.discount:
            text += f", less a discount of {self.discount * 100:g}%"
        if self.estimated:
            kinds = [self.provider.plan if kind == "plan" else kind for kind in self.estimated]
            text += f"; {' and '.join(kinds)} rates are estimated"
        return text

    def converted(self, currency: Currency) -> "PriceList":
        """Return the same list in another currency."""
        if currency.code == "USD":
            return self
        rate = currency.rate_for_cloud_prices()
        types = [instance_type.scaled(rate) for instance_type in self.types]
        return replace(self, types=types, exchange=f", at {rate:g} {currency.code} for one USD")

    def discounted(self, share: float) -> "PriceList":
        """Return the same list with a share taken off every rate, unless its prices are negotiated already."""
        if not share or not self.provider.takes_discount:
            return self
        return replace(self, types=[instance_type.scaled(1 - share) for instance_type in self.types], discount=share)


Catalog = Mapping[str, PriceList]
