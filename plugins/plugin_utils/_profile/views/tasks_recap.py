"""The lines of profile_tasks. Those of its ansible.posix namesakes keep their shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from ..._common.formatting import counted, printable, size
from ..._report.table import text_of
from ..._report.terminal import table
from ..analysis.findings import findings_of
from ..analysis.summaries import (
    TaskSummary,
    busy_seconds,
    by_host,
    by_line,
    by_module,
    by_play,
    by_role,
    by_task,
    has_remote_figures,
    not_skipped,
    timed_items,
)
from ..model import Profile
from .findings import advice_sentences, interruption_note, notes_on_advice, part_rows, seconds, total_table
from .tables import host_figures, host_headings

DEFAULT_COLUMNS = 79
_TIME_COLUMNS = 9
_LEAST_SHARE_SHOWN = 0.02
_MOST_ADVICE = 3
_ISO_8601 = "%Y-%m-%dT%H:%M:%S.%f"


@dataclass(frozen=True)
class Layout:
    """How much the recap shows, and in what order."""

    limit: int | None  # Of tasks, and of hosts.
    sort_order: str
    columns: int
    with_paths: bool
    with_details: bool = False


class Stopwatch:
    """Makes the line of times below each task's banner."""

    def __init__(self, datetime_format: str, start: float) -> None:
        self._format = _ISO_8601 if datetime_format == "iso8601" else datetime_format
        self._start = start
        self._last_lap = start

    def lap(self, now: float) -> str:
        """Return a line with the time of day, the time since the last line, and the time since the start."""
        time_of_day = datetime.fromtimestamp(now).astimezone().strftime(self._format)
        since_last_lap = _hours_minutes_seconds(now - self._last_lap)
        since_start = _hours_minutes_seconds(now - self._start)
        self._last_lap = now
        text = f"{time_of_day} ({since_last_lap})       {since_start} ***"
        return text.ljust(DEFAULT_COLUMNS, "*") + " "


def _hours_minutes_seconds(elapsed: float) -> str:
    whole_seconds, milliseconds = divmod(int(elapsed * 1000), 1000)
    minutes, whole_seconds = divmod(whole_seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole_seconds:02}.{milliseconds:03}"


def recap_sections(profile: Profile, layout: Layout, meter_description: str) -> dict[str, list[str]]:
    """Return the lines below each banner of the recap."""
    tasks = by_task(profile.results)
    sections = {"TASKS RECAP": list(_task_lines(tasks, layout))}
    if any(summary.task.roles for summary in tasks):
        sections["ROLES RECAP"] = list(_role_lines(profile, layout))
    if layout.with_details and (total_lines := list(_total_lines(profile, layout))):
        sections["TOTALS RECAP"] = total_lines[1:]
    if layout.with_details and profile.results:
        sections["HOSTS RECAP"] = list(_host_lines(profile, layout))
    sections["PLAYBOOK RECAP"] = list(_playbook_lines(profile, layout, meter_description))
    return sections


def _task_lines(tasks: list[TaskSummary], layout: Layout) -> Iterator[str]:
    yield "=" * DEFAULT_COLUMNS + " "
    if layout.sort_order != "none":
        tasks = sorted(tasks, key=lambda summary: summary.usage.seconds, reverse=layout.sort_order == "descending")
    for summary in tasks[: layout.limit]:
        yield _time_row(summary.task.label, summary.usage.seconds, layout)
        if layout.with_paths and summary.task.path:
            yield f"{summary.task.path} ".ljust(layout.columns, "-")
        for line in _task_details(summary) if layout.with_details else ():
            yield f"    {line}"
    yield from _count_of_hidden_rows(len(tasks), "other task", layout)


def _task_details(summary: TaskSummary) -> Iterator[str]:
    usage = summary.usage
    line = _cpu_and_memory(usage.cpu_seconds, usage.peak_memory_bytes)
    if summary.host_count > 1:
        line += f", median host {seconds(summary.median_host_seconds)}, slowest {seconds(summary.slowest_host_seconds)}"
    yield f"{line} on {summary.slowest_host}"

    if usage.remote:
        line = "remote: " + _cpu_and_memory(usage.remote.cpu_seconds, usage.remote.peak_memory_bytes)
        unmeasured = sum(result.remote is None for result in not_skipped(summary.results))
        if unmeasured:
            line += f", without {counted(unmeasured, 'result')}"
        yield line

    slowest = max(timed_items(summary.results), key=lambda timed: timed.seconds, default=None)
    if slowest:
        label = slowest.item.label or f"number {slowest.position}"
        yield f"slowest item {seconds(slowest.seconds)}: {label} on {slowest.result.host}"


def _role_lines(profile: Profile, layout: Layout) -> Iterator[str]:
    for summary in by_role(profile.results):
        usage = summary.usage
        yield _time_row(summary.role, usage.seconds, layout)
        details = _cpu_and_memory(usage.cpu_seconds, usage.peak_memory_bytes)
        if summary.seconds_with_nested_roles > usage.seconds:
            details += f", {seconds(summary.seconds_with_nested_roles)} with the roles in it"
        if layout.with_details:
            yield f"    {details}"
    yield "~" * DEFAULT_COLUMNS + " "
    yield _time_row("total", busy_seconds(profile.results), layout)


def _total_lines(profile: Profile, layout: Layout) -> Iterator[str]:
    """Yield each table of totals that says more than the list of tasks, after a blank line."""
    results = profile.results
    tables = {"Source line": by_line(results), "Module": by_module(results), "Play": by_play(results)}
    for heading, totals in tables.items():
        if len(totals) > 1 and any(total.task_count > 1 for total in totals):
            yield ""
            shown = total_table(heading, totals[: layout.limit])
            yield from table(shown.header, shown.texts())
            yield from _count_of_hidden_rows(len(totals), f"other {heading.lower()}", layout)


def _host_lines(profile: Profile, layout: Layout) -> Iterator[str]:
    hosts = by_host(profile.results)
    with_remote = has_remote_figures(profile.results)
    rows = []
    for summary in hosts[: layout.limit]:
        rows.append([summary.host, *(cell.text for cell in host_figures(summary, with_remote))])
    yield from table(["Host", *host_headings(with_remote)], rows)
    yield from _count_of_hidden_rows(len(hosts), "faster host", layout)


def _playbook_lines(profile: Profile, layout: Layout, meter_description: str) -> Iterator[str]:
    minutes, whole_seconds = divmod(int(profile.seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    yield f"Playbook run took {days} days, {hours} hours, {minutes} minutes, {whole_seconds} seconds"
    findings = findings_of(profile)
    least_share = 0 if layout.with_details else _LEAST_SHARE_SHOWN
    for label, time, share in part_rows(profile, findings.parts, least_share):
        yield f"{text_of(label)}: {text_of(time)} ({text_of(share)})"
    yield meter_description
    if not profile.complete:
        yield interruption_note(profile)
    yield from notes_on_advice(profile, findings)
    sentences = list(advice_sentences(profile, findings))
    shown = sentences if layout.with_details else sentences[:_MOST_ADVICE]
    if len(shown) < len(sentences):
        yield f"These are the best {len(shown)} of {len(sentences)} changes. The option details shows all."
    for sentence in shown:
        yield f"Advice: {sentence}"


def _time_row(name: str, elapsed: float, layout: Layout) -> str:
    """Such as "name ------ 2.79s"."""
    left = f"{printable(name)} ".ljust(layout.columns - _TIME_COLUMNS, "-")
    right = f" {elapsed:.2f}s".rjust(_TIME_COLUMNS, "-")
    return left + right


def _cpu_and_memory(cpu_seconds: float | None, memory_bytes: int | None) -> str:
    return f"CPU {seconds(cpu_seconds)}, memory {size(memory_bytes)}"


def _count_of_hidden_rows(row_count: int, noun: str, layout: Layout) -> Iterator[str]:
    if layout.limit is not None and row_count > layout.limit:
        yield f"... and {counted(row_count - layout.limit, noun)}"
