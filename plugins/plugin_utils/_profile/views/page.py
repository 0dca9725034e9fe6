"""profile.html."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import TextIO

from ..._common.formatting import counted, duration, first_few, instant, number, percent, size
from ..._common.grouping import grouped
from ..._report.page import Answer, Block, Bullets, Heading, Paragraph, render_page, table_section
from ..._report.table import Table
from ..._report.timeline import Detail, Style, timeline
from ..analysis.findings import Findings, findings_of
from ..analysis.summaries import TaskSummary, by_line, by_module, by_play, by_task
from ..model import FATAL_OUTCOMES, PROCESS_METER, Profile, Result
from .findings import (
    advice_sentences,
    largest_parts,
    notes_on_advice,
    part_rows,
    rough_duration,
    seconds,
    share_of_run,
    total_table,
)
from .tables import failure_table, host_table, item_table, role_table, task_table
from .trace import host_lanes, spans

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
_MOST_LOCATIONS = 3
_MOST_PARTS = 3
_PHRASES = {
    "failed": "failed on",
    "killed": "had its worker killed for",
    "unreachable": "could not reach",
    "unfinished": "was still running on",
}


def write_page(profile: Profile, file: TextIO) -> None:
    """Write the recap and a timeline as one offline page."""
    subtitle = f"Started {instant(profile.start)} UTC. Meter: {profile.meter}."
    file.write(render_page("Playbook profile", subtitle, _blocks(profile)))


def _blocks(profile: Profile) -> Iterator[Block]:
    results = profile.all_results
    tasks = by_task(profile.results)
    findings = findings_of(profile)
    yield _answer(profile, tasks, findings)
    yield from table_section("Failures", failure_table(profile))
    yield Heading("Advice")
    if findings.advice:
        yield Bullets(list(advice_sentences(profile, findings)))
    for note in notes_on_advice(profile, findings):
        yield Paragraph(note, "note")
    rows = part_rows(profile, findings.parts)
    parts = Table(["Part", "Time", "Share"], rows, main_columns=(1, 2), page_rows=len(rows))
    yield from table_section("Where the time went", parts)
    yield from _timeline_section(profile)
    yield from table_section("Tasks", task_table(results))
    yield from table_section("Source lines", total_table("Source line", by_line(results)))
    yield from table_section("Modules", total_table("Module", by_module(results)))
    yield from table_section("Plays", total_table("Play", by_play(results)))
    yield from table_section("Loop items", item_table(results))
    if any(summary.task.roles for summary in tasks):
        yield from table_section("Roles", role_table(results))
    yield from table_section("Hosts", host_table(results))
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


def _answer(profile: Profile, tasks: list[TaskSummary], findings: Findings) -> Answer:
    """Say first what went wrong, and otherwise which task was slowest."""
    results = profile.all_results
    hosts = counted(len({result.host for result in results}), "host")
    task_count = len({result.task for result in results})
    failures = [result for result in results if result.outcome in FATAL_OUTCOMES]
    failed_hosts = {result.host for result in failures}

    sentences = []
    figures = [(duration(profile.seconds_with_startup), f"{counted(task_count, 'task')} on {hosts}")]
    if failures:
        subject = "A task" if "outcomes" in profile.unmeasured else "The run"  # The play may have gone on.
        sentences += [f"{subject} failed on {len(failed_hosts):,} of {hosts}.", *_locations(failures)]
        figures.insert(0, (number(len(failed_hosts)), f"of {hosts} failed or could not be reached"))
    if not profile.complete:
        sentences += [
            f"The run was cut short after {duration(profile.seconds_with_startup)}.",
            *_locations(profile.unfinished),
        ]
    if not sentences:
        sentences += _success(profile, tasks)
        if findings.advice:
            saving = rough_duration(findings.advice[0].saving_seconds)
            sentences.append(f"The first advice below would save about {saving}.")
    for label, part_seconds in largest_parts(findings.parts)[:_MOST_PARTS]:
        figures.append((percent(share_of_run(part_seconds, profile)), f"{label}: {seconds(part_seconds)}"))
    return Answer(" ".join(sentences), figures, _failures_left_out(results))


def _locations(results: list[Result]) -> Iterator[str]:
    """Name the tasks, source lines and hosts of these results, the earliest first."""
    earliest_first = sorted(results, key=lambda result: result.end)
    groups = list(grouped(earliest_first, lambda result: (result.task, result.outcome)).items())
    for (task, outcome), group in groups[:_MOST_LOCATIONS]:
        source = f" ({PurePath(task.path).name})" if task.path else ""
        hosts = list(dict.fromkeys(result.host for result in group))
        yield f'"{task.label}"{source} {_PHRASES[outcome]} {first_few(hosts)}.'
    if len(groups) > _MOST_LOCATIONS:
        yield "The tables below have the rest."


def _success(profile: Profile, tasks: list[TaskSummary]) -> Iterator[str]:
    if not tasks:
        yield "No task ran on any host."
        return
    slowest = max(tasks, key=lambda summary: summary.usage.seconds)
    yield f"The run took {duration(profile.seconds_with_startup)}, and no host failed."
    yield f'The slowest task was "{slowest.task.label}", at {duration(slowest.usage.seconds)}.'


def _failures_left_out(results: list[Result]) -> str:
    outcomes = Counter(result.outcome for result in results)
    counts = [counted(outcomes[name], f"{name} failure") for name in ("rescued", "ignored") if outcomes[name]]
    if not counts:
        return ""
    return f"This leaves out {' and '.join(counts)}, which the play went on from."
