"""The report's part on usage and waste."""

from collections.abc import Callable, Iterator
from typing import Any

from ..._common.formatting import dollars, duration, number, percent
from ..._report.page import Block, Heading, Paragraph, Table, Tiles
from ..analysis import Analysis
from ..breakdowns import Row
from . import charts
from .summary import with_rest_summed

_ROWS_SHOWN = 10


def _hours(seconds: float | None) -> str:
    if not seconds:
        return number(seconds)
    hours = seconds / 3600
    return number(hours, decimals=0 if hours >= 10 else 2)


_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "runs": ("Runs", number),
    "core_seconds": ("Core-hours", _hours),
    "gpu_seconds": ("GPU-hours", _hours),
    "wait_seconds": ("Wait hours", _hours),
    "cpu_efficiency": ("CPU used", percent),
    "memory_efficiency": ("Memory used", percent),
    "cost": ("Cost", dollars),
    "waste": ("Wasted", dollars),
}


def usage_section(analysis: Analysis) -> Iterator[Block]:
    """Who used what, how long they waited, and what they wasted."""
    usage, overall, by = analysis.usage, analysis.breakdowns.overall, analysis.breakdowns.by
    yield Heading("Usage")
    yield Tiles(
        [
            (number(usage["jobs"]), "jobs"),
            (_hours(usage["core_seconds"]), "core-hours"),
            (_hours(usage["gpu_seconds"]), "GPU-hours"),
        ]
    )
    yield Tiles([(duration(wait), f"wait, percentile {name[1:]}") for name, wait in usage["wait_percentiles"].items()])
    for column in ("cluster", "user", "project", "queue"):
        if len(by[column]) > 1 or (by[column][0]["name"] and column != "cluster"):
            yield _table(column.capitalize(), with_rest_summed(by[column], _ROWS_SHOWN))
    yield _table("Month", by["month"])
    yield _table("Cores", by["cores"])
    yield from charts.histograms(analysis)
    yield Heading("Waste")
    yield Tiles(
        [
            (percent(overall["cpu_efficiency"]), "of the cores held were used"),
            (percent(overall["memory_efficiency"]), "of the memory asked for was used"),
            (percent(overall["failed_share"], 1), "of runs failed"),
            (percent(overall["timed_out_share"], 1), "of runs timed out"),
        ]
    )
    yield Paragraph(
        "Wasted is what right-sizing to measured use would save: ask those users to request fewer cores or less "
        "memory. A dash means that the log did not measure it.",
        "note",
    )
    users = [row for row in by["user"] if row["waste"] and row["name"]]
    users.sort(key=lambda row: -row["waste"])
    if users:
        yield _table("User", users[:_ROWS_SHOWN], "The users who waste most")
    names = analysis.breakdowns.wasteful_names
    if names:
        yield _table("Job name", names[:_ROWS_SHOWN], "The job names that waste most")
    if any(row["name"] for row in by["state"]):
        yield _table("State", with_rest_summed(by["state"], _ROWS_SHOWN), "How runs ended")


def _table(title: str, rows: list[Row], caption: str = "") -> Table:
    shown = {key: column for key, column in _COLUMNS.items() if key in rows[0]}
    if not any(row.get("gpu_seconds") for row in rows):
        shown.pop("gpu_seconds", None)
    cells = []
    for row in rows:
        name = (row["name"] or "(none)")[:200]
        cells.append([name, *(as_text(row[key]) for key, (_, as_text) in shown.items())])
    header = [title, *(heading for heading, _ in shown.values())]
    return Table(header, cells, caption=caption or f"By {title.lower()}")
