"""What sacct's columns mean."""

from collections.abc import Sequence

from ..database import quoted
from .base import UNKNOWN_PEAK, named_fields

# Lower-case names, as in sacct's --format.
COLUMNS = (
    *("jobid", "cluster", "jobname", "user", "account", "partition", "state", "submit", "eligible", "start", "end"),
    *("elapsed", "nnodes", "ncpus", "ntasks", "nodelist", "reqmem", "alloctres", "timelimit", "timelimitraw"),
    *("totalcpu", "maxrss", "tresusageintot"),
)
_NO_TIME = "('', 'Unknown', 'None', '0')"
_UNENDED = "('PENDING', 'RUNNING', 'SUSPENDED', 'CONFIGURING', 'COMPLETING', 'STOPPED', 'SIGNALING', 'STAGE_OUT')"
# Some versions leak their per-CPU flag, 2^31 MiB, into the number.
_PER_CPU_FLAG = 2**51


def _tres(column: str, name: str) -> str:
    return f"regexp_extract({column}, '(?:^|,){name}=([^,]*)', 1)"


def sacct_query(columns: Sequence[str], timezone: str) -> str:
    zone = quoted(timezone)
    return f"""
        with named as (select *, contains(jobid, '.') as is_step from ({named_fields(columns, COLUMNS)})),
        parsed as (
            select *,
                instant(start, {zone}) as started,
                number(nnodes) as listed_nodes,
                case when not is_step then instant(submit, {zone}) end as submitted,
                case when not is_step then instant("end", {zone}) end as ended,
                case when not is_step then seconds(elapsed) end as run_seconds,
                case when is_step then null when contains(state, ' ') then upper(split_part(state, ' ', 1))
                    else upper(state) end as outcome,
                case when ncpus is null then number({_tres("alloctres", "cpu")}) else bytes(ncpus, 1) end as cores,
                case when not is_step then coalesce(bytes(reqmem, 1048576), bytes(rtrim(reqmem, 'cn?'), 1048576)) end
                    as asked,
                case when not is_step then bytes({_tres("alloctres", "mem")}, 1048576) end as given,
                positive(seconds(totalcpu)) as cpu
            from named
        ),
        counted as (
            select *, coalesce(listed_nodes, bytes(nnodes, 1), number({_tres("alloctres", "node")})) as nodes
            from parsed
        )
        select position, cluster, jobname as name, user, account as project, partition as queue, outcome as state,
            case when is_step then split_part(jobid, '.', 1) else jobid end as id,
            case when is_step then jobid end as step,
            submitted, started, ended, run_seconds, nodes, cores, is_local_time(start) as local_times,
            case when is_step then null when eligible = submit then submitted else instant(eligible, {zone}) end
                as eligible,
            case
                when is_step then 'step'
                when outcome in {_UNENDED} then 'unfinished'
                when start in {_NO_TIME} or nodelist = 'None assigned' or cores = 0 then 'never_started'
                when run_seconds = 0 and (nodes = 0 or (nodelist is null and alloctres = '' and outcome = 'CANCELLED'))
                    then 'never_started'
                when "end" in {_NO_TIME} then 'unfinished'
                else 'run'
            end as kind,
            case
                when is_step then null
                when not regexp_full_match(outcome, '[A-Z_]+') then 'State is not a state'
                when started is null and start not in {_NO_TIME} then 'Start is not a time'
                when ended is null and "end" not in {_NO_TIME} then 'End is not a time'
                when submitted is null and submit not in {_NO_TIME} then 'Submit is not a time'
                when run_seconds is null and elapsed not in ('', 'INVALID') then 'Elapsed is not a duration'
                when nodes is null and kind = 'run' and nnodes <> '' then 'NNodes is not a number'
                when coalesce(asked, given) is null and reqmem <> '' then 'ReqMem is not a size'
            end as problem,
            case when not is_step and contains(alloctres, 'gres/gpu') then coalesce(
                number({_tres("alloctres", "gres/gpu")}),
                list_sum([number(n) for n in regexp_extract_all(alloctres, 'gres/gpu:[^=,]*=([^,]*)', 1)])
            ) end as gpus,
            case
                when asked >= {_PER_CPU_FLAG} and given is null then (asked - {_PER_CPU_FLAG}) * cores
                when asked >= {_PER_CPU_FLAG} or asked = 0 then given
                when suffix(reqmem, 'c') then asked * cores
                when suffix(reqmem, 'n') then asked * coalesce(positive(nodes), 1)
                else coalesce(given, asked)
            end as requested_memory_bytes,
            coalesce(number(timelimitraw) * 60, seconds(timelimit)) as requested_seconds,
            coalesce(cpu, seconds({_tres("tresusageintot", "cpu")})) as cpu_seconds,
            -- For a step this is the memory on one node. MaxRSS is that of its largest task.
            case when is_step then coalesce(
                positive(bytes({_tres("tresusageintot", "mem")}, 1)) / greatest(nodes, 1),
                case
                    when number(ntasks) > 0 then bytes(maxrss, 1) * ceil(number(ntasks) / greatest(nodes, 1))
                    when suffix(jobid, '.batch') or suffix(jobid, '.extern') or cores <= nodes then bytes(maxrss, 1)
                    when bytes(maxrss, 1) > 0 then {UNKNOWN_PEAK}
                end
            ) end as peak_memory_bytes
        from counted
    """
