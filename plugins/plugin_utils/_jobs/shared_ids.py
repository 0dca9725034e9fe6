"""Tells apart the rows of a table that have one id and one start, as the tasks of an array may.

If some such rows differ in their run time or cores, the id is an array's, and each of its rows is a job. If all are
alike, they are taken for duplicates from exports that overlap.
"""

from collections.abc import Sequence

from .._common.formatting import counted
from .database import Database
from .sources import Source


def separate_shared_ids(db: Database, tables: Sequence[Source]) -> None:
    """Give such rows of `runs` ids of their own, and warn of it."""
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
        from (from runs where hash(id, started) in (select hash(id, started) from runs group by 1 having count(*) > 1))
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
