"""Samples of a daemon's counters, and the figures of each probe between two of them.

A sample is plain data, so that it can travel as JSON. It has these keys:

scheduler, daemon, name
time        when, by the daemon's clock
clock       when, by the host's finer monotonic clock; None if saved, or if the collector relayed it
started     when the counters began, if known
tables      {probes, users, cycles}: each is {name: counter}
loop        {commands, cycles, seconds, waiting_seconds}: HTCondor's main loop
attrs       the attributes of HTCondor's ad that the user asked for
gauges      figures that are returned as they are
notes       what the user should know
"""

from typing import Any, Dict, List, Optional

Sample = Dict[str, Any]
Counter = Dict[str, Any]
Row = Dict[str, Any]


def counter(count: "Optional[float]", runtime: "Optional[float]", **figures: "Optional[float]") -> Counter:
    """Make the counter of one probe. `figures` may hold the minimum, maximum and deviation of one call's seconds."""
    return {"count": count, "runtime": runtime, "minimum": None, "maximum": None, "deviation": None, **figures}


def probe_rows(
    before: "Dict[str, Counter]", after: "Dict[str, Counter]", seconds: "Optional[float]", uptime: "Optional[float]"
) -> "List[Row]":
    """Make a row for each probe, the busiest first."""
    rows = []
    for name, new in after.items():
        old = before.get(name, counter(0, 0.0))  # A probe appears when it first runs, so a new one started at zero.
        rows.append(_row(name, old, new, seconds, uptime))
    return sorted(rows, key=lambda row: (-(row["interval_runtime"] or 0), -(row["runtime"] or 0), row["name"]))


def attribute_rows(
    before: "Dict[str, Any]", after: "Dict[str, Any]", seconds: "Optional[float]", uptime: "Optional[float]"
) -> "List[Row]":
    """Make a row for each attribute that is a number, as if it counted calls."""
    rows = []
    for name, value in after.items():
        old, new = _as_counter(before.get(name)), _as_counter(value)
        if new["count"] is None:
            continue
        if name.lower().startswith("recent"):  # A sliding window has no rate.
            rows.append(_row(name, old, new, None, None))
        else:
            rows.append(_row(name, old, new, seconds, uptime))
    return rows


def _as_counter(value: Any) -> Counter:
    if type(value) in (int, float):
        return counter(value, None)
    return counter(None, None)


def _row(name: str, old: Counter, new: Counter, seconds: "Optional[float]", uptime: "Optional[float]") -> Row:
    interval_count = interval_runtime = None
    if seconds:
        interval_count = growth(old["count"], new["count"])
        # Some probes have no count. One whose count fell was reset, and its runtime says nothing.
        if interval_count is not None or new["count"] is None:
            interval_runtime = _interval_runtime(old, new, interval_count)
    row = {"name": name, **new, "average": ratio(new["runtime"], new["count"]), "rate": ratio(new["count"], uptime)}
    row.pop("uncertainty", None)
    return with_interval(row, interval_count, interval_runtime, seconds)


def with_interval(row: Row, count: "Optional[float]", runtime: "Optional[float]", seconds: "Optional[float]") -> Row:
    """Return a row with the figures of an interval in which it had so many calls, which took so long."""
    average, rate = ratio(runtime, count), ratio(count, seconds)
    sigmas = None
    if average is not None and row["average"] is not None:
        sigmas = ratio(average - row["average"], row["deviation"])
    return {
        **row,
        "interval_count": count,
        "interval_runtime": runtime,
        "interval_average": average,
        "interval_rate": rate,
        "average_ratio": ratio(average, row["average"]),
        "range_position": _range_position(average, row["minimum"], row["maximum"]),
        "sigmas": sigmas,
        "rate_ratio": ratio(rate, row["rate"]),
    }


def _range_position(
    average: "Optional[float]", minimum: "Optional[float]", maximum: "Optional[float]"
) -> "Optional[float]":
    """Where an average lies between the quickest call, at 0, and the slowest, at 1."""
    if average is None or minimum is None or maximum is None:
        return None
    if maximum == minimum:
        return 1.0
    return (average - minimum) / (maximum - minimum)


def _interval_runtime(old: Counter, new: Counter, calls: "Optional[float]") -> "Optional[float]":
    """A total that was worked out from a rounded mean gives a change only if that is right to a tenth."""
    runtime = growth(old["runtime"], new["runtime"])
    if "uncertainty" not in new or calls == 0:
        return runtime
    if calls == 1:
        last: "Optional[float]" = new["last"]
        return last
    if runtime is not None and runtime >= 10 * new["uncertainty"]:
        return runtime
    return None


def growth(before: "Optional[float]", after: "Optional[float]") -> "Optional[float]":
    """How much a counter rose, or None if it fell or is unknown."""
    if before is None or after is None or after < before:
        return None
    return after - before


def ratio(part: "Optional[float]", whole: "Optional[float]") -> "Optional[float]":
    """Divide, or return None if either is unknown or the whole is not above 0."""
    if part is not None and whole is not None and whole > 0:
        return part / whole
    return None
