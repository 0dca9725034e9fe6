"""The lines of profile_tasks. Those of its ansible.posix namesakes keep their shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from .._common.formatting import counted, printable, size
from .._report.terminal import table
from .advice import advice
from .analysis import TaskSummary, by_role, by_task, waits
from .intervals import covered
from .model import Profile
from .notes import interruption
from .tables import host_rows, seconds, wait_figures

_RULE_COLUMNS = 79


@dataclass(frozen=True)
class Layout:
    limit: int | None
    sort_order: str
    columns: int
    with_paths: bool


class Stopwatch:
    """The line below each task's banner: the time of day, the time since the last line, and since the start."""

    def __init__(self, datetime_format: str, start: float) -> None:
        self._format = "%Y-%m-%dT%H:%M:%S.%f" if datetime_format == "iso8601" else datetime_format
        self.start = self._last = start

    def lap(self, now: float) -> str:
        stamp = datetime.fromtimestamp(now).astimezone().strftime(self._format)
        text = f"{stamp} ({_clock_face(now - self._last)})       {_clock_face(now - self.start)} "
        self._last = now
        return f"{text}{'*' * max(3, _RULE_COLUMNS - len(text))} "


def _clock_face(elapsed: float) -> str:
    whole, milliseconds = divmod(int(elapsed * 1000), 1000)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


def recap_sections(profile: Profile, layout: Layout, meter_description: str) -> Iterator[tuple[str, list[str]]]:
    """Each as (banner, lines)."""
    tasks = by_task(profile.results)
    yield "TASKS RECAP", ["=" * _RULE_COLUMNS + " ", *_task_lines(tasks, layout)]
    if any(task.task.roles for task in tasks):
        yield "ROLES RECAP", list(_role_lines(profile, layout))
    header, rows = host_rows(profile.results)
    if rows:
        yield "HOSTS RECAP", [*table(header, rows[: layout.limit]), *_left_out(len(rows), layout, "faster host")]
    found = waits(profile)
    days, rest = divmod(int(profile.end - profile.start), 86400)
    lines = [f"Playbook run took {days} days, {rest // 3600} hours, {rest // 60 % 60} minutes, {rest % 60} seconds"]
    lines += [f"{what}: {time} ({share})" for what, time, share in wait_figures(profile, found)]
    lines += [f"Advice: {sentence}" for sentence in advice(profile, tasks, found)]
    yield "PLAYBOOK RECAP", [*lines, *interruption(profile), meter_description]


def _row(name: str, time: float, columns: int) -> str:
    return f"{printable(name)} ".ljust(columns - 9, "-") + f" {time:.2f}s".rjust(9, "-")


def _left_out(count: int, layout: Layout, noun: str) -> list[str]:
    hidden = 0 if layout.limit is None else count - layout.limit
    return [f"... and {counted(hidden, noun)}"] if hidden > 0 else []


def _task_lines(tasks: list[TaskSummary], layout: Layout) -> Iterator[str]:
    if layout.sort_order != "none":
        tasks = sorted(tasks, key=lambda task: task.seconds, reverse=layout.sort_order == "descending")
    for task in tasks[: layout.limit]:
        yield _row(task.task.label, task.seconds, layout.columns)
        if layout.with_paths and task.task.path:
            yield f"{task.task.path} ".ljust(layout.columns, "-")
        yield from (f"    {line}" for line in _details(task))
    yield from _left_out(len(tasks), layout, "other task")


def _details(task: TaskSummary) -> Iterator[str]:
    line = f"CPU {seconds(task.cpu_seconds)}, memory {size(task.peak_memory_bytes)}"
    if task.hosts > 1:
        line += f", median host {seconds(task.median_seconds)}, slowest {seconds(task.slowest_seconds)}"
    yield f"{line} on {task.slowest_host}"
    if remote := task.remote:
        missing = sum(result.remote is None and result.status != "skipped" for result in task.results)
        gap = f", without {counted(missing, 'result')}" if missing else ""
        yield f"remote: CPU {seconds(remote.cpu_seconds)}, memory {size(remote.peak_memory_bytes)}{gap}"
    turns = [(item.end - item.start, n, item, r.host) for r in task.results for n, item in enumerate(r.items, 1)]
    if turns:
        time, place, item, host = max(turns, key=lambda turn: turn[0])
        yield f"slowest item {seconds(time)}: {item.label or f'number {place}'} on {host}"


def _role_lines(profile: Profile, layout: Layout) -> Iterator[str]:
    roles = by_role(profile.results)
    for role, own, with_nested in roles:
        yield _row(role, own.seconds, layout.columns)
        nested = f", {seconds(with_nested)} with the roles in it" if with_nested > own.seconds else ""
        yield f"    CPU {seconds(own.cpu_seconds)}, memory {size(own.peak_memory_bytes)}{nested}"
    yield "~" * _RULE_COLUMNS + " "
    yield _row("total", covered((result.start, result.end) for result in profile.results), layout.columns)
