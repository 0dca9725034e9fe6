"""What is not known, and how far it could move the cost either way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._common.formatting import percent
from ..._prices.hardware import core_score, gpu_named
from ..models import PerJobOutcome

_GROWTH = 0.1  # a year, up or down
_PLAN_RATES = 0.15  # how far the estimates may be off
_SPOT_RATES = 0.3
_MOST_GIB_PER_CORE = 8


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
    """Its text names the option that settles it."""

    name: str
    text: str
    low: Change
    high: Change


def assumptions_of(likely: PerJobOutcome, given_options: set[str]) -> Iterator[Assumption]:
    """Those that the options and the log leave open."""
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
    if scenario.prices.estimated:
        text = (
            f"Savings Plan rates are estimates that may be {percent(_PLAN_RATES)} off, and spot prices may be "
            f"{percent(_SPOT_RATES)} off. Set prices to a catalog from ec2_prices to settle it."
        )
        low = Change(plan_rates=1 - _PLAN_RATES, spot_rates=1 - _SPOT_RATES)
        yield Assumption("rates", text, low, Change(plan_rates=1 + _PLAN_RATES, spot_rates=1 + _SPOT_RATES))
    if "growth_per_year" not in given_options:
        text = (
            f"Use stays as it was. It may fall or grow by {percent(_GROWTH)} a year. Set growth_per_year to settle it."
        )
        yield Assumption("growth", text, Change(growth=-_GROWTH), Change(growth=_GROWTH))


def _speed(likely: PerJobOutcome) -> Iterator[Assumption]:
    unsettled = [work for work in likely.requests.works if not work.workload.speedup]
    if not unsettled:
        return
    if all(core_score(work.cpu_model or "") for work in unsettled):
        text = (
            "Jobs gain what the HEPScore23 benchmark gains on the new cores. Work that is bound by memory or the "
            "network may gain half of that, and other work a quarter more. Time a job on EC2, and set speedup in "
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
