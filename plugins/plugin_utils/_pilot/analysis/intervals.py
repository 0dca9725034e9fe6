"""Sums of intervals, as step functions of time.

A grid is a sorted array of instants. A step function has one level for each gap between two of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Intervals:
    """Stretches of time, each with a weight such as its number of cores."""

    starts: Floats
    ends: Floats
    weights: Floats

    @classmethod
    def of(cls, rows: Sequence[tuple[float, float, float]]) -> "Intervals":
        """Make them from rows of start, end and weight. One that ends before it starts has no length."""
        starts, ends, weights = np.array(rows, float).reshape(-1, 3).T
        return cls(starts, np.maximum(starts, ends), weights)

    @property
    def bounds(self) -> Floats:
        """Every start and every end."""
        return np.concatenate([self.starts, self.ends])

    @property
    def weighted_seconds(self) -> float:
        """The sum of each length times its weight."""
        return float((self.ends - self.starts) @ self.weights)

    def levels(self, grid: Floats) -> Floats:
        """The sum of the weights in each gap of a grid, which must hold every bound within its range."""
        rises = np.bincount(np.searchsorted(grid, self.starts), self.weights, len(grid) + 1)
        falls = np.bincount(np.searchsorted(grid, self.ends), self.weights, len(grid) + 1)
        gaps = max(len(grid) - 1, 0)
        return np.cumsum(rises - falls, dtype=float)[:gaps]

    def union(self) -> "Intervals":
        """The times that any of them covers, each with the weight 1."""
        grid = np.unique(self.bounds)
        is_covered = self.levels(grid) > 0
        changes = np.flatnonzero(np.diff(is_covered, prepend=False, append=False))
        starts, ends = grid[changes[::2]], grid[changes[1::2]]
        return Intervals(starts, ends, np.ones(len(starts)))


def bin_means(grid: Floats, levels: Floats, bin_edges: Floats) -> Floats:
    """The mean level between each two edges. Outside the grid the level is 0."""
    if len(grid) < 2:
        return np.zeros(len(bin_edges) - 1)
    integral = np.concatenate([[0], np.cumsum(levels * np.diff(grid))])
    integral_at_edges = np.interp(bin_edges, grid, integral)
    return np.asarray(np.diff(integral_at_edges) / np.diff(bin_edges))
