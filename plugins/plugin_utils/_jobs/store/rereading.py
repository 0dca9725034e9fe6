"""Merges the runs of the logs with the stored ones, in the table `runs`.

Stored runs have negative positions, and those from the logs do not. A stored run gives way in three cases only:

1. The log that it came from is read again with other options, and no other log vouches for it.
2. The logs have an exact match with other values.
3. It has no exact match, and the logs as a whole show that it has moved.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..._common.errors import InsightError
from ..._common.formatting import counted, instant
from ..database import Database
from ..duplicates import agree, exact_matches, one_to_one
from ..schema import COLUMN_LIST, RUN_COLUMNS
from .origins import UNKNOWN, Origin
from .twins import ENOUGH_WITNESSES, find_twins

_NEW = "(from runs where position >= 0)"
_OLD = "(from runs where position < 0)"
_COMPARED = "position, cluster, id, name, user, queue, state, submitted, started, ended, run_seconds, cores"
_MAY_HAVE_GPUS = "new.gpus is distinct from 0 or coalesce(new.gpu_shards, new.gpu_mps) > 0"
_SHIFT = "(new.started - old.started)"


@dataclass(frozen=True)
class Rereading:
    """What came of the runs that were both in the logs and in the store."""

    removed: str  # a table of the stored rows that are no longer in `runs`
    superseded: str  # a view of those of them whose values are gone too
    changed_columns: list[str]
    changed_options: list[str]
    with_old_gpus: int  # runs that keep GPUs of which the logs say nothing


def settle_rereadings(
    db: Database, stored: Mapping[int, Origin], given: Collection[Origin], corrects_store: bool | None
) -> Rereading:
    """Leave one reading of each run in `runs`. `given` has the origins of the logs."""
    given_by_log = {origin.log: origin for origin in given}
    given_keys = {origin.key for origin in given}
    withdrawn = {key: old for key, old in stored.items() if old.log in given_by_log and key not in given_keys}
    origins = _origins_table(db, {**stored, **{origin.key: origin for origin in given}}, withdrawn)
    kept = f"list_filter(old.origins, lambda key: not list_contains({list(withdrawn)}::bigint[], key))"

    exact = db.new_table("exact", one_to_one(exact_matches(_NEW, _OLD)))
    pairs = db.new_view("pairs", f"from {exact} union all by name {_moved(db, exact, origins, kept, corrects_store)}")
    merged = _merged(db, pairs, exact, origins, kept, lends=not corrects_store)
    with_old_gpus = db.value(f"""
        select count(*) from {pairs} join runs new on new.position = new_position
            join runs old on old.position = old_position
        where new.gpus is null and old.gpus > 0 and {kept} <> [] and {not corrects_store}
    """)
    removed = db.new_table(
        "removed",
        f"""
        from {_OLD} old where {kept} = []
            or position in (select old_position from {pairs} where new_position in (select new_position from {merged}))
            or position in (select old_position from {pairs} where new_position in (select new_position from {exact})
                except select old_position from {exact})
        """,
    )
    values = ", ".join(f"{column} = merged.{column}" for column in (*RUN_COLUMNS, "origins"))
    db.run(f"update runs set {values} from {merged} merged where position = new_position")
    db.run(f"""
        delete from runs where position in (
            (select new_position from {pairs} except select new_position from {merged})
            union all select position from {removed}
        )
    """)
    unchanged = f"select old_position from {merged} where changed_columns = []"
    superseded = db.new_view("superseded", f"from {removed} where position not in ({unchanged})")
    columns = {name for (name,) in db.rows(f"select distinct unnest(changed_columns) from {merged}")}
    options = set()
    for (key,) in db.rows(f"select distinct unnest(origins) from {superseded}"):
        if key in withdrawn:
            now = given_by_log[withdrawn[key].log].options
            options |= {name for name in now if now[name] != withdrawn[key].options.get(name)}
    return Rereading(
        removed, superseded, [name for name in RUN_COLUMNS if name in columns], sorted(options), with_old_gpus
    )


def _origins_table(db: Database, origins: Mapping[int, Origin], withdrawn: Mapping[int, Origin]) -> str:
    """Make a table of what each origin says about times and clusters. Those that say the same share a `clock`."""

    def clock(origin: Origin) -> tuple[str, str, str]:
        options = origin.options
        return options["timezone"], options["date_order"] or "", options["cluster"] or ""

    table = db.new_table(
        "origins",
        "select 0::bigint as key, 0 as clock, '' as zone, '' as date_order, '' as cluster, false as is_reread limit 0",
    )
    clocks = {value: number for number, value in enumerate(dict.fromkeys(map(clock, origins.values())))}
    reread = set(map(clock, withdrawn.values()))
    rows = [(key, clocks[clock(it)], *clock(it), clock(it) in reread) for key, it in origins.items()]
    if rows:
        db.run(f"insert into {table} select {', '.join(['unnest(?)'] * 6)}", *map(list, zip(*rows, strict=True)))
    return table


def _moved(db: Database, exact: str, origins: str, kept: str, corrects_store: bool | None) -> str:
    """Make a query of the pairs of runs that are one, although they do not match exactly."""
    unmatched = f"from {_OLD} old where position not in (select old_position from {exact}) and {kept} <> []"
    if corrects_store is False or not db.value(f"select count(*) {unmatched} and id in (select id from {_NEW})"):
        return f"(from {exact} limit 0)"

    def with_readings(runs: str, keys: str, side: str) -> str:
        # A run that was read in two ways alike is where both put it.
        return db.new_view(
            side,
            f"""
            with shared as (
                select {_COMPARED}, {keys} as keys from {runs} old
                where id in (select id from {_NEW} intersect select id from {_OLD})
            ),
            clocks as (
                select position, min(key) as key, count(distinct clock) > 1 as is_confirmed
                from (select position, unnest(keys) as key from shared) join {origins} using (key) group by 1
            )
            select shared.*, hash(shared.cluster, clock) as reading, zone, date_order, keys,
                coalesce(is_reread, false) as is_reread,
                coalesce(shared.cluster <> origins.cluster, false) as names_cluster,
                position in (select {side}_position from {exact}) or coalesce(is_confirmed, false) as is_matched
            from shared left join clocks using (position) left join {origins} origins using (key)
            """,
        )

    known_keys = f"case when {kept} in ([], [{UNKNOWN}]) then origins else {kept} end"
    others = f"(from {_OLD} old where id not in (select id from {_NEW}) and {kept} <> [])"
    twins = find_twins(db, with_readings(_NEW, "origins", "new"), with_readings(_OLD, known_keys, "old"), others)
    if not corrects_store:
        _refuse_doubt(db, twins, kept)
    return f"(select old_position, new_position from {twins} where is_certain or {bool(corrects_store)})"


def _refuse_doubt(db: Database, twins: str, kept: str) -> None:
    """A few runs that look alike in logs that were read alike are just a job that keeps its id."""
    ((count, old_start, new_start, is_other_cluster),) = db.rows(f"""
        select count(*), min(old.started), arg_min(new.started, old.started), bool_or(new.cluster <> old.cluster)
        from {twins} join runs old on old.position = old_position join runs new on new.position = new_position
        where not is_certain and {kept} <> []
            and (not is_read_alike or (witnesses >= {ENOUGH_WITNESSES} and not is_next_run))
    """)
    if not count:
        return
    likeness = f"the first starts at {instant(old_start)} UTC in the store, and at {instant(new_start)} UTC in the logs"
    if is_other_cluster and old_start == new_start:
        likeness = "the logs have another name for the cluster"
    raise InsightError(
        f"It cannot be told whether the logs tell of {counted(count, 'stored run')} again, or of others just like "
        f"them: {likeness}. The store is unchanged. Check timezone, date_order and cluster. If they are right, run "
        "once with corrects_store: true to replace the stored runs, or with corrects_store: false to keep both."
    )


def _merged(db: Database, pairs: str, exact: str, origins: str, kept: str, lends: bool) -> str:
    """Make a table of the new runs that take a stored one's place. That `lends` them the values that they lack."""
    lent = {column: f"old.{column}" for column in RUN_COLUMNS}
    for column in ("submitted", "eligible"):
        lent[column] = f"old.{column} + {_SHIFT}"
    for column in ("gpu_model", "gpu_utilization"):
        lent[column] = f"case when {_MAY_HAVE_GPUS} then old.{column} end"
    # Billing comes from AllocTRES, and where that has no memory, Slurm scheduled none.
    lent["requested_memory_bytes"] = "case when new.billing is null then old.requested_memory_bytes end"
    values = {}
    for column in RUN_COLUMNS:
        values[column] = f"coalesce(new.{column}, case when {lends} and kept <> [] then {lent[column]} end)"
    values["gpus"] = f"coalesce({values['gpus']}, 0)"
    differences = [
        f"case when {sql} is distinct from old.{column} then '{column}' end" for column, sql in values.items()
    ]
    # A piece that was cut off while it ran, a guessed start and a log that has since been corrected are all worse.
    is_worse = f"""
        kept <> [] and coalesce(
            (new.state = 'RUNNING' and new.ended < old.ended and {_SHIFT} = 0)
            or (new.started = old.submitted and coalesce(new.submitted = new.started, true) and {_SHIFT} < 0)
            or (new.origins <> [{UNKNOWN}] and list_has_any(kept[:-2], new.origins) and {_SHIFT} = 0),
            false
        )
    """
    # The store must know of a log that vouches for a run in another zone, in case the first one is corrected.
    clocks = f"from {origins} select map(list(key), list((zone, date_order)))"
    is_confirmation = f"""
        kept <> [{UNKNOWN}] and new.origins <> [{UNKNOWN}]
        and not list_contains([clocks[key] for key in kept], clocks[new.origins[1]])
    """
    return db.new_table(
        "merged",
        f"""
        with closest as (
            select new_position,
                arg_max(old_position, (old_position in (select old_position from {exact}), old_position))
                    as old_position
            from {pairs} group by 1
        ),
        compared as (
            select new_position, old_position,
                {", ".join(f"{sql} as {column}" for column, sql in values.items())},
                case when {_SHIFT} = 0 and {agree("cluster")} then kept else [] end as earlier_origins,
                list_filter(earlier_origins, lambda key: key <> new.origins[1]) || new.origins as origins,
                concat_ws(',', {", ".join(differences)}) as changes,
                kept <> old.origins or ({is_confirmation}) as has_other_origins
            from closest join runs new on new.position = new_position
                join (select *, {kept} as kept from runs old) old on old.position = old_position,
                ({clocks}) _(clocks)
            where not ({is_worse})
        )
        select new_position, old_position, {COLUMN_LIST}, origins,
            list_filter(string_split(changes, ','), lambda name: name <> '') as changed_columns
        from compared where changes <> '' or has_other_origins
        """,
    )
