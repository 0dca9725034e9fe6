"""Decides which of Ansible's task objects are the same task."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .model import Task


@dataclass
class _Source:
    """One place in a file, which a play may include several times."""

    tasks: list[Task] = field(default_factory=list)
    times_run: dict[str, int] = field(default_factory=dict)  # By host.


class TaskCatalog:
    """An include is loaded anew for each `serial` batch, and under `free` for each host. Its tasks are still one."""

    def __init__(self) -> None:
        self._count = 0
        self.begin_play("")

    def begin_play(self, play: str) -> None:
        self._play = play
        self._sources: dict[object, _Source] = {}
        self._known: dict[str, tuple[_Source, int]] = {}

    def identify(self, uuid: str, host: str, label: str, describe: Callable[[], Task]) -> Task:
        """`label` is what Ansible's banner showed."""
        if uuid not in self._known:
            self._known[uuid] = self._admit(describe(), host, label)
        source, index = self._known[uuid]
        source.times_run[host] = max(source.times_run.get(host, 0), index + 1)
        task = source.tasks[index]
        if task.label != label or (len(source.times_run) > 1 and _names_its_host(task)):
            task.label = _as_written(task)
        return task

    def known(self, uuid: str) -> Task | None:
        source, index = self._known.get(uuid, (None, 0))
        return source.tasks[index] if source else None

    def _admit(self, task: Task, host: str, label: str) -> tuple[_Source, int]:
        task.label = _as_written(task) if task.no_log else label
        shown = task.name if _names_its_host(task) else task.label
        source = self._sources.setdefault((task.path or task.uuid, task.roles, shown), _Source())
        index = source.times_run.get(host, 0)
        if index == len(source.tasks):
            task.play, task.number = self._play, self._count
            self._count += 1
            source.tasks.append(task)
        return source, index


def _names_its_host(task: Task) -> bool:
    """Ansible fills in the first host for all of them, which would mislead in a recap."""
    return "inventory_hostname" in task.name


def _as_written(task: Task) -> str:
    return f"{task.role} : {task.name}" if task.role else task.name
