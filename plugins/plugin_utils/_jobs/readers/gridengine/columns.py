"""From the fields of a Grid Engine record, which the accounting file and qacct share, to the columns of a run."""

from ...database import quoted
from ..base import UNKNOWN_MEMORY_UNIT, ReadOptions

# In order of preference: sites use different names for the memory that a job reserves. Those that ask with h_data
# set h_vmem to the whole job's limit.
_MEMORY_COMPLEXES = (
    *("h_data", "h_vmem", "m_mem_free", "mem_free", "h_rss", "s_vmem", "virtual_free"),
    *("s_data", "s_rss", "mem_req", "ram_free", "rmem", "mem", "memory"),
)
# In order of preference: where gpu is only true or false, cuda has the count.
_GPU_COMPLEXES = ("cuda", "gpus", "ngpus", "gpu", "ngpu", "num_gpus", "num_gpu", "gpu_card")
_GPU_MODEL_COMPLEXES = ("gpu_type", "gpu_model", "gputype", "gpu_name")

# Requests stand only in the category, such as -l h_vmem=2G,h_rt=3600 -pe smp 8. A soft one reserves nothing. Those
# after -scope master or -masterl are for the first task alone, and those after -scope slave are for each other.
_SOFT = "-soft(?: -q [^ ]+)?(?: -l [^ ]+)+"
_MASTER = "(?:-scope master(?: -hard)?(?: -q [^ ]+)? -l|-masterl) ([^ ]+)"
_SLAVE = "-scope slave(?: -hard)?(?: -q [^ ]+)? -l ([^ ]+)"
_SCOPES = f"""
    contains(hard, '-scope') or contains(hard, '-masterl') as has_scopes,
    case when has_scopes then regexp_replace(hard, '{_MASTER}|{_SLAVE}', '', 'g') else hard end as global_request,
    case when has_scopes then [regexp_extract(hard, '{_MASTER}', 1), regexp_extract(hard, '{_SLAVE}', 1)] end
        as task_requests
"""

# Lower-case units are powers of 1000.
_BYTES = """case
    when contains('kmgt', {text}[-1]) then number({text}[:-2]) * 1000 ** instr('kmgt', {text}[-1])
    else bytes({text}, 1)
end"""
# A resource map may say which ones it wants, as in 2(V100).
_COUNT = "case when lower({text}) = 'true' then 1 else number(split_part({text}, '(', 1)) end"


def runs_query(fields: str, options: ReadOptions) -> str:
    """Make runs from a query that gives fields of accounting(5), with `peak_bytes`, `local_times` and `problem`."""
    return f"""
        with records as (
            select *, case
                when contains(category, '-soft') then regexp_replace(category, '{_SOFT}', '', 'g') else category
            end as hard,
            ' ' || lower(replace(category, ',', ' ')) as names
            from ({fields})
        ),
        scoped as (select *, {_SCOPES} from records),
        requested as (
            select *,
                {_in_each_scope("memory", _MEMORY_COMPLEXES)},
                {_in_each_scope("gpu", _GPU_COMPLEXES, "contains(names, 'gpu') or contains(names, 'cuda')")},
                case when contains(names, 'gpu') then {_first_requested("hard", _GPU_MODEL_COMPLEXES)} end as gpu_type,
                {_first_requested("hard", ("h_rt", "s_rt"))} as time_limit
            from scoped
        ),
        jobs as (
            select *,
                {_amounts("memory", _BYTES)},
                {_amounts("gpu", _COUNT)}
            from requested
        )
        select position, qname as queue, hostname as host, owner as user, job_name as name, problem, local_times,
            hostname as node_list,
            first_named([project, account, user_group], ['NONE', 'sge', 'UNKNOWN']) as project,
            nullif(pe_taskid, 'NONE') as step,
            case when number(task_number) > 0 then job_number || '.' || task_number else job_number end as id,
            epoch_seconds(submission_time) as submitted,
            epoch_seconds(start_time) as started,
            epoch_seconds(end_time) as ended,
            without_suspension(ended - started, wallclock) as run_seconds,
            slots as cores,
            cpu as cpu_seconds,
            peak_bytes as peak_memory_bytes,
            -- The file does not say over how many hosts a parallel job ran, unless it has a row for each task.
            case when slots = 1 or granted_pe in ('NONE', 'smp') then 1 end as nodes,
            {_total("memory", options.gridengine_memory_per_slot)} as requested_memory_bytes,
            -- Seven slots of 0.142858 GPUs are one GPU.
            round({_total("gpu", options.gridengine_gpus_per_slot)}, 2) as gpus,
            case when gpus > 0 then gpu_type end as gpu_model,
            seconds(time_limit) as requested_seconds,
            case
                when failed in (24, 25) then 'REQUEUED'
                when failed in (37, 44) then 'TIMEOUT'  -- 44 and 46 are Univa's.
                when failed = 46 then 'OUT_OF_MEMORY'
                when failed = 100 then 'CANCELLED'
                when failed <> 0 or exit_status <> 0 then 'FAILED'
                else 'COMPLETED'
            end as state,
            case when exit_status > 0 or (exit_status = 0 and failed = 0) then exit_status end as exit_code,
            case
                when global_memory_text <> '' and global_memory is null then {quoted(UNKNOWN_MEMORY_UNIT)}
                when gpus <> floor(gpus) and slots > 1 and not {options.gridengine_gpus_per_slot}
                    then 'a job of several slots asks for a part of a GPU, which is taken to be for the whole job. '
                        || 'If it is for each slot, set gridengine_gpus_per_slot'
            end as doubt,
            case
                when pe_taskid <> 'NONE' then 'step'
                when start_time = 0 or slots = 0 then 'never_started'
                when end_time = 0 then 'unfinished'
            end as skip_reason
        from jobs
    """


def _first_requested(request: str, names: tuple[str, ...]) -> str:
    """Make SQL for the first of these complexes in the request, in any letter case. INFINITY is no request."""
    values = []
    for name in names:
        value = f"nullif(regexp_extract({request}, '(?i)(?:^|[ ,]){name}=([^ ,]+)', 1), '')"
        values.append(f"case when contains(names, ' {name}=') and not contains(names, ' {name}=inf') then {value} end")
    return f"coalesce({', '.join(values)})"


def _in_each_scope(resource: str, names: tuple[str, ...], may_be_named: str = "true") -> str:
    """Make two columns: the text of the global scope, and a list of those of the master and the slave."""
    return f"""
        case when {may_be_named} then {_first_requested("global_request", names)} end as global_{resource}_text,
        case when has_scopes then [{_first_requested("request", names)} for request in task_requests] end
            as task_{resource}_texts
    """


def _amounts(resource: str, parser: str) -> str:
    return f"""
        {parser.format(text=f"global_{resource}_text")} as global_{resource},
        [{parser.format(text="text")} for text in task_{resource}_texts] as task_{resource}
    """


def _total(resource: str, per_slot: bool) -> str:
    first_task = f"coalesce(task_{resource}[1], global_{resource}, 0)"
    other_task = f"coalesce(task_{resource}[2], 0)"
    if per_slot:
        other_task = f"coalesce(task_{resource}[2], global_{resource}, 0)"
    return f"{first_task} + (slots - 1) * {other_task}"
