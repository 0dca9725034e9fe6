"""Brings a store of format 1 or 2 up to format 3, in the table `runs`.

Format 2 took any run that looked like a newer one for an old reading of it. Runs that were lost so come back.
"""

from dataclasses import dataclass
from pathlib import Path

from ..._common.formatting import counted
from ..database import Database
from ..duplicates import exact_matches
from .origins import UNKNOWN
from .parts import SUPERSEDED_FOLDER, load_part
from .twins import find_twins

# The restored runs lie after the stored ones, and before those of the logs.
FIRST_RESTORED = -(2**56)
_POSITIONS_PER_FILE = 2**32


@dataclass(frozen=True)
class Restoration:
    """How many runs came back, and what the user is to know."""

    runs: int = 0
    notices: tuple[str, ...] = ()


def restore_runs(db: Database, folder: Path) -> Restoration:
    """Add to `runs` what was wrongly superseded."""
    paths = sorted((folder / SUPERSEDED_FOLDER).glob("*.parquet"), reverse=True)
    if not paths:
        return Restoration()
    old = db.new_table("superseded", "from runs limit 0")
    for number, path in enumerate(paths):
        load_part(db, path, old, FIRST_RESTORED + number * _POSITIONS_PER_FILE)
    db.run(f"delete from {old} where origins is not null")  # A writer of format 3 was killed before its part.
    new = db.new_table("stored", f"from runs where position < 0 and id in (select id from {old})")
    below = f"(select * replace (position - {2**62} as position) from {new})"
    exact = db.new_table("exact", exact_matches(old, below))
    file = f"(position - {FIRST_RESTORED}) // {_POSITIONS_PER_FILE}"
    unknown = "null::varchar as date_order, false as names_cluster, false as is_reread"
    twins = find_twins(
        db,
        f"(select *, hash(cluster) as reading, 'UTC' as zone, {unknown}, false as is_matched from {new})",
        f"""(
            select *, hash(cluster, {file}) as reading, null::varchar as zone, {unknown},
                position in (select new_position from {exact}) as is_matched
            from {old}
        )""",
        f"(from {old} limit 0)",
    )
    db.run(f"""
        delete from {old} where position in (
            select new_position from {exact}
            union all select old_position from {twins} where is_certain or not is_next_run
        )
    """)
    # A run that was superseded twice comes back in its later reading.
    same_run = "partition by id, started, user order by position"
    restored = db.value(f"""
        insert into runs select * replace ([{UNKNOWN}] as origins) from {old} qualify row_number() over ({same_run}) = 1
    """)
    doubtful = db.rows(f"""
        select {file}, count(*)
        from (select old_position as position from {twins} where not is_certain and not is_next_run)
        group by 1 order by 1
    """)
    notices = []
    if restored:
        notices.append(
            f"An earlier release wrongly moved {counted(restored, 'run')} to the store's folder {SUPERSEDED_FOLDER}. "
            "They count again, so check the bills and reports that were made without them."
        )
    if doubtful:
        names = ", ".join(f"{SUPERSEDED_FOLDER}/{paths[number].name}" for number, _ in doubtful)
        notices.append(
            f"It cannot be told whether {counted(sum(count for _, count in doubtful), 'run')} in the store's {names} "
            "were corrected or lost. Unless you corrected them, give those files in src, with corrects_store: false."
        )
    return Restoration(restored, tuple(notices))
