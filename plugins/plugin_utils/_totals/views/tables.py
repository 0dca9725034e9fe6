"""The tables that the job reports share, so that a figure has one heading and one form in all of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._common.formatting import duration, hours_text, number, percent
from ..._common.money import about_money, money
from ..._jobs.database import Row
from ..._jobs.history import RecordCounts
from ..._report.page import Block, Heading
from ..._report.table import Cell, Figure, Table, figure

_REASONS = {
    "step": "Steps, tasks of parallel jobs and array parents: they add measured use, but no core time",
    "other_event": "Events other than the end of a run in an execution slot",
    "never_started": "Jobs that never started",
    "unfinished": "Jobs still pending or running",
    "duplicate": "Repeats of a run already read",
    "filtered": "Runs outside the period or the filters",
    "malformed": "Records that could not be read: see malformed.csv",
}


@dataclass(frozen=True)
class _Format:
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
    "jobs": _Format("Jobs", number),
    "runs": _Format("Runs", number),
    "core_seconds": _Format("Core-hours", hours_text, in_hours=True),
    "gpu_seconds": _Format("GPU-hours", hours_text, in_hours=True),
    "gib_seconds": _Format("GiB-hours", hours_text, in_hours=True),
    "cpu_efficiency": _Format("CPU used", percent),
    "memory_efficiency": _Format("Memory used", percent),
    "gpu_efficiency": _Format("GPU used", percent),
    "share_of_limit_used": _Format("Time limit used", percent),
    "billing_seconds": _Format("Billing-hours", hours_text, in_hours=True),
    "usd": _Format("Charge", money),
    "adjustments_usd": _Format("Adjustments", money),
    "billed": _Format("Billed", money),
    "kwh": _Format("kWh", hours_text),
    "kg_co2e": _Format("kg CO2e", hours_text),
    "measured_energy_share": _Format("Measured", percent),
    "idle_core_seconds": _Format("Idle core-hours", hours_text, in_hours=True),
    "idle_gib_seconds": _Format("Idle GiB-hours", hours_text, in_hours=True),
    "idle_gpu_seconds": _Format("Idle GPU-hours", hours_text, in_hours=True),
    "wasted_usd": _Format("Wasted", money),
    "failed_runs": _Format("Failed runs", number),
    "failed_core_seconds": _Format("Failed core-hours", hours_text, in_hours=True),
    "failed_usd": _Format("In failed runs", money),
    "cost": _Format("Cost", lambda usd: "not priced" if usd is None else about_money(usd)),
    "waste": _Format("Wasted", about_money),
    "failed_cost": _Format("In failed runs", about_money),
    "median_seconds": _Format("Median wait", duration),
    "p95_seconds": _Format("95th percentile", duration),
    "wait_seconds": _Format("Hours waited", hours_text, in_hours=True),
    "full_share": _Format("Cluster full", percent),
    "idle_share": _Format("Cores idle", percent),
    "held_share": _Format("Own hold", percent),
    "unknown_share": _Format("Not known", percent),
    "fullness_while_waiting": _Format("Load meanwhile", percent),
    "utilization": _Format("Load all month", percent),
}
NOT_GIVEN = "(not given)"
_SHOWN_ONLY_IF_ANY = ("gpu_seconds", "unknown_share", "adjustments_usd")


def figures_table(
    rows: Sequence[Row], name_key: str, title: str, keys: Sequence[str], overall: Row | None = None, **layout: Any
) -> Table:
    """Make a table of each row's name and figures, with `overall` as its total. `layout` sets its other fields."""
    keys = known_keys(rows, keys)
    if overall and len(rows) > 1:
        layout["total"] = ["Total", *cells(overall, keys)]
    body = [[row[name_key] or NOT_GIVEN, *cells(row, keys)] for row in rows]
    return Table([title, *(COLUMNS[key].title for key in keys)], body, **layout)


def known_keys(rows: Sequence[Row], keys: Sequence[str]) -> list[str]:
    """Leave out the columns of which the log says nothing."""
    known = []
    for key in keys:
        values = {row.get(key) for row in rows} - {None}
        if (values and not (key in _SHOWN_ONLY_IF_ANY and values == {0})) or key == "cost":
            known.append(key)
    return known


def cells(row: Row, keys: Sequence[str]) -> list[Cell]:
    """Return a row's figures as cells."""
    return [COLUMNS[key].cell(row[key]) for key in keys]


def usage_tiles(usage: Row) -> list[tuple[str, str]]:
    """Make the tiles for the jobs, the core-hours and any GPU-hours."""
    tiles = [(number(usage["jobs"]), "jobs"), (hours_text(usage["core_seconds"] / 3600), "core-hours")]
    if usage["gpu_seconds"]:
        tiles.append((hours_text(usage["gpu_seconds"] / 3600), "GPU-hours"))
    return tiles


def records_section(records: RecordCounts) -> Iterator[Block]:
    """List the records that were used, and those skipped for each reason."""
    yield Heading("Account of records")
    rows: list[list[Cell]] = [["used", "Runs that were analysed", figure(records.used, number)]]
    rows += [[reason, meaning, figure(records.skipped[reason], number)] for reason, meaning in _REASONS.items()]
    rows += [["read", "All of the above", figure(records.used + records.skipped.total(), number)]]
    yield Table(["Records", "Meaning", "Count"], rows, text_columns=2)
