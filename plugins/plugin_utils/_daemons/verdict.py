"""Says in a sentence whether a daemon is saturated, and by what."""

from typing import Any

from .._common.formatting import counted, number, percent

SATURATED_SHARE = 0.95
BUSY_SHARE = 0.7
SLURM_THREAD_LIMIT = 256  # MAX_SERVER_THREADS
SLURM_DATABASE_BACKLOG = 5000  # half of the lowest default MaxDBDMsgs

_PHRASES = {"saturated": "is saturated", "busy": "is busy", "ok": "has time to spare"}


def busiest(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows that took time in the interval, most first."""
    return sorted((row for row in rows if row["interval_runtime"]), key=lambda row: -row["interval_runtime"])


def judge(label: str, result: dict[str, Any]) -> tuple[str, str]:
    """The level (saturated, busy, ok or unknown) and the sentence."""
    return _slurm(label, result) if result["scheduler"] == "slurm" else _htcondor(label, result)


def _htcondor(label: str, result: dict[str, Any]) -> tuple[str, str]:
    duty, recent = result["duty_cycle"], result["recent_duty_cycle"]
    if duty is None:
        own_figure = "" if recent is None else f"; its own recent figure is {percent(recent, 1)}"
        return "unknown", f"{label} gave no duty cycle for this interval{own_figure}."
    level = "saturated" if duty >= SATURATED_SHARE else "busy" if duty >= BUSY_SHARE else "ok"
    leader = "".join(f", and spent most on {_cost(row)}" for row in busiest(result["probes"])[:1])
    return level, f"{label} {_PHRASES[level]}: it worked {percent(duty, 1)} of the time{leader}."


def _slurm(label: str, result: dict[str, Any]) -> tuple[str, str]:
    saturated, busy = [], []
    if (result["threads"] or 0) >= SATURATED_SHARE * SLURM_THREAD_LIMIT:
        saturated.append(f"{result['threads']} of its {SLURM_THREAD_LIMIT} threads are in use")
    if (result["queues"]["database"] or 0) >= SLURM_DATABASE_BACKLOG:
        saturated.append(f"{number(result['queues']['database'])} messages wait for slurmdbd")
    load = result["rpc_load"]
    if load is None and not saturated:
        return "unknown", f"{label} gave no rates for this interval."
    for cycle in result["cycles"] if load is not None else ():
        # A long cycle is counted whole in the interval in which it ends.
        share = min(1, (cycle["interval_runtime"] or 0) / result["interval_seconds"])
        if share >= BUSY_SHARE:
            busy.append(f"the {cycle['name']} scheduler ran {percent(share)} of the time")
    level = "saturated" if saturated else "busy" if busy or load >= BUSY_SHARE else "ok"
    facts = saturated + busy
    if load is not None:
        leaders = [f", most on {_cost(row)}" for row in busiest(result["probes"])[:1]]
        leaders += [f" and most for user {_cost(row)}" for row in busiest(result["users"])[:1]]
        facts.append(f"RPCs took {_time(load)} in each second{''.join(leaders)}")
    return level, f"{label} {_PHRASES[level]}: {'; '.join(facts)}."


def _cost(row: dict[str, Any]) -> str:
    calls = "" if row["interval_count"] is None else f" in {counted(row['interval_count'], 'call')}"
    return f"{row['name']} ({_time(row['interval_runtime'])}{calls})"


def _time(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"
