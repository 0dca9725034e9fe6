"""Sets a history against the issued periods: which of them are its own, and what is still owed for each.

An entry is the exact charge for one run in one month. A correction takes an entry back and adds another, so the entries
in force always equal the charges on everything that has been learnt.
"""

import glob
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, count

from ..._common.grouping import grouped
from ..._jobs.database import quoted
from ..._jobs.selection import runs_between
from ..._totals.model import Totals
from ..._totals.period import Period, months_table, period_between, split_at_months
from ..._totals.usage import IS_LOST
from ..charges.lines import Adjustment, exact_cents
from ..charges.rounding import NOISE, apportion, nearest
from ..charges.tariffs import FREE, Schedule
from .folder import ENTRIES, Issue
from .matching import NAMES, RUN, match

# `issue` is null for the entries of an issue's own period, until they are read back.
_ENTRY = f"""issue, books, month, {RUN}, ended, run_seconds, project, queue, first_second, last_second, core_seconds,
    gpu_seconds, cents"""
_JOBS_NAMED = 5


@dataclass(frozen=True)
class IssuedPeriod:
    """An issue in this history's books. Its `period` is in today's time zone, so a correction leaves no seam."""

    issue: Issue
    period: Period
    books: set[str]

    def overlaps(self, other: Period) -> bool:
        """Say whether the two share any time."""
        return self.period.bounds[0] < other.bounds[1] and other.bounds[0] < self.period.bounds[1]


class Books:
    """The ledger, as it bears on one history. Each cluster has books of its own."""

    def __init__(self, totals: Totals, issues: Sequence[Issue]) -> None:
        self._totals = totals
        self._db = db = totals.history.runs.db
        clusters = db.rows("select distinct coalesce(cluster, '') from runs order by all")
        self._books_of: dict[str, str] = {cluster: cluster for (cluster,) in clusters}
        self.periods: list[IssuedPeriod] = []
        self.has_issues = bool(issues)
        self._has_others = False
        self.fault: str | None = None  # why nothing can be issued
        if not issues:
            return
        self._in_force = db.new_table("in_force", _entries_in_force(issues))
        adopted = grouped(db.rows(f"select distinct issue, books from {self._in_force}"), lambda row: row[0])
        everyones = [
            IssuedPeriod(
                issue, self._period_of(issue), {*issue.books, *(row[1] for row in adopted.get(issue.name, ()))}
            )
            for issue in issues
        ]
        matches = match(totals.history, self._in_force, totals.site.timezone)
        if "" in self._books_of:
            self._books_of[""] = self._books_for_unnamed(everyones)
        self._books_of |= matches.books_by_cluster()
        self._known_again = matches.known_again(self._books_of)
        touched = db.rows(f"select distinct issue from {self._in_force} semi join {self._known_again} using ({RUN})")
        self.periods = [each for each in everyones if each.books & self.names or (each.issue.name,) in touched]
        self._has_others = len(self.periods) < len(issues)
        self._poorer = matches.poorer(self._books_of, _needed_columns(self.periods))
        self.fault = next(self._faults(), None)
        if self.fault:
            self.periods = []

    @property
    def names(self) -> set[str]:
        """The names of the books of the history's clusters."""
        return set(self._books_of.values())

    @cached_property
    def overlapping(self) -> list[IssuedPeriod]:
        """The issued periods that share any time with the report's."""
        return [each for each in self.periods if each.overlaps(self._totals.period)]

    @property
    def label(self) -> str:
        """The names of the history's clusters, if the ledger has others too."""
        return ", ".join(filter(None, self._books_of)) if self._has_others else ""

    @property
    def issued(self) -> Issue | None:
        """The issue of the report's own period, if there is one."""
        if [each.period.bounds for each in self.overlapping] != [self._totals.period.bounds]:
            return None
        return self.overlapping[0].issue if self._totals.history.runs.selection.is_fixed else None

    @property
    def earlier(self) -> list[IssuedPeriod]:
        """The periods whose adjustments belong on this one's statements. It has none unless it could be issued."""
        if self.overlapping or not self._totals.history.runs.selection.is_fixed:
            return []
        return [each for each in self.periods if each.period.bounds[0] < self._totals.period.bounds[0]]

    def adjustments(self, periods: Sequence[IssuedPeriod]) -> list[Adjustment]:
        """Work out what is owed for these periods. Each month's total comes out as a report on it would have it."""
        cents: dict[tuple[str, str, str | None], int] = defaultdict(int)
        jobs: dict[tuple[str, str, str | None], Counter[str]] = defaultdict(Counter)
        departments = {}
        for each in periods:
            of_issue = f"where issue = {quoted(each.issue.name)}"
            billed = dict(self._db.rows(f"select month, total(cents) from {self._in_force} {of_issue} group by month"))
            owed = dict(self._db.rows(f"select month, total(cents) from ({self._now}) {of_issue} group by month"))
            lines = self._db.records(f"""
                select month, user, project, total(change) as change, list((id, change)) as jobs from (
                    select month, user, project, id, total(sign * cents) as change from {self._changes} {of_issue}
                    group by all having abs(change) > {NOISE}
                ) group by all order by month, user, project
            """)
            for month, changed in grouped(lines, lambda line: line["month"]).items():
                difference = nearest(owed.get(month, 0)) - nearest(billed.get(month, 0))
                for line, share in zip(
                    changed, apportion(difference, [line["change"] for line in changed]), strict=True
                ):
                    key = each.period.name, line["user"], line["project"]
                    departments[key] = each.issue.departments.get(line["project"])
                    cents[key] += share
                    jobs[key].update(dict(line["jobs"]))
        found = []
        for (period, user, project), amount in cents.items():
            changes = jobs[period, user, project]
            ids = sorted(
                (job for job in changes if abs(changes[job]) > NOISE), key=lambda job: (-abs(changes[job]), job)
            )
            if amount:
                department = departments[period, user, project]
                found.append(Adjustment(period, user or None, project, department, amount, ids[:_JOBS_NAMED], len(ids)))
        return found

    def new_entries(self, schedule: Schedule | None) -> str:
        """Make a query for the entries that an issue of the report's period makes."""
        own = self._entries(None, self._totals.period, schedule, self._books_of)
        queries = [f"select *, 1 as sign from ({own})"]
        queries += [f"from {self._changes} where issue = {quoted(each.issue.name)}" for each in self.earlier]
        return " union all ".join(queries)

    def use_between(self, start: int, end: int, schedule: Schedule | None, of_all_books: bool = False) -> str:
        """Make a table of the entries that reach into a time. What was not issued is charged by `schedule`."""
        queries = [self._entries(None, self._totals.period, None, {})]  # It has the columns, and no rows.
        if self.has_issues and not self.fault:
            is_wanted = "true" if of_all_books else f"books in ({', '.join(map(quoted, self.names)) or 'null'})"
            now = self._now if self.periods else f"from {self._in_force}"
            queries.append(f"from ({now}) where {is_wanted} and last_second >= {start} and first_second < {end}")
        for gap in self.gaps(start, end):
            queries.append(self._entries(None, gap, schedule, self._books_of))
        return self._db.new_table("use", " union all ".join(queries))

    def gaps(self, start: int, end: int) -> Iterator[Period]:
        """Give the parts of a time that have not been issued."""
        for first, after_last in [*(each.period.bounds for each in self.periods), (end, end)]:
            if start < min(first, end):
                yield period_between(self._db, start, min(first, end), self._totals.site.timezone)
            start = max(start, after_last)

    @cached_property
    def _changes(self) -> str:
        """A table of the entries to add, with the `sign` 1, and of those to take back, with -1."""
        queries = []
        claimed: dict[str, list[Period]] = defaultdict(list)
        for each in self.periods:
            clusters = {}
            for cluster, books in self._books_of.items():
                # A cluster that has joined the history since is billed at the rates of the others.
                is_billed_apart = any(books in other.books and other.overlaps(each.period) for other in self.periods)
                if books in each.books or not (is_billed_apart or any(map(each.overlaps, claimed[books]))):
                    clusters[cluster] = books
            for books in clusters.values():
                claimed[books].append(each.period)
            queries.append(self._entries(each.issue.name, each.period, each.issue.schedule, clusters))
        better = f"anti join {self._poorer} using ({RUN})"
        new = self._db.new_table("entries", f"from ({' union all '.join(queries)}) {better}")
        old = f"from {self._in_force} semi join {self._known_again} using ({RUN}) {better}"
        return self._db.new_table(
            "changes",
            f"""
            select *, 1 as sign from (from {new} except all {old})
            union all select *, -1 from ({old} except all from {new})
            """,
        )

    @property
    def _now(self) -> str:
        changed = f"select {_ENTRY} from {self._changes} where sign"
        return f"(from {self._in_force} except all {changed} < 0) union all {changed} > 0"

    def _entries(self, issue: str | None, period: Period, schedule: Schedule | None, books: Mapping[str, str]) -> str:
        runs = f"(select *, true as is_counted from ({runs_between(*period.bounds)}))"
        charged = (schedule or FREE).applied_to(self._db, f"({split_at_months(runs, months_table(self._db, period))})")
        owners = self._db.load_texts("owners", ["cluster", "books"], books.items())
        return f"""
            select {_ENTRY} from (
                select {quoted(issue)} as issue, month, {NAMES}, started, ended, run_seconds, project, queue,
                    greatest(since, month_start) as first_second, first_second + seconds / pace as last_second,
                    case when {IS_LOST} then 0 else cores * seconds end as core_seconds,
                    case when {IS_LOST} then 0 else held_gpus * seconds end as gpu_seconds,
                    {exact_cents()} as cents
                from ({charged})
            ) join {owners} using (cluster)
        """

    def _period_of(self, issue: Issue) -> Period:
        """Move a period's midnights to the site's time zone, in case that has been corrected."""
        zone = self._totals.site.timezone
        bounds = []
        for instant in (issue.start, issue.end):
            local = f"timezone({quoted(issue.timezone)}, to_timestamp({instant}))"
            moved = self._db.value(
                f"select if({local} = {local}::date, epoch(timezone({quoted(zone)}, {local})), null)"
            )
            bounds.append(int(moved or instant))
        return period_between(self._db, bounds[0], bounds[1], zone)

    def _books_for_unnamed(self, everyones: Sequence[IssuedPeriod]) -> str:
        """Choose books for logs that name no cluster, in case they hold no billed run.

        If their period is issued, and they have jobs that ended within it, they are those of another cluster.
        """
        start, end = self._totals.period.bounds
        has_ended = self._db.value(
            f"select count(*) from runs where cluster is null and ended between {start} and {end}"
        )
        taken = {books for each in everyones if each.overlaps(self._totals.period) for books in each.books}
        names = (f"#{number}" if number > 1 else "" for number in count(1))
        return next(name for name in names if not (has_ended and name in taken))

    def _faults(self) -> Iterator[str]:
        code = self._totals.site.currency.code
        for each in self.periods:
            if each.issue.currency != code and each.issue.schedule:
                yield (
                    f"{each.issue.folder}: {each.period.label} was billed in {each.issue.currency}, and currency is "
                    f"{code}. Set currency to {each.issue.currency}, or name a new folder in ledger."
                )
        for first, second in combinations(self.periods, 2):
            if set(first.issue.books) & set(second.issue.books) and first.overlaps(second.period):
                yield (
                    f"The ledger has {first.issue.name} and {second.issue.name} for the same time, as if two runs had "
                    "issued it at once. Move the one that was not sent out of the ledger, and out of each copy."
                )


def _needed_columns(periods: Sequence[IssuedPeriod]) -> list[str]:
    """List the columns that some of these periods' charges rest on, and that a log may lack."""
    tariffs = [tariff for each in periods for tariff in (each.issue.schedule or FREE).tariffs]
    needs = {
        "billing": any(tariff.rates.billing_hour for tariff in tariffs),
        "requested_memory_bytes": any(tariff.rates.gib_hour for tariff in tariffs),
        "qos": any("qos" in tariff.matches for tariff in tariffs),
        "queue": any("queues" in tariff.matches for tariff in tariffs),
    }
    return [column for column, is_needed in needs.items() if is_needed]


def _entries_in_force(issues: Sequence[Issue]) -> str:
    files = " union all ".join(
        f"""
        select * replace (coalesce(issue, {quoted(issue.name)}) as issue)
        from read_parquet({quoted(glob.escape(str(issue.folder / ENTRIES)))}, hive_partitioning = false)
        """
        for issue in issues
    )
    return f"""
        with entries as ({files})
        select {_ENTRY} from entries where sign > 0 except all select {_ENTRY} from entries where sign < 0
    """
