"""A piece of advice, and how its value is chosen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...._common.grouping import grouped
from ...model import Task
from ..workload import Job

MOST_LINES = 10  # So many source lines of one kind are replayed, those with the most time first.
GOOD_ENOUGH_SHARE = 0.9  # Of the largest saving. A more drastic change is not worth the rest.


@dataclass(frozen=True)
class Advice:
    """One change, and the wall time that the replay says it would save."""

    change: str
    saving_seconds: float
    text: str
    value: bool | int | str | None = None  # The setting to use.
    hosts: Sequence[str] = ()
    path: str | None = None
    risk: str | None = None  # What could change in the playbook's behaviour.


def quoted_with_path(name: str, path: str | None) -> str:
    """Name a task or a play, with its file and line where Ansible knows those."""
    if path is None:
        return f'"{name}"'
    return f'"{name}" ({path})'


def doublings(current: int, highest: int) -> list[int]:
    """List the values to try: twice the current one, twice that, and so on up to the highest."""
    values = []
    while current < highest:
        current = min(2 * current, highest)
        values.append(current)
    return values


def smallest_good_value(values: Sequence[int], saving_of: Callable[[int], float]) -> tuple[int, float]:
    """Return the smallest of the rising values that saves nearly as much as the last, and what it saves."""
    most_seconds = saving_of(values[-1])
    if most_seconds > 0:
        for value in values[:-1]:
            seconds = saving_of(value)
            if seconds >= GOOD_ENOUGH_SHARE * most_seconds:
                return value, seconds
    return values[-1], most_seconds


def jobs_by_line(savings: dict[Job, float]) -> Iterator[tuple[Task, list[Job]]]:
    """Yield a task for each source line at which time can be saved, with the line's jobs."""
    saving_jobs = [job for job in savings if savings[job] > 0]
    lines = list(grouped(saving_jobs, lambda job: job.result.task.path or job.result.task).values())
    lines.sort(key=lambda jobs: sum(savings[job] for job in jobs), reverse=True)
    for jobs in lines[:MOST_LINES]:
        yield jobs[0].result.task, jobs
