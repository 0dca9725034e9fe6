"""Advice on how Ansible reaches its hosts, and on those that take much longer than others for the same work."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from statistics import median_low

from ...._common.formatting import counted, duration, first_few
from ...._common.grouping import grouped
from ...model import Profile
from ..replay import Replay
from ..workload import Job
from .model import GOOD_ENOUGH_SHARE, Advice, quoted_with_path

# A command through an open connection still starts ssh and a shell.
_SHARE_OF_LOGIN_SPARED = 0.9
# A host is slow in a task if it takes this many times as long as the median host, and this much longer.
_SLOW_FACTOR = 1.25
_SLOW_SECONDS = 0.5
# Any host is slow now and then. One that needs fixing loses this many times as much as the median host.
_STANDS_OUT_FACTOR = 3


def on_pipelining(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Take out the uploads of modules and their ssh housekeeping, where pipelining is off and possible."""
    shorter: dict[Job, Job] = {}
    settings = set()
    for job in replay.jobs:
        steps = job.result.steps
        if steps and steps.pipelining_seconds:
            shorter[job] = job.shortened_by(steps.pipelining_seconds)
            settings.add(steps.pipelining_setting)
    instructions = []
    if None in settings:
        instructions.append("set pipelining = true in ansible.cfg, under [connection] or where it is now false")
    for setting in sorted(filter(None, settings)):
        instructions.append(f"set {setting} to true where it is now false")
    text = f"Turn on pipelining, so that modules are not uploaded as files: {', and '.join(instructions)}."
    risk = "Tasks with become fail on a host whose sudoers has requiretty."
    yield Advice("pipelining", replay.saving_with_jobs(shorter), text, True, _hosts_of(shorter), risk=risk)


def on_control_persist(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Take out the logins that a shared connection would spare, had it been there or lasted long enough."""
    shorter: dict[Job, Job] = {}
    last_used_at: dict[str, float] = {}  # By host.
    longest_pause = 0.0
    logins = 0
    for job in replay.jobs:
        result = job.result
        steps = result.steps
        if steps is None or not steps.ssh_runs or result.status == "unreachable":
            continue
        target = result.delegated_to or result.host
        is_first = target not in last_used_at
        pause = result.start - last_used_at.get(target, result.start)
        last_used_at[target] = result.end
        # Any other login follows a reboot or a change of user, or is the first.
        if steps.logins and steps.persist_seconds is not None and pause >= steps.persist_seconds:
            spared = steps.logins - is_first
            if steps.persist_seconds:
                spared = 1
            shorter[job] = job.shortened_by(_SHARE_OF_LOGIN_SPARED * steps.login_seconds * spared / steps.logins)
            longest_pause = max(longest_pause, pause)
            logins += spared
    minutes = max(1, math.ceil(2 * longest_pause / 60))
    value = f"-o ControlMaster=auto -o ControlPersist={minutes}m"
    text = (
        f"Keep ssh connections open, which spares {counted(logins, 'login')}: put {value} in ssh_args, in place of any "
        "Control options. It is set under [ssh_connection] in ansible.cfg, by ANSIBLE_SSH_ARGS or by ansible_ssh_args."
    )
    risk = "A change to the login user's groups or limits shows only after meta: reset_connection."
    yield Advice("control_persist", replay.saving_with_jobs(shorter), text, value, _hosts_of(shorter), risk=risk)


def _hosts_of(jobs: dict[Job, Job]) -> list[str]:
    return sorted({job.result.host for job in jobs})


def on_slow_hosts(profile: Profile, replay: Replay) -> Iterator[Advice]:
    """Give the slowest hosts the median host's times."""
    # Under Mitogen a host may only have queued in Mitogen's own process.
    mitogen_plays = {play.number for play in profile.plays if play.uses_mitogen}
    excess = _excess_seconds([job for job in replay.jobs if job.result.task.play_number not in mitogen_plays])
    jobs_by_host = grouped(excess, lambda job: job.result.host)
    slowest_first = _slow_hosts(replay.jobs, excess)
    if not slowest_first:
        return

    def saving_of(host_count: int) -> float:
        fixed = {}
        for host in slowest_first[:host_count]:
            for job in jobs_by_host[host]:
                fixed[job] = job.shortened_by(excess[job])
        return replay.saving_with_jobs(fixed)

    good_enough = GOOD_ENOUGH_SHARE * saving_of(len(slowest_first))
    host_count = bisect_left(range(len(slowest_first)), good_enough, lo=1, key=saving_of)
    hosts = slowest_first[:host_count]
    worst = max(jobs_by_host[hosts[0]], key=lambda job: excess[job])
    task = worst.result.task
    seconds = worst.result.own_seconds
    text = (
        f"Fix {first_few(hosts)}, or leave the slow hosts out with --limit. "
        f"In {quoted_with_path(task.label, task.path)}, {hosts[0]} took {duration(seconds)} "
        f"and the median host {duration(seconds - excess[worst])}."
    )
    risk = "A host that is left out gets none of the playbook's changes."
    yield Advice("hosts", saving_of(host_count), text, hosts=hosts, path=task.path, risk=risk)


def _slow_hosts(jobs: list[Job], excess: dict[Job, float]) -> list[str]:
    """List the hosts that stand out over the whole run, slowest first. Those are at most half of all."""
    seconds_by_host = dict.fromkeys((job.result.host for job in jobs), 0.0)
    for job, seconds in excess.items():
        seconds_by_host[job.result.host] += seconds
    usual_seconds = median_low(seconds_by_host.values() or [0.0])
    slow = [host for host, seconds in seconds_by_host.items() if seconds > _STANDS_OUT_FACTOR * usual_seconds]
    return sorted(slow, key=lambda host: seconds_by_host[host], reverse=True)


def _excess_seconds(jobs: list[Job]) -> dict[Job, float]:
    """Return how much longer than the median each slow job took."""
    excess = {}
    own_jobs = [job for job in jobs if job.result.status != "skipped" and not job.result.task.keywords.delegates]
    for task_jobs in grouped(own_jobs, lambda job: job.result.task).values():
        for same_work in grouped(task_jobs, _work_done).values():
            peers = same_work
            if same_work[0].result.status == "unreachable":  # The wait for its timeout is no work at all.
                peers = task_jobs
            median_seconds = median_low(job.result.own_seconds for job in peers)
            for job in same_work:
                seconds = job.result.own_seconds
                if seconds > max(_SLOW_FACTOR * median_seconds, median_seconds + _SLOW_SECONDS):
                    excess[job] = seconds - median_seconds
    return excess


def _work_done(job: Job) -> tuple[str, int]:
    """Describe how much a host did. One that changed something or had more items is not slow for that."""
    result = job.result
    return result.status, sum(item.status != "skipped" for item in result.items or ())
