"""Reads *.prof files into the history of each pilot and task, and gives a session those times."""

import csv
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

from ..._common.errors import InsightError
from ..._common.formatting import counted
from ..._common.text import open_text
from ..model import (
    EARLIEST,
    LATEST,
    MAX_TASKS,
    Pilot,
    Session,
    Task,
    final_state_time,
    in_time_order,
    last_state,
    time_of_leaving,
)
from .values import without_logins

MAX_LINE_CHARACTERS = 8 * 2**20
_HEADER = "time,event,comp,thread,uid,state,msg"
_COLUMNS = 7
# The start of a row that a spreadsheet saved with quotes or another separator.
_RESAVED_ROW = re.compile(r'("?)[1-3]\d{9}(?:[.,]\d+)?\1(?P<separator>[;\t|]|(?<="),)')
_AS_PLAIN_COMMAS = str.maketrans(";\t|", ",,,", '"')

# A milestone is an event that matters, under one name for all three generations of RADICAL-Pilot.
_MILESTONE_OF_EVENT = {
    "bootstrap_0_start": "bootstrap_started",
    "bootstrap_0_stop": "bootstrap_stopped",
    "session_start": "session_started",
    "schedule_ok": "scheduled",
    "task_run_start": "spawned",
    "launch_start": "script_started",
    "cu_start": "script_started",
    "rank_start": "started",
    "task_exec_start": "started",
    "cu_exec_start": "started",
    "rank_stop": "stopped",
    "task_exec_stop": "stopped",
    "cu_exec_stop": "stopped",
    "task_run_stop": "reaped",
    "unschedule_stop": "released",
}
# These show that a task came to the pilot in whose folder they were logged.
_ON_THE_PILOT = {"scheduled", "started", "AGENT_STAGING_INPUT", "AGENT_EXECUTING"}
_SKIPPED_LINES = {"cut_off": "cut-off last line", "malformed": "unreadable line"}


@dataclass(slots=True)
class History:
    """When one pilot or task first reached each milestone and state. `stopped` is the time of its last rank."""

    pilot: str | None = None
    milestones: dict[str, float] = field(default_factory=dict)
    states: dict[str, float] = field(default_factory=dict)
    running_ranks: int = 0

    def add_state(self, state: str, time: float) -> None:
        """Record a state. It may be logged twice, and the earlier time counts."""
        if time < self.states.get(state, LATEST):
            self.states.pop(state, None)  # States of one instant stay in the order in which they were logged.
            self.states[state] = time

    def add_milestone(self, milestone: str, time: float) -> None:
        """Record a milestone. Each rank of a task logs its own start and stop."""
        known_time = self.milestones.get(milestone, time)
        if milestone == "stopped":
            self.running_ranks -= 1
            self.milestones[milestone] = max(time, known_time)
            return
        if milestone == "started":
            self.running_ranks += 1
        self.milestones[milestone] = min(time, known_time)

    @property
    def stopped(self) -> float | None:
        """Return when the last rank stopped, or None while one is still running."""
        if self.running_ranks > 0:
            return None
        return self.milestones.get("stopped")


class Profiles:
    """What the profiles that were read so far hold."""

    def __init__(self, encoding: str | None = None) -> None:
        self._encoding = encoding
        self.histories: defaultdict[str, History] = defaultdict(History)
        self.row_count = 0
        self.first_time = LATEST
        self.last_time_of_pilot: dict[str | None, float] = {}  # None stands for the files in no pilot's folder.
        self.skipped: Counter[str] = Counter()
        self.first_skipped: dict[str, str] = {}

    def read(self, path: str, pilot: str | None) -> None:
        """Add one file. `pilot` is the one in whose folder it lies."""
        times = []
        with open_text(path, self._encoding) as file:
            lines = iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), "")
            for line_number, line in enumerate(lines, 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InsightError(
                        f"{path}: a line is longer than the limit of {MAX_LINE_CHARACTERS >> 20} MiB. "
                        "Move the file away."
                    )
                time = self._add_row(line.split(","), pilot) or self._add_row(_resaved_cells(line), pilot)
                if time:
                    times.append(time)
                else:
                    self._skip(line, path, line_number)
        if times:
            self.row_count += len(times)
            self.first_time = min(self.first_time, min(times))
            self.last_time_of_pilot[pilot] = max(self.last_time_of_pilot.get(pilot, EARLIEST), max(times))
        if len(self.histories) > MAX_TASKS:
            raise InsightError(f"{path}: the session has more tasks than the limit of {MAX_TASKS:,}. Split it.")

    def ids_with(self, milestone: str) -> set[str]:
        """Return the ids of all that reached this milestone."""
        return {uid for uid, history in self.histories.items() if milestone in history.milestones}

    def _add_row(self, cells: list[str], pilot: str | None) -> float | None:
        """Add a row and return its time, or None if the cells are not a row. RADICAL-Pilot quotes no cell."""
        if len(cells) < _COLUMNS:
            return None
        try:
            time = float(cells[0])
        except ValueError:
            return None
        if not EARLIEST < time < LATEST:
            return None

        event, uid, state = cells[1].strip(), cells[4].strip(), cells[5].strip()
        if not event:
            return None
        if event == "advance":
            reached = sys.intern(state.upper())
            self.histories[uid].add_state(reached, time)
        elif event in _MILESTONE_OF_EVENT:
            reached = _MILESTONE_OF_EVENT[event]
            self.histories[uid].add_milestone(reached, time)
        else:
            return time
        if pilot and reached in _ON_THE_PILOT:
            self.histories[uid].pilot = pilot
        return time

    def _skip(self, line: str, path: str, line_number: int) -> None:
        """Count a line that is no row, unless it is blank, a header or a comment."""
        text = line.strip().translate(_AS_PLAIN_COMMAS).replace(" ", "").rstrip(",")
        if not text or text.removeprefix("#") == _HEADER:
            return
        if line_number == 1 and text.startswith("#time,"):
            raise InsightError(
                f"{path}, line 1: its columns are not {_HEADER}, as in profiles since "
                "RADICAL-Pilot 0.47. Give this session's JSON dump instead."
            )
        if text.startswith("#"):
            return
        reason = "malformed" if line.endswith("\n") else "cut_off"
        self.skipped[reason] += 1
        self.first_skipped.setdefault(reason, f"{path}, line {line_number}")


def _resaved_cells(line: str) -> list[str]:
    """Return the cells of a row that a spreadsheet saved, and none for any other line."""
    resaved = _RESAVED_ROW.match(line)
    if not resaved:
        return []
    try:
        time, *other_cells = next(csv.reader([line], delimiter=resaved["separator"], skipinitialspace=True))
    except csv.Error:
        return []
    return [time.replace(",", "."), *other_cells]  # The time may have a decimal comma.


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
