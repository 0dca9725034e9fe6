"""The folder of statements: a small page and a mail message for each user, project and department."""

import base64
import hashlib
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email.header import Header
from email.utils import formataddr, parseaddr

from ..._common.files import OutputFolder
from ..._common.formatting import counted, dollars, duration, number, percent, printable, size
from ..._jobs.database import Row
from ..._report.page import Answer, Block, Code, Heading, Paragraph, render_page
from ..._report.table import Table
from ..._totals.views import tables
from ..advice import Request, WastefulRun
from ..analysis import PARTS, Analysis
from ..charges.ledger import LIMIT_BANDS, Rates
from ..directives import Schedulers
from ..mail.sending import Letter
from ..mail.settings import Mail
from ..statements import Statement, statements_of
from . import wording

_PARTS = ("jobs", "core_seconds", "gpu_seconds", "cpu_efficiency", "gpu_efficiency", "wasted_usd", "usd")
_EFFICIENCIES = {"cpu": "of the cores were", "memory": "of the memory was", "gpu": "of the GPUs were"}
_BAND_NAMES = ("under a tenth of their limit", "a tenth to half of it", "half or more")
_SITE_NOTES = {
    None: "The lines are written for Slurm, since the history does not name its scheduler.",
    "slurm": "For an MPI program, ask for the cores as tasks, and for a threaded one as CPUs of one task.",
    "gridengine": "Keep the names that your script now uses in place of smp, h_vmem and gpu.",
    "pbs": "Torque spells the first line as nodes=N:ppn=CORES, with the memory of all nodes in mem.",
}
FOLDER = "statements"
_PLAIN_NAME = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,63}")
_BOUNDARY = "=_statement"  # Base 64 cannot hold it. A random one would change the file on every run.
_LONGEST_SUBJECT = 200


@dataclass(frozen=True)
class Letterhead:
    """What all statements share. It holds nobody's figures."""

    period: str
    subtitle: str
    rates: Rates | None
    filters: list[str]
    may_lack_jobs: bool
    schedulers: Schedulers


@dataclass(frozen=True)
class Rendered:
    """A statement in both forms."""

    subject: str
    html: str
    text: str


def _render(statement: Statement, letterhead: Letterhead) -> Rendered:
    """Write a statement."""
    title = f"Statement for {statement.level} {statement.name}"
    blocks = [*_use(statement, letterhead), *_efficiency(statement), *_jobs(statement, letterhead.schedulers)]
    lines = [title, letterhead.subtitle]
    for block in blocks:
        lines += ["", *_as_text(block)]
    return Rendered(
        subject=f"Cluster use by {statement.level} {statement.name}, {letterhead.period}",
        html=render_page(title, letterhead.subtitle, blocks, scripts=False),
        text="\n".join(map(printable, lines)) + "\n",
    )


def _use(statement: Statement, letterhead: Letterhead) -> Iterator[Block]:
    figures = statement.figures
    tiles = []
    for resource, label in _EFFICIENCIES.items():
        if figures[f"{resource}_efficiency"] is not None:
            tiles.append((percent(figures[f"{resource}_efficiency"]), f"{label} used"))
    notes = list(wording.left_out(figures, letterhead.filters))
    if letterhead.may_lack_jobs:
        notes.append("The logs do not seem to cover the whole period, so some jobs may be missing.")
    held = ["core_seconds", "gpu_seconds"]
    if letterhead.rates:
        notes.insert(0, wording.rates(letterhead.rates))
        if letterhead.rates["gib"]:
            held.append("gib_seconds")
    yield Answer(f"{wording.use_and_charge(figures)}.", tiles, " ".join(notes))
    yield _table(PARTS[statement.level], statement.parts, _PARTS)
    yield _table("month", statement.months, (*held, "usd"))


def _table(column: str, rows: list[Row], keys: Sequence[str]) -> Table:
    return tables.figures_table(rows, column, column.capitalize(), keys, caption=f"By {column}", page_rows=len(rows))


def _efficiency(statement: Statement) -> Iterator[Block]:
    figures = statement.figures
    yield Heading("Efficiency")
    yield Paragraph(" ".join(_idle_sentences(figures)))
    if figures["failed_runs"]:
        core_hours = wording.hours(figures["failed_core_seconds"])
        text = f"{counted(figures['failed_runs'], 'run')} failed, after {core_hours} core-hours."
        if statement.failed_on_suspects:
            text += f" {statement.failed_on_suspects:,} of them ran on a node that may be faulty."
        yield Paragraph(text)
    limits = list(_limit_sentences(figures))
    if limits:
        yield Paragraph(" ".join(limits))


def _idle_sentences(figures: Row) -> Iterator[str]:
    idle = []
    for resource, name in wording.HOUR_NAMES.items():
        if figures[f"idle_{resource}_seconds"] is not None:
            idle.append(f"{wording.hours(figures[f'idle_{resource}_seconds'])} {name}s")
    if not idle:
        yield "The log does not show how much these jobs left idle."
        return
    yield f"The jobs left {wording.listed(idle)} idle."
    if figures["wasted_usd"]:
        yield f"Beyond a safety margin of a fifth, that is {dollars(figures['wasted_usd'])} of the charge."


def _limit_sentences(figures: Row) -> Iterator[str]:
    if figures["share_of_limit_used"] is not None:
        bands = [f"{figures[band]:,} took {name}" for band, name in zip(LIMIT_BANDS, _BAND_NAMES, strict=True)]
        share = percent(figures["share_of_limit_used"])
        yield f"Completed runs took {share} of their time limits: {wording.listed(bands)}."
        if figures["share_of_limit_used"] < 0.5:
            yield "A job with a closer limit often starts sooner."
    if figures["timed_out_runs"]:
        yield f"{counted(figures['timed_out_runs'], 'run')} reached the time limit."


def _jobs(statement: Statement, schedulers: Schedulers) -> Iterator[Block]:
    if not statement.wasteful_runs:
        return
    yield Heading("The jobs that wasted most")
    for run in statement.wasteful_runs:
        yield Paragraph(" ".join(_job_sentences(run, statement.level)))
        yield from _advice(run, schedulers)
    notes = ["Try new lines on one job first: sampling can miss a peak of memory, and fewer cores can take longer."]
    for scheduler in dict.fromkeys(schedulers.of_cluster(run.cluster) for run in statement.wasteful_runs):
        if scheduler in _SITE_NOTES:
            notes.append(_SITE_NOTES[scheduler])
    if any(0 < run.fitted.gpus < run.request.gpus for run in statement.wasteful_runs):
        notes.append("Fewer GPUs also have less GPU memory, which is not measured here.")
    yield Paragraph(" ".join(notes), "note")


def _job_sentences(run: WastefulRun, level: str) -> Iterator[str]:
    request, use = run.request, run.use
    job = f"Job {run.id}"
    if run.name:
        job += f" ({run.name})"
    if run.user and level != "user":
        job += f" of {run.user}"
    job += f" ran for {duration(use.run_seconds)}"
    if run.state == "TIMEOUT":
        job += ", until its time limit stopped it"
    elif request.seconds:
        job += f", with a limit of {duration(request.seconds)}"
    yield f"{job}."
    used = []
    if use.busy_cores is not None:
        used.append(f"{number(use.busy_cores, 1)} of {counted(request.cores, 'core')}")
    if use.peak_memory_bytes and request.memory_bytes:
        used.append(f"{size(use.peak_memory_bytes)} of {size(request.memory_bytes)}")
    if use.gpu_utilization is not None:
        used.append(f"{percent(use.gpu_utilization)} of {counted(request.gpus, 'GPU')}")
    if used:
        yield f"It used {wording.listed(used)}."
    if run.wasted_usd:
        yield f"That wasted {dollars(run.wasted_usd)}."


def _advice(run: WastefulRun, schedulers: Schedulers) -> Iterator[Block]:
    fitted = run.fitted
    if run.request.gpus and not fitted.gpus:
        yield Paragraph("It did not use its GPUs. Have the program use them, or ask for none, in a queue without GPUs.")
    if fitted == run.request:
        yield Paragraph("No smaller request would have fitted it. See what the program waits for.")
        return
    yield Code("\n".join(schedulers.lines(run.cluster, run.request, fitted)))
    more = _more_needed(fitted, run.fitted_to_all)
    if more:
        yield Paragraph(f"Other runs with this name and request need more: up to {wording.listed(more)}.", "note")


def _more_needed(fitted: Request, for_all: Request) -> list[str]:
    more = []
    if for_all.cores > fitted.cores:
        more.append(counted(for_all.cores, "core"))
    if (for_all.memory_bytes or 0) > (fitted.memory_bytes or 0):
        more.append(size(for_all.memory_bytes))
    if for_all.gpus > fitted.gpus:
        more.append(counted(for_all.gpus, "GPU"))
    if (for_all.seconds or 0) > (fitted.seconds or 0):
        more.append(duration(for_all.seconds))
    return more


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


def write(analysis: Analysis, mail: Mail, output: OutputFolder) -> list[Letter]:
    """Write every statement, and remove those of an earlier run that this one does not have."""
    letterhead = Letterhead(
        analysis.period.label,
        wording.subtitle(analysis),
        analysis.rates,
        analysis.filters,
        analysis.may_lack_jobs,
        analysis.schedulers,
    )
    letters = []

    def texts() -> Iterator[tuple[str, str]]:
        for statement in statements_of(analysis):
            name = f"{statement.level}/{file_stem(statement.name)}"
            rendered = _render(statement, letterhead)
            yield f"{name}.html", rendered.html
            yield f"{name}.eml", _message_of(rendered, mail.sender, mail.recipients_of(statement))
            letters.append(Letter(statement, output.path / FOLDER / f"{name}.eml"))

    output.write_subfolder(FOLDER, texts())
    return letters


def file_stem(name: str) -> str:
    """Return a plain name as it is. Any other gets a digest, so that no two meet even where case is ignored."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "name"
    return f"{readable}+{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _message_of(rendered: Rendered, sender: str | None, recipients: list[str]) -> str:
    """Return the text of an .eml file. The addresses have been checked.

    Every message has the same two parts, so its frame is written out here. The library's generator would take longer
    than all the rest of a statement.
    """
    lines = []
    if sender:
        lines.append(f"From: {formataddr(parseaddr(sender))}")
    if recipients:
        lines.append("To: " + ",\n ".join(recipients))
    lines += [
        f"Subject: {_encoded(printable(rendered.subject)[:_LONGEST_SUBJECT])}",
        "Auto-Submitted: auto-generated",  # No out-of-office reply follows this.
        "MIME-Version: 1.0",
        f'Content-Type: multipart/alternative; boundary="{_BOUNDARY}"',
        "",
    ]
    for subtype, body in (("plain", rendered.text.replace("\n", "\r\n")), ("html", rendered.html)):
        lines += [
            f"--{_BOUNDARY}",
            f'Content-Type: text/{subtype}; charset="utf-8"',
            "Content-Transfer-Encoding: base64",
            "",
            base64.encodebytes(body.encode()).decode(),
        ]
    lines.append(f"--{_BOUNDARY}--\n")
    return "\n".join(lines).replace("\n", "\r\n")


def _encoded(subject: str) -> str:
    if subject.isascii() and "=?" not in subject:
        return subject
    return Header(subject, "utf-8", header_name="Subject").encode()
