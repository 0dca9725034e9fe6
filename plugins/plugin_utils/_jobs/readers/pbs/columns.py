"""From the attributes of a PBS or Torque job, which accounting logs and qstat share, to the columns of a run."""

from ...database import quoted
from ..base import UNKNOWN_MEMORY_UNIT

# The name that each attribute has in the query.
ATTRIBUTES = {
    "user": "user",
    "account": "account",
    "project": "project",
    "group": "user_group",
    "jobname": "jobname",
    "queue": "queue",
    "ctime": "ctime",  # when the job was created
    "etime": "etime",  # when it became eligible, not when it ended
    "start": "start_time",
    "end": "end_time",
    "Exit_status": "exit_status",
    "exec_host": "exec_host",
    "exec_vnode": "exec_vnode",
    "exec_gpus": "exec_gpus",
    "Resource_List.select": "asked_select",
    "Resource_List.nodes": "asked_nodes",
    "Resource_List.nodect": "asked_nodect",
    "Resource_List.ncpus": "asked_ncpus",
    "Resource_List.procs": "asked_procs",
    "Resource_List.ngpus": "asked_ngpus",
    "Resource_List.gpus": "asked_gpus",
    "Resource_List.gpu": "asked_gpu",
    "Resource_List.gpu_type": "asked_gpu_type",
    "Resource_List.gpu_model": "asked_gpu_model",
    "Resource_List.mem": "asked_mem",
    "Resource_List.pmem": "asked_pmem",  # for each process
    "Resource_List.vmem": "asked_vmem",
    "Resource_List.pvmem": "asked_pvmem",  # for each process
    "Resource_List.qos": "asked_qos",
    "Resource_List.walltime": "asked_walltime",
    "resources_used.cput": "used_cput",
    "resources_used.walltime": "used_walltime",
    "resources_used.mem": "used_mem",
}
_GPU_NAMES = "n?gpus?"


def _size(text: str) -> str:
    """Make SQL for a size in bytes. PBS writes 8gb, 12.27M, or words of eight bytes such as 4mw."""
    return f"positive(bytes(rtrim(upper({text}), 'BW'), 1)) * case when {text} ilike '%w' then 8 else 1 end"


def _sum_over_vnodes(resource: str, parsed_amount: str = "number(amount)") -> str:
    """Make SQL for a resource's total in exec_vnode, which reads (a:ncpus=4:mem=1kb)+(b:ncpus=2)."""
    amounts = f"regexp_extract_all(exec_vnode, ':{resource}=([^:+)]+)', 1)"
    return f"list_sum([{parsed_amount} for amount in {amounts}])"


def _sum_over_chunks(request: str, resource: str, parsed_amount: str = "number(amount)") -> str:
    """Make SQL for a resource's total in a request.

    A select statement reads 2:ncpus=8:mem=4gb+ncpus=1, and Torque's nodes read 2:ppn=8+bigmem:ppn=4.
    """
    count = "coalesce(number(split_part(chunk, ':', 1)), 1)"
    amount = f"regexp_extract(chunk, '(?:^|:)(?:{resource})=([^:#]+)', 1)"
    per_chunk = f"[{parsed_amount} for amount in [{amount}]][1]"
    return f"list_sum([{count} * {per_chunk} for chunk in string_split({request}, '+')])"


def _slot_count(entries: str) -> str:
    """Make SQL that counts the cores in exec_host or the GPUs in exec_gpus, written as a/0+a/1, a/0-3,8 or a/0*8."""
    return f"""list_sum([
        case
            when contains(slots, '*') then number(split_part(slots, '*', 2))
            else list_sum([
                coalesce(number(split_part(span, '-', 2)) - number(split_part(span, '-', 1)) + 1, 1)
                for span in string_split(slots, ',')
            ])
        end
        for slots in [split_part(entry, '/', 2) for entry in {entries}]
    ])"""


_ONE_IF_ABSENT = "coalesce(number(amount), 1)"

# What the job got comes before what it asked for. Torque's ncpus is unreliable, so it comes late.
_CORES = f"""case
    when contains(exec_vnode, ':ncpus=') then {_sum_over_vnodes("ncpus")}
    when exec_host <> '' then {_slot_count("string_split(exec_host, '+')")}
    when asked_select <> '' then {_sum_over_chunks("asked_select", "ncpus", _ONE_IF_ABSENT)}
    when asked_nodes <> '' then {_sum_over_chunks("asked_nodes", "ppn", _ONE_IF_ABSENT)}
    else number(coalesce(asked_procs, asked_ncpus))
end"""

# A GPU that several tasks share is listed for each of them. Some sites write the whole request into nodect.
_GPUS = f"""case
    when contains(exec_vnode, ':ngpus=') then {_sum_over_vnodes("ngpus")}
    when exec_gpus <> '' then {_slot_count("list_distinct(string_split(exec_gpus, '+'))")}
    else coalesce(
        case when contains(chunks, 'gpu') then {_sum_over_chunks("chunks", _GPU_NAMES)} end,
        number(coalesce(asked_ngpus, asked_gpus, asked_gpu))
    )
end"""

# Virtual memory counts only for a job that asked for no other.
_MEMORY = f"""coalesce(
    {_size("asked_mem")},
    {_size("asked_pmem")} * cores,
    {_sum_over_vnodes("mem", _size("amount"))},
    {_sum_over_chunks("asked_select", "mem", _size("amount"))},
    {_size("asked_vmem")},
    {_size("asked_pvmem")} * cores,
    {_sum_over_chunks("asked_select", "vmem", _size("amount"))}
)"""


def runs_query(attributes: str) -> str:
    """Make runs from a query that gives ATTRIBUTES, an absent one as null, and these columns.

    They are position, job_id, is_requeued, submitted, eligible, started, ended, local_times, skip_reason, problem and
    doubt.
    """
    return f"""
        with sized as (
            select *, {_CORES} as cores,
                coalesce(asked_select, asked_nodes, asked_nodect) as chunks,
                list_sort(list_distinct([
                    split_part(entry, '/', 1) for entry in string_split(nullif(exec_host, ''), '+')
                ])) as hosts,
                try_cast(exit_status as integer) as status
            from ({attributes})
        )
        select position, jobname as name, user, queue, cores, asked_qos as qos, problem,
            submitted, eligible, started, ended, local_times,
            split_part(job_id, '.', 1) as id,  -- The whole is such as 12.server or 12[3].server.
            split_part(job_id, '.', 2) as cluster,
            first_named([account, project, user_group], ['_pbs_project_default', '<null>']) as project,
            coalesce(without_suspension(ended - started, seconds(used_walltime)), seconds(used_walltime))
                as run_seconds,
            coalesce(len(hosts), {_sum_over_chunks("chunks", "nodes", "1")}) as nodes,
            array_to_string(hosts, ',') as node_list,
            {_GPUS} as gpus,
            case when gpus > 0 then coalesce(
                asked_gpu_type, asked_gpu_model, regexp_extract(chunks, 'gpu_?(?:type|model|name)=([^:+]+)', 1)
            ) end as gpu_model,
            {_MEMORY} as requested_memory_bytes,
            case
                when doubt is not null then doubt
                when requested_memory_bytes is null
                    and regexp_matches(concat(asked_mem, asked_pmem, asked_vmem, asked_pvmem), '[1-9]')
                    then {quoted(UNKNOWN_MEMORY_UNIT)}
            end as doubt,
            seconds(asked_walltime) as requested_seconds,
            seconds(used_cput) as cpu_seconds,
            {_size("used_mem")} as peak_memory_bytes,
            case
                when is_requeued then 'REQUEUED'
                when status = 0 then 'COMPLETED'
                when status = -29 or run_seconds > requested_seconds then 'TIMEOUT'  -- -29 is the walltime limit.
                when status = 271 then 'CANCELLED'  -- 256 plus SIGTERM, which qdel sends
                when exit_status <> '' then 'FAILED'
            end as state,
            -- A negative status is PBS's own code for what went wrong.
            case when status > 256 then status - 128 when status >= 0 then status end as exit_code,
            case
                when skip_reason is not null then skip_reason
                when contains(job_id, '[]') then 'step'  -- An array's parent has a record of its own.
                when start_time is null or start_time = '0' or exec_host = '' or cores = 0 then 'never_started'
            end as skip_reason
        from sized
    """
