"""LSF's lsb.acct, of any version. Fields have the names of lsb.acct(5)."""

import re

from ..sources import Source
from .base import RECORD_LINES, Reading, ReadOptions, head_lines

UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}

# `parts` is a line split at its quotes. Between quotes a blank is text, and two quotes in a row are one quote.
_SPLIT_AT_BLANKS = """
    split_fields(array_to_string(list_transform(parts, lambda part, place: case
        when place % 2 = 0 then part
        when part = '' and place > 1 and place < len(parts) then '"'
        else replace(part, ' ', chr(31))
    end), ''))
"""

# Where runTime stands depends on the version, so it is found by the form of the fields around it: srcCluster,
# srcJobId, dstCluster, dstJobId, forwardTime, flow_id, acJobWaitTime, totalProvisionTime, outdir, runTime, subcwd.
_TEXT = '"(?:[^"]|"")*"'
_NUMBER = r"-?\d+"
_RUN_TIME = (
    f' {_TEXT} {_NUMBER} {_TEXT} {_NUMBER} {_NUMBER} (?:{_TEXT}|{_NUMBER}) {_NUMBER} {_NUMBER} {_TEXT} ({_NUMBER}) "'
)

# Two lists of hosts, each after its count, move the later fields along.
_NAMED_FIELDS = f"""
    with quoted as (select *, string_split(text, '"') as parts from {RECORD_LINES}),
    split as (select position, text, {_SPLIT_AT_BLANKS} as fields from quoted),
    past_asked_hosts as (
        select *, case
            when fields[23] like '0_%' then 23  -- Some logs have lost the blank after a numAskedHosts of 0.
            else 24 + try_cast(fields[23] as usmallint)
        end::bigint as numExHosts_at
        from split
    ),
    past_exec_hosts as (
        select *, numExHosts_at + 1 + try_cast(fields[numExHosts_at] as uinteger) as jStatus_at
        from past_asked_hosts
    )
    select position,
        fields[1] as eventType,
        fields[3] as eventTime,  -- the job's end; termTime is only a deadline
        fields[4] as jobId,
        fields[8] as submitTime,
        fields[9] as beginTime,  -- the earliest start that the user allowed
        fields[11] as startTime,
        fields[12] as userName,
        fields[13] as queue,
        fields[14] as resReq,
        fields[numExHosts_at + 1:jStatus_at - 1] as execHosts,  -- one for each slot, or such as 16*host
        fields[jStatus_at] as jStatus,
        fields[jStatus_at + 2] as jobName,
        fields[jStatus_at + 4] as ru_utime,  -- -1 if it was not measured
        fields[jStatus_at + 5] as ru_stime,
        fields[jStatus_at + 24] as projectName,
        fields[jStatus_at + 29] as idx,  -- in a job array
        fields[jStatus_at + 30] as maxRMem,  -- KB
        fields[jStatus_at + 31] as maxRSwap,
        fields[jStatus_at + 32:] as tail,  -- It grows with the version.
        regexp_extract_all(text, '{_RUN_TIME}', 1)[-1] as runTime
    from past_exec_hosts
"""

_MEMORY_REQUEST = r"rusage\[(?:[^\]]*?[:, ])?mem=([0-9.]+)([KMGTkmgt]?)[Bb]?(?:/(job|host|task))?"
_GPU_REQUEST = "ngpus(?:_physical|_excl_p|_shared)?=([0-9.]+)"

_SIZED = f"""
    select *,
        list_sum([
            case when contains(host, '*') then number(split_part(host, '*', 1)) else 1 end for host in execHosts
        ]) as cores,
        len(list_distinct([split_part(host, '*', -1) for host in execHosts])) as nodes,
        -- The tail has the request in force, with the queue's part merged in.
        regexp_extract(
            array_to_string(list_filter([resReq] || tail, lambda field: contains(field, 'mem=')), ' '),
            '{_MEMORY_REQUEST}', ['size', 'unit', 'per']
        ) as memory
    from ({_NAMED_FIELDS})
"""


def recognises(head: str) -> bool:
    """Look for an event's type, version and time."""
    return any(re.match(r'"[A-Z_]+" "[\d.]+" \d+ ', line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each JOB_FINISH event."""
    query = f"""
        select position, userName as user, queue, jobName as name, projectName as project, cores, nodes,
            case when number(idx) > 0 then jobId || '[' || idx || ']' else jobId end as id,
            number(submitTime) as submitted,
            case when number(beginTime) > submitted then number(beginTime) else submitted end as eligible,
            number(startTime) as started,
            number(eventTime) as ended,
            without_suspension(ended - started, number(runTime)) as run_seconds,
            bytes(memory.size || upper(memory.unit), {UNITS[options.lsf_memory_unit]}) * case
                when memory.per = 'task' then cores
                when memory.per = 'host' then nodes
                when memory.per = 'job' then 1
                when {options.lsf_memory_per_slot} then cores
                else 1
            end as requested_memory_bytes,
            number(regexp_extract(resReq, '{_GPU_REQUEST}', 1)) * nodes as gpus,
            greatest(number(ru_utime), 0) + greatest(number(ru_stime), 0) as cpu_seconds,
            number(maxRMem) * 1024 as peak_memory_bytes,
            case when jStatus = '64' then 'COMPLETED' else 'FAILED' end as state,  -- 64 is DONE, and 32 is EXIT.
            case
                when eventType <> 'JOB_FINISH' then 'other_event'
                when startTime = '0' or len(execHosts) = 0 then 'never_started'
            end as skip_reason,
            case
                when not regexp_full_match(eventType, '[A-Z_]+') or eventTime is null then 'it is not an LSF event'
                when eventType = 'JOB_FINISH' and number(jStatus) + number(ru_utime) + number(maxRSwap) is null
                    then 'its fields do not fit a JOB_FINISH record'
            end as problem
        from ({_SIZED})
    """
    return Reading(query, source.chunks())
