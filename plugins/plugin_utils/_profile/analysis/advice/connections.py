"""Advice on how Ansible reaches its hosts: pipelining and ControlPersist."""

import math
from collections.abc import Iterator

from ...._common.formatting import counted
from ...model import Profile
from ..replay import Replay
from ..workload import Job
from .model import Advice

# A command through an open connection still starts ssh and a shell.
_SHARE_OF_LOGIN_SPARED = 0.9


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
    text = (
        f"Turn on pipelining, so that modules are not uploaded as files: {', and '.join(instructions)}. "
        "With become, sudoers must not have requiretty."
    )
    yield Advice("pipelining", replay.saving_with_jobs(shorter), text, value=True, hosts=_hosts_of(shorter))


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
    yield Advice("control_persist", replay.saving_with_jobs(shorter), text, value, _hosts_of(shorter))


def _hosts_of(jobs: dict[Job, Job]) -> list[str]:
    return sorted({job.result.host for job in jobs})
