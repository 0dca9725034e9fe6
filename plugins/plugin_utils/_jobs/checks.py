"""What every reader's records must satisfy. An impossible run is malformed; an impossible detail becomes unknown.

Each figure of a run is also held against the others. One that cannot be true is replaced, so that it spoils no total.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from .._common.formatting import counted
from .._common.units import DAY
from .database import Database, quoted
from .schema import READING_COLUMNS, RUN_COLUMNS, UNKNOWN_PEAK

_COLUMNS = RUN_COLUMNS | READING_COLUMNS
_YEARS_1980_TO_2099 = "between 315532800 and 4102444799"
_FIVE_YEARS = 5 * 366 * DAY
_MOST_BYTES = 2**56

_COMPLETED = f"""
    select * replace (
        round(coalesce(run_seconds, ended - started), 3) as run_seconds,
        case when submitted {_YEARS_1980_TO_2099} then submitted end as submitted,
        case when eligible {_YEARS_1980_TO_2099} then eligible end as eligible,
        case when nodes = 0 then 1 else nodes end as nodes,
        positive(requested_memory_bytes) as requested_memory_bytes,
        positive(energy_joules) as energy_joules,
        positive(gpu_shards) as gpu_shards,
        positive(gpu_mps) as gpu_mps,
        case when billing between 0 and 1e18 then billing end as billing,
        case when requested_seconds between 1 and {_FIVE_YEARS} then requested_seconds end as requested_seconds,
        case when cpu_seconds >= 0.001 then round(cpu_seconds, 3) end as cpu_seconds,
        case
            when peak_memory_bytes between 1 and {_MOST_BYTES} then peak_memory_bytes
            when peak_memory_bytes > {_MOST_BYTES} and skip_reason is null then peak_memory_bytes  -- It gets a notice.
            when peak_memory_bytes = {UNKNOWN_PEAK} and skip_reason = 'step' then peak_memory_bytes
        end as peak_memory_bytes
    )
    from placed
"""

# The first that applies is the record's problem. `is not true` also catches a figure that is missing.
_PROBLEM = f"""
    case
        when skip_reason is not null then null
        when coalesce(id, '') = '' then 'it has no job id'
        when (started {_YEARS_1980_TO_2099}) is not true then 'its start is not a time from 1980 to 2099'
        when run_seconds is null then 'it has neither an end nor a run time'
        when run_seconds < 0 then 'it ends before it starts'
        when run_seconds > {_FIVE_YEARS} or ended - started > {_FIVE_YEARS} then 'it lasts over five years'
        when (cores between 1 and 1e8 and cores = floor(cores)) is not true
            then 'its cores are not a whole number from 1 to 100,000,000'
        when not (nodes between 1 and 1e6 and nodes = floor(nodes))
            then 'its nodes are not a whole number up to 1,000,000'
        when not (gpus between 0 and 1e7) then 'its GPUs are not a number up to 10,000,000'
    end
"""
# Times may be cut to the minute, and a scheduler may stamp them a little before or after it starts its own count.
_SLACK_SECONDS = 300
_TIB = 2**40
_MOST_NODES = "coalesce(nodes, cores)"
_EXCESS = "run_seconds - (ended - started)"
# In a log that is read in another zone than its own, an hour is missing when the clocks go back.
_RUNS_TOO_LONG = f"{_EXCESS} > {_SLACK_SECONDS} and abs({_EXCESS} - 3600) > {_SLACK_SECONDS}"
_TIMES_ARE_DAYS = f"(ended - started) % {DAY} in (0, 3600, {DAY - 3600}) and {_EXCESS} < {DAY + 3600}"


def checked_records(query: str, timezone: str, cluster: str | None, only_steps: bool = False) -> str:
    """Wrap a reader's query so that it gives every column, typed, and marks impossible runs as malformed."""
    reconciled = _cross_checked("completed")
    if only_steps:  # They are many, and are checked once they have been added up.
        reconciled = "from completed"
    return f"""
        with parsed as ({_with_every_column(query)}),
        placed as ({_with_repeated_hour_settled(timezone)}),
        completed as ({_COMPLETED}),
        reconciled as ({reconciled}),
        judged as (
            select * replace (
                coalesce(problem, {_PROBLEM}) as problem,
                case when ended >= started then ended else started + floor(run_seconds) end as ended,
                ceil(gpus) as gpus
            )
            from reconciled
        )
        select * replace (
            case when problem is null then skip_reason else 'malformed' end as skip_reason,
            coalesce(cluster, {quoted(cluster)}) as cluster
        )
        from (select position, {_typed_columns()} from judged)
    """


def _with_every_column(query: str) -> str:
    """Add to a reader's query, as null, the columns that it does not give. A union with no rows does so."""
    nulls = ["null::boolean as local_times"]
    for name, sql_type in _COLUMNS.items():
        if sql_type == "varchar":
            nulls.append(f"null::varchar as {name}")
        else:
            nulls.append(f"null::double as {name}")
    return f"from ({query}) union all by name select {', '.join(nulls)} where false"


def _typed_columns() -> str:
    columns = []
    for name, sql_type in _COLUMNS.items():
        if sql_type == "varchar":
            columns.append(f"nullif({name}, '') as {name}")
        else:
            columns.append(f"try_cast({name} as {sql_type}) as {name}")
    return ", ".join(columns)


def _with_repeated_hour_settled(timezone: str) -> str:
    """Make a query that corrects the times in the hour that repeats when clocks go back.

    Readers take the later of two instants. The other times show when it was the earlier.
    """
    if timezone == "UTC":
        return "from parsed"

    def earlier_if(column: str, condition: str) -> str:
        earlier = f"first_showing({column}, {quoted(timezone)})"
        return f"case when local_times and {condition} then {earlier} else {column} end as {column}"

    return f"""
        select * replace (
            {earlier_if("submitted", "submitted > started")},
            {earlier_if("eligible", "eligible > started")},
            {earlier_if("ended", "ended - started - run_seconds >= 3600")}
        )
        from (select * replace ({earlier_if("started", "started + coalesce(run_seconds, 0) > ended")}) from parsed)
    """


@dataclass(frozen=True)
class _Check:
    is_failed: str
    replacements: Mapping[str, str]  # by column
    doubt: str


# A core may have eight threads, and a job that is not confined to its cores may use a whole node's.
_CPU_TIME = _Check(
    "cpu_seconds > greatest(16.0 * cores, 256.0 * nodes, 256) * (greatest(run_seconds, ended - started) + 60)",
    {"cpu_seconds": "null"},
    "the CPU time is more than the job's nodes could have given, so it is left out. Check how the log measures it",
)
# No machine has over 64 TiB.
_PEAK_MEMORY = _Check(
    f"""peak_memory_bytes / {_MOST_NODES} > {_TIB} and (
        peak_memory_bytes / {_MOST_NODES} > {64 * _TIB} or peak_memory_bytes / 100 > requested_memory_bytes
    )""",
    {"peak_memory_bytes": "null"},
    "the peak memory is more than the job's nodes could have held, so it is left out. Check its unit",
)
# Slurm measures whole nodes, and none draws 50 kW. A counter that wraps around gives far more.
_ENERGY = _Check(
    f"energy_joules > 50e3 * {_MOST_NODES} * (greatest(run_seconds, ended - started) + 60)",
    {"energy_joules": "null"},
    "the energy is more than the job's nodes could have drawn, so it is left out. Check how the log measures it",
)
# A run time that is shorter than the time from start to end is no fault, since it leaves out suspension.
_CHECKS = (
    _Check(
        f"{_RUNS_TOO_LONG} and ended >= started and not ({_TIMES_ARE_DAYS})",
        {"run_seconds": "ended - started"},
        "the run time is longer than the time from start to end, which is used instead. Check the run time's unit",
    ),
    _Check(
        f"{_RUNS_TOO_LONG} and (ended < started or ({_TIMES_ARE_DAYS}))",
        {"ended": "started + floor(run_seconds)"},
        "the end is too early for the start and the run time, so it is taken from those. Check the log's times",
    ),
    _Check(
        f"started - submitted > {_FIVE_YEARS} or started - eligible > {_FIVE_YEARS}",
        {"submitted": "null", "eligible": "null"},
        "the wait is over five years, so it is left out. Check the log's times",
    ),
    _Check(
        "nodes > cores",
        {"nodes": "null"},
        "there are more nodes than cores, so the nodes are left out. Check that the cores are the whole job's",
    ),
    _Check(
        f"gpus > 128 * {_MOST_NODES} and gpus > cores",
        {"gpus": "0"},
        "there are more GPUs than the job's nodes could have held, so none is counted. Check the log's GPU counts",
    ),
    _Check(
        f"requested_memory_bytes > greatest({64 * _TIB} * {_MOST_NODES}, {_TIB} * cores)",
        {"requested_memory_bytes": "null"},
        "the memory request is more than the job's nodes could have held, so it is left out. Check its unit",
    ),
    _Check(
        "gpu_utilization not between 0 and 1",
        {"gpu_utilization": "null"},
        "the GPU utilization is not from 0 to 100%, so it is left out. Check its unit",
    ),
    _CPU_TIME,
    _PEAK_MEMORY,
    _ENERGY,
)


def _cross_checked(table: str) -> str:
    """Make a query of the table's records in which impossible figures are replaced, and `doubt` says so."""
    flags = []
    causes = []
    columns = []
    for number, check in enumerate(_CHECKS):
        flags.append(f"skip_reason is null and ({check.is_failed}) as fails_{number}")
        causes.append(f"case when fails_{number} then {quoted(check.doubt)} end")
        for name, value in check.replacements.items():
            columns.append(f"case when fails_{number} then {value} else {name} end as {name}")
    fails_any = " or ".join(f"fails_{number}" for number in range(len(_CHECKS)))
    all_causes = f"concat_ws(chr(31), nullif(doubt, ''), {', '.join(causes)})"
    columns.append(f"case when {fails_any} then {all_causes} else doubt end as doubt")
    return f"select * replace ({', '.join(columns)}) from (select *, {', '.join(flags)} from {table})"


def check_use_of_steps(db: Database, with_ids: bool) -> list[str]:
    """Check `runs` again once their steps have given them CPU time and memory. Returns the warnings."""
    warnings = []
    for check in (_CPU_TIME, _PEAK_MEMORY):
        ((count, first_id),) = db.rows(f"select count(*), arg_min(id, position) from runs where {check.is_failed}")
        if not count:
            continue
        for name, value in check.replacements.items():
            db.run(f"update runs set {name} = {value} where {check.is_failed}")
        example = f" the first of job {first_id!r}," if with_ids else ""
        warnings.append(f"In the steps of {counted(count, 'run')},{example} {check.doubt}.")
    return warnings
