"""Makes report.html."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import instant, number
from ..._report.page import Block, Heading, Notice, Paragraph, Tiles, render_page
from ..._report.table import Table
from ..analysis.placement import Placement
from ..analysis.summary import Summary
from ..model import Session
from . import wording
from .charts import charts_over_time
from .timeline import timeline_section

_MAX_ROWS = 100


def page_html(session: Session, summary: Summary, placements: Sequence[Placement]) -> str:
    """Render the whole page."""
    subtitle = f"{session.id}, started {instant(session.start)} UTC: {wording.counts(summary)}."
    return render_page("Pilot profile", subtitle, _blocks(session, summary, placements))


def _blocks(session: Session, summary: Summary, placements: Sequence[Placement]) -> Iterator[Block]:
    totals = summary["totals"]
    utilization = summary["utilization"]
    yield Paragraph(summary["largest_loss"], "lead")
    yield Tiles(
        [
            (wording.share_of_allocation(utilization["running"], utilization), "of the allocation ran tasks"),
            wording.elapsed(summary),
            (number(summary["concurrency"]["peak"]), "tasks at once, at most"),
            (wording.rate(summary["tasks_per_second"]), "tasks done"),
        ]
    )
    for note in summary["notes"]:
        yield Notice(note)
    yield from _table_section("Where the core time went", wording.allocation_table(summary))
    yield from timeline_section(session, placements)
    if summary["over_time"]:
        yield Heading("Concurrency and throughput")
        yield from charts_over_time(summary["over_time"])
    yield from _table_section("Pilots", wording.pilot_table(summary), totals["pilots"])
    yield from _table_section("Time in each state", wording.state_table(summary["state_times"]))
    yield from _table_section("Stragglers", wording.straggler_table(summary, _MAX_ROWS), totals["stragglers"])
    yield from _table_section("Failed tasks", wording.failure_table(summary, _MAX_ROWS), totals["failed"])


def _table_section(title: str, table: wording.TextTable, total_rows: int = 0) -> Iterator[Block]:
    if table.rows:
        yield Heading(title)
        yield Table(table.header, table.rows[:_MAX_ROWS], table.text_columns)
    if total_rows > _MAX_ROWS:
        yield Paragraph(f"The first {_MAX_ROWS} of {total_rows:,}. profile.json has them all.", "note")
