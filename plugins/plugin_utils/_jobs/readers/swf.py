"""The Standard Workload Format, version 2.2. In it -1 means unknown, and memory is KB for each processor."""

import re

from ..sources import Source
from .base import Reading, ReadOptions, head_lines

_YEAR_2000 = 946684800


def recognises(head: str) -> bool:
    has_header = re.search(r"^\s*; *(Version|UnixStartTime|MaxProcs):", head, re.MULTILINE)
    return bool(has_header) or any(
        re.fullmatch(r"\s*(-?[\d.]+\s+){17}-?[\d.]+\s*", line) for _, line in head_lines(head)
    )


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    stated = re.search(r"^\s*; *UnixStartTime: *(\d{9,10})\b", head, re.MULTILINE | re.IGNORECASE)
    if not stated:
        source.warnings.append(
            f"{source}: the header has no UnixStartTime, so the log is taken to begin on 2000-01-01. "
            "Add a line such as '; UnixStartTime: 1717200000' to date it."
        )

    def label(field: int) -> str:
        return f"case when n[{field}] >= 0 then f[{field}] end"

    query = rf"""
        with split as (
            select position, list_filter(string_split(replace(text, chr(9), ' '), ' '), lambda each: each <> '') as f
            from lines where not regexp_matches(text, '^\s*([;#]|$)')
        ),
        figures as (select *, try_cast(f as double[]) as n from split)
        select position, f[1] as id, {label(12)} as user, {label(13)} as project, {label(14)} as name,
            {label(15)} as queue, n[2] + {stated[1] if stated else _YEAR_2000} as arrival,
            case when n[3] >= 0 then floor(arrival) end as submitted, floor(arrival + greatest(n[3], 0)) as started,
            n[4] as run_seconds, coalesce(positive(n[5]), positive(n[8])) as cores, n[9] as requested_seconds,
            n[6] * cores as cpu_seconds, n[7] * 1024 * cores as peak_memory_bytes,
            n[10] * 1024 * cores as requested_memory_bytes,
            case n[11] when 1 then 'COMPLETED' when 0 then 'FAILED' when 5 then 'CANCELLED' end as state,
            case
                when n[11] in (2, 3, 4) then 'step'  -- parts of a run that a summary row repeats
                when n[4] < 0 or cores is null then 'never_started'
                else 'run'
            end as kind,
            case
                when len(f) <> 18 or list_count(n) <> 18 then 'it is not 18 numbers'
                when n[2] < 0 then 'its submit time is unknown'
            end as problem
        from figures
    """
    return Reading(query, source.chunks())
