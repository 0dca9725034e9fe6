"""How many cores and GPUs of some nodes were held at each moment, and when a job could not have started there."""

from dataclasses import dataclass

import numpy as np

from ..._jobs.database import Column
from ..._totals.size import could_hold, peak_held

FULL = 0.9  # The last tenth of the cores lies in scraps, or is being kept for the next large job.
_MOST_SIZES = 32  # Where jobs have more sizes than this, each is rounded up to one of so many.


@dataclass(frozen=True)
class Spans:
    """Columns with an entry for each of some stretches of time."""

    start: Column
    end: Column


class Pool:
    """Some nodes, and what ran on them. Without a known size, they have as much as they held at their peak."""

    def __init__(self, runs: Spans, cores: Column, gpus: Column, known_cores: int | None) -> None:
        self._moments, places = np.unique(np.concatenate([runs.start, runs.end]), return_inverse=True)
        self._busy_cores = np.bincount(places, np.concatenate([cores, -cores])).cumsum().round(3)
        self._busy_gpus = np.bincount(places, np.concatenate([gpus, -gpus])).cumsum().round(3)
        self._gpus = max(peak_held(runs.start, runs.end, gpus), float(gpus.max()))
        peak_cores = peak_held(runs.start, runs.end, cores)
        self.cores = max(peak_cores, float(cores.max()))
        if known_cores and could_hold(known_cores, peak_cores):
            self.cores = known_cores

    def busy_seconds(self, spans: Spans) -> Column:
        """Return each span's length times the mean share of the cores that were held in it."""
        return self._integral(self._busy_cores / max(self.cores, 1), spans)

    def full_seconds(self, spans: Spans, cores: Column, gpus: Column) -> Column:
        """Return the time of each span in which a job of those cores and GPUs found too few free."""
        free_cores = self.cores - self._busy_cores
        free_gpus = np.maximum(self._gpus - self._busy_gpus, 0)
        needed_cores = _rounded_up(np.clip(cores, np.floor((1 - FULL) * self.cores + 1e-6) + 1, self.cores))
        needed_gpus = _rounded_up(gpus)
        # One number for each pair of needs sorts far more quickly than the pairs.
        needs = needed_cores * (needed_gpus.max(initial=0) + 1) + needed_gpus
        _, examples, need = np.unique(needs, return_index=True, return_inverse=True)
        seconds = np.zeros(len(cores))
        for number, example in enumerate(examples):
            is_full = (free_cores < needed_cores[example]) | (free_gpus < needed_gpus[example])
            alike = np.flatnonzero(need == number)
            seconds[alike] = self._integral(is_full, Spans(spans.start[alike], spans.end[alike]))
        return seconds

    def _integral(self, level: Column, spans: Spans) -> Column:
        """`level` holds from each moment to the next, and is 0 before the first and after the last."""
        so_far = np.concatenate([[0], (level[:-1] * np.diff(self._moments)).cumsum()])
        return np.asarray(np.interp(spans.end, self._moments, so_far) - np.interp(spans.start, self._moments, so_far))


def _rounded_up(sizes: Column) -> Column:
    steps = np.unique(sizes)
    if len(steps) > _MOST_SIZES:
        steps = steps[np.linspace(0, len(steps) - 1, _MOST_SIZES).round().astype(int)]
    return np.asarray(steps[np.searchsorted(steps, sizes)])
