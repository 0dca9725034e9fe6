"""The table for a terminal or a log."""

import os
import textwrap
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from ..._common.formatting import printable
from ..._report.terminal import table
from ..verdict import pending_sentences
from ..watch import Report
from .tables import TABLES, answer_sentence, columns_of, headline, pending_tables, shown_result, sort_key, sorted_rows

CLEAR_SCREEN = "\x1b[H\x1b[2J"
LOG_WIDTH = 120
MIN_WIDTH = 40
_SHORTEST_NAME = 28
_LONGEST_TEXT = 40
_FEWEST_USEFUL_ROWS = 3


@dataclass(frozen=True)
class Layout:
    """How the tables are sorted and cut."""

    sort: str = "interval_runtime"
    columns: str = "default"
    rows: int = 10  # 0 for all
    width: int = LOG_WIDTH
    lists_pending: bool = True  # On a small screen, only the sentences about pending jobs have room.


def layout_of(options: dict[str, Any], screen: os.terminal_size | None) -> Layout:
    """The layout that daemon_top's options ask for, on this screen or in a log."""
    width = LOG_WIDTH
    if screen:
        width = max(MIN_WIDTH, screen.columns - 1)
    return Layout(sort_key(options["sort"]), options["columns"], options["rows"], options["width"] or width)


def screen_size() -> os.terminal_size | None:
    """The size of the terminal that a person is watching, or None if the output goes to a log."""
    # AWX records what it reads from a terminal of its own.
    if os.environ.get("TERM", "dumb") == "dumb" or "AWX_ISOLATED_DATA_DIR" in os.environ:
        return None
    try:
        path = _output_of_parent()
        if not path.startswith(("/dev/pts/", "/dev/tty")):
            return None
        descriptor = os.open(path, os.O_WRONLY | os.O_NOCTTY)
        try:
            size = os.get_terminal_size(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    if size.columns and size.lines:
        return size
    return None


def _output_of_parent() -> str:
    """Ansible detaches a worker from the terminal, so look at the output of the process that started it."""
    if os.path.isdir("/proc"):
        return os.readlink(f"/proc/{os.getppid()}/fd/1")
    return os.ttyname(1)


def screen_lines(reports: list[Report], layout: Layout, height: int) -> list[str]:
    """Fit all daemons on one screen, with as many rows as there is room for, or else with their verdicts alone."""
    most_rows = min(layout.rows or height, height)
    for lists_pending, fewest_rows in ((True, min(most_rows, _FEWEST_USEFUL_ROWS)), (False, 1)):
        for rows in range(most_rows, fewest_rows - 1, -1):
            lines = log_lines(reports, replace(layout, rows=rows, lists_pending=lists_pending))
            if len(lines) <= height:
                return lines
    lines = []
    for report in reports:
        lines += _wrapped(report["verdict"], layout)
    if len(lines) <= height:
        return lines
    return [*lines[: height - 1], "(The screen is too small for the rest.)"]


def log_lines(reports: list[Report], layout: Layout) -> list[str]:
    """Show the daemons one after another, however many lines that takes."""
    return [line for report in reports for line in report_lines(report, layout)]


def answer_lines(reports: list[Report], layout: Layout) -> list[str]:
    """Say what the output ends with: the tables of an overload, if there was one, and the verdict."""
    without_pending: Report = {"pending": None, "notes_on_pending": []}
    overloaded = [report | without_pending for report in reports if report.get("worst")]
    return [*log_lines(overloaded, layout), "", *_wrapped(answer_sentence(reports), layout)]


def report_lines(report: Report, layout: Layout) -> list[str]:
    """Show one daemon's verdict, figures and tables."""
    result = shown_result(report)
    if not result:
        return ["", *_wrapped(report["verdict"], layout)]
    sampled_at = datetime.fromtimestamp(result["sampled_at"], UTC)
    which = "its worst rounds together, " if report.get("worst") else ""
    title = f"== {report['label']}, {which}{result['interval_seconds']:.0f} s to {sampled_at:%Y-%m-%d %H:%M:%S} UTC"
    lines = [""]
    for text in (title, report["verdict"], *result["notes"]):
        lines += _wrapped(text, layout)
    lines += _headline_lines(result, layout)
    for name, heading in TABLES.items():
        lines += _table(heading, result[name], layout)
    return lines + _pending_lines(report, layout)


def _pending_lines(report: Report, layout: Layout) -> list[str]:
    lines = []
    for note in report["notes_on_pending"]:
        lines += ["", *_wrapped(note, layout)]
    if not report["pending"]:
        return lines
    lines += ["", *_wrapped(pending_sentences(report["pending"]), layout)]
    if not layout.lists_pending:
        return lines
    for listing in pending_tables(report["pending"]):
        header = list(listing.header)
        rows = [[_shortened(text, _LONGEST_TEXT) for text in row] for row in listing.texts(layout.rows or None)]
        if len(rows) < len(listing.rows):
            header[0] += f" ({len(rows)} of {len(listing.rows)})"
        lines += ["", *_fitted_table(header, rows, listing.text_columns, layout)]
    return lines


def _fitted_table(header: list[str], rows: list[list[str]], text_columns: int, layout: Layout) -> list[str]:
    """Gives up columns from the right until the table fits."""
    for width in range(len(header), 0, -1):
        lines = table(header[:width], [row[:width] for row in rows], text_columns)
        if max(map(len, lines)) <= layout.width:
            break
    return [line[: layout.width] for line in lines]


def _headline_lines(result: dict[str, Any], layout: Layout) -> list[str]:
    figures = []
    for value, label in headline(result):
        # NUL stands in for the spaces at which a line must not break.
        figures.append(printable(f"{label} {value}").replace(" ", "\0"))
    lines = textwrap.wrap(", ".join(figures), layout.width, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _wrapped(text: str, layout: Layout) -> list[str]:
    return textwrap.wrap(printable(text), layout.width, subsequent_indent="  ", break_on_hyphens=False)


def _table(heading: str, all_rows: list[dict[str, Any]], layout: Layout) -> list[str]:
    """Gives up columns from the right until the names have room, and then shortens the names."""
    used = sorted_rows(all_rows, layout.sort)
    rows = used[: layout.rows or None]
    if not rows:
        return []
    if len(rows) < len(used):
        heading += f" ({len(rows)} of {len(used)})"
    names = [heading, *(printable(row["name"]) for row in rows)]
    columns = []
    for column in columns_of(layout.columns, layout.sort, rows):
        columns.append([column.heading, *(column.cell(row).text for row in rows)])

    wanted_room = min(_SHORTEST_NAME, max(map(len, names)))
    while len(columns) > 1 and _room_for_names(columns, layout) < wanted_room:
        columns.pop()
    name_width = max(_room_for_names(columns, layout), 5)
    names = [_shortened(name, name_width) for name in names]
    header, *body = zip(names, *columns, strict=True)
    return ["", *table(header, body)]


def _room_for_names(columns: list[list[str]], layout: Layout) -> int:
    return layout.width - sum(2 + max(map(len, cells)) for cells in columns)  # Two spaces lie before each column.


def _shortened(name: str, width: int) -> str:
    """Names differ at both ends, so the middle goes."""
    if len(name) <= width:
        return name
    head_length = (width - 2) // 2
    tail_length = width - 2 - head_length
    return f"{name[:head_length]}..{name[-tail_length:]}"
