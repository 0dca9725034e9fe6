"""From the fields of a Grid Engine record, which the accounting file and qacct share, to the columns of a run."""

from ..base import ReadOptions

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
_SCOPES = f"""case
    when contains(hard, '-scope') or contains(hard, '-masterl') then [
        regexp_replace(hard, '{_MASTER}|{_SLAVE}', '', 'g'),
        regexp_extract(hard, '{_MASTER}', 1),
        regexp_extract(hard, '{_SLAVE}', 1)
    ]
    else [hard]
end"""

# Lower-case units are powers of 1000. INFINITY is no request.
_BYTES = """case
    when upper(value) = 'INFINITY' then null
    when contains('kmgt', value[-1]) then number(value[:-2]) * 1000 ** instr('kmgt', value[-1])
    else positive(bytes(value, 1))
end"""
# A resource map may say which ones it wants, as in 2(V100).
_COUNT = "case when lower(value) = 'true' then 1 else number(split_part(value, '(', 1)) end"


def runs_query(fields: str, options: ReadOptions) -> str:
    """Make runs from a query that gives fields of accounting(5), with `peak_bytes`, `local_times` and `problem`."""
    memory = _first_requested("request", _MEMORY_COMPLEXES, _BYTES)
    gpus = _first_requested("request", _GPU_COMPLEXES, _COUNT)
    return f"""
        with records as (
            select *, case
                when contains(category, '-soft') then regexp_replace(category, '{_SOFT}', '', 'g') else category
            end as hard
            from ({fields})
        ),
        scoped as (select *, {_SCOPES} as requests, contains(lower(hard), 'gpu') or hard ilike '%cuda%' as names_gpus
            from records
        ),
        jobs as (
            select *,
                [{memory} for request in requests] as memory_by_scope,
                case when names_gpus then [{gpus} for request in requests] end as gpus_by_scope
            from scoped
        )
        select position, qname as queue, hostname as host, owner as user, job_name as name, problem, local_times,
            hostname as node_list,
            nullif(project, 'NONE') as project,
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
            {_total("memory_by_scope", options.gridengine_memory_per_slot)} as requested_memory_bytes,
            -- Seven slots of 0.142858 GPUs are one GPU.
            round({_total("gpus_by_scope", options.gridengine_gpus_per_slot)}, 2) as gpus,
            case when gpus > 0 then {_first_requested("hard", _GPU_MODEL_COMPLEXES, "value")} end as gpu_model,
            {_first_requested("hard", ("h_rt", "s_rt"), "seconds(value)")} as requested_seconds,
            case
                when failed in (24, 25) then 'REQUEUED'
                when failed in (37, 44) then 'TIMEOUT'  -- 44 and 46 are Univa's.
                when failed = 46 then 'OUT_OF_MEMORY'
                when failed = 100 then 'CANCELLED'
                when failed <> 0 or exit_status <> 0 then 'FAILED'
                else 'COMPLETED'
            end as state,
            case when exit_status > 0 or (exit_status = 0 and failed = 0) then exit_status end as exit_code,
            case when gpus <> floor(gpus) and slots > 1 and not {options.gridengine_gpus_per_slot}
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


def _first_requested(request: str, names: tuple[str, ...], parsed_value: str) -> str:
    """The value of the first of these complexes that the request has, in any letter case."""
    values = []
    for name in names:
        value = f"regexp_extract({request}, '(?i)(?:^|[ ,]){name}=([^ ,]+)', 1)"
        is_named = f"contains(lower({request}), '{name}=')"
        values.append(f"case when {is_named} then nullif(nullif({value}, ''), 'INFINITY') end")
    return f"[{parsed_value} for value in [coalesce({', '.join(values)})]][1]"


def _total(by_scope: str, per_slot: bool) -> str:
    """`by_scope` lists the amounts of the global, the master and the slave scope."""
    first_task = f"coalesce({by_scope}[2], {by_scope}[1])"
    other_task = f"{by_scope}[3]"
    if per_slot:
        other_task = f"coalesce({by_scope}[3], {by_scope}[1])"
    return f"coalesce({first_task}, 0) + (slots - 1) * coalesce({other_task}, 0)"
