"""The accounting logs of PBS Pro, OpenPBS and Torque. A line is `time;type;id;key=value ...`."""

import re

from ..sources import Source
from .base import RECORD_LINES, Reading, ReadOptions, head_lines

# grep puts a file's name before each line when it joins several days.
_RECORD = r"^(?:[^\s;]+:)?\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(?:\.\d+)?;([A-Za-z]);"
# The name that each key has in the query.
_KEYS = {
    "user": "user",
    "account": "account",
    "project": "project",
    "jobname": "jobname",
    "queue": "queue",
    "ctime": "ctime",  # when the job was created
    "etime": "etime",  # when it became eligible, not when it ended
    "start": "start_time",
    "end": "end_time",
    "Exit_status": "exit_status",
    "exec_host": "exec_host",
    "exec_vnode": "exec_vnode",
    "Resource_List.nodes": "asked_nodes",
    "Resource_List.ncpus": "asked_ncpus",
    "Resource_List.ngpus": "asked_ngpus",
    "Resource_List.gpus": "asked_gpus",
    "Resource_List.mem": "asked_mem",
    "Resource_List.pmem": "asked_pmem",  # for each process
    "Resource_List.walltime": "asked_walltime",
    "resources_used.cput": "used_cput",
    "resources_used.walltime": "used_walltime",
    "resources_used.mem": "used_mem",
}


def _named_values() -> str:
    """The value of each key in `message`, without its quotes. An absent key gives null, and an empty value ''."""
    columns = []
    for key, name in _KEYS.items():
        value = f"""regexp_extract(message, ' {re.escape(key)}=("[^"]*"|[^ ]*)', 1)"""
        columns.append(f"""case when contains(message, ' {key}=') then replace({value}, '"', '') end as {name}""")
    return ", ".join(columns)


def _size(text: str) -> str:
    """PBS writes 8gb, 12.27M, or words of eight bytes such as 4mw."""
    return f"bytes(rtrim(upper({text}), 'BW'), 1) * case when suffix(lower({text}), 'w') then 8 else 1 end"


def _sum_over_vnodes(resource: str, parsed_amount: str = "number(amount)") -> str:
    """exec_vnode reads (a:ncpus=4:mem=1kb)+(b:ncpus=2)."""
    amounts = f"regexp_extract_all(exec_vnode, ':{resource}=([^:+)]+)', 1)"
    return f"list_sum([{parsed_amount} for amount in {amounts}])"


def _sum_over_asked_nodes(resource: str, default: int) -> str:
    """Torque's request reads 2:ppn=8+bigmem:ppn=4, where a part starts with a count or a host's name."""
    node_count = "coalesce(number(split_part(part, ':', 1)), 1)"
    amount_per_node = f"coalesce(number(regexp_extract(part, '{resource}=([0-9]+)', 1)), {default})"
    return f"list_sum([{node_count} * {amount_per_node} for part in string_split(asked_nodes, '+')])"


# exec_host lists cores as a/0+a/1, as a/0-3,8 or as a/0*8.
_EXEC_HOST_CORES = """list_sum([
    case
        when contains(slots, '*') then number(split_part(slots, '*', 2))
        else list_sum([
            coalesce(number(split_part(span, '-', 2)) - number(split_part(span, '-', 1)) + 1, 1)
            for span in string_split(slots, ',')
        ])
    end
    for slots in [split_part(entry, '/', 2) for entry in string_split(exec_host, '+')]
])"""
_EXEC_HOST_NODES = "len(list_distinct([split_part(entry, '/', 1) for entry in string_split(exec_host, '+')]))"

# A record of type E is a job's end, and one of type R is the end of a run that will be repeated.
_QUERY = f"""
    with typed as (select *, regexp_extract(text, '{_RECORD}', 1) as type from {RECORD_LINES}),
    messages as (
        select position, type,
            split_part(text, ';', 3) as job_id,  -- such as 12.server or 12[3].server
            case when type in ('E', 'R') then replace(text, ';', ' ') end as message
        from typed
    ),
    named as (select position, type, job_id, {_named_values()} from messages),
    sized as (
        select *, case
            when contains(exec_vnode, ':ncpus=') then {_sum_over_vnodes("ncpus")}
            when exec_host <> '' then {_EXEC_HOST_CORES}
            when asked_nodes <> '' then {_sum_over_asked_nodes("ppn", 1)}
            else number(asked_ncpus)  -- It comes last, since it is unreliable on Torque.
        end as cores
        from named
    )
    select position, jobname as name, user, queue, cores,
        split_part(job_id, '.', 1) as id,
        split_part(job_id, '.', 2) as cluster,
        coalesce(account, nullif(project, '_pbs_project_default')) as project,
        number(ctime) as submitted,
        number(etime) as eligible,
        number(start_time) as started,
        number(end_time) as ended,
        without_suspension(ended - started, seconds(used_walltime)) as run_seconds,
        case when exec_host <> '' then {_EXEC_HOST_NODES} else {_sum_over_asked_nodes("nodes", 1)} end as nodes,
        case
            when contains(exec_vnode, ':ngpus=') then {_sum_over_vnodes("ngpus")}
            when contains(asked_nodes, 'gpus=') then {_sum_over_asked_nodes("gpus", 0)}
            else number(coalesce(asked_ngpus, asked_gpus))
        end as gpus,
        coalesce(
            {_size("asked_mem")},
            {_size("asked_pmem")} * cores,
            {_sum_over_vnodes("mem", _size("amount"))}
        ) as requested_memory_bytes,
        seconds(asked_walltime) as requested_seconds,
        seconds(used_cput) as cpu_seconds,
        {_size("used_mem")} as peak_memory_bytes,
        case
            when type = 'R' then 'REQUEUED'
            when exit_status = '0' then 'COMPLETED'
            when exit_status = '-29' or run_seconds > requested_seconds then 'TIMEOUT'  -- -29 is the walltime limit.
            when exit_status = '271' then 'CANCELLED'  -- 256 plus SIGTERM, which qdel sends
            when exit_status <> '' then 'FAILED'
        end as state,
        case
            when type not in ('E', 'R') then 'other_event'
            when contains(job_id, '[]') then 'step'  -- An array's parent has a record of its own.
            when start_time is null or start_time = '0' or exec_host = '' or cores = 0 then 'never_started'
        end as skip_reason,
        case
            when type = '' then 'it does not start with a time, a record type and an id'
            when type = 'E' and end_time is null then 'it is an end record with no end time'
        end as problem
    from sized
"""


def recognises(head: str) -> bool:
    """Look for a line that starts with a time and a record type."""
    return any(re.match(_RECORD, line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a run from each E or R record."""
    return Reading(_QUERY, source.chunks())
