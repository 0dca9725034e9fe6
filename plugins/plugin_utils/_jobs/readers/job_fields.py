"""What the fields of the HPC Cost Simulator's job record mean, whether they come from CSV or from JSON."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..._common.errors import InsightError
from ..database import quoted
from ..sources import Source
from .base import ReadOptions, Rejected, named_fields

REQUIRED = ("job_id", "num_cores", "start_time")
_TIMES = ("submit_time", "eligible_time", "start_time", "finish_time")
_DURATIONS = ("run_time", "ineligible_pend_time", "ru_utime", "ru_stime")
_NUMBERS = ("num_cores", "num_hosts", "num_gpus", "max_mem_gb")
_TEXTS = ("job_id", "cluster", "name", "user", "project", "queue", "state", "exit_status")
FIELDS = (*_TEXTS, *_NUMBERS, *_TIMES, *_DURATIONS)
_DAY_FIRST_OR_SECOND = re.compile(r"\s*(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?:[ T,]+(.*?))?\s*")
_CLOCK = re.compile(r"(\d\d?)(:\d\d(?::[\d.]+)?) ?([AP])M", re.IGNORECASE)

Record = tuple[int, list[str]] | Rejected


def job_query(columns: Sequence[str], timezone: str, memory_unit: int = 2**30, decimal_comma: bool = False) -> str:
    def cleaned(name: str) -> str:
        text = f"replace(trim({name}), ',', '.')" if decimal_comma and name not in _TEXTS else f"trim({name})"
        absent = ["''"] if name in _TEXTS else ["''", "'None'", "'-1'", "'Unknown'"]
        absent += ["'0'", "'1970-01-01T00:00:00'"] if name in _TIMES else []
        return f"case when {text} not in ({', '.join(absent)}) then {text} end as {name}"

    parsers = {
        **{name: (f"instant({name}, {quoted(timezone)})", "a time such as 2024-01-31T08:00:00") for name in _TIMES},
        **{name: (f"seconds({name})", "a duration such as 1:30:00") for name in _DURATIONS},
        **{name: (f"number({name})", "a plain number") for name in _NUMBERS},
    }
    values = ", ".join(f"{parse} as {name}_" for name, (parse, _) in parsers.items())
    unreadable = " ".join(
        f"when {name} is not null and ({name}_ between {'3e8 and 5e9' if name in _TIMES else '0 and 1e18'}) "
        f"is not true then '{name} is not {form}'"
        for name, (_, form) in parsers.items()
        if not name.startswith("ru_")
    )
    return f"""
        with cleaned as (select position, {", ".join(map(cleaned, FIELDS))} from ({named_fields(columns, FIELDS)})),
        parsed as (select *, {values} from cleaned)
        select position, job_id as id, cluster, name, user, project, queue,
            submit_time_ as submitted, coalesce(eligible_time_, submit_time_ + ineligible_pend_time_) as eligible,
            start_time_ as started, finish_time_ as ended, run_time_ as run_seconds,
            is_local_time(start_time) as local_times,
            num_cores_ as cores, coalesce(num_hosts_, 1) as nodes, num_gpus_ as gpus,
            max_mem_gb_ * {memory_unit} as requested_memory_bytes,
            ru_utime_ + coalesce(ru_stime_, 0) as cpu_seconds,
            coalesce(upper(state), case number(exit_status) = 0 when true then 'COMPLETED' when false then 'FAILED' end)
                as state,
            case
                when start_time is null or num_cores_ = 0 then 'never_started'
                when coalesce(finish_time, run_time) is null then 'unfinished'
                else 'run'
            end as kind,
            case {unreadable} end as problem
        from parsed
    """


def with_iso_dates(
    source: Source, columns: Sequence[str], records: Callable[[], Iterable[Record]], options: ReadOptions
) -> Iterator[Record]:
    """Rewrites dates such as 31.01.2024 and 1/31/24 8:00 PM. The whole file shows whether the day comes first."""
    places = [index for index, name in enumerate(columns) if name in _TIMES]
    order = options.date_order
    for record in records():
        if not isinstance(record, Rejected):
            fields = record[1]
            for place in places:
                text = fields[place]
                if text and not text[:4].isdigit() and (date := _DAY_FIRST_OR_SECOND.fullmatch(text)):
                    order = order or ("day_first" if date[2] == "." else _date_order(source, places, records()))
                    fields[place] = _iso(date, order == "day_first")
        yield record


def _date_order(source: Source, places: list[int], records: Iterable[Record]) -> str:
    ambiguous = None
    for record in records:
        if not isinstance(record, Rejected):
            for date in filter(None, (_DAY_FIRST_OR_SECOND.fullmatch(record[1][place]) for place in places)):
                first, second = int(date[1]), int(date[3])
                if max(first, second) > 12:
                    return "day_first" if first > 12 else "month_first"
                if first != second and not ambiguous:
                    ambiguous = f"{source}, line {record[0]}: {date[0].strip()!r}"
    if ambiguous:
        raise InsightError(
            f"{ambiguous} could have the day or the month first, and no date in the file settles it. "
            "Set date_order to day_first or month_first, or save dates as 2024-01-31."
        )
    return "day_first"


def _iso(date: re.Match[str], day_first: bool) -> str:
    day, month = (date[1], date[3]) if day_first else (date[3], date[1])
    year = date[4] if len(date[4]) == 4 else ("19" if date[4] >= "80" else "20") + date[4]
    clock = date[5] or "00:00"
    if twelve_hour := _CLOCK.fullmatch(clock):
        clock = f"{int(twelve_hour[1]) % 12 + 12 * (twelve_hour[3] in 'Pp')}{twelve_hour[2]}"
    return f"{year}-{month:0>2}-{day:0>2} {clock}"
