"""Makes report.html."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._common.formatting import UNKNOWN, instant, number, percent
from ..._report.page import Answer, Block, Chart, Heading, Notice, render_page, table_section
from ..analysis.activity import Activity
from ..analysis.placement import Placement
from ..analysis.summary import Summary
from ..model import Session
from . import wording
from .timeline import STYLES, timeline_section

MAX_TASKS_LISTED = 500_000  # More would make a page that a browser cannot open.
_BINS_PER_BAR = 5
_COLOUR_OF_PART = {
    "useful": STYLES["done"].colour,
    "failed": STYLES["failed"].colour,
    "overhead": STYLES["overhead"].colour,
    "bootstrap": STYLES["bootstrap"].colour,
    "idle": "#d9dfe6",
}
_WAITING_COLOUR = "#7f8c99"


def page_html(session: Session, summary: Summary, activity: Activity, placements: Sequence[Placement]) -> str:
    """Render the whole page."""
    subtitle = session.id
    if session.start:
        subtitle += f", started {instant(session.start)} UTC"
    return render_page(
        "Pilot profile", f"{subtitle}: {wording.counts(summary)}.", _blocks(session, summary, activity, placements)
    )


def _blocks(session: Session, summary: Summary, activity: Activity, placements: Sequence[Placement]) -> Iterator[Block]:
    yield _answer(summary)
    for note in summary["notes"]:
        yield Notice(note)
    yield from table_section("Where the core time went", wording.allocation_table(summary))
    yield from table_section("Failed tasks", wording.failure_table(summary["failed_tasks"]))
    start, end = _period(session, placements)
    yield from timeline_section(session, placements, start, end)
    if summary["over_time"] and len(session.tasks) > 1:
        yield Heading("Concurrency and throughput")
        origin = "the first pilot started" if placements else "the session began"
        yield from _charts_over_time(activity.over_time(start, end), origin)
    yield from table_section("Pilots", wording.pilot_table(summary))
    yield from table_section("Time in each state", wording.state_table(summary["state_times"]))
    yield from table_section("Stragglers", wording.straggler_table(summary["stragglers"]))
    if len(session.tasks) <= MAX_TASKS_LISTED:
        yield from table_section("All tasks", wording.task_table(session))
    else:
        yield Notice(f"Above {MAX_TASKS_LISTED:,} tasks there is no table of them all. profile.json has one.", "info")


def _period(session: Session, placements: Sequence[Placement]) -> tuple[float, float]:
    """All charts run from the first pilot's start to the last one's end, since hours of queueing would dwarf that."""
    times = []
    for placement in placements:
        times += [placement.pilot.started, placement.pilot.end]
        for placed in placement.tasks:
            times += [placed.start, placed.end]
    known_times = list(filter(None, times))
    return min(known_times, default=session.start or 0), max(known_times, default=session.end or 0)


def _answer(summary: Summary) -> Answer:
    figures = [(percent(wording.useful_share(summary), 1), "of the allocation was useful")]
    if summary["failed_core_seconds"]:
        failed_share = wording.share_of_allocation(summary["failed_core_seconds"], summary["utilization"])
        figures.append((percent(failed_share, 1), "was lost to failed tasks"))
    figures += [
        wording.elapsed(summary),
        (number(summary["concurrency"]["peak"]), "tasks at once, at most"),
        (wording.rate(summary["tasks_per_second"]), "tasks done"),
    ]
    known_figures = [(value, label) for value, label in figures if value != UNKNOWN]
    left_out = (
        "The allocation is the core time that the pilots held, without their time in the batch queue. "
        "It is useful while it runs a task that neither fails nor is canceled."
    )
    return Answer(wording.answer(summary), known_figures, left_out)


@dataclass(frozen=True)
class _TimeAxis:
    unit: str
    unit_seconds: int
    bin_middles: list[float]
    end: float
    origin: str


def _charts_over_time(series: dict[str, Any], origin: str) -> list[Chart]:
    """Make the charts of a series like a summary's `over_time`. `origin` says in words what happened at its start."""
    axis = _time_axis(series["step_seconds"], len(series["tasks_done"]), origin)
    charts = []
    if series["running_cores"]:
        charts.append(_cores_chart(series, axis))
    charts.append(_tasks_chart(series, axis))
    charts.append(_throughput_chart(series, axis))
    return charts


def _time_axis(step_seconds: float, bins: int, origin: str) -> _TimeAxis:
    seconds = step_seconds * bins
    unit, unit_seconds = "second", 1
    if seconds > 5 * 3600:
        unit, unit_seconds = "hour", 3600
    elif seconds > 5 * 60:
        unit, unit_seconds = "minute", 60
    middles = [round((index + 0.5) * step_seconds / unit_seconds, 4) for index in range(bins)]
    return _TimeAxis(unit, unit_seconds, middles, seconds / unit_seconds, origin)


def _cores_chart(series: dict[str, Any], axis: _TimeAxis) -> Chart:
    useful = []
    for running, failed in zip(series["running_cores"], series["failed_cores"], strict=True):
        useful.append(round(running - failed, 4))
    series = series | {"useful_cores": useful}
    areas = []
    for part, colour in _COLOUR_OF_PART.items():
        cores = series[f"{part}_cores"]
        if cores and any(cores):
            areas.append(_line(part, cores, colour, axis) | {"mode": "none", "stackgroup": "all", "fillcolor": colour})
    return _chart("Cores by use", areas, axis)


def _tasks_chart(series: dict[str, Any], axis: _TimeAxis) -> Chart:
    running = _line("running", series["running_tasks"], STYLES["done"].colour, axis)
    waiting = _line("waiting", series["waiting_tasks"], _WAITING_COLOUR, axis) | {"yaxis": "y2"}
    left_axis = {"title": {"text": "running"}, "rangemode": "tozero"}
    right_axis = {
        "title": {"text": "waiting"},
        "rangemode": "tozero",
        "overlaying": "y",
        "side": "right",
        "showgrid": False,
        "automargin": True,
        "tickmode": "auto",
    }
    return _chart("Tasks running and waiting", [running, waiting], axis, yaxis=left_axis, yaxis2=right_axis)


def _throughput_chart(series: dict[str, Any], axis: _TimeAxis) -> Chart:
    tasks_done = series["tasks_done"]
    bar_width = series["step_seconds"] * _BINS_PER_BAR / axis.unit_seconds
    rates = []
    for first_bin in range(0, len(tasks_done), _BINS_PER_BAR):
        rates.append(sum(tasks_done[first_bin : first_bin + _BINS_PER_BAR]) / bar_width)
    bar_middles = axis.bin_middles[_BINS_PER_BAR // 2 :: _BINS_PER_BAR]
    bars = {"type": "bar", "name": "done", "x": bar_middles, "y": rates, "marker": {"color": STYLES["done"].colour}}
    return _chart(f"Tasks done per {axis.unit}", [bars], axis)


def _line(name: str, values: list[float], colour: str, axis: _TimeAxis) -> dict[str, Any]:
    return {"name": name, "x": axis.bin_middles, "y": values, "mode": "lines", "line": {"color": colour}}


def _chart(title: str, traces: list[dict[str, Any]], axis: _TimeAxis, **y_axes: Any) -> Chart:
    x_axis = {"title": {"text": f"{axis.unit}s since {axis.origin}"}, "range": [0, axis.end]}
    return Chart(title, traces, {"xaxis": x_axis, "hovermode": "x unified", **y_axes}, height=280)
