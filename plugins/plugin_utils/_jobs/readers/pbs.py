"""The accounting logs of PBS Pro, OpenPBS and Torque."""

import re

from ..sources import Source
from .base import RECORD_LINES, Reading, ReadOptions, head_lines

# grep puts a file's name before each line when it joins several days.
_RECORD = r"^(?:[^\s;]+:)?\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(?:\.\d+)?;([A-Za-z]);"
_KEYS = {
    "user": "user",
    "account": "account",
    "project": "project",
    "name": "jobname",
    "queue": "queue",
    "ctime": "ctime",
    "etime": "etime",
    "start": "start",
    "finish": "end",
    "status": "Exit_status",
    "hosts": "exec_host",
    "vnodes": "exec_vnode",
    "node_request": "Resource_List.nodes",
    "ncpus": "Resource_List.ncpus",
    "ngpus": "Resource_List.ngpus",
    "gpu_request": "Resource_List.gpus",
    "mem": "Resource_List.mem",
    "pmem": "Resource_List.pmem",
    "walltime": "Resource_List.walltime",
    "cput": "resources_used.cput",
    "used_walltime": "resources_used.walltime",
    "used_mem": "resources_used.mem",
}


def _size(text: str) -> str:
    """PBS writes 8gb, 12.27M, or words of eight bytes such as 4mw."""
    return f"bytes(rtrim(upper({text}), 'BW'), 1) * case when suffix(lower({text}), 'w') then 8 else 1 end"


def _vnode_sum(resource: str, parse: str = "number(each)") -> str:
    return f"list_sum([{parse} for each in regexp_extract_all(vnodes, ':{resource}=([^:+)]+)', 1)])"


def _request_sum(resource: str, default: int) -> str:
    """Over Torque's 2:ppn=8+bigmem:ppn=4, where a part starts with a count or a host's name."""
    return f"""list_sum([
        coalesce(number(split_part(part, ':', 1)), 1)
            * coalesce(number(regexp_extract(part, '{resource}=([0-9]+)', 1)), {default})
        for part in string_split(node_request, '+')
    ])"""


# exec_host lists cores as a/0+a/1, as a/0-3,8 or as a/0*8.
_HOST_CORES = """list_sum([
    case
        when contains(slots, '*') then number(split_part(slots, '*', 2))
        else list_sum([
            coalesce(number(split_part(span, '-', 2)) - number(split_part(span, '-', 1)) + 1, 1)
            for span in string_split(slots, ',')
        ])
    end
    for slots in [split_part(entry, '/', 2) for entry in string_split(hosts, '+')]
])"""
_VALUES = ", ".join(
    f"""case when contains(message, ' {key}=')
        then replace(regexp_extract(message, ' {re.escape(key)}=("[^"]*"|[^ ]*)', 1), '"', '') end as {name}"""
    for name, key in _KEYS.items()
)
_QUERY = rf"""
    with typed as (select *, regexp_extract(text, '{_RECORD}', 1) as type from {RECORD_LINES}),
    messages as (
        select position, type, split_part(text, ';', 3) as job,
            case when type in ('E', 'R') then replace(text, ';', ' ') end as message
        from typed
    ),
    named as (select position, type, job, {_VALUES} from messages),
    sized as (
        select *, case
            when contains(vnodes, ':ncpus=') then {_vnode_sum("ncpus")}
            when hosts <> '' then {_HOST_CORES}
            when node_request <> '' then {_request_sum("ppn", 1)}
            else number(ncpus)
        end as cores
        from named
    )
    select position, name, user, queue, cores, split_part(job, '.', 1) as id, split_part(job, '.', 2) as cluster,
        coalesce(account, nullif(project, '_pbs_project_default')) as project,
        number(ctime) as submitted, number(etime) as eligible, number(start) as started, number(finish) as ended,
        without_suspension(ended - started, seconds(used_walltime)) as run_seconds,
        case
            when hosts <> '' then len(list_distinct([split_part(entry, '/', 1) for entry in string_split(hosts, '+')]))
            else {_request_sum("nodes", 1)}
        end as nodes,
        case
            when contains(vnodes, ':ngpus=') then {_vnode_sum("ngpus")}
            when contains(node_request, 'gpus=')
                then {_request_sum("gpus", 0)}
            else number(coalesce(ngpus, gpu_request))
        end as gpus,
        coalesce({_size("mem")}, {_size("pmem")} * cores, {_vnode_sum("mem", _size("each"))}) as requested_memory_bytes,
        seconds(walltime) as requested_seconds, seconds(cput) as cpu_seconds, {_size("used_mem")} as peak_memory_bytes,
        case
            when type = 'R' then 'REQUEUED' when status = '0' then 'COMPLETED'
            when status = '-29' or run_seconds > requested_seconds then 'TIMEOUT'
            when status = '271' then 'CANCELLED' when status <> '' then 'FAILED'
        end as state,
        case
            when type not in ('E', 'R') then 'other_event'
            when contains(job, '[]') then 'step'  -- An array's parent has a record of its own.
            when start is null or start = '0' or hosts = '' or cores = 0 then 'never_started'
            else 'run'
        end as kind,
        case
            when type = '' then 'it does not start with a time, a record type and an id'
            when type = 'E' and finish is null then 'it is an end record with no end time'
        end as problem
    from sized
"""


def recognises(head: str) -> bool:
    return any(re.match(_RECORD, line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    return Reading(_QUERY, source.chunks())
