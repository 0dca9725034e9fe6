"""sacct ends every line. A file that stops in the middle of one was cut off, or else an editor trimmed it."""

import re

from ...sources import Chunk, Source
from ..base import Rejected
from .columns import INSTANT_COLUMNS, USED_COLUMNS
from .layout import Layout, column_spans

# A value of one of these forms cannot be the beginning of a longer one.
_WHOLE_FORMS = {
    " ".join(INSTANT_COLUMNS): r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\d{10}|Unknown|None",
    "elapsed suspended planned cputime timelimit": r"(\d+-)?\d+:\d\d:\d\d|UNLIMITED|Partition_Limit|INVALID",
    "totalcpu usercpu systemcpu": r"(\d+-)?\d+:\d\d:\d\d|\d\d:\d\d\.\d+",
    "state": r"[A-Z_]+(ED|ING|FAIL|TIMEOUT|MEMORY|DEADLINE)( by.*|\+)?",
    "reqmem maxrss": r"[\d.]+[KMGTP][cn]?|0[cn?]?",
}
_WHOLE_FORM_OF_COLUMN = {name: re.compile(form) for names, form in _WHOLE_FORMS.items() for name in names.split()}
_LINES_COMPARED = 20


def cut_off_line(source: Source, layout: Layout, chunk: Chunk) -> Rejected | None:
    """Reject the chunk's unended last line if its last value shows a cut, and warn if it cannot show one."""
    column = layout.columns[-1]
    if column not in USED_COLUMNS or column == "jobname":
        return None
    *earlier_lines, last_line = chunk.text[:-1].rsplit(b"\n", _LINES_COMPARED)[-_LINES_COMPARED:]
    if not layout.ruler and last_line.count(layout.delimiter.encode()) + 1 < len(layout.columns):
        return None  # Whole fields are missing, which the splitter reports.
    value = _last_value(last_line, layout)
    whole_form = _WHOLE_FORM_OF_COLUMN.get(column)
    if whole_form:
        if whole_form.fullmatch(value) or (column == "maxrss" and not value):
            return None
        # The file may spell all of the column's values in another way.
        earlier_values = {_last_value(line, layout) for line in earlier_lines} - {""}
        if value and earlier_values and all(map(whole_form.fullmatch, earlier_values)):
            return Rejected(chunk.line_numbers[-1], "the file is cut off in its last field", last_line)
    source.warn(
        f"{source}, line {chunk.line_numbers[-1]}: the last line has no line end, so the file may be cut off in its "
        "last field, which was read as it stands. If the export did not finish, make it again."
    )
    return None


def _last_value(line: bytes, layout: Layout) -> str:
    value = line.rpartition(layout.delimiter.encode())[2]
    if layout.ruler:
        value = line[column_spans(layout.ruler)[-1]]
    return value.decode(errors="replace").strip(' "')
