"""The parts of a run's time, its totals and its advice, as the recap, the page and profile.json have them."""

from collections.abc import Iterator
from typing import Any

from ..._common.formatting import UNKNOWN, duration, first_few, number, percent
from ..._report.table import Cell, Table, figure
from ..analysis.findings import Findings, findings_of
from ..analysis.summaries import Total, by_line, by_module, by_play
from ..analysis.time_parts import PARTS, Parts
from ..model import Profile

_PART_LABELS = {
    "startup": "Starting Ansible",
    "inventory": "Waiting for the dynamic inventory",
    "variables": "Collecting variables",
    "includes": "Loading includes",
    "skips": "Skipping tasks",
    "main_process": "Other work in Ansible's main process",
    "workers": "Starting workers and filling in templates",
    "packaging": "Packaging modules and finding Python",
    "logins": "Logging in",
    "uploads": "Uploading modules and files",
    "errands": "ssh housekeeping, such as temporary folders",
    "modules": "Running the modules",
    "retries": "Failed tries and their delays",
    "forks": "Waiting for a free fork",
    "stragglers": "Waiting on stragglers",
    "serial": "Waiting for other serial batches",
    "throttle": "Waiting for a throttle",
}
_SHORTEST_SHOWN_SECONDS = 0.005
_NOTABLE_LOAD_CORES = 0.5


def findings_record(profile: Profile) -> dict[str, Any]:
    """Return the keys that profile.json has beside the measurements."""
    findings = findings_of(profile)
    advice = []
    for piece in findings.advice:
        record: dict[str, Any] = {
            "change": piece.change,
            "value": piece.value,
            "hosts": list(piece.hosts),
            "path": piece.path,
        }
        advice.append(
            record | {"saving_seconds": round(piece.saving_seconds, 3), "text": piece.text, "risk": piece.risk}
        )
    results = profile.all_results
    totals = {"line": by_line(results), "module": by_module(results), "play": by_play(results)}
    return {
        "advice": advice,
        "wall_seconds": round(profile.seconds_with_startup, 6),
        "time_parts": dict.fromkeys(PARTS) | {part: round(value, 6) for part, value in findings.parts.items()},
        "totals": {key: list(map(_total_record, rows)) for key, rows in totals.items()},
    }


def _total_record(total: Total) -> dict[str, Any]:
    return {"name": total.name, "seconds": round(total.seconds, 6), "tasks": total.task_count}


def largest_parts(parts: Parts) -> list[tuple[str, float]]:
    """List the label and the seconds of each part that took any time, the largest first."""
    shown = [(_PART_LABELS[part], parts[part]) for part in parts if parts[part] >= _SHORTEST_SHOWN_SECONDS]
    return sorted(shown, key=lambda row: row[1], reverse=True)


def part_rows(profile: Profile, parts: Parts, least_share: float = 0) -> list[list[Cell]]:
    """List each part's label, time and share of the run, and then their total."""
    whole = profile.seconds_with_startup
    rows: list[list[Cell]] = []
    rest = [("Could not be split into parts", whole - sum(parts.values()))] if len(parts) < len(PARTS) else []
    large = [row for row in largest_parts(parts) if row[1] >= least_share * whole]
    if len(large) < len(largest_parts(parts)):
        large.append(("Smaller parts", sum(parts.values()) - sum(part for _, part in large)))
    for label, part_seconds in [*large, *rest, ("Total", whole)]:
        rows.append([label, figure(part_seconds, seconds), figure(share_of_run(part_seconds, profile), percent)])
    return rows


def share_of_run(part_seconds: float, profile: Profile) -> float | None:
    """Return a time as a share of the whole run, from 0 to 1."""
    if profile.seconds_with_startup <= 0:
        return None
    return part_seconds / profile.seconds_with_startup


def advice_sentences(profile: Profile, findings: Findings) -> Iterator[str]:
    """Yield each piece of advice, with what it would save."""
    for advice in findings.advice:
        share = percent(share_of_run(advice.saving_seconds, profile))
        risk = f" Risk: {advice.risk}" if advice.risk else ""
        yield f"Save about {rough_duration(advice.saving_seconds)} ({share}). {advice.text}{risk}"


def notes_on_advice(profile: Profile, findings: Findings) -> Iterator[str]:
    """Yield what a reader needs to know to weigh the advice, or its absence."""
    if not findings.is_complete:
        yield "There is no advice, because some figures could not be measured with this version of ansible-core."
    elif not findings.advice:
        yield "No single change that the profiler knows of would save a noticeable share of this run."
    if len(findings.advice) > 1:
        yield "Each saving is for that change alone, so they do not add up."
    load = profile.controller.other_load_cores
    if load is not None and load >= _NOTABLE_LOAD_CORES:
        yield f"Other programs kept {load:.1f} of the controller's cores busy, and the predictions allow for that."


def total_table(heading: str, totals: list[Total]) -> Table:
    """Make the table of the totals by source line, module or play."""
    rows = [(total.name, figure(total.seconds, seconds), figure(total.task_count, number)) for total in totals]
    return Table([heading, "Time", "Tasks"], rows, main_columns=(1,))


def seconds(value: float | None) -> str:
    """Format a time as ansible.posix.profile_tasks does, such as "2.79s"."""
    if value is None:
        return UNKNOWN
    return f"{value:,.2f}s"


def rough_duration(value: float) -> str:
    """Format a predicted time, of which only two figures mean anything."""
    return duration(float(f"{value:.2g}"))


def interruption_note(profile: Profile) -> str:
    """Say that a run was cut short, and what was still running."""
    note = "The run was cut short, so this is only what had finished."
    running = [f'"{result.task.label}" on {result.host}' for result in profile.unfinished]
    if running:
        note += f" Still running: {first_few(running)}."
    return note
