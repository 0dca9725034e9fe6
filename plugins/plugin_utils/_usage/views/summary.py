"""What the task gives back: its result, which is also summary.json, and its lines for the terminal."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..._jobs.database import Row
from ..._totals.usage import whole
from ..._totals.views import tables
from ..analysis import Analysis
from ..charges.departments import LEVELS
from ..charges.lines import Adjustment
from ..charges.tariffs import Rates
from ..cluster.suspects import Suspect
from ..ledger.folder import Issue
from . import wording

FORMAT_VERSION = 1
_ROWS_SHOWN = 10


def summarise(analysis: Analysis) -> dict[str, Any]:
    """Give every key of the result that does not depend on what was in the folder before."""
    overall = _rounded(analysis.overall)
    for key in ("usd", "adjustments_usd", "billed", "kwh", "kg_co2e", "measured_energy_share", "share_with_energy"):
        del overall[key]
    period = analysis.period
    waits, size = analysis.waits, analysis.size
    return {
        "format_version": FORMAT_VERSION,
        "answer": wording.answer(analysis),
        "records": analysis.records.as_result(),
        "period": {"name": period.name, "start": period.start, "end": period.end, "timezone": analysis.site.timezone},
        "usage": overall | analysis.usage,
        "charges": _charges(analysis),
        "allocations": [asdict(allocation) | {"left": allocation.left} for allocation in analysis.allocations],
        "energy": _energy(analysis),
        "breakdowns": {column: [_named(row, column) for row in rows] for column, rows in analysis.by.items()},
        "waits": waits.overall | {"cores": size.cores or None, "is_size_known": size.is_known} | waits.by,
        "nodes_tested": analysis.suspects.tested,
        "suspect_nodes": [_suspect(analysis, suspect) for suspect in analysis.suspects.nodes],
        "notices": analysis.notices,
    }


def _charges(analysis: Analysis) -> dict[str, Any]:
    schedule = analysis.schedule
    charges = {"total": analysis.overall["usd"], "billed": analysis.overall["billed"], "rates": None, "tariffs": []}
    if schedule:
        charges["rates"] = _rates(schedule.usual_rates)
        charges["tariffs"] = [
            {**each.matches, "rates": _rates(each.rates)} for each in schedule.tariffs if each.matches
        ]
    charges["adjustments"] = list(map(_adjustment, analysis.adjustments))
    for column in (*LEVELS, "queue", "month"):
        charges[column] = [{"name": row[column], "usd": row["usd"]} for row in analysis.by[column]]
    return charges


def _rates(rates: Rates) -> dict[str, Any]:
    """Leave out billing_hour and combine, where they are as usual."""
    return {
        key: value
        for key, value in asdict(rates).items()
        if (key, value) not in (("billing_hour", 0), ("combine", "sum"))
    }


def _adjustment(adjustment: Adjustment) -> dict[str, Any]:
    return {
        "period": adjustment.period,
        "user": adjustment.user,
        "project": adjustment.project,
        "usd": adjustment.amount,
    }


def _energy(analysis: Analysis) -> dict[str, Any]:
    row = _rounded(analysis.overall)
    return {
        "kwh": row["kwh"],
        "measured_share": row["measured_energy_share"],
        "kg_co2e": row["kg_co2e"],
        "covered_share": row["share_with_energy"],
    }


def ledger_state(
    folder: Path | None, issue: Issue | None, was_issued: bool, pending: Sequence[Adjustment]
) -> dict[str, Any]:
    """Give the result's `ledger`."""
    return {
        "folder": folder and str(folder),
        "issue": issue.name if issue else None,
        "issued_before": was_issued,
        "pending": list(map(_adjustment, pending)),
    }


def _named(row: Row, column: str) -> Row:
    figures = _rounded(row)
    return {"name": figures.pop(column), **figures}


def _rounded(row: Row) -> Row:
    return {key: whole(round(value, 6)) if isinstance(value, float) else value for key, value in row.items()}


def _suspect(analysis: Analysis, suspect: Suspect) -> dict[str, Any]:
    return {
        "name": suspect.node.host,
        "cluster": suspect.node.cluster,
        "runs": suspect.runs,
        "failed": suspect.failed,
        "expected": suspect.expected,
        "lost_core_seconds": whole(suspect.lost_core_seconds),
        "users": suspect.users,
        "last_failure": suspect.last_failure,
        "alike": suspect.alike,
        "findings": analysis.site.census.findings_of(suspect.node.host),
    }


def terminal_lines(analysis: Analysis) -> list[str]:
    """List the largest departments or projects, and then the answer."""
    level = analysis.levels[0]
    rows = analysis.by[level]
    found = []
    if rows:
        keys = (
            "jobs",
            "core_seconds",
            "gpu_seconds",
            "usd",
            *["adjustments_usd", "billed"] * bool(analysis.adjustments),
            "wasted_usd",
        )
        table = tables.figures_table(rows, level, level.capitalize(), keys)
        found = replace(table, rows=table.rows[:_ROWS_SHOWN]).as_lines()
        if len(rows) > _ROWS_SHOWN:
            found.append(f"The report has {len(rows) - _ROWS_SHOWN:,} more.")
        found += ["", wording.rates(analysis.schedule), wording.waits(analysis)]
    return [*found, "", f"{wording.subtitle(analysis)}: {wording.answer(analysis)}"]
