"""Gives a session's pilots and tasks the times from its profiles."""

from ..._common.formatting import counted
from ..model import Pilot, Session, Task, ended, last_state, time_after
from .logins import without_logins
from .profiles import Profiles

_SKIPPED = {"cut_off": "cut-off last line", "malformed": "unreadable line"}


def add_times(session: Session, profiles: Profiles) -> None:
    histories, account = profiles
    has_scripts = bool(histories.having("script") or histories.having("started"))
    with_launch = 0
    for uid, pilot, marks, states in histories.each():
        name = uid if uid in session.tasks else without_logins(uid)
        if name in session.tasks or (name not in session.pilots and _is_task(name, marks, states)):
            task = session.tasks.get(name) or session.tasks.setdefault(name, Task(name))
            task.pilot = task.pilot or pilot
            with_launch += _time_task(task, marks, states, has_scripts)
        elif name in session.pilots or "boot" in marks or name.startswith("pilot.") or _has(states, "PMGR_"):
            _time_pilot(session.pilots.setdefault(name, Pilot(name)), marks, states)
    for folder, last in account.last_of.items():
        if folder:
            session.pilots.setdefault(folder, Pilot(folder)).last_seen = last
    session.cover(account.first, *account.last_of.values())
    for reason, count in account.skipped.items():
        note = f"Skipped {counted(count, _SKIPPED[reason])}. The first is {account.first_skipped[reason]}."
        session.skip(reason, count, note)
    if with_launch:
        session.notes.append(
            f"The run time of {counted(with_launch, 'task')} includes the launch, for lack of the task's own profile."
        )


def _is_task(name: str, marks: dict[str, float], states: dict[str, float]) -> bool:
    if "started" in marks or "scheduled" in marks or _has(states, "TMGR_", "UMGR_", "AGENT_"):
        return True
    return name.startswith(("task.", "unit.")) and ("NEW" in states or bool(marks))


def _has(states: dict[str, float], *prefixes: str) -> bool:
    return any(state.startswith(prefixes) for state in states)


def _time_pilot(pilot: Pilot, marks: dict[str, float], states: dict[str, float]) -> None:
    pilot.states = states or pilot.states
    pilot.state = last_state(pilot.state, states)
    pilot.submitted = states.get("NEW", pilot.submitted)
    pilot.active = states.get("PMGR_ACTIVE", pilot.active)
    pilot.started = marks.get("boot", pilot.active)
    pilot.stopped = marks.get("exit") or ended(states) or pilot.stopped


def _time_task(task: Task, marks: dict[str, float], states: dict[str, float], has_scripts: bool) -> bool:
    """Returns whether the executor's times had to stand in for the program's."""
    task.states = states or task.states
    task.state = last_state(task.state, states)
    task.submitted = states.get("NEW", task.submitted)
    task.scheduled = marks.get("scheduled") or states.get("AGENT_EXECUTING_PENDING") or task.scheduled
    task.released = marks.get("released")
    gone = marks.get("reaped") or states.get("AGENT_STAGING_OUTPUT_PENDING") or ended(states)
    if "started" in marks:
        task.started, task.stopped = marks["started"], marks.get("stopped") or gone
        return False
    # A script that began without reaching its program failed in pre_exec, or is still there.
    spawned = marks.get("spawned") or states.get("AGENT_EXECUTING")
    if spawned and (task.state == "DONE" or ("script" not in marks and ("reaped" in marks or not has_scripts))):
        task.started, task.stopped = spawned, gone or time_after(states, "AGENT_EXECUTING")
        return True
    return False
