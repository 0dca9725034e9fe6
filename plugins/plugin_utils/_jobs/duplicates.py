"""Says when two records with one id and one start are one run, and keeps the first of them."""

from .database import Database, quoted

_LEAST_RENAMED_RUNS = 3
# Windows and joins are slow, so they see only the runs that may be duplicates.
_SUSPECTS = "(from runs where hash(id, started) in (select hash(id, started) from runs group by 1 having count(*) > 1))"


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
