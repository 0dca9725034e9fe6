"""Rounds exact charges to whole cents, so that the parts always add up to their total."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from ..._jobs.database import Row

NOISE = 1e-6  # of a cent, from the order in which floats were added


def nearest(exact_cents: float) -> int:
    """Round a total. Half a cent goes up."""
    return math.floor(exact_cents + 0.5 + NOISE)


def apportion(cents: int, exact_cents: Sequence[float]) -> list[int]:
    """Round each part down or up, so that they add up to `cents`. Those nearest to the next cent go up."""
    parts = list(map(math.floor, exact_cents))
    nearest_first = sorted(range(len(parts)), key=lambda index: parts[index] - exact_cents[index])
    each, rest = divmod(cents - sum(parts), len(parts))
    for rank, index in enumerate(nearest_first):
        parts[index] += each + (rank < rest)
    return parts


def round_by_levels(rows: list[Row], columns: Sequence[str], cents: int | None) -> None:
    """Give sorted rows their `cents` level by level, so that no sum of a level is off by a whole cent."""
    if len(rows) == 1 and cents is not None:
        rows[0]["cents"] = cents
        return
    groups = [list(group) for _, group in groupby(rows, itemgetter(columns[0]))]
    exact = [math.fsum(row["exact_cents"] for row in group) for group in groups]
    # At given rates, a month's charges are the same whichever other months are in the report.
    shares = list(map(nearest, exact)) if cents is None else apportion(cents, exact)
    for group, share in zip(groups, shares, strict=True):
        round_by_levels(group, columns[1:], share)
