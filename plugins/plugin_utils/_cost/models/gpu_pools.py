"""Finds how well jobs of a few GPUs would fill larger instances, by packing them at the times at which they ran."""

import heapq
from dataclasses import dataclass, field

import numpy as np

from ..._jobs.database import Column

_MOST_RUNS = 6000  # of a pool. Of more, some stretches are packed.
_STRETCHES = 3


@dataclass
class GpuPools:
    """The runs with GPUs, in the order of their starts. Those of one pool can share instances."""

    pool_of_request: Column
    pool: Column
    gpus: Column
    starts: Column
    ends: Column
    _ratios: dict[tuple[int, int], float] = field(default_factory=dict)

    def rented_over_held(self, size: int, requests: Column) -> Column:
        """Return for each request how many GPUs its pool rents for each that it holds, on instances of so many."""
        pools, index = np.unique(self.pool_of_request[requests], return_inverse=True)
        for pool in pools.tolist():
            if (pool, size) not in self._ratios:
                self._ratios[pool, size] = self._ratio(np.flatnonzero((self.pool == pool) & (self.gpus < size)), size)
        return np.asarray(np.array([self._ratios[pool, size] for pool in pools.tolist()])[index])

    def _ratio(self, runs: Column, size: int) -> float:
        stretches = [runs]
        if len(runs) > _MOST_RUNS:
            stretches = [part[: _MOST_RUNS // _STRETCHES] for part in np.array_split(runs, _STRETCHES)]
        rented = held = 0.0
        for stretch in stretches:
            first, last = self.starts[stretch[0]], np.inf if stretch is runs else self.starts[stretch[-1]] + 1
            earlier = runs[(runs < stretch[0]) & (self.ends[runs] > first)]  # They are running as it begins.
            members = np.concatenate([earlier, stretch])
            starts, ends = (np.clip(times[members], first, last) for times in (self.starts, self.ends))
            rented += size * _instance_seconds(self.gpus[members].tolist(), starts.tolist(), ends.tolist(), size)
            held += float(self.gpus[members] @ (ends - starts))
        return rented / held if held else size


def _instance_seconds(gpus: list[int], starts: list[float], ends: list[float], size: int) -> float:
    """Put each run on the fullest instance that has room for it. An instance stops once it is empty."""
    by_free: list[dict[int, None]] = [{} for _ in range(size + 1)]  # the instances with so many free GPUs
    free: list[int] = []
    paid_until: list[float] = []
    endings: list[tuple[float, int, int]] = []
    seconds = 0.0
    for count, start, end in zip(gpus, starts, ends, strict=True):
        while endings and endings[0][0] <= start:
            _, instance, freed = heapq.heappop(endings)
            del by_free[free[instance]][instance]
            free[instance] += freed
            by_free[free[instance]][instance] = None
        fullest = next(filter(None, by_free[count:]), None)
        if fullest:
            instance, _ = fullest.popitem()
        else:
            instance = len(free)
            free.append(size)
            paid_until.append(start)
        free[instance] -= count
        by_free[free[instance]][instance] = None
        seconds += max(end - max(paid_until[instance], start), 0)
        paid_until[instance] = max(paid_until[instance], end)
        heapq.heappush(endings, (end, instance, count))
    return seconds
