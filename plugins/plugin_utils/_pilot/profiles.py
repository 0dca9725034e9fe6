"""The rows of *.prof files, reduced to the times that matter for each pilot and task."""

import codecs
import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from .._errors import InsightError
from .model import EARLIEST, LATEST, MAX_TASKS

BLOCK_BYTES = 2**20
MAX_LINE_BYTES = 8 * 2**20
_HEADER = b"time,event,comp,thread,uid,state,msg"
# The names of three generations of RADICAL-Pilot, as marks. Marks are in lower case, and states in upper.
MARKS = {
    b"bootstrap_0_start": "boot",
    b"bootstrap_0_stop": "exit",
    b"session_start": "session",
    b"schedule_ok": "scheduled",
    b"task_run_start": "spawned",
    **dict.fromkeys((b"launch_start", b"cu_start"), "script"),
    **dict.fromkeys((b"rank_start", b"task_exec_start", b"cu_exec_start"), "started"),
    **dict.fromkeys((b"rank_stop", b"task_exec_stop", b"cu_exec_stop"), "stopped"),
    b"task_run_stop": "reaped",
    b"unschedule_stop": "released",
}
_ON_THE_PILOT = frozenset(("scheduled", "started", "AGENT_STAGING_INPUT", "AGENT_EXECUTING"))


class Profiles:
    """`times` has the first time of each state and mark of each id, except that `stopped` is its last rank's."""

    def __init__(self) -> None:
        self.times: defaultdict[bytes, dict[str, float]] = defaultdict(dict)
        self.running_ranks: defaultdict[bytes, int] = defaultdict(int)
        self.pilot_of: dict[bytes, str] = {}
        self.first = LATEST
        self.last_of: dict[str | None, float] = {}
        self.rows = 0
        self.skipped: Counter[str] = Counter()
        self.first_skipped: dict[str, str] = {}
        self._states: dict[bytes, str] = {}

    def read(self, path: str, pilot: str | None) -> None:
        """`pilot` is the one in whose folder the file lies."""
        before = 0
        for lines, is_whole in _blocks_of_lines(path):
            for index in self._take(lines, pilot):
                line = lines[index].strip()
                if before + index == 0 and line.startswith(b"#time,") and line[1:] != _HEADER:
                    raise InsightError(
                        f"{path}, line 1: its columns are not {_HEADER.decode()}, as in profiles since "
                        "RADICAL-Pilot 0.47. Give this session's JSON dump instead."
                    )
                if line and not line.startswith(b"#") and line != _HEADER:
                    reason = "malformed" if is_whole else "cut_off"
                    self.skipped[reason] += 1
                    self.first_skipped.setdefault(reason, f"{path}, line {before + index + 1}")
            before += len(lines)
            if len(self.times) > MAX_TASKS:
                raise InsightError(f"{path}: the session has more tasks than the limit of {MAX_TASKS:,}. Split it.")

    def _take(self, lines: list[bytes], pilot: str | None) -> list[int]:
        """Returns the places of the lines that are not rows. This loop runs 40 times for each task."""
        times, states, mark_of, others = self.times, self._states, MARKS.get, []
        first, last = self.first, self.last_of.get(pilot, EARLIEST)
        for index, line in enumerate(lines):
            try:
                stamp, event, _, _, uid, state, _ = line.split(b",", 6)
                time = float(stamp)
            except ValueError:
                others.append(index)
                continue
            if not first <= time <= last:
                if not EARLIEST < time < LATEST:
                    others.append(index)
                    continue
                if time < first:
                    first = time
                if time > last:
                    last = time
            if event == b"advance":
                name = states.get(state) or states.setdefault(state, state.decode(errors="replace").upper())
            elif not (name := mark_of(event, "")):
                continue
            own = times[uid]
            if name == "stopped":
                self.running_ranks[uid] -= 1
                own[name] = max(time, own.get(name, time))
            elif time < own.get(name, LATEST):
                own[name] = time
            if name in _ON_THE_PILOT:
                if name == "started":
                    self.running_ranks[uid] += 1
                if pilot:
                    self.pilot_of[uid] = pilot
        self.rows += len(lines) - len(others)
        self.first = first
        if last > EARLIEST:
            self.last_of[pilot] = last
        return others


def _blocks_of_lines(path: str) -> Iterator[tuple[list[bytes], bool]]:
    """With each block, whether its lines were ended. A session has a file for each task, so this avoids open()."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        rest, block = b"", os.read(descriptor, 2**14).removeprefix(codecs.BOM_UTF8)
        if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InsightError(f"{path}: it was saved as UTF-16. Copy the original, or save it as UTF-8.")
        while block:
            lines = (rest + block).splitlines()
            rest = b"" if block.endswith(b"\n") else lines.pop() + (b"\r" if block.endswith(b"\r") else b"")
            if len(rest) > MAX_LINE_BYTES:
                raise InsightError(
                    f"{path}: a line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Move the file away."
                )
            yield lines, True
            block = os.read(descriptor, BLOCK_BYTES if len(block) >= 2**13 else 2**14)
        if rest:
            yield [rest], False
    finally:
        os.close(descriptor)
