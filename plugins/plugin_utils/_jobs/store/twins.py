"""Finds stored runs that the logs tell of again at another time, or under another cluster's name.

Two runs that look alike prove nothing, since a job that keeps its id, as in scrontab, makes such runs all day. So the
likeness of two runs only makes them candidates, and each kind of move is judged on all the runs of a reading.

    zone      The clock showed the same time, and was read in another zone.
    swap      The day and the month have changed places.
    shift     The start moved by whole quarters of an hour, and the zones that were given do not explain it.
    cluster   Only the cluster's name differs.
    guess     One of the logs had no starts, and placed each job at its submission.

Both tables have the columns of runs, and these:

    reading       a number that the runs share which were read alike
    zone          the time zone in which they were read, or null if that is not known
    date_order    the option, or '' if it was not set
    names_cluster whether the log itself named the cluster
    is_matched    whether the other table has an exact match
    is_reread     of stored runs: whether a log that was read like them is now read with other options
"""

from ..database import Database
from ..duplicates import agree

# So many jobs of different lengths do not move alike by chance.
ENOUGH_WITNESSES = 4

_SHIFT = "(new.started - old.started)"
_SAME_JOB = f"""
    new.id = old.id and new.cores = old.cores and {agree("user", "name", "queue", "state")}
    and ({agree("cluster")} or not (new.names_cluster and old.names_cluster))
"""
# A clock change inside a job, or inside its wait, adds or takes an hour.
_MAY_BE_SHIFTED = f"""
    {_SHIFT} <> 0 and {_SHIFT} % 900 = 0 and abs({_SHIFT}) <= 26 * 3600 and abs({_SHIFT}) <> 86400
    and abs(new.run_seconds - old.run_seconds) in (0, 3600)
    and abs(coalesce(new.submitted - old.submitted - {_SHIFT}, 0)) in (0, 3600)
"""
_IS_GUESS = """
    {0}.started = {1}.submitted and coalesce({0}.submitted = {0}.started, true) and {1}.started > {0}.started
    and (new.run_seconds = old.run_seconds or new.ended = old.ended)
"""
# With no date_order, a file's own dates settled it. A store that does not know may hold a job under both orders.
_HAD_ANOTHER_ORDER = (
    "old.date_order not in ('', new.date_order) or (old.zone is null and new.ran_once and old.ran_once)"
)
_CLOCK = "timezone({zone}, to_timestamp(started))"
_SWAPPED_CLOCK = "try(make_date(year(clock), day(clock), month(clock)) + clock::time)"


def find_twins(db: Database, new: str, old: str, others: str) -> str:
    """Make a table of the old runs that seem to have moved, and return its name.

    It has `old_position`, `new_position` and `is_certain`. A move that is not certain is listed only if no run speaks
    against it, with the number of its `witnesses`, `is_next_run` and `is_read_alike`. `others` has the stored runs
    of jobs that the logs lack.
    """
    new, old = _with_counts(db, new, old)
    candidates = db.new_table("candidates", _candidates(new, old))
    verdicts = db.new_table("verdicts", _verdicts(candidates, new, old, others))
    judged = db.new_table(
        "judged",
        f"""
        select old_position, new_position, old_reading, shift, is_next_run, witnesses, is_read_alike, kind,
            is_unopposed,
            -- Summer time makes one move into two.
            (old_reading, new_reading, kind, step) in (
                select (old_reading, new_reading, kind, step + hour) from {verdicts}, unnest([-3600, 0, 3600]) _(hour)
                where is_certain
            ) as is_certain
        from {candidates} join {verdicts} using (old_reading, new_reading, kind, step)
        where not old_is_matched
        """,
    )
    return db.new_table(
        "twins",
        f"""
        from (from {judged} where is_certain or is_unopposed union all by name {_repeated_runs(judged, new, old)})
        qualify row_number() over (partition by old_position order by is_certain desc, kind desc, new_position) = 1
        """,
    )


def _with_counts(db: Database, new: str, old: str) -> tuple[str, str]:
    """Keep the jobs that both tables have, and mark those with a single run."""
    new = db.new_table(
        "new",
        f"""
        select *, count(*) over (partition by reading, id) = 1 as ran_once
        from {new} where id in (select id from {old})
        """,
    )
    # A store that does not know its origins may hold a run under both its readings.
    old = db.new_table(
        "old",
        f"""
        select *, count(*) over job = 1 or (
            zone is null and not is_matched and count(*) over job = 2 and bool_or(is_matched) over job
        ) as ran_once
        from {old} where id in (select id from {new})
        window job as (partition by reading, id)
        """,
    )
    return new, old


def _candidates(new: str, old: str) -> str:
    """List the pairs that look alike. A witness is one that is best explained by a move."""

    def pairs(kind: str, new: str, old: str, condition: str, options_differ: str = "false") -> str:
        return f"""
            select '{kind}' as kind, new.position as new_position, old.position as old_position,
                new.reading as new_reading, old.reading as old_reading, {_SHIFT} as shift,
                old.run_seconds, old.started, old.cluster,
                {_SHIFT if kind == "shift" else 0} as step,
                coalesce({options_differ}, false) as options_differ,
                coalesce(new.zone = old.zone and {agree("cluster")}, false) as is_read_alike,
                new.ran_once and old.ran_once as ran_once,
                old.is_reread, old.is_matched as old_is_matched,
                not old.is_matched and (not new.is_matched or (old.zone is null and {_SHIFT} <> 0))
                    and coalesce(old.state not in ('REQUEUED', 'PREEMPTED', 'RESIZING') or kind <> 'shift', true)
                    as is_witness,
                -- A job that keeps its id is submitted again as it ends, and never runs beside itself.
                coalesce(
                    greatest(new.submitted, old.submitted) - least(new.ended, old.ended) between 0 and 5, false
                ) as is_next_run,
                {_SHIFT} <> 0 and {agree("cluster", "zone")}
                    and greatest(coalesce(new.submitted, new.started), coalesce(old.submitted, old.started))
                        < least(new.ended, old.ended) and kind <> 'guess' as cannot_be_both
            from {new} new join {old} old on {_SAME_JOB} and {condition}
        """

    unsettled = f"id in (select id from {old} where not is_matched)"
    new_clocks = f"(select *, {_CLOCK.format(zone='zone')} as clock from {new} where {unsettled} and zone is not null)"
    old_clocks = f"""(
        select *, {_SWAPPED_CLOCK} as swapped_clock from (
            select *, {_CLOCK.format(zone="coalesce(zone, new_zone)")} as clock
            from {old}, (select distinct zone as new_zone from {new} where zone is not null) where {unsettled}
        )
    )"""
    moved = f"new.zone = old.new_zone and {_SHIFT} <> 0"
    swapped = f"{moved} and new.clock = old.swapped_clock and new.clock <> old.clock"
    new_once, old_once = f"(from {new} where ran_once)", f"(from {old} where ran_once)"
    renamed = f"new.started = old.started and new.cluster <> old.cluster and {agree('submitted', 'ended')}"
    guessed = f"{agree('cluster')} and (({_IS_GUESS.format('old', 'new')}) or ({_IS_GUESS.format('new', 'old')}))"
    queries = [
        pairs("zone", new_clocks, old_clocks, f"{moved} and new.clock = old.clock", "true"),
        pairs("swap", new_clocks, old_clocks, swapped, _HAD_ANOTHER_ORDER),
        pairs("shift", new_once, old_once, _MAY_BE_SHIFTED),
        pairs("cluster", new, old, renamed, "old.is_reread"),
        pairs("guess", new_once, old_once, guessed, "new.submitted is null or old.submitted is null"),
    ]
    return " union all ".join(queries)


def _verdicts(candidates: str, new: str, old: str, others: str) -> str:
    """Judge each move. A job that ran once and did not move speaks against it, as does one that is missing amid it."""
    return f"""
        with unmoved as (
            select old.reading as old_reading, new.reading as new_reading, count(*) as opponents
            from {new} new join {old} old on new.id = old.id
            where new.ran_once and old.ran_once and old.position not in (select old_position from {candidates})
            group by all
        ),
        moves as (
            select old_reading, new_reading, kind, step,
                count(*) filter (is_witness and (ran_once or options_differ or kind = 'cluster')) as witnesses,
                count(distinct run_seconds) filter (is_witness and ran_once and not is_next_run) as lengths,
                bool_or(is_witness and ran_once and options_differ) as is_explained,
                bool_or(is_witness and ran_once and cannot_be_both) as is_forced,
                bool_or(options_differ and is_reread) as is_likely,
                min(started) as first_start, max(started) as last_start, any_value(cluster) as cluster,
                bool_or(options_differ) and new_reading in (select reading from {new} where not is_matched)
                    as is_possible
            from {candidates} group by old_reading, new_reading, kind, step
        ),
        opposed as (
            select *, opponents is not null or exists (
                from {others} other
                where other.started between first_start and last_start
                    and other.cluster is not distinct from moves.cluster
            ) as is_opposed
            from moves left join unmoved using (old_reading, new_reading)
        )
        select old_reading, new_reading, kind, step, witnesses,
            is_explained or lengths >= {ENOUGH_WITNESSES}
                or (is_forced and witnesses > coalesce(opponents, 0))
                or (is_likely and not is_opposed) as is_certain,
            not is_opposed and (witnesses > 0 or is_possible) as is_unopposed
        from opposed
    """


def _repeated_runs(judged: str, new: str, old: str) -> str:
    """Let the runs of a job that keeps its id shift as the nearest job did that ran once."""
    return f"""(
        with marks as (
            select old_reading as reading, started, shift
            from {judged} join {old} on position = old_position where is_certain and kind = 'shift'
            union all
            select reading, started, 0 from {old} where is_matched and ran_once
        ),
        marks_from_the_start as (
            from marks union all select reading, 0, arg_min(shift, started) from marks group by reading
        ),
        shifted as (
            select old.*, shift from (from {old} where not is_matched) old
            asof join marks_from_the_start marks on old.reading = marks.reading and old.started >= marks.started
        )
        select old.position as old_position, new.position as new_position, true as is_certain, 'shift' as kind
        from shifted old join {new} new on {_SAME_JOB} and new.started = old.started + old.shift and old.shift <> 0
    )"""
