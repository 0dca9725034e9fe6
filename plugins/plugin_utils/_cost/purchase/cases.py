"""The whole yearly bill in the likely case, and how far what is not known could move it either way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..._common.formatting import percent
from ..._common.units import HOURS_PER_MONTH
from ..._jobs.database import Column
from ..._prices.hardware import core_score, gpu_named
from ..._prices.model import HOURS_PER_YEAR
from ..models import Outcome, PerJobOutcome
from ..models.hourly import Hourly
from .bill import Commitment, HourlyUse, Terms, use_of

_GB_PER_TB = 1000
# AWS's list prices for data that leaves its US and European regions: TB a month, and USD a GB up to there.
_EGRESS_STEPS = ((10, 0.09), (50, 0.085), (150, 0.07), (float("inf"), 0.05))
_GROWTH = 0.1  # a year, up or down
_MOST_GIB_PER_CORE = 8


@dataclass(frozen=True)
class OtherCosts:
    """The options of those names. None means that it was not given."""

    storage_tb: float | None
    storage_usd_per_gb_month: float
    egress_tb_per_month: float | None
    ebs_gib: float | None
    ebs_usd_per_gib_month: float
    fixed_usd_per_month: float | None
    per_usd: float = 1  # in the site's currency

    def ebs(self, instance_hours: float) -> float:
        """Return the USD for the volumes of instances that run so long."""
        return (self.ebs_gib or 0) * self.ebs_usd_per_gib_month * instance_hours / HOURS_PER_MONTH

    def per_year(self, instance_hours_per_year: float) -> dict[str, float]:
        """Return the USD a year for `storage`, which includes EBS, `egress` and `fixed`."""
        shared_storage = 12 * (self.storage_tb or 0) * _GB_PER_TB * self.storage_usd_per_gb_month
        return {
            "storage": shared_storage + self.ebs(instance_hours_per_year),
            "egress": 12 * self.per_usd * _egress_per_month(self.egress_tb_per_month or 0),
            "fixed": 12 * (self.fixed_usd_per_month or 0),
        }

    def not_given(self) -> list[str]:
        """List each cost that is left out, with the option that adds it."""
        names = {
            "shared storage (storage_tb)": self.storage_tb,
            "data sent out (egress_tb_per_month)": self.egress_tb_per_month,
            "the instances' disks (ebs_gib)": self.ebs_gib,
            "head nodes, licences, support and staff (fixed_usd_per_month)": self.fixed_usd_per_month,
        }
        return [name for name, value in names.items() if value is None]


def _egress_per_month(terabytes: float) -> float:
    usd = paid_terabytes = 0.0
    for up_to, usd_per_gb in _EGRESS_STEPS:
        step = min(terabytes, up_to) - paid_terabytes
        usd += step * _GB_PER_TB * usd_per_gb
        paid_terabytes += step
    return usd


@dataclass(frozen=True)
class Change:
    """How a case differs from the likely one."""

    scenario: Mapping[str, Any] = field(default_factory=dict)  # new values for fields of the scenario
    plan_rates: float = 1
    spot_rates: float = 1
    growth: float = 0  # beyond the likely growth

    def __add__(self, other: "Change") -> "Change":
        return Change(
            {**self.scenario, **other.scenario},
            self.plan_rates * other.plan_rates,
            self.spot_rates * other.spot_rates,
            self.growth + other.growth,
        )


class Assumption(NamedTuple):
    """Something that is not known, with its two extremes. Its text names the option that settles it."""

    name: str
    text: str
    low: Change
    high: Change


def assumptions_of(likely: PerJobOutcome, given_options: set[str]) -> Iterator[Assumption]:
    """Yield the assumptions that the options and the log leave open."""
    requests, scenario = likely.requests, likely.scenario
    yield from _speed(likely)
    if "starts" not in given_options and requests.timing.wait.any():
        text = (
            "Jobs start when the old queue let them. Started at submission, they make higher peaks, which plans cover "
            "less well. Set starts to settle it."
        )
        yield Assumption("starts", text, Change(), Change({"starts": "submitted"}))
    if "default_memory_per_core_gib" not in given_options and requests.cores_without_memory.any():
        text = (
            f"Jobs that asked for no memory get {scenario.default_memory_per_core_gib:g} GiB a core, and may need "
            f"{_MOST_GIB_PER_CORE}. Set default_memory_per_core_gib to settle it."
        )
        yield Assumption("memory", text, Change(), Change({"default_memory_per_core_gib": _MOST_GIB_PER_CORE}))
    gpu_works = [requests.works[number] for number in set(requests.work[requests.gpus > 0].tolist())]
    if scenario.is_realistic and not all(gpu_named(work.gpu_model or "") for work in gpu_works):
        text = (
            f"GPU jobs of no known model get an {scenario.unknown_gpu} or better. They may need anything from a T4 to "
            "an H100. Set gpu_model in workloads to settle it."
        )
        yield Assumption("gpu_model", text, Change({"unknown_gpu": "T4"}), Change({"unknown_gpu": "H100"}))
    yield from _rates(likely)
    if "growth_per_year" not in given_options:
        text = (
            f"Use stays as it was. It may fall or grow by {percent(_GROWTH)} a year. Set growth_per_year to settle it."
        )
        yield Assumption("growth", text, Change(growth=-_GROWTH), Change(growth=_GROWTH))


def _rates(likely: PerJobOutcome) -> Iterator[Assumption]:
    prices = likely.scenario.prices
    provider, gaps = prices.provider, {}
    if "plan" in prices.estimated:
        most = round(1 + (provider.plan_gap - 1) * likely.share_on(attrgetter("borrows_plan_rates")), 2)
        gaps = {"plan": (1.0, most)} if most > 1 else {}
    if "spot" in prices.estimated:
        gaps["spot"] = provider.spot_gap
    if gaps:
        names = {"plan": f"{provider.plan[0].upper()}{provider.plan[1:]} rates", "spot": "Spot prices"}
        text = " ".join(
            f"{names[kind]} may be {low:g} to {high:g} times those listed." for kind, (low, high) in gaps.items()
        )
        plan, spot = (gaps.get(kind, (1, 1)) for kind in ("plan", "spot"))
        low, high = (Change(plan_rates=plan[end], spot_rates=spot[end]) for end in (0, 1))
        yield Assumption("rates", f"{text} Set prices to a quote or a current catalog to settle it.", low, high)


def _speed(likely: PerJobOutcome) -> Iterator[Assumption]:
    unsettled = [work for work in likely.requests.works if not work.workload.speedup]
    if not unsettled:
        return
    if all(core_score(work.cpu_model or "") for work in unsettled):
        text = (
            "Jobs gain what the HEPScore23 benchmark gains on the new cores. Work that is bound by memory or the "
            "network may gain half of that, and other work a quarter more. Time a job in the cloud, and set speedup in "
            "workloads to settle it."
        )
    else:
        text = (
            "Jobs whose CPU is not known take as long as they did. On new cores they may run twice as fast. Set "
            "cpu_model or speedup in workloads, or give a census, to settle it."
        )
    faster = Change({"unknown_speed": 2, "benchmark_weight": 1.25})
    slower = Change()
    if any(core_score(work.cpu_model or "") for work in unsettled):
        slower = Change({"benchmark_weight": 0.5})
    yield Assumption("speed", text, faster, slower)


class Cases:
    """The use inside the window and its price over the years of a term, in the likely case or in a changed one."""

    def __init__(self, baseline: Outcome, hours: Column, years: int, growth: float, others: OtherCosts) -> None:
        # Packing again would be slow, so a packed cluster's other cases are per-job ones, scaled by this.
        self._packing_factor = baseline.total / (baseline.per_job.total or 1)
        self.baseline = baseline
        self.hours = hours
        self._growth = growth
        self._others = others
        self.years = years
        self._hourlies: dict[str, tuple[Hourly, float]] = {}
        self._uses: dict[str, HourlyUse] = {}

    def hourly(self, change: Change) -> tuple[Hourly, float]:
        """Return the hourly costs, and a factor for them."""
        key = str(dict(change.scenario))
        if key not in self._hourlies:
            outcome, factor = self.baseline, 1.0
            if change.scenario:
                outcome, factor = (
                    PerJobOutcome(outcome.runs, outcome.scenario.changed(**change.scenario)),
                    self._packing_factor,
                )
            self._hourlies[key] = self._spread(outcome), factor
        return self._hourlies[key]

    def _spread(self, outcome: Outcome) -> Hourly:
        return outcome.hourly

    def _factors(self, change: Change) -> list[float]:
        """Return the use in each year, over that of the log."""
        growth = self._growth + change.growth
        return [self.hourly(change)[1] * (1 + growth) ** year for year in range(self.years if growth else 1)]

    def logged_use(self, change: Change, terms: Terms) -> HourlyUse:
        """Return the use in each hour of the window."""
        return use_in(self.hours, self.hourly(change)[0], terms)

    def use(self, change: Change, terms: Terms) -> HourlyUse:
        """Return the use in each hour of the window, for each year."""
        key = str((change, terms))
        if key not in self._uses:
            use = self.logged_use(change, terms).at_other_rates(change.plan_rates, change.spot_rates)
            self._uses[key] = use.times(*self._factors(change))
        return self._uses[key]

    def parts(self, change: Change, commitment: Commitment) -> dict[str, float]:
        """Return the USD a year for compute, storage, egress and fixed costs."""
        use = self.use(change, commitment.terms)
        hourly, _ = self.hourly(change)
        instances = mean_instances(self.hours, hourly) * np.mean(self._factors(change))
        others = self._others.per_year(float(instances) * HOURS_PER_YEAR)
        return {"compute": use.cost(commitment) / use.hours * HOURS_PER_YEAR, **others}

    def per_year(self, change: Change, commitment: Commitment) -> float:
        """Return the whole bill for a year."""
        return sum(self.parts(change, commitment).values())


def use_in(hours: Column, hourly: Hourly, terms: Terms) -> HourlyUse:
    """Return the use in these hours, which count from the epoch."""
    return use_of(hourly, terms).changed(lambda series: hourly.at(hours, series), len(hours))


def mean_instances(hours: Column, hourly: Hourly) -> float:
    """Return how many instances run on average in these hours."""
    return float(hourly.at(hours, hourly.instance_hours).mean())
