"""The accounting logs of PBS Pro, OpenPBS and Torque. A line is `time;type;id;key=value ...`."""

import re

from ...sources import Source
from ..base import RECORD_LINES, Reading, ReadOptions, head_lines
from ..log_ends import record_chunks
from .columns import ATTRIBUTES, runs_query
from .requeues import STAMP, with_empty_requeues_filled

# grep puts a file's name before each line when it joins several days.
_RECORD = rf"^(?:[^\s;]+:)?{STAMP};([A-Za-z]);"
_RECORD_LIKE = r";[A-Za-z];|\w=\S+ \S+="


def _named_values() -> str:
    """Make SQL for each key's value, without its quotes. An absent key gives null, and an empty value ''."""
    columns = []
    for key, name in ATTRIBUTES.items():
        columns.append(f"pairs[list_position(keys, '{key}=')][{len(key) + 2}:] as {name}")
    return ", ".join(columns)


# A quoted value may hold blanks.
_PAIRS = """case
    when contains(message, '"')
        then [replace(pair, '"', '') for pair in regexp_extract_all(message, '[^ =]+="[^"]*"|[^ ]+')]
    else string_split(message, ' ')
end"""

# A record of type E is a job's end, and one of type R is the end of a run that will be repeated.
_QUERY = runs_query(f"""
    with typed as (select *, regexp_extract(text, '{_RECORD}', 1) as type from {RECORD_LINES}),
    messages as (
        select position, type,
            split_part(text, ';', 3) as job_id,
            case when type in ('E', 'R') then replace(text, ';', ' ') end as message
        from typed
    ),
    paired as (select *, {_PAIRS} as pairs from messages),
    keyed as (select *, [pair[:strpos(pair, '=')] for pair in pairs] as keys from paired),
    named as (
        select position, type, job_id, {_named_values()},
            case
                when contains(used_walltime, ':') then used_walltime not like '%:%:_%'
                else strlen(used_walltime) <= 3 and contains(used_cput, ':')  -- Only its hours are left.
            end as is_walltime_cut
        from keyed
    )
    select * replace (case when is_walltime_cut is not true then used_walltime end as used_walltime),
        type = 'R' as is_requeued,
        number(ctime) as submitted,
        number(etime) as eligible,
        number(start_time) as started,
        number(end_time) as ended,
        false as local_times,
        case when type not in ('E', 'R') then 'other_event' end as skip_reason,
        case
            when type = '' then 'it does not start with a time, a record type and an id'
            when type = 'E' and end_time is null then 'it is an end record with no end time'
        end as problem,
        case when is_walltime_cut
            then 'the walltime used is cut off, so the run lasts from its start to its end. Copy the log again'
        end as doubt
    from named
""")


def recognises(head: str) -> bool:
    """Look for a line that starts with a time and a record type."""
    return any(re.match(_RECORD, line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a run from each E or R record."""
    chunks = record_chunks(source, head, _RECORD_LIKE)
    return Reading(_QUERY, with_empty_requeues_filled(source, chunks))
