"""The table for a terminal or a log."""

import os
import textwrap
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from ..._common.formatting import printable
from ..._report.terminal import table
from ..watch import Report
from .columns import TABLES, columns_of, headline, ordered

CLEAR_SCREEN = "\x1b[H\x1b[2J"
LOG_WIDTH = 120
_SHORTEST_NAME = 28


@dataclass(frozen=True)
class Layout:
    sort: str = "interval_runtime"
    columns: str = "default"
    rows: int = 10  # 0 for all
    width: int = LOG_WIDTH


def screen_size() -> os.terminal_size | None:
    """The size of the terminal that a person is watching, or None if the output goes to a log."""
    # AWX records what it reads from a terminal of its own.
    if os.environ.get("TERM", "dumb") == "dumb" or "AWX_ISOLATED_DATA_DIR" in os.environ:
        return None
    try:
        # Ansible detaches a worker from the terminal, so look at the output of the process that started it.
        path = os.readlink(f"/proc/{os.getppid()}/fd/1") if os.path.isdir("/proc") else os.ttyname(1)
        if not path.startswith(("/dev/pts/", "/dev/tty")):
            return None
        descriptor = os.open(path, os.O_WRONLY | os.O_NOCTTY)
        try:
            size = os.get_terminal_size(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return size if size.columns and size.lines else None


def screen_lines(reports: list[Report], layout: Layout, height: int) -> list[str]:
    """All daemons on one screen, with as many rows as fit."""
    for rows in range(min(layout.rows or height, height), 0, -1):
        lines = [line for report in reports for line in report_lines(report, replace(layout, rows=rows))]
        if len(lines) <= height:
            return lines
    lines = [line for report in reports for line in _wrapped(report["verdict"], layout)]
    return lines if len(lines) <= height else [*lines[: height - 1], "(The screen is too small for the rest.)"]


def report_lines(report: Report, layout: Layout) -> list[str]:
    result = report["latest"]
    if not result:
        return ["", *_wrapped(report["verdict"], layout)]
    moment = datetime.fromtimestamp(result["sampled_at"], UTC)
    texts = [
        f"== {report['label']}, {result['interval_seconds']:.0f} s to {moment:%Y-%m-%d %H:%M:%S} UTC",
        report["verdict"],
        *result["notes"],
    ]
    lines = ["", *(line for text in texts for line in _wrapped(text, layout))]
    # NUL stands in for the spaces at which a line must not break.
    figures = ", ".join(printable(f"{label} {value}").replace(" ", "\0") for value, label in headline(result))
    lines += [line.replace("\0", " ") for line in textwrap.wrap(figures, layout.width, break_on_hyphens=False)]
    for name, heading in TABLES.items():
        lines += _table(heading, result[name], layout)
    return lines


def _wrapped(text: str, layout: Layout) -> list[str]:
    return textwrap.wrap(printable(text), layout.width, subsequent_indent="  ", break_on_hyphens=False)


def _table(heading: str, all_rows: list[dict[str, Any]], layout: Layout) -> list[str]:
    """Gives up columns from the right until the names have room, and then shortens the names."""
    used = ordered(all_rows, layout.sort)
    rows = used[: layout.rows or None]
    if not rows:
        return []
    if len(rows) < len(used):
        heading += f" ({len(rows)} of {len(used)})"
    names = [heading, *(printable(row["name"]) for row in rows)]
    cells = [[column.heading, *map(column.cell, rows)] for column in columns_of(layout.columns, layout.sort, rows)]

    def room() -> int:
        return layout.width - sum(2 + max(map(len, column)) for column in cells)

    while len(cells) > 1 and room() < min(_SHORTEST_NAME, max(map(len, names))):
        cells.pop()
    header, *body = zip([_shortened(name, max(room(), 5)) for name in names], *cells, strict=True)
    return ["", *table(header, body)]


def _shortened(name: str, width: int) -> str:
    """Names differ at both ends, so the middle goes."""
    if len(name) <= width:
        return name
    start = (width - 2) // 2
    return f"{name[:start]}..{name[start + 2 - width :]}"
