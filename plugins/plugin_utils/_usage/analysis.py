"""From the selected runs to everything that the views of job_usage show."""

from dataclasses import dataclass
from typing import Any

from .._jobs.database import Row
from .._jobs.history import RecordCounts
from .._jobs.pseudonyms import project_pseudonyms
from .._jobs.selection import Runs
from .._site.model import Site
from .._totals.efficiency import IS_FAILED
from .._totals.model import Totals
from .._totals.period import Period
from .._totals.size import ClusterSize, nearby_runs
from .advice.directives import Schedulers
from .advice.fitting import WastefulRun, find_wasteful_runs
from .charges.departments import UNMAPPED, Departments
from .charges.ledger import ledger_of
from .charges.rates import Rates, Tariff
from .cluster.node_lists import NodeLists, node_lists_of
from .cluster.suspects import Suspects, find_suspects
from .cluster.waits import WaitCauses, find_waits
from .notices import charge_notices, coverage_notices

LEVELS = ("department", "project", "user")
# What each level's statement lists its parts by.
PARTS = {"department": "project", "project": "user", "user": "project"}


@dataclass(frozen=True)
class Analysis:
    """Plain figures: the views need no database. A row has its names under the keys month, user and so on."""

    site: Site
    has_departments: bool
    size: ClusterSize
    records: RecordCounts
    period: Period
    filters: list[str]  # the columns by which runs were left out
    cut_by_filters: dict[str, set[str]]  # the names of each level that have runs which were left out
    may_lack_jobs: bool
    usage: dict[str, Any]
    rates: Rates | None
    parents: dict[str, list[str]]  # of each department
    overall: Row
    by: dict[str, list[Row]]  # each of the LEVELS, and month
    parts: dict[str, list[Row]]  # by each level and its PARTS
    months: dict[str, list[Row]]  # by each level and month
    lines: list[Row]
    wasteful_runs: list[WastefulRun]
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


def analyse(totals: Totals, tariff: Tariff | None, table: Departments, schedulers: Schedulers) -> Analysis:
    """Charge the runs, and find their waste, their waits and the nodes that failed them."""
    site, history, runs = totals.site, totals.history, totals.history.runs
    departments = _departments_of_projects(runs, table, site.pseudonymize)
    ledger = ledger_of(runs, totals.months, departments.by_project, tariff)
    (overall,) = ledger.figures_by()
    by = {column: ledger.figures_by(column) for column in ("department", "user", "month")}
    by["project"] = ledger.figures_by("project", "department")

    nearby = nearby_runs(runs)
    lists = node_lists_of(runs.db, nearby)
    waits = find_waits(totals, nearby, lists)
    suspects = find_suspects(runs, lists)

    unmapped = []
    if table.by_project:
        unmapped = [row for row in by["project"] if row["department"] == UNMAPPED]
    coverage = list(coverage_notices(history))
    notices = [*history.records.warnings, *coverage, *charge_notices(history, tariff, unmapped)]
    return Analysis(
        site=site,
        has_departments=bool(table.by_project),
        size=totals.size,
        records=history.records,
        period=totals.period,
        filters=list(runs.selection.filters),
        cut_by_filters=_cut_by_filters(runs, departments),
        may_lack_jobs=bool(coverage or history.gaps),
        usage=totals.usage,
        rates=ledger.rates,
        parents=departments.parents,
        overall=overall,
        by=by,
        parts={level: ledger.figures_by(level, part) for level, part in PARTS.items()},
        months={level: ledger.charges_by(level, "month") for level in LEVELS},
        lines=ledger.charges_by("month", *LEVELS),
        wasteful_runs=find_wasteful_runs(runs, ledger.rates),
        schedulers=schedulers,
        waits=waits,
        suspects=suspects,
        failed_on_suspects=_failed_on_suspects(runs, lists, suspects),
        notices=[*notices, *lists.notices, *site.notices, *totals.size.notices],
    )


def _departments_of_projects(runs: Runs, table: Departments, pseudonymize: bool) -> Departments:
    """Find the departments of the projects as the runs name them. With pseudonyms, departments get numbers too."""
    if not pseudonymize:
        projects = runs.db.rows("select distinct project from runs where project is not null")
        return Departments(table.of_projects(name for (name,) in projects), table.parents)
    pseudonyms = project_pseudonyms(runs.db)
    real = table.of_projects(pseudonyms)
    numbers: dict[str, int] = {}
    by_project = {}
    for project in sorted(real, key=pseudonyms.__getitem__):
        by_project[pseudonyms[project]] = f"department-{numbers.setdefault(real[project], len(numbers) + 1)}"
    return Departments(by_project)


def _cut_by_filters(runs: Runs, departments: Departments) -> dict[str, set[str]]:
    left_out = runs.db.rows(f"select distinct project, user from {runs.unfiltered} where not is_selected")
    return {
        "department": {departments.by_project.get(project, UNMAPPED) for project, _ in left_out},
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
