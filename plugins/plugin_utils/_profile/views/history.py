"""history.html: the runs in output_dir over time."""

import statistics
from collections.abc import Iterator
from typing import Any

from ..._common.formatting import counted, duration, first_few, instant, number
from ..._common.grouping import grouped
from ..._report.page import Answer, Block, Heading, Notice, Paragraph, Widget, asset, render_page, table_section
from ..._report.table import Badge, Cell, FileLink, Table, figure
from ..analysis.history import RunSummary, Step, series_of, steps_in
from .findings import seconds

Runs = dict[str, RunSummary]
_MOST_SERIES_DRAWN = 60


def history_page(summaries: dict[str, dict[str, Any] | None], own_name: str) -> str:
    """Render the page. It has a part for each playbook, and that of the run `own_name` comes first."""
    runs = {name: RunSummary(**run) for name, run in summaries.items() if run}
    newest_first = sorted(runs, key=lambda name: (name == own_name, runs[name].start), reverse=True)
    blocks: list[Block] = []
    for playbook, names in grouped(newest_first, lambda name: runs[name].playbook).items():
        own = {name: runs[name] for name in sorted(names, key=lambda name: runs[name].start)}
        steps = sorted(steps_in(own), key=lambda step: (step.kind != "Task", step.before - step.after))
        answer = _answer(own, steps)
        # Plays that only an earlier release ran may have secrets in their names.
        title = playbook if own[names[0]].has_written_names else "A playbook that an earlier release profiled"
        blocks += [Heading(title), Paragraph(answer.sentence)] if blocks else [answer]
        blocks += _sections(own, steps)
    if unread := [name for name, run in summaries.items() if not run]:
        blocks.append(Notice(f"These runs cannot be read, and are left out: {first_few(unread)}."))
    return render_page("Playbook history", f"{counted(len(runs), 'run')}. Times are in UTC.", blocks)


def _answer(runs: Runs, steps: list[Step]) -> Answer:
    sentence = f"Nothing has become slower in {counted(len(runs), 'run')} of this playbook."
    if len(runs) < 3:
        sentence = "From the third run of a playbook on, this page names what has become slower."
    if steps:
        step = steps[0]
        subject = "The whole run" if step.kind == "Run" else f'The {step.kind.lower()} "{step.name}"'
        sentence = (
            f"{subject} became slower at the run of {instant(runs[step.run].start)} ({step.run}): "
            f"from {duration(step.before)} to {duration(step.after)}."
        )
        sentence += " No later run has confirmed that yet." * (step.run_count == 1)
    times = [run.seconds for run in runs.values()]
    figures = [(duration(times[-1]), "the newest run"), (duration(statistics.median(times)), "the median run")]
    return Answer(
        sentence,
        figures,
        "Runs that did not end well, or had other hosts, tags or check mode than most, are shown, but not compared.",
    )


def _sections(runs: Runs, steps: list[Step]) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for step in steps:
        times = [figure(step.before, seconds), figure(step.after, seconds), figure(step.run_count, number)]
        rows.append([step.name, step.kind, _link(step.run, runs), *times])
    header = ["Name", "Kind", "Since", "Before", "After", "Runs since"]
    yield from table_section("What became slower", Table(header, rows, text_columns=3, main_columns=(2, 4)))
    series = series_of(runs)
    if len(runs) > 1:
        drawn = list(dict.fromkeys([*((step.kind, step.name) for step in steps), *series]))[:_MOST_SERIES_DRAWN]
        lines = [[f"{kind}: {name}", [series[kind, name].get(run) for run in runs]] for kind, name in drawn]
        listed = [[name, instant(run.start), run.outcome] for name, run in runs.items()]
        yield Heading("Over time")
        yield Widget(asset("history.js"), {"runs": listed, "lines": lines})
    for kind in ("Role", "Task"):
        rows = [[name, *_spread(list(times.values()))] for (each, name), times in series.items() if each == kind]
        header = [kind, "Newest", "Median", "Least", "Most"]
        yield from table_section(f"{kind}s", Table(header, rows, main_columns=(1, 2)))
    rows = []
    for name, run in reversed(runs.items()):
        outcome = Badge(run.outcome, "ok" if run.outcome == "ok" else "critical")
        rows.append([_link(name, runs), outcome, figure(run.seconds, seconds), figure(run.host_count, number)])
    yield from table_section(
        "Runs", Table(["Run", "Outcome", "Time", "Hosts"], rows, text_columns=2, main_columns=(1, 2))
    )


def _spread(times: list[float]) -> list[Cell]:
    return [figure(value, seconds) for value in (times[-1], statistics.median(times), min(times), max(times))]


def _link(name: str, runs: Runs) -> FileLink:
    return FileLink(instant(runs[name].start), f"runs/{name}/profile.html")
