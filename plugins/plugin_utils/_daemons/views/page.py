"""The HTML page: verdicts, the trend over the rounds, and the latest tables."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ..._common.formatting import counted, instant
from ..._report.page import COLOURS, Block, Chart, Heading, Notice, Paragraph, Tiles, render_page
from ..._report.table import Table
from ..watch import Report
from .columns import TABLES, columns_of, headline, sorted_rows

# Each trend is a figure of the rounds, its title, and the settings of its axis.
_TRENDS: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("duty_cycle", "Duty cycle", {"tickformat": ".1~%"}),
    ("rpc_load", "RPC load: seconds spent on RPCs in each second", {}),
    ("ops_per_second", "Operations a second", {}),
)
_LEVELS_WORST_FIRST = ("down", "saturated", "busy", "unknown", "ok")
_DAEMONS_CHARTED = len(COLOURS)
_NAMES_CHARTED = 6
_MAX_ROWS = 15


def page_html(reports: list[Report], sort: str, columns: str) -> str:
    """Render the page, with the daemons that are worst off first."""
    reports = sorted(reports, key=lambda report: _LEVELS_WORST_FIRST.index(report["level"]))
    blocks: list[Block] = []
    for report in reports:
        style = "warning" if report["level"] in ("down", "saturated") else ""
        blocks.append(Paragraph(report["verdict"], style))
    blocks += _trends(reports)
    for position, report in enumerate(reports):
        if report["latest"]:
            blocks += _details(report, sort, columns, has_charts=position < _DAEMONS_CHARTED)
    return render_page("What the scheduler is busy with", _subtitle(reports), blocks)


def _subtitle(reports: list[Report]) -> str:
    times = []
    for report in reports:
        times += _values(report, "sampled_at")
    rounds = max(len(report["rounds"]) for report in reports)
    last = instant(max(times, default=None))
    return f"{counted(len(reports), 'daemon')}, {counted(rounds, 'round')}, until {last} UTC"


def _trends(reports: list[Report]) -> Iterator[Block]:
    yield Heading("Trend")
    if len(reports) > _DAEMONS_CHARTED:
        yield Paragraph(f"The charts show {_DAEMONS_CHARTED} of {len(reports)} daemons, the worst first.", "note")
    for figure, title, y_axis in _TRENDS:
        traces = []
        for report, colour in zip(reports, COLOURS, strict=False):
            values = _values(report, figure)
            if any(value is not None for value in values):
                traces.append(_line(report, report["label"], values) | {"marker": {"color": colour}})
        if traces:
            yield Chart(title, traces, _layout(y_axis), height=280)


def _details(report: Report, sort: str, column_set: str, has_charts: bool) -> Iterator[Block]:
    result = report["latest"]
    yield Heading(report["label"])
    yield Tiles(headline(result))
    for note in result["notes"]:
        yield Notice(note)
    for table, heading in TABLES.items():
        if has_charts and table != "cycles":
            traces = _busiest_over_time(report, table)
            if traces:
                yield Chart(f"Seconds spent in each second, by {heading.lower()}", traces, _layout({}), height=300)
        rows = sorted_rows(result[table], sort)
        if rows:
            yield _table(heading, rows, sort, column_set)


def _table(heading: str, all_rows: list[dict[str, Any]], sort: str, column_set: str) -> Table:
    rows = all_rows[:_MAX_ROWS]
    columns = columns_of(column_set, sort, rows)
    header = [heading, *(column.heading for column in columns)]
    cells = []
    for row in rows:
        cells.append([row["name"], *(column.cell(row) for column in columns)])
    caption = "The last round"
    if len(rows) < len(all_rows):
        caption += f": {len(rows)} of {len(all_rows)}"
    return Table(header, cells, caption=caption)


def _busiest_over_time(report: Report, table: str) -> list[dict[str, Any]]:
    """These are lines, not a stack, since HTCondor's probes nest."""
    total_seconds: Counter[str] = Counter()
    for round_ in report["rounds"]:
        total_seconds.update(round_[table])
    traces = []
    for name, _ in total_seconds.most_common(_NAMES_CHARTED):
        shares = []
        for round_ in report["rounds"]:
            if name in round_[table]:
                shares.append(round_[table][name] / round_["interval_seconds"])
            else:
                shares.append(None)  # The line has a gap where the name was not among the busiest.
        traces.append(_line(report, name, shares))
    return traces


def _values(report: Report, figure: str) -> list[Any]:
    return [round_[figure] for round_ in report["rounds"]]


def _line(report: Report, name: str, values: list[float | None]) -> dict[str, Any]:
    times = [f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}" for time in _values(report, "sampled_at")]
    return {"type": "scatter", "mode": "lines+markers", "name": name, "x": times, "y": values}


def _layout(y_axis: dict[str, str]) -> dict[str, Any]:
    return {"showlegend": True, "xaxis": {"type": "date"}, "yaxis": {"rangemode": "tozero", **y_axis}}
