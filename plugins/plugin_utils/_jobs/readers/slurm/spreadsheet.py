"""Undoes what a spreadsheet or a data frame did to sacct's ids, numbers and durations."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...sources import SEPARATOR, Chunk, Source
from ..base import Piece, Rejected
from ..times import plain_duration
from .columns import DURATION_COLUMNS, JOB_ONLY_COLUMNS, USED_COLUMNS
from .sections import as_chunk

_SAMPLE_BYTES = 2**15
_COUNT_COLUMNS = ("ncpus", "reqcpus", "nnodes", "reqnodes", "ntasks", "timelimitraw", "consumedenergyraw")
_SIZE_COLUMNS = ("reqmem", "maxrss", "consumedenergy")
_TRIMMED_COLUMNS = set(USED_COLUMNS) - {"jobname"}
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}(?:([.,' \xa0\u202f])\d{3})(?:\1\d{3})*")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_SHARE_OF_A_DAY = re.compile(r"0\.\d+|\d\.\d+E-\d+", re.IGNORECASE)
_DATE_AND_CLOCK = re.compile(r"(\d+[/.-]\d+[/.-]\d+)(?:[T ](\d+:\d\d.*))?")
# A time of day with no date is shown on the day from which the program counts.
_FIRST_DAY = re.compile(r".*1899.*|1900-01-00|0?1/0?0/1900|00[./]01[./]1900|12/3[01]/99|3[01][./]12[./]99")


def with_spreadsheet_undone(
    source: Source, pieces: Iterable[Piece], columns: Sequence[str], delimiter: str
) -> Iterator[Piece]:
    """Give the pieces as sacct wrote them. A file with sacct's own delimiter is only sampled, for speed."""
    corrector = _Corrector(source, columns, decimal_comma=delimiter == ";")
    changed_line = _changed_line_pattern(columns)
    for piece in pieces:
        if isinstance(piece, Rejected):
            yield piece
            continue
        text = piece.text
        if delimiter not in (",", ";", "\t"):
            text = text[: text.find(b"\n", min(_SAMPLE_BYTES, len(text) - 1)) + 1]
        if changed_line.search(b"\n" + text):
            yield from corrector.corrected(piece)
        else:
            yield piece


def _mark_of_steps(columns: Sequence[str]) -> str | None:
    """Name a column that tells a step from a job without its id, since only one of them has a value there."""
    for name in (*JOB_ONLY_COLUMNS, "ntasks", "maxrss"):
        if name in columns:
            return name
    return None


def _changed_line_pattern(columns: Sequence[str]) -> re.Pattern[bytes]:
    """It finds a line end that is followed by a line that is neither a job's nor a step's as sacct writes them."""
    any_value = r"[^\x1f\n]*+"
    forms = dict.fromkeys(_TRIMMED_COLUMNS, rf"(?! ){any_value}(?<! )")
    forms |= dict.fromkeys(_COUNT_COLUMNS, r"\d*+|[\d.]+K|[A-Za-z_]+")
    forms |= dict.fromkeys(_SIZE_COLUMNS, r"\d*+(?:\.\d+)?[KMGTP]?[cn?]?")
    forms |= dict.fromkeys(DURATION_COLUMNS, r"[\d-]++:\d\d[:.][\d.]++|\w*+")
    forms["exitcode"] = r"(?:0|[1-9]\d*):(?:0|[1-9]\d*)|"
    job_forms = forms | {"jobid": r"[^\x1f\n., ]++"}
    step_forms = forms | {"jobid": r"[\d_+]++\.\w++"}
    mark = _mark_of_steps(columns)
    if mark in JOB_ONLY_COLUMNS:
        job_forms[mark] = rf"(?![\x1f\n])(?:{forms[mark]})"
        step_forms[mark] = ""
    elif mark:
        job_forms[mark] = ""
    job = r"\x1f".join(f"(?:{job_forms.get(name, any_value)})" for name in columns)
    step = r"\x1f".join(f"(?:{step_forms.get(name, any_value)})" for name in columns)
    return re.compile(rf"\n(?!{job}\n|{step}\n|\Z)".encode())


class _Corrector:
    def __init__(self, source: Source, columns: Sequence[str], decimal_comma: bool) -> None:
        self.source = source
        self.columns = columns
        self.decimal_comma = decimal_comma
        self.mark = _mark_of_steps(columns)
        self.last_job_id = ""

    def corrected(self, chunk: Chunk) -> Iterator[Piece]:
        lines = {}
        for line_number, line in chunk.numbered_lines():
            row = dict(zip(self.columns, line.decode().split(SEPARATOR.decode()), strict=True))
            for name in row.keys() & _TRIMMED_COLUMNS:
                row[name] = row[name].strip()
            if not any(row.values()):
                continue
            if _ROUNDED_ID.fullmatch(row["jobid"]):
                yield Rejected(line_number, "a spreadsheet has rounded its JobID; use the file that sacct wrote", line)
                continue
            self._correct_id(row)
            self._correct_figures(row)
            self._correct_durations(row)
            lines[line_number] = SEPARATOR.decode().join(map(row.__getitem__, self.columns)).encode()
        if lines:
            yield as_chunk(lines)

    def _correct_id(self, row: dict[str, str]) -> None:
        """As numbers, the step 12.0 becomes 12, and the job 12 may become 12.0."""
        job_id = row["jobid"]
        looks_like_job = self.mark is not None and bool(row[self.mark]) == (self.mark in JOB_ONLY_COLUMNS)
        is_other_job = looks_like_job and re.split("[.,]", job_id)[0] != self.last_job_id
        if is_other_job and _GROUPED_DIGITS.fullmatch(job_id):
            job_id = re.sub(r"\D", "", job_id)
        job_id = re.sub(r"^(\d+),(\d+)$", r"\1.\2", job_id)
        if is_other_job and self.mark in JOB_ONLY_COLUMNS:
            job_id = job_id.removesuffix(".0")
        if looks_like_job and "." not in job_id:
            self.last_job_id = job_id
        elif job_id and job_id == self.last_job_id:
            job_id += ".0"
        row["jobid"] = job_id

    def _correct_figures(self, row: dict[str, str]) -> None:
        for name in row.keys() & {*_COUNT_COLUMNS, *_SIZE_COLUMNS, *DURATION_COLUMNS}:
            grouped = _GROUPED_DIGITS.fullmatch(row[name])
            # Without a unit or a colon, sacct writes only whole numbers. So 2.048 is a count of thousands.
            if grouped and (self.decimal_comma or grouped[1] != "." or not row[name].endswith(".000")):
                row[name] = row[name].replace(grouped[1], "")
            else:
                row[name] = re.sub(r"(?<=\d),(?=\d+(?:[KMGTP][cn]?)?$)", ".", row[name])
        if "exitcode" in row:  # 1:0 may have become 01:00:00 AM.
            row["exitcode"] = ":".join(plain_duration(row["exitcode"]).split(":")[:2])

    def _correct_durations(self, row: dict[str, str]) -> None:
        for name in row.keys() & DURATION_COLUMNS:
            date = _DATE_AND_CLOCK.fullmatch(row[name])
            if _SHARE_OF_A_DAY.fullmatch(row[name]):
                row[name] = str(round(float(row[name]) * 86400))
            elif date and date[2] and _FIRST_DAY.fullmatch(date[1]):
                row[name] = date[2]
            elif date and (name != "elapsed" or (row.get("start") and row.get("end"))):
                row[name] = ""
                self.source.warn(
                    f"{self.source}: a spreadsheet has turned durations such as Elapsed into dates. They are left out, "
                    "and run times are from Start to End. Use the file that sacct wrote."
                )
