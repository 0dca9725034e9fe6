"""What profile_compare prints and returns."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from ..._common.formatting import counted, first_few, printable, size
from ..._report.terminal import table
from ..analysis.compare import Change, Comparison, TaskName
from .findings import seconds

_COLUMNS_AFTER_THE_TASK = ["Figure", "Baseline", "Current", "Change"]
_FIGURE_LABELS = {
    "seconds": "time",
    "cpu_seconds": "CPU",
    "peak_memory_bytes": "memory",
    "remote_cpu_seconds": "remote CPU",
    "remote_peak_memory_bytes": "remote memory",
}


def comparison_lines(comparison: Comparison, limit: int) -> Iterator[str]:
    """Yield the tables for the terminal, with at most `limit` tasks in each."""
    yield from _change_table("Task", comparison.whole_run)
    yield from _task_section("Slower or bigger", comparison.regressions, limit)
    yield from _task_section("Faster or smaller", comparison.improvements, limit)
    for heading, names in (("Added", comparison.added), ("Removed", comparison.removed)):
        if names:
            yield f"{heading}: {first_few([_title(name) for name in names])}"
    yield from comparison.notes


def answer_lines(comparison: Comparison, max_percent: Mapping[str, float]) -> Iterator[str]:
    """Yield what the terminal ends with: how the run's time changed, how many tasks got worse, and the gate."""
    if "time" in comparison.why_not_comparable:
        sentence = f"The runs cannot be compared, because {comparison.why_not_comparable['time']}."
    else:
        [time] = [change for change in comparison.whole_run if change.figure == "seconds"]
        _, _, baseline, current, growth = _cells(time)
        worse_tasks = {change.name for change in comparison.regressions if change.name}
        sentence = (
            f"Without the packaging of modules, the run took {current}, against {baseline} in the baseline ({growth}). "
            f"{counted(len(worse_tasks), 'task') if worse_tasks else 'No task'} got slower or bigger."
        )
    yield ""
    yield sentence
    if max_percent:
        yield _failure_message(comparison, max_percent) or "No threshold was passed."


def comparison_result(comparison: Comparison, max_percent: Mapping[str, float]) -> dict[str, Any]:
    """Return the task's result, which fails if a threshold is exceeded or cannot be judged."""
    result: dict[str, Any] = {
        "changed": False,
        "run": _change_records(comparison.whole_run),
        "regressions": _change_records(comparison.regressions),
        "improvements": _change_records(comparison.improvements),
        "exceeded": _change_records(comparison.exceeding(max_percent)),
        "added": [asdict(name) for name in comparison.added],
        "removed": [asdict(name) for name in comparison.removed],
        "notes": comparison.notes,
    }
    failure = _failure_message(comparison, max_percent)
    if failure:
        result["failed"] = True
        result["msg"] = printable(failure)
    return result


def _task_section(heading: str, changes: list[Change], limit: int) -> Iterator[str]:
    task_changes = [change for change in changes if change.name is not None]
    yield ""
    if task_changes:
        yield from _change_table(heading, task_changes[:limit])
    else:
        yield f"{heading}: no task."
    if len(task_changes) > limit:
        yield f"... and {len(task_changes) - limit:,} more"


def _change_table(heading: str, changes: list[Change]) -> list[str]:
    return table([heading, *_COLUMNS_AFTER_THE_TASK], map(_cells, changes), text_columns=2)


def _cells(change: Change) -> list[str]:
    format_value = size if change.quantity == "memory" else seconds
    growth = "from 0" if change.percent is None else f"{change.percent:+,.0f}%"
    figure = _FIGURE_LABELS[change.figure]
    return [_title(change.name), figure, format_value(change.baseline), format_value(change.current), growth]


def _title(name: TaskName | None) -> str:
    if name is None:
        return "(whole run)"
    return name.label


def _change_records(changes: list[Change]) -> list[dict[str, Any]]:
    records = []
    for change in changes:
        record: dict[str, Any] = {"play": None, "role": None, "task": None}
        if change.name:
            record = asdict(change.name)
        record.update(figure=change.figure, baseline=change.baseline, current=change.current, percent=change.percent)
        records.append(record)
    return records


def _failure_message(comparison: Comparison, max_percent: Mapping[str, float]) -> str | None:
    for quantity in max_percent:
        if quantity in comparison.why_not_comparable:
            return (
                f"max_{quantity}_increase_percent cannot be judged, because {comparison.why_not_comparable[quantity]}. "
                "Compare complete runs of one playbook, in which no host newly failed, with the same meter, or leave "
                "the option out."
            )
    descriptions = []
    for change in comparison.exceeding(max_percent):
        task, figure, baseline, current, growth = _cells(change)
        descriptions.append(f"{task} ({figure} from {baseline} to {current}, {growth})")
    if descriptions:
        return f"Past the threshold: {first_few(descriptions)}"
    return None
