"""What the fields of the HPC Cost Simulator's job record mean, whether they come from CSV or from JSON."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..database import quoted
from ..sources import Source
from .base import Piece, Record, Rejected, as_pieces, named_fields
from .times import TimeFields, with_plain_times

REQUIRED = ("job_id", "num_cores", "start_time")
_TEXTS = ("job_id", "cluster", "name", "user", "project", "queue", "state", "exit_status")
_NUMBERS = ("num_cores", "num_hosts", "num_gpus", "max_mem_gb")  # max_mem_gb is the request of the whole job.
_TIMES = ("submit_time", "eligible_time", "start_time", "finish_time")
_DURATIONS = ("run_time", "ineligible_pend_time")
_CPU_TIMES = ("ru_utime", "ru_stime")  # If these are unreadable, the job still counts.
FIELDS = (*_TEXTS, *_NUMBERS, *_TIMES, *_DURATIONS, *_CPU_TIMES)

_NO_FIGURE = "'', 'None', '-1', 'Unknown'"
_NO_TIME = f"{_NO_FIGURE}, '0', '1970-01-01T00:00:00'"


def job_query(columns: Sequence[str], timezone: str, memory_unit: int = 2**30, decimal_comma: bool = False) -> str:
    """Make the query for records with these columns."""
    cleaned_fields = ", ".join(_cleaned(name, decimal_comma) for name in FIELDS)
    return f"""
        with texts as ({named_fields(columns, FIELDS)}),
        cleaned as (select position, {cleaned_fields} from texts),
        parsed as (select *, {_parsed_values(timezone)} from cleaned)
        select position, job_id as id, cluster, name, user, project, queue,
            submit_time_value as submitted,
            coalesce(eligible_time_value, submit_time_value + ineligible_pend_time_value) as eligible,
            start_time_value as started,
            finish_time_value as ended,
            is_local_time(start_time) as local_times,
            run_time_value as run_seconds,
            num_cores_value as cores,
            coalesce(num_hosts_value, 1) as nodes,
            num_gpus_value as gpus,
            max_mem_gb_value * {memory_unit} as requested_memory_bytes,
            ru_utime_value + coalesce(ru_stime_value, 0) as cpu_seconds,
            case
                when state is not null then upper(state)
                when number(exit_status) = 0 then 'COMPLETED'
                when number(exit_status) <> 0 then 'FAILED'
            end as state,
            case
                when start_time is null or num_cores_value = 0 then 'never_started'
                when finish_time is null and run_time is null then 'unfinished'
            end as skip_reason,
            {_problem()} as problem
        from parsed
    """


def _cleaned(name: str, decimal_comma: bool) -> str:
    """The field's text, or null if it stands for nothing."""
    text = f"trim({name})"
    if name in _TEXTS:
        return f"nullif({text}, '') as {name}"
    if decimal_comma:
        text = f"replace({text}, ',', '.')"
    absent = _NO_FIGURE
    if name in _TIMES:
        absent = _NO_TIME
    return f"case when {text} not in ({absent}) then {text} end as {name}"


def _parsed_values(timezone: str) -> str:
    values = []
    for name in _TIMES:
        values.append(f"instant({name}, {quoted(timezone)}) as {name}_value")
    for name in (*_DURATIONS, *_CPU_TIMES):
        values.append(f"seconds({name}) as {name}_value")
    for name in _NUMBERS:
        values.append(f"number({name}) as {name}_value")
    return ", ".join(values)


def _problem() -> str:
    """Names the first field that has a text but no possible value."""
    cases = []
    for names, possible, form in (
        (_TIMES, "between 3e8 and 5e9", "a time such as 2024-01-31T08:00:00"),
        (_DURATIONS, "between 0 and 1e18", "a duration such as 1:30:00"),
        (_NUMBERS, "between 0 and 1e18", "a plain number"),
    ):
        for name in names:
            cases.append(f"when {name} is not null and ({name}_value {possible}) is not true")
            cases.append(f"then '{name} is not {form}'")
    return f"case {' '.join(cases)} end"


def job_pieces(
    source: Source,
    columns: Sequence[str],
    read_records: Callable[[], Iterable[Record | Rejected]],
    date_order: str | None,
) -> Iterator[Piece]:
    """Gather the records into pieces, with their times respelled."""
    instants = [index for index, name in enumerate(columns) if name in _TIMES]
    durations = [index for index, name in enumerate(columns) if name in (*_DURATIONS, *_CPU_TIMES)]
    return with_plain_times(source, lambda: as_pieces(read_records()), TimeFields(instants, durations), date_order)
