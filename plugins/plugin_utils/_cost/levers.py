"""What each way to spend less would cost, one at a time, beside the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from .._common.formatting import percent
from .._prices.matching import Matcher
from .._prices.model import Catalog
from .hourly import Hourly
from .per_job import HEADROOM, Need, Needs, hourly_rate
from .settings import Settings


class Lever(NamedTuple):
    key: str
    title: str
    total: float | None  # None where it cannot be priced
    assumption: str


@dataclass(frozen=True)
class Levers:
    """Other instances are matched run by run, and the baseline changes in the same proportion."""

    settings: Settings
    matcher: Matcher
    hourly: Hourly
    needs: Needs

    @property
    def baseline(self) -> float:
        return self.hourly.cost(spot=False) + self.hourly.cost(spot=True)

    def purchase_options(self) -> Iterator[Lever]:
        allowance = self.settings.spot_allowance
        redone = f"{percent(allowance)} of spot time is lost to interruptions and run again"
        yield Lever(
            "all_on_demand",
            "All on demand",
            self._scaled({need: hourly_rate(need._replace(is_short=False).offer(self.matcher)) for need in self.needs}),
            "No spot and no commitment.",
        )
        yield Lever(
            "spot_with_interruptions",
            "Spot for short jobs, with interruptions",
            self.baseline + self.hourly.cost(spot=True) * allowance,
            f"As the baseline, and {redone}.",
        )
        offers = {need: need._replace(is_short=True).offer(self.matcher) for need in self.needs}
        rates = {need: o.rate * o.instances * (1 + allowance * o.spot) for need, o in offers.items() if o}
        yield Lever(
            "all_spot",
            "Spot for all jobs, with interruptions",
            self._scaled(dict(rates)),
            f"Spot capacity is always there, long jobs can restart from checkpoints, and {redone}.",
        )

    def right_sizing(self, saving: float, measured_share: float) -> Lever:
        return Lever(
            "right_sizing",
            "Right-sizing to measured use",
            self.baseline - saving if measured_share else None,
            f"Each job asks for {HEADROOM:g} times its average cores and peak memory, and takes no longer. "
            f"Use was measured for {percent(measured_share)} of the cost."
            if measured_share
            else "The logs hold no measured CPU or memory use.",
        )

    def graviton(self, catalog: Catalog) -> Lever:
        rules = replace(self.settings.rules, architecture="arm64", prefixes=None)
        matcher = Matcher(catalog[self.settings.region].discounted(self.settings.discount).types, rules)
        assumption = "The software runs on Arm, and a Graviton core is as fast as the core that it replaces."
        return self._moved("graviton", "Graviton", matcher, assumption)

    def regions(self, catalog: Catalog) -> list[Lever]:
        levers = [
            self._moved(
                f"region:{name}",
                name,
                Matcher(prices.discounted(self.settings.discount).types, self.settings.rules),
                f"{prices.description}.",
            )
            for name, prices in catalog.items()
            if name != self.settings.region
        ]
        return sorted(levers, key=lambda lever: (lever.total is None, lever.total, lever.key))

    def _moved(self, key: str, title: str, matcher: Matcher, assumption: str) -> Lever:
        rates = {need: hourly_rate(need.offer(matcher)) for need in self.needs}
        own = self._own_costs
        staying = sum(cost for need, cost in own.items() if rates[need] is None)
        if not any(rates.values()):
            return Lever(key, title, None, "No instance type there holds these jobs.")
        if staying:
            share = percent(staying / sum(own.values()), 1)
            assumption += f" Jobs that fit no type there, {share} of the cost, keep their baseline price."
        return Lever(key, title, self._scaled(rates), assumption)

    @cached_property
    def _own_costs(self) -> dict[Need, float]:
        rates = ((need, hourly_rate(need.offer(self.matcher))) for need in self.needs)
        return {need: rate * self.needs[need] for need, rate in rates if rate}

    def _scaled(self, rates: dict[Need, float | None]) -> float:
        own = self._own_costs
        changed = sum((rates.get(need) or 0) * self.needs[need] or cost for need, cost in own.items())
        return self.baseline * changed / (sum(own.values()) or 1)
