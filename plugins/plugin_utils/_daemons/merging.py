"""Makes one result of several rounds, without the load that the watching itself caused."""

from typing import Any

from ...module_utils._scheduler.stats.sample import with_interval

Result = dict[str, Any]  # of daemon_info
_OWN_CALL = "REQUEST_STATS_INFO"
_MOST_OWN_CALLS = 2  # in a round. More are somebody else's load.


def without_own_calls(result: Result) -> Result:
    """Leave out the sdiag that took the sample, and its user if that did nothing else."""
    own = next((row for row in result["probes"] if row["name"] == _OWN_CALL), None)
    if not own or (own["interval_count"] or 0) > _MOST_OWN_CALLS:
        return result

    def is_own_user(row: dict[str, Any]) -> bool:
        is_as_long = abs((row["interval_runtime"] or 0) - (own["interval_runtime"] or 0)) < 1e-7
        return bool(own["interval_count"]) and row["interval_count"] == own["interval_count"] and is_as_long

    probes = [row for row in result["probes"] if row is not own]
    return result | {"probes": probes, "users": [row for row in result["users"] if not is_own_user(row)]}


def merged(earlier: Result | None, later: Result) -> Result:
    """Add up the intervals. Gauges, such as memory and queues, are those of the later one."""
    if earlier is None:
        return later
    seconds = earlier["interval_seconds"] + later["interval_seconds"]
    result = later | {"interval_seconds": seconds}
    for rate in ("duty_cycle", "rpc_load", "ops_per_second"):
        amount = _sum(*(each[rate] and each[rate] * each["interval_seconds"] for each in (earlier, later)))
        result[rate] = amount and amount / seconds
    for table in ("probes", "users", "cycles"):
        rows = {row["name"]: row for row in earlier[table]}
        counts = {name: (row["interval_count"], row["interval_runtime"]) for name, row in rows.items()}
        for row in later[table]:
            count, runtime = counts.get(row["name"], (None, None))
            rows[row["name"]] = row
            counts[row["name"]] = _sum(count, row["interval_count"]), _sum(runtime, row["interval_runtime"])
        result[table] = [with_interval(row, *counts[name], seconds) for name, row in rows.items()]
    return result


def _sum(one: float | None, other: float | None) -> float | None:
    return None if one is None and other is None else (one or 0) + (other or 0)
