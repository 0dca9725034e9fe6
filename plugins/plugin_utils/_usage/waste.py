"""Finds the scripts that waste most, and for each the one smaller request that would have fitted all its runs.

A script is a user's jobs of one name, or of one request where the log has no names.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from .._common.grouping import grouped
from .._common.units import GIB
from .._jobs.database import Row
from .._jobs.selection import Runs
from .._totals.usage import IS_COMPLETED, IS_FAILED, IS_JUDGED, IS_LOST, MEASURABLE_SECONDS
from .advice import TIME_STEP, MeasuredUse, Request, fitted_request
from .charges.lines import USUAL_WEIGHTS, WASTED_SHARES, waste_score, wasted_charge
from .charges.tariffs import FREE, Rates, Schedule

SHOWN = 5  # scripts, and failed runs
_LONG_LIMIT = 4  # A limit of this many times the run time is worth a word, even where nothing stood idle.
_LEAST_SAVING = 0.05  # of a script's charge, or of what it holds
_UNCHARGED = Rates(core_hour=1, gpu_hour=USUAL_WEIGHTS["gpu"], gib_hour=USUAL_WEIGHTS["gib"])
_SCRIPT = """hash(cluster, user, name,
    case when name is null then hash(nodes, cores, gpus, requested_memory_bytes, requested_seconds) end)"""
_LARGEST_REQUEST = """(
    coalesce(max(nodes), 1), max(cores // threads), max(gpus), max(requested_memory_bytes), max(requested_seconds),
    max(threads), max(gpu_model), max(most_tasks)
)"""
# Cores that feed a share of a GPU stay. Two busy threads are one busy core.
_BUSY_CORES = """case when cpu_seconds is not null and (gpus > 0 or coalesce(gpu_shards, gpu_mps, 0) = 0)
    then least(cpu_seconds / greatest(run_seconds, 1), cores / threads) end"""


@dataclass(frozen=True)
class Script:
    """A script. Its `use` is from the whole history, so that no run of another month would be killed."""

    user: str | None
    cluster: str | None
    name: str | None
    asked: Request  # the most that any run in the period asked for
    use: MeasuredUse
    completed_runs: int
    fitted: Request | None  # None if its runs differ in their nodes, tasks or kind of GPU


@dataclass(frozen=True)
class Waste:
    """What a script wasted in the period, in one project or in several."""

    script: Script
    project: str | None
    runs: int
    worst_id: str
    requests: int  # how many different ones
    score: float  # the wasted hours of each resource, times its weight
    unused_limit: float  # in core-seconds
    wasted_usd: float | None
    worth: float  # its charge, or with no rates its weighted hours
    saving: float  # the part of that which `fitted` would have saved, at the same run times

    @property
    def is_worth_changing(self) -> bool:
        """Whether the fitted request saves something."""
        return self.saving > max(_LEAST_SAVING * self.worth, 0.005)

    @property
    def is_worth_a_word(self) -> bool:
        """Whether much was wasted, or, where nothing stood idle, the time limit was far too long."""
        wasted = self.score if self.wasted_usd is None else self.wasted_usd
        return self.is_worth_changing or wasted > _LEAST_SAVING * self.worth or bool(self.unused_limit and not wasted)


def worst_first(wastes: Sequence[Waste]) -> list[Waste]:
    """Choose the scripts that a statement lists, each with the sum of its projects."""
    summed = []
    for parts in grouped(wastes, lambda waste: id(waste.script)).values():
        worst = max(parts, key=lambda waste: waste.score)
        sums: dict[str, Any] = {
            name: sum(getattr(part, name) for part in parts)
            for name in ("runs", "score", "unused_limit", "worth", "saving")
        }
        wasted = [part.wasted_usd for part in parts if part.wasted_usd is not None]
        summed.append(replace(worst, wasted_usd=sum(wasted) if wasted else None, **sums))
    listed = (waste for waste in summed if waste.is_worth_a_word)
    return sorted(listed, key=lambda waste: (-waste.score, -waste.unused_limit, waste.worst_id))[:SHOWN]


def find_waste(runs: Runs, schedule: Schedule | None) -> list[Waste]:
    """Find the worst few scripts of each user in each project. They include the worst of every statement."""
    db = runs.db
    charged = f"(select *, {WASTED_SHARES}, {_SCRIPT} as script from ({(schedule or FREE).applied_to(db, runs.table)}))"
    sums = db.new_table(
        "scripts",
        f"""
        select script, project, user, arg_max(id, (score, unused_limit, -position)) as worst_id,
            total(score) as score, total(unused_limit) as unused_limit, total(wasted_usd) as wasted_usd
        from (
            select *, coalesce({waste_score(schedule)}, 0) as score, {wasted_charge(schedule)} as wasted_usd,
                case when {IS_COMPLETED} and requested_seconds > {_LONG_LIMIT} * run_seconds + {TIME_STEP}
                    then (requested_seconds - run_seconds) * cores else 0
                end as unused_limit
            from {charged} where {IS_JUDGED}
        ) where score > 0 or unused_limit > 0 group by all
        """,
    )
    worst = db.new_table(
        "worst_scripts",
        f"""
        select unnest(max_by(script, (score, unused_limit, script), {SHOWN})) as script
        from {sums} group by project, user
        """,
    )
    own = f"{charged} semi join {worst} using (script)"
    asked = {
        row["script"]: row
        for row in db.records(f"""
        select script, {_LARGEST_REQUEST} as asked,
            count(distinct (cores, requested_memory_bytes, requested_seconds)) as requests
        from {own} where {IS_COMPLETED} or {IS_JUDGED} group by script
    """)
    }
    scripts = {
        row["script"]: _script(row, Request(*asked[row["script"]]["asked"]))
        for row in db.records(_use_in_history(worst))
    }
    held = db.records(f"""
        select script, project, tariff, cores, held_gpus, gpus, requested_memory_bytes, billing,
            count(*) as runs, total(seconds) / 3600 as hours
        from {own} where not {IS_LOST} group by all order by all
    """)
    held_by_owner = grouped(held, itemgetter("script", "project"))
    found = []
    for row in db.records(f"from {sums} semi join {worst} using (script) order by script, project"):
        script, parts = scripts[row["script"]], held_by_owner.get((row["script"], row["project"]), [])
        worth = sum(_worth(part, schedule, script.asked, None) for part in parts)
        saving = worth - sum(_worth(part, schedule, script.asked, script.fitted) for part in parts)
        figures = {name: row[name] for name in ("project", "worst_id", "score", "unused_limit", "wasted_usd")}
        count = sum(part["runs"] for part in parts)
        found.append(
            Waste(script, runs=count, requests=asked[row["script"]]["requests"], worth=worth, saving=saving, **figures)
        )
    return found


def _use_in_history(scripts: str) -> str:
    fits = f"({IS_COMPLETED} or {IS_JUDGED})"

    def most(figure: str) -> str:
        is_known = f"bool_and({figure} is not null) filter ({IS_COMPLETED} and run_seconds >= {MEASURABLE_SECONDS})"
        return f"case when coalesce({is_known}, true) then max({figure}) filter ({fits}) end"

    return f"""
        select script, any_value(user) as user, any_value(cluster) as cluster, any_value(name) as name,
            count(*) filter ({IS_COMPLETED}) as completed_runs, count(*) filter (state = 'TIMEOUT') as timed_out_runs,
            count(distinct (coalesce(nodes, 1), gpus > 0, threads, gpu_model)) filter ({fits}) = 1
                and count(distinct coalesce(most_tasks, 0)) filter ({IS_JUDGED}) <= 1 as has_one_shape,
            max(cores // threads) filter ({fits}) as most_cores,
            max(gpus) filter ({fits}) as most_gpus,
            max(requested_memory_bytes) as most_memory, max(requested_seconds) as most_seconds,
            (
                coalesce(max(run_seconds) filter ({IS_COMPLETED}), 0),
                {most(_BUSY_CORES)},
                case when not bool_or(coalesce(state = 'OUT_OF_MEMORY', false)) then {most("peak_memory_bytes")} end,
                {most("gpu_utilization * gpus")} / nullif(most_gpus, 0),
                completed_runs = 0 or timed_out_runs > 0,
                timed_out_runs >= greatest(3, count(*) / 50) or completed_runs = 0
            ) as use
        from (select *, {_SCRIPT} as script from runs_in_units) semi join {scripts} using (script) group by script
    """


def _script(row: Row, asked: Request) -> Script:
    use = MeasuredUse(*row["use"])
    # A run of another month may have needed more than any of this period asked for.
    largest = replace(
        asked,
        cores=row["most_cores"],
        gpus=row["most_gpus"],
        memory_bytes=row["most_memory"],
        seconds=row["most_seconds"],
    )
    fitted = fitted_request(largest, use) if row["has_one_shape"] else None
    if fitted and fitted.cores > asked.cores and asked.nodes > 1 and not asked.tasks:
        fitted = None  # Its tasks must have changed.
    return Script(row["user"], row["cluster"], row["name"], asked, use, row["completed_runs"], fitted)


def _worth(held: Row, schedule: Schedule | None, asked: Request, fitted: Request | None) -> float:
    """Return the charge for some runs, had they asked for `fitted`. With no rates, it is in core-hours."""
    amounts = {"core": held["cores"], "gpu": held["held_gpus"], "gib": (held["requested_memory_bytes"] or 0) / GIB}
    shares = dict.fromkeys(amounts, 1.0)
    if fitted:
        shares["core"] = fitted.cores * fitted.threads / max(held["cores"], 1) if fitted.cores != asked.cores else 1
        shares["gpu"] = fitted.gpus / held["gpus"] if held["gpus"] else 1
        shares["gib"] = (
            fitted.memory_bytes / held["requested_memory_bytes"] if fitted.memory_bytes and amounts["gib"] else 1
        )
    # Slurm's weights are not in the log, so its units fall only as far as everything that the run holds does.
    billing = (held["billing"] or 0) * max((shares[name] for name in amounts if amounts[name]), default=1)
    rates = schedule.tariffs[held["tariff"]].rates if schedule else _UNCHARGED
    return float(
        rates.charge({name: amount * shares[name] for name, amount in amounts.items()} | {"billing": billing})
        * held["hours"]
    )


def find_failures(runs: Runs, schedule: Schedule | None) -> list[Row]:
    """Find the few failed runs of each user in each project that cost most, or else held most."""
    return runs.db.records(f"""
        select user, project, id, name, state, ended, cores * seconds as core_seconds,
            {"per_hour * seconds / 3600" if schedule else "null::double"} as usd
        from ({(schedule or FREE).applied_to(runs.db, runs.table)}) where {IS_FAILED}
        qualify row_number() over (partition by project, user order by usd desc, core_seconds desc, position) <= {SHOWN}
        order by usd desc, core_seconds desc, position
    """)
