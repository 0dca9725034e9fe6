"""Reads which department each project belongs to, from tables or from Open XDMoD's two hierarchy files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..._common.errors import InsightError
from ..._common.sheets import ROWS_ABOVE_HEADER, Sheet, SheetRow, column_of, read_sheets

LEVELS = ("department", "project", "user")
UNMAPPED = "(unmapped)"
# The first of these that a header has is taken. A heading may end in "name", "id" or "code".
_PROJECT_HEADINGS = ("slurm account", "project", "account", "allocation", "group", "pi")
_DEPARTMENT_HEADINGS = ("department", "dept", "cost center", "cost centre", "division", "faculty", "school", "unit")
_PROJECT_FORMS = ("{}", "{} id", "{} code", "{} name")
_DEPARTMENT_FORMS = ("{}", "{} name", "{} code", "{} id")
_CURE = "Give it a header with the columns project and department."


@dataclass(frozen=True)
class _Entry:
    project: str
    department: str
    location: str


@dataclass
class Departments:
    """The department of each project in the tables, and the units above each department, from the nearest up."""

    by_project: dict[str, str] = field(default_factory=dict)
    parents: dict[str, list[str]] = field(default_factory=dict)

    def of(self, project: str | None) -> str:
        """Return a project's department, by its exact name."""
        return self.by_project.get(project or "", UNMAPPED)

    def of_projects(self, projects: Iterable[str]) -> dict[str, str]:
        """Look up the projects of a log. Slurm writes accounts in lower case, which a table may not."""
        logged = set(projects)
        by_folded_name: dict[str, set[str]] = {}
        for project, department in self.by_project.items():
            if project not in logged:
                by_folded_name.setdefault(project.casefold(), set()).add(department)
        found = {}
        for project in logged:
            candidates = by_folded_name.get(project.casefold(), set())
            if project in self.by_project:
                found[project] = self.by_project[project]
            elif len(candidates) == 1:
                found[project] = min(candidates)
        return found


def read_departments(paths: Sequence[str], encoding: str | None) -> Departments:
    """Read the files of the option `departments`, in any order."""
    entries: list[_Entry] = []
    bare_sheets = []
    for path in dict.fromkeys(paths):
        sheets = list(filter(None, read_sheets(Path(path).expanduser(), encoding, "departments")))
        if not sheets:
            raise InsightError(f"{path}: the table is empty. {_CURE}")
        with_header = [found for found in map(_entries_below_header, sheets) if found is not None]
        for found in with_header:
            entries += found
        if not with_header:
            bare_sheets.append(sheets[0])

    items: dict[str, SheetRow] = {}
    bare_entries: list[_Entry] = []
    for sheet in bare_sheets:
        if _is_hierarchy(sheet, [other for other in bare_sheets if other is not sheet]):
            items |= {row.cell(0): row for row in sheet if len(row.cells) > 1}
        else:
            bare_entries += _entries_without_header(sheet)
    entries += _with_items_checked(bare_entries, items)
    if paths and not any(entry.department for entry in entries):
        raise InsightError(
            f"{', '.join(paths)}: no project is given a department. {_CURE} "
            "With Open XDMoD's hierarchy.csv, also give its group-to-hierarchy.csv."
        )
    return _departments_of(entries, items)


def project_column(header: SheetRow) -> int | None:
    """Find the column that names projects."""
    return column_of(header, _PROJECT_HEADINGS, _PROJECT_FORMS)


def _entries_below_header(sheet: Sheet) -> list[_Entry] | None:
    for number, header in enumerate(sheet[:ROWS_ABOVE_HEADER]):
        project = project_column(header)
        department = column_of(header, _DEPARTMENT_HEADINGS, _DEPARTMENT_FORMS)
        if project is not None and department is not None:
            return [_entry(row, project, department, header) for row in sheet[number + 1 :] if row.cell(project)]
    return None


def _entry(row: SheetRow, project: int, department: int, header: SheetRow) -> _Entry:
    if len(row.cells) > len(header.cells) and department == len(header.cells) - 1:
        raise InsightError(
            f"{row.location}: it has more cells than the header, so the department is unclear. "
            "Put quotes around a name that holds the separator, or give every column a heading."
        )
    return _Entry(row.cell(project), row.cell(department), row.location)


def _entries_without_header(sheet: Sheet) -> list[_Entry]:
    for row in sheet:
        if len(row.cells) > 2:
            raise InsightError(f"{row.location}: the table has more than two columns, and none is named. {_CURE}")
    return [_Entry(row.cell(0), row.cell(1), row.location) for row in sheet if row.cell(0)]


def _with_items_checked(entries: list[_Entry], items: dict[str, SheetRow]) -> Iterator[_Entry]:
    """Give the entries, and check that each names an item of the hierarchy, if there is one."""
    names = {name.casefold(): name for name in items}
    for entry in entries:
        if not items or not entry.department or entry.department in items:
            yield entry
        elif entry.department.casefold() in names:
            yield replace(entry, department=names[entry.department.casefold()])
        else:
            raise InsightError(
                f"{entry.location}: the hierarchy has no item {entry.department} in its first column. Add it there."
            )


def _is_hierarchy(sheet: Sheet, others: list[Sheet]) -> bool:
    """Say whether a sheet is Open XDMoD's hierarchy, whose rows have an item's name, its label and maybe its parent."""
    names = {row.cell(0) for row in sheet}
    if any(len(row.cells) > 3 for row in sheet):
        return False
    if any(len(row.cells) == 3 for row in sheet):
        return any(row.cell(2) in names - {"", row.cell(0)} for row in sheet)
    # With no parents, it shows only in that another table assigns its projects to these items.
    for other in others:
        assigned = {row.cell(1) for row in other} - {""}
        if assigned and assigned <= names and not assigned <= {row.cell(0) for row in other}:
            return True
    return False


def _departments_of(entries: list[_Entry], items: dict[str, SheetRow]) -> Departments:
    departments = Departments()
    labels = _labels_of(items)
    spellings: dict[str, str] = {}
    locations: dict[str, str] = {}
    for entry in entries:
        if not entry.department:
            continue
        department = labels.get(entry.department) or spellings.setdefault(entry.department.casefold(), entry.department)
        earlier = departments.by_project.setdefault(entry.project, department)
        earlier_location = locations.setdefault(entry.project, entry.location)
        if earlier != department:
            raise InsightError(
                f"{entry.location}: the project {entry.project} is in {department} here, but in {earlier} at "
                f"{earlier_location}. A project has one department, so remove one of the two."
            )
        if entry.department in items and department not in departments.parents:
            departments.parents[department] = [labels.get(name, name) for name in _parents(entry.department, items)]
    return departments


def _labels_of(items: dict[str, SheetRow]) -> dict[str, str]:
    """Return the label of each item. Two items with the same label get their names added."""
    counts = Counter(row.cell(1) for row in items.values())
    labels = {}
    for name, row in items.items():
        labels[name] = row.cell(1) or name
        if row.cell(1) and counts[row.cell(1)] > 1:
            labels[name] += f" ({name})"
    return labels


def _parents(name: str, items: dict[str, SheetRow]) -> list[str]:
    """List the items above one. The hierarchy has three levels, so there are two at most."""
    parents = []
    for _ in range(2):
        if name in items and items[name].cell(2):
            name = items[name].cell(2)
            parents.append(name)
    return parents
