"""Finds the layout of sacct's text, from its header or as one of the known layouts that have none."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ..base import head_lines
from .columns import with_stand_ins

_LONGEST_HEADER = 10_000
_USUAL_NAME = re.compile(
    r"\b(?:jobid|jobidraw|jobname|partition|account|user|state|submit|start|end|elapsed|elapsedraw|ncpus|alloccpus)\b",
    re.IGNORECASE,
)
# A data frame's index comes first, with no name or as "Unnamed: 0".
_AFTER_FIRST_NAME = re.compile(r"(?:Unnamed: \d+|\w+|(?=[,;|\t]))(\W+?) *\w")
# People add columns of their own, such as "wait (h)".
_COLUMN_NAME = re.compile(r"(?:[^\W\d].*)?")
_RULER = re.compile(r"(?:-+ +)+-+ *")
_TIME = r"(?:\d{4}-\d\d-\d\d[T ][\d:]+|\d{9,10}|Unknown|None)"

_SIMULATOR_COLUMNS = (
    "state jobid reqcpus reqmem reqnodes constraints submit eligible start elapsed suspended end exitcode "
    "derivedexitcode nnodes ncpus maxdiskread maxdiskwrite maxpages maxrss maxvmsize cputime usercpu systemcpu "
    "totalcpu partition"
)
_SIMULATOR_ROW = re.compile(
    r"[A-Z_]+(?: by \d+)?\|\d[^|]*\|"  # state and jobid
    r".*\|"
    rf"(?:{_TIME}\|){{3}}[\d:-]+\|[\d:-]+\|{_TIME}\|"  # submit to end
)

_XDMOD_COLUMNS = (
    "jobid jobidraw cluster partition {qos} account group gid user uid submit eligible start end elapsed exitcode "
    "state nnodes ncpus reqcpus reqmem {tres} timelimit nodelist jobname"
)
_XDMOD_ROW = re.compile(
    r"\d[^|]*\|"  # jobid
    r"(?P<jobidraw_to_uid>(?:[^|]*\|){8,9})"
    rf"(?:{_TIME}\|){{4}}[\d:-]+\|"  # submit to elapsed
    r"(?:[^|]*\|){6}"  # exitcode to reqmem
    r"(?P<tres>(?:[^|]*\|){0,3}?)"
    r"(?:[\d-]+:[\d:]+|UNLIMITED|Partition_Limit|INVALID)\|"  # timelimit
)
# Versions of XDMoD differ in these columns. The index is how many there are.
_XDMOD_TRES_COLUMNS = ("", "alloctres", "reqtres alloctres", "reqgres reqtres alloctres")


@dataclass(frozen=True)
class Layout:
    """An export's columns, named in lower case, and how they are set apart."""

    columns: list[str]
    delimiter: str = "|"
    header_line: int = 0  # It is 0 if there is no header.
    header: str = ""
    ruler: str = ""  # the dashes under a fixed-width header


def find_layout(head: str) -> Layout | None:
    """Give the layout that the first telling line shows, if there is one."""
    lines = [(number, line[:_LONGEST_HEADER]) for number, line in head_lines(head)]
    for (line_number, line), (_, next_line) in pairwise([*lines, (0, "")]):
        layout = _layout_of_row(line) or layout_of_header(line_number, line, next_line)
        if layout:
            return layout
    return None


def _layout_of_row(line: str) -> Layout | None:
    if _SIMULATOR_ROW.match(line):
        return Layout(_SIMULATOR_COLUMNS.split())
    row = _XDMOD_ROW.match(line)
    if not row:
        return None
    qos = ""
    if row["jobidraw_to_uid"].count("|") == 9:
        qos = "qos"
    tres = _XDMOD_TRES_COLUMNS[row["tres"].count("|")]
    return Layout(_XDMOD_COLUMNS.format(qos=qos, tres=tres).split())


def layout_of_header(line_number: int, line: str, next_line: str) -> Layout | None:
    """Give the layout that a line shows, if it is a header."""
    if len(line) > _LONGEST_HEADER or len(_USUAL_NAME.findall(line)) < 2:
        return None
    if _RULER.fullmatch(next_line):
        names = [line[span].strip().lower() for span in column_spans(next_line)]
        return Layout(with_stand_ins(names), " ", line_number, header=line, ruler=next_line)

    unquoted = line.replace('"', "").strip(" ")
    after_first_name = _AFTER_FIRST_NAME.match(unquoted)
    if not after_first_name:
        return None
    delimiter = after_first_name[1].strip(" ") or after_first_name[1]
    names = [name.strip().lower() for name in unquoted.split(delimiter)]
    if delimiter == " " or sum(1 for name in names if _USUAL_NAME.fullmatch(name)) < 2:
        return None  # It is a sentence.
    if not all(map(_COLUMN_NAME.fullmatch, names)):
        return None  # It is a record.
    return Layout(with_stand_ins(names), delimiter, line_number, header=line)


def column_spans(ruler: str) -> list[slice]:
    """Say where each column of a fixed-width export lies."""
    return [slice(dashes.start(), dashes.end()) for dashes in re.finditer("-+", ruler)]
