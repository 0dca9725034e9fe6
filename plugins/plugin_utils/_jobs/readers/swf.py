"""The Standard Workload Format, version 2.2. In it -1 means unknown."""

import re

from ..sources import Source
from .base import Reading, ReadOptions, head_lines

_YEAR_2000 = 946684800
_HEADER_LINE = re.compile(r"^\s*; *(Version|UnixStartTime|MaxProcs):", re.MULTILINE)
_START_TIME = re.compile(r"^\s*; *UnixStartTime: *(\d{9,10})\b", re.MULTILINE | re.IGNORECASE)
_ROW = re.compile(r"\s*(-?[\d.]+\s+){17}-?[\d.]+\s*")

_NAMED_FIELDS = r"""
    with split as (
        select position,
            list_filter(string_split(replace(text, chr(9), ' '), ' '), lambda field: field <> '') as fields
        from lines where not regexp_matches(text, '^\s*([;#]|$)')
    ),
    parsed as (select *, try_cast(fields as double[]) as numbers from split)
    select position,
        fields[1] as job_number,
        numbers[2] as submit_time,  -- seconds from the start of the log
        numbers[3] as wait_time,
        numbers[4] as run_time,
        numbers[5] as allocated_processors,
        numbers[6] as average_cpu_time,  -- for each processor
        numbers[7] as used_memory,  -- KB for each processor
        numbers[8] as requested_processors,
        numbers[9] as requested_time,
        numbers[10] as requested_memory,  -- KB for each processor
        numbers[11] as status,
        case when numbers[12] >= 0 then fields[12] end as user_id,
        case when numbers[13] >= 0 then fields[13] end as group_id,
        case when numbers[14] >= 0 then fields[14] end as executable_number,
        case when numbers[15] >= 0 then fields[15] end as queue_number,
        len(fields) = 18 and list_count(numbers) = 18 as is_whole
    from parsed
"""


def recognises(head: str) -> bool:
    """Look for the header, or for a line of 18 numbers."""
    if _HEADER_LINE.search(head):
        return True
    return any(_ROW.fullmatch(line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each line."""
    query = f"""
        select position, job_number as id, user_id as user, group_id as project,
            executable_number as name, queue_number as queue,
            {_start_of_log(source, head)} + submit_time as arrival,
            -- With no wait, the job is taken to start as it arrives, and its wait stays unknown.
            case when wait_time >= 0 then floor(arrival) end as submitted,
            floor(arrival + greatest(wait_time, 0)) as started,
            run_time as run_seconds,
            coalesce(positive(allocated_processors), positive(requested_processors)) as cores,
            requested_time as requested_seconds,
            average_cpu_time * cores as cpu_seconds,
            used_memory * 1024 * cores as peak_memory_bytes,
            requested_memory * 1024 * cores as requested_memory_bytes,
            case status when 1 then 'COMPLETED' when 0 then 'FAILED' when 5 then 'CANCELLED' end as state,
            case
                when status in (2, 3, 4) then 'step'  -- parts of a run that a summary row repeats
                when run_time < 0 or cores is null then 'never_started'
            end as skip_reason,
            case
                when not is_whole then 'it is not 18 numbers'
                when submit_time < 0 then 'its submit time is unknown'
            end as problem
        from ({_NAMED_FIELDS})
    """
    return Reading(query, source.chunks())


def _start_of_log(source: Source, head: str) -> int:
    stated = _START_TIME.search(head)
    if stated:
        return int(stated[1])
    source.warnings.append(
        f"{source}: the header has no UnixStartTime, so the log is taken to begin on 2000-01-01. "
        "Add a line such as '; UnixStartTime: 1717200000' to date it."
    )
    return _YEAR_2000
