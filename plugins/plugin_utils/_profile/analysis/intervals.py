"""Arithmetic on intervals of time."""

from collections.abc import Iterable

Interval = tuple[float, float]  # Start and end.


def covered_seconds(intervals: Iterable[Interval]) -> float:
    """Return the time that lies in at least one of the intervals."""
    total = 0.0
    counted_until = float("-inf")
    for start, end in sorted(intervals):
        uncounted_start = max(start, counted_until)
        if end > uncounted_start:
            total += end - uncounted_start
            counted_until = end
    return total


def shared_seconds(first: list[Interval], second: list[Interval]) -> float:
    """Return the time that lies in both lists."""
    return max(0.0, covered_seconds(first) + covered_seconds(second) - covered_seconds(first + second))


def overlaps(intervals: Iterable[Interval], count: int) -> list[Interval]:
    """List the stretches that lie in at least `count` of the intervals."""
    steps = []
    for start, end in intervals:
        if end > start:
            steps.append((start, +1))
            steps.append((end, -1))
    stretches = []
    open_intervals = 0
    stretch_start = 0.0
    for instant, step in sorted(steps):
        open_intervals += step
        if step == +1 and open_intervals == count:
            stretch_start = instant
        elif step == -1 and open_intervals == count - 1:
            stretches.append((stretch_start, instant))
    return stretches
