"""Writes trace.json, which shows the pilots' phases and the tasks on their cores in Perfetto."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..._report.trace import Span, write_trace
from ..analysis.placement import PlacedTask, Placement
from ..model import Pilot, Session
from .spans import lane_names, run_span

MAX_SPANS = 100_000


def write_pilot_trace(session: Session, placements: Sequence[Placement], path: Path) -> None:
    """Write the trace. A task is on each of its cores, or in a large session on its first alone."""
    on_each_core = _cores_of_all_tasks(placements) <= MAX_SPANS
    lanes: list[str] = []
    spans: list[Iterator[Span]] = []
    for placement in placements:
        used: set[int] = set()
        for placed in placement.tasks:
            used.update(_drawn_cores(placed, on_each_core))
        cores = sorted(used)
        names = lane_names(placements, placement, cores)
        lanes += [placement.pilot.id, *names]
        spans.append(_phase_spans(placement.pilot))
        spans.append(_task_spans(placement, dict(zip(cores, names, strict=True)), on_each_core))
    with path.open("w", encoding="utf-8") as file:
        write_trace(file, session.id, session.start or 0, lanes, chain(*spans))


def _cores_of_all_tasks(placements: Sequence[Placement]) -> int:
    cores = 0
    for placement in placements:
        for placed in placement.tasks:
            cores += sum(map(len, placed.core_ranges))
    return cores


def _drawn_cores(placed: PlacedTask, on_each_core: bool) -> list[int]:
    if on_each_core:
        return list(chain(*placed.core_ranges))
    return [placed.core_ranges[0].start]


def _task_spans(placement: Placement, lane_of_core: dict[int, str], on_each_core: bool) -> Iterator[Span]:
    for placed in placement.tasks:
        for core in _drawn_cores(placed, on_each_core):
            yield run_span(placed, lane_of_core[core])


def _phase_spans(pilot: Pilot) -> Iterator[Span]:
    phases = (
        ("queued", pilot.submitted, pilot.started),
        ("bootstrap", pilot.started, pilot.active or pilot.end),
        ("active", pilot.active, pilot.end),
    )
    for phase, start, end in phases:
        if start and end and end > start:
            yield Span(pilot.id, phase, phase, start, end)
