"""The figures of each probe, from its counters in two samples."""

from typing import Any, Dict, List, Optional

from .sample import Counter, counter

Row = Dict[str, Any]


def probe_rows(
    before: "Dict[str, Counter]", after: "Dict[str, Counter]", seconds: "Optional[float]", uptime: "Optional[float]"
) -> "List[Row]":
    """Busiest first. A probe appears when it first runs, so one that is new started at zero."""
    rows = [_row(name, before.get(name, counter(0, 0.0)), now, seconds, uptime) for name, now in after.items()]
    return sorted(rows, key=lambda row: (-(row["interval_runtime"] or 0), -(row["runtime"] or 0), row["name"]))


def attribute_rows(
    before: "Dict[str, Any]", after: "Dict[str, Any]", seconds: "Optional[float]", uptime: "Optional[float]"
) -> "List[Row]":
    def as_count(value: Any) -> Counter:
        return counter(value if type(value) in (int, float) else None, None)

    rows = []
    for name, value in after.items():
        if as_count(value)["count"] is not None:
            spans = (None, None) if name.lower().startswith("recent") else (seconds, uptime)  # A window has no rate.
            rows.append(_row(name, as_count(before.get(name)), as_count(value), *spans))
    return rows


def _row(name: str, was: Counter, now: Counter, seconds: "Optional[float]", uptime: "Optional[float]") -> Row:
    count = growth(was["count"], now["count"]) if seconds else None
    fell = count is None and now["count"] is not None
    runtime = _interval_runtime(was, now, count) if seconds and not fell else None
    average, interval_average = ratio(now["runtime"], now["count"]), ratio(runtime, count)
    rate, interval_rate = ratio(now["count"], uptime), ratio(count, seconds)
    range_position = sigmas = None
    if interval_average is not None and now["minimum"] is not None and now["maximum"] is not None:
        span = now["maximum"] - now["minimum"]
        range_position = (interval_average - now["minimum"]) / span if span else 1.0
    if interval_average is not None and average is not None:
        sigmas = ratio(interval_average - average, now["deviation"])
    return {
        "name": name,
        **{key: value for key, value in now.items() if key != "uncertainty"},
        "average": average,
        "rate": rate,
        "interval_count": count,
        "interval_runtime": runtime,
        "interval_average": interval_average,
        "interval_rate": interval_rate,
        "average_ratio": ratio(interval_average, average),
        "range_position": range_position,
        "sigmas": sigmas,
        "rate_ratio": ratio(interval_rate, rate),
    }


def _interval_runtime(was: Counter, now: Counter, count: "Optional[float]") -> "Optional[float]":
    """A total that was worked out from a rounded mean gives a change only if that is right to a tenth."""
    runtime = growth(was["runtime"], now["runtime"])
    if "uncertainty" not in now or count == 0:
        return runtime
    if count == 1:
        last: "Optional[float]" = now["last"]
        return last
    return runtime if runtime is not None and runtime >= 10 * now["uncertainty"] else None


def growth(before: "Optional[float]", after: "Optional[float]") -> "Optional[float]":
    return None if before is None or after is None or after < before else after - before


def ratio(part: "Optional[float]", whole: "Optional[float]") -> "Optional[float]":
    return part / whole if part is not None and whole is not None and whole > 0 else None
