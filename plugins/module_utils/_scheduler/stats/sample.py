"""One reading of a daemon's counters. It is plain data, so that it can travel as JSON.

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

from typing import Any, Dict, Optional

Sample = Dict[str, Any]
Counter = Dict[str, Any]


def counter(count: "Optional[float]", runtime: "Optional[float]", **figures: "Optional[float]") -> Counter:
    """Make the counter of one probe. `figures` may hold the minimum, maximum and deviation of one call's seconds."""
    return {"count": count, "runtime": runtime, "minimum": None, "maximum": None, "deviation": None, **figures}
