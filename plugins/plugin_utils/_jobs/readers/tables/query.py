"""What the job fields mean. The query has a part only for those that a table has."""

from ...database import quoted
from ..base import named_fields
from .job_fields import (
    AS_IN_RUNS,
    COUNTS,
    DURATION_UNITS,
    DURATIONS,
    INSTANTS,
    SHARE_UNITS,
    SIZE_UNITS,
    SIZES,
    TEXTS,
    Header,
)

_NO_FIGURE = r"'', 'None', '-1', '-1.0', 'Unknown', 'NA', 'N/A', 'n/a', 'NaN', 'nan', 'NaT', 'NULL', 'null', '\N'"
_NO_TIME = f"{_NO_FIGURE}, '0', '0.0', '1970-01-01T00:00:00', '1970-01-01 00:00:00'"
# If one of these is unreadable, the job is malformed. Any other is only left out.
_FORMS = (
    (INSTANTS, "between 3e8 and 5e9", "a time such as 2024-01-31T08:00:00 or 2024-01-31T08:00:00+01:00"),
    (
        ("run_time", "wait_time", "ineligible_pend_time", "core_time"),
        "between 0 and 1e18",
        "a duration such as 1:30:00",
    ),
    ((*COUNTS, "max_mem_gb"), "between 0 and 1e30", "a plain number"),
)
_UNIT_CURE = "Give its unit in field_map, such as run_time: {run_time: {units: %s}}"
_COARSE_DOUBT = (
    "by the start and the finish, run_time is in h:mm or in another unit than seconds, or has lost whole days. "
    f"The time from start to finish is used. {_UNIT_CURE % 'minutes'}"
)
_COLON_DOUBT = f"a run_time such as 6:30 is read as mm:ss, but may be h:mm. {_UNIT_CURE % repr('h:mm')}"


def job_query(header: Header, timezone: str) -> str:
    """Make the query for lines that hold the header's fields."""
    fields = _Fields(header)
    texts = ", ".join(map(_cleaned, header.fields))
    values = []
    for name in header.fields:
        if name not in TEXTS:
            values.append(f"{_parsed(name, header.units.get(name), timezone)} as {name}_value")
    value, text = fields.value, fields.text
    return f"""
        with texts as (select position, {texts} from ({named_fields(header.fields, header.fields)})),
        parsed as (select *, {", ".join(values)} from texts),
        placed as (
            select *, {fields.start()} as started, {value("finish_time")} as ended,
                ended - started as span, {fields.run_time_is_coarse()} as is_coarse,
                case when is_coarse then span else {value("run_time")} end as run_seconds,
                {fields.cores()} as cores
            from parsed
        )
        select position, job_id as id, started, ended, run_seconds, cores,
            {", ".join(fields.labels())},
            {fields.submit()} as submitted,
            coalesce({value("eligible_time")}, submitted + {value("ineligible_pend_time")}) as eligible,
            is_local_time({text(fields.anchor)}) as local_times,
            {fields.nodes()} as nodes,
            {value("num_gpus")} as gpus,
            {value("gpu_utilization")} as gpu_utilization,
            {", ".join(f"{value(name)} as {name}" for name in AS_IN_RUNS)},
            {value("max_mem_gb")} as requested_memory_bytes,
            {value("peak_mem_gb")} as peak_memory_bytes,
            {value("time_limit")} as requested_seconds,
            coalesce({value("cpu_time")}, {value("ru_utime")} + coalesce({value("ru_stime")}, 0)) as cpu_seconds,
            coalesce({value("exit_code")}, {value("exit_status")}) as exit_code,
            case
                -- It may read CANCELLED by 1000.
                when {text("state")} is not null then split_part(upper({text("state")}), ' BY ', 1)
                when coalesce({value("exit_code")}, {value("exit_status")}) = 0 then 'COMPLETED'
                when coalesce({value("exit_code")}, {value("exit_status")}) <> 0 then 'FAILED'
            end as state,
            case
                when {text("finish_time")} is null and {text("run_time")} is null and started is not null
                    and cores is distinct from 0 then 'unfinished'
                when started is null or cores = 0 then 'never_started'
            end as skip_reason,
            {fields.doubt()} as doubt,
            {fields.problem()} as problem
        from placed
    """


def _cleaned(name: str) -> str:
    """Make SQL for the field's text, or null if it stands for nothing."""
    if name in TEXTS:
        return f"nullif(trimmed({name}), '') as {name}"
    absent = _NO_FIGURE
    if name in INSTANTS:
        absent = _NO_TIME
    return f"case when not list_contains([{absent}], trimmed({name})) then trimmed({name}) end as {name}"


def _parsed(name: str, unit: str | None, timezone: str) -> str:
    """Make SQL for the field's value. Each coalesce tries the commonest form first."""
    if name in INSTANTS:
        return f"instant({name}, {quoted(timezone)})"
    if name in DURATIONS:
        clock = name
        if unit == "h:mm":
            clock = f"case when {name} like '%:%:%' then {name} else {name} || ':00' end"
        return f"coalesce(number({name}) * {DURATION_UNITS[unit or 'seconds']}, seconds({clock}))"
    if name in SIZES:
        with_letter = f"regexp_replace(upper({name}), ' ?([KMGTP])I?B?$', '\\1')"
        return f"coalesce(number({name}) * {SIZE_UNITS[unit or 'gb']}, bytes({with_letter}, null))"
    if name == "gpu_utilization":
        return f"coalesce(number({name}) * {SHARE_UNITS[unit or 'share']}, number(rtrim({name}, ' %')) / 100)"
    if name == "num_gpus":  # Slurm writes gpu:2 or gpu:a100:2.
        return rf"coalesce(number({name}), number(regexp_extract({name}, '^gpu:(?:[\w.-]+:)?(\d+)$', 1)))"
    if name in COUNTS or name in AS_IN_RUNS:
        return f"number({name})"
    # Slurm writes an exit code, a colon and a signal.
    return f"coalesce(128 + positive(number(split_part({name}, ':', 2))), number(split_part({name}, ':', 1)))"


class _Fields:
    """The SQL for what follows from the fields that a table has."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.has = set(header.fields)
        self.anchor = "submit_time"  # the instant from which the start is taken
        if "start_time" in self.has:
            self.anchor = "start_time"
        elif self.has >= {"finish_time", "run_time"}:
            self.anchor = "finish_time"

    def text(self, name: str) -> str:
        return name if name in self.has else "null::varchar"

    def value(self, name: str) -> str:
        return f"{name}_value" if name in self.has else "null::double"

    def labels(self) -> list[str]:
        labels = [f"{self.text(name)} as {name}" for name in TEXTS if name not in ("job_id", "state", "node_list")]
        if "node_list" in self.has:  # A list from JSON or Parquet reads ['a', 'b'].
            hosts = r"""regexp_replace(regexp_replace(node_list, '^\[(.*)\]$', '\1'), '[''"]', '', 'g')"""
            labels.append(f"regexp_replace({hosts}, '[ ,;+]+', ',', 'g') as node_list")
        return labels

    def start(self) -> str:
        if self.anchor == "start_time":
            return "start_time_value"
        if self.anchor == "finish_time":
            return "finish_time_value - floor(run_time_value)"
        if "wait_time" in self.has:  # As in the HPC Cost Simulator, the wait begins when the job is eligible.
            return f"coalesce({self.value('eligible_time')}, submit_time_value) + floor(wait_time_value)"
        return "submit_time_value"

    def submit(self) -> str:
        """Make SQL for the time of submission. A start that is only a guess must not give a wait of 0."""
        if self.start() == "submit_time_value":
            return "null::double"
        return self.value("submit_time")

    def cores(self) -> str:
        if "num_cores" in self.has:
            return "num_cores_value"
        if self.has >= {"cores_per_host", "num_hosts"}:
            return "cores_per_host_value * num_hosts_value"
        return """case
            when core_time_value is null then null
            when coalesce(run_seconds, span) > 0 then greatest(round(core_time_value / coalesce(run_seconds, span)), 1)
            else 1
        end"""

    def nodes(self) -> str:
        if "num_hosts" in self.has and not self.header.is_of_runs:
            return "coalesce(num_hosts_value, 1)"
        return self.value("num_hosts")

    def run_time_is_coarse(self) -> str:
        """Make SQL that says whether run_time is in a coarser unit than seconds.

        Suspension also makes a run time short, but hardly ever by just these factors.
        """
        if "run_time" in self.header.units or not self.has >= {"start_time", "finish_time", "run_time"}:
            return "false"
        return """case
            when span - run_time_value <= 60 or run_time_value = 0 then false
            when run_time like '%:%:%' then span - run_time_value > 86000 and (span - run_time_value + 60) % 86400 < 120
            when contains(run_time, ':') then abs(span - 60 * run_time_value) < 120
            else span - run_time_value > 300 and (
                abs(span - 60 * run_time_value) < 120
                or abs(span - 3600 * run_time_value) < least(3600, span / 2)
                or abs(span - 86400 * run_time_value) < span / 20
            )
        end"""

    def doubt(self) -> str:
        if "run_time" not in self.has or "run_time" in self.header.units:
            return "null::varchar"
        return rf"""case
            when is_coarse then {quoted(_COARSE_DOUBT)}
            when span is null and regexp_full_match(run_time, '\d+:\d\d') and run_seconds > 0
                then {quoted(_COLON_DOUBT)}
        end"""

    def problem(self) -> str:
        """Make SQL that names the first field that has a text but no possible value."""
        is_step = "suffix(job_id, '.batch') or suffix(job_id, '.extern')"
        cases = [
            f"when {is_step} then 'it is a Slurm step, which would count as a job; give the text that sacct wrote'"
        ]
        for names, possible, form in _FORMS:
            for name in filter(self.has.__contains__, names):
                cases.append(f"when {name} is not null and ({name}_value {possible}) is not true")
                cases.append(f"then '{name} is not {form}'")
        return f"case {' '.join(cases)} end"
