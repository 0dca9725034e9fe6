"""The part of a page that says what became of each record of the logs."""

from collections.abc import Iterator

from ..._common.formatting import number
from ..._jobs.history import RecordCounts
from ..._report.page import Block, Heading
from ..._report.table import Cell, Table, figure

_REASONS = {
    "step": "Steps, tasks of parallel jobs and array parents: they add measured use, but no core time",
    "other_event": "Events other than the end of a run in an execution slot",
    "never_started": "Jobs that never started",
    "unfinished": "Jobs still pending or running",
    "duplicate": "Repeats of a run already read",
    "filtered": "Runs outside the period or the filters",
    "malformed": "Records that could not be read: see malformed.csv",
}


def records_section(records: RecordCounts) -> Iterator[Block]:
    """List the records that were used, and those skipped for each reason."""
    yield Heading("Account of records")
    rows: list[list[Cell]] = [["used", "Runs that were analysed", figure(records.used, number)]]
    rows += [[reason, meaning, figure(records.skipped[reason], number)] for reason, meaning in _REASONS.items()]
    rows += [["read", "All of the above", figure(records.used + records.skipped.total(), number)]]
    yield Table(["Records", "Meaning", "Count"], rows, text_columns=2)
