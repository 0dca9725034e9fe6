"""The part of a statement that says what was wasted, and what to ask for."""

from collections.abc import Iterator

from ..._common.formatting import counted, duration, listed, number, percent, size
from ..._common.money import money
from ..._jobs.database import Row
from ..._report.page import Block, Code, Heading, Paragraph
from ..._report.table import Cell, Table
from ..._site.model import Site
from ..._totals.usage import HELD
from ..advice import Request
from ..charges.lines import LIMIT_BANDS
from ..directives import Schedulers
from ..statements import Statement
from ..waste import Waste
from . import wording

_BAND_NAMES = ("under a tenth of their limit", "a tenth to half of it", "half or more")
_SITE_NOTES = {
    None: "The lines are written for Slurm, since the history does not name its scheduler.",
    "slurm": "If mpirun starts your ranks, the log does not show them: keep your --ntasks.",
    "gridengine": "Keep the names that your script now uses in place of smp, h_vmem and gpu.",
    "pbs": "Torque spells the first line as nodes=N:ppn=CORES, with the memory of all nodes in mem.",
}


def efficiency(statement: Statement) -> Iterator[Block]:
    """Say what stood idle, and how close the time limits were."""
    yield Heading("Efficiency")
    yield Paragraph(" ".join(_idle_sentences(statement.figures)))
    if limits := list(_limit_sentences(statement.figures)):
        yield Paragraph(" ".join(limits))


def _idle_sentences(figures: Row) -> Iterator[str]:
    idle = []
    for resource in HELD:
        name = wording.HOUR_NAMES[resource]
        if figures[f"idle_{resource}_seconds"] is not None:
            idle.append(f"{wording.hours(figures[f'idle_{resource}_seconds'])} {name}s")
    if not idle:
        yield "The log does not show how much these jobs left idle."
        return
    yield f"The jobs left {listed(idle)} idle."
    if figures["wasted_usd"]:
        yield f"Beyond a safety margin of a fifth, that is {money(figures['wasted_usd'])} of the charge."


def _limit_sentences(figures: Row) -> Iterator[str]:
    if figures["share_of_limit_used"] is not None:
        bands = [f"{figures[band]:,} took {name}" for band, name in zip(LIMIT_BANDS, _BAND_NAMES, strict=True)]
        share = percent(figures["share_of_limit_used"])
        yield f"Completed runs took {share} of their time limits: {listed(bands)}."
        if figures["share_of_limit_used"] < 0.5:
            yield "A job with a closer limit often starts sooner."
    if figures["timed_out_runs"]:
        yield f"{counted(figures['timed_out_runs'], 'run')} reached the time limit."


def failures(statement: Statement, site: Site) -> Iterator[Block]:
    """Say what failed runs cost, and list the dearest."""
    figures = statement.figures
    if not statement.failures:
        return
    yield Heading("Failed runs")
    count = counted(figures["failed_runs"], "run") if figures["failed_runs"] else "Runs that began earlier"
    text = f"{count} failed, after {wording.hours(figures['failed_core_seconds'])} core-hours."
    if figures["failed_usd"] is not None:
        text += f" That is {money(figures['failed_usd'])} of the charge."
    if statement.failed_on_suspects:
        text += f" {statement.failed_on_suspects:,} of them ran on a node that may be faulty."
    yield Paragraph(text)
    rows: list[list[Cell]] = []
    for run in statement.failures:
        about = [run["name"], run["user"] if statement.level != "user" else None]
        about += ["out of memory"] * (run["state"] == "OUT_OF_MEMORY")
        job = f"{run['id']} ({', '.join(filter(None, about))})".removesuffix(" ()")
        held = wording.hours(run["core_seconds"]) if run["usd"] is None else money(run["usd"])
        rows.append([job, site.day_of(run["ended"]), held])
    last = "Core-hours" if figures["failed_usd"] is None else "Part of the charge"
    yield Table(["Job", "Ended", last], rows, caption="The largest" if figures["failed_runs"] > len(rows) else "")


def scripts(statement: Statement, schedulers: Schedulers, is_charged: bool) -> Iterator[Block]:
    """List the scripts that wasted most, each with one request for all its runs, if that saves anything."""
    if not statement.wastes:
        return
    yield Heading("The scripts that wasted most")
    for waste in statement.wastes:
        yield Paragraph(" ".join(_script_sentences(waste, statement.level)))
        yield from _advice(waste, schedulers, is_charged)
    advised = [waste.script for waste in statement.wastes if waste.is_worth_changing]
    notes = ["Try new lines on one job first: sampling can miss a peak of memory, and fewer cores can take longer."]
    for scheduler in dict.fromkeys(schedulers.of_cluster(script.cluster) for script in advised):
        if scheduler in _SITE_NOTES:
            notes.append(_SITE_NOTES[scheduler])
    if any(script.fitted and 0 < script.fitted.gpus < script.asked.gpus for script in advised):
        notes.append("Fewer GPUs also have less GPU memory, which is not measured here.")
    if advised:
        yield Paragraph(" ".join(notes), "note")


def _script_sentences(waste: Waste, level: str) -> Iterator[str]:
    script, use = waste.script, waste.script.use
    name = f"Script {script.name}" if script.name else "An unnamed script"
    if script.user and level != "user":
        name += f" of {script.user}"
    runs = (
        f"once, as job {waste.worst_id}" if waste.runs == 1 else f"{waste.runs:,} times, such as job {waste.worst_id}"
    )
    yield f"{name} ran {runs}" + (f", and wasted {money(waste.wasted_usd)}." if waste.wasted_usd else ".")
    yield f"{'You' if level == 'user' else 'It'} asked for {'up to ' * (waste.requests > 1)}{_in_words(script.asked)}."
    used = []
    if use.busy_cores is not None:
        used.append(f"{number(use.busy_cores, 1)} cores")
    if use.peak_memory_bytes:
        used.append(size(use.peak_memory_bytes))
    if use.gpu_utilization is not None:
        used.append(f"{percent(use.gpu_utilization)} of its GPUs")
    if script.completed_runs:
        used.append(f"{duration(use.run_seconds)} to complete")
    if used:
        yield f"The most that any run needed was {listed(used)}."


def _in_words(request: Request) -> str:
    parts = [counted(request.cores, "core") + (f" on {request.nodes:,} nodes" if request.nodes > 1 else "")]
    parts += [size(request.memory_bytes)] if request.memory_bytes else []
    parts += [counted(request.gpus, "GPU")] if request.gpus else []
    return listed(parts + ([duration(request.seconds)] if request.seconds else []))


def _advice(waste: Waste, schedulers: Schedulers, is_charged: bool) -> Iterator[Block]:
    script, fitted = waste.script, waste.script.fitted
    if fitted is None:
        yield Paragraph(
            "Its runs differ in their nodes, tasks or kind of GPU, so no one request fits them all.", "note"
        )
        return
    if script.asked.gpus and not fitted.gpus:
        yield Paragraph("It did not use its GPUs. Have the program use them, or ask for none, in a queue without GPUs.")
    if not waste.is_worth_changing:
        yield Paragraph("No request that is safe for all its runs would have saved much.", "note")
        return
    fits = "its runs so far"
    if script.completed_runs > 1:
        fits = f"all {script.completed_runs:,} completed runs"
    saves = money(waste.saving) if is_charged else f"{percent(waste.saving / waste.worth)} of what it held"
    yield Paragraph(f"Ask for this, which fits {fits}, and at the same run times would have saved {saves}:")
    yield Code("\n".join(schedulers.lines(script.cluster, script.asked, fitted)))
    if script.use.is_open_ended and (fitted.cores < script.asked.cores or 0 < fitted.gpus < script.asked.gpus):
        yield Paragraph("It often runs until its limit. With less, a run may get less done in that time.", "note")
