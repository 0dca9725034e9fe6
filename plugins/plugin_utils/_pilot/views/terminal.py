"""The summary for a terminal."""

from collections.abc import Iterator

from ..._common.formatting import number
from ..._report.terminal import table
from . import wording

_ROWS = 5


def terminal_lines(summary: wording.Summary) -> Iterator[str]:
    totals = summary["totals"]
    yield f"{summary['session']['id']}: {wording.census(summary)}"
    figures = [" ".join(wording.elapsed(summary))] if summary["elapsed_seconds"] else []
    if summary["over_time"]:
        figures += [
            f"tasks at once: at most {number(summary['concurrency']['peak'])}",
            f"tasks done: {wording.rate(summary['tasks_per_second'])}",
        ]
    yield "; ".join(figures)
    yield summary["largest_loss"]
    longest_states = sorted(summary["state_times"], key=lambda row: -row["total_seconds"])
    for rows, count in (
        (wording.allocation_rows(summary), 0),
        (wording.pilot_rows(summary), totals["pilots"]),
        (wording.state_rows(longest_states), len(longest_states)),
        (wording.straggler_rows(summary, _ROWS), totals["stragglers"]),
        (wording.failure_rows(summary, _ROWS), totals["failed"]),
    ):
        if rows.rows:
            yield ""
            yield from table(rows.header, rows.rows[: _ROWS if count else None], rows.text_columns)
        if count > _ROWS:
            yield f"and {count - _ROWS:,} more"
    if summary["notes"]:
        yield ""
        yield from (f"Note: {note}" for note in summary["notes"])
