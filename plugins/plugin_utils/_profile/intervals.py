"""Arithmetic on stretches of time."""

from collections.abc import Iterable

Interval = tuple[float, float]


def covered(intervals: Iterable[Interval]) -> float:
    """The time that lies in at least one of them."""
    total, reached = 0.0, float("-inf")
    for start, end in sorted(intervals):
        if end > max(start, reached):
            total += end - max(start, reached)
            reached = end
    return total


def crowded(intervals: Iterable[Interval], count: int) -> list[Interval]:
    """The stretches that lie in at least `count` of them."""
    stretches, depth, since = [], 0, 0.0
    for instant, step in sorted(edge for start, end in intervals if end > start for edge in ((start, 1), (end, -1))):
        depth += step
        if step == 1 and depth == count:
            since = instant
        elif step == -1 and depth == count - 1:
            stretches.append((since, instant))
    return stretches


def shared(first: list[Interval], second: list[Interval]) -> float:
    """The time that lies in both."""
    return max(0.0, covered(first) + covered(second) - covered(first + second))
