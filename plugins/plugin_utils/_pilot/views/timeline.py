"""Tasks on their cores over time: the page's timeline, and trace.json, which Perfetto opens."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..._report.page import Block, Heading, Paragraph
from ..._report.timeline import Detail, Style, timeline
from ..._report.trace import Span, write_trace
from ..analysis.placement import PlacedTask, Placement
from ..analysis.utilization import holding_interval
from ..model import FINAL_STATES, Pilot, Session

MAX_LANES = 50_000
MAX_TASKS_WITH_OVERHEAD = 20_000
STYLES = {
    "done": Style("#00815e"),
    "failed": Style("#c44f00", "\N{MULTIPLICATION SIGN}"),
    "canceled": Style("#b0548a", "○"),
    "unfinished": Style("#56a0d3", "?"),
    "bootstrap": Style("#0072b2"),
    "overhead": Style("#e69f00"),
}
_DETAILS = [Detail("cores", "Cores", "count"), Detail("waited_seconds", "Waited", "seconds")]
MAX_SPANS = 100_000


def timeline_section(session: Session, placements: Sequence[Placement], start: float, end: float) -> list[Block]:
    """Make the timeline with its heading and its notes, or nothing if no pilot started."""
    if not placements:
        return []
    cores = sum(placement.cores for placement in placements)
    cores_per_lane = math.ceil(cores / MAX_LANES)
    all_lanes: list[str] = []
    spans: list[Iterator[Span]] = []
    for placement in placements:
        lanes = _lane_names(placements, placement, range(0, placement.cores, cores_per_lane))
        all_lanes += lanes
        spans.append(_bootstrap_spans(placement, lanes))
        spans.append(_task_spans(session, placement, lanes, cores_per_lane))
    return [
        Heading("Cores against time"),
        timeline(start, all_lanes, chain(*spans), STYLES, _DETAILS, fit=True, end=end),
        Paragraph(" ".join(_notes(session, placements, cores_per_lane)), "note"),
    ]


def _bootstrap_spans(placement: Placement, lanes: list[str]) -> Iterator[Span]:
    pilot = placement.pilot
    end = pilot.end
    if pilot.active:
        end = pilot.active
    elif placement.tasks:
        end = placement.tasks[0].start
    if pilot.started and end and end > pilot.started:
        yield Span(lanes[0], pilot.id, "bootstrap", pilot.started, end, {"cores": pilot.cores}, len(lanes))


def _task_spans(session: Session, placement: Placement, lanes: list[str], cores_per_lane: int) -> Iterator[Span]:
    draws_overhead = len(session.tasks) <= MAX_TASKS_WITH_OVERHEAD
    for placed in placement.tasks:
        held = None
        if draws_overhead and placed.task.scheduled:
            held = holding_interval(session, placed.task)
        for cores in placed.core_ranges:
            first_lane = cores[0] // cores_per_lane
            last_lane = cores[-1] // cores_per_lane
            run = _run_span(placed, lanes[first_lane], height=last_lane - first_lane + 1)
            if held:
                yield from _overhead_spans(run, *held)
            yield run


def _overhead_spans(run: Span, held_from: float, held_until: float) -> Iterator[Span]:
    """The times before and after a run in which the task held its cores."""
    for start, end in ((held_from, run.start), (run.end, held_until)):
        if end > start:
            yield Span(run.lane, run.name, "overhead", start, end, {}, run.height)


def _notes(session: Session, placements: Sequence[Placement], cores_per_lane: int) -> Iterator[str]:
    yield "Time counts from the first pilot's start. White is idle, or outside a pilot's life."
    if any(placement.tasks and not placement.core_names for placement in placements):
        yield "Where the source does not give each task cores of its own, tasks are drawn on the lowest free ones."
    if cores_per_lane > 1:
        yield f"A row stands for {cores_per_lane:,} cores."
    if len(session.tasks) > MAX_TASKS_WITH_OVERHEAD:
        yield f"Overhead is not drawn above {MAX_TASKS_WITH_OVERHEAD:,} tasks."


def write_pilot_trace(session: Session, placements: Sequence[Placement], path: Path) -> None:
    """Write the trace. A task is on each of its cores, or in a large session on its first alone."""
    all_tasks = [placed for placement in placements for placed in placement.tasks]
    on_each_core = sum(len(cores) for placed in all_tasks for cores in placed.core_ranges) <= MAX_SPANS
    lanes: list[str] = []
    spans: list[Iterator[Span]] = []
    for placement in placements:
        cores = sorted({core for placed in placement.tasks for core in _drawn_cores(placed, on_each_core)})
        names = _lane_names(placements, placement, cores)
        lanes += [placement.pilot.id, *names]
        spans.append(_phase_spans(placement.pilot))
        spans.append(_trace_spans(placement, dict(zip(cores, names, strict=True)), on_each_core))
    with path.open("w", encoding="utf-8") as file:
        write_trace(file, session.id, session.start or 0, lanes, chain(*spans))


def _drawn_cores(placed: PlacedTask, on_each_core: bool) -> list[int]:
    if on_each_core:
        return list(chain(*placed.core_ranges))
    return [placed.core_ranges[0].start]


def _trace_spans(placement: Placement, lane_of_core: dict[int, str], on_each_core: bool) -> Iterator[Span]:
    for placed in placement.tasks:
        for core in _drawn_cores(placed, on_each_core):
            yield _run_span(placed, lane_of_core[core])


def _phase_spans(pilot: Pilot) -> Iterator[Span]:
    phases = (
        ("queued", pilot.submitted, pilot.started),
        ("bootstrap", pilot.started, pilot.active or pilot.end),
        ("active", pilot.active, pilot.end),
    )
    for phase, start, end in phases:
        if start and end and end > start:
            yield Span(pilot.id, phase, phase, start, end)


def _lane_names(placements: Sequence[Placement], placement: Placement, cores: Iterable[int]) -> list[str]:
    """Name the lanes of these cores. Where there are several pilots, each name begins with the pilot's."""
    prefix = ""
    if len(placements) > 1:
        prefix = f"{placement.pilot.id} "
    return [prefix + placement.core_name(core) for core in cores]


def _run_span(placed: PlacedTask, lane: str, height: int = 1) -> Span:
    """The span in which a task's program ran."""
    task = placed.task
    outcome = "unfinished"
    if task.state and task.state in FINAL_STATES:
        outcome = task.state.lower()
    waited_seconds = None
    if task.submitted:
        waited_seconds = round((placed.start - task.submitted) * 1000) / 1000
    details = {"cores": task.cores, "waited_seconds": waited_seconds}
    return Span(lane, task.id, outcome, placed.start, placed.end, details, height)
