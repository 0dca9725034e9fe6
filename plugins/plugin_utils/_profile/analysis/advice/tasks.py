"""Advice on work that need not be done: repeated facts and variables, skips, delays and a dynamic inventory."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

from ...._common.formatting import counted
from ...._common.grouping import grouped
from ...model import Profile, Result, Task
from ..replay import Replay
from ..workload import Job
from .model import MOST_LINES, Advice, jobs_by_line, quoted_with_path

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

    risk = "A later play no longer sees the facts that an earlier one has changed."
    if profile.gathering != "explicit" and all(len(facts) == 1 for facts in gathered.values()):
        text = "Gather facts once: set gathering = smart under [defaults] in ansible.cfg."
        yield Advice("facts", replay.saving_with_jobs(repeats), text, value="smart", risk=risk)
        return
    # With `smart`, a play that asks for other facts than the first would not get them. And in place of
    # `explicit`, it would make more plays gather.
    for task, jobs in grouped(gatherings, lambda job: job.result.task).items():
        if all(job in repeats for job in jobs):
            play = quoted_with_path(task.play, task.path)
            text = f"Set gather_facts: false in the play {play}, which has those facts already."
            saving = replay.saving_with_jobs(dict.fromkeys(jobs))
            yield Advice("facts", saving, text, value=False, path=task.path, risk=f"{risk} Run alone, it has none.")


def on_retries(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Shorten the delay of `until`. Only the last delay is lost time, since the tries before it failed."""
    savings = {job: _seconds_spared_by_short_delay(job.result) for job in replay.jobs if job.result.retries}
    for task, jobs in jobs_by_line(savings):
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
    for location in largest_first[:MOST_LINES]:
        path = location.first_task.path
        text = (
            f"Hosts skip {counted(location.longest, 'task')} in a row for the same condition, starting with "
            f"{quoted_with_path(location.first_task.label, path)}. Bring them in with include_tasks, and give that the "
            "condition."
        )
        risk = "The condition is tested once, and not before each task, and --start-at-task no longer finds them."
        if location.first_task.keywords.tags:
            text += " Give it their tags too, both on itself and under its apply, or --tags will pass them by."
        text += " The other keywords of their block or import go under apply."
        if location.first_task.role:
            text += " For a whole role, use include_role with public: true."
            risk += " Earlier tasks no longer see an included role's defaults."
        saving = replay.saving_with_jobs(dict.fromkeys(location.jobs_after_first))
        yield Advice("skips", saving, text, path=path, risk=risk)


def _runs_of_skips(jobs_of_host: list[Job]) -> Iterator[list[Job]]:
    tasks_in_file = Counter(_file_of(job) for job in jobs_of_host)
    for (condition, _), jobs in groupby(jobs_of_host, _condition_and_tags):
        run = list(jobs)
        # One line that an include in a loop brings in many times cannot be skipped once.
        if condition is None or len({job.result.task.path for job in run}) < len(run):
            continue
        whole_files = {file for file, count in Counter(map(_file_of, run)).items() if count == tasks_in_file[file]}
        for may_move, part in groupby(run, partial(_may_move, whole_files)):
            if may_move and len(movable := list(part)) > 1:
                yield movable


def _condition_and_tags(job: Job) -> tuple[int | None, str | None]:
    return job.result.skip_condition, job.result.task.keywords.tags


def _may_move(whole_files: set[str], job: Job) -> bool:
    """A skipped task still registers its variable, and a handler in an include cannot be notified."""
    keywords = job.result.task.keywords
    is_read_outside = keywords.read == "elsewhere" or (keywords.read and _file_of(job) not in whole_files)
    return not (keywords.is_handler or is_read_outside)


def _file_of(job: Job) -> str:
    return (job.result.task.path or "").rpartition(":")[0]


def on_inventory(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Take out the wait for a dynamic inventory."""
    startup = profile.startup
    if startup and startup.inventory_path:
        text = (
            f"Ansible waited for the dynamic inventory {startup.inventory_path}. Turn on its cache, or save its hosts "
            "with ansible-inventory --list --yaml --output hosts.yml, and use that file until they change."
        )
        risk = "Hosts that come or go are missed until the copy is renewed."
        yield Advice("inventory", startup.inventory_seconds, text, path=startup.inventory_path, risk=risk)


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
    yield Advice("variables", saving, text, path=path, risk="A value that changes during the run is no longer seen.")
