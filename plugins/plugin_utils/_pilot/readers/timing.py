"""Gives a session's pilots and tasks the times from its profiles."""

from ..._common.formatting import counted
from ..model import Pilot, Session, Task, final_state_time, in_time_order, last_state, time_of_leaving
from .logins import without_logins
from .profiles import History, Profiles

_SKIPPED_LINES = {"cut_off": "cut-off last line", "malformed": "unreadable line"}


def add_times(session: Session, profiles: Profiles) -> None:
    """Time every pilot and task that the profiles name, and note the lines that were skipped."""
    timed_with_launch = _add_histories(session, profiles)
    for pilot_id, last_time in profiles.last_time_of_pilot.items():
        if pilot_id:
            session.pilots.setdefault(pilot_id, Pilot(pilot_id)).last_seen = last_time
    session.cover(profiles.first_time, *profiles.last_time_of_pilot.values())

    for reason, count in profiles.skipped.items():
        note = f"Skipped {counted(count, _SKIPPED_LINES[reason])}. The first is {profiles.first_skipped[reason]}."
        session.skip(reason, count, note)
    if timed_with_launch:
        session.notes.append(
            f"The run time of {counted(timed_with_launch, 'task')} includes the launch, "
            "for lack of the task's own profile."
        )


def _add_histories(session: Session, profiles: Profiles) -> int:
    """Returns the number of tasks for which the executor's times had to stand in for the program's."""
    has_task_profiles = bool(profiles.ids_with("script_started") or profiles.ids_with("started"))
    timed_with_launch = 0
    for uid, history in profiles.histories.items():
        history.states = in_time_order(history.states)
        if uid not in session.tasks:
            uid = without_logins(uid)
        if uid not in session.tasks and uid not in session.pilots:
            if _is_task(uid, history):
                session.tasks[uid] = Task(uid)
            elif _is_pilot(uid, history):
                session.pilots[uid] = Pilot(uid)

        if uid in session.tasks:
            _time_task(session.tasks[uid], history)
            timed_with_launch += _time_run(session.tasks[uid], history, has_task_profiles)
        elif uid in session.pilots:
            _time_pilot(session.pilots[uid], history)
    return timed_with_launch


def _is_task(uid: str, history: History) -> bool:
    if "started" in history.milestones or "scheduled" in history.milestones:
        return True
    if _has_state(history, "TMGR_", "UMGR_", "AGENT_"):
        return True
    return uid.startswith(("task.", "unit.")) and ("NEW" in history.states or bool(history.milestones))


def _is_pilot(uid: str, history: History) -> bool:
    return "bootstrap_started" in history.milestones or uid.startswith("pilot.") or _has_state(history, "PMGR_")


def _has_state(history: History, *prefixes: str) -> bool:
    return any(state.startswith(prefixes) for state in history.states)


def _time_pilot(pilot: Pilot, history: History) -> None:
    milestones, states = history.milestones, history.states
    pilot.states = states or pilot.states
    pilot.state = last_state(pilot.state, states)
    pilot.submitted = states.get("NEW", pilot.submitted)
    pilot.active = states.get("PMGR_ACTIVE", pilot.active)
    pilot.started = milestones.get("bootstrap_started", pilot.active)
    pilot.stopped = milestones.get("bootstrap_stopped") or final_state_time(states) or pilot.stopped


def _time_task(task: Task, history: History) -> None:
    milestones, states = history.milestones, history.states
    task.pilot = task.pilot or history.pilot
    task.states = states or task.states
    task.state = last_state(task.state, states)
    task.submitted = states.get("NEW", task.submitted)
    task.scheduled = milestones.get("scheduled") or states.get("AGENT_EXECUTING_PENDING") or task.scheduled
    task.released = milestones.get("released")


def _time_run(task: Task, history: History, has_task_profiles: bool) -> bool:
    """Set when the task's program ran. Returns whether the executor's times had to stand in for the program's."""
    milestones, states = history.milestones, history.states
    seen_gone = milestones.get("reaped") or states.get("AGENT_STAGING_OUTPUT_PENDING") or final_state_time(states)
    if "started" in milestones:
        task.started = milestones["started"]
        task.stopped = history.stopped or seen_gone
        return False

    spawned = milestones.get("spawned") or states.get("AGENT_EXECUTING")
    # A script that began without reaching its program failed in pre_exec, or is still there.
    lacks_own_profile = "script_started" not in milestones and ("reaped" in milestones or not has_task_profiles)
    if spawned and (task.state == "DONE" or lacks_own_profile):
        task.started = spawned
        task.stopped = seen_gone or time_of_leaving(states, "AGENT_EXECUTING")
        return True
    return False
