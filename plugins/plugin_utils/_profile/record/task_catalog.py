"""Decides which of Ansible's task objects are the same task.

Ansible loads an include anew for each `serial` batch, and under `free` for each host. Its tasks are still one.
But if one host includes a file twice, those are different tasks.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..model import Play, Task


@dataclass
class _Location:
    """One location in a file, with a task for each time that a play includes it."""

    tasks: list[Task] = field(default_factory=list)
    visits_by_host: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class _Visit:
    """The first, second or a later time that hosts come to a location."""

    location: _Location
    index: int

    @property
    def task(self) -> Task:
        return self.location.tasks[self.index]


class TaskCatalog:
    """Numbers the tasks of a run, and finds them by Ansible's uuids."""

    def __init__(self) -> None:
        self._task_count = 0
        self.play = Play()
        self._locations: dict[object, _Location] = {}
        self._visits_by_uuid: dict[str, _Visit] = {}

    def begin_play(self, play: Play) -> None:
        """Forget the last play's tasks, since no task belongs to two plays."""
        self.play = play
        self._locations = {}
        self._visits_by_uuid = {}

    def identify(self, uuid: str, host: str, describe: Callable[[], Task]) -> Task:
        """Return the task that a host is starting."""
        if uuid not in self._visits_by_uuid:
            self._visits_by_uuid[uuid] = self._add(describe(), host)
        visit = self._visits_by_uuid[uuid]
        visits_by_host = visit.location.visits_by_host
        visits_by_host[host] = max(visits_by_host.get(host, 0), visit.index + 1)
        return visit.task

    def find(self, uuid: str) -> Task | None:
        """Return the task with that uuid, if a host has started it in this play."""
        visit = self._visits_by_uuid.get(uuid)
        if visit is None:
            return None
        return visit.task

    def _add(self, task: Task, host: str) -> _Visit:
        location_key = (task.path or task.uuid, task.roles, task.name)
        location = self._locations.setdefault(location_key, _Location())
        earlier_visits = location.visits_by_host.get(host, 0)
        if earlier_visits == len(location.tasks):  # No other host has come here this often.
            task.play = self.play.name
            task.play_number = self.play.number
            task.number = self._task_count
            self._task_count += 1
            location.tasks.append(task)
        return _Visit(location, earlier_visits)
