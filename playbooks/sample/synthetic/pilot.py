"""A synthetic RADICAL-Pilot session on one node, which a few slow tasks keep open."""

import json
import random
from pathlib import Path

_ORIGIN = 1767225600
_PILOT = "pilot.0000"
_CORES = 64
_TASKS = 400
_BOOT_SECONDS = 45


def write_session(folder: Path) -> None:
    """Write the profiles and the documents of the pilot and its tasks."""
    chance = random.Random(1)
    free_from = dict.fromkeys(range(_CORES), _BOOT_SECONDS + 1.0)
    task_events = ""
    tasks = {}
    for number in range(_TASKS):
        uid = f"task.{number:06}"
        core = min(free_from, key=free_from.__getitem__)
        seconds = chance.uniform(80, 160)
        if number % 130 == 129:
            seconds *= 5
        state = "FAILED" if number % 97 == 96 else "DONE"
        task_events += _task_events(uid, free_from[core], seconds, state)
        free_from[core] += seconds + 2
        tasks[uid] = {
            "uid": uid,
            "type": "task",
            "pilot": _PILOT,
            "state": state,
            "exit_code": int(state == "FAILED"),
            "description": {"executable": "simulate", "ranks": 1, "cores_per_rank": 1},
            "resources": {"cpu": 1, "gpu": 0},
            "slots": [{"node_name": "cn01", "cores": [{"index": core}]}],
        }

    end = max(free_from.values()) + 5
    pilot = {"uid": _PILOT, "type": "pilot", "description": {"resource": "synthetic", "cores": _CORES}}
    (folder / _PILOT).mkdir(parents=True)
    (folder / "pmgr.0000.json").write_text(json.dumps({"pilots": [pilot | {"resources": {"cpu": _CORES}}]}))
    (folder / "tmgr.0000.json").write_text(json.dumps({"type": "tmgr", "tasks": tasks}))
    (folder / "pmgr.0000.prof").write_text(_states(_PILOT, NEW=0, PMGR_ACTIVE=_BOOT_SECONDS, DONE=end))
    (folder / "tmgr.0000.prof").write_text(task_events)
    bootstrap = _event(0, "bootstrap_0_start", _PILOT) + _event(end, "bootstrap_0_stop", _PILOT)
    (folder / _PILOT / "bootstrap_0.prof").write_text(bootstrap)


def _task_events(uid: str, placed: float, seconds: float, state: str) -> str:
    start = placed + 1
    end = start + seconds
    text = _states(uid, NEW=0, AGENT_SCHEDULING=_BOOT_SECONDS, AGENT_EXECUTING=placed)
    text += _event(placed, "schedule_ok", uid)
    for step in ("launch", "exec", "rank"):
        text += _event(start, f"{step}_start", uid) + _event(end, f"{step}_stop", uid)
    text += _states(uid, AGENT_STAGING_OUTPUT_PENDING=end)
    text += _event(end + 0.5, "unschedule_stop", uid)
    return text + _event(end + 1, "advance", uid, state)


def _states(uid: str, **seconds_by_state: float) -> str:
    return "".join(_event(seconds, "advance", uid, state) for state, seconds in seconds_by_state.items())


def _event(seconds: float, name: str, uid: str, state: str = "") -> str:
    return f"{_ORIGIN + seconds:.4f},{name},synthetic,MainThread,{uid},{state},\n"
