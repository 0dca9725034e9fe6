"""Advice on loops, in which Ansible starts a module anew for each item."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean

from ...._common.grouping import grouped
from ...model import Profile, Result, Task
from ..replay import Replay
from .model import Advice, jobs_by_line, quoted_with_path


@dataclass(frozen=True)
class _Form:
    """A way to do a loop's work in fewer calls."""

    cure: str
    risk: str | None = None
    calls: int = 1
    keeps_changing_items: bool = False  # Only the items that had nothing to do are spared.


_COMMAND_MODULES = ("command", "shell")
# The option `name` of these takes a list.
_PACKAGE_MODULES = ("package", "apt", "dnf", "dnf5", "yum", "zypper", "apk", "pacman", "pip", "homebrew", "snap")
_ONE_SCRIPT = _Form(
    "drop the loop, and run the commands in one shell task, with each item quoted and || failed=1 after each command, "
    "and exit ${failed:-0} at the end",
    "The task has one result, and its changed_when and failed_when no longer judge each command.",
)
_ONE_LIST = _Form("drop the loop, and give the whole list to its option name", "One unknown package fails them all.")
_LIST_FOR_EACH_STATE = _Form(
    "loop over the states, and give each call the list of the packages that have that state",
    "Packages are no longer installed and removed in the order of the list.",
    calls=2,
)
_ONE_FIND = _Form(
    "ask find once for all paths, with file_type: any and hidden: true",
    "The tasks that read the results must read find's files in their place. Those come in another order, without the "
    "paths that do not exist, and without some figures, such as a link's target.",
)


def _look_first(how: str, what: str) -> _Form:
    cure = f"{how}, and keep the loop only for the {what} that differ"
    return _Form(cure, "A difference that your comparison leaves out is no longer put right.", 1, True)


_BY_CHECKSUM = _look_first("ask find once for the files' checksums, owners and modes", "files")
_BY_CONTENT = _look_first("read the file once with slurp", "lines")
_FORMS = {
    "file": _look_first("ask find once for the paths' types, owners and modes", "paths"),
    "user": _look_first("read all accounts with one getent", "accounts"),
    "group": _look_first("read all groups with one getent", "groups"),
    "template": _BY_CHECKSUM,
    "copy": _BY_CHECKSUM,
    "sysctl": _Form(
        "write all settings to one file in /etc/sysctl.d with template, and notify a handler that runs sysctl --system",
        "A value that somebody changed in the running kernel is put back only when the file changes.",
    ),
}
_LINE_EDITORS = ("lineinfile", "replace", "ini_file")


def on_loops(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Do a loop's work in fewer calls, where that keeps what it does. The items' own work stays."""
    forms = {job: form for job in replay.jobs if job.result.items and (form := _form_for(job.result.task))}
    savings = {job: _seconds_spared(job.result, form) for job, form in forms.items()}
    # Loops that have the same cure are one change, since together they may matter where none does alone.
    lines = list(jobs_by_line(savings))
    for alike in grouped(
        lines, lambda line: form if (form := forms[line[1][0]]).keeps_changing_items else line[0]
    ).values():
        tasks, jobs = [task for task, _ in alike], [job for _, jobs in alike for job in jobs]
        form = forms[jobs[0]]
        calls = sum(max(len(job.result.items or ()) for job in jobs) for _, jobs in alike)
        places = ", and ".join(quoted_with_path(task.label, task.path) for task in tasks)
        text = f"Spare most of the {calls:,} calls of {places}: {form.cure}."
        if any("when" in task.keywords.by_item for task in tasks) and not form.keeps_changing_items:
            text += " Filter the list by the task's condition."
        saving = replay.saving_with_jobs({job: job.shortened_by(savings[job]) for job in jobs})
        yield Advice("loop", saving, text, path=tasks[0].path, risk=form.risk)


def _form_for(task: Task) -> _Form | None:
    action, keywords = task.short_action, task.keywords
    by_item = set(keywords.by_item) - {"when"}
    if keywords.delegates or "pace" in by_item:
        return None
    if action == "stat":
        return _ONE_FIND if by_item <= {"path", "dest", "name"} else None
    if keywords.items_are_read:
        return None
    if action in _COMMAND_MODULES:
        return _ONE_SCRIPT if by_item <= {"command"} else None
    if action in _PACKAGE_MODULES:
        by_item -= {"name", "pkg"}
        return _LIST_FOR_EACH_STATE if by_item == {"state"} else None if by_item else _ONE_LIST
    if action in _LINE_EDITORS:
        return None if by_item & {"path", "dest", "name", "vars"} else _BY_CONTENT
    return _FORMS.get(action)


def _seconds_spared(result: Result, form: _Form) -> float:
    items = [item for item in result.items or () if item.status != "skipped"]
    if len(items) < 2 or result.steps is None or result.retries:
        return 0.0
    item_seconds = sum(item.end - item.start for item in items) - (result.packaging_seconds or 0.0)
    call_seconds = item_seconds / len(items)
    unchanged = [item.end - item.start for item in items if item.status == "ok"]
    if form is _ONE_SCRIPT:
        if any(item.command_seconds is None for item in items):
            return 0.0
        call_seconds -= sum(item.command_seconds or 0.0 for item in items) / len(items)
    elif unchanged:  # Such an item shows what a call costs.
        call_seconds = min(call_seconds, mean(unchanged))
    elif result.task.short_action in _PACKAGE_MODULES:  # Only Ansible's own part is certain.
        call_seconds -= result.steps.module_seconds / len(items)
    spared = len(unchanged if form.keeps_changing_items else items) - form.calls
    return max(0.0, call_seconds) * max(0, spared)
