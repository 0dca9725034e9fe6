"""How far the 95th percentile of the waits may lie from the log's in a later period of the same length.

The constants were chosen on rolling periods of three real logs, as `benchmarks.wait_range` shows.
"""

import math

import numpy as np

from .._jobs.database import Column
from .demand import Demand

_PARTS = 8
_LEAST_JOBS = 6  # in a part
_SHORT_SECONDS = 300  # This is added to each wait, so that the ratio of two short ones means little.
_UNSEEN = 0.45  # The logarithm of what changes between periods, however steady one of them is.
_SEEN = 1.2  # times the standard deviation of the parts' logarithms
_USUAL_DEVIATION = 0.6  # for a log with too few jobs to have one


def wait_range(demand: Demand, wait: Column) -> tuple[float, float] | None:
    """Return the range that holds the later period's figure four times in five, from how the log's eighths differ."""
    jobs = demand.is_counted & ~np.isnan(wait)
    if not jobs.any():
        return None
    moments, waits = demand.logged_start[jobs], wait[jobs] + _SHORT_SECONDS
    length = np.ptp(moments) + 1
    part = ((moments - moments.min()) / length * _PARTS).astype(int)
    parts = [waits[part == number] for number in range(_PARTS)]
    figures = np.array([_p95(each) for each in parts if len(each) >= _LEAST_JOBS])
    is_known = len(figures) > 2
    deviation = np.log(figures).std(ddof=1) if is_known else _USUAL_DEVIATION
    averaging = np.clip((60 * 86400 / length) ** 0.3, 0.75, 1)  # Months even each other out, but only so far.
    factor, p95 = math.exp(averaging * math.hypot(_UNSEEN, _SEEN * deviation)), _p95(waits)
    # A whole period is hardly far worse than the worst part of the one before.
    high = min(p95 * factor, max(figures.max(), p95) * math.exp(_UNSEEN)) if is_known else p95 * factor
    return max(p95 / factor - _SHORT_SECONDS, 0), high - _SHORT_SECONDS


def _p95(waits: Column) -> float:
    return float(np.percentile(waits, 95, method="inverted_cdf"))
