"""Spreads rentals over UTC clock hours."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._jobs.selection import Runs, Selection
from ..._prices.matching import Offer
from ..scenario import Scenario

Series = NDArray[np.float64]
Hours = NDArray[np.int64]
DENSE_HOURS = 3 * 8784  # A longer period lists only its hours with use.
_HOUR_MS = 3_600_000


class Rented(NamedTuple):
    """All use of one instance type, on demand or on spot."""

    offer: Offer
    hours: float
    cost: float


@dataclass(frozen=True)
class Hourly:
    """Each series has a figure for each of `hours`, which count from `first_hour` since the epoch."""

    first_hour: int
    period_hours: int  # the window, or else from the first to the last hour with use
    hours: Hours
    on_demand: dict[str, Series]  # USD by family, dearest first
    spot: Series  # USD
    instance_hours: Series
    core_hours: Series  # of the instances' physical cores
    rented: list[Rented]  # dearest first

    @property
    def all_on_demand(self) -> Series:
        """USD on demand, of all families."""
        return sum(self.on_demand.values(), np.zeros(len(self.hours)))

    def cost(self, spot: bool) -> float:
        """USD over the period, on spot or on demand."""
        return sum((rented.cost for rented in self.rented if rented.offer.spot == spot), 0.0)

    def rented_hours(self, spot: bool) -> float:
        """Instance-hours over the period, on spot or on demand."""
        return sum((rented.hours for rented in self.rented if rented.offer.spot == spot), 0.0)


class _Steps(NamedTuple):
    """Rentals as steps up and down, so that a long one takes no more work than a short one."""

    hour: Hours  # since the epoch, ascending
    change: Series  # in the number of instances, as if it came at the start of the hour
    correction: Series  # instance-milliseconds, since it really came later

    def instance_hours(self, hours: Hours) -> Series:
        """The use in each of these hours."""
        levels = np.append(0, np.cumsum(self.change))
        corrections = np.append(0, np.cumsum(self.correction))
        before = np.searchsorted(self.hour, hours, side="left")
        through = np.searchsorted(self.hour, hours, side="right")
        milliseconds = levels[through] * _HOUR_MS + (corrections[through] - corrections[before])
        return np.asarray(milliseconds / _HOUR_MS, dtype=np.float64)


def spread_over_hours(runs: Runs, rentals: str, scenario: Scenario) -> Hourly:
    """The cost and use of a table of rentals in each hour."""
    steps_by_offer = _steps_by_offer(runs, rentals, scenario)
    used_hours = _hours_with_use([steps for _, steps in steps_by_offer])
    start, end = _period(runs.selection, used_hours)
    hours = np.arange(start, end) if end - start <= DENSE_HOURS else used_hours

    on_demand: dict[str, Series] = defaultdict(lambda: np.zeros(len(hours)))
    spot, instance_hours, core_hours = np.zeros((3, len(hours)))
    rented = []
    for offer, steps in steps_by_offer:
        use = steps.instance_hours(hours)
        if not use.any():
            continue
        rate = scenario.billed_rate(offer)
        if offer.spot:
            spot += use * rate
        else:
            on_demand[offer.instance_type.family] += use * rate
        instance_hours += use
        core_hours += use * offer.instance_type.cores
        rented.append(Rented(offer, float(use.sum()), float(use.sum()) * rate))
    dearest_first = dict(sorted(on_demand.items(), key=lambda family: -family[1].sum()))
    rented.sort(key=lambda rental: -rental.cost)
    return Hourly(start, end - start, hours - start, dearest_first, spot, instance_hours, core_hours, rented)


def _steps_by_offer(runs: Runs, rentals: str, scenario: Scenario) -> list[tuple[Offer, _Steps]]:
    table = runs.db.new_table(
        "steps",
        f"""
        with spans as (
            select instance_type, spot, instances, (since * 1000)::bigint as up,
                ((since + seconds) * 1000)::bigint as down, (padding * 1000)::bigint as padding
            from {rentals}
        )
        select instance_type, spot, moment // {_HOUR_MS} as hour, sum(change)::double as change,
            sum(change * (padding - moment % {_HOUR_MS}))::double as correction
        from (
            select instance_type, spot, up as moment, instances as change, padding from spans
            union all select instance_type, spot, down, -instances, 0 from spans
        )
        group by all
        """,
    )
    offers = runs.db.rows(f"select instance_type, spot, count(*) from {table} group by all order by all")
    columns = runs.db.run(
        f"select hour, change, correction from {table} order by instance_type, spot, hour"
    ).fetchnumpy()
    runs.db.run(f"drop table {table}")
    types = {instance_type.name: instance_type for instance_type in scenario.matcher.types}
    edges = np.cumsum([0, *(count for _, _, count in offers)])
    steps_by_offer = []
    for (name, spot, _), (low, high) in zip(offers, pairwise(edges), strict=True):
        steps = _Steps(*(np.asarray(column[low:high]) for column in columns.values()))
        steps_by_offer.append((Offer(types[name], spot), steps))
    return steps_by_offer


def _hours_with_use(all_steps: list[_Steps]) -> Hours:
    if not all_steps:
        return np.zeros(0, dtype=np.int64)
    hour, change, correction = map(np.concatenate, zip(*all_steps, strict=True))
    first = hour.min()
    levels = np.cumsum(np.bincount(hour - first, change))
    milliseconds = levels * _HOUR_MS + np.bincount(hour - first, correction)
    return np.asarray(first + np.flatnonzero(milliseconds))


def _period(selection: Selection, used_hours: Hours) -> tuple[int, int]:
    """The first hour and the one after the last. Where the window is open, use decides."""
    start = end = None
    if len(used_hours):
        start, end = int(used_hours[0]), int(used_hours[-1]) + 1
    if selection.start is not None:
        start = selection.start // 3600
    if selection.end is not None:
        end = -(-selection.end // 3600)  # rounded up
    if start is None or end is None:
        return 0, 0
    return start, end
