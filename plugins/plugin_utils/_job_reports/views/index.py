"""index.html, and the same for the terminal: each report's answer, and what would improve the answers."""

import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._common.formatting import counted, hours_text, percent
from ..._report.page import Answer, Block, Code, Heading, Notice, PageLink, Paragraph, render_page, warnings_of
from ..._totals.model import Totals
from ..._totals.views.tables import usage_tiles
from . import site_file
from .site_file import Suggestion

_Results = Mapping[str, Mapping[str, Any]]
_QUESTIONS = {
    "job_usage": "Who used the cluster?",
    "job_cost": "What would this work cost in a cloud?",
    "capacity_plan": "Should we move, burst or buy?",
}
_TITLES = {"job_usage": "usage and charges", "job_cost": "the cost in a cloud", "capacity_plan": "the three choices"}


def render(results: _Results, totals: Totals, suggestions: Sequence[Suggestion], folder: Path) -> str:
    """Make the page, which will lie in `folder`."""
    warnings = totals.history.records.warnings
    blocks: list[Block] = [_overview(totals), *warnings_of(warnings)]
    for name, result in results.items():
        blocks += [Heading(_QUESTIONS[name]), *_report(name, result, warnings)]
    if not totals.site.pseudonymize:
        blocks += _census(totals, folder)
    if suggestions:
        where = (
            "" if totals.site.pseudonymize else f" {site_file.FILE}, in the report's folder, is a file to start from."
        )
        blocks += [
            Heading("What would improve the answers"),
            Paragraph(f"The values are only examples.{where}", "note"),
        ]
    for suggestion in suggestions:
        blocks += [Paragraph(suggestion.text), Code(site_file.as_yaml(suggestion.name, suggestion.example).rstrip())]
    return render_page("Site report", f"{totals.period.label} ({totals.site.timezone})", blocks)


def _overview(totals: Totals) -> Answer:
    usage = totals.usage
    core_hours = hours_text(usage["core_seconds"] / 3600)
    tiles = usage_tiles(usage)
    if totals.size.is_known and totals.utilization() is not None:
        tiles.append((percent(totals.utilization()), f"of {totals.size.cores:,} cores were held"))
    left_out = "Only finished jobs count."
    if totals.history.runs.selection.filters:
        left_out += " Filters leave some of them out."
    return Answer(
        f"These answers rest on {counted(usage['jobs'], 'job')} and {core_hours} core-hours.", tiles, left_out
    )


def _report(name: str, result: Mapping[str, Any], shown: Sequence[str]) -> Iterator[Block]:
    if "files" not in result:
        yield Notice(f"This report could not be made. {result['msg']}", "critical")
        return
    yield Paragraph(result["answer"])
    if result.get("failed"):
        yield Notice(result["msg"], "critical")
    warnings = len([notice for notice in result["notices"] if notice not in shown])
    caveat = f", with {counted(warnings, 'warning')}" if warnings else ""
    yield PageLink(f"The report on {_TITLES[name]}{caveat}", f"{name}/report.html")


def _census(totals: Totals, folder: Path) -> Iterator[Block]:
    census = totals.site.census
    pages = [path / "report.html" for path in census.folders if (path / "report.html").is_file()]
    if not census.folders:
        return
    yield Heading("Which nodes are sick?")
    with_findings = sum(map(bool, census.findings.values()))
    yield Paragraph(f"The census has findings for {with_findings:,} of {counted(len(census.findings), 'node')}.")
    for page in pages:
        yield PageLink(f"The census in {page.parent.name}", os.path.relpath(page, folder))


def lines(results: _Results, suggestions: Sequence[Suggestion]) -> list[str]:
    """Give the answers for the terminal."""
    found = []
    for name, result in results.items():
        answer = result.get("answer") or f"This report could not be made. {result['msg']}"
        found += [_QUESTIONS[name], *_wrapped(answer, "  "), ""]
    if suggestions:
        names = ", ".join(f"hpc_insight_{suggestion.name}" for suggestion in suggestions)
        found += _wrapped(f"To improve the answers, set {names}.", "")
    return found


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, 118, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
