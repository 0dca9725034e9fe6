"""report.html."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..._common.formatting import instant, number
from ..._report.page import Block, Chart, Heading, Paragraph, Table, Tiles, render_page
from ..analysis.placement import Placement
from ..model import Session
from . import wording
from .spans import COLOURS, MAX_TASKS_WITH_OVERHEAD, core_timeline, cores_per_lane
from .wording import Rows, Summary

_ROWS = 100
_THROUGHPUT_BINS = 5
_AREAS = {
    "running": COLOURS["done"],
    "overhead": COLOURS["overhead"],
    "bootstrap": COLOURS["bootstrap"],
    "idle": "#d9dfe6",
}


def render(session: Session, summary: Summary, timeline: Sequence[Block]) -> str:
    subtitle = f"{session.id}, started {instant(session.start)} UTC: {wording.census(summary)}."
    return render_page("Pilot profile", subtitle, _blocks(summary, timeline))


def timeline_section(session: Session, placements: Sequence[Placement]) -> Iterator[Block]:
    if placements:
        yield Heading("Cores against time")
        yield core_timeline(session, placements)
        yield Paragraph(" ".join(_timeline_notes(session, placements)), "note")


def _blocks(summary: Summary, timeline: Sequence[Block]) -> Iterator[Block]:
    used, totals = summary["utilization"], summary["totals"]
    yield Paragraph(summary["largest_loss"], "lead")
    yield Tiles(
        [
            (wording.share(summary, used["running"]), "of the allocation ran tasks"),
            wording.elapsed(summary),
            (number(summary["concurrency"]["peak"]), "tasks at once, at most"),
            (wording.rate(summary["tasks_per_second"]), "tasks done"),
        ]
    )
    yield from (Paragraph(note, "warning") for note in summary["notes"])
    yield from _section("Where the core time went", wording.allocation_rows(summary))
    yield from timeline
    if summary["over_time"]:
        yield Heading("Concurrency and throughput")
        yield from _charts(summary["over_time"])
    yield from _section("Pilots", wording.pilot_rows(summary), totals["pilots"])
    yield from _section("Time in each state", wording.state_rows(summary["state_times"]))
    yield from _section("Stragglers", wording.straggler_rows(summary, _ROWS), totals["stragglers"])
    yield from _section("Failed tasks", wording.failure_rows(summary, _ROWS), totals["failed"])


def _section(title: str, rows: Rows, count: int = 0) -> Iterator[Block]:
    if rows.rows:
        yield Heading(title)
        yield Table(rows.header, rows.rows[:_ROWS], rows.text_columns)
    if count > _ROWS:
        yield Paragraph(f"The first {_ROWS} of {count:,}. profile.json has them all.", "note")


def _timeline_notes(session: Session, placements: Sequence[Placement]) -> Iterator[str]:
    yield "Time counts from the first pilot's start. White is idle, or outside a pilot's life."
    if any(each.tasks and not each.names for each in placements):
        yield "Where the source does not give each task cores of its own, tasks are drawn on the lowest free ones."
    if (step := cores_per_lane(placements)) > 1:
        yield f"A row stands for {step:,} cores."
    if len(session.tasks) > MAX_TASKS_WITH_OVERHEAD:
        yield f"Overhead is not drawn above {MAX_TASKS_WITH_OVERHEAD:,} tasks."


def _charts(series: Summary) -> Iterator[Chart]:
    step, done = series["step_seconds"], series["tasks_done"]
    whole = step * len(done)
    length, unit = next(((n, u) for n, u in ((3600, "hour"), (60, "minute")) if whole > 5 * n), (1, "second"))
    times = [round((index + 0.5) * step / length, 4) for index in range(len(done))]
    axis = {"title": {"text": f"{unit}s since the session began"}, "range": [0, whole / length]}

    def line(name: str, key: str, colour: str, **more: Any) -> dict[str, Any]:
        return {"name": name, "x": times, "y": series[key], "mode": "lines", "line": {"color": colour}, **more}

    def chart(title: str, traces: list[dict[str, Any]], **layout: Any) -> Chart:
        return Chart(title, traces, {"xaxis": axis, "hovermode": "x unified", **layout}, height=280)

    if series["running_cores"]:
        known = {name: colour for name, colour in _AREAS.items() if series[f"{name}_cores"]}
        areas = [line(name, f"{name}_cores", hue, stackgroup="all", fillcolor=hue) for name, hue in known.items()]
        yield chart("Cores by use", [area | {"mode": "none"} for area in areas])
    yield chart(
        "Tasks running and waiting",
        [line("running", "running_tasks", COLOURS["done"]), line("waiting", "waiting_tasks", "#7f8c99", yaxis="y2")],
        yaxis={"title": {"text": "running"}, "rangemode": "tozero"},
        yaxis2={"title": {"text": "waiting"}, "rangemode": "tozero", "overlaying": "y", "side": "right"}
        | {"showgrid": False, "automargin": True, "tickmode": "auto"},
    )
    width = step * _THROUGHPUT_BINS / length
    rates = [sum(done[at : at + _THROUGHPUT_BINS]) / width for at in range(0, len(done), _THROUGHPUT_BINS)]
    middles = times[_THROUGHPUT_BINS // 2 :: _THROUGHPUT_BINS]
    bars = {"type": "bar", "name": "done", "x": middles, "y": rates, "marker": {"color": COLOURS["done"]}}
    yield chart(f"Tasks done per {unit}", [bars])
