"""From the selected runs to the figures and the warnings that the views of job_usage show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._common.formatting import counted, dollars, first_few, instant
from .._common.units import DAY
from .._jobs.database import Row
from .._jobs.history import History, RecordCounts
from .._jobs.pseudonyms import disguise_of, project_pseudonyms
from .._jobs.selection import Runs
from .._site.census import Census
from .._site.model import Site
from .._totals.model import Totals
from .._totals.period import Period
from .._totals.size import ClusterSize, nearby_runs
from .._totals.usage import IS_FAILED
from .advice import WastefulRun, find_wasteful_runs
from .charges.departments import UNMAPPED, Departments
from .charges.ledger import Rates, Tariff, ledger_of
from .cluster.node_lists import NodeLists, node_lists_of
from .cluster.suspects import Suspects, find_suspects
from .cluster.waits import WaitCauses, find_waits
from .directives import Schedulers

LEVELS = ("department", "project", "user")
# What each level's statement lists its parts by.
PARTS = {"department": "project", "project": "user", "user": "project"}
_PROJECTS_NAMED = 10
_MUCH = 0.05  # of the charge


@dataclass(frozen=True)
class Analysis:
    """The figures that the views show, with no database. A row has its names under the keys month, user and so on."""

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
    coverage = list(_coverage_notices(history))
    notices = [*history.records.warnings, *coverage, *totals.unit_notices, *_charge_notices(history, tariff, unmapped)]
    notices += _unbilled_notices(by["project"], overall)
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


def _coverage_notices(history: History) -> Iterator[str]:
    """Say where the logs may lack jobs of the period."""
    runs = history.runs
    if not history.records.used:
        yield "No job ran in the period. Check the period, the filters and the logs."
        return
    ((first_start, last_end),) = runs.db.rows("select min(started), max(ended) from runs")
    disguise = disguise_of(runs.db)
    first_start, last_end = disguise.start(first_start) or 0, disguise.end(last_end) or 0
    start, end = runs.selection.start, runs.selection.end
    if start is not None and first_start > start + DAY:
        yield f"The logs begin only at {instant(first_start)} UTC, so they may lack the first jobs of the period."
    if end is not None and last_end < end - DAY:
        yield f"The logs end at {instant(last_end)} UTC, so they may lack the last jobs of the period."


def _charge_notices(history: History, tariff: Tariff | None, unmapped: list[Row]) -> Iterator[str]:
    """Say what is still to be charged, what has no department, and what was held for free."""
    runs = history.runs
    if history.records.skipped["unfinished"]:
        yield (
            f"{counted(history.records.skipped['unfinished'], 'job')} had not finished at the export, and a job counts "
            "only once it has. If any ran in the period, export again later, before you pass the charges on."
        )
    if unmapped:
        names = first_few([row["project"] or "(not given)" for row in unmapped], _PROJECTS_NAMED)
        yield (
            f"The row (unmapped) holds {counted(len(unmapped), 'project')} with no department: {names}. "
            "Add them to the table in departments."
        )
    if tariff is None:
        return
    ((with_gpus, without_memory, weighted),) = runs.db.rows(f"""
        select count(*) filter (held_gpus > 0), count(*) filter (requested_memory_bytes is null),
            count(*) filter (billing <> cores)
        from {runs.table}
    """)
    if weighted:
        yield (
            f"Slurm's billing differs from the CPUs of {counted(weighted, 'run')}, so the cluster has "
            "TRESBillingWeights. The charges go by rates alone, and match sreport only if those have the same weights."
        )
    if with_gpus and not tariff.rates["gpu"]:
        yield f"The GPUs of {counted(with_gpus, 'run')} are free of charge. To charge them, set gpu_hour in rates."
    if without_memory and tariff.rates["gib"]:
        yield f"The logs give no memory request for {counted(without_memory, 'run')}, whose memory is not charged."


def _unbilled_notices(projects: list[Row], overall: Row) -> Iterator[str]:
    """Say so if much of the charge has nobody to pay it."""
    usd = sum(row["usd"] or 0 for row in projects if not row["project"])
    if usd > _MUCH * (overall["usd"] or 0):
        yield (
            f"{dollars(usd)} of {dollars(overall['usd'])} is for jobs with no project, so it is on no project's "
            "statement. Bill their users, or export the logs with accounts or groups."
        )


def disguised(analysis: Analysis, runs: Runs) -> Analysis:
    """Return the same figures, fit to be sent outside."""
    disguise = disguise_of(runs.db)
    waits, period = analysis.waits, analysis.period
    if runs.selection.start is None:
        period = replace(period, start=disguise.start(period.start))
    if runs.selection.end is None:
        period = replace(period, end=disguise.end(period.end))
    return replace(
        analysis,
        site=replace(analysis.site, census=Census()),  # Its findings quote hosts, mounts and logs.
        period=period,
        wasteful_runs=[],  # Anyone who can look one up would learn whose statement it is.
        waits=replace(waits, by=waits.by | {"queue": disguise.queue_rows(waits.by["queue"], "wait_seconds")}),
        suspects=_numbered(analysis.suspects),
    )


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
