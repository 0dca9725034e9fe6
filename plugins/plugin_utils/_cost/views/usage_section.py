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
    return number(None) if seconds is None else number(seconds / 3600, 0 if seconds >= 36000 or not seconds else 2)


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
    if users := sorted((row for row in by["user"] if row["waste"] and row["name"]), key=lambda row: -row["waste"]):
        yield _table("User", users[:_ROWS_SHOWN], "The users who waste most")
    if names := analysis.breakdowns.wasteful_names:
        yield _table("Job name", names[:_ROWS_SHOWN], "The job names that waste most")
    if any(row["name"] for row in by["state"]):
        yield _table("State", with_rest_summed(by["state"], _ROWS_SHOWN), "How runs ended")


def _table(title: str, rows: list[Row], caption: str = "") -> Table:
    shown = [key for key in _COLUMNS if key in rows[0] and (key != "gpu_seconds" or any(row[key] for row in rows))]
    return Table(
        [title, *(_COLUMNS[key][0] for key in shown)],
        [[(row["name"] or "(none)")[:200], *(_COLUMNS[key][1](row[key]) for key in shown)] for row in rows],
        caption=caption or f"By {title.lower()}",
    )
