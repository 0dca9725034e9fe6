"""What each user, project and department may be told. A view of a statement is given nothing else."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import TypeVar

from .._common.grouping import grouped
from .._jobs.database import Row
from .allocations.use import Allocation
from .analysis import PARTS, Analysis
from .charges.lines import Adjustment
from .waste import SHOWN, Waste, worst_first

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Statement:
    """The figures of one user, project or department. With no `name`, it is for the jobs whose log gives none."""

    level: str
    name: str | None
    figures: Row
    parts: dict[str, list[Row]]  # by each of its level's PARTS
    adjustments: list[Adjustment]
    allocations: list[Allocation]
    wastes: list[Waste]
    failures: list[Row]
    failed_on_suspects: int
    is_whole: bool  # It is false if a filter left out some of its runs.


def statements_of(analysis: Analysis) -> Iterator[Statement]:
    """Deal the figures out by exact name."""
    for level in analysis.levels:
        yield from _statements_at(level, analysis)


def _statements_at(level: str, analysis: Analysis) -> Iterator[Statement]:
    def dealt(
        items: Iterable[_Item], names: Callable[[_Item], tuple[str | None, str | None]]
    ) -> dict[str | None, list[_Item]]:
        def owner(item: _Item) -> str | None:
            project, user = names(item)
            return {"department": analysis.departments.of(project), "project": project, "user": user}[level]

        return grouped(items, owner)

    parts = {part: grouped(analysis.parts[level, part], itemgetter(level)) for part in PARTS[level]}
    adjustments = grouped(analysis.adjustments, attrgetter(level))
    allocations = dealt(analysis.allocations if level != "user" else (), lambda allocation: (allocation.project, None))
    wastes = dealt(analysis.wastes, lambda waste: (waste.project, waste.script.user))
    failures = dealt(analysis.failures, itemgetter("project", "user"))
    on_suspects = dealt(analysis.failed_on_suspects, itemgetter("project", "user"))
    for row in analysis.by[level]:
        name = row[level]
        yield Statement(
            level=level,
            name=name,
            figures=row,
            parts={part: rows.get(name, []) for part, rows in parts.items()},
            adjustments=adjustments.get(name, []),
            allocations=allocations.get(name, []),
            wastes=worst_first(wastes.get(name, [])),
            failures=failures.get(name, [])[:SHOWN],
            failed_on_suspects=sum(each["runs"] for each in on_suspects.get(name, ())),
            is_whole=name not in analysis.cut_by_filters[level],
        )
