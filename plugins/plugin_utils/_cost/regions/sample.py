"""Spreads an outcome over a sample of the hours. That is all that choosing a commitment needs, and is far quicker."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..._jobs.database import Column
from ..models.hourly import Hourly, Series, hourly_costs
from ..models.outcome import PerJobOutcome
from ..models.requests import Requests
from ..window import Window

_HOURS = 500
_MOST_PAIRS = 40_000  # of a run and an hour
_SLOWEST = 0.6  # Runs are followed for as long as they would take at this speed.
_CORES_FOR_A_GPU = 30  # by their prices


class Sample:
    """Evenly spaced hours of the window, and the runs that reach into each."""

    def __init__(self, requests: Requests, window: Window) -> None:
        self._requests = requests
        self._window = window
        step = math.ceil(len(window.hours) / _HOURS)
        while math.gcd(step, 7 * 24) > 1:  # So that it falls on every hour of the week.
            step += 1
        self.hours = window.hours[::step]
        self._pairs: dict[str, tuple[Column, ...]] = {}

    @cached_property
    def share_in_window(self) -> Column:
        """The share of each request's time that lies in the window, scaled to the hours of the sample."""
        request, since, seconds, *_ = self._requests.timing
        edges = np.ravel(self._window.stretches) * 3600.0
        inside_by = np.repeat(np.cumsum([0, *np.diff(edges)[::2]]), 2)[1:-1]
        inside = np.interp(since + seconds, edges, inside_by) - np.interp(since, edges, inside_by)
        share = np.bincount(request, inside, len(self._requests)) / np.maximum(self._requests.seconds, 1e-9)
        return np.asarray(np.where(self._requests.seconds, share, 1) * len(self.hours) / len(self._window.hours))

    def pairs(self, starts: str) -> tuple[Column, ...]:
        """Return the request, the hour's index, the run's age then, its seconds and the weight of each pair.

        Where there are too many, large runs are the likeliest to be kept, and each stands for those left out.
        """
        if starts not in self._pairs:
            request, since, seconds, _, wait = self._requests.timing
            since = since - wait * (starts == "submitted")
            moments = self.hours * 3600.0
            first = np.searchsorted(moments, since - 3600, side="right")
            counts = np.searchsorted(moments, since + seconds / _SLOWEST) - first
            runs = np.flatnonzero(counts > 0)
            sizes = np.ones(len(runs))
            if counts.sum() > _MOST_PAIRS:
                held = np.maximum(self._requests.cores, _CORES_FOR_A_GPU * self._requests.gpus)[request[runs]]
                sizes = np.sqrt(np.maximum(held * np.minimum(seconds[runs], 3600), 1))
            edges = np.append(0, np.cumsum(sizes * counts[runs]))
            step = max(edges[-1] / _MOST_PAIRS, 1)
            points = np.arange(step / 2, edges[-1], step)
            index = np.searchsorted(edges, points, side="right") - 1
            run = runs[index]
            hour = first[run] + ((points - edges[index]) / sizes[index]).astype(int)
            self._pairs[starts] = request[run], hour, moments[hour] - since[run], seconds[run], step / sizes[index]
        return self._pairs[starts]

    def spread(self, outcome: PerJobOutcome, only: Column | None = None) -> Hourly:
        """Return the outcome's costs in the sampled hours, for all requests or `only` for some."""
        is_wanted = 1 if only is None else only
        clock = _SampledClock(self, outcome, is_wanted * outcome.billed_seconds * self.share_in_window / 3600)
        return hourly_costs(
            clock, outcome.scenario.types, outcome.offers, outcome.on_demand_offers, outcome.costs * is_wanted
        )


class _SampledClock:
    def __init__(self, sample: Sample, outcome: PerJobOutcome, billed_hours: Column) -> None:
        self.hours = sample.hours
        self.first_hour, self.period_hours = 0, len(sample.hours)
        self._billed_hours = billed_hours
        self._request, self._hour, age, seconds, weight = sample.pairs(outcome.scenario.starts)
        overlap = np.minimum(seconds / outcome.offers.speed[self._request] - age, 3600) + np.minimum(age, 0)
        self._busy_hours = np.maximum(overlap, 0) * weight / 3600 * (billed_hours > 0)[self._request]

    def spread(self, sums: Sequence[tuple[Column | None, Column | None]]) -> list[Series]:
        """Do as Clock does. The sample gives each row its shape, and the row's sum is then made exact."""
        matrices = []
        for given_rows, given_weights in sums:
            rows = np.zeros(len(self._billed_hours), dtype=int) if given_rows is None else given_rows
            weights = np.ones(len(rows)) if given_weights is None else given_weights
            count, width = rows.max(initial=0) + 1, len(self.hours)
            cells = rows[self._request] * width + self._hour
            matrix = (
                np.bincount(cells, weights[self._request] * self._busy_hours, count * width).reshape(count, width) + 0.0
            )
            matrix[~matrix.any(axis=1), 0] = 1  # Work that the sample missed is too rare for a commitment.
            exact = np.bincount(rows, weights * self._billed_hours, count)
            matrices.append(matrix * (exact / matrix.sum(axis=1))[:, None])
        return matrices
