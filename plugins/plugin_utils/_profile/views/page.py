"""profile.html."""

from collections.abc import Iterator
from typing import TextIO

from ..._common.formatting import instant, size
from ..._report.page import Block, Bullets, Heading, Paragraph, render_page
from ..._report.table import Table
from ..._report.timeline import Detail, Style, timeline
from ..analysis.findings import findings_of
from ..analysis.summaries import by_line, by_module, by_play, by_task
from ..model import FATAL_OUTCOMES, PROCESS_METER, Profile
from .answer import answer
from .findings import advice_sentences, notes_on_advice, part_rows, total_table
from .tables import failure_table, host_table, item_table, role_table, task_table
from .trace import host_lanes, spans
from .wording import seconds

_STYLES = {
    "ok": Style("#00815e"),
    "changed": Style("#0072b2"),
    "skipped": Style("#7f8c99"),
    "failed": Style("#b3261e", "\N{MULTIPLICATION SIGN}"),
    "unreachable": Style("#b0548a", "■"),
    "killed": Style("#5c1010", "†"),
    "rescued": Style("#a87400", "▲"),
    "ignored": Style("#8c6bb1", "○"),
    "unfinished": Style("#566270", "?"),
    "loop item": Style("#1c2530"),
}
_TOOLTIP_DETAILS = [
    Detail("cpu_seconds", "CPU", "seconds"),
    Detail("peak_memory_bytes", "Peak memory", "bytes"),
    Detail("peak_pids", "Peak processes", "count"),
    Detail("read_bytes", "Read from disk", "bytes"),
    Detail("write_bytes", "Written to disk", "bytes"),
    Detail("remote_cpu_seconds", "Remote CPU", "seconds"),
    Detail("remote_peak_memory_bytes", "Remote peak memory", "bytes"),
]


def write_page(profile: Profile, file: TextIO) -> None:
    """Write the recap and a timeline as one offline page."""
    subtitle = f"Started {instant(profile.start)} UTC. Meter: {profile.meter}."
    file.write(render_page("Playbook profile", subtitle, _blocks(profile)))


def _blocks(profile: Profile) -> Iterator[Block]:
    results = profile.all_results
    tasks = by_task(profile.results)
    findings = findings_of(profile)
    yield answer(profile, tasks, findings)
    yield from _table_section("Failures", failure_table(profile))
    yield Heading("Advice")
    if findings.advice:
        yield Bullets(list(advice_sentences(profile, findings)))
    for note in notes_on_advice(profile, findings):
        yield Paragraph(note, "note")
    rows = part_rows(profile, findings.parts)
    parts = Table(["Part", "Time", "Share"], rows, main_columns=(1, 2), page_rows=len(rows))
    yield from _table_section("Where the time went", parts)
    yield from _timeline_section(profile)
    yield from _table_section("Tasks", task_table(results))
    yield from _table_section("Source lines", total_table("Source line", by_line(results)))
    yield from _table_section("Modules", total_table("Module", by_module(results)))
    yield from _table_section("Plays", total_table("Play", by_play(results)))
    yield from _table_section("Loop items", item_table(results))
    if any(summary.task.roles for summary in tasks):
        yield from _table_section("Roles", role_table(results))
    yield from _table_section("Hosts", host_table(results))
    yield Paragraph(_note_on_method(profile), "note")


def _timeline_section(profile: Profile) -> Iterator[Block]:
    results = profile.all_results
    if sum(1 + len(result.items or ()) for result in results) < 2:
        return
    # Only some dozens of lanes show at once, so those of the hosts that failed come first.
    failed_hosts = {result.host for result in results if result.outcome in FATAL_OUTCOMES}
    hosts = sorted(host_lanes(profile), key=lambda host: host not in failed_hosts)
    yield Heading("Timeline")
    yield timeline(profile.start, hosts, spans(profile, lambda result: result.outcome), _STYLES, _TOOLTIP_DETAILS)


def _table_section(title: str, table: Table) -> Iterator[Block]:
    if table.rows:
        yield Heading(title)
        yield table


def _note_on_method(profile: Profile) -> str:
    if profile.meter == PROCESS_METER:
        measured = "largest single process"
    else:
        measured = "largest worker with its children and page cache"
    controller = profile.controller
    return (
        "CPU and memory are those of Ansible's workers on the controller, unless marked remote. "
        f"Peak memory is that of the {measured}. "
        "A host's figures leave out the packaging of modules, which the first host does for all. "
        f"Ansible's main process used {seconds(controller.cpu_seconds)} of CPU "
        f"and {size(controller.peak_memory_bytes)}."
    )
