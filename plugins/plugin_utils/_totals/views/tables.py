"""The columns of the job reports' tables, so that a figure has one heading and one form in all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..._common.formatting import about_dollars, dollars, duration, hours_text, number, percent
from ..._jobs.database import Row
from ..._report.table import Cell, Figure


@dataclass(frozen=True)
class _Column:
    """How a figure is shown. One `in_hours` is in seconds in its row."""

    title: str
    as_text: Callable[[Any], str]
    in_hours: bool = False

    def cell(self, value: float | None) -> Figure:
        """Make a table's cell of a figure."""
        if self.in_hours and value:
            value /= 3600
        return Figure(self.as_text(value), value)


COLUMNS = {
    "jobs": _Column("Jobs", number),
    "runs": _Column("Runs", number),
    "core_seconds": _Column("Core-hours", hours_text, in_hours=True),
    "gpu_seconds": _Column("GPU-hours", hours_text, in_hours=True),
    "gib_seconds": _Column("GiB-hours", hours_text, in_hours=True),
    "cpu_efficiency": _Column("CPU used", percent),
    "memory_efficiency": _Column("Memory used", percent),
    "gpu_efficiency": _Column("GPU used", percent),
    "share_of_limit_used": _Column("Time limit used", percent),
    "usd": _Column("Charge", dollars),
    "idle_core_seconds": _Column("Idle core-hours", hours_text, in_hours=True),
    "idle_gib_seconds": _Column("Idle GiB-hours", hours_text, in_hours=True),
    "idle_gpu_seconds": _Column("Idle GPU-hours", hours_text, in_hours=True),
    "wasted_usd": _Column("Wasted", dollars),
    "failed_runs": _Column("Failed runs", number),
    "failed_core_seconds": _Column("Failed core-hours", hours_text, in_hours=True),
    "failed_usd": _Column("In failed runs", dollars),
    "cost": _Column("Cost", lambda usd: "not priced" if usd is None else about_dollars(usd)),
    "waste": _Column("Wasted", about_dollars),
    "failed_cost": _Column("In failed runs", about_dollars),
    "median_seconds": _Column("Median wait", duration),
    "p95_seconds": _Column("95th percentile", duration),
    "wait_seconds": _Column("Hours waited", hours_text, in_hours=True),
    "full_share": _Column("Cluster full", percent),
    "idle_share": _Column("Cores idle", percent),
    "held_share": _Column("Own hold", percent),
    "unknown_share": _Column("Not known", percent),
    "fullness_while_waiting": _Column("Load meanwhile", percent),
    "utilization": _Column("Load all month", percent),
}
_SHOWN_ONLY_IF_ANY = ("gpu_seconds", "unknown_share")


def known_keys(rows: Sequence[Row], keys: Sequence[str]) -> list[str]:
    """Leave out the columns of which the log says nothing."""
    known = []
    for key in keys:
        values = {row.get(key) for row in rows} - {None}
        if (values and not (key in _SHOWN_ONLY_IF_ANY and values == {0})) or key == "cost":
            known.append(key)
    return known


def titles(keys: Sequence[str]) -> list[str]:
    """Return the columns' headings."""
    return [COLUMNS[key].title for key in keys]


def cells(row: Row, keys: Sequence[str]) -> list[Cell]:
    """Return a row's figures as cells."""
    return [COLUMNS[key].cell(row[key]) for key in keys]
