"""LSF's lsb.acct, of any version. Fields have the names of lsb.acct(5)."""

import re

from ..database import quoted
from ..sources import Source
from .base import RECORD_LINES, UNKNOWN_MEMORY_UNIT, Reading, ReadOptions, head_lines
from .log_ends import record_chunks

UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}
_RECORD_LIKE = r'^\s*"|" "'
# What a memory request is for, by the option lsf_memory_per_slot.
_MEMORY_SCOPES = {None: "host", True: "task", False: "job"}
# The states of the termination reasons in exitInfo, as bacct's manual numbers them.
_EXIT_REASONS = {
    "TIMEOUT": (5,),
    "OUT_OF_MEMORY": (16, 20),
    "CANCELLED": (8, 9, 14, 15, 23),
    "PREEMPTED": (1,),
    "REQUEUED": (4, 10, 11, 31),
    "DEADLINE": (6,),
    "NODE_FAIL": (19, 22, 26),
}

# `parts` is a line split at its quotes. Between quotes a blank is text, and two quotes in a row are one quote.
_SPLIT_AT_BLANKS = """
    split_fields(array_to_string(list_transform(parts, lambda part, place: case
        when place % 2 = 0 then part
        when part = '' and place > 1 and place < len(parts) then '"'
        else replace(part, ' ', chr(31))
    end), ''))
"""

# Where the later fields stand depends on the version, so they are found by the form of the fields around them.
_TEXT = '"(?:[^"]|"")*"'
_NUMBER = r"-?\d+"
_RUN_FIELDS = (
    f' ({_NUMBER}) {_NUMBER} {_NUMBER} "([^"]*)"'  # runLimit, options3, avgMem, effectiveResReq
    f" {_TEXT} {_NUMBER} {_TEXT} {_NUMBER} {_NUMBER}"  # srcCluster, srcJobId, dstCluster, dstJobId, forwardTime
    f" (?:{_TEXT}|{_NUMBER})(?: {_NUMBER} {_NUMBER})?"  # flow_id; acJobWaitTime and totalProvisionTime, if it has them
    f' {_TEXT} ({_NUMBER}) "'  # outdir, runTime, subcwd
)
# It follows affinity, five figures of energy and speed, and numAllocSlots.
_ALLOC_SLOTS = r'"(?: -?\d+\.\d+){5} \d+ "([^" ]+(?:" "[^" ]+)*)"'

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
        select *, numExHosts_at + 1 + try_cast(fields[numExHosts_at] as uinteger) as jStatus_at,
            case when len(fields) > jStatus_at + 45 then text end as long_text  -- Old versions are spared the search.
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
        fields[numExHosts_at + 1:jStatus_at - 1] as execHosts,  -- one for each task, or such as 16*host
        fields[jStatus_at] as jStatus,
        fields[jStatus_at + 2] as jobName,
        fields[jStatus_at + 4] as ru_utime,  -- -1 if it was not measured
        fields[jStatus_at + 5] as ru_stime,
        fields[jStatus_at + 24] as projectName,
        try_cast(fields[jStatus_at + 25] as integer) as exitStatus,  -- as wait(2) gives it
        fields[jStatus_at + 29] as idx,  -- in a job array
        fields[jStatus_at + 30] as maxRMem,  -- KB
        fields[jStatus_at + 31] as maxRSwap,
        fields[jStatus_at + 35] as sla,  -- the service class
        try_cast(fields[jStatus_at + 38] as integer) as exitInfo,
        fields[jStatus_at + 41] as chargedSAAP,  -- the path of the fair share, such as /physics/ann
        regexp_extract(long_text, '{_RUN_FIELDS}', ['runLimit', 'effectiveResReq', 'runTime']) as run,
        string_split(nullif(regexp_extract(long_text, '{_ALLOC_SLOTS}', 1), ''), '" "') as allocSlots
    from past_exec_hosts
"""

_SHARE_GROUP = """
    case when prefix(chargedSAAP, '/') then nullif(string_split(chargedSAAP, '/')[
        case when suffix(chargedSAAP, '/' || userName) then -2 else -1 end
    ], userName) end
"""

# Each finds an amount, its unit, and what it is for. Of a request in phases, such as mem=(50 20), it finds the first.
_AMOUNT = r"=\(?([0-9.]+)([A-Za-z]*)(?:[\w. ]*\))?(?:/(job|host|task))?"
_MEMORY = r"rusage ?\[(?:[^\]]*?[:, ])?mem" + _AMOUNT
_GPUS = r"rusage ?\[(?:[^\]]*?[:, ])?ngpus(?:_physical|_excl_[pt]|_shared)?" + _AMOUNT
# bsub -gpu gmodel=M becomes a condition such as gpu_model0=='M'.
_GPU_MODEL = r"(?:gpu_model\d*|gmodel) ?==? ?\W?([\w.-]+)"


def _slot_count(hosts: str) -> str:
    counts = f"[case when contains(host, '*') then number(split_part(host, '*', 1)) else 1 end for host in {hosts}]"
    return f"list_sum({counts})"


# The effective request has the queue's part and bsub -gpu merged in. An amount that the user gave with its unit is
# surer, since it does not depend on the site's.
_SIZED = rf"""
    select *,
        {_slot_count("execHosts")} as tasks,
        coalesce({_slot_count("allocSlots")}, tasks) as cores,  -- Affinity and exclusive use hold more than the tasks.
        list_sort(list_distinct([split_part(host, '*', -1) for host in execHosts])) as hosts,
        len(hosts) as nodes,
        case
            when (contains(run.effectiveResReq, 'mem=')) is not true then resReq
            when regexp_matches(resReq, 'mem=[0-9.]+[KMGTkmgt]') and not contains(resReq, '||') then resReq
            else run.effectiveResReq
        end as memory_request,
        case when regexp_matches(run.effectiveResReq, 'ngpus\w*=[0-9]') then run.effectiveResReq else resReq end
            as gpu_request
    from ({_NAMED_FIELDS})
"""


def recognises(head: str) -> bool:
    """Look for an event's type, version and time."""
    return any(re.match(r'"[A-Z_]+" "[\d.]+" \d+ ', line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job from each JOB_FINISH event."""
    memory = _reserved(
        "memory_request", _MEMORY, UNITS[options.lsf_memory_unit], _MEMORY_SCOPES[options.lsf_memory_per_slot]
    )
    states = " ".join(f"when exitInfo in {reasons} then '{state}'" for state, reasons in _EXIT_REASONS.items())
    query = f"""
        select position, userName as user, queue, jobName as name, sla as qos, cores, nodes,
            first_named([projectName, {_SHARE_GROUP}], ['default']) as project,
            case when number(idx) > 0 then jobId || '[' || idx || ']' else jobId end as id,
            number(submitTime) as submitted,
            case when number(beginTime) > submitted then number(beginTime) else submitted end as eligible,
            number(startTime) as started,
            number(eventTime) as ended,
            without_suspension(ended - started, number(run.runTime)) as run_seconds,
            number(run.runLimit) as requested_seconds,
            array_to_string(hosts, ',') as node_list,
            case when contains(memory_request, 'mem=') then {memory} end as requested_memory_bytes,
            case when requested_memory_bytes is null and regexp_matches(memory_request, '{_MEMORY}')
                then {quoted(UNKNOWN_MEMORY_UNIT)}
            end as doubt,
            case when contains(gpu_request, 'ngpus') then {_reserved("gpu_request", _GPUS, 1, "host")} end as gpus,
            case when gpus > 0 then regexp_extract(concat(gpu_request, ' ', resReq), '{_GPU_MODEL}', 1) end
                as gpu_model,
            greatest(number(ru_utime), 0) + greatest(number(ru_stime), 0) as cpu_seconds,
            number(maxRMem) * 1024 as peak_memory_bytes,
            case when jStatus in ('64', '192') then 'COMPLETED' {states} else 'FAILED' end as state,  -- 64 is DONE.
            case
                when exitStatus < 0 or (exitStatus = 0 and state <> 'COMPLETED') then null
                when exitStatus & 127 > 0 then 128 + (exitStatus & 127)
                else exitStatus >> 8
            end as exit_code,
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
    return Reading(query, record_chunks(source, head, _RECORD_LIKE))


def _reserved(request: str, pattern: str, unit: int, default_scope: str) -> str:
    """Make SQL for the job's total of one resource.

    A compound request, such as 1*{...} + 63*{...}, has a term for some tasks.
    """

    def total(text: str, tasks: str, nodes: str) -> str:
        return f"""[
            bytes(found.size || rtrim(upper(found.unit), 'B'), {unit})
            * case coalesce(nullif(found.scope, ''), '{default_scope}')
                when 'task' then {tasks} when 'host' then {nodes} else 1
            end
            for found in [regexp_extract({text}, '{pattern}', ['size', 'unit', 'scope'])]
        ][1]"""

    counted_tasks = rf"list_sum([number(count) for count in regexp_extract_all({request}, '(\d+) ?\* ?\{{', 1)])"
    # The last term may leave out its count, and then has the rest of the tasks.
    term_tasks = f"coalesce(number(split_part(term, '*', 1)), tasks - {counted_tasks})"
    tasks_per_host = r"coalesce(number(regexp_extract(term, 'ptile=(\d+)', 1)), tasks / nodes)"
    term_nodes = f"case when contains(term, 'hosts=1') then 1 else ceil({term_tasks} / {tasks_per_host}) end"
    terms = rf"regexp_extract_all({request}, '(\d+ ?\* ?)?\{{[^}}]*\}}')"
    return rf"""case
        when regexp_matches({request}, '\* ?\{{')
            then list_sum([{total("term", term_tasks, term_nodes)} for term in {terms}])
        else {total(request, "tasks", "nodes")}
    end"""
