"""What sacct's columns mean."""

from collections.abc import Iterable, Sequence

from ..database import quoted
from .base import UNKNOWN_PEAK, Piece, Reading, StepLines, named_fields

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


def sacct_reading(columns: Sequence[str], timezone: str, pieces: Iterable[Piece]) -> Reading:
    dot_in_id = rf"^(?:[^\x1f]*\x1f){{{columns.index('jobid')}}}[^\x1f.]*\."
    sized = f"""
        select *, instant(start, {quoted(timezone)}) as started,
            coalesce(number(nnodes), bytes(nnodes, 1), number({_tres("alloctres", "node")})) as nodes,
            coalesce(number(ncpus), bytes(coalesce(ncpus, {_tres("alloctres", "cpu")}), 1)) as cores,
            coalesce(positive(seconds(totalcpu)), seconds({_tres("tresusageintot", "cpu")})) as cpu_seconds
        from ({named_fields(columns, COLUMNS)})
    """
    steps = StepLines(f"contains(text, '.') and regexp_matches(text, '{dot_in_id}')", _steps(sized))
    return Reading(_jobs(sized, quoted(timezone)), pieces, steps)


def _jobs(rows: str, zone: str) -> str:
    return f"""
        with parsed as (
            select *, instant(submit, {zone}) as submitted, instant("end", {zone}) as ended,
                seconds(elapsed) as run_seconds,
                upper(case when contains(state, ' ') then split_part(state, ' ', 1) else state end) as outcome,
                coalesce(bytes(reqmem, 1048576), bytes(rtrim(reqmem, 'cn?'), 1048576)) as asked,
                bytes({_tres("alloctres", "mem")}, 1048576) as given
            from ({rows})
        )
        select position, cluster, jobid as id, jobname as name, user, account as project, partition as queue,
            outcome as state, submitted, started, ended, run_seconds, nodes, cores, cpu_seconds,
            is_local_time(start) as local_times,
            case when eligible = submit then submitted else instant(eligible, {zone}) end as eligible,
            case
                when outcome in {_UNENDED} then 'unfinished'
                when start in {_NO_TIME} or nodelist = 'None assigned' or cores = 0 then 'never_started'
                when run_seconds = 0 and (nodes = 0 or (nodelist is null and alloctres = '' and outcome = 'CANCELLED'))
                    then 'never_started'
                when "end" in {_NO_TIME} then 'unfinished'
                else 'run'
            end as kind,
            case
                when not regexp_full_match(outcome, '[A-Z_]+') then 'State is not a state'
                when started is null and start not in {_NO_TIME} then 'Start is not a time'
                when ended is null and "end" not in {_NO_TIME} then 'End is not a time'
                when submitted is null and submit not in {_NO_TIME} then 'Submit is not a time'
                when run_seconds is null and elapsed not in ('', 'INVALID') then 'Elapsed is not a duration'
                when nodes is null and kind = 'run' and nnodes <> '' then 'NNodes is not a number'
                when coalesce(asked, given) is null and reqmem <> '' then 'ReqMem is not a size'
            end as problem,
            case when contains(alloctres, 'gres/gpu') then coalesce(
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
            coalesce(number(timelimitraw) * 60, seconds(timelimit)) as requested_seconds
        from parsed
    """


def _steps(rows: str) -> str:
    """A step's peak is the memory on one node. MaxRSS is that of its largest task."""
    return f"""
        select position, 'step' as kind, cluster, split_part(jobid, '.', 1) as id, jobid as step, started, cpu_seconds,
            coalesce(
                positive(bytes({_tres("tresusageintot", "mem")}, 1)) / greatest(nodes, 1),
                case
                    when number(ntasks) > 0 then largest * ceil(number(ntasks) / greatest(nodes, 1))
                    when suffix(jobid, '.batch') or suffix(jobid, '.extern') or cores <= nodes then largest
                    when largest > 0 then {UNKNOWN_PEAK}
                end
            ) as peak_memory_bytes
        from (select *, bytes(maxrss, 1) as largest from ({rows}))
    """
