"""The one table of runs: what a reader's records must satisfy, and how steps and duplicates fold into it."""

from .database import Database, quoted
from .readers.base import UNKNOWN_PEAK
from .sources import Source

# Instants are UTC epoch seconds. Null means that the log does not say.
RUN_COLUMNS = {
    **dict.fromkeys(("cluster", "id", "name", "user", "project", "queue", "state"), "varchar"),
    **dict.fromkeys(("submitted", "eligible", "started", "ended"), "bigint"),
    "run_seconds": "double",
    **dict.fromkeys(("nodes", "cores", "gpus"), "integer"),
    "requested_memory_bytes": "bigint",
    "requested_seconds": "double",
    "cpu_seconds": "double",
    "peak_memory_bytes": "bigint",
}
COLUMN_LIST = ", ".join(RUN_COLUMNS)
# While logs are read, the table has these too, and holds the records that are not runs, with their `kind`.
_READING_COLUMNS = dict.fromkeys(("kind", "problem", "step", "host"), "varchar")
RUNS_TABLE = (
    f"create table runs (position bigint, {', '.join(map(' '.join, (RUN_COLUMNS | _READING_COLUMNS).items()))});"
)
STEP_COLUMNS = "cluster, id, step, host, started, cpu_seconds, peak_memory_bytes"
STEPS_TABLE = """
    create table steps (
        cluster varchar, id varchar, step varchar, host varchar,
        started bigint, cpu_seconds double, peak_memory_bytes bigint
    );
"""
_YEARS_1980_TO_2099 = "between 315532800 and 4102444799"
_FIVE_YEARS = 5 * 366 * 86400


def checked_records(query: str, source: Source) -> str:
    """A query that gives the reader's records every column, typed, and marks impossible runs as malformed."""
    texts = [name for name, kind in RUN_COLUMNS.items() if kind == "varchar"] + ["step", "host"]
    figures = {name: kind for name, kind in RUN_COLUMNS.items() if kind != "varchar"}
    absent = [f"null::varchar as {name}" for name in (*texts, "problem")]
    absent += [f"null::double as {name}" for name in figures] + ["null::boolean as local_times"]
    typed = [f"nullif({name}, '') as {name}" for name in texts if name != "cluster"]
    typed += [f"try_cast({name} as {kind}) as {name}" for name, kind in figures.items()]
    return f"""
        with parsed as (from ({query}) union all by name select {", ".join(absent)} where false),
        placed as ({_with_repeated_hour_settled(source.timezone)}),
        timed as (
            select * replace (
                round(coalesce(run_seconds, ended - started), 3) as run_seconds,
                case when ended >= started then ended else started + floor(run_seconds) end as ended,
                case when submitted {_YEARS_1980_TO_2099} then submitted end as submitted,
                case when eligible {_YEARS_1980_TO_2099} then eligible end as eligible,
                case when nodes = 0 then 1 else nodes end as nodes,
                coalesce(gpus, 0) as gpus,
                positive(requested_memory_bytes) as requested_memory_bytes,
                case when requested_seconds between 1 and {_FIVE_YEARS} then requested_seconds end as requested_seconds,
                case when cpu_seconds between 0.001 and 1e15 then round(cpu_seconds, 3) end as cpu_seconds,
                case when peak_memory_bytes between 1 and 2**56
                    or (kind = 'step' and peak_memory_bytes = {UNKNOWN_PEAK})
                    then peak_memory_bytes end as peak_memory_bytes
            ) from placed
        ),
        judged as (
            select * replace (coalesce(problem, case
                when kind <> 'run' then null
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
                when requested_memory_bytes > 2**56 then 'its memory request is over 64 PiB'
            end) as problem, ceil(gpus) as gpus) from timed
        )
        select position, case when problem is null then kind else 'malformed' end as kind, problem,
            coalesce(nullif(cluster, ''), {quoted(source.cluster)}) as cluster, {", ".join(typed)}
        from judged
    """


def _with_repeated_hour_settled(timezone: str) -> str:
    """Readers take the later instant of a repeated hour. The run time shows when it was the earlier."""
    if timezone == "UTC":
        return "from parsed"

    def earlier(column: str, condition: str) -> str:
        first = f"first_showing({column}, {quoted(timezone)})"
        return f"case when local_times and {condition.format(first=first)} then {first} else {column} end as {column}"

    return f"""
        select * replace (
            {earlier("submitted", "submitted > started")},
            {earlier("eligible", "eligible > started")},
            {earlier("ended", "ended - started - run_seconds >= 3600")}
        )
        from (select * replace ({earlier("started", "started + coalesce(run_seconds, 0) > ended")}) from parsed)
    """


def drop_duplicates(db: Database) -> int:
    """Keep the first of each job and start. A log that names no cluster may be of any cluster."""
    return int(
        db.value("""
            delete from runs where position in (
                select position from runs
                where hash(id, started) in (select hash(id, started) from runs group by 1 having count(*) > 1)
                window same_run as (partition by id, started)
                qualify position > min(position) over (partition by id, started, cluster)
                    or position > min(position) over same_run and (
                        cluster is null
                        or min(position) over same_run = min(position) filter (cluster is null) over same_run
                    )
            )
        """)
    )


def fold_steps_into_runs(db: Database) -> None:
    """In place, since a copy of a long history would pass through the disk.

    A step with a host is a Grid Engine task, whose use adds to its job's own. Any other is a Slurm step: its
    memory is that of one node, and its CPU time counts only if the job's own is missing.
    """
    # A Slurm step may begin a moment after its job was cancelled.
    of_the_run = """
        r.id = s.id and r.cluster is not distinct from s.cluster and s.started between r.started and r.ended + 1
    """
    db.run(f"""
        update runs set
            nodes = case when is_task then 1 + other_hosts else nodes end,
            cpu_seconds = coalesce(round(cpu_seconds + cpu, 3), cpu_seconds, cpu),
            peak_memory_bytes = try_cast(peak_memory_bytes + case when is_task then peak else 0 end as bigint)
        from (
            select position, total(cpu) as cpu, coalesce(sum(peak), 0) as peak,
                count(distinct other_host) as other_hosts, bool_or(is_task) as is_task
            from (
                select distinct position, s.step, s.started, s.cpu_seconds as cpu, s.peak_memory_bytes as peak,
                    nullif(s.host, r.host) as other_host, s.host is not null as is_task
                from (from runs where cpu_seconds is null or host is not null) r join steps s on {of_the_run}
                where coalesce(s.cpu_seconds, s.peak_memory_bytes) is not null
            )
            group by position
        ) added
        where runs.position = added.position;
        update runs set peak_memory_bytes = try_cast(per_node::double * coalesce(nodes, 1) as bigint)
        from (
            select position, max(s.peak_memory_bytes) as per_node
            from runs r join steps s on {of_the_run} where s.host is null and s.peak_memory_bytes is not null
            group by position having per_node < {UNKNOWN_PEAK}
        ) peaks
        where runs.position = peaks.position;
        drop table steps;
        {" ".join(f"alter table runs drop column {name};" for name in _READING_COLUMNS)}
    """)
