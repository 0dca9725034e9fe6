"""Works out what a daemon did between two samples."""

from typing import Any, Dict, List, Optional

from ..errors import SchedulerError
from .sample import Row, Sample, attribute_rows, growth, probe_rows, ratio

_GAUGES = (
    "memory_bytes",
    "rss_bytes",
    "cpu_user_seconds",
    "cpu_system_seconds",
    "cpu_usage",
    "recent_duty_cycle",
    "recent_ops_per_second",
    "threads",
    "queues",
)
_START_JITTER = 2  # A start that is worked out from two rounded times wobbles.
_MIDNIGHT_SECONDS = 300  # slurmctld resets its cycle counters this soon after 00:00 UTC, but not its RPC counters.

Tables = Dict[str, List[Row]]


class _Interval:
    """The time between two samples, and whether the counters ran through all of it."""

    def __init__(self, old: Sample, new: Sample) -> None:
        gap = new["time"] - old["time"]
        if old["clock"] and new["clock"]:
            gap = new["clock"] - old["clock"]
        self.passed_midnight = _is_midnight_reset(old, new)
        self.restarted = _counters_fell(old, new) or (_start_moved(old, new) and not self.passed_midnight)
        self.unchanged = not self.restarted and gap <= 0

        self.uptime: "Optional[float]" = None
        if new["started"] is not None:
            self.uptime = new["time"] - new["started"]
        # After a reset, the counters hold just what happened since, if the time of it is known.
        self.seconds_since_reset: "Optional[float]" = None
        if _start_moved(old, new) and self.uptime and 0 < self.uptime <= gap + _START_JITTER:
            self.seconds_since_reset = self.uptime
        # Rates are worked out over these seconds. There are none if it is None.
        self.seconds: "Optional[float]" = None
        if self.restarted:
            self.seconds = self.seconds_since_reset
        elif gap > 0:
            self.seconds = gap


def compare(old: Sample, new: Sample) -> "Dict[str, Any]":
    """Compare two samples of one daemon, and return the result of daemon_info."""
    check_same_daemon(old, new)
    interval = _Interval(old, new)
    tables = _tables(old, new, interval)
    if new["scheduler"] == "slurm":
        uptime = None  # sdiag says when its counters began, not when the daemon did.
        totals = _rpc_totals(tables, interval)
    else:
        uptime = interval.uptime
        totals = _loop_totals(old, new, interval)
    return {
        "scheduler": new["scheduler"],
        "daemon": new["daemon"],
        "name": new["name"],
        "attrs": new["attrs"],
        "sampled_at": new["time"],
        "interval_seconds": interval.seconds or 0,
        "uptime_seconds": uptime,
        "restarted": interval.restarted,
        "unchanged": interval.unchanged,
        **dict.fromkeys(_GAUGES),
        **new["gauges"],
        "earlier_queues": old["gauges"].get("queues"),
        **totals,
        **tables,
        "notes": new["notes"] + _notes(new, tables, interval),
    }


def check_same_daemon(old: Sample, new: Sample) -> None:
    """Raise an error if two samples are not of one daemon."""
    if _identity(old) != _identity(new):
        raise SchedulerError(f"The samples are of two daemons, {_identity(old)} and {_identity(new)}. Give two of one.")


def has_statistics(sample: Sample) -> bool:
    """Whether the daemon publishes runtime statistics, which HTCondor's may not."""
    return bool(sample["scheduler"] == "slurm" or sample["loop"]["seconds"] is not None)


def _identity(sample: Sample) -> str:
    return f"{sample['daemon']} {sample['name'] or ''}".strip()


def _start_moved(old: Sample, new: Sample) -> bool:
    if old["started"] is None or new["started"] is None:
        return False
    if new["scheduler"] == "slurm":
        return bool(new["started"] != old["started"])
    return bool(abs(new["started"] - old["started"]) > _START_JITTER)


def _is_midnight_reset(old: Sample, new: Sample) -> bool:
    if new["scheduler"] != "slurm" or not _start_moved(old, new) or _counters_fell(old, new):
        return False
    seconds_after_midnight = new["started"] % 86400
    midnight = new["started"] - seconds_after_midnight
    return bool(old["started"] < midnight and seconds_after_midnight < _MIDNIGHT_SECONDS)


def _counters_fell(old: Sample, new: Sample) -> bool:
    if new["scheduler"] == "slurm":
        for name, old_counter in old["tables"]["probes"].items():
            new_counter = new["tables"]["probes"].get(name, {"count": 0})
            if new_counter["count"] < old_counter["count"]:
                return True
        return False
    for key in ("commands", "cycles"):
        before, after = old["loop"][key], new["loop"][key]
        if before is not None and after is not None and after < before:
            return True
    return False


def _tables(old: Sample, new: Sample, interval: _Interval) -> Tables:
    tables: Tables = {"probes": [], "users": [], "cycles": []}
    for name in new["tables"]:
        tables[name] = _table(name, old, new, interval)
    old_attrs = {} if interval.restarted else old["attrs"]
    tables["probes"] += attribute_rows(old_attrs, new["attrs"], interval.seconds, interval.uptime)
    return tables


def _table(name: str, old: Sample, new: Sample, interval: _Interval) -> "List[Row]":
    counters = new["tables"][name]
    uptime = interval.uptime
    if new["scheduler"] == "slurm" and name != "cycles":
        uptime = None  # sdiag's "Data since" is not when its RPC counters began.
    if interval.restarted or (name == "cycles" and interval.passed_midnight):
        return probe_rows({}, counters, interval.seconds_since_reset, uptime)
    if not has_statistics(old):
        # Statistics that were just switched on did not start at zero, so they give no rates.
        return probe_rows(old["tables"][name], counters, None, uptime)
    return probe_rows(old["tables"][name], counters, interval.seconds, uptime)


def _loop_totals(old: Sample, new: Sample, interval: _Interval) -> "Dict[str, Optional[float]]":
    change = {}
    for key, after in new["loop"].items():
        before = 0 if interval.restarted else old["loop"][key]
        change[key] = growth(before, after)
    duty_cycle = work_seconds = None
    waiting_share = ratio(change["waiting_seconds"], change["seconds"])
    if interval.seconds and change["cycles"] and waiting_share is not None:
        # A wait is counted before its cycle is, which can put the share just outside 0 to 1.
        duty_cycle = min(1.0, max(0.0, 1 - waiting_share))
        work_seconds = duty_cycle * (change["seconds"] or 0)
    return {
        "duty_cycle": duty_cycle,
        "work_seconds": work_seconds,
        "ops_per_second": ratio(change["commands"], interval.seconds),
        "rpc_load": None,
    }


def _rpc_totals(tables: Tables, interval: _Interval) -> "Dict[str, Optional[float]]":
    return {
        "duty_cycle": None,  # slurmctld has many threads, and no measure of its idle time.
        "work_seconds": None,
        "ops_per_second": ratio(_sum(tables["probes"], "interval_count"), interval.seconds),
        "rpc_load": ratio(_sum(tables["probes"], "interval_runtime"), interval.seconds),
    }


def _notes(new: Sample, tables: Tables, interval: _Interval) -> "List[str]":
    notes = []
    if interval.restarted:
        consequence = "There are no rates for this interval."
        if interval.seconds:
            consequence = f"The figures are for the {interval.seconds:.0f} s since."
        notes.append(f"The {new['daemon']} restarted or its counters were reset between the samples. {consequence}")
    if interval.unchanged and has_statistics(new):
        cure = "Make the interval longer"
        if new["scheduler"] == "htcondor":
            cure += " than the daemon's UPDATE_INTERVAL, and check that it is running"
        notes.append(f"The two samples are of the same moment, so there are no rates. {cure}.")
    unlisted = _sum(tables["probes"], "interval_count") - _sum(tables["users"], "interval_count")
    if new["scheduler"] == "slurm" and unlisted > 0:
        notes.append(
            f"{unlisted:.0f} RPCs came from users that sdiag has no room to list. To make room, run: sdiag --reset"
        )
    return notes


def _sum(rows: "List[Row]", key: str) -> float:
    return float(sum(row[key] or 0 for row in rows))
