"""Altair Accelerator's jobs, as the HPC Cost Simulator's vovsql_query gives them."""

import re

from ..sources import Source
from .base import RECORD_LINES, Reading, ReadOptions, head_lines
from .log_ends import record_chunks

# The ten fields of a row, and the form of each. Tcl writes an empty value as {}.
_FIELDS = {
    "id": r"\d+",
    "submittime": r"\d{9,10}",
    "starttime": r"\d+|\{\}",
    "endtime": r"\d+|\{\}",
    "resources": r"\{.*\}|\S+",  # such as {linux CORES/4 RAM/2000}, with memory in MiB
    "exitstatus": r"\S+",
    "maxram": r"\S+",  # MiB
    "maxvm": r"\S+",
    "cputime": r"\S+",  # milliseconds
    "susptime": r"\S+",  # seconds
}
_ROW = r"^\s*" + r"\s+".join(f"(?:{form})" for form in _FIELDS.values()) + r"\s*$"
_LONGEST_ROW = 10_000
_RECORD_LIKE = r"\d\s+\d{9}"

_QUERY = f"""
    with split as (
        select *, split_words(text) as words, regexp_matches(text, '{_ROW}') as is_whole from {RECORD_LINES}
    ),
    jobs as (
        select position, text, is_whole,
            words[1] as id,
            number(words[2]) as submitted,
            number(words[3]) as started,
            number(words[4]) as ended,
            number(words[-5]) as exitstatus,
            number(words[-4]) as maxram,
            number(words[-2]) as cputime,
            number(words[-1]) as susptime
        from split
    )
    select position, id, submitted, started, ended,
        ended - started - case when susptime between 0 and ended - started then susptime else 0 end as run_seconds,
        case when susptime > ended - started
            then 'susptime is longer than the run, so it is ignored. Check that it is in seconds'
        end as doubt,
        case when exitstatus >= 0 then exitstatus end as exit_code,
        1 as nodes,
        coalesce(number(regexp_extract(text, '[ \t{{]CORES[/#]([0-9]+)', 1)), 1) as cores,
        number(regexp_extract(text, '[ \t{{]RAM[/#]([0-9]+)', 1)) * 1048576 as requested_memory_bytes,
        maxram * 1048576 as peak_memory_bytes,
        cputime / 1000 as cpu_seconds,
        case when exitstatus = 0 then 'COMPLETED' else 'FAILED' end as state,
        case
            when positive(started) is null then 'never_started'
            when positive(ended) is null then 'unfinished'
        end as skip_reason,
        case when not is_whole then 'it does not have the ten fields of an Accelerator job' end as problem
    from jobs
"""


def recognises(head: str) -> bool:
    """Look for a line with the ten fields."""
    return any(re.match(_ROW, line[:_LONGEST_ROW]) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each line."""
    return Reading(_QUERY, record_chunks(source, head, _RECORD_LIKE))
