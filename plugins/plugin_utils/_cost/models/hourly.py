"""Spreads rentals over UTC clock hours."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..._jobs.database import Column
from ..._jobs.selection import Selection
from ..._prices.model import InstanceType
from .offers import Offers

Series = NDArray[np.float64]
DENSE_HOURS = 3 * 8784  # A longer period lists only its hours with use.
_HOUR_MS = 3_600_000
_MOST_SPOT_PRICES = 6  # Beyond these, a family's spot use has one mean price. Each is a column of the workbook.


class Rentals(NamedTuple):
    """What the cloud would bill, as columns with an entry for each rental."""

    offer: Column  # an index into the outcome's offers
    since: Column
    seconds: Column
    padding: Column  # the seconds that bring it up to the minimum billed time


class SpotUse(NamedTuple):
    """Work on spot that could run on demand in `family`, and so under a Savings Plan."""

    family: str
    demand: Series  # USD an hour at on-demand prices
    price: float  # what it costs on spot, as a share of that


@dataclass(frozen=True)
class Hourly:
    """The cost by the hour. Each series has a figure for each of `hours`, counted from `first_hour` since the epoch."""

    first_hour: int
    period_hours: int  # from start to end, or else from the first to the last hour with use
    hours: NDArray[np.int64]
    on_demand: dict[str, Series]  # USD by family, dearest first
    movable_spot: list[SpotUse]
    fixed_spot: Series  # USD that no plan takes over
    instance_hours: Series
    # What work would cost on demand on each type, over the period. It weighs the types' plan rates.
    value_by_type: list[tuple[InstanceType, float]]

    @property
    def all_on_demand(self) -> Series:
        """The USD on demand, of all families."""
        return sum(self.on_demand.values(), np.zeros(len(self.hours)))

    @property
    def spot(self) -> Series:
        """The USD on spot."""
        return sum((use.demand * use.price for use in self.movable_spot), self.fixed_spot)

    def at(self, hours: Column, series: Series) -> Series:
        """Return one of its series in other hours, which count from the epoch."""
        listed = self.hours + self.first_hour
        index = np.searchsorted(listed, hours)
        is_listed = np.append(listed, -1)[index] == hours
        return np.asarray(np.append(series, 0)[index] * is_listed)


class Hours(Protocol):
    """Hours since the epoch, over which rentals can be spread."""

    hours: Column
    first_hour: int
    period_hours: int

    def spread(self, sums: Sequence[tuple[Column | None, Column | None]]) -> list[Series]:
        """Return a matrix of weighted hours by row and listed hour, for each (row of each offer, weight of each)."""


class Clock:
    """The hours of a period, in which rentals are added up.

    Those come in parts, so that millions need little memory.
    """

    def __init__(self, rentals: Callable[[], Iterable[Rentals]], selection: Selection) -> None:
        self._rentals = rentals
        first, last = _extent(rentals())
        if selection.start is not None:
            first = min(first, selection.start // 3600)
        if selection.end is not None:
            last = max(last, (selection.end - 1) // 3600)
        self.hours = np.zeros(0, dtype=np.int64)  # since the epoch
        self.first_hour = self.period_hours = 0
        if first <= last:
            self.hours = np.arange(first, last + 1)
            self.first_hour, self.period_hours = first, last + 1 - first
        if self.period_hours > DENSE_HOURS:
            self.hours = self.hours[self.spread([(None, None)])[0][0] > 0]

    def spread(self, sums: Sequence[tuple[Column | None, Column | None]]) -> list[Series]:
        """Return a matrix of weighted hours by row and listed hour, for each (row of each offer, weight of each).

        A rental is a step up at its start and a step down at its end, so a long one takes no extra work.
        """
        width = len(self.hours) + 1
        sizes = [width * (1 if rows is None else rows.max(initial=0) + 1) for rows, _ in sums]
        steps, corrections = [np.zeros(size) for size in sizes], [np.zeros(size) for size in sizes]
        index_of_hour = np.searchsorted(self.hours, self.first_hour + np.arange(self.period_hours + 1))
        for offer, since, seconds, padding in self._rentals():
            for moment, sign, extra_seconds in ((since, 1, padding), (since + seconds, -1, 0)):
                hour, milliseconds = np.divmod(_milliseconds(moment), _HOUR_MS)
                index = index_of_hour[np.clip(hour - self.first_hour, 0, self.period_hours)]
                # A step counts as if it came at the start of its hour, and is corrected for coming later.
                correction = (extra_seconds * 1000 - milliseconds) / _HOUR_MS
                for number, (rows, weights) in enumerate(sums):
                    cell = index if rows is None else index + width * rows[offer]
                    weight = np.full(len(offer), sign) if weights is None else sign * weights[offer]
                    steps[number] += np.bincount(cell, weight, sizes[number])
                    corrections[number] += np.bincount(cell, weight * correction, sizes[number])
        matrices = []
        for step, correction in zip(steps, corrections, strict=True):
            matrix = step.reshape(-1, width).cumsum(axis=1) + correction.reshape(-1, width)
            matrices.append(matrix[:, :-1].round(9).clip(0))  # Sums of steps leave a little noise.
        return matrices


def _milliseconds(seconds: Column) -> Column:
    return np.asarray(np.rint(seconds * 1000), dtype=np.int64)


def _extent(parts: Iterable[Rentals]) -> tuple[int, int]:
    """Return the first and the last hour with use. With none, the first is after the last."""
    first, last = 2**40, -(2**40)
    for _, since, seconds, padding in parts:
        is_billed = seconds + padding > 0
        if is_billed.any():
            first = min(first, int(_milliseconds(since[is_billed].min())) // _HOUR_MS)
            ends = (since + np.maximum(seconds, 0.001))[is_billed]
            last = max(last, (int(_milliseconds(ends.max())) - 1) // _HOUR_MS)
    return first, last


def hourly_costs(
    clock: Hours, types: Sequence[InstanceType], offers: Offers, on_demand: Offers | None, costs: Column
) -> Hourly:
    """Spread the offers' `costs` over the hours. With `on_demand` offers, a plan can take spot work over."""
    alternative = on_demand or offers
    is_movable = offers.spot & (on_demand is not None)
    price = np.ones(len(costs))
    np.divide(offers.usd_per_logged_hour, alternative.usd_per_logged_hour, out=price, where=is_movable)
    values = np.where(offers.spot & ~is_movable, 0, costs / price)

    names, family_of_type = np.unique([instance_type.family for instance_type in types], return_inverse=True)
    groups = _spot_groups(family_of_type[alternative.type_number], price, values * is_movable)
    # Row 0 is for fixed spot, then come the families on demand, and then the groups of movable spot.
    rows = np.where(offers.spot, 0, 1 + family_of_type[offers.type_number])
    rows = np.where(is_movable, 1 + len(names) + groups, rows)
    used_rows, rows = np.unique(np.append(0, rows), return_inverse=True)
    rows = rows[1:]
    usd, (instance_hours,) = clock.spread([(rows, offers.instances * offers.rate), (None, offers.instances)])

    by_family, movable_spot = {}, []
    for row in np.flatnonzero(usd[1:].any(axis=1)) + 1:
        members = np.flatnonzero(rows == row)
        if used_rows[row] <= len(names):
            by_family[str(names[used_rows[row] - 1])] = usd[row]
        else:
            mean_price = float(costs[members].sum() / values[members].sum())
            family = types[alternative.type_number[members[0]]].family
            movable_spot.append(SpotUse(family, usd[row] / mean_price, mean_price))
    value_by_type = np.bincount(np.maximum(alternative.type_number, 0), values, len(types)).tolist()
    return Hourly(
        first_hour=clock.first_hour,
        period_hours=clock.period_hours,
        hours=clock.hours - clock.first_hour,
        on_demand=dict(sorted(by_family.items(), key=lambda family: -family[1].sum())),
        movable_spot=movable_spot,
        fixed_spot=usd[0],
        instance_hours=instance_hours,
        value_by_type=[pair for pair in zip(types, value_by_type, strict=True) if pair[1]],
    )


def _spot_groups(family: Column, price: Column, value: Column) -> Column:
    """Number the offers. The largest sets of one family and price have their own number, and the rest share one."""
    keys = family * 1000 + 1 + np.rint(price * 100).astype(int)
    used_keys, index = np.unique(keys[value > 0], return_inverse=True)
    largest = used_keys[np.argsort(-np.bincount(index, value[value > 0]), kind="stable")[:_MOST_SPOT_PRICES]]
    return np.where(np.isin(keys, largest), keys, family * 1000)
