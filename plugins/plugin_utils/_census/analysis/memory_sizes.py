"""Tells a missing DIMM from the small differences in MemTotal between identical nodes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from statistics import median_high

_TOLERATED_SHARE = 0.015  # One DIMM of 48 is 2.1%.
_TOLERATED_BYTES = 900 * 2**20  # Firmware and a crash kernel can take hundreds of MiB, even from a small node.


def is_less(size: float, usual: float) -> bool:
    """Whether a size is further below the usual one than identical nodes differ."""
    return size < usual - _tolerance(usual)


def typical_sizes(sizes: Iterable[int]) -> dict[int, int]:
    """Map each size to the median of those that are much the same."""
    typical: dict[int, int] = {}
    pending = [sorted(sizes)]
    while pending:
        ungrouped = pending.pop()
        if not ungrouped:
            continue
        # A group is formed around a median. Going from neighbour to neighbour could bridge a real gap.
        middle = median_high(ungrouped)
        start = bisect_left(ungrouped, middle - _tolerance(middle))
        end = bisect_right(ungrouped, middle + _tolerance(middle))
        group = ungrouped[start:end]
        typical.update(dict.fromkeys(group, median_high(group)))
        pending += [ungrouped[:start], ungrouped[end:]]
    return typical


def _tolerance(size: float) -> float:
    on_a_small_node = min(_TOLERATED_BYTES, size / 10)
    return max(size * _TOLERATED_SHARE, on_a_small_node)
