"""The HTML page: verdicts, the trend over the rounds, and the tables."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ..._common.formatting import counted, duration, instant, number, percent
from ..._report.page import COLOURS, Answer, Block, Chart, Heading, Notice, Paragraph, Tiles, render_page
from ..._report.table import Cell, Figure, Row, Table
from ..verdict import pending_sentences
from ..watch import Report
from .tables import (
    BADGES,
    TABLES,
    answer_sentence,
    columns_of,
    count_by_level,
    headline,
    pending_tables,
    shown_result,
    sorted_rows,
    worst_first,
)

# Each trend is a figure of the rounds, its title, and the settings of its axis.
_TRENDS: tuple[tuple[str, str, dict[str, str]], ...] = (
    ("duty_cycle", "Duty cycle", {"tickformat": ".1~%"}),
    ("rpc_load", "RPC load: seconds spent on RPCs in each second", {}),
    ("ops_per_second", "Operations a second", {}),
)
_DAEMONS_CHARTED = len(COLOURS)
_NAMES_CHARTED = 6
_MAIN_FIGURES = 4
_LINKS = {"probes": "probe", "users": "user", "cycles": ""}


def page_html(reports: list[Report], sort: str, columns: str) -> str:
    """Render the page, with the daemons that are worst off first."""
    reports = worst_first(reports)
    blocks: list[Block] = [_answer(reports)]
    if len(reports) > 1:
        blocks += [Heading("Daemons"), _daemon_table(reports)]
    blocks += _trends(reports)
    linked_names: set[tuple[str, str]] = set()
    for position, report in enumerate(reports):
        if shown_result(report):
            has_charts = position < _DAEMONS_CHARTED
            blocks += _overview(report, is_alone=len(reports) == 1)
            for table in TABLES:
                if has_charts:
                    blocks += _busiest_over_time(report, table)
                if shown_result(report)[table]:
                    blocks.append(_table(report, table, sort, columns, linked_names))
            blocks += _pending(report)
    return render_page("What the scheduler is busy with", _subtitle(reports), blocks)


def _answer(reports: list[Report]) -> Answer:
    sentence = answer_sentence(reports)
    if len(reports) > 1:
        counts = [(number(count), level) for level, count in count_by_level(reports).items()]
        return Answer(
            sentence,
            counts,
            "The verdicts cover every round. The tables are of each daemon's worst rounds, or else of its last.",
        )
    result = shown_result(reports[0])
    if not result:
        return Answer(sentence, [], "")
    length = duration(result["interval_seconds"])
    figures = headline(result)[:_MAIN_FIGURES]
    if len(reports[0]["rounds"]) == 1:
        return Answer(sentence, figures, f"The verdict and the tables are of one round, which took {length}.")
    which = "the worst rounds together" if reports[0].get("worst") else "the last one"
    left_out = f"The verdict and the peak cover every round. The rest is of {which}, which took {length}."
    return Answer(sentence, _peak(reports[0]) + figures, left_out)


def _peak(report: Report) -> list[tuple[str, str]]:
    duty_cycles = [value for value in _values(report, "duty_cycle") if value is not None]
    if duty_cycles:
        return [(percent(max(duty_cycles), 1), "peak duty cycle")]
    rpc_loads = [value for value in _values(report, "rpc_load") if value is not None]
    if rpc_loads:
        return [(number(max(rpc_loads), 3), "peak RPC load")]
    return []


def _daemon_table(reports: list[Report]) -> Table:
    rows = []
    for report in reports:
        latest = shown_result(report) or {}
        duty_cycle = latest.get("duty_cycle")
        rpc_load = latest.get("rpc_load")
        operations = latest.get("ops_per_second")
        cells = [
            report["label"],
            BADGES[report["level"]],
            Figure(percent(duty_cycle, 1), duty_cycle),
            Figure(number(rpc_load, 3), rpc_load),
            Figure(number(operations, 1), operations),
        ]
        rows.append(Row(cells, [("Verdict", report["verdict"])]))
    header = ["Daemon", "State", "Duty cycle", "RPC load", "Operations a second"]
    return Table(header, rows, text_columns=2, main_columns=(1,), link="daemon")


def _subtitle(reports: list[Report]) -> str:
    times = [time for report in reports for time in _values(report, "sampled_at")]
    rounds = max(len(report["rounds"]) for report in reports)
    last = instant(max(times, default=None))
    return f"{counted(len(reports), 'daemon')}, {counted(rounds, 'round')}, until {last} UTC"


def _trends(reports: list[Report]) -> Iterator[Block]:
    charts = []
    for figure, title, y_axis in _TRENDS:
        traces = []
        for report, colour in zip(reports, COLOURS, strict=False):
            values = _values(report, figure)
            if any(value is not None for value in values):
                traces.append(_line(report, report["label"], values) | {"marker": {"color": colour}})
        if _shows_a_trend(traces):
            charts.append(Chart(title, traces, _layout(y_axis), height=280))
    if not charts:
        return
    yield Heading("Trend")
    if len(reports) > _DAEMONS_CHARTED:
        yield Paragraph(f"The charts show {_DAEMONS_CHARTED} of {len(reports)} daemons, the worst first.", "note")
    yield from charts


def _overview(report: Report, is_alone: bool) -> Iterator[Block]:
    """A daemon that is alone has its verdict and main figures at the top of the page already."""
    figures = headline(shown_result(report))
    yield Heading(report["label"])
    if is_alone:
        figures = figures[_MAIN_FIGURES:]
    else:
        yield Paragraph(report["verdict"])
    yield Tiles(figures)
    for note in shown_result(report)["notes"]:
        yield Notice(note)


def _pending(report: Report) -> Iterator[Block]:
    pending = report["pending"]
    if pending or report["notes_on_pending"]:
        yield Heading(f"Why jobs are pending on {report['host']}")
    for note in report["notes_on_pending"]:
        yield Notice(note)
    if not pending:
        return
    yield Paragraph(f"At {instant(pending['sampled_at'])} UTC: {pending_sentences(pending)}")
    yield from pending_tables(pending)


def _table(report: Report, table: str, sort: str, column_set: str, linked_names: set[tuple[str, str]]) -> Table:
    """List every row, those that have never run last. A name links to the first daemon that has it."""
    all_rows = shown_result(report)[table]
    used_rows = sorted_rows(all_rows, sort)
    used_names = {row["name"] for row in used_rows}
    unused_rows = [row for row in all_rows if row["name"] not in used_names]
    columns = columns_of(column_set, sort, used_rows or all_rows)
    rows = []
    for row in used_rows + unused_rows:
        name = row["name"]
        cells: list[Cell] = [name, *(column.cell(row) for column in columns)]
        if (table, name) in linked_names:
            name = f"{name} of {report['label']}"
        linked_names.add((table, name))
        rows.append(Row(cells, name=name))
    header = [TABLES[table], *(column.heading for column in columns)]
    caption = f"{TABLES[table]}s of {report['label']}"
    return Table(header, rows, caption=caption, main_columns=(1,), link=_LINKS[table])


def _busiest_over_time(report: Report, table: str) -> Iterator[Chart]:
    """These are lines, not a stack, since HTCondor's probes nest."""
    total_seconds: Counter[str] = Counter()
    for round_ in report["rounds"]:
        total_seconds.update(round_.get(table, {}))
    traces = []
    for name, _ in total_seconds.most_common(_NAMES_CHARTED):
        shares = []
        for round_ in report["rounds"]:
            if name in round_[table]:
                shares.append(round_[table][name] / round_["interval_seconds"])
            else:
                shares.append(None)  # The line has a gap where the name was not among the busiest.
        traces.append(_line(report, name, shares))
    if _shows_a_trend(traces):
        yield Chart(f"Seconds spent in each second, by {TABLES[table].lower()}", traces, _layout({}), height=300)


def _shows_a_trend(traces: list[dict[str, Any]]) -> bool:
    """A round that failed has no figures, so several rounds may still be a single sample."""
    return any(sum(value is not None for value in trace["y"]) > 1 for trace in traces)


def _values(report: Report, figure: str) -> list[Any]:
    return [round_[figure] for round_ in report["rounds"]]


def _line(report: Report, name: str, values: list[float | None]) -> dict[str, Any]:
    times = [f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}" for time in _values(report, "sampled_at")]
    return {"type": "scatter", "mode": "lines+markers", "name": name, "x": times, "y": values}


def _layout(y_axis: dict[str, str]) -> dict[str, Any]:
    return {"showlegend": True, "xaxis": {"type": "date"}, "yaxis": {"rangemode": "tozero", **y_axis}}
