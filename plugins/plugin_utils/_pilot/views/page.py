"""Makes report.html."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import UNKNOWN, instant, number, percent
from ..._report.page import Answer, Block, Heading, Notice, render_page
from ..._report.table import Table
from ..analysis.placement import Placement
from ..analysis.summary import Summary
from ..model import Session
from . import tables, wording
from .charts import charts_over_time
from .timeline import timeline_section

MAX_TASKS_LISTED = 500_000  # More would make a page that a browser cannot open.


def page_html(session: Session, summary: Summary, placements: Sequence[Placement]) -> str:
    """Render the whole page."""
    subtitle = session.id
    if session.start:
        subtitle += f", started {instant(session.start)} UTC"
    return render_page(
        "Pilot profile", f"{subtitle}: {wording.counts(summary)}.", _blocks(session, summary, placements)
    )


def _blocks(session: Session, summary: Summary, placements: Sequence[Placement]) -> Iterator[Block]:
    yield _answer(summary)
    for note in summary["notes"]:
        yield Notice(note)
    yield from _table_section("Where the core time went", tables.allocation_table(summary))
    yield from _table_section("Failed tasks", tables.failure_table(summary["failed_tasks"]))
    yield from timeline_section(session, placements)
    if summary["over_time"] and len(session.tasks) > 1:
        yield Heading("Concurrency and throughput")
        yield from charts_over_time(summary["over_time"])
    yield from _table_section("Pilots", tables.pilot_table(summary))
    yield from _table_section("Time in each state", tables.state_table(summary["state_times"]))
    yield from _table_section("Stragglers", tables.straggler_table(summary["stragglers"]))
    if len(session.tasks) <= MAX_TASKS_LISTED:
        yield from _table_section("All tasks", tables.task_table(session))
    else:
        yield Notice(f"Above {MAX_TASKS_LISTED:,} tasks there is no table of them all. profile.json has one.", "info")


def _answer(summary: Summary) -> Answer:
    utilization = summary["utilization"]
    figures = [
        (percent(wording.share_of_allocation(utilization["running"], utilization), 1), "of the allocation ran tasks"),
        wording.elapsed(summary),
        (number(summary["concurrency"]["peak"]), "tasks at once, at most"),
        (wording.rate(summary["tasks_per_second"]), "tasks done"),
    ]
    known_figures = [(value, label) for value, label in figures if value != UNKNOWN]
    left_out = "A pilot's time in the batch queue is not part of the allocation."
    failed_share = wording.share_of_allocation(summary["failed_core_seconds"], utilization)
    if failed_share:
        left_out += f" The share that ran tasks includes the {percent(failed_share, 1)} that ran tasks which failed."
    return Answer(wording.answer(summary), known_figures, left_out)


def _table_section(title: str, table: Table) -> Iterator[Block]:
    if table.rows:
        yield Heading(title)
        yield table
