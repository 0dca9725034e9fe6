"""The accounting logs of PBS Pro, OpenPBS and Torque. A line is `time;type;id;key=value ...`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from ...._common.formatting import counted
from ...sources import Chunk, Source, SourceGroup
from ..base import RECORD_LINES, Reading, ReadOptions, head_lines
from ..log_ends import record_chunks
from .columns import ATTRIBUTES, runs_query

STAMP = r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(?:\.\d+)?"
_STAMP_AT_END = re.compile(rf"{STAMP}$".encode())
# These begin with plain text, which is found far more quickly than the start of a line.
_EMPTY_REQUEUE = re.compile(rb";R;([^;\n]+);?(?![^\n]*start=)[^\n]*")
_START = re.compile(rb";S;([^;\n]+);([^\n]*\bstart=(\d{1,12})\b[^\n]*)")
_ANY_RECORD = re.compile(rf"{STAMP};[A-Z];")

_JobKey = tuple[str | None, bytes]  # the cluster that src names, and the job's id
# grep puts a file's name before each line when it joins several days.
_RECORD = rf"^(?:[^\s;]+:)?{STAMP};([A-Za-z]);"
_RECORD_LIKE = r";[A-Za-z];|\w=\S+ \S+="


@dataclass(frozen=True)
class _Start:
    stamp: int  # the record's own time, which is local
    started: int
    message: bytes


def _with_empty_requeues_filled(source: Source, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Give each empty R record the attributes of its job's latest S record, and an end.

    Torque leaves an R record empty, so the run that it ends is known only from its S record, maybe days before.
    """
    unmatched_lines = []
    for chunk in chunks:
        if not _EMPTY_REQUEUE.search(chunk.text):
            yield chunk
            continue
        starts = _starts_of_requeued_jobs(source.group or SourceGroup([source]))
        lines = []
        for line_number, line in chunk.numbered_lines():
            requeue = _EMPTY_REQUEUE.search(line)
            if requeue:
                message = _message(source, requeue, starts.get((source.cluster, requeue[1]), []))
                line = line[: requeue.end(1)] + b";" + message
                if not message:
                    unmatched_lines.append(line_number)
            lines.append(line + b"\n")
        yield Chunk(b"".join(lines), chunk.line_numbers)
    if unmatched_lines:
        source.warnings.append(
            f"{source}, line {unmatched_lines[0]}: the time of {counted(len(unmatched_lines), 'requeued run')} is "
            "left out, because no log has the S record of the start. Add the logs of the days before to src."
        )


def _message(source: Source, requeue: re.Match[bytes], starts: list[_Start]) -> bytes:
    stamp = _stamp_before(requeue, source)
    if stamp is None:
        return b""
    start = max((start for start in starts if start.stamp <= stamp), key=lambda start: start.stamp, default=None)
    if start is None:
        return b""
    # Only the difference of the stamps counts, so the run is placed rightly even if the zone is not known.
    return b"%b end=%d" % (start.message, start.started + stamp - start.stamp)


@lru_cache(maxsize=1)
def _starts_of_requeued_jobs(group: SourceGroup) -> dict[_JobKey, list[_Start]]:
    """Find the starts of requeued jobs.

    The logs may come in any order, so they are searched twice to hold no others.
    """
    logs = [source for source in group.sources if _is_accounting_log(source)]
    requeued = set()
    for source, requeue in _matches(logs, _EMPTY_REQUEUE):
        requeued.add((source.cluster, requeue[1]))
    starts = defaultdict(list)
    for source, start in _matches(logs, _START):
        job = (source.cluster, start[1])
        if job not in requeued:
            continue
        stamp = _stamp_before(start, source)
        if stamp is not None:
            starts[job].append(_Start(stamp, int(start[3]), start[2]))
    return starts


def _is_accounting_log(source: Source) -> bool:
    return source.is_file and source.format in ("auto", "pbs") and bool(_ANY_RECORD.search(source.head()))


def _matches(logs: list[Source], pattern: re.Pattern[bytes]) -> Iterator[tuple[Source, re.Match[bytes]]]:
    for source in logs:
        for chunk in source.chunks():
            for match in pattern.finditer(chunk.text):
                yield source, match


def _stamp_before(match: re.Match[bytes], source: Source) -> int | None:
    line_start = match.string.rfind(b"\n", 0, match.start()) + 1
    stamp = _STAMP_AT_END.search(match.string, line_start, match.start())
    if not stamp:
        return None
    try:
        local_time = datetime.strptime(stamp[0][:19].decode(), "%m/%d/%Y %H:%M:%S")
    except ValueError:
        return None
    return int(local_time.replace(tzinfo=_zone(source.timezone)).timestamp())


@lru_cache
def _zone(name: str) -> ZoneInfo:
    """Find a time zone by its name, which may be in any letter case."""
    for known_name in available_timezones():
        if known_name.lower() == name.lower():
            return ZoneInfo(known_name)
    return ZoneInfo("UTC")


def _named_values() -> str:
    """Make SQL for each key's value, without its quotes. An absent key gives null, and an empty value ''."""
    columns = [f"pairs[list_position(keys, '{key}=')][{len(key) + 2}:] as {name}" for key, name in ATTRIBUTES.items()]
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
    return Reading(_QUERY, _with_empty_requeues_filled(source, chunks))
