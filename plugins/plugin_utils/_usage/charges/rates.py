"""The rates, as given or as they recover a cost, and the rounding that keeps sums exact."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._common.errors import InsightError

RESOURCES = ("core", "gpu", "gib")
# Only to rank waste, where the rates do not say. A GPU comes with about 16 cores, and idle memory seldom blocks a job.
_USUAL_WEIGHTS = {"core": 1, "gpu": 16, "gib": 1 / 32}
# Free GPUs are still scarce, but free memory only settles ties.
_WEIGHTS_IF_FREE = {"core": 1, "gpu": 16, "gib": 1e-5}

Rates = dict[str, float]  # USD for an hour of each resource


@dataclass(frozen=True)
class Tariff:
    """What the options say about charging. With `recover_usd`, the rates are only proportions."""

    rates: Rates
    recover_usd: float | None

    def rates_for(self, held_seconds: Mapping[str, float]) -> Rates:
        """Return the rates to charge, given how long each resource was held in all."""
        if self.recover_usd is None:
            return self.rates
        unscaled_total = usd_of(held_seconds, self.rates)
        if not unscaled_total:
            raise InsightError(
                "recover_usd cannot be recovered, since no job in the period held anything that has a rate. "
                "Check the period and rates."
            )
        return {resource: rate * self.recover_usd / unscaled_total for resource, rate in self.rates.items()}


def tariff_from(options: Mapping[str, Any]) -> Tariff | None:
    """Check the options `rates` and `recover_usd`. With neither, nothing is charged."""
    recover_usd = options["recover_usd"]
    given = {name: rate for name, rate in (options["rates"] or {}).items() if rate is not None}
    if not given and recover_usd is None:
        return None
    given = given or {"core_hour": 1}
    return Tariff({resource: given.get(f"{resource}_hour", 0) for resource in RESOURCES}, recover_usd)


def usd_of(seconds: Mapping[str, float], rates: Rates) -> float:
    """Return what so many seconds of each resource are charged."""
    return math.fsum(seconds[resource] * rates[resource] for resource in RESOURCES) / 3600


def weights_of(rates: Rates | None) -> Rates:
    """Return how many cores each resource counts as when waste is ranked."""
    if not rates or not rates["core"]:
        return _USUAL_WEIGHTS
    return {resource: rates[resource] / rates["core"] or _WEIGHTS_IF_FREE[resource] for resource in RESOURCES}


def apportion(cents: int, exact_cents: Sequence[float]) -> list[int]:
    """Round each part down or up, so that they add up to `cents`. Those nearest to the next cent go up."""
    parts = list(map(math.floor, exact_cents))
    nearest_first = sorted(range(len(parts)), key=lambda index: parts[index] - exact_cents[index])
    for index in nearest_first[: cents - sum(parts)]:
        parts[index] += 1
    return parts
