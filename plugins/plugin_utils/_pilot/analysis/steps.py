"""Sums of intervals, as step functions of time."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Intervals(NamedTuple):
    starts: Floats
    ends: Floats
    weights: Floats

    @classmethod
    def of(cls, rows: Sequence[tuple[float, float, float]]) -> "Intervals":
        starts, ends, weights = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 3).T
        return cls(starts, np.maximum(starts, ends), weights)

    @property
    def corners(self) -> Floats:
        return np.concatenate([self.starts, self.ends])

    def levels(self, grid: Floats) -> Floats:
        """The sum of the weights in each gap of a sorted grid, which holds every corner within its range."""
        rises, falls = (
            np.bincount(np.searchsorted(grid, times), self.weights, len(grid) + 1) for times in (self.starts, self.ends)
        )
        return np.cumsum(rises - falls, dtype=float)[: max(len(grid) - 1, 0)]

    def union(self) -> "Intervals":
        grid = np.unique(self.corners)
        turns = np.diff(self.levels(grid) > 0, prepend=False, append=False).nonzero()[0]
        return Intervals(grid[turns[::2]], grid[turns[1::2]], np.ones(len(turns) // 2))


def means(grid: Floats, levels: Floats, edges: Floats) -> Floats:
    """The mean level between each two edges. Outside the grid the level is 0."""
    if len(grid) < 2:
        return np.zeros(len(edges) - 1)
    integral = np.concatenate([[0], np.cumsum(levels * np.diff(grid))])
    return np.asarray(np.diff(np.interp(edges, grid, integral)) / np.diff(edges))
