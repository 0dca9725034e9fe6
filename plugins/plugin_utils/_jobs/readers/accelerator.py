"""Altair Accelerator's jobs, as the HPC Cost Simulator's vovsql_query gives them."""

import re

from ..sources import Source
from .base import RECORD_LINES, Reading, ReadOptions, head_lines

# id, submit, start, end, resources, exit status, maxram in MiB, maxvm, CPU time in ms, suspended time
_ROW = r"^\s*(\d+)\s+(\d{9,10})\s+(\d+|\{\})\s+(\d+|\{\})\s+(\{.*\}|\S+)\s+(\S+)\s+(\S+)\s+\S+\s+(\S+)\s+\S+\s*$"
_QUERY = f"""
    select position, r.id, number(r.submit) as submitted, number(r.start) as started, number(r.finish) as ended,
        1 as nodes,
        coalesce(number(regexp_extract(r.resources, '(?:^|[ {{])CORES[/#]([0-9]+)', 1)), 1) as cores,
        number(regexp_extract(r.resources, '(?:^|[ {{])RAM[/#]([0-9]+)', 1)) * 1048576 as requested_memory_bytes,
        number(r.ram) * 1048576 as peak_memory_bytes, number(r.cpu) / 1000 as cpu_seconds,
        case when r.status = '0' then 'COMPLETED' else 'FAILED' end as state,
        case
            when positive(started) is null then 'never_started' when positive(ended) is null then 'unfinished'
            else 'run'
        end as kind,
        case when r.id = '' then 'it does not have the ten fields of an Accelerator job' end as problem
    from (
        select position,
            regexp_extract(text, '{_ROW}', ['id', 'submit', 'start', 'finish', 'resources', 'status', 'ram', 'cpu'])
                as r
        from {RECORD_LINES}
    )
"""


def recognises(head: str) -> bool:
    return any(re.match(_ROW, line[:10_000]) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    return Reading(_QUERY, source.chunks())
