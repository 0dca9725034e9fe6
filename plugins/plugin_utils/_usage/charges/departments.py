"""Reads which department each project belongs to, from tables or from Open XDMoD's two hierarchy files.

A table is read as people save it: as CSV with any usual separator, or as the sheets of a workbook.
"""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..._common.errors import InsightError
from ..._common.tables import cell_text, likely_delimiters, open_worksheets
from ..._common.text import read_text

_MOST_BYTES = 32 * 2**20  # unpacked
_MOST_ROWS = 200_000
_MOST_COLUMNS = 100
UNMAPPED = "(unmapped)"
# The first of these that a header has is taken. A heading may end in "name", "id" or "code".
_PROJECT_HEADINGS = ("slurm account", "project", "account", "allocation", "group", "pi")
_DEPARTMENT_HEADINGS = ("department", "dept", "cost center", "cost centre", "division", "faculty", "school", "unit")
_PROJECT_FORMS = ("{}", "{} id", "{} code", "{} name")
_DEPARTMENT_FORMS = ("{}", "{} name", "{} code", "{} id")
_ROWS_ABOVE_HEADER = 50
_CURE = "Give it a header with the columns project and department."


@dataclass(frozen=True)
class SheetRow:
    """A row that is not blank, with each cell trimmed."""

    location: str  # the file and the line, for messages
    cells: list[str]

    def cell(self, index: int) -> str:
        """Return a cell's text. Some programs leave off a row's empty last cells."""
        if index >= len(self.cells):
            return ""
        return self.cells[index]


Sheet = list[SheetRow]


def read_sheets(path: Path, encoding: str | None) -> list[Sheet]:
    """Read a CSV file as one sheet, or each sheet of a workbook."""
    if not path.is_file():
        raise InsightError(f"{path}: no such file on the controller. Check departments.")
    if zipfile.is_zipfile(path):
        with open_worksheets(path, streamed=False) as sheets:
            return [_read_worksheet(path, sheet) for sheet in sheets if sheet.sheet_state == "visible"]
    text = read_text(path, encoding, _MOST_BYTES)
    if text.count("\n") > _MOST_ROWS:
        raise _too_large(path)
    if "\0" in text:
        raise InsightError(f"{path}: this is neither CSV nor an .xlsx workbook. Save it as one of those.")
    return [_read_csv(path, text)]


def _too_large(path: Path) -> InsightError:
    return InsightError(f"{path}: it is over the limit of {_MOST_ROWS:,} rows. Check that it is the right table.")


def _read_csv(path: Path, text: str) -> Sheet:
    reader = csv.reader(io.StringIO(text), delimiter=likely_delimiters(text)[0], skipinitialspace=True)
    rows = []
    line = 1
    try:
        for cells in reader:
            row = _row(f"{path}, line {line}", cells)
            # A cell may hold line ends, but one whose quote is never closed swallows the rest of the file.
            if cells and "\n" in cells[-1] and text.endswith(cells[-1]):
                raise csv.Error("a quote is not closed")
            if row.cells and not row.cells[0].startswith("#"):
                rows.append(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InsightError(f"{path}, line {line}: this is not valid CSV ({error}). Fix that line.") from None
    return rows


def _read_worksheet(path: Path, sheet: Any) -> Sheet:
    if sheet.max_row > _MOST_ROWS:
        raise _too_large(path)
    values = list(map(list, sheet.iter_rows(max_col=min(sheet.max_column, _MOST_COLUMNS), values_only=True)))
    # A department's cell is often merged down over its projects.
    for merged in sheet.merged_cells.ranges:
        if merged.min_col <= _MOST_COLUMNS:
            for cells in values[merged.min_row : merged.max_row]:
                cells[merged.min_col - 1] = values[merged.min_row - 1][merged.min_col - 1]
    rows = []
    for number, cells in enumerate(values, start=1):
        row = _row(f"{path}, sheet {sheet.title}, row {number}", list(map(cell_text, cells)))
        if row.cells:
            rows.append(row)
    return rows


def _row(location: str, cells: list[str]) -> SheetRow:
    trimmed = [" ".join(cell.replace("\ufeff", "").replace("\u200b", "").split()) for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return SheetRow(location, trimmed)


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
        sheets = list(filter(None, read_sheets(Path(path).expanduser(), encoding)))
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


def _entries_below_header(sheet: Sheet) -> list[_Entry] | None:
    for number, header in enumerate(sheet[:_ROWS_ABOVE_HEADER]):
        project = _column_of(header, _PROJECT_HEADINGS, _PROJECT_FORMS)
        department = _column_of(header, _DEPARTMENT_HEADINGS, _DEPARTMENT_FORMS)
        if project is not None and department is not None:
            return [_entry(row, project, department, header) for row in sheet[number + 1 :] if row.cell(project)]
    return None


def _column_of(header: SheetRow, headings: Sequence[str], forms: Sequence[str]) -> int | None:
    names = [" ".join(re.split(r"[\W_]+", cell.casefold())).strip().removesuffix("s") for cell in header.cells]
    for heading in headings:
        for form in forms:
            if form.format(heading) in names:
                return names.index(form.format(heading))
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
