"""The summary for a terminal."""

from collections.abc import Iterator

from ..._common.formatting import number
from ..._report.table import Table
from ..._report.terminal import table
from ..analysis.summary import Summary
from . import wording

_MAX_ROWS = 5


def terminal_lines(summary: Summary) -> Iterator[str]:
    """Yield the headline, the top of each table, the notes, and last the answer."""
    totals = summary["totals"]
    yield f"{summary['session']['id']}: {wording.counts(summary)}"
    yield "; ".join(_headline_figures(summary))

    yield from _table_lines(wording.allocation_table(summary))
    longest_states = sorted(summary["state_times"], key=lambda state: -state["total_seconds"])
    yield from _first_rows(wording.pilot_table(summary), totals["pilots"])
    yield from _first_rows(wording.state_table(longest_states), len(longest_states))
    yield from _first_rows(wording.straggler_table(summary["stragglers"]), totals["stragglers"])
    yield from _first_rows(wording.failure_table(summary["failed_tasks"]), totals["failed"])

    if summary["notes"]:
        yield ""
    for note in summary["notes"]:
        yield f"Note: {note}"
    yield ""
    yield wording.answer(summary)


def _headline_figures(summary: Summary) -> Iterator[str]:
    if summary["elapsed_seconds"]:
        yield " ".join(wording.elapsed(summary))
    if summary["over_time"]:
        yield f"tasks at once: at most {number(summary['concurrency']['peak'])}"
        yield f"tasks done: {wording.rate(summary['tasks_per_second'])}"


def _first_rows(whole: Table, total_rows: int) -> Iterator[str]:
    yield from _table_lines(whole, _MAX_ROWS)
    if total_rows > _MAX_ROWS:
        yield f"and {total_rows - _MAX_ROWS:,} more"


def _table_lines(whole: Table, max_rows: int | None = None) -> Iterator[str]:
    rows = whole.texts(max_rows)
    if rows:
        yield ""
        yield from table(whole.header, rows, whole.text_columns)
