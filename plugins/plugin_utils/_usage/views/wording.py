"""The sentences that the page, the workbook, the terminal and the statements share."""

from collections.abc import Iterator

from ..._common.formatting import counted, dollars, duration, hours_text, percent
from ..._jobs.database import Row
from ..analysis import Analysis
from ..charges.ledger import Rates

HOUR_NAMES = {"core": "core-hour", "gpu": "GPU-hour", "gib": "GiB-hour"}
CAUSE_NAMES = {
    "full": "for a full cluster",
    "idle": "while cores stood idle",
    "held": "for a job's own hold or dependency",
    "unknown": "before the log shows how full it was",
}
WASTE_RULES = (
    "Idle is what a run held and did not use. Wasted is the charge for what it held beyond 1.2 times its use. "
    "The cores and memory of a GPU job count as idle only as far as its GPUs were. Failed runs are counted apart, and "
    "runs of under a minute are not judged. What the log did not measure has no figure."
)
GPU_CAVEAT = "Slurm records each task's highest GPU use and not its mean, so with Slurm, GPUs were at least this idle."


def hours(seconds: float | None) -> str:
    """Format seconds as a count of hours."""
    return hours_text(seconds and seconds / 3600)


def listed(items: list[str]) -> str:
    """Join items as in "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def use_and_charge(row: Row) -> str:
    """Say what jobs held, as in "12 jobs held 340 core-hours, for a charge of $6.80"."""
    held = f"{hours(row['core_seconds'])} core-hours"
    if row["gpu_seconds"]:
        held += f" and {hours(row['gpu_seconds'])} GPU-hours"
    sentence = f"{counted(row['jobs'], 'job')} held {held}"
    if not row["jobs"] and row["core_seconds"]:
        sentence = f"Jobs that count in another period held {held}"
    if row["usd"] is None:
        return sentence
    return f"{sentence}, for a charge of {dollars(row['usd'])}"


def answer(analysis: Analysis) -> str:
    """Sum up the report in a few sentences."""
    sentences = [f"{use_and_charge(analysis.overall)}."]
    idle = []
    for resource in ("core", "gpu"):
        if analysis.overall[f"idle_{resource}_seconds"]:
            idle.append(f"{hours(analysis.overall[f'idle_{resource}_seconds'])} {HOUR_NAMES[resource]}s")
    if idle:
        sentences.append(f"They left {listed(idle)} idle.")
    suspects = analysis.suspects.nodes
    if suspects:
        worst = suspects[0]
        sentences.append(
            f"The node {worst.node.host} seems to kill jobs: {worst.failed:,} runs failed on it, where about "
            f"{worst.expected:,.0f} would be usual."
        )
    if len(suspects) > 1:
        sentences.append(f"There is a case against {counted(len(suspects) - 1, 'more node')}.")
    return " ".join(sentences)


def waits(analysis: Analysis) -> str:
    """Say how long runs waited, and why."""
    overall = analysis.waits.overall
    if not overall["runs"]:
        return "The log gives no time of submission for the runs that started in the period, so it shows no waits."
    if not overall["wait_seconds"]:
        return "No run waited."
    shares = []
    for cause, name in CAUSE_NAMES.items():
        share = (overall[f"{cause}_seconds"] or 0) / overall["wait_seconds"]
        if share > 0.005:
            shares.append(f"{percent(share)} was {name}")
    once_eligible = " once they were eligible" if overall["held_seconds"] else ""
    half = f"waited up to {duration(overall['median_seconds'])}" if overall["median_seconds"] else "did not wait"
    most = f"19 in 20 waited up to {duration(overall['p95_seconds'])}"
    return f"Half of the runs {half}, and {most}{once_eligible}. Of all the waiting, {listed(shares)}."


def rates(charged: Rates | None) -> str:
    """Say what an hour of each resource is charged."""
    if charged is None:
        return "Nothing is charged, since no rates were given."
    parts = []
    for resource, name in HOUR_NAMES.items():
        if charged[resource]:
            parts.append(f"{_rate(charged[resource])} for each {name}")
    return f"Jobs are charged {listed(parts) or 'nothing'} that they held, whether they used it or not."


def _rate(usd: float) -> str:
    if usd == round(usd, 2):
        return dollars(usd)
    return f"${usd:,.10f}".rstrip("0")


def left_out(row: Row, filters: list[str]) -> Iterator[str]:
    """Say what the figures of a row do not hold."""
    if row["lost_core_seconds"]:
        yield f"The {hours(row['lost_core_seconds'])} core-hours that were lost to node failures are not charged."
    yield "Only finished jobs count, and only with the part of their time that lies in the period."
    if filters:
        yield f"The report is limited to some {listed([f'{column}s' for column in filters])}."


def subtitle(analysis: Analysis) -> str:
    """Name the period and its time zone."""
    return f"{analysis.period.label} ({analysis.site.timezone})"
