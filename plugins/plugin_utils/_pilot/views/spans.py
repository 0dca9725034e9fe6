"""Tasks on cores, as the timeline and as the trace."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TextIO

from ..._report import trace
from ..._report.page import Widget
from ..._report.timeline import Detail, timeline
from ..._report.trace import Span
from ..analysis.placement import Blocks, Placement
from ..analysis.utilization import held_interval
from ..model import FINAL_STATES, Session, Task

MAX_LANES = 50_000
MAX_TASKS_WITH_OVERHEAD = 20_000
MAX_TRACE_SPANS = 100_000
COLOURS = {
    "done": "#00815e",
    "failed": "#c44f00",
    "canceled": "#b0548a",
    "unfinished": "#56a0d3",
    "bootstrap": "#0072b2",
    "overhead": "#e69f00",
}
_KIND_OF_STATE: dict[str | None, str] = {state: state.lower() for state in FINAL_STATES}
_DETAILS = [Detail("cores", "Cores", "count"), Detail("waited_seconds", "Waited", "seconds")]


def cores_per_lane(placements: Sequence[Placement]) -> int:
    return max(1, -(-sum(each.cores for each in placements) // MAX_LANES))


def core_timeline(session: Session, placements: Sequence[Placement]) -> Widget:
    step = cores_per_lane(placements)
    lanes = [_lanes(placements, each, range(0, each.cores, step)) for each in placements]
    with_overhead = len(session.tasks) <= MAX_TASKS_WITH_OVERHEAD

    def spans() -> Iterator[Span]:
        for placement, names in zip(placements, lanes, strict=True):
            yield from _bootstrap(placement, names[0], len(names))
            for task, blocks in placement.tasks:
                held = held_interval(session, task) if with_overhead and task.scheduled else None
                for first, count in blocks:
                    lane, height = names[first // step], (first + count - 1) // step - first // step + 1
                    run = _run(session, task, lane, height)
                    for start, end in [(held[0], run.start), (run.end, held[1])] if held else ():
                        if end > start:
                            yield Span(lane, task.id, "overhead", start, end, {}, height)
                    yield run

    every = [name for names in lanes for name in names]
    return timeline(_origin(placements), every, spans(), COLOURS, _DETAILS, fit=True)


def write_trace(session: Session, placements: Sequence[Placement], file: TextIO) -> None:
    """A task is on each of its cores, or in a large session on its first alone."""
    on_each = sum(count for each in placements for _, blocks in each.tasks for _, count in blocks) <= MAX_TRACE_SPANS
    lanes: list[str] = []
    spans: list[Iterator[Span]] = []
    for placement in placements:
        distinct = {blocks for _, blocks in placement.tasks}
        cores_in = {blocks: _cores(blocks) if on_each else [blocks[0][0]] for blocks in distinct}
        used = sorted(set().union(*cores_in.values()))
        names = dict(zip(used, _lanes(placements, placement, used), strict=True))
        lanes += [placement.pilot.id, *names.values()]
        lanes_of = {blocks: [names[core] for core in cores] for blocks, cores in cores_in.items()}
        spans += [_life(placement), _runs(session, placement, lanes_of)]
    trace.write_trace(file, session.id, session.start or 0, lanes, chain(*spans))


def _cores(blocks: Blocks) -> list[int]:
    return [core for first, count in blocks for core in range(first, first + count)]


def _runs(session: Session, placement: Placement, lanes_of: dict[Blocks, list[str]]) -> Iterator[Span]:
    return (_run(session, task, lane) for task, blocks in placement.tasks for lane in lanes_of[blocks])


def _lanes(placements: Sequence[Placement], placement: Placement, cores: Sequence[int]) -> list[str]:
    prefix = f"{placement.pilot.id} " if len(placements) > 1 else ""
    return [prefix + placement.label(core) for core in cores]


def _origin(placements: Sequence[Placement]) -> float:
    """Hours in the batch queue would squeeze the rest."""
    starts = [each.pilot.started for each in placements] + [
        each.tasks[0][0].started for each in placements if each.tasks
    ]
    return min(filter(None, starts))


def _run(session: Session, task: Task, lane: str, height: int = 1) -> Span:
    start = task.started or 0
    kind = _KIND_OF_STATE.get(task.state, "unfinished")
    details = {"cores": task.cores, "waited_seconds": task.submitted and round((start - task.submitted) * 1000) / 1000}
    return Span(lane, task.id, kind, start, session.end_of(task), details, height)


def _bootstrap(placement: Placement, lane: str, height: int = 1) -> Iterator[Span]:
    pilot = placement.pilot
    end = pilot.active or (placement.tasks[0][0].started if placement.tasks else pilot.end)
    if pilot.started and end and end > pilot.started:
        yield Span(lane, pilot.id, "bootstrap", pilot.started, end, {"cores": pilot.cores}, height)


def _life(placement: Placement) -> Iterator[Span]:
    pilot = placement.pilot
    phases = (
        ("queued", pilot.submitted, pilot.started),
        ("bootstrap", pilot.started, pilot.active or pilot.end),
        ("active", pilot.active, pilot.end),
    )
    return (Span(pilot.id, name, name, start, end) for name, start, end in phases if start and end and end > start)
