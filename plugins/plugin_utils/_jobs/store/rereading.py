"""Finds the stored runs that the logs tell of again, and lets the new reading supersede the old where they differ.

In the table `runs`, stored runs have negative positions, and those from the logs do not.
"""

from dataclasses import dataclass

from ..database import Database
from ..schema import RUN_COLUMNS

_TIMES = ("submitted", "eligible")


def _agree(*columns: str) -> str:
    """What one reading lacks does not speak against it."""
    return " and ".join(f"coalesce(new.{column} = old.{column}, true)" for column in columns)


_SAME_CLUSTER = _agree("cluster")
_SAME_JOB = _agree("user", "name", "queue", "state") + " and new.cores = old.cores"
_CLUSTERS_LOOK_ALIKE = """
    coalesce(contains(lower(new.cluster), lower(old.cluster)) or contains(lower(old.cluster), lower(new.cluster)), true)
"""
_SHIFT = "(new.started - old.started)"
# Zones differ by whole quarters of an hour. A clock change inside a job adds or takes an hour.
_MAY_BE_ANOTHER_ZONE = f"""
    {_SHIFT} <> 0 and {_SHIFT} % 900 = 0 and abs({_SHIFT}) < 86400 and {_CLUSTERS_LOOK_ALIKE}
    and abs(new.run_seconds - old.run_seconds) in (0, 3600)
    and abs(coalesce(new.submitted - old.submitted - {_SHIFT}, 0)) in (0, 3600)
"""
_IS_ANOTHER_ZONE = f"""
    {_MAY_BE_ANOTHER_ZONE} and new.run_seconds = old.run_seconds
    and coalesce(new.submitted - old.submitted = {_SHIFT}, true)
"""
_IS_ANOTHER_CLUSTER_NAME = f"{_SHIFT} = 0 and new.ended = old.ended and {_agree('submitted')}"
# An export with no start times places each job at its submission.
_ONE_START_IS_A_GUESS = f"""
    {_SAME_CLUSTER} and new.submitted = old.submitted and new.run_seconds = old.run_seconds
    and new.submitted = least(new.started, old.started)
    and greatest(new.started, old.started) <> least(new.ended, old.ended)
"""


@dataclass(frozen=True)
class Rereading:
    """What came of the runs that were both in the logs and in the store."""

    superseded: str  # a table of the old readings, which are no longer in `runs`
    corrected: int  # runs of the logs that took an old reading's place
    changed_columns: list[str]


def settle_rereadings(db: Database) -> Rereading:
    """Leave one reading of each run in `runs`. A new one keeps every value that only the old one had."""
    pairs = _pairs(db)
    comparisons = _comparisons(db, pairs)
    superseded = db.new_table(
        "superseded",
        f"""
        from runs where position in (
            select old_position from {pairs} where new_position in (select new_position from {comparisons})
        )
        """,
    )
    values = ", ".join(f"{column} = merged.{column}" for column in RUN_COLUMNS)
    latest = f"from {comparisons} qualify old_position = max(old_position) over (partition by new_position)"
    corrected = db.value(f"update runs set {values} from ({latest}) merged where position = new_position")
    nothing_new = f"select new_position from {pairs} except select new_position from {comparisons}"
    db.run(f"delete from runs where position in ({nothing_new})")
    db.run(f"delete from runs where position in (select position from {superseded})")
    changed = {column for (column,) in db.rows(f"select distinct unnest(changed_columns) from {comparisons}")}
    return Rereading(superseded, corrected, [column for column in RUN_COLUMNS if column in changed])


def _pairs(db: Database) -> str:
    """A table of the `new_position` and `old_position` of readings of one run."""
    return db.new_table(
        "pairs",
        f"""
        with new as not materialized (from runs where position >= 0),
        old as not materialized (from runs where position < 0),
        exact as materialized (
            select new.position as new_position, old.position as old_position
            from new join old on new.id = old.id and new.started = old.started and {_SAME_CLUSTER}
        ),
        candidates as materialized (
            select new.position as new_position, old.position as old_position, {_SHIFT} as shift,
                {_IS_ANOTHER_ZONE} as is_another_zone,
                {_MAY_BE_ANOTHER_ZONE} as may_be_another_zone,
                ({_IS_ANOTHER_CLUSTER_NAME}) or ({_ONE_START_IS_A_GUESS}) as is_same_run
            from new join (from old where position not in (select old_position from exact)) old
                on new.id = old.id and {_SAME_JOB}
                -- This follows from the rest, and keeps the join quick where thousands of runs share an id.
                and new.run_seconds % 3600 = old.run_seconds % 3600
            where may_be_another_zone or is_same_run
        )
        from exact union all
        select new_position, old_position from candidates
        where is_same_run or is_another_zone
            -- A job that spans a clock change counts once other jobs have moved by the same time.
            or shift in (select shift from candidates where is_another_zone)
        """,
    )


def _comparisons(db: Database, pairs: str) -> str:
    """A table of the pairs whose merged reading differs from the old one, with that reading."""
    merged = {column: f"coalesce(new.{column}, old.{column})" for column in RUN_COLUMNS}
    for column in _TIMES:
        merged[column] = f"coalesce(new.{column}, old.{column} + {_SHIFT})"
    merged["gpus"] = "coalesce(nullif(new.gpus, 0), old.gpus)"  # A log with no GPU column gives 0.
    differences = [
        f"case when {sql} is distinct from old.{column} then '{column}' end" for column, sql in merged.items()
    ]
    return db.new_table(
        "comparisons",
        f"""
        select new_position, old_position,
            {", ".join(f"{sql} as {column}" for column, sql in merged.items())},
            [{", ".join(differences)}] as changed_columns
        from {pairs} join runs new on new.position = new_position join runs old on old.position = old_position
        where coalesce({", ".join(differences)}) is not null
            -- A piece that was cut off while it ran, or a guessed start, is worse than what is stored.
            and not (new.state is not distinct from 'RUNNING' and new.ended < old.ended)
            and not coalesce(new.started = old.submitted and new.submitted = old.submitted and {_SHIFT} < 0, false)
        """,
    )
