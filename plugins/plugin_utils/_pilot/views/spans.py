"""What the timeline and the trace share: a lane for a core, and a span for a task."""

from collections.abc import Iterable, Sequence

from ..._report.trace import Span
from ..analysis.placement import PlacedTask, Placement
from ..model import FINAL_STATES


def lane_names(placements: Sequence[Placement], placement: Placement, cores: Iterable[int]) -> list[str]:
    """Name the lanes of these cores. Where there are several pilots, each name begins with the pilot's."""
    prefix = ""
    if len(placements) > 1:
        prefix = f"{placement.pilot.id} "
    return [prefix + placement.core_name(core) for core in cores]


def run_span(placed: PlacedTask, lane: str, height: int = 1) -> Span:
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
