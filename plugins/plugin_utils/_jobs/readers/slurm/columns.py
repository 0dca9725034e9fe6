"""What sacct's columns mean. DuckDB ignores the case of names, so the queries spell them as sacct does."""

from collections.abc import Iterable, Sequence

from ...database import quoted
from ...schema import UNKNOWN_PEAK
from ..base import Piece, Reading, StepLines, named_fields

USED_COLUMNS = """
    JobID Cluster JobName User Account Partition State Submit Eligible Start End Elapsed NNodes NCPUS NTasks NodeList
    ReqMem AllocTRES Timelimit TimelimitRaw TotalCPU MaxRSS TRESUsageInTot
""".lower().split()
_NO_TIME = "('', 'Unknown', 'None', '0')"
_NOT_ENDED = "('PENDING', 'RUNNING', 'SUSPENDED', 'CONFIGURING', 'COMPLETING', 'STOPPED', 'SIGNALING', 'STAGE_OUT')"
# Some versions leak their per-CPU flag, 2^31 MiB, into the number.
_PER_CPU_FLAG = 2**51


def sacct_reading(columns: Sequence[str], timezone: str, pieces: Iterable[Piece]) -> Reading:
    """Read separated lines that have these columns, named in lower case. A column that they lack is null."""
    zone = quoted(timezone)
    # sacct may shorten a count to 1K, which `bytes` reads.
    rows = f"""
        select *, instant(Start, {zone}) as started,
            coalesce(number(NNodes), bytes(NNodes, 1), number({_tres("AllocTRES", "node")})) as nodes,
            coalesce(number(NCPUS), bytes(coalesce(NCPUS, {_tres("AllocTRES", "cpu")}), 1)) as cores,
            coalesce(positive(seconds(TotalCPU)), seconds({_tres("TRESUsageInTot", "cpu")})) as cpu_seconds
        from ({named_fields(columns, USED_COLUMNS)})
    """
    # A step's id has a dot, as in 12.batch.
    fields_before_id = rf"(?:[^\x1f]*\x1f){{{columns.index('jobid')}}}"
    is_step = rf"contains(text, '.') and regexp_matches(text, '^{fields_before_id}[^\x1f.]*\.')"
    return Reading(_jobs_query(rows, zone), pieces, StepLines(is_step, _steps_query(rows)))


def _tres(column: str, name: str) -> str:
    """One value from a list such as cpu=8,mem=24000M,gres/gpu=2."""
    return f"regexp_extract({column}, '(?:^|,){name}=([^,]*)', 1)"


def _jobs_query(rows: str, zone: str) -> str:
    return f"""
        with parsed as (
            select *,
                instant(Submit, {zone}) as submitted,
                instant("End", {zone}) as ended,
                seconds(Elapsed) as run_seconds,  -- It leaves out suspension.
                -- State may read CANCELLED by 1000.
                upper(case when contains(State, ' ') then split_part(State, ' ', 1) else State end) as bare_state,
                -- Up to 20.11, ReqMem ends in c if it is for each CPU, and in n if it is for each node.
                coalesce(bytes(ReqMem, 1048576), bytes(rtrim(ReqMem, 'cn?'), 1048576)) as asked_bytes,
                bytes({_tres("AllocTRES", "mem")}, 1048576) as allocated_bytes
            from ({rows})
        )
        select position, Cluster as cluster, JobID as id, JobName as name, User as user, Account as project,
            Partition as queue, bare_state as state, submitted, started, ended, run_seconds, nodes, cores, cpu_seconds,
            is_local_time(Start) as local_times,
            case when Eligible = Submit then submitted else instant(Eligible, {zone}) end as eligible,
            coalesce(number(TimelimitRaw) * 60, seconds(Timelimit)) as requested_seconds,
            -- The count without a type, if there is one, includes those with a type.
            case when contains(AllocTRES, 'gres/gpu') then coalesce(
                number({_tres("AllocTRES", "gres/gpu")}),
                list_sum([number(count) for count in regexp_extract_all(AllocTRES, 'gres/gpu:[^=,]*=([^,]*)', 1)])
            ) end as gpus,
            case
                when asked_bytes >= {_PER_CPU_FLAG}
                    then coalesce(allocated_bytes, (asked_bytes - {_PER_CPU_FLAG}) * cores)
                when asked_bytes = 0 then allocated_bytes  -- Zero asks for all of a node's memory.
                when suffix(ReqMem, 'c') then asked_bytes * cores
                when suffix(ReqMem, 'n') then asked_bytes * coalesce(positive(nodes), 1)
                else coalesce(allocated_bytes, asked_bytes)
            end as requested_memory_bytes,
            case
                when bare_state in {_NOT_ENDED} then 'unfinished'
                when Start in {_NO_TIME} or NodeList = 'None assigned' or cores = 0 then 'never_started'
                -- A job that was cancelled while it waited may have that moment as its Start.
                when run_seconds = 0 and nodes = 0 then 'never_started'
                when run_seconds = 0 and NodeList is null and AllocTRES = '' and bare_state = 'CANCELLED'
                    then 'never_started'
                when "End" in {_NO_TIME} then 'unfinished'
            end as skip_reason,
            case
                when not regexp_full_match(bare_state, '[A-Z_]+') then 'State is not a state'
                when started is null and Start not in {_NO_TIME} then 'Start is not a time'
                when ended is null and "End" not in {_NO_TIME} then 'End is not a time'
                when submitted is null and Submit not in {_NO_TIME} then 'Submit is not a time'
                when run_seconds is null and Elapsed not in ('', 'INVALID') then 'Elapsed is not a duration'
                when nodes is null and skip_reason is null and NNodes <> '' then 'NNodes is not a number'
                when asked_bytes is null and allocated_bytes is null and ReqMem <> '' then 'ReqMem is not a size'
            end as problem
        from parsed
    """


def _steps_query(rows: str) -> str:
    """A step's peak is the memory on one node."""
    return f"""
        with parsed as (select *, bytes(MaxRSS, 1) as largest_task_bytes from ({rows}))
        select position, 'step' as skip_reason, Cluster as cluster, started, cpu_seconds,
            split_part(JobID, '.', 1) as id,
            JobID as step,
            coalesce(
                positive(bytes({_tres("TRESUsageInTot", "mem")}, 1)) / greatest(nodes, 1),
                case
                    when number(NTasks) > 0 then largest_task_bytes * ceil(number(NTasks) / greatest(nodes, 1))
                    -- These have one task on a node.
                    when suffix(JobID, '.batch') or suffix(JobID, '.extern') or cores <= nodes then largest_task_bytes
                    when largest_task_bytes > 0 then {UNKNOWN_PEAK}
                end
            ) as peak_memory_bytes
        from parsed
    """
