"""The output of `qstat -xtf -F json` of PBS Pro and OpenPBS, which needs no root."""

import re
from collections.abc import Iterator
from typing import Any

from ...._common.formatting import counted
from ...._common.json_stream import JsonStream
from ...database import quoted
from ...sources import Source
from ..base import Reading, ReadOptions, Record, Rejected, as_fields, as_pieces, named_fields
from ..json_records import MAX_RECORD_BYTES
from ..times import TimeFields, with_plain_times
from .columns import ATTRIBUTES, runs_query

# qstat's names for the attributes that the accounting log names otherwise.
_ACCOUNTING_NAMES = {
    "Job_Name": "jobname",
    "Account_Name": "account",
    "egroup": "group",
    "stime": "start",
    "obittime": "end",
}
_OWN_KEYS = ("job_id", "job_state", "run_count")
_KEYS = (*ATTRIBUTES, *_OWN_KEYS)
_COLUMNS = (*ATTRIBUTES.values(), *_OWN_KEYS)
_TIMES = TimeFields(instants=[_KEYS.index(key) for key in ("ctime", "etime", "start", "end")])
_JSON_START = re.compile(r'^\s*\{\s*"(?:timestamp|pbs_version|pbs_server|Jobs)"\s*:', re.MULTILINE)


def recognises(head: str) -> bool:
    """Look for the keys that qstat writes first."""
    return bool(_JSON_START.search(head)) and ('"pbs_version"' in head or '"job_state"' in head)


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a run from each finished job."""
    zone = quoted(source.timezone)
    values = ", ".join(f"nullif({name}, '') as {name}" for name in _COLUMNS)
    # Older versions have no obittime, and a run then lasts for its walltime.
    query = runs_query(f"""
        select *,
            false as is_requeued,
            instant(ctime, {zone}) as submitted,
            instant(etime, {zone}) as eligible,
            instant(start_time, {zone}) as started,
            instant(end_time, {zone}) as ended,
            is_local_time(start_time) as local_times,
            case
                when job_state = 'M' then 'other_event'  -- It has moved to another server.
                when job_state not in ('F', 'X', 'C') then 'unfinished'  -- X is a finished task of an array.
            end as skip_reason,
            case
                when job_state is null then 'it has no job_state'
                when end_time is not null and ended is null then 'its obittime is not a time'
            end as problem,
            case
                when number(run_count) > 1
                    then 'the job ran more than once, and qstat shows only its last run. The accounting log has all'
                when ctime is not null and submitted is null
                    then 'its ctime is not a time, so the wait is left out. Export again with LC_ALL=C'
            end as doubt
        from (select position, {values} from ({named_fields(_COLUMNS, _COLUMNS)}))
    """)

    pieces = with_plain_times(source, lambda: as_pieces(_records(source, head)), _TIMES, options.date_order)
    return Reading(query, pieces)


def _records(source: Source, head: str) -> Iterator[Record | Rejected]:
    arrays = set()
    arrays_with_tasks = set()
    for line_number, job_id, job in _jobs(source, head):
        if not isinstance(job, dict):
            yield Rejected(line_number, "it is not an object of a job's attributes", job_id.encode(errors="replace"))
            continue
        if "[]" in job_id:
            arrays.add(job_id.partition("[")[0])
        elif "[" in job_id:
            arrays_with_tasks.add(job_id.partition("[")[0])
        yield Record(line_number, as_fields(_attributes(job_id, job), _KEYS))
    missing = len(arrays - arrays_with_tasks)
    if missing:
        source.warnings.append(
            f"{source}: the tasks of {counted(missing, 'job array')} are not listed, so their time is left out. "
            "Export with: qstat -xtf -F json"
        )


def _jobs(source: Source, head: str) -> Iterator[tuple[int, str, Any]]:
    stream = JsonStream(source, _json_blocks(source, head), MAX_RECORD_BYTES)
    while first_character := stream.peek():
        if first_character != "{":
            raise stream.fault("this is not an object with the key Jobs")
        for key in stream.entries():
            if key != "Jobs" or stream.peek() != "{":
                stream.value()  # This moves past it.
                continue
            for job_id in stream.entries():
                yield stream.line, job_id, stream.value()


def _json_blocks(source: Source, head: str) -> Iterator[str]:
    """Blank out a banner, and the inside of each Variable_List, whose values qstat does not escape rightly."""
    json_start = _JSON_START.search(head)
    banner_lines = head.count("\n", 0, json_start.start()) if json_start else 0
    end_of_variables = None
    for chunk in source.chunks():
        lines = []
        for line_number, line in chunk.numbered_lines():
            if end_of_variables and line.rstrip(b", ") == end_of_variables:
                end_of_variables = None
            if end_of_variables or line_number <= banner_lines:
                line = b""
            elif line.endswith((b'"Variable_List":{', b'"Variable_List": {')):
                end_of_variables = line.partition(b'"')[0] + b"}"
            lines.append(line + b"\n")
        yield b"".join(lines).decode()


def _attributes(job_id: str, job: dict[str, Any]) -> dict[str, object]:
    attributes: dict[str, object] = {"job_id": job_id}
    for name, value in job.items():
        if isinstance(value, dict):
            for resource, amount in value.items():
                attributes[f"{name}.{resource}"] = amount
        else:
            attributes[_ACCOUNTING_NAMES.get(name, name)] = value
    attributes["user"] = job.get("euser") or str(job.get("Job_Owner", "")).partition("@")[0]
    return attributes
