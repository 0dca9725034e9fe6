"""The report's part on usage and waste."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import duration, percent
from ..._jobs.database import Row
from ..._report.page import Block, Heading, Paragraph, Tiles
from ..._report.table import Table
from ..._totals.views import tables
from ..analysis import Analysis
from . import charts

_WASTEFUL_USERS_SHOWN = 10
_USE = ("runs", "core_seconds", "gpu_seconds", "wait_seconds", "cpu_efficiency", "memory_efficiency", "gpu_efficiency")
_IDLE = ("idle_core_seconds", "idle_gib_seconds", "idle_gpu_seconds", "cost", "waste", "failed_cost")
_WAITS = {"p50": "half of the runs", "p90": "9 in 10 runs", "p99": "99 in 100 runs"}


def usage_section(analysis: Analysis) -> Iterator[Block]:
    """Who used what, how long they waited, and what they wasted."""
    usage, by = analysis.totals.usage, analysis.breakdowns.by
    yield Heading("Usage")
    yield Paragraph("These figures are for the whole period, and costs are with no commitment.", "note")
    tiles = tables.usage_tiles(usage)
    for name, wait in usage["wait_percentiles"].items():
        if wait is not None and name in _WAITS:
            tiles.append((duration(wait), f"or less is the wait of {_WAITS[name]}"))
    yield Tiles(tiles)
    for column in ("user", "project", "queue", "cluster"):
        if len(by[column]) > 1 or (by[column][0]["name"] and column != "cluster"):
            yield _table(column.capitalize(), by[column], link=column)
    yield _table("Month", by["month"])
    yield _table("Cores", by["cores"])
    yield from charts.histograms(analysis)
    yield from _waste(analysis)


def _waste(analysis: Analysis) -> Iterator[Block]:
    overall, by = analysis.breakdowns.overall, analysis.breakdowns.by
    yield Heading("Waste")
    shares = [
        (overall["cpu_efficiency"], 0, "of the cores held were used"),
        (overall["memory_efficiency"], 0, "of the memory asked for was used"),
        (overall["gpu_efficiency"], 0, "of the GPUs held were used"),
        (analysis.totals.usage["failed_share"], 1, "of runs failed"),
        (analysis.totals.usage["timed_out_share"], 1, "of runs timed out"),
    ]
    yield Tiles([(percent(share, decimals), label) for share, decimals, label in shares if share is not None])
    yield Paragraph(
        "Wasted is what asking for fewer cores or less memory would save, and for a GPU job it is the cost of its idle "
        "GPUs. Failed runs are counted apart. A dash means that the log did not measure it.",
        "note",
    )
    users = [row for row in by["user"] if row["name"] and (row["waste"] or row["failed_cost"])]
    users.sort(key=lambda row: (-(row["waste"] or 0), -(row["failed_cost"] or 0)))
    if users:
        yield _table("User", users[:_WASTEFUL_USERS_SHOWN], "The users who waste most", wanted=_IDLE)
    if analysis.breakdowns.wasteful_names:
        yield _table("Job name", analysis.breakdowns.wasteful_names, "The job names that waste most")
    if any(row["name"] for row in by["state"]):
        yield _table("State", by["state"], "How runs ended")


def _table(
    title: str, rows: list[Row], caption: str = "", link: str = "", wanted: Sequence[str] = (*_USE, "cost", "waste")
) -> Table:
    keys = tables.known_keys(rows, wanted)
    main_columns = [index for index, key in enumerate(keys, start=1) if key in ("cost", "waste")]
    caption = caption or f"By {title.lower()}"
    return tables.figures_table(rows, "name", title, keys, caption=caption, main_columns=main_columns, link=link)
