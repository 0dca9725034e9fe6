"""Advice on work that need not be done: repeated facts and variables, loops, skips, delays and a dynamic inventory."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from statistics import mean

from ...._common.formatting import counted
from ...._common.grouping import grouped
from ...model import Profile, Result, Task
from ..replay import Replay
from ..workload import Job
from .model import Advice, quoted_with_path

_COMMAND_MODULES = ("command", "shell")
# The option `name` of these takes a list.
_PACKAGE_MODULES = ("package", "apt", "dnf", "dnf5", "yum", "zypper", "apk", "pacman", "pip", "homebrew", "snap")
_MOST_LINES = 10  # So many source lines of one kind are replayed, those with the most time first.
_SHORT_DELAY_SECONDS = 1


def on_facts(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Drop each gathering of facts that a host has had before."""
    if profile.gathering == "smart":  # It then gathers again only after the facts were cleared.
        return
    gatherings = [job for job in replay.jobs if job.result.task.keywords.gathers and job.result.status == "ok"]
    gathered: dict[str, set[str | None]] = defaultdict(set)  # By host.
    repeats: dict[Job, None] = {}
    for job in gatherings:
        facts = job.result.task.keywords.gathers
        if facts in gathered[job.result.host]:
            repeats[job] = None
        gathered[job.result.host].add(facts)

    caveat = "unless an earlier play changes facts that a later one reads."
    if profile.gathering != "explicit" and all(len(facts) == 1 for facts in gathered.values()):
        text = f"Gather facts once: set gathering = smart under [defaults] in ansible.cfg, {caveat}"
        yield Advice("facts", replay.saving_with_jobs(repeats), text, value="smart")
        return
    # With `smart`, a play that asks for other facts than the first would not get them. And in place of
    # `explicit`, it would make more plays gather.
    for task, jobs in grouped(gatherings, lambda job: job.result.task).items():
        if all(job in repeats for job in jobs):
            play = quoted_with_path(task.play, task.path)
            text = f"Set gather_facts: false in the play {play}, which has those facts already, {caveat}"
            yield Advice("facts", replay.saving_with_jobs(dict.fromkeys(jobs)), text, value=False, path=task.path)


def on_loops(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Make a loop one call, where its module allows that. The items' own work stays."""
    savings = {job: _seconds_spared_by_one_call(job.result) for job in replay.jobs if job.result.items}
    for task, jobs in _jobs_by_line(savings):
        shorter = {job: job.shortened_by(savings[job]) for job in jobs}
        item_count = max(len(job.result.items or ()) for job in jobs)
        cure = "give the whole list to its option name"
        if task.short_action in _COMMAND_MODULES:
            cure = "run the commands in one shell task"
        location = quoted_with_path(task.label, task.path)
        text = f"Turn the {item_count:,} calls of {location} into one: drop the loop, and {cure}."
        yield Advice("loop", replay.saving_with_jobs(shorter), text, path=task.path)


def _seconds_spared_by_one_call(result: Result) -> float:
    items = [item for item in result.items or () if item.status != "skipped"]
    if len(items) < 2 or result.steps is None or result.retries or result.task.keywords.delegates:
        return 0.0
    item_seconds = sum(item.end - item.start for item in items) - (result.packaging_seconds or 0.0)
    action = result.task.short_action
    call_seconds = 0.0
    if action in _COMMAND_MODULES and all(item.command_seconds is not None for item in items):
        call_seconds = (item_seconds - sum(item.command_seconds or 0.0 for item in items)) / len(items)
    elif action in _PACKAGE_MODULES:
        # An item that changed nothing shows what a call costs. Without one, only Ansible's own part is certain.
        unchanged = [item.end - item.start for item in items if item.status == "ok"]
        call_seconds = (item_seconds - result.steps.module_seconds) / len(items)
        if unchanged:
            call_seconds = min(item_seconds / len(items), mean(unchanged))
    return max(0.0, call_seconds) * (len(items) - 1)


def on_retries(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Shorten the delay of `until`. Only the last delay is lost time, since the tries before it failed."""
    savings = {job: _seconds_spared_by_short_delay(job.result) for job in replay.jobs if job.result.retries}
    for task, jobs in _jobs_by_line(savings):
        shorter = {job: job.with_less_waiting(savings[job]) for job in jobs}
        delay = min(job.result.steps.retry_delay_seconds for job in shorter if job.result.steps)
        text = (
            f"Lower delay from {delay:.0f} to {_SHORT_DELAY_SECONDS} in {quoted_with_path(task.label, task.path)}, "
            f"and multiply its retries by {delay:.0f}. The saving is uncertain, since what the task waits for may "
            "have come at any time in its last delay."
        )
        yield Advice("retries", replay.saving_with_jobs(shorter), text, _SHORT_DELAY_SECONDS, path=task.path)


def _seconds_spared_by_short_delay(result: Result) -> float:
    steps = result.steps
    if steps is None or result.status not in ("ok", "changed") or steps.retry_delay_seconds < 2 * _SHORT_DELAY_SECONDS:
        return 0.0
    seconds = steps.retried_items * (steps.retry_delay_seconds - _SHORT_DELAY_SECONDS)
    # One failed try is taken for a passing fault. Several mean a wait, which on average ends halfway through a delay.
    if result.retries > steps.retried_items:
        return seconds / 2
    return seconds


def _jobs_by_line(savings: dict[Job, float]) -> Iterator[tuple[Task, list[Job]]]:
    """Yield a task for each source line at which time can be saved, with the line's jobs."""
    saving_jobs = [job for job in savings if savings[job] > 0]
    lines = list(grouped(saving_jobs, lambda job: job.result.task.path or job.result.task).values())
    lines.sort(key=lambda jobs: sum(savings[job] for job in jobs), reverse=True)
    for jobs in lines[:_MOST_LINES]:
        yield jobs[0].result.task, jobs


@dataclass
class _SkippedRuns:
    """Tasks in a row that hosts skipped for one condition, all starting at the same source line."""

    first_task: Task
    longest: int = 0
    jobs_after_first: list[Job] = field(default_factory=list)


def on_skips(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Put tasks that share a condition behind one include, which a host then skips in place of them all."""
    locations: dict[str | None, _SkippedRuns] = {}
    for jobs in grouped(replay.jobs, lambda job: (job.result.host, job.result.batch)).values():
        for run in _runs_of_skips(jobs):
            task = run[0].result.task
            location = locations.setdefault(task.path, _SkippedRuns(task))
            location.longest = max(location.longest, len(run))
            location.jobs_after_first += run[1:]
    largest_first = sorted(locations.values(), key=lambda location: len(location.jobs_after_first), reverse=True)
    for location in largest_first[:_MOST_LINES]:
        path = location.first_task.path
        text = (
            f"Hosts skip {counted(location.longest, 'task')} in a row for the same condition, starting with "
            f"{quoted_with_path(location.first_task.label, path)}. Move them to a file, and bring that in with "
            "include_tasks and the condition, or use include_role. A block or an import is skipped task by task."
        )
        yield Advice("skips", replay.saving_with_jobs(dict.fromkeys(location.jobs_after_first)), text, path=path)


def _runs_of_skips(jobs_of_host: list[Job]) -> Iterator[list[Job]]:
    for condition, jobs in groupby(jobs_of_host, lambda job: job.result.skip_condition):
        run = list(jobs)
        # One line that an include in a loop brings in many times cannot be skipped once.
        if condition is not None and len({job.result.task.path for job in run}) == len(run) > 1:
            yield run


def on_inventory(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Take out the wait for a dynamic inventory."""
    startup = profile.startup
    if startup and startup.inventory_path:
        text = (
            f"Ansible waited for the dynamic inventory {startup.inventory_path}. Turn on its cache, or save its hosts "
            "with ansible-inventory --list --yaml --output hosts.yml, and use that file until they change."
        )
        yield Advice("inventory", startup.inventory_seconds, text, path=startup.inventory_path)


def on_variables(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Take out the time in which a vars plugin worked out an answer that it had given before."""
    seconds_by_plugin = profile.repeated_seconds_by_vars_plugin
    all_seconds = sum(seconds_by_plugin.values())
    if not all_seconds:
        return
    path = max(seconds_by_plugin, key=lambda path: seconds_by_plugin[path])
    share = seconds_by_plugin[path] / all_seconds
    quicker = {}
    for job in replay.jobs:
        variables = job.result.variables
        if variables and variables.repeated_seconds:
            seconds_left = max(0.0, job.variables_seconds - share * variables.repeated_seconds)
            quicker[job] = replace(job, variables_seconds=seconds_left)
    saving = replay.saving_with_jobs(quicker)
    if profile.closing_variables:
        saving += share * profile.closing_variables.repeated_seconds
    text = (
        f"Make the vars plugin {path} keep its answers, by path and entities, in a dictionary outside its class. "
        "Ansible asks it the same again for every task on every host."
    )
    yield Advice("variables", saving, text, path=path)
