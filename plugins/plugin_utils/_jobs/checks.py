"""What every reader's records must satisfy. An impossible run is malformed; an impossible detail becomes unknown."""

from .cross_checks import cross_checked
from .database import quoted
from .schema import READING_COLUMNS, RUN_COLUMNS, UNKNOWN_PEAK

_COLUMNS = RUN_COLUMNS | READING_COLUMNS
_YEARS_1980_TO_2099 = "between 315532800 and 4102444799"
_FIVE_YEARS = 5 * 366 * 86400
_MOST_BYTES = 2**56

_COMPLETED = f"""
    select * replace (
        round(coalesce(run_seconds, ended - started), 3) as run_seconds,
        case when submitted {_YEARS_1980_TO_2099} then submitted end as submitted,
        case when eligible {_YEARS_1980_TO_2099} then eligible end as eligible,
        case when nodes = 0 then 1 else nodes end as nodes,
        positive(requested_memory_bytes) as requested_memory_bytes,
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


def checked_records(query: str, timezone: str, cluster: str | None, only_steps: bool = False) -> str:
    """Wrap a reader's query so that it gives every column, typed, and marks impossible runs as malformed."""
    reconciled = cross_checked("completed")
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
    """A union with no rows adds, as null, the columns that a reader does not give."""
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
    """When clocks go back, readers take the later of two instants. The other times show when it was the earlier."""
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
