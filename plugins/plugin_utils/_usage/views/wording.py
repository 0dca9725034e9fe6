"""The sentences that the page, the workbook, the terminal and the statements share."""

import calendar
import re
from collections.abc import Iterable, Iterator

from ..._common.formatting import counted, duration, first_few, hours_text, listed, percent
from ..._common.money import money, published_rate
from ..._jobs.database import Row
from ..analysis import Analysis
from ..charges.lines import Adjustment
from ..charges.tariffs import Rates, Schedule, Tariff
from ..energy import Power

HOUR_NAMES = {"core": "core-hour", "gpu": "GPU-hour", "gib": "GiB-hour", "billing": "billing-hour"}
_MATCH_NAMES = {"queues": "queue", "qos": "QOS", "projects": "project", "gpu_model": "GPU"}
_FIGURES_OF_A_DERIVED_RATE = 4
CAUSE_NAMES = {
    "full": "for a full cluster",
    "idle": "while cores stood idle",
    "held": "for a job's own hold or dependency",
    "unknown": "before the log shows how full it was",
}
ADJUSTMENT_RULES = (
    "An adjustment is for jobs that finished after their period was billed, or whose records were corrected since. "
    "It is at that period's rates."
)
WASTE_RULES = (
    "Idle is what a run held and did not use. Wasted is the charge for what it held beyond 1.2 times its use. "
    "The cores and memory of a GPU job count as idle only as far as its GPUs were. Failed runs are counted apart, and "
    "runs of under a minute are not judged. What the log did not measure has no figure."
)
GPU_CAVEAT = "Slurm records each task's highest GPU use and not its mean, so with Slurm, GPUs were at least this idle."


def hours(seconds: float | None) -> str:
    """Format seconds as a count of hours."""
    return hours_text(seconds and seconds / 3600)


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
    sentence += f", for a charge of {money(row['usd'])}"
    if row["adjustments_usd"]:
        adjustments = money(row["adjustments_usd"])
        total = f"{money(row['billed'])} is billed" if row["billed"] >= 0 else f"{money(-row['billed'])} is credited"
        sentence += f". With adjustments of {adjustments} for earlier periods, {total}"
    return sentence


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


def rates(schedule: Schedule | None, numbers: Iterable[int] | None = None) -> str:
    """Say what an hour of each resource is charged, under all tariffs or under those with these numbers."""
    if schedule is None:
        return "Nothing is charged, since no rates were given."
    used = sorted(range(len(schedule.tariffs)) if numbers is None else set(numbers))
    if len(used) > 1:
        return "Jobs are charged by their tariff for what they held, whether they used it or not."
    charged = "".join(rates_in_words(schedule, schedule.tariffs[number].rates) for number in used)
    return charged and f"Jobs are charged {charged} that they held, whether they used it or not."


def rates_in_words(schedule: Schedule, rates: Rates) -> str:
    """List the rates. Those that were worked out from a cost have endless decimals, so they are rounded."""
    parts = {}
    for resource, rate in rates.by_resource.items():
        exact = published_rate(rate)
        shown = exact if schedule.recovers is None else published_rate(rate, _FIGURES_OF_A_DERIVED_RATE)
        if rate:
            parts[resource] = f"{'' if shown == exact else 'about '}{shown} for each {HOUR_NAMES[resource]}"
    billing = [parts.pop("billing")] if "billing" in parts else []
    if rates.combine == "max" and len(parts) > 1:
        return listed([*billing, f"the dearest of {listed(list(parts.values()))}"])
    return listed([*parts.values(), *billing]) or "nothing for any hour"


def tariff_name(schedule: Schedule, number: int, is_private: bool = False) -> str:
    """Name a tariff by what it matches. A statement does not name the other projects that share it."""
    tariff: Tariff = schedule.tariffs[number]
    parts = []
    for key, entries in tariff.matches.items():
        parts.append(
            "project's own" if is_private and key == "projects" else f"{_MATCH_NAMES[key]} {first_few(entries)}"
        )
    name = "; ".join(parts) or ("all other jobs" if number else "all jobs")
    return name[0].upper() + name[1:]


def period_name(name: str) -> str:
    """Turn a period's name, such as 2026-03, into words."""
    if re.fullmatch(r"\d{4}-\d\d", name):
        return f"{calendar.month_name[int(name[5:])]} {name[:4]}"
    return name.replace("_", " to ")


def jobs_of(adjustment: Adjustment) -> str:
    """Name the jobs that an adjustment is for."""
    more = adjustment.job_count - len(adjustment.jobs)
    return ", ".join(adjustment.jobs) + (f" and {more:,} more" if more else "")


def energy(row: Row, power: Power) -> str:
    """Say how much energy some jobs drew, and how that is known. It is empty if nothing is known."""
    if row["kwh"] is None:
        return ""
    text = f"The jobs drew {hours_text(row['kwh'])} kWh"
    text += f", with cooling and other overhead at a PUE of {power.pue:g}" if power.pue else ", without cooling"
    if row["kg_co2e"] is not None:
        text += f". At {power.kg_co2e_per_kwh:g} kg for each kWh, that is {hours_text(row['kg_co2e'])} kg of CO2e"
    share = row["measured_energy_share"] or 0
    known = (
        "All of it was measured" if share >= 1 else "None of it was measured: it is worked out from the nodes' watts"
    )
    if 0 < share < 1:
        known = f"{percent(min(max(share, 0.01), 0.99))} of it was measured, and the rest is from the nodes' watts"
    text += f". {known}."
    lacking = 1 - (row["share_with_energy"] or 1)
    if lacking > 1e-9:
        text += f" It leaves out {percent(max(lacking, 0.01))} of the core-hours, whose energy is not known."
    return text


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
