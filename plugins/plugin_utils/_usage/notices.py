"""Warns of what the charges may lack."""

from collections import Counter
from collections.abc import Iterator

from .._common.formatting import counted, first_few, instant
from .._common.money import money
from .._common.units import DAY
from .._jobs.database import Row
from .._jobs.history import History
from .._jobs.pseudonyms import disguise_of
from .._jobs.selection import Runs
from .._totals.usage import IS_LOST
from .charges.tariffs import Schedule
from .energy import Power

_PROJECTS_NAMED = 10
_MUCH = 0.05  # of the charge


def coverage_notices(history: History) -> Iterator[str]:
    """Say where the logs may lack jobs of the period."""
    runs = history.runs
    if not history.records.used:
        yield "No job ran in the period. Check the period, the filters and the logs."
        return
    ((first_start, last_end),) = runs.db.rows("select min(started), max(ended) from runs")
    disguise = disguise_of(runs.db)
    first_start, last_end = disguise.start(first_start) or 0, disguise.end(last_end) or 0
    start, end = runs.selection.start, runs.selection.end
    if start is not None and first_start > start + DAY:
        yield f"The logs begin only at {instant(first_start)} UTC, so they may lack the first jobs of the period."
    if end is not None and last_end < end - DAY:
        yield f"The logs end at {instant(last_end)} UTC, so they may lack the last jobs of the period."


def owner_notices(projects: list[Row], unmapped: list[Row]) -> Iterator[str]:
    """Say what has no department, and whether much of the charge has no project to pay it."""
    if unmapped:
        names = first_few([row["project"] or "(not given)" for row in unmapped], _PROJECTS_NAMED)
        yield (
            f"The row (unmapped) holds {counted(len(unmapped), 'project')} with no department: {names}. "
            "Add them to the table in departments."
        )
    usd, total = (sum(row["usd"] or 0 for row in projects if is_all or not row["project"]) for is_all in (False, True))
    if usd > _MUCH * total:
        yield (
            f"{money(usd)} of {money(total)} is for jobs with no project, which share the statement (not given). "
            "Bill their users, or export the logs with accounts or groups."
        )


def unfinished_notices(history: History) -> Iterator[str]:
    """Say what is still to be charged."""
    if history.records.skipped["unfinished"]:
        yield (
            f"{counted(history.records.skipped['unfinished'], 'job')} had not finished at the export, and a job counts "
            "only once it has. Its time in an issued period becomes an adjustment on a later statement."
        )


def tariff_notices(runs: Runs, schedule: Schedule, with_names: bool) -> Iterator[str]:
    """Say which tariffs match nothing, and what was held for free."""
    for number, key, entry in schedule.unmatched(runs.db):
        name = repr(entry) if with_names else "an entry"
        yield f"tariffs, entry {number}: no job in the logs matches {name} in {key}. Spell it as the logs do."
    rows = runs.db.records(f"""
        select tariff, count(*) as runs, count(*) filter (held_gpus > 0) as with_gpus,
            count(*) filter (held_gpus > 0 and gpu_model is null) as without_model,
            count(*) filter (requested_memory_bytes is null) as without_memory,
            count(*) filter (billing is null) as without_billing, count(*) filter (billing <> cores) as weighted
        from ({schedule.applied_to(runs.db, runs.table)}) where not {IS_LOST} group by tariff
    """)
    counts: Counter[str] = Counter()
    for row in rows:
        tariff = schedule.tariffs[row["tariff"]]
        rates = tariff.rates
        if any(rates.by_resource.values()):
            counts["free_gpus"] += 0 if rates.gpu_hour or rates.billing_hour else row["with_gpus"]
        elif not tariff.matches and row["tariff"]:
            counts["unrated"] += row["runs"]
        if any("gpu_model" in earlier.matches for earlier in schedule.tariffs[: row["tariff"]]):
            counts["without_model"] += row["without_model"]
        counts["without_memory"] += row["without_memory"] if rates.gib_hour else 0
        counts["without_billing"] += row["without_billing"] if rates.billing_hour else 0
        counts["weighted"] += 0 if rates.billing_hour or len(schedule.tariffs) > 1 else row["weighted"]
    texts = {
        "weighted": "Slurm's billing differs from the CPUs of {}, so the cluster has TRESBillingWeights. To charge "
        "the units that sreport shows, set billing_hour in rates.",
        "unrated": "No tariff matches {}, which are free of charge. To charge them, set rates.",
        "free_gpus": "The GPUs of {} are free of charge. To charge them, set gpu_hour in their rates.",
        "without_model": "The logs name no GPU model for {}, so no gpu_model in tariffs matches them. Go by queues.",
        "without_memory": "The logs give no memory request for {}, whose memory is not charged.",
        "without_billing": "The logs give no billing units for {}, so none are charged. If Slurm has some for them, "
        "export those days again.",
    }
    yield from (texts[name].format(counted(count, "run")) for name, count in counts.items() if count)


def energy_notices(runs: Runs, power: Power) -> Iterator[str]:
    """Say so if measured runs shared their nodes, since Slurm gives each the energy of the whole node."""
    if power.groups:
        least = min(group.cores for group in power.groups)
        count = runs.db.value(f"select count(*) from {runs.table} where energy_joules > 0 and cores < nodes * {least}")
        if count:
            yield (
                f"The energy of {counted(count, 'run')} that held only a part of a node is as the log gives it. Slurm "
                "measures whole nodes, so where jobs shared one, the energy is too high."
            )
