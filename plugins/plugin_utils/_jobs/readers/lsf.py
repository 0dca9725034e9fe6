"""LSF's lsb.acct, of any version."""

import re

from ..sources import Source
from .base import RECORD_LINES, Reading, ReadOptions, head_lines

UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}
# Between quotes a blank is text, and two quotes in a row are one quote.
_FIELDS = """
    fields(array_to_string(list_transform(parts, lambda part, i: case
        when i % 2 = 0 then part
        when part = '' and i > 1 and i < len(parts) then '"'
        else replace(part, ' ', chr(31))
    end), ''))
"""
_MEMORY = r"'rusage\[(?:[^\]]*?[:, ])?mem=([0-9.]+)([KMGTkmgt]?)[Bb]?(?:/(job|host|task))?'"
_TEXT, _NUMBER = '"(?:[^"]|"")*"', r"-?\d+"
# Where runTime stands depends on the version, so it is found by the form of the fields around it: srcCluster,
# srcJobId, dstCluster, dstJobId, forwardTime, flow_id, acJobWaitTime, totalProvisionTime, outdir, runTime, subcwd.
_RUN_TIME = (
    f' {_TEXT} {_NUMBER} {_TEXT} {_NUMBER} {_NUMBER} (?:{_TEXT}|{_NUMBER}) {_NUMBER} {_NUMBER} {_TEXT} ({_NUMBER}) "'
)


def recognises(head: str) -> bool:
    return any(re.match(r'"[A-Z_]+" "[\d.]+" \d+ ', line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    query = f"""
        with quoted as (select *, string_split(text, '"') as parts from {RECORD_LINES}),
        split as (select position, text, {_FIELDS} as f from quoted),
        -- x is where the count of execution hosts stands. Some logs have lost the blank before it.
        counted as (
            select *, case when f[23] like '0_%' then 23 else 24 + try_cast(f[23] as usmallint) end::bigint as x
            from split
        ),
        -- s is where the job's status stands.
        listed as (select *, x + 1 + try_cast(f[x] as uinteger) as s, f[x + 1:s - 1] as hosts from counted),
        sized as (
            select *,
                list_sum([case when contains(h, '*') then number(split_part(h, '*', 1)) else 1 end for h in hosts])
                    as cores,
                len(list_distinct([split_part(h, '*', -1) for h in hosts])) as nodes,
                -- The tail has the request in force, with the queue's part merged in.
                regexp_extract(
                    array_to_string(list_filter([f[14]] || f[s + 32:], lambda each: contains(each, 'mem=')), ' '),
                    {_MEMORY}, ['size', 'unit', 'per']
                ) as memory
            from listed
        )
        select position, f[12] as user, f[13] as queue, f[s + 2] as name, f[s + 24] as project, cores, nodes,
            case when number(f[s + 29]) > 0 then f[4] || '[' || f[s + 29] || ']' else f[4] end as id,
            number(f[8]) as submitted, number(f[11]) as started, number(f[3]) as ended,
            without_suspension(ended - started, number(regexp_extract_all(text, '{_RUN_TIME}', 1)[-1])) as run_seconds,
            case when number(f[9]) > submitted then number(f[9]) else submitted end as eligible,
            bytes(memory.size || upper(memory.unit), {UNITS[options.lsf_memory_unit]}) * case memory.per
                when 'task' then cores when 'host' then nodes when 'job' then 1
                else {"cores" if options.lsf_memory_per_slot else 1}
            end as requested_memory_bytes,
            number(regexp_extract(f[14], 'ngpus(?:_physical|_excl_p|_shared)?=([0-9.]+)', 1)) * nodes as gpus,
            greatest(number(f[s + 4]), 0) + greatest(number(f[s + 5]), 0) as cpu_seconds,
            number(f[s + 30]) * 1024 as peak_memory_bytes,
            case when f[s] = '64' then 'COMPLETED' else 'FAILED' end as state,
            case
                when f[1] <> 'JOB_FINISH' then 'other_event'
                when f[11] = '0' or len(hosts) = 0 then 'never_started'
                else 'run'
            end as kind,
            case
                when not regexp_full_match(f[1], '[A-Z_]+') or f[3] is null then 'it is not an LSF event'
                when kind <> 'other_event' and number(f[s]) + number(f[s + 4]) + number(f[s + 31]) is null
                    then 'its fields do not fit a JOB_FINISH record'
            end as problem
        from sized
    """
    return Reading(query, source.chunks())
