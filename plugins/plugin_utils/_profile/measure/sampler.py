"""Takes readings of running tasks at intervals."""

from dataclasses import dataclass, field

from ..._common.units import MIB
from . import clock
from .meters import Meter

_SHORTEST_POLL_SECONDS = 0.01


@dataclass
class SampledTask:
    """The workers of one task that run at the same time, as the sampler follows them."""

    number: int
    label: str
    uuid: str
    cpu_read_at: float
    cpu_seconds: float = 0.0  # At that reading.
    worker_pids: dict[str, int] = field(default_factory=dict)  # By the worker's group.


@dataclass(frozen=True)
class Sample:
    """One reading: `memory` in MiB, `cpu` in percent of one core, or `pids`."""

    task: SampledTask
    feature: str
    instant: float
    value: float


class Sampler:
    """Reads each feature at an interval of its own."""

    def __init__(self, meter: Meter, poll_seconds: dict[str, float]) -> None:
        self._meter = meter
        self._intervals: dict[str, float] = {}
        self._due_at: dict[str, float] = {}
        now = clock.now()
        for feature, seconds in poll_seconds.items():
            self._intervals[feature] = max(_SHORTEST_POLL_SECONDS, seconds)
            self._due_at[feature] = now + self._intervals[feature]

    def seconds_until_due(self) -> float:
        """Return the time until the next sample, which is infinite if none is wanted."""
        return min(self._due_at.values(), default=float("inf")) - clock.now()

    def take_due_samples(self, tasks_by_group: dict[str, SampledTask]) -> list[Sample]:
        """Read the features that are due, for every task."""
        now = clock.now()
        features = self._pop_due_features(now)
        if features and tasks_by_group:
            self._meter.refresh()
        samples = []
        for feature in features:
            for group, task in tasks_by_group.items():
                value = self._read(feature, group, task)
                if value is not None:
                    samples.append(Sample(task, feature, now, value))
        return samples

    def _pop_due_features(self, now: float) -> list[str]:
        features: list[str] = []
        for feature in ("cpu", "pids", "memory"):  # CPU is first, since its reading is timed and the others take time.
            if feature in self._due_at and self._due_at[feature] <= now:
                self._due_at[feature] = now + self._intervals[feature]
                features.append(feature)
        return features

    def _read(self, feature: str, group: str, task: SampledTask) -> float | None:
        value = self._meter.sample(feature, group, list(task.worker_pids.values()))
        if value is None:
            return None
        if feature == "memory":
            return value / MIB
        if feature == "cpu":
            return self._cpu_percent(task, value)
        return value

    def _cpu_percent(self, task: SampledTask, cpu_seconds: float) -> float | None:
        now = clock.now()
        elapsed = now - task.cpu_read_at
        if elapsed < self._intervals["cpu"] * 0.9:
            return None  # The counter moves in ticks, which would swamp a shorter time.
        cores = (cpu_seconds - task.cpu_seconds) / elapsed
        task.cpu_seconds = cpu_seconds
        task.cpu_read_at = now
        return 100 * cores
