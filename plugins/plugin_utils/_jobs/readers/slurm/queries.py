"""What sacct's columns mean. DuckDB ignores the case of names, so the queries spell them as sacct does.

Planning a query takes as long as reading megabytes, so each holds only what the export's columns allow.
"""

from collections.abc import Iterable, Sequence

from ...database import quoted
from ...schema import UNKNOWN_PEAK
from ..base import Piece, Reading, StepLines, named_fields
from .columns import USED_COLUMNS, start_is_guessed

_NO_TIME = "('', 'Unknown', 'None', '0')"
_NOT_ENDED = "('PENDING', 'RUNNING', 'SUSPENDED', 'CONFIGURING', 'COMPLETING', 'STOPPED', 'SIGNALING', 'STAGE_OUT')"
# Some versions leak their per-CPU flag, 2^31 MiB, into the number.
_PER_CPU_FLAG = 2**51
_HOURS_DOUBT = "Elapsed is in hours and minutes, so the time from Start to End is used. Use the file that sacct wrote"
_ELAPSED_DOUBT = "Elapsed and Suspended fall short of the time from Start to End. Elapsed is used; check its unit"
_GRES_DOUBT = (
    "ReqGRES does not say whether its GPUs are for each node, and was taken to be for the whole job. Export AllocGRES"
)
_UNSCHEDULED_DOUBT = (
    "AllocTRES has no memory, so Slurm does not schedule it, and ReqMem may be that of a whole node. "
    "The job is taken to have asked for none"
)


def sacct_reading(columns: Sequence[str], timezone: str, pieces: Iterable[Piece]) -> Reading:
    """Read separated lines that have these columns, named in lower case. A column that they lack is null."""
    queries = _Queries(columns, quoted(timezone))
    # A step's id has a dot, as in 12.batch.
    fields_before_id = rf"(?:[^\x1f]*\x1f){{{columns.index('jobid')}}}"
    is_step = rf"contains(text, '.') and regexp_matches(text, '^{fields_before_id}[^\x1f.]*\.')"
    return Reading(queries.jobs(), pieces, StepLines(is_step, queries.steps()))


def _tres(column: str, name: str) -> str:
    """One value from a list such as cpu=8,mem=24000M,gres/gpu=2."""
    return f"regexp_extract({column}, '(?:^|, ?){name}=([^,]*)', 1)"


def _count(text: str) -> str:
    """sacct may shorten a count to 1K, which `bytes` reads."""
    return f"coalesce(number({text}), bytes({text}, 1))"


class _Queries:
    def __init__(self, columns: Sequence[str], zone: str) -> None:
        self.columns = columns
        self.zone = zone

    def jobs(self) -> str:
        return f"""
            with parsed as (
                select *,
                    -- State may read CANCELLED by 1000.
                    upper(case when contains(State, ' ') then split_part(trim(State), ' ', 1) else State end)
                        as bare_state,
                    stated_end - stated_start - suspended_seconds as unsuspended_seconds,
                    -- A spreadsheet may save 06:30:00 as 6:30, which would be minutes and seconds.
                    Elapsed like '%:%' and Elapsed not like '%:%:%' and unsuspended_seconds > elapsed_seconds + 2
                        and abs(unsuspended_seconds - elapsed_seconds * 60) <= 60 as lost_its_seconds,
                    case when Eligible = Submit then submitted else {self._instant("Eligible")} end as eligible_at,
                    -- Up to 20.11, ReqMem ends in c if it is for each CPU, and in n if it is for each node.
                    {self._first(ReqMem="coalesce(bytes(ReqMem, 1048576), bytes(rtrim(ReqMem, 'cn?'), 1048576))")}
                        as asked_bytes,
                    {self._first(AllocTRES=f"bytes({_tres('AllocTRES', 'mem')}, 1048576)")} as allocated_bytes,
                    -- With CR_Core or CR_CPU, Slurm gives a job that asks for no memory a node's as its request.
                    coalesce(
                        allocated_bytes is null and contains(AllocTRES, 'node=') and suffix(ReqMem, 'c') is not true,
                        false
                    ) as is_memory_unscheduled
                from ({self._rows(with_end=True)})
            )
            select position, Cluster as cluster, JobID as id, JobName as name, User as user,
                coalesce(case when Account not in ('', '(null)') then Account end, "Group") as project,
                Partition as queue, QOS as qos, NodeList as node_list, bare_state as state,
                nodes, cores, cpu_seconds,
                case when lost_its_seconds then unsuspended_seconds else run_seconds end as run_seconds,
                {self._doubt()}::varchar as doubt,
                {self._times()},
                {self._first(TimelimitRaw="number(TimelimitRaw) * 60", Timelimit="seconds(Timelimit)")}
                    as requested_seconds,
                {self._first(ExitCode="slurm_exit_code(ExitCode)")} as exit_code,
                {self._gpus()},
                {self._held("tres_count({}, 'shard')")} as gpu_shards,
                {self._held("tres_count({}, 'mps')")} as gpu_mps,
                {self._held(f"bytes({_tres('{}', 'billing')}, 1)")} as billing,
                {self._energy()} as energy_joules,
                case when not is_memory_unscheduled then {self._memory()} end as requested_memory_bytes,
                case when coalesce(AllocTRES, '') = '' and suffix(ReqMem, 'c') is not true
                    then requested_memory_bytes / greatest(nodes, 1)
                end as unconfirmed_memory_bytes,
                {self._gpu_memory()} as gpu_memory_bytes,
                {self._skip_reason()} as skip_reason,
                {self._problem()} as problem
            from parsed
        """

    def steps(self) -> str:
        """A step's peak is the memory on one node."""
        # Where the job's own start is a guess, its steps must not be matched to it by time.
        started = "null" if start_is_guessed(self.columns) else self._started()
        all_tasks_bytes = self._first(TRESUsageInTot=f"positive(bytes({_tres('TRESUsageInTot', 'mem')}, 1))")
        rows = self._rows(with_end="start" not in self.columns or "elapsed" not in self.columns)
        return f"""
            with parsed as (
                select *, {self._first(MaxRSS="bytes(MaxRSS, 1)")} as largest_task_bytes,
                    suffix(JobID, '.batch') or suffix(JobID, '.extern') or cores <= nodes as has_one_task_on_a_node
                from ({rows})
            )
            select position, 'step' as skip_reason, Cluster as cluster, {started} as started, cpu_seconds,
                split_part(JobID, '.', 1) as id,
                JobID as step, number(NTasks) as most_tasks, nodes, NodeList as node_list,
                coalesce(run_seconds + suspended_seconds, stated_end - stated_start) as run_seconds,
                {self._gpu_memory()} as gpu_memory_bytes,
                {self._busy_gpu_seconds()} as busy_gpu_seconds,
                coalesce(
                    {all_tasks_bytes} / greatest(nodes, 1),
                    case
                        when number(NTasks) > 0 then largest_task_bytes * ceil(number(NTasks) / greatest(nodes, 1))
                        when has_one_task_on_a_node then largest_task_bytes
                        when largest_task_bytes > 0 then {UNKNOWN_PEAK}
                    end
                ) as peak_memory_bytes
            from parsed
        """

    def _first(self, **value_by_column: str) -> str:
        """The first value that is not null, of those whose column the export has."""
        values = [value for column, value in value_by_column.items() if column.lower() in self.columns]
        if not values:
            return "null::double"
        return f"coalesce({', '.join(values)})"

    def _held(self, template: str) -> str:
        """Make SQL for a value of the TRES that the job held, or else of those that it asked for."""
        asked = f"case when coalesce(AllocTRES, '') = '' then {template.format('ReqTRES')} end"
        return self._first(AllocTRES=template.format("AllocTRES"), ReqTRES=asked)

    def _energy(self) -> str:
        in_tres = f"case when contains(AllocTRES, 'energy=') then joules({_tres('AllocTRES', 'energy')}) end"
        return self._first(
            ConsumedEnergyRaw="joules(ConsumedEnergyRaw)", AllocTRES=in_tres, ConsumedEnergy="joules(ConsumedEnergy)"
        )

    def _instant(self, column: str) -> str:
        return self._first(**{column: f'instant("{column}", {self.zone})'})

    def _rows(self, with_end: bool) -> str:
        """The figures that jobs and steps share.

        A macro or an alias works its text out anew at each use, so times are parsed in a query of their own.
        """
        nodes = self._first(
            NNodes=_count("NNodes"),
            AllocTRES=f"number({_tres('AllocTRES', 'node')})",
            NodeList="null" if "nnodes" in self.columns else "count_of_hosts(NodeList)",
        )
        cpu_seconds = self._first(
            TotalCPU="positive(total_cpu_seconds)",
            UserCPU=f"positive(seconds(UserCPU) + coalesce({self._first(SystemCPU='seconds(SystemCPU)')}, 0))",
            TRESUsageInTot=f"seconds({_tres('TRESUsageInTot', 'cpu')})",
        )
        if "nnodes" not in self.columns:
            requested = self._first(ReqNodes=_count("ReqNodes"), ReqTRES=f"number({_tres('ReqTRES', 'node')})")
            nodes = f"coalesce({nodes}, {requested})"
        stated = f"""
            select *, {nodes} as nodes,
                {self._first(TotalCPU="seconds(TotalCPU)")} as total_cpu_seconds,
                {self._instant("Submit")} as submitted,
                {self._instant("Start")} as stated_start,
                {self._instant("End") if with_end else "null::double"} as stated_end,
                {self._first(Elapsed="seconds(Elapsed)")} as elapsed_seconds,  -- It leaves out suspension.
                coalesce({self._first(Suspended="seconds(Suspended)")}, 0) as suspended_seconds
            from ({named_fields(self.columns, USED_COLUMNS)})
        """
        return f"""
            select *, {self._cores()} as cores, {cpu_seconds} as cpu_seconds,
                coalesce(
                    elapsed_seconds,
                    {self._core_seconds()} / positive(cores),
                    case when suspended_seconds > 0 then stated_end - stated_start - suspended_seconds end
                ) as run_seconds
            from ({stated})
        """

    def _core_seconds(self) -> str:
        return self._first(CPUTime="seconds(CPUTime)")

    def _cores(self) -> str:
        if "ncpus" in self.columns:
            return _count("NCPUS")
        # If suspension is not stated, this is too few. The run time then follows from it, so core time is still right.
        seconds = "coalesce(elapsed_seconds, stated_end - stated_start - suspended_seconds)"
        return self._first(
            AllocTRES=_count(_tres("AllocTRES", "cpu")),
            CPUTime=f"ceil({self._core_seconds()} / positive({seconds}))",
            ReqCPUS=_count("ReqCPUS"),
            ReqTRES=_count(_tres("ReqTRES", "cpu")),
            # A run of no length shows no size, and still counts.
            JobID=f"case when {self._core_seconds()} = 0 then 1 end",
        )

    def _started(self) -> str:
        if "start" in self.columns:
            return "stated_start"
        if "end" in self.columns:
            return "stated_end - run_seconds - suspended_seconds"
        waiting_since = self._first(Eligible=self._instant("Eligible"), Submit=self._instant("Submit"))
        return f"{waiting_since} + coalesce({self._first(Planned='seconds(Planned)')}, 0)"

    def _times(self) -> str:
        waits = "submitted, eligible_at as eligible"
        if start_is_guessed(self.columns):  # Every job would seem not to have waited.
            waits = "null::double as submitted, null::double as eligible"
        ended = "stated_end"
        if "end" not in self.columns:
            ended = f"{self._started()} + floor(run_seconds + suspended_seconds)"
        return f"""
            {waits}, {self._started()} as started, {ended} as ended,
            is_local_time(coalesce(Start, "End")) as local_times
        """

    def _gpus(self) -> str:
        # A count that the nodes cannot share is for each of them.
        is_for_each_node = "contains(ReqGRES, 'PER_NODE') or gres_gpus(ReqGRES) < nodes"
        count = self._first(
            AllocTRES="tres_count(AllocTRES, 'gpu')",
            AllocGRES="gres_gpus(AllocGRES)",
            ReqTRES="tres_count(ReqTRES, 'gpu')",
            ReqGRES=f"""gres_gpus(ReqGRES) * case
                when contains(ReqGRES, 'PER_TASK') then coalesce(number(NTasks), nodes, 1)
                when {is_for_each_node} then coalesce(nodes, 1)
                else 1
            end""",
            JobID="case when AllocTRES <> '' then 0 end",  # Without it, the export may just lack the GPUs.
        )
        model = self._first(
            AllocTRES="tres_gpu_model(AllocTRES)",
            AllocGRES="gres_gpu_model(AllocGRES)",
            ReqTRES="tres_gpu_model(ReqTRES)",
            ReqGRES="gres_gpu_model(ReqGRES)",
        )
        return f"""
            {count} as gpus, {model}::varchar as gpu_model,
            {self._busy_gpus(tasks="coalesce(number(NTasks), nodes, 1)")} as busy_gpus,
            case when gpus > 0 and busy_gpus >= 0 then least(busy_gpus / gpus, 1) end as gpu_utilization
        """

    def _busy_gpus(self, tasks: str) -> str:
        """Slurm keeps each task's highest use in percent of one GPU. Two tasks that each fill one total 200."""
        total = f"bytes({_tres('TRESUsageInTot', 'gres/gpuutil')}, 1) / 100"
        mean = f"bytes({_tres('TRESUsageInAve', 'gres/gpuutil')}, 1) / 100"
        return self._first(
            TRESUsageInTot=f"case when contains(TRESUsageInTot, 'gpuutil') then {total} end",
            TRESUsageInAve=f"""case
                when regexp_matches(TRESUsageInAve, 'gpuutil=0(,|$)') then 0
                when contains(TRESUsageInAve, 'gpuutil') then {mean} * {tasks}
            end""",
        )

    def _busy_gpu_seconds(self) -> str:
        """It is infinite if the step used GPUs but its tasks are not counted, which makes its run's use unknown."""
        tasks = "coalesce(number(NTasks), case when has_one_task_on_a_node then nodes end, 'infinity'::double)"
        tasks = f"case when suffix(JobID, '.batch') then 1 else {tasks} end"
        return f"""
            case when contains(TRESUsageInTot, 'gpuutil') or contains(TRESUsageInAve, 'gpuutil')
                then {self._busy_gpus(tasks)} * coalesce(run_seconds, stated_end - stated_start)
            end
        """

    def _gpu_memory(self) -> str:
        def in_column(name: str) -> str:
            return f"case when contains({name}, 'gpumem') then bytes({_tres(name, 'gres/gpumem')}, 1) end"

        return self._first(TRESUsageInTot=in_column("TRESUsageInTot"), TRESUsageInAve=in_column("TRESUsageInAve"))

    def _memory(self) -> str:
        requested = self._first(ReqTRES=f"bytes({_tres('ReqTRES', 'mem')}, 1048576)")
        return f"""
            coalesce(case
                when asked_bytes >= {_PER_CPU_FLAG}
                    then coalesce(allocated_bytes, (asked_bytes - {_PER_CPU_FLAG}) * cores)
                when asked_bytes = 0 then allocated_bytes  -- Zero asks for all of a node's memory.
                when suffix(ReqMem, 'c') then asked_bytes * cores
                when suffix(ReqMem, 'n') then asked_bytes * coalesce(positive(nodes), 1)
                else coalesce(allocated_bytes, asked_bytes)
            end, {requested})
        """

    def _doubt(self) -> str:
        # An hour is the clocks' change, in a log that is read in another zone than its own.
        gap = "(unsuspended_seconds - elapsed_seconds)"
        falls_short = f"Suspended <> '' and {gap} > 300 and abs({gap} - 3600) > 300"
        is_ambiguous = """
            nodes > 1 and gres_gpus(ReqGRES) >= nodes and not contains(ReqGRES, 'PER_')
            and not contains(concat(AllocTRES, AllocGRES, ReqTRES), 'gpu')
        """
        has_request = "(asked_bytes > 0 or contains(ReqTRES, 'mem='))"
        unscheduled = f"case when is_memory_unscheduled and {has_request} then '{_UNSCHEDULED_DOUBT}' end"
        other = self._first(
            Elapsed=f"case when lost_its_seconds then '{_HOURS_DOUBT}' end",
            Suspended=f"case when {falls_short} then '{_ELAPSED_DOUBT}' end",
            ReqGRES=f"case when {is_ambiguous} then '{_GRES_DOUBT}' end",
        )
        return f"concat_ws(chr(31), {other}, {unscheduled})"

    def _skip_reason(self) -> str:
        # --truncate ends a running job at the edge of the window. Its End then agrees with its Elapsed.
        is_piece = """
            bare_state = 'RUNNING' and stated_start > 0 and stated_end > stated_start
            and coalesce(abs(unsuspended_seconds - parsed.run_seconds), 0) in (0, 1, 3600)
        """
        return f"""
            case
                when bare_state in {_NOT_ENDED} and ({is_piece}) is not true then 'unfinished'
                when Start in {_NO_TIME} or NodeList = 'None assigned' or cores = 0 then 'never_started'
                -- A job that was cancelled while it waited may have that moment as its Start.
                when run_seconds = 0 and nodes = 0 then 'never_started'
                when run_seconds = 0 and NodeList is null and bare_state = 'CANCELLED'
                    and coalesce(AllocTRES = '', Start is null) then 'never_started'
                when "End" in {_NO_TIME} then 'unfinished'
            end
        """

    def _problem(self) -> str:
        return f"""
            case
                when not regexp_full_match(bare_state, '[A-Z_]*') then 'State is not a state'
                when stated_start is null and Start not in {_NO_TIME} then 'Start is not a time'
                when stated_end is null and "End" not in {_NO_TIME} then 'End is not a time'
                when parsed.submitted is null and Submit not in {_NO_TIME} then 'Submit is not a time'
                when elapsed_seconds is null and Elapsed not in ('', 'INVALID') then 'Elapsed is not a duration'
                when nodes is null and skip_reason is null and NNodes <> '' then 'NNodes is not a number'
                when asked_bytes is null and allocated_bytes is null and ReqMem <> '' then 'ReqMem is not a size'
            end
        """
