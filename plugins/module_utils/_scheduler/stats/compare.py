"""What a daemon did between two samples."""

from typing import Any, Dict, List, Optional

from ..errors import SchedulerError
from .probes import Row, attribute_rows, growth, probe_rows, ratio
from .sample import Sample

_GAUGES = (
    *("memory_bytes", "rss_bytes", "cpu_user_seconds", "cpu_system_seconds", "cpu_usage"),
    *("recent_duty_cycle", "recent_ops_per_second", "threads", "queues"),
)
_START_JITTER = 2  # A start that is worked out from two rounded times wobbles.
_MIDNIGHT_SECONDS = 300  # slurmctld resets its cycle counters this soon after 00:00 UTC, but not its RPC counters.


def compare(old: Sample, new: Sample) -> "Dict[str, Any]":
    """The result of daemon_info."""
    if _identity(old) != _identity(new):
        raise SchedulerError(f"The samples are of two daemons, {_identity(old)} and {_identity(new)}. Give two of one.")
    gap = new["clock"] - old["clock"] if old["clock"] and new["clock"] else new["time"] - old["time"]
    midnight = _is_midnight_reset(old, new)
    restarted = _counters_fell(old, new) or (_start_moved(old, new) and not midnight)
    uptime = None if new["started"] is None else new["time"] - new["started"]
    # After a reset, the counters hold just what happened since, if the time of it is known.
    since_reset = uptime if _start_moved(old, new) and uptime and 0 < uptime <= gap + _START_JITTER else None
    seconds = since_reset if restarted else (gap if gap > 0 else None)

    tables: "Dict[str, List[Row]]" = {"probes": [], "users": [], "cycles": []}
    for name, table in new["tables"].items():
        if name == "cycles" and midnight:
            tables[name] = probe_rows({}, table, since_reset, uptime)
        else:
            # sdiag's "Data since" is not when its RPC counters began.
            lifetime = None if new["scheduler"] == "slurm" and name != "cycles" else uptime
            # Statistics that were just switched on did not start at zero.
            comparable = restarted or is_published(old)
            before = {} if restarted else old["tables"][name]
            tables[name] = probe_rows(before, table, seconds if comparable else None, lifetime)
    tables["probes"] += attribute_rows({} if restarted else old["attrs"], new["attrs"], seconds, uptime)

    unchanged = not restarted and gap <= 0
    return {
        **{key: new[key] for key in ("scheduler", "daemon", "name", "attrs")},
        "sampled_at": new["time"],
        "interval_seconds": seconds or 0,
        "uptime_seconds": uptime if new["scheduler"] == "htcondor" else None,
        "restarted": restarted,
        "unchanged": unchanged,
        **dict.fromkeys(_GAUGES),
        **new["gauges"],
        **(_rpc_totals(tables, seconds) if new["scheduler"] == "slurm" else _loop_totals(old, new, restarted, seconds)),
        **tables,
        "notes": new["notes"] + _notes(new, tables, restarted, unchanged, seconds),
    }


def is_published(sample: Sample) -> bool:
    return bool(sample["scheduler"] == "slurm" or sample["loop"]["seconds"] is not None)


def _identity(sample: Sample) -> str:
    return f"{sample['daemon']} {sample['name'] or ''}".strip()


def _start_moved(old: Sample, new: Sample) -> bool:
    if old["started"] is None or new["started"] is None:
        return False
    return bool(abs(new["started"] - old["started"]) > (0 if new["scheduler"] == "slurm" else _START_JITTER))


def _is_midnight_reset(old: Sample, new: Sample) -> bool:
    if new["scheduler"] != "slurm" or not _start_moved(old, new):
        return False
    midnight = new["started"] - new["started"] % 86400
    return bool(old["started"] < midnight > new["started"] - _MIDNIGHT_SECONDS and not _counters_fell(old, new))


def _counters_fell(old: Sample, new: Sample) -> bool:
    if new["scheduler"] == "slurm":
        after = new["tables"]["probes"]
        return any(
            after.get(name, {"count": 0})["count"] < was["count"] for name, was in old["tables"]["probes"].items()
        )
    pairs = ((old["loop"][key], new["loop"][key]) for key in ("commands", "cycles"))
    return any(before is not None and after is not None and after < before for before, after in pairs)


def _loop_totals(old: Sample, new: Sample, restarted: bool, seconds: "Optional[float]") -> "Dict[str, Optional[float]]":
    change = {key: growth(0 if restarted else old["loop"][key], value) for key, value in new["loop"].items()}
    waiting = ratio(change["waiting_seconds"], change["seconds"]) if seconds and change["cycles"] else None
    return {
        # A wait is counted before its cycle is, which can put the share just outside 0 to 1.
        "duty_cycle": None if waiting is None else min(1.0, max(0.0, 1 - waiting)),
        "ops_per_second": ratio(change["commands"], seconds),
        "rpc_load": None,
    }


def _rpc_totals(tables: "Dict[str, List[Row]]", seconds: "Optional[float]") -> "Dict[str, Optional[float]]":
    return {
        "duty_cycle": None,  # slurmctld has many threads, and no measure of its idle time.
        "ops_per_second": ratio(_sum(tables["probes"], "interval_count"), seconds),
        "rpc_load": ratio(_sum(tables["probes"], "interval_runtime"), seconds),
    }


def _notes(
    new: Sample, tables: "Dict[str, List[Row]]", restarted: bool, unchanged: bool, seconds: "Optional[float]"
) -> "List[str]":
    notes = []
    if restarted:
        notes.append(
            f"The {new['daemon']} restarted or its counters were reset between the samples. "
            + (
                f"The figures are for the {seconds:.0f} s since."
                if seconds
                else "There are no rates for this interval."
            )
        )
    if unchanged and is_published(new):
        notes.append(
            "The two samples are of the same moment, so there are no rates. Make the interval longer"
            + (
                "."
                if new["scheduler"] == "slurm"
                else " than the daemon's UPDATE_INTERVAL, and check that it is running."
            )
        )
    unlisted = _sum(tables["probes"], "interval_count") - _sum(tables["users"], "interval_count")
    if new["scheduler"] == "slurm" and unlisted > 0:
        notes.append(
            f"{unlisted:.0f} RPCs came from users that sdiag has no room to list. To make room, run: sdiag --reset"
        )
    return notes


def _sum(rows: "List[Row]", key: str) -> float:
    return float(sum(row[key] or 0 for row in rows))
