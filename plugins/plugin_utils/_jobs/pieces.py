"""Joins the pieces of a run that `sacct --truncate` cut at the edges of its windows."""

from .database import Database

# A window's edge is a round time, which a real start seldom is. Zones differ by whole quarters of an hour.
_EDGE_SECONDS = 900

_PIECES = f"""
    with suspects as (
        from runs where id in (select id from runs where state = 'RUNNING' or started % {_EDGE_SECONDS} = 0)
    ),
    ordered as (
        select *,
            max(ended) over (job rows between unbounded preceding and 1 preceding) as earlier_end,
            lag(state) over job as earlier_state
        from suspects
        window job as (partition by cluster, id, submitted, cores, user order by started, ended, position)
    ),
    linked as (
        select *, coalesce(
            case
                when started > earlier_end then false
                when earlier_state in ('REQUEUED', 'RESIZING', 'PREEMPTED', 'NODE_FAIL') then false
                when 'RUNNING' in (state, earlier_state) then earlier_end is not null
                else submitted is not null and started % {_EDGE_SECONDS} = 0 and earlier_end in (started, ended)
            end,
            false
        ) as continues
        from ordered
    )
    select *,
        count(*) filter (not continues) over (
            partition by cluster, id, submitted, cores, user order by started, ended, position
        ) as run_number,
        -- Windows may overlap.
        greatest(run_seconds - case when continues then earlier_end - started else 0 end, 0) as added_seconds
    from linked
"""

# Every piece gives the CPU time and the peak of the whole run, as far as it had got.
_WHOLE_RUNS = f"""
    select arg_min(position, (started, position)) as first_position, list(position) as positions,
        min(started) as started, max(ended) as ended, total(added_seconds) as run_seconds,
        arg_max(state, (ended, state <> 'RUNNING')) as state, arg_max(exit_code, ended) as exit_code,
        max(cpu_seconds) as cpu_seconds, max(peak_memory_bytes) as peak_memory_bytes
    from ({_PIECES})
    group by cluster, id, submitted, cores, user, run_number
    having count(distinct (started, ended)) > 1
"""
_JOINED_COLUMNS = ("started", "ended", "run_seconds", "state", "exit_code", "cpu_seconds", "peak_memory_bytes")


def join_pieces(db: Database) -> int:
    """Make one run of each cut one, in the table `runs`. Returns how many records that removes."""
    whole_runs = db.new_table("whole_runs", _WHOLE_RUNS)
    values = ", ".join(f"{column} = whole.{column}" for column in _JOINED_COLUMNS)
    db.run(f"update runs set {values} from {whole_runs} whole where position = first_position")
    later_pieces = f"select unnest(positions) from {whole_runs} except select first_position from {whole_runs}"
    return int(db.value(f"delete from runs where position in ({later_pieces})"))
