"""A statement for each user, project and department, as a small page and as plain text."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..._common.formatting import percent, printable
from ..._common.money import money
from ..._report.page import Answer, Block, Code, Heading, Paragraph, render_page
from ..._report.table import Cell, Table
from ..._site.model import Site
from ..._totals.views import tables
from ..analysis import Analysis
from ..charges.tariffs import Schedule
from ..directives import Schedulers
from ..energy import Power
from ..ledger.papers import Body, Letter
from ..mail.settings import THRESHOLDS
from ..statements import Statement, statements_of
from . import advice, allocations, wording

_EFFICIENCIES = {"cpu": "of the cores were", "memory": "of the memory was", "gpu": "of the GPUs were"}


@dataclass(frozen=True)
class Letterhead:
    """What all statements share. It holds nobody's figures."""

    subtitle: str
    site: Site
    schedule: Schedule | None
    power: Power
    filters: list[str]
    may_lack_jobs: bool
    schedulers: Schedulers


def letters_of(analysis: Analysis) -> list[Letter]:
    """Make a letter of every statement."""
    letterhead = Letterhead(
        wording.subtitle(analysis),
        analysis.site,
        analysis.schedule,
        analysis.power,
        analysis.filters,
        analysis.may_lack_jobs,
        analysis.schedulers,
    )
    where = analysis.cluster and f" on {analysis.cluster}"
    letters = []
    for statement in statements_of(analysis):
        name, row = statement.name or tables.NOT_GIVEN, statement.figures
        figures = {key: row.get(key) for key in ("billed", *(key for key, _ in THRESHOLDS.values()))}
        if row["billed"] is not None:  # A credit is worth a letter, too.
            figures["at_stake"] = max(row["usd"], abs(row["billed"]), abs(row["adjustments_usd"]))
        subject = f"Cluster use by {statement.level} {name}{where}, {analysis.period.label}"
        body = partial(_body, statement, f"Statement for {statement.level} {name}", letterhead)
        letters.append(Letter(statement.level, name, subject, figures, body, statement.is_whole))
    return letters


def _body(statement: Statement, title: str, letterhead: Letterhead) -> Body:
    blocks = [_answer(statement, letterhead), *_adjustments(statement), *_use(statement, letterhead.schedule)]
    if statement.allocations:
        blocks.append(Heading("Allocations"))
        blocks += [Paragraph(allocations.sentences(each, letterhead.site)) for each in statement.allocations]
    if energy := wording.energy(statement.figures, letterhead.power):
        blocks += [Heading("Energy"), Paragraph(energy)]
    if statement.parts["month"]:
        blocks += [*advice.efficiency(statement), *advice.failures(statement, letterhead.site)]
        blocks += advice.scripts(statement, letterhead.schedulers, is_charged=letterhead.schedule is not None)
    lines = [title, letterhead.subtitle]
    for block in blocks:
        lines += ["", *_as_text(block)]
    return Body(render_page(title, letterhead.subtitle, blocks, scripts=False), "\n".join(map(printable, lines)) + "\n")


def _answer(statement: Statement, letterhead: Letterhead) -> Answer:
    figures = statement.figures
    tiles = []
    if figures["billed"] is not None:
        tiles.append((money(abs(figures["billed"])), "is billed" if figures["billed"] >= 0 else "is credited"))
    for resource, label in _EFFICIENCIES.items():
        if figures[f"{resource}_efficiency"] is not None:
            tiles.append((percent(figures[f"{resource}_efficiency"]), f"{label} used"))
    notes = list(wording.left_out(figures, letterhead.filters))
    if letterhead.may_lack_jobs:
        notes.append("The logs do not seem to cover the whole period, so some jobs may be missing.")
    if letterhead.schedule:
        notes.insert(0, wording.rates(letterhead.schedule, (row["tariff"] for row in statement.parts["tariff"])))
    return Answer(f"{wording.use_and_charge(figures)}.", tiles, " ".join(notes).strip())


def _adjustments(statement: Statement) -> Iterator[Block]:
    if not statement.adjustments:
        return
    rows: list[list[Cell]] = []
    for each in statement.adjustments:
        owners = {"project": each.project, "user": each.user}
        whose = ", ".join(name or tables.NOT_GIVEN for level, name in owners.items() if level != statement.level)
        jobs = f"job{'s' * (each.job_count > 1)} {wording.jobs_of(each)}"
        rows.append([f"{wording.period_name(each.period)}: {whose}, {jobs}", money(each.amount)])
    total = ["Total", money(statement.figures["adjustments_usd"])] if len(rows) > 1 else []
    yield Table(["Period and jobs", "Adjustment"], rows, caption="Adjustments", page_rows=len(rows), total=total)
    yield Paragraph(wording.ADJUSTMENT_RULES, "note")


def _use(statement: Statement, schedule: Schedule | None) -> Iterator[Block]:
    """Put the charge first in each table, since a phone may cut off the last columns."""
    used = [schedule.tariffs[row["tariff"]].rates for row in statement.parts["tariff"]] if schedule else []
    held = ["core_seconds", "gpu_seconds"]
    held += [f"{name}_seconds" for name in ("gib", "billing") if any(rates.by_resource[name] for rates in used)]
    for number, (column, rows) in enumerate(statement.parts.items()):
        if not rows or (number and len(rows) == 1):
            continue
        if schedule and column == "tariff":
            names = [wording.tariff_name(schedule, row["tariff"], is_private=True) for row in rows]
            texts = (
                f"{name}: {wording.rates_in_words(schedule, rates)}" for name, rates in zip(names, used, strict=True)
            )
            rows = [row | {"tariff": text} for row, text in zip(rows, texts, strict=True)]
        layout = {"caption": f"By {column}", "page_rows": len(rows)}
        yield tables.figures_table(rows, column, column.capitalize(), ("usd", *held), statement.figures, **layout)


def _as_text(block: Block) -> list[str]:
    match block:
        case Answer():
            return [block.sentence, *map(" ".join, block.figures), block.left_out]
        case Heading():
            return [block.text.upper()]
        case Code():
            return textwrap.indent(block.text, "    ").split("\n")
        case Table():
            return block.as_lines()
        case Paragraph():
            return [block.text]
    return []
