"""What the chosen runs used and how long they waited. `table` has the columns of the view `chosen`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from .database import Database

_PERCENTILES = (50, 90, 99)


@dataclass(frozen=True)
class Bins:
    """Upper edges, inclusive. `lowest` and `highest` only label the outer bins."""

    memory_gib: Sequence[float] = tuple(2**power for power in range(13))
    runtime_minutes: Sequence[float] = (1, 5, 20, 60, 240, 1440)
    lowest: float = 0
    highest: float = 1_000_000

    def labels(self, edges: Sequence[float]) -> list[str]:
        return [f"{low:.10g}-{high:.10g}" for low, high in pairwise([self.lowest, *edges, self.highest])]


@dataclass(frozen=True)
class Histogram:
    """Each grid has a row for each bin of memory per node, and a column for each bin of run time."""

    memory_labels: list[str]
    runtime_labels: list[str]
    runs: list[list[float]]
    minutes: list[list[float]]
    wait_minutes: list[list[float]]  # from the eligible time

    def grids(self) -> tuple[list[list[float]], ...]:
        return self.runs, self.minutes, self.wait_minutes


def whole(figure: float | None) -> float | None:
    return int(figure) if figure is not None and figure == int(figure) else figure


def usage_of(db: Database, table: str) -> dict[str, Any]:
    (usage,) = db.records(f"""
        select count(*) filter (ends_job) as jobs, count(*) as runs,
            coalesce(total(cores * seconds), 0) as core_seconds, sum(wait) as wait_seconds,
            min(started) as first_start, max(ended) as last_end,
            coalesce(total(gpus * seconds), 0) as gpu_seconds, sum(wait_from_eligible) as wait_seconds_from_eligible,
            quantile_disc(wait, {[each / 100 for each in _PERCENTILES]}) as wait_percentiles
        from {table}
    """)
    waits = usage["wait_percentiles"] or [None] * len(_PERCENTILES)
    return usage | {
        "core_seconds": whole(usage["core_seconds"]),
        "gpu_seconds": whole(usage["gpu_seconds"]),
        "wait_percentiles": {f"p{each}": wait for each, wait in zip(_PERCENTILES, waits, strict=True)},
    }


def histogram_of(db: Database, table: str, bins: Bins) -> Histogram:
    """Of whole runs, also where the window cuts them. A run with no memory request is in the first row."""

    def bin_of(figure: str, edges: Sequence[float], unit: int) -> str:
        cases = " ".join(f"when {figure} <= {float(edge * unit)} then {index}" for index, edge in enumerate(edges))
        return f"case {cases} else {len(edges)} end" if edges else "0::integer"

    grids = [[[0.0] * (len(bins.runtime_minutes) + 1) for _ in range(len(bins.memory_gib) + 1)] for _ in range(3)]
    for row, column, *figures in db.rows(f"""
        select {bin_of("memory", bins.memory_gib, 2**30)}, {bin_of("run_seconds", bins.runtime_minutes, 60)},
            count(*), total(run_seconds) / 60, coalesce(sum(wait_from_eligible), 0) / 60
        from (select *, coalesce(requested_memory_bytes, 0) / coalesce(nodes, 1) as memory from {table})
        group by 1, 2
    """):
        for grid, figure in zip(grids, figures, strict=True):
            grid[row][column] = figure
    return Histogram(bins.labels(bins.memory_gib), bins.labels(bins.runtime_minutes), *grids)
