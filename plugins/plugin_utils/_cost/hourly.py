"""Spreads `rentals` over UTC clock hours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._jobs.database import Database
from .._jobs.selection import Selection
from .._prices.matching import Offer
from .._prices.model import InstanceType

Series = NDArray[np.float64]
DENSE_HOURS = 3 * 8784  # A longer period lists only its hours with use.
_HOUR_MS = 3_600_000


class Rented(NamedTuple):
    offer: Offer
    hours: float

    @property
    def cost(self) -> float:
        return self.hours * self.offer.rate


@dataclass(frozen=True)
class Hourly:
    """Each series has a figure for each of `hours`, which count from `first_hour` since the epoch."""

    first_hour: int
    period_hours: int  # the window, or else from the first to the last hour with use
    hours: NDArray[np.int64]
    on_demand: dict[str, Series]  # USD by family, dearest first
    spot: Series  # USD
    instance_hours: Series
    core_hours: Series  # of the instances' physical cores
    rented: list[Rented]  # dearest first

    @property
    def all_on_demand(self) -> Series:
        return sum(self.on_demand.values(), np.zeros(len(self.hours)))

    def cost(self, spot: bool) -> float:
        return sum((each.cost for each in self.rented if each.offer.spot == spot), 0.0)

    def rented_hours(self, spot: bool) -> float:
        return sum((each.hours for each in self.rented if each.offer.spot == spot), 0.0)


def spread_over_hours(db: Database, kinds: Mapping[str, InstanceType], selection: Selection) -> Hourly:
    # A rental is a step up at its start and a step down at its end, so a long one costs no more time than a short one.
    db.run(f"""
        create table steps as
        with spans as (
            select instance_type, spot, instances, (since * 1000)::bigint as up,
                ((since + seconds) * 1000)::bigint as down, (padding * 1000)::bigint as padding
            from rentals
        )
        select instance_type, spot, moment // {_HOUR_MS} as hour, sum(change)::double as change,
            sum(change * (padding - moment % {_HOUR_MS}))::double as correction
        from (
            select instance_type, spot, up as moment, instances as change, padding from spans
            union all select instance_type, spot, down, -instances, 0 from spans
        )
        group by all
    """)
    first, last = db.rows("select min(hour), max(hour) from steps")[0]
    first, last = first or 0, last or 0

    def instance_hours(hour: NDArray[np.int64], change: Series, correction: Series) -> Series:
        levels, corrections = (np.bincount(hour - first, each, last - first + 1) for each in (change, correction))
        return np.asarray((np.cumsum(levels) * _HOUR_MS + corrections) / _HOUR_MS, dtype=np.float64)

    steps = db.run("""
        select dense_rank() over (order by instance_type, spot) - 1 as offer, hour, change, correction
        from steps order by offer
    """).fetchnumpy()
    columns = [np.asarray(steps[name]) for name in ("hour", "change", "correction")]
    used = first + np.flatnonzero(instance_hours(*columns))
    start = selection.start // 3600 if selection.start is not None else int(used[0]) if len(used) else None
    end = -(-selection.end // 3600) if selection.end is not None else int(used[-1]) + 1 if len(used) else None
    start, end = (0, 0) if start is None or end is None else (start, end)
    hours = np.arange(start, end) if end - start <= DENSE_HOURS else used
    has_use = (hours >= first) & (hours <= last)

    on_demand: dict[str, Series] = {}
    spot, all_instances, cores = np.zeros((3, len(hours)))
    rented = []
    offers = db.rows("select distinct instance_type, spot from steps order by all")
    edges = np.searchsorted(np.asarray(steps["offer"]), np.arange(len(offers) + 1))
    for (name, is_spot), low, high in zip(offers, edges, edges[1:], strict=False):
        offer, series = Offer(kinds[name], is_spot), np.zeros(len(hours))
        series[has_use] = instance_hours(*(column[low:high] for column in columns))[hours[has_use] - first]
        if series.any():
            bill = spot if is_spot else on_demand.setdefault(offer.kind.family, np.zeros(len(hours)))
            bill += series * offer.rate
            all_instances += series
            cores += series * offer.kind.cores
            rented.append(Rented(offer, float(series.sum())))
    db.run("drop table steps")
    on_demand = dict(sorted(on_demand.items(), key=lambda each: -each[1].sum()))
    rented.sort(key=lambda each: -each.cost)
    return Hourly(start, end - start, hours - start, on_demand, spot, all_instances, cores, rented)
