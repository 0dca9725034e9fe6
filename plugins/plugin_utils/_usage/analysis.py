"""From the selected runs to the figures and the warnings that the views of job_usage show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from .._common.money import currency
from .._common.units import DAY
from .._jobs.database import Query, Row
from .._jobs.history import RecordCounts
from .._jobs.pseudonyms import disguise_of, names_in_runs
from .._jobs.selection import Runs
from .._site.census import Census
from .._site.model import Site
from .._totals.model import Totals
from .._totals.node_lists import NodeLists, nearby_node_lists
from .._totals.period import Period, period_before
from .._totals.size import ClusterSize
from .._totals.usage import IS_FAILED
from .._totals.wait_causes import WaitCauses, find_waits
from . import notices
from .allocations.use import Allocation, allocation_notices, allocations_of
from .charges.departments import LEVELS, UNMAPPED, Departments
from .charges.lines import Adjustment, lines_of, rates_to_charge
from .charges.tariffs import Schedule
from .cluster.suspects import Suspects, find_suspects
from .directives import Schedulers, schedulers_of
from .energy import Power
from .ledger.books import Books
from .settings import UsageSettings
from .waste import Waste, find_failures, find_waste

# What each level's statement lists its parts by.
PARTS = {
    "department": ("project", "queue", "month", "tariff"),
    "project": ("user", "queue", "month", "tariff"),
    "user": ("project", "queue", "month", "tariff"),
}
_WHOLE_MONTH = 28 * DAY - 3600


@dataclass(frozen=True)
class Analysis:
    """The figures that the views show, with no database. A row has its names under the keys month, user and so on."""

    site: Site
    cluster: str  # Its name is given only if others share its ledger.
    departments: Departments
    has_departments: bool
    size: ClusterSize
    records: RecordCounts
    period: Period
    period_before: Period | None  # if the history covers it. Rows then have the key `before`, as `compared` does.
    filters: list[str]  # the columns by which runs were left out
    cut_by_filters: dict[str, set[str | None]]  # the names of each level that have runs which were left out
    may_lack_jobs: bool
    usage: dict[str, Any]
    schedule: Schedule | None
    power: Power
    overall: Row
    by: dict[str, list[Row]]  # each of the LEVELS, queue and month
    parts: dict[tuple[str, str], list[Row]]  # by each level and each of its PARTS
    lines: Query | list[Row]
    adjustments: list[Adjustment]
    allocations: list[Allocation]
    wastes: list[Waste]
    failures: list[Row]
    schedulers: Schedulers
    waits: WaitCauses
    suspects: Suspects
    failed_on_suspects: list[Row]  # the `runs` of each project and user
    notices: list[str]

    @property
    def levels(self) -> tuple[str, ...]:
        """The levels that the report has."""
        if self.has_departments:
            return LEVELS
        return LEVELS[1:]

    @property
    def compared(self) -> str:
        """The figure whose change on the period before is shown."""
        return "usd" if self.schedule else "core_seconds"


def analyse(totals: Totals, settings: UsageSettings, books: Books) -> Analysis:
    """Charge the runs, and find their waste, their waits and the nodes that failed them."""
    site, history, runs = totals.site, totals.history, totals.history.runs
    schedule = (
        books.issued.schedule if books.issued else settings.schedule and rates_to_charge(totals, settings.schedule)
    )
    owed = books.adjustments(books.earlier)
    adjustments = [each for each in owed if _is_selected(runs, project=each.project, user=each.user)]
    hidden = [each for each in owed if not _is_selected(runs, project=each.project, user=each.user)]
    allocations = allocations_of(settings.grants, totals, books, settings.schedule)
    allocations = [each for each in allocations if _is_selected(runs, project=each.project)]
    before, earlier_use = _use_before(totals, books, schedule)
    others = [each.project for each in owed] + [each.project for each in allocations]
    others += [row["project"] for row in earlier_use]
    departments = _departments_of_projects(runs, others, settings.departments, site.pseudonymize)

    has_departments = bool(settings.departments.by_project)
    adjustments = [each._replace(department=each.department or departments.of(each.project)) for each in adjustments]

    lines = lines_of(totals, schedule, settings.power, departments.by_project, adjustments)
    (overall,) = lines.figures_by()
    by = {column: lines.figures_by(column) for column in ("department", "user", "queue", "month")}
    by["project"] = [row | {"department": departments.of(row["project"])} for row in lines.figures_by("project")]
    parts = {(level, part): list(iter(lines.charges_by(level, part))) for level in LEVELS for part in PARTS[level]}

    _, lists = nearby_node_lists(runs)
    suspects = find_suspects(runs, lists)

    unmapped = [row for row in by["project"] if has_departments and row["department"] == UNMAPPED]
    coverage = list(notices.coverage_notices(history))
    analysis = Analysis(
        site=site,
        cluster=books.label,
        departments=departments,
        has_departments=has_departments,
        size=totals.size,
        records=history.records,
        period=totals.period,
        period_before=before,
        filters=list(runs.selection.filters),
        cut_by_filters=_cut_by_filters(runs, departments, hidden),
        may_lack_jobs=bool(coverage or history.gaps),
        usage=totals.usage,
        schedule=schedule,
        power=settings.power,
        overall=overall,
        by=by,
        parts=parts,
        lines=lines.charges_by("month", *LEVELS, "queue", "tariff"),
        adjustments=adjustments,
        allocations=allocations,
        wastes=find_waste(runs, schedule),
        failures=find_failures(runs, schedule),
        schedulers=schedulers_of(history.logs.sources, settings.scheduler, history.logs.options),
        waits=find_waits(totals),
        suspects=suspects,
        failed_on_suspects=_failed_on_suspects(runs, lists, suspects),
        notices=[
            *history.records.warnings,
            *coverage,
            *totals.unit_notices,
            *notices.unfinished_notices(history),
            *notices.owner_notices(by["project"], unmapped),
            *(notices.tariff_notices(runs, schedule, not site.pseudonymize) if schedule else ()),
            *allocation_notices(allocations, totals),
            *notices.energy_notices(runs, settings.power),
            *lists.notices,
            *site.notices,
            *totals.size.notices,
        ],
    )
    _add_figures_before(analysis, earlier_use)
    return analysis


def _is_selected(runs: Runs, **names: str | None) -> bool:
    filters = runs.selection.filters
    return not any(filters[column].unwanted([name or ""]) for column, name in names.items() if column in filters)


def _use_before(totals: Totals, books: Books, schedule: Schedule | None) -> tuple[Period | None, list[Row]]:
    """Sum the period before by user, project and queue, unless the history has only its last jobs."""
    runs = totals.history.runs
    if runs.selection.start is None or (totals.site.pseudonymize and runs.selection.filters):
        return None, []
    before = period_before(runs.db, totals.period, totals.site.timezone)
    start, end = before.bounds
    use = books.use_between(start, end, schedule)
    if not runs.db.value(f"select count(*) from {use} where ended < {(start + end) // 2} and ended > {start}"):
        return None, []
    share = (
        f"(least(last_second, {end}) - greatest(first_second, {start})) / greatest(last_second - first_second, 1e-3)"
    )
    rows = runs.db.records(f"""
        select nullif(user, '') as user, project, queue, total(core_seconds * {share}) as core_seconds,
            total(cents * {share}) / {currency().cents} as usd
        from {use} group by all order by all
    """)
    return before, [
        row for row in rows if _is_selected(runs, user=row["user"], project=row["project"], queue=row["queue"])
    ]


def _add_figures_before(analysis: Analysis, earlier_use: list[Row]) -> None:
    """Give each row what it came to in the period before, or for a month in the month before, if that is known."""
    key, months = analysis.compared, analysis.period.months
    for row in earlier_use:
        row["department"] = analysis.departments.of(row["project"])
    whole = [month.name for month in months if month.end - month.start >= _WHOLE_MONTH]
    month_before = {later: earlier for earlier, later in pairwise(whole)}
    tables: dict[tuple[str, ...], list[Row]] = {
        (): [analysis.overall],
        **{(name,): rows for name, rows in analysis.by.items()},
    }
    for columns, rows in (
        tables | {pair: rows for pair, rows in analysis.parts.items() if "tariff" not in pair}
    ).items():
        is_monthly = "month" in columns and len(months) > 1
        owners = [column for column in columns if column != "month"]
        sums: Counter[tuple[object, ...]] = Counter()
        for row in rows if is_monthly else earlier_use:
            sums[(*map(row.get, owners), row["month"] if is_monthly else None)] += row[key]
        for row in rows:
            month = month_before.get(row["month"]) if is_monthly else None
            is_known = month if is_monthly else analysis.period_before
            row["before"] = sums[(*map(row.get, owners), month)] if is_known else None


def _departments_of_projects(
    runs: Runs, others: Sequence[str | None], table: Departments, pseudonymize: bool
) -> Departments:
    """Find the departments of the projects as the runs name them. With pseudonyms, departments get numbers too."""
    names = names_in_runs(runs.db, "project")
    if not pseudonymize:
        return Departments(table.of_projects([*names, *filter(None, others)]), table.parents)
    real = table.of_projects(names)
    numbers: dict[str, int] = {}
    by_project = {}
    for project in sorted(real, key=names.__getitem__):
        by_project[names[project]] = f"department-{numbers.setdefault(real[project], len(numbers) + 1)}"
    return Departments(by_project)


def _cut_by_filters(runs: Runs, departments: Departments, hidden: list[Adjustment]) -> dict[str, set[str | None]]:
    left_out = runs.db.rows(f"select distinct project, user from {runs.unfiltered} where not is_selected")
    left_out += [(adjustment.project, adjustment.user) for adjustment in hidden]
    return {
        "department": {departments.of(project) for project, _ in left_out} | {each.department for each in hidden},
        "project": {project for project, _ in left_out},
        "user": {user for _, user in left_out},
    }


def _failed_on_suspects(runs: Runs, lists: NodeLists, suspects: Suspects) -> list[Row]:
    if not suspects.nodes:
        return []
    numbers = runs.db.load("suspect_lists", {"list_number": "integer"}, zip(suspects.list_numbers))
    return runs.db.records(f"""
        select project, user, count(*) as runs
        from ({lists.joined_to(runs.table)}) join {numbers} using (list_number) where {IS_FAILED} group by all
    """)


def disguised(analysis: Analysis, runs: Runs) -> Analysis:
    """Return the same figures, fit to be sent outside."""
    disguise = disguise_of(runs.db)
    waits, period = analysis.waits, analysis.period

    def renamed(rows: list[Row]) -> list[Row]:
        """Sort them anew, since the real names decided their ties."""
        rows = [row | {"queue": disguise.queue(row["queue"])} for row in rows]
        return sorted(rows, key=lambda row: (-(row["usd"] or 0), -row["core_seconds"], row["queue"] or ""))

    if runs.selection.start is None:
        period = replace(period, start=disguise.start(period.start))
    if runs.selection.end is None:
        period = replace(period, end=disguise.end(period.end))
    return replace(
        analysis,
        site=replace(analysis.site, census=Census()),  # Its findings quote hosts, mounts and logs.
        period=period,
        wastes=[],  # Anyone who can look a job up would learn whose statement it is.
        failures=[],
        by=analysis.by | {"queue": renamed(analysis.by["queue"])},
        parts={pair: renamed(rows) if "queue" in pair else rows for pair, rows in analysis.parts.items()},
        lines=sorted(
            renamed(list(analysis.lines)), key=lambda line: [line[column] or "" for column in ("month", *LEVELS)]
        ),
        schedule=analysis.schedule and _unnamed(analysis.schedule),
        waits=replace(waits, by=waits.by | {"queue": disguise.queue_rows(waits.by["queue"], "wait_seconds")}),
        suspects=_numbered(analysis.suspects),
    )


def _unnamed(schedule: Schedule) -> Schedule:
    tariffs = [replace(tariff, matches=dict.fromkeys(tariff.matches, ("(hidden)",))) for tariff in schedule.tariffs]
    return replace(schedule, tariffs=tariffs)


def _numbered(suspects: Suspects) -> Suspects:
    numbers: dict[tuple[str | None, str], int] = {}

    def pseudonym(cluster: str | None, host: str) -> str:
        return f"node-{numbers.setdefault((cluster, host), len(numbers) + 1)}"

    nodes = []
    for suspect in suspects.nodes:
        node = replace(suspect.node, host=pseudonym(suspect.node.cluster, suspect.node.host))
        alike = [pseudonym(node.cluster, host) for host in suspect.alike]
        nodes.append(replace(suspect, node=node, alike=alike, last_failure=suspect.last_failure // DAY * DAY))
    return replace(suspects, nodes=nodes)
