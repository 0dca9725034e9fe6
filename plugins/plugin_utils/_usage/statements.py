"""What each user, project and department may be told. A view of a statement is given nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from .._common.grouping import grouped
from .._jobs.database import Row
from .advice import WastefulRun, worst_first
from .analysis import Analysis


@dataclass(frozen=True)
class Statement:
    """The figures of one user, project or department."""

    level: str
    name: str
    figures: Row
    parts: list[Row]  # a department's projects, a project's users, or a user's own share of each project
    months: list[Row]
    wasteful_runs: list[WastefulRun]
    failed_on_suspects: int
    is_whole: bool  # It is false if a filter left out some of its runs.


def statements_of(analysis: Analysis) -> Iterator[Statement]:
    """Deal the figures out by exact name. A user or a project that the log does not name gets no statement."""
    department_of: dict[str | None, str] = {row["project"]: row["department"] for row in analysis.by["project"]}

    def owner(level: str, project: str | None, user: str | None) -> str | None:
        return {"department": department_of[project], "project": project, "user": user}[level]

    for level in analysis.levels:
        parts = grouped(analysis.parts[level], itemgetter(level))
        months = grouped(analysis.months[level], itemgetter(level))
        runs = defaultdict(list)
        for run in analysis.wasteful_runs:
            runs[owner(level, run.project, run.user)].append(run)
        failed: Counter[str | None] = Counter()
        for row in analysis.failed_on_suspects:
            failed[owner(level, row["project"], row["user"])] += row["runs"]
        for row in analysis.by[level]:
            name = row[level]
            if name is not None:
                is_whole = name not in analysis.cut_by_filters[level]
                worst = worst_first(runs[name])
                yield Statement(level, name, row, parts[name], months[name], worst, failed[name], is_whole)
