"""Runs counted by their memory for each node and their run time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from .._jobs.selection import Runs

Grid = list[list[float]]


@dataclass(frozen=True)
class Bins:
    """Upper edges, inclusive. `lowest` and `highest` only label the outer bins in the simulator's summary.csv."""

    memory_gib: Sequence[float]
    runtime_minutes: Sequence[float]
    lowest: float
    highest: float


@dataclass(frozen=True)
class Histogram:
    """Each grid has a column for each bin of run time.

    It has a row for each bin of memory per node, and a last one for the runs that asked for no memory.
    """

    bins: Bins
    runs: Grid
    minutes: Grid
    wait_minutes: Grid  # from the eligible time

    @property
    def memory_labels(self) -> list[str]:
        """The name of each row."""
        return [*_labels(self.bins.memory_gib, "GiB"), "not given"]

    @property
    def runtime_labels(self) -> list[str]:
        """The name of each column."""
        return _labels(self.bins.runtime_minutes, "min")

    def figures_of_row(self, row: int) -> list[float]:
        """The three figures of the row's first cell, then those of its second, and so on."""
        figures: list[float] = []
        for cell in zip(self.runs[row], self.minutes[row], self.wait_minutes[row], strict=True):
            figures += cell
        return figures


def _labels(edges: Sequence[float], unit: str) -> list[str]:
    if not edges:
        return ["any"]
    inner = [f"{low:,.10g} to {high:,.10g} {unit}" for low, high in pairwise(edges)]
    return [f"up to {edges[0]:,.10g} {unit}", *inner, f"over {edges[-1]:,.10g} {unit}"]


def histogram_of(runs: Runs, bins: Bins) -> Histogram:
    """Count whole runs, also where the period cuts them."""
    not_given = len(bins.memory_gib) + 1

    def empty_grid() -> Grid:
        return [[0] * (len(bins.runtime_minutes) + 1) for _ in range(not_given + 1)]

    histogram = Histogram(bins, empty_grid(), empty_grid(), empty_grid())
    cells = runs.db.rows(f"""
        select case when node_memory is null then {not_given} else {_bin_of("node_memory", bins.memory_gib, 2**30)} end,
            {_bin_of("run_seconds", bins.runtime_minutes, 60)},
            count(*), total(run_seconds) / 60, coalesce(sum(wait_from_eligible), 0) / 60
        from (select *, requested_memory_bytes / coalesce(nodes, 1) as node_memory from {runs.table})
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
