"""Grid Engine's accounting file, colon-separated or as JSON lines. Fields have the names of accounting(5)."""

import json
import re

from ...sources import Source
from ..base import RECORD_LINES, Reading, ReadOptions, head_lines
from ..log_ends import record_chunks
from .columns import runs_query

# From job_number to exit_status.
_COLON_ROW = re.compile(r":\d+:[^:]*:-?\d+:(?:\d{9,16}|0):(?:\d{9,16}|0):(?:\d{9,16}|0):\d+:-?\d+:")
_RECORD_LIKE = r'^\s*\{|":|(?::[^:]*){6}:'


def _fits_after_name(colons: str) -> str:
    """Make SQL that says whether the job's name has so many colons.

    If so, job_number to exit_status are numbers, but for the account.
    """
    numbers = [f"try_cast(fields[{field} + {colons}] as bigint)::double" for field in (6, 8, 9, 10, 11, 12, 13)]
    return f"({' + '.join(numbers)} is not null and number(fields[7 + {colons}]) is null)"


# Nothing is escaped, so each colon in job_name or category moves the later fields along.
_COLON_FIELDS = rf"""
    with split as (select position, string_split(text, ':') as fields from {RECORD_LINES} where strlen(text) > 1),
    past_name as (
        select *, case
            when {_fits_after_name("0")} then 0
            else coalesce(list_filter(
                range(1, least(len(fields) - 42, 100)), lambda colons: {_fits_after_name("colons")}
            )[1], 0)
        end as name_colons
        from split
    ),
    -- After the category, pe_taskid is found by its form: NONE, or such as 1.node7.
    past_category as (
        select *, case
            when fields[42 + name_colons] = 'NONE' then 42 + name_colons
            else list_filter(
                range(42 + name_colons, least(len(fields), 142 + name_colons)),
                lambda place: fields[place] = 'NONE'
                    or (regexp_full_match(fields[place], '\d+\.\S+') and number(fields[place]) is null)
            )[1]
        end as pe_taskid_at
        from past_name
    )
    select position,
        fields[1] as qname,
        fields[2] as hostname,
        fields[3] as user_group,
        fields[4] as owner,
        case when name_colons = 0 then fields[5] else array_to_string(fields[5:5 + name_colons], ':') end as job_name,
        fields[6 + name_colons] as job_number,
        fields[7 + name_colons] as account,
        number(fields[9 + name_colons]) as submission_time,
        number(fields[10 + name_colons]) as start_time,
        number(fields[11 + name_colons]) as end_time,
        number(fields[12 + name_colons]) as failed,
        number(fields[13 + name_colons]) as exit_status,
        fields[32 + name_colons] as project,
        fields[34 + name_colons] as granted_pe,
        number(fields[35 + name_colons]) as slots,
        fields[36 + name_colons] as task_number,
        number(fields[37 + name_colons]) as cpu,
        case
            when pe_taskid_at = 42 + name_colons then fields[40 + name_colons]
            else array_to_string(fields[40 + name_colons:pe_taskid_at - 2], ':')
        end as category,
        fields[pe_taskid_at] as pe_taskid,
        number(fields[pe_taskid_at + 1]) as peak_bytes,  -- This is maxvmem. The field `mem` is not a peak.
        -- Only Univa has this time in the running state. Its form tells it from a part of submit_cmd before it.
        case when fields[pe_taskid_at + 11] like '%.______' then number(fields[pe_taskid_at + 11]) end as wallclock,
        false as local_times,
        case
            when fields[pe_taskid_at + 1] is null then 'it lacks some of the 43 fields of an accounting record'
        end as problem
    from past_category
"""

_JSON_USAGE = dict.fromkeys(("wallclock", "cpu", "maxrss", "maxvmem"), "double")
_JSON_STRUCTURE = {
    **dict.fromkeys(("qname", "hostname", "owner", "job_name", "job_number", "task_number"), "varchar"),
    **dict.fromkeys(("project", "account", "group", "granted_pe", "category", "pe_taskid", "pe_task_id"), "varchar"),
    **dict.fromkeys(("submission_time", "start_time", "end_time", "failed", "exit_status", "slots"), "double"),
    "usage": {"eusage": _JSON_USAGE, "usage": _JSON_USAGE},  # Early versions write the second.
}
_JSON_FIELDS = f"""
    with jobs as (
        select position, case when json_valid(text) then from_json(text, '{json.dumps(_JSON_STRUCTURE)}') end as job
        from {RECORD_LINES}
    )
    select position, job.qname, job.hostname, job.owner, job.job_name, job.job_number, job.task_number,
        job.project, job.account, job."group" as user_group, job.granted_pe, job.category, job.slots,
        job.submission_time, job.start_time, job.end_time, job.failed, job.exit_status,
        coalesce(job.pe_taskid, job.pe_task_id, 'NONE') as pe_taskid,  -- The source and the manual differ.
        false as local_times,
        coalesce(job.usage.eusage.wallclock, job.usage.usage.wallclock) as wallclock,
        coalesce(job.usage.eusage.cpu, job.usage.usage.cpu) as cpu,
        coalesce(
            positive(job.usage.eusage.maxrss), positive(job.usage.usage.maxrss),
            job.usage.eusage.maxvmem, job.usage.usage.maxvmem
        ) as peak_bytes,
        case when job is null then 'it is not a line of valid JSON' end as problem
    from jobs
"""


def recognises(head: str) -> bool:
    """Look for a record in either form."""
    if _is_json(head):
        return True
    return any(line.count(":") >= 42 and _COLON_ROW.search(line) for _, line in head_lines(head))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job, or a task of a parallel job, from each line."""
    fields = _COLON_FIELDS
    if _is_json(head):
        fields = _JSON_FIELDS
    return Reading(runs_query(fields, options), record_chunks(source, head, _RECORD_LIKE))


def _is_json(head: str) -> bool:
    return any(line.startswith("{") and '"job_number"' in line and '"qname"' in line for _, line in head_lines(head))
