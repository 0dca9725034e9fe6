"""Grid Engine's accounting file, colon-separated or as JSON lines."""

import re

from ..sources import Source
from .base import RECORD_LINES, Reading, ReadOptions, head_lines

_COLON_ROW = re.compile(r":\d+:[^:]*:-?\d+:(?:\d{9,16}|0):(?:\d{9,16}|0):(?:\d{9,16}|0):\d+:-?\d+:")
# In order of preference: sites use different names for the memory that a job reserves.
_MEMORY_REQUESTS = ("h_vmem", "m_mem_free", "mem_free", "h_rss", "s_vmem", "virtual_free")


def _starts_at(shift: str) -> str:
    """Whether the job number, priority and times are in place once colons in the name have shifted them."""
    figures = " + ".join(f"try_cast(f[{field} + {shift}] as bigint)::double" for field in (6, 8, 9, 10, 11, 12, 13))
    return f"({figures} is not null and number(f[7 + {shift}]) is null)"


_IS_TASK_ID = r"(f[i] = 'NONE' or (regexp_full_match(f[i], '\d+\.\S+') and number(f[i]) is null))"
_COLON_FIELDS = f"""
    with split as (select position, string_split(text, ':') as f from {RECORD_LINES} where strlen(text) > 1),
    shifted as (
        select *, case when {_starts_at("0")} then 0
            else coalesce(list_filter(range(1, least(len(f) - 42, 100)), lambda k: {_starts_at("k")})[1], 0) end as k
        from split
    ),
    -- The category may hold colons too, so the task id after it is found by its form.
    anchored as (
        select *, case when f[42 + k] = 'NONE' then 42 + k
            else list_filter(range(42 + k, least(len(f), 142 + k)), lambda i: {_IS_TASK_ID})[1] end as t
        from shifted
    )
    select position, f[1] as queue, f[2] as host, f[4] as user,
        case when k = 0 then f[5] else array_to_string(f[5:5 + k], ':') end as name,
        f[6 + k] as job, f[36 + k] as task, f[32 + k] as project, f[34 + k] as environment, f[t] as step,
        case when t = 42 + k then f[40 + k] else array_to_string(f[40 + k:t - 2], ':') end as category,
        number(f[9 + k]) as submit, number(f[10 + k]) as start, number(f[11 + k]) as finish,
        number(f[12 + k]) as failed, number(f[13 + k]) as status, number(f[35 + k]) as slots,
        number(f[37 + k]) as cpu, number(f[t + 1]) as peak,
        case when f[t + 1] is null then 'it lacks some of the 43 fields of an accounting record' end as problem
    from anchored
"""
_USAGE = '{"cpu": "DOUBLE", "maxrss": "DOUBLE", "maxvmem": "DOUBLE"}'
_JSON_FIELDS = f"""
    select position, r.qname as queue, r.hostname as host, r.owner as user, r.job_name as name, r.job_number as job,
        r.task_number as task, r.project, r.granted_pe as environment, r.category,
        coalesce(r.pe_taskid, r.pe_task_id, 'NONE') as step,
        r.submission_time as submit, r.start_time as start, r.end_time as finish,
        r.failed, r.exit_status as status, r.slots, coalesce(r.usage.eusage.cpu, r.usage.usage.cpu) as cpu,
        coalesce(
            positive(r.usage.eusage.maxrss), positive(r.usage.usage.maxrss),
            r.usage.eusage.maxvmem, r.usage.usage.maxvmem
        ) as peak,
        case when r is null then 'it is not a line of valid JSON' end as problem
    from (
        select position, case when json_valid(text) then from_json(text, '{{
            "qname": "VARCHAR", "hostname": "VARCHAR", "owner": "VARCHAR", "job_name": "VARCHAR",
            "job_number": "VARCHAR", "task_number": "VARCHAR", "project": "VARCHAR", "granted_pe": "VARCHAR",
            "category": "VARCHAR", "pe_taskid": "VARCHAR", "pe_task_id": "VARCHAR", "submission_time": "DOUBLE",
            "start_time": "DOUBLE", "end_time": "DOUBLE", "failed": "DOUBLE", "exit_status": "DOUBLE",
            "slots": "DOUBLE", "usage": {{"usage": {_USAGE}, "eusage": {_USAGE}}}
        }}') end as r
        from {RECORD_LINES}
    )
"""


def recognises(head: str) -> bool:
    return _is_json(head) or any(line.count(":") >= 42 and _COLON_ROW.search(line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    def request(names: str) -> str:
        return f"nullif(regexp_extract(category, '[ ,](?:{names})=([^ ,]+)', 1), '')"

    memory = ", ".join(f"case when contains(category, '{name}=') then {request(name)} end" for name in _MEMORY_REQUESTS)
    query = f"""
        select position, queue, host, user, name, nullif(project, 'NONE') as project, nullif(step, 'NONE') as step,
            case when number(task) > 0 then job || '.' || task else job end as id,
            epoch_seconds(submit) as submitted, epoch_seconds(start) as started, epoch_seconds(finish) as ended,
            slots as cores, cpu as cpu_seconds, peak as peak_memory_bytes,
            -- The file does not say over how many hosts a parallel job ran, unless it has a row for each task.
            case when slots = 1 or environment in ('NONE', 'smp') then 1 end as nodes,
            case when contains(category, 'gpu') then number({request("n?gpus?|gpu_card")}) end as gpus,
            seconds({request("h_rt")}) as requested_seconds,
            -- Lower-case units are powers of 1000. INFINITY is no request.
            case
                when upper(memory) = 'INFINITY' then null
                when contains('kmgt', memory[-1]) then number(memory[:-2]) * 1000 ** instr('kmgt', memory[-1])
                else bytes(memory, 1)
            end * {"slots" if options.gridengine_memory_per_slot else 1} as requested_memory_bytes,
            case
                when failed in (24, 25) then 'REQUEUED' when failed = 37 then 'TIMEOUT'
                when failed = 100 then 'CANCELLED' when failed <> 0 or status <> 0 then 'FAILED' else 'COMPLETED'
            end as state,
            case
                when step <> 'NONE' then 'step' when start = 0 or slots = 0 then 'never_started'
                when finish = 0 then 'unfinished' else 'run'
            end as kind,
            problem
        from (select *, coalesce({memory}) as memory from ({_JSON_FIELDS if _is_json(head) else _COLON_FIELDS}))
    """
    return Reading(query, source.chunks())


def _is_json(head: str) -> bool:
    return any(line.startswith("{") and '"job_number"' in line and '"qname"' in line for _, line in head_lines(head))
