"""The rows of profiles that matter, reduced to the times of each pilot and task."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from ..analysis.steps import Floats
from .rows import EVENT, STATE, UID, Places, Rows

# The names of three generations of RADICAL-Pilot, as marks.
_MARK_OF_EVENT = {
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
_MARKS = list(dict.fromkeys(_MARK_OF_EVENT.values()))
_ON_THE_PILOT = ("scheduled", "started", "AGENT_STAGING_INPUT", "AGENT_EXECUTING")
_IGNORED, _ADVANCE = -2, -1
_KIND_OF_EVENT = {b"advance": _ADVANCE} | {event: _MARKS.index(mark) for event, mark in _MARK_OF_EVENT.items()}


class History(NamedTuple):
    """The first time of each mark and state, in order. `stopped` is the last rank's, once all have stopped."""

    uid: str
    pilot: str | None
    marks: dict[str, float]
    states: dict[str, float]


class Histories(NamedTuple):
    """As columns, which pass quickly between processes. `bounds` has the start of each id's marks, then its states."""

    uids: list[str]
    pilots: list[str | None]
    names: list[str]
    bounds: Places
    kinds: Places
    times: Floats

    def each(self) -> Iterator[History]:
        pairs = zip(np.array(self.names, object)[self.kinds].tolist(), self.times.tolist(), strict=True)
        parts = (dict(islice(pairs, length)) for length in np.diff(self.bounds).tolist())
        return map(History, self.uids, self.pilots, parts, parts)

    def having(self, mark: str) -> list[str]:
        places = np.flatnonzero(self.kinds == _MARKS.index(mark))
        return [self.uids[part // 2] for part in (np.searchsorted(self.bounds, places, "right") - 1).tolist()]


class Events:
    """Each is an owner, a kind and a time. Owners and kinds are numbered as they come; marks are the first kinds."""

    def __init__(self) -> None:
        self.owners: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._kinds = defaultdict(count(len(_MARKS)).__next__, {mark: kind for kind, mark in enumerate(_MARKS)})
        self._pilot_of: dict[int, str] = {}
        self._batches = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]

    def add(self, rows: Rows, pilot: str | None) -> None:
        kinds = rows.coded(EVENT, lambda event: _KIND_OF_EVENT.get(event, _IGNORED))
        advances, kept = kinds == _ADVANCE, kinds != _IGNORED
        kinds[advances] = rows.coded(STATE, lambda state: self._kinds[state.decode(errors="replace").upper()], advances)
        owners = rows.coded(UID, self.owners.__getitem__, kept)
        self._batches.append((owners, kinds[kept], rows.times[kept]))
        if pilot:
            there = np.isin(kinds[kept], [self._kinds[name] for name in _ON_THE_PILOT])
            self._pilot_of.update(dict.fromkeys(owners[there].tolist(), pilot))

    def histories(self) -> Histories:
        owners, kinds, times = map(np.concatenate, zip(*self._batches, strict=True))
        starts, stops = (kinds == self._kinds[mark] for mark in ("started", "stopped"))
        running_ranks = np.bincount(owners, starts.astype(int) - stops)
        parts = 2 * owners + (kinds >= len(_MARKS))
        order = np.lexsort((np.where(stops, -times, times), parts))
        order = order[~(stops & (running_ranks[owners] > 0))[order]]
        _, firsts = np.unique((owners * len(self._kinds) + kinds)[order], return_index=True)
        order = order[np.sort(firsts)]
        return Histories(
            [uid.decode(errors="replace") for uid in self.owners],
            list(map(self._pilot_of.get, self.owners.values())),
            list(self._kinds),
            np.searchsorted(parts[order], np.arange(2 * len(self.owners) + 1)),
            kinds[order],
            times[order],
        )
