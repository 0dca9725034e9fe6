"""Tells a missing DIMM from the small differences in MemTotal between identical nodes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

_SHARE = 0.015  # One DIMM of 48 is 2.1%.
_SMALLEST_DIMM = 900 * 2**20  # Firmware and a crash kernel can take hundreds of MiB, even from a small node.


def tolerance(size: float) -> float:
    return max(size * _SHARE, min(_SMALLEST_DIMM, size / 10))


def is_less(size: float, usual: float) -> bool:
    return size < usual - tolerance(usual)


def typical_sizes(sizes: Iterable[int]) -> dict[int, int]:
    """For each size, the median of those that are much the same."""
    typical: dict[int, int] = {}
    pending = [sorted(sizes)]
    while pending:
        if rest := pending.pop():
            # Around a median rather than from neighbour to neighbour, which could bridge a real gap.
            middle = rest[len(rest) // 2]
            low, high = bisect_left(rest, middle - tolerance(middle)), bisect_right(rest, middle + tolerance(middle))
            typical |= dict.fromkeys(rest[low:high], rest[(low + high) // 2])
            pending += [rest[:low], rest[high:]]
    return typical
