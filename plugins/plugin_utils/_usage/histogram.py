"""Runs counted by their memory for each node and their run time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from .._jobs.selection import Runs

Grid = list[list[float]]


@dataclass(frozen=True)
class Bins:
    """Upper edges, inclusive. `lowest` and `highest` only label the outer bins."""

    memory_gib: Sequence[float]
    runtime_minutes: Sequence[float]
    lowest: float
    highest: float

    def labels(self, edges: Sequence[float]) -> list[str]:
        """Such as 0-1, 1-5 and so on."""
        return [f"{low:.10g}-{high:.10g}" for low, high in pairwise([self.lowest, *edges, self.highest])]


@dataclass(frozen=True)
class Histogram:
    """Each grid has a row for each bin of memory per node, and a column for each bin of run time."""

    memory_labels: list[str]
    runtime_labels: list[str]
    runs: Grid
    minutes: Grid
    wait_minutes: Grid  # from the eligible time

    def grids(self) -> tuple[Grid, Grid, Grid]:
        """The runs, their minutes and their minutes of wait."""
        return self.runs, self.minutes, self.wait_minutes

    def figures_of_row(self, row: int) -> list[float]:
        """The three figures of the row's first cell, then those of its second, and so on."""
        figures: list[float] = []
        for cell in zip(self.runs[row], self.minutes[row], self.wait_minutes[row], strict=True):
            figures += cell
        return figures


def histogram_of(runs: Runs, bins: Bins) -> Histogram:
    """Of whole runs, also where the window cuts them. A run with no memory request is in the first row."""
    memory_labels = bins.labels(bins.memory_gib)
    runtime_labels = bins.labels(bins.runtime_minutes)

    def empty_grid() -> Grid:
        return [[0.0] * len(runtime_labels) for _ in memory_labels]

    histogram = Histogram(memory_labels, runtime_labels, empty_grid(), empty_grid(), empty_grid())
    cells = runs.db.rows(f"""
        select {_bin_of("node_memory", bins.memory_gib, 2**30)}, {_bin_of("run_seconds", bins.runtime_minutes, 60)},
            count(*), total(run_seconds) / 60, coalesce(sum(wait_from_eligible), 0) / 60
        from (select *, coalesce(requested_memory_bytes, 0) / coalesce(nodes, 1) as node_memory from {runs.table})
        group by 1, 2
    """)
    for row, column, count, minutes, wait_minutes in cells:
        histogram.runs[row][column] = count
        histogram.minutes[row][column] = minutes
        histogram.wait_minutes[row][column] = wait_minutes
    return histogram


def _bin_of(column: str, edges: Sequence[float], unit: int) -> str:
    if not edges:
        return "0::integer"
    cases = " ".join(f"when {column} <= {float(edge * unit)} then {index}" for index, edge in enumerate(edges))
    return f"case {cases} else {len(edges)} end"
