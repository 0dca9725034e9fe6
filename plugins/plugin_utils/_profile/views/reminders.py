"""Says, while a task runs long, which hosts it is still waiting for."""

from ..._common.formatting import duration, first_few
from ..._common.grouping import grouped
from ..model import AwaitedWorker, Task

_LONGEST_PAUSE_SECONDS = 300.0


class Reminders:
    """A task's first reminder comes after `interval` seconds, and the pauses between later ones double."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._next_reminder_at: dict[Task, float] = {}

    def due_lines(self, workers: list[AwaitedWorker], now: float) -> list[str]:
        """Return a line for each task whose reminder is due."""
        # A pause may have a prompt on the screen.
        awaited = [worker for worker in workers if worker.task.short_action != "pause"]

        lines = []
        next_reminder_at = {}  # A task that is no longer late drops out, and starts afresh.
        for task, task_workers in grouped(awaited, lambda worker: worker.task).items():
            waited = now - min(worker.start for worker in task_workers)
            if waited < self._interval:
                continue
            due_at = self._next_reminder_at.get(task, now)
            if now >= due_at:
                lines.append(_reminder(task, task_workers, waited))
                pause = min(waited, _LONGEST_PAUSE_SECONDS)
                due_at = now + max(self._interval, pause)
            next_reminder_at[task] = due_at
        self._next_reminder_at = next_reminder_at
        return lines


def _reminder(task: Task, workers: list[AwaitedWorker], waited: float) -> str:
    hosts = []
    for worker in workers:
        if worker.cause_of_death:
            hosts.append(f"{worker.host} (its worker was {worker.cause_of_death})")
        else:
            hosts.append(worker.host)
    return f'Still waiting for {first_few(hosts)}: "{task.label}" has run for {duration(round(waited, 1))}.'
