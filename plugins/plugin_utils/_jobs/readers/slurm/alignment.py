"""Sorts out a row with too many fields. sacct escapes nothing, so free text may hold the delimiter."""

import re
from collections.abc import Sequence

from .columns import USED_COLUMNS

FREE_TEXT_COLUMNS = frozenset(
    """
    JobName Constraints WorkDir SubmitLine Comment AdminComment SystemComment Extra StdIn StdOut StdErr Licenses
    """.lower().split()
)
_FORMS = {
    "jobid jobidraw": rb"\d\S*",
    "state": rb"[A-Z_]+( by \d+)?",
    "submit eligible start end": rb"\d{4}-\d\d-\d\d[T ][\d:]+|\d{9,10}|Unknown|None",
    "elapsed suspended totalcpu usercpu systemcpu cputime": rb"[\d:.-]+|INVALID",
    "ncpus nnodes alloccpus allocnodes reqcpus reqnodes cputimeraw elapsedraw": rb"[\d.]+[KM]?",
    "ntasks maxrss maxvmsize reqmem gid uid": rb"([\d.]+[KMGTP]?[cn?]?)?",
    "exitcode derivedexitcode": rb"(\d+:\d+)?",
    "alloctres reqtres tresusageintot": rb"(\S+=\S+)?",
}
_FORM_OF_COLUMN = {name: re.compile(form) for names, form in _FORMS.items() for name in names.split()}
# If one of these is in doubt, the row is not used. Any other is left empty.
_MUST_BE_CERTAIN = set(USED_COLUMNS) - {"cluster", "user", "account", "group", "partition"}
_MOST_SURPLUS_FIELDS = 1000


def aligned(fields: list[bytes], columns: Sequence[str], delimiter: bytes) -> list[bytes] | None:
    """Give one value for each column, with the surplus fields in the free text. None means that it is not certain.

    A column's shift is the number of surplus fields before it, so that its value is fields[index + shift].
    """
    surplus = len(fields) - len(columns)
    if not 0 <= surplus <= _MOST_SURPLUS_FIELDS:
        return None
    possible_shifts = _shifts_from_the_left(fields, columns, surplus)
    if surplus not in possible_shifts[-1]:
        return None

    # Going back from the right keeps only the shifts that use up all of the surplus.
    shifts = {surplus}
    values = []
    for index, name in reversed(list(enumerate(columns))):
        if name in FREE_TEXT_COLUMNS:
            shift_after = max(shifts)
            shifts = {shift for shift in possible_shifts[index] if shift <= shift_after}
            values.append(delimiter.join(fields[index + min(shifts) : index + shift_after + 1]))
            continue
        candidates = {fields[index + shift] for shift in shifts}
        if len(candidates) == 1:
            values.append(candidates.pop())
        elif name in _MUST_BE_CERTAIN:
            return None
        else:
            values.append(b"")
    values.reverse()
    return values


def _shifts_from_the_left(fields: list[bytes], columns: Sequence[str], surplus: int) -> list[set[int]]:
    """For each column, and then for the row's end, the shifts that leave the columns before it well formed."""
    shifts = {0}
    possible_shifts = [shifts]
    for index, name in enumerate(columns):
        if name in FREE_TEXT_COLUMNS:
            shifts = set(range(min(shifts), surplus + 1))
        elif name in _FORM_OF_COLUMN:
            shifts = {shift for shift in shifts if _FORM_OF_COLUMN[name].fullmatch(fields[index + shift])}
        possible_shifts.append(shifts)
        if not shifts:
            break
    return possible_shifts
