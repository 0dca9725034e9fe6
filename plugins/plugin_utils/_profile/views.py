"""profile.html and trace.json."""

import heapq
import re
from collections.abc import Iterator
from typing import TextIO

from .._common.formatting import counted, duration, instant, number, size
from .._report import trace
from .._report.page import Block, Bullets, Heading, Paragraph, Table, Tiles, render_page
from .._report.timeline import Detail, timeline
from .advice import advice
from .analysis import TaskSummary, by_task, waits
from .model import Profile, Result
from .notes import interruption
from .tables import Rows, has_remote, host_rows, role_rows, seconds, usage, usage_header, wait_figures

_TABLE_ROWS = 200
_ITEM_ROWS = 20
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
_DETAILS = [
    Detail("cpu_seconds", "CPU", "seconds"),
    Detail("peak_memory_bytes", "Peak memory", "bytes"),
    Detail("peak_pids", "Peak processes", "count"),
    Detail("read_bytes", "Read from disk", "bytes"),
    Detail("write_bytes", "Written to disk", "bytes"),
    Detail("remote_cpu_seconds", "Remote CPU", "seconds"),
    Detail("remote_peak_memory_bytes", "Remote peak memory", "bytes"),
]


def write_trace(profile: Profile, file: TextIO) -> None:
    trace.write_trace(file, "Ansible", profile.start, _lanes(profile), _spans(profile))


def write_page(profile: Profile, file: TextIO) -> None:
    subtitle = f"Started {instant(profile.start)} UTC. Meter: {profile.meter}."
    file.write(render_page("Playbook profile", subtitle, _blocks(profile)))


def _lanes(profile: Profile) -> list[str]:
    hosts = {result.host for result in (*profile.results, *profile.unfinished)}
    return sorted(hosts, key=lambda host: (re.sub(r"\d+", lambda digits: digits[0].zfill(12), host), host))


def _spans(profile: Profile) -> Iterator[trace.Span]:
    for result in (*profile.results, *profile.unfinished):
        details = {detail.key: getattr(result, detail.key, None) for detail in _DETAILS}
        if result.remote:
            details |= {f"remote_{name}": value for name, value in result.remote._asdict().items()}
        details |= {"status": result.status, "play": result.task.play, "path": result.task.path}
        yield trace.Span(result.host, result.task.label, result.status, result.start, result.end, details)
        for place, item in enumerate(result.items, 1):
            name = item.label or f"item {place}"
            yield trace.Span(result.host, name, "loop item", item.start, item.end, {"status": item.status})


def _blocks(profile: Profile) -> Iterator[Block]:
    tasks, found, lanes = by_task(profile.results), waits(profile), _lanes(profile)
    yield from (Paragraph(sentence, "warning") for sentence in interruption(profile))
    total = (duration(profile.end - profile.start), f"{counted(len(tasks), 'task')} on {counted(len(lanes), 'host')}")
    yield Tiles([total, *((share, f"{what}: {time}") for what, time, share in wait_figures(profile, found))])
    if sentences := list(advice(profile, tasks, found)):
        yield Bullets(sentences)
    if lanes:
        yield Heading("Timeline")
        yield timeline(profile.start, lanes, _spans(profile), _COLOURS, _DETAILS)
    yield from _section("Slowest tasks", _task_rows(tasks, has_remote(profile.results)), text_columns=2)
    yield from _section("Slowest loop items", _item_rows(profile.results), text_columns=3)
    if any(task.task.roles for task in tasks):
        yield from _section("Roles", role_rows(profile.results))
    yield from _section("Hosts", host_rows(profile.results))
    memory = (
        "largest single process" if profile.meter == "process" else "largest worker with its children and page cache"
    )
    yield Paragraph(
        f"CPU and memory are those of Ansible's workers on the controller, unless marked remote. Peak memory is that "
        f"of the {memory}. A host's figures leave out the packaging of modules, which the first host does for all. "
        f"Ansible's main process used {seconds(profile.controller.cpu_seconds)} of CPU and "
        f"{size(profile.controller.peak_memory_bytes)}.",
        "note",
    )


def _section(title: str, table: Rows, text_columns: int = 1) -> Iterator[Block]:
    if table.rows:
        yield Heading(title)
        yield Table(table.header, table.rows[:_TABLE_ROWS], text_columns)
    if len(table.rows) > _TABLE_ROWS:
        yield Paragraph(f"The slowest {_TABLE_ROWS} of {len(table.rows):,}. profile.json has them all.", "note")


def _task_rows(tasks: list[TaskSummary], remote: bool) -> Rows:
    header = ["Task", "Slowest host", "Time", "Hosts", "Median", "Slowest", *usage_header(remote)]
    rows = [
        [
            task.task.label,
            task.slowest_host,
            seconds(task.seconds),
            number(task.hosts),
            seconds(task.median_seconds),
            seconds(task.slowest_seconds),
            *usage(task, remote),
        ]
        for task in sorted(tasks, key=lambda task: -task.seconds)
    ]
    return Rows(header, rows)


def _item_rows(results: list[Result]) -> Rows:
    turns = (
        (item.end - item.start, r, item.label or f"item {n}") for r in results for n, item in enumerate(r.items, 1)
    )
    slowest = heapq.nlargest(_ITEM_ROWS, turns, key=lambda turn: turn[0])
    return Rows(
        ["Task", "Item", "Host", "Time"], [[r.task.label, label, r.host, seconds(t)] for t, r, label in slowest]
    )
