"""The prices, and the change in use, at which the verdict would be another."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._prices.model import PriceList
from .choice import Choice, Way
from .decision import Decision, verdict
from .economics.cloud import INSTANCE_FLOWS
from .economics.owning import NODE_FLOWS

_STEPS = 12
_HALVINGS = 9
_MOST_TIMES = 10  # the given price


class TippingPoint(NamedTuple):
    """Beyond `value`, as seen from the one that was given, `way` is best."""

    name: str  # of the option
    value: float
    given: float
    way: Way
    group: str | None = None  # whose price it is


def tipping_points(decision: Decision, prices: PriceList) -> Iterator[TippingPoint]:
    """Find the nearest one for each input that has any, among the choices that were priced in full."""
    best = decision.best
    if not best:
        return
    owning = best.owning

    def if_scaled(keys: Sequence[str], factor: float) -> Way:
        return verdict(decision.meeting, lambda choice: choice.known_npv + (factor - 1) * choice.npv_of(keys)).way

    owner = max(decision.found, key=lambda choice: choice.npv_of(NODE_FLOWS))
    spent = np.sum(owner.bought, axis=0) * [group.usd or 0 for group in owner.node_groups.groups]
    group = owner.node_groups.groups[int(spent.argmax())]
    if usd := group.usd:
        for point in _nearest("usd", usd, 0, _MOST_TIMES * usd, lambda value: if_scaled(NODE_FLOWS, value / usd)):
            yield point._replace(group=group.name)
    if kwh := owning.usd_per_kwh:
        yield from _nearest("usd_per_kwh", kwh, 0, _MOST_TIMES * kwh, lambda value: if_scaled(["power"], value / kwh))
    if prices.provider.takes_discount:
        given = prices.discount
        yield from _nearest("discount", given, 0, 0.95, lambda off: if_scaled(INSTANCE_FLOWS, (1 - off) / (1 - given)))

    def if_grown(growth: float) -> Way:
        grown = replace(owning, horizon=replace(owning.horizon, growth_per_year=growth))
        # A plan for falling use would commit only to about what its second year needs.
        caution = (1 + min(growth, 0)) / (1 + min(owning.horizon.growth_per_year, 0))
        choices = [replace(_more_cautious(choice, caution), owning=grown) for choice in decision.found]
        if not all(choice.is_possible for choice in choices):
            return best.way  # Only a new search could tell.
        return verdict(choices, lambda choice: choice.known_npv).way

    growth = owning.horizon.growth_per_year
    for point in _nearest("growth_per_year", growth, -0.5, max(1, growth), if_grown):
        away = math.ceil if point.value > growth else math.floor
        yield point._replace(value=away(100 * point.value) / 100)


def _more_cautious(choice: Choice, caution: float) -> Choice:
    stages = {
        stage: replace(stage, bill=stage.bill and replace(stage.bill, caution=caution)) for stage in choice.stages
    }
    return replace(choice, stages=[stages[stage] for stage in choice.stages])


def _nearest(name: str, given: float, least: float, most: float, best_at: Callable[[float], Way]) -> list[TippingPoint]:
    now, points = best_at(given), []
    for end in (least, most):
        same = given
        for other in (given + (end - given) * np.linspace(0, 1, _STEPS + 1)[1:] ** 2).tolist():
            if best_at(other) != now:
                beyond = other
                for _ in range(_HALVINGS):
                    middle = (same + beyond) / 2
                    same, beyond = (middle, beyond) if best_at(middle) == now else (same, middle)
                points.append(TippingPoint(name, beyond, given, best_at(beyond)))
                break
            same = other
    return sorted(points, key=lambda point: abs(point.value - given))[:1]
