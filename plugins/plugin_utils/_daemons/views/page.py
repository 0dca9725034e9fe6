"""The HTML page: verdicts, the trend over the rounds, and the latest tables."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ..._common.formatting import counted, instant
from ..._report.page import COLOURS, Block, Chart, Heading, Paragraph, Table, Tiles, render_page
from ..watch import Report
from .columns import TABLES, columns_of, headline, ordered

_TRENDS: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("duty_cycle", "Duty cycle", {"tickformat": ".1~%"}),
    ("rpc_load", "RPC load: seconds spent on RPCs in each second", {}),
    ("ops_per_second", "Operations a second", {}),
)
_LEVELS = ("down", "saturated", "busy", "unknown", "ok")
_DAEMONS_CHARTED = len(COLOURS)
_LEADERS_CHARTED = 6
_ROWS = 15


def page_html(reports: list[Report], sort: str, columns: str) -> str:
    reports = sorted(reports, key=lambda report: _LEVELS.index(report["level"]))
    last = max((round_["sampled_at"] for report in reports for round_ in report["rounds"]), default=None)
    rounds = max(len(report["rounds"]) for report in reports)
    blocks: list[Block] = [
        Paragraph(report["verdict"], "warning" if report["level"] in ("down", "saturated") else "")
        for report in reports
    ]
    blocks += _trends(reports[:_DAEMONS_CHARTED], len(reports))
    for place, report in enumerate(reports):
        if report["latest"]:
            blocks += _details(report, sort, columns, charted=place < _DAEMONS_CHARTED)
    subtitle = f"{counted(len(reports), 'daemon')}, {counted(rounds, 'round')}, until {instant(last)} UTC"
    return render_page("What the scheduler is busy with", subtitle, blocks)


def _trends(reports: list[Report], total: int) -> Iterator[Block]:
    yield Heading("Trend")
    if total > len(reports):
        yield Paragraph(f"The charts show {len(reports)} of {total} daemons, the worst first.", "note")
    for key, title, axis in _TRENDS:
        traces = [
            _line(report, report["label"], [round_[key] for round_ in report["rounds"]]) | {"marker": {"color": colour}}
            for report, colour in zip(reports, COLOURS, strict=False)
            if any(round_[key] is not None for round_ in report["rounds"])
        ]
        if traces:
            yield Chart(title, traces, _layout(axis), 280)


def _details(report: Report, sort: str, column_set: str, charted: bool) -> Iterator[Block]:
    result = report["latest"]
    yield Heading(report["label"])
    yield Tiles(headline(result))
    yield from (Paragraph(note, "warning") for note in result["notes"])
    for name, heading in TABLES.items():
        if charted and name != "cycles" and (traces := _leaders(report, name)):
            yield Chart(f"Seconds spent in each second, by {heading.lower()}", traces, _layout({}), 300)
        if used := ordered(result[name], sort):
            rows = used[:_ROWS]
            columns = columns_of(column_set, sort, rows)
            yield Table(
                [heading, *(column.heading for column in columns)],
                [[row["name"], *(column.cell(row) for column in columns)] for row in rows],
                caption="The last round" + (f": {len(rows)} of {len(used)}" if len(used) > len(rows) else ""),
            )


def _leaders(report: Report, table: str) -> list[dict[str, Any]]:
    """Lines, not a stack: HTCondor's probes nest. A gap is a round in which the name was not among the leaders."""
    totals: Counter[str] = Counter()
    for round_ in report["rounds"]:
        totals.update(round_[table])

    def shares(name: str) -> list[float | None]:
        return [r[table][name] / r["interval_seconds"] if name in r[table] else None for r in report["rounds"]]

    return [_line(report, name, shares(name)) for name, _ in totals.most_common(_LEADERS_CHARTED)]


def _line(report: Report, name: str, values: list[float | None]) -> dict[str, Any]:
    times = [f"{datetime.fromtimestamp(round_['sampled_at'], UTC):%Y-%m-%d %H:%M:%S}" for round_ in report["rounds"]]
    return {"type": "scatter", "mode": "lines+markers", "name": name, "x": times, "y": values}


def _layout(y_axis: dict[str, str]) -> dict[str, Any]:
    return {"showlegend": True, "xaxis": {"type": "date"}, "yaxis": {"rangemode": "tozero", **y_axis}}
