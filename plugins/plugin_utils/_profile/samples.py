"""Readings over time, and their files in the formats of ansible.posix.cgroup_perf_recap."""

import csv
import io
import json
import os
from collections import defaultdict
from dataclasses import dataclass, field

from .._common.formatting import spreadsheet_text
from . import clock
from .meters import Meter
from .settings import SampleFiles

MIB = 1 << 20
_SHORTEST_POLL_SECONDS = 0.01
_RUN_NAME_FORMAT = "%(feature)s.%(ext)s"
_TASK_NAME_FORMAT = "%(counter)s-%(task_uuid)s-%(feature)s.%(ext)s"


@dataclass
class SampledCrew:
    number: int
    label: str
    uuid: str
    cpu_read_at: float
    cpu_seconds: float = 0.0
    workers: dict[str, int] = field(default_factory=dict)  # Their pids, by group.


class Sampler:
    def __init__(self, meter: Meter, poll_seconds: dict[str, float], now: float) -> None:
        self._meter = meter
        self._periods = {feature: max(_SHORTEST_POLL_SECONDS, period) for feature, period in poll_seconds.items()}
        self._due = {feature: now + period for feature, period in self._periods.items()}

    def next_due(self) -> float:
        return min(self._due.values(), default=float("inf"))

    def take(self, crews: dict[str, SampledCrew], now: float) -> list[tuple[str, SampledCrew, float]]:
        """The samples that are due, in MiB, percent of one core, and processes."""
        features = [feature for feature, due in self._due.items() if due <= now]
        features.sort(key=lambda feature: feature != "cpu")  # Its reading is timed, and the others take time.
        self._due |= {feature: now + self._periods[feature] for feature in features}
        if features and crews:
            self._meter.refresh()
        samples = [(f, crew, self._value(f, group, crew)) for f in features for group, crew in crews.items()]
        return [(feature, crew, value) for feature, crew, value in samples if value is not None]

    def _value(self, feature: str, group: str, crew: SampledCrew) -> float | None:
        value = self._meter.sample(feature, group, list(crew.workers.values()))
        if value is None or feature == "pids":
            return value
        if feature == "memory":
            return value / MIB
        now = clock.now()
        window = now - crew.cpu_read_at
        if window < self._periods["cpu"] * 0.9:
            return None  # The counter moves in ticks, which would swamp a shorter window.
        share = (value - crew.cpu_seconds) / window
        crew.cpu_seconds, crew.cpu_read_at = value, now
        return 100 * share


class SampleWriter:
    def __init__(self, files: SampleFiles) -> None:
        self._files = files
        by_default = files.per_task and files.name_format == _RUN_NAME_FORMAT
        self._name_format = _TASK_NAME_FORMAT if by_default else files.name_format
        self._first: SampledCrew | None = None
        self._pending: dict[str, list[str]] = defaultdict(list)
        self._begun: set[str] = set()

    def add(self, feature: str, crew: SampledCrew, instant: float, value: float) -> None:
        self._first = self._first or crew
        owner = crew if self._files.per_task else self._first
        names = {"counter": owner.number, "task_uuid": owner.uuid, "feature": feature, "ext": self._files.extension}
        try:
            name = self._name_format % names
        except (KeyError, TypeError, ValueError):
            known = ", ".join(f"%({key})s" for key in names)
            raise ValueError(f"file_name_format is {self._name_format}, but it may only use {known}") from None
        self._pending[name].append(self._row(instant, crew, value))

    def flush(self) -> None:
        while self._pending:
            name, rows = self._pending.popitem()
            path = os.path.join(self._files.folder, name)
            try:
                if not self._begun:
                    os.makedirs(self._files.folder, exist_ok=True)
                with open(path, "ab" if name in self._begun else "wb") as file:
                    file.write("".join(rows).encode(errors="replace"))
            except OSError as error:
                raise OSError(error.errno, error.strerror, path) from error
            self._begun.add(name)

    def _row(self, instant: float, crew: SampledCrew, value: float) -> str:
        if self._files.extension == "json":
            row = {"timestamp": instant, "task_name": crew.label, "task_uuid": crew.uuid, "value": value}
            return f"\x1e{json.dumps(row)}\n"
        text = io.StringIO()
        csv.writer(text).writerow([instant, spreadsheet_text(crew.label), crew.uuid, value])
        return text.getvalue()
