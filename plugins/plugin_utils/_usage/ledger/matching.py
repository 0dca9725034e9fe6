"""Finds the billed runs again in a history, which may be a whole store or only last month's export.

A billed run that the history lacks stays billed. Only evidence takes it back: a store has superseded it, or the history
has the same run in another reading.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..._jobs.database import Database, quoted
from ..._jobs.history import History
from ..._jobs.store import Store

RUN = "cluster, id, user, started"
NAMES = "coalesce(cluster, '') as cluster, coalesce(id, '') as id, coalesce(user, '') as user"
_MOST_ZONE_SHIFT = 14 * 3600
_LEAST_RENAMED_RUNS = 20  # Two clusters never share so many runs to the second.
_MAY_BE_ONE_CLUSTER = "(old.cluster = new.cluster or old.cluster = '' or new.cluster = '')"
# Slurm's JobIDRaw gives each task of an array a plain number.
_IS_RAW_ID = "contains(old.id, '_') <> contains(new.id, '_')"
_OLD_RUN = "old.cluster, old.id, old.user, old.started"


@dataclass(frozen=True)
class Matches:
    """How a history stands to the entries that are in force."""

    db: Database
    exact: str  # Each of these is a table of billed runs.
    absent: str
    superseded: str
    twins: str  # It also has the `new_cluster` of each.
    unbilled: str  # These are the history's other runs.

    def books_by_cluster(self) -> dict[str, str]:
        """Return the books in which most billed runs of each of the history's clusters are."""
        rows = self.db.rows(f"""
            select cluster, books from (
                select cluster, books from {self.exact} union all select new_cluster, books from {self.twins}
            )
            group by all order by count(*), books
        """)
        return dict(rows)

    def known_again(self, books: Mapping[str, str]) -> str:
        """Make a table of the billed runs for which the history has the last word, given each cluster's books."""
        # No job runs twice at once, so a run that overlaps one of the same job has had its times or its user corrected.
        corrected = f"""
            select {_OLD_RUN} from {self._candidates(books, "id")}
            where old.user = new.user and old.started < new.ended and new.started < old.ended
                or (old.started, old.ended) = (new.started, new.ended)
        """
        renumbered = f"select {_OLD_RUN} from {self._candidates(books, 'user, started, ended')} where {_IS_RAW_ID}"
        known = (f"select {RUN} from {table}" for table in (self.exact, self.superseded, self.twins))
        return self.db.new_table("known_again", " union all ".join([*known, corrected, renumbered]))

    def poorer(self, books: Mapping[str, str], needed: Sequence[str]) -> str:
        """Make a table of both readings of the runs that the history tells less of than was billed.

        It has cut off their starts, as sacct --truncate does, or it has lost one of the `needed` columns.
        """
        cut = f"from {self._candidates(books, 'id, user, ended')} where new.started > old.started"
        queries = [f"select {_OLD_RUN} {cut}", f"select {_OLD_RUN.replace('old', 'new')} {cut}"]
        if not all(self.db.value(f"select count({column}) from runs") for column in needed):
            queries.append(f"select {RUN} from {self.exact}")
        return self.db.new_table("poorer", " union all ".join(queries))

    def _candidates(self, books: Mapping[str, str], columns: str) -> str:
        """Join the absent runs, as `old`, to the unbilled ones of their books and time, as `new`."""
        owners = self.db.load_texts("owners", ["cluster", "books"], books.items())
        return f"""
            (from {self.absent} where ended >= (select min(started) from {self.unbilled})) old
            join (
                from {self.unbilled} join {owners} using (cluster)
                where started <= (select max(ended) from {self.absent})
            ) new using (books, {columns})
        """


def match(history: History, entries: str, timezone: str) -> Matches:
    """Compare the runs of a table of entries with those of the history."""
    db = history.runs.db
    logged = db.new_view("logged", f"select {NAMES}, started, ended, run_seconds from runs")
    billed = db.new_table("billed", f"select distinct books, {RUN}, ended, run_seconds from {entries}")
    exact = db.new_view("exact", f"from {billed} semi join {logged} using ({RUN})")
    absent = db.new_table("absent", f"from {billed} anti join {logged} using ({RUN})")
    unbilled = db.new_table("unbilled", f"from {logged} anti join {billed} using ({RUN})")
    superseded = db.new_table("superseded", _superseded(history, absent))
    twins = db.new_table("twins", _twins(absent, superseded, unbilled, timezone))
    return Matches(db, exact, absent, superseded, twins, unbilled)


def _superseded(history: History, absent: str) -> str:
    logs, db = history.logs, history.runs.db
    stores = [Store(source.path) for source in logs.sources if source.is_store] + ([logs.store] if logs.store else [])
    readings = [f"select {NAMES}, started from {store.superseded_runs(db)}" for store in stores]
    return f"""
        from {absent} old semi join ({" union all ".join(readings) or f"from {absent} limit 0"}) new
            on (old.id, old.user, old.started) = (new.id, new.user, new.started) and {_MAY_BE_ONE_CLUSTER}
    """


def _twins(absent: str, superseded: str, unbilled: str, timezone: str) -> str:
    """Pair the runs that were read again in another time zone or order of dates, or under a cluster's new name.

    A job that keeps its id runs at regular times, so it follows only the shifts that other jobs show.
    """
    day = f"strftime(timezone({quoted(timezone)}, to_timestamp({{}}.started)), {{}})"
    alone = "qualify count(*) over (partition by cluster, id, user) = 1"
    return f"""
        with old as (
            select old.*, superseded.id is not null as is_superseded
            from {absent} old left join (select distinct {RUN} from {superseded}) superseded using ({RUN})
        ),
        renamed as (
            select old.cluster, new.cluster as new_cluster
            from old join {unbilled} new using (id, user, started, run_seconds)
            where old.cluster not in (select coalesce(cluster, '') from runs)
            group by all having count(*) >= {_LEAST_RENAMED_RUNS}
        ),
        pairs as (
            select old.*, new.cluster as new_cluster, new.started - old.started as shift
            from (from old {alone}) old join (from {unbilled} {alone}) new using (id, user, run_seconds)
            where is_superseded or {_MAY_BE_ONE_CLUSTER} and (
                shift % 900 = 0 and abs(shift) <= {_MOST_ZONE_SHIFT}
                or {day.format("old", "'%Y %d %m %T'")} = {day.format("new", "'%Y %m %d %T'")}
            )
        ),
        shifts as (select distinct shift from pairs where abs(shift) <= {_MOST_ZONE_SHIFT} union select 0)
        select books, {RUN}, new_cluster from pairs
        union
        select books, {_OLD_RUN}, new.cluster
        from (select old.*, started + shift as moved from old, shifts) old join {unbilled} new
            on old.id = new.id and old.user = new.user and old.run_seconds = new.run_seconds and moved = new.started
        where is_superseded or {_MAY_BE_ONE_CLUSTER}
            or exists (from renamed where renamed.cluster = old.cluster and new_cluster = new.cluster)
    """
