"""Tells what records that share an id are: duplicates, pieces of a cut run, or the tasks of an array."""

from collections.abc import Sequence

from .._common.formatting import counted
from .database import Database, quoted
from .sources import Source

_LEAST_RENAMED_RUNS = 3
# Windows and joins are slow, so they see only the runs that may be duplicates.
_SUSPECTS = "(from runs where hash(id, started) in (select hash(id, started) from runs group by 1 having count(*) > 1))"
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

# Every piece gives the CPU time, the peak and the energy of the whole run, as far as it had got.
_WHOLE_RUNS = f"""
    select arg_min(position, (started, position)) as first_position, list(position) as positions,
        min(started) as started, max(ended) as ended, total(added_seconds) as run_seconds,
        arg_max(state, (ended, state <> 'RUNNING')) as state, arg_max(exit_code, ended) as exit_code,
        max(cpu_seconds) as cpu_seconds, max(peak_memory_bytes) as peak_memory_bytes,
        max(energy_joules) as energy_joules
    from ({_PIECES})
    group by cluster, id, submitted, cores, user, run_number
    having count(distinct (started, ended)) > 1
"""
_JOINED_COLUMNS = (
    "started",
    "ended",
    "run_seconds",
    "state",
    "exit_code",
    "cpu_seconds",
    "peak_memory_bytes",
    "energy_joules",
)


def agree(*columns: str) -> str:
    """Compare columns of the rows `new` and `old`. What one of them lacks does not speak against it."""
    return " and ".join(f"coalesce(new.{column} = old.{column}, true)" for column in columns)


def exact_matches(new: str, old: str) -> str:
    """Make a query of the `new_position` and `old_position` of rows of two tables that are one run.

    Logs that name no cluster may be of different ones, whose ids can meet. A user's name may change, or turn into
    a number once the account is closed.
    """
    return f"""
        with candidates as (
            select new.position as new_position, old.position as old_position,
                {agree("user")} as is_same_user,
                {agree("submitted", "ended", "cores")} as is_alike,
                new.ended = old.ended and {agree("submitted")} as has_same_times,
                coalesce(new.cluster = old.cluster, false) as has_cluster,
                has_cluster and {agree("project", "name")}
                    or coalesce(try_cast(new.user as bigint), try_cast(old.user as bigint)) is not null as is_renamed,
                not has_cluster and new.cores <> old.cores and new.ended <> old.ended
                    and not ({agree("submitted", "name")}) as is_other_job
            from {new} new join {old} old
                on new.id = old.id and new.started = old.started and new.position > old.position
                and {agree("cluster")}
        )
        select new_position, old_position, has_cluster::int + 2 * is_alike::int + 4 * is_same_user::int as likeness
        from candidates
        where case
            when is_same_user then not is_other_job
            else (is_alike and is_renamed) or has_same_times and {_LEAST_RENAMED_RUNS} <= (
                select count(*) from candidates where has_same_times and not is_same_user
            )
        end
    """


def one_to_one(matches: str) -> str:
    """Make a query of the best of these matches, in which no row stands twice."""
    best = "arg_max({0}_position, (likeness, -{0}_position)) as {0}_position"
    of_each_new = f"select new_position, {best.format('old')}, max(likeness) as likeness from ({matches}) group by 1"
    return f"select old_position, {best.format('new')} from ({of_each_new}) group by 1"


def part_repeated_hour(db: Database, zone: str) -> None:
    """Move the first of a job's two runs that start at one time on a clock which has gone back meanwhile."""
    earlier = f"first_showing({{0}}, {quoted(zone)})"
    db.run(f"""
        update runs set started = started - 3600, ended = {earlier.format("ended")}
        where position in (
            select position from {_SUSPECTS}
            qualify submitted < max(submitted) over (partition by cluster, id, started, user)
        )
        and {earlier.format("started")} < started
    """)


def drop_duplicates(db: Database) -> int:
    """Keep the first record of each run in the table `runs`, and count the others."""
    if not db.value(f"select count(*) from {_SUSPECTS}"):
        return 0
    dropped: int = db.value(f"""
        delete from runs where position in (
            select position from {_SUSPECTS}
            qualify position > min(position) over (partition by cluster, id, started, user, ended, cores)
        )
    """)
    while True:
        matches = db.new_table("matches", exact_matches(_SUSPECTS, _SUSPECTS))
        firsts = f"from {matches} where old_position not in (select new_position from {matches})"
        pairs = db.new_table("pairs", one_to_one(firsts))
        # A run that takes on its duplicate's cluster and user cannot also stand for another's run.
        db.run(f"""
            update runs set cluster = coalesce(runs.cluster, new.cluster), user = coalesce(runs.user, new.user)
            from {pairs} join runs new on new.position = new_position where runs.position = old_position
        """)
        count = db.value(f"delete from runs where position in (select new_position from {pairs})")
        if not count:
            return dropped
        dropped += count


def join_pieces(db: Database) -> int:
    """Join the pieces of each run that `sacct --truncate` cut at its windows' edges. Returns the records removed."""
    whole_runs = db.new_table("whole_runs", _WHOLE_RUNS)
    values = ", ".join(f"{column} = whole.{column}" for column in _JOINED_COLUMNS)
    db.run(f"update runs set {values} from {whole_runs} whole where position = first_position")
    later_pieces = f"select unnest(positions) from {whole_runs} except select first_position from {whole_runs}"
    return int(db.value(f"delete from runs where position in ({later_pieces})"))


def separate_shared_ids(db: Database, tables: Sequence[Source]) -> None:
    """Give ids of their own to the rows of a table that have one id and one start, as the tasks of an array may.

    If some such rows differ in their run time or cores, the id is an array's, and each of its rows is a job. If all are
    alike, they are taken for duplicates from exports that overlap. Either way, the log gets a warning.
    """
    if not tables:
        return
    rows = [(number, table.positions[0], table.positions[-1]) for number, table in enumerate(tables)]
    ranges = db.load("table_ranges", {"number": "bigint", "first": "bigint", "last": "bigint"}, rows)
    repeats = db.new_table(
        "repeats",
        f"""
        select position, number, id,
            count(*) over same_start as rows_of_start,
            min((run_seconds, cores)) over same_start <> max((run_seconds, cores)) over same_start as differs,
            row_number() over (same_start order by position) > 1 as is_repeat,
            -- It does not depend on the other rows, so the same job in another file gets the same id.
            concat_ws('-', id, cores, run_seconds::bigint, row_number() over (
                partition by number, cluster, id, started, cores, run_seconds::bigint order by position
            )) as own_id
        from {_SUSPECTS}
        asof join {ranges} on position >= first
        where position <= last
        window same_start as (partition by number, cluster, id, started, user)
        qualify rows_of_start > 1
        """,
    )
    judged = f"select *, bool_or(differs) over (partition by number, id) as is_array from {repeats}"
    db.run(f"update runs set id = own_id from ({judged}) judged where runs.position = judged.position and is_array")
    findings = db.rows(f"select number, is_array, count(*) from ({judged}) where is_repeat group by all order by all")
    db.run(f"drop table {repeats}; drop table {ranges}")
    for number, is_array, count in findings:
        source = tables[number]
        outcome = "They are alike, and count as duplicates. If they are the tasks of an array, give each its own id."
        if is_array:
            outcome = "Some differ, as the tasks of an array do, so each counts as a job. Remove any that are copies."
        source.warn(f"{source}: the id and start of an earlier row recur in {counted(count, 'row')}. {outcome}")
