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
    """Return the level, which is saturated, busy, ok or unknown, and the sentence."""
    if result["scheduler"] == "slurm":
        return _judge_slurm(label, result)
    return _judge_htcondor(label, result)


def _judge_htcondor(label: str, result: dict[str, Any]) -> tuple[str, str]:
    duty_cycle = result["duty_cycle"]
    if duty_cycle is None:
        sentence = f"{label} gave no duty cycle for this interval"
        if result["recent_duty_cycle"] is not None:
            sentence += f"; its own recent figure is {percent(result['recent_duty_cycle'], 1)}"
        return "unknown", f"{sentence}."

    level = "ok"
    if duty_cycle >= SATURATED_SHARE:
        level = "saturated"
    elif duty_cycle >= BUSY_SHARE:
        level = "busy"
    sentence = f"{label} {_PHRASES[level]}: it worked {percent(duty_cycle, 1)} of the time"
    probes = busiest(result["probes"])
    if probes:
        sentence += f", and spent most on {_name_and_cost(probes[0])}"
    return level, f"{sentence}."


def _judge_slurm(label: str, result: dict[str, Any]) -> tuple[str, str]:
    saturation = _signs_of_saturation(result)
    if result["rpc_load"] is None:
        if saturation:
            return "saturated", f"{label} {_PHRASES['saturated']}: {'; '.join(saturation)}."
        return "unknown", f"{label} gave no rates for this interval."

    busy_schedulers = _busy_schedulers(result)
    level = "ok"
    if saturation:
        level = "saturated"
    elif busy_schedulers or result["rpc_load"] >= BUSY_SHARE:
        level = "busy"
    facts = [*saturation, *busy_schedulers, _rpc_load_in_words(result)]
    return level, f"{label} {_PHRASES[level]}: {'; '.join(facts)}."


def _signs_of_saturation(result: dict[str, Any]) -> list[str]:
    signs = []
    if (result["threads"] or 0) >= SATURATED_SHARE * SLURM_THREAD_LIMIT:
        signs.append(f"{result['threads']} of its {SLURM_THREAD_LIMIT} threads are in use")
    if (result["queues"]["database"] or 0) >= SLURM_DATABASE_BACKLOG:
        signs.append(f"{number(result['queues']['database'])} messages wait for slurmdbd")
    return signs


def _busy_schedulers(result: dict[str, Any]) -> list[str]:
    facts = []
    for cycle in result["cycles"]:
        # A long cycle is counted whole in the interval in which it ends.
        share = min(1, (cycle["interval_runtime"] or 0) / result["interval_seconds"])
        if share >= BUSY_SHARE:
            facts.append(f"the {cycle['name']} scheduler ran {percent(share)} of the time")
    return facts


def _rpc_load_in_words(result: dict[str, Any]) -> str:
    words = f"RPCs took {_short_duration(result['rpc_load'])} in each second"
    probes = busiest(result["probes"])
    if probes:
        words += f", most on {_name_and_cost(probes[0])}"
    users = busiest(result["users"])
    if users:
        words += f" and most for user {_name_and_cost(users[0])}"
    return words


def _name_and_cost(row: dict[str, Any]) -> str:
    cost = _short_duration(row["interval_runtime"])
    if row["interval_count"] is not None:
        cost += f" in {counted(row['interval_count'], 'call')}"
    return f"{row['name']} ({cost})"


def _short_duration(seconds: float) -> str:
    if seconds >= 0.9995:  # From here on, three digits of milliseconds would round to 1e+03.
        return f"{seconds:,.1f} s"
    return f"{seconds * 1000:.3g} ms"
