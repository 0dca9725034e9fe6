"""profile.html."""

from collections.abc import Iterator
from typing import TextIO

from ..._common.formatting import counted, duration, instant, size
from ..._report.page import Block, Bullets, Heading, Notice, Paragraph, Tiles, render_page
from ..._report.table import Table
from ..._report.timeline import Detail, timeline
from ..analysis.advice import advise
from ..analysis.summaries import TaskSummary, by_task, has_remote_figures
from ..analysis.waits import find_waits
from ..model import PROCESS_METER, Profile
from .tables import TextTable, host_table, item_table, role_table, task_table
from .trace import host_lanes, spans
from .wording import interruption_note, seconds, wait_texts

_TABLE_ROWS = 200
_COLOURS = {
    "ok": "#00815e",
    "changed": "#0072b2",
    "skipped": "#7f8c99",
    "failed": "#c44f00",
    "unreachable": "#b0548a",
    "killed": "#8a1c1c",
    "unfinished": "#a87400",
    "loop item": "#1c2530",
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
    tasks = by_task(profile.results)
    hosts = host_lanes(profile)
    if not profile.complete:
        yield Notice(interruption_note(profile))
    yield from _overview(profile, tasks, len(hosts))
    if hosts:
        yield Heading("Timeline")
        yield timeline(profile.start, hosts, spans(profile), _COLOURS, _TOOLTIP_DETAILS)
    yield from _table_section("Slowest tasks", task_table(tasks, has_remote_figures(profile.results)))
    yield from _table_section("Slowest loop items", item_table(profile.results))
    if any(summary.task.roles for summary in tasks):
        yield from _table_section("Roles", role_table(profile.results))
    yield from _table_section("Hosts", host_table(profile.results))
    yield Paragraph(_note_on_method(profile), "note")


def _overview(profile: Profile, tasks: list[TaskSummary], host_count: int) -> Iterator[Block]:
    waits = find_waits(profile)
    tiles = [(duration(profile.seconds), f"{counted(len(tasks), 'task')} on {counted(host_count, 'host')}")]
    for wait in wait_texts(profile, waits):
        tiles.append((wait.share_of_run, f"{wait.cause}: {wait.time}"))
    yield Tiles(tiles)
    advice = advise(profile, tasks, waits)
    if advice:
        yield Bullets(advice)


def _table_section(title: str, table: TextTable) -> Iterator[Block]:
    if table.rows:
        yield Heading(title)
        yield Table(table.header, table.rows[:_TABLE_ROWS], table.text_columns)
    if len(table.rows) > _TABLE_ROWS:
        yield Paragraph(f"The slowest {_TABLE_ROWS} of {len(table.rows):,}. profile.json has them all.", "note")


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
