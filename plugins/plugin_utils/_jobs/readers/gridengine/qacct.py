"""The text of `qacct -j`, with a block of names and values for each record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...database import quoted
from ...sources import Source
from ..base import Reading, ReadOptions, Record, Rejected, as_fields, as_pieces, named_fields
from ..log_ends import warn_if_cut
from ..times import TimeFields, with_plain_times
from .columns import runs_query

_INSTANTS = ("qsub_time", "start_time", "end_time")
_NEEDED = ("qname", "jobnumber", "start_time", "end_time", "slots")
_KEYS = (
    *_INSTANTS,
    *("qname", "hostname", "owner", "project", "jobname", "jobnumber", "taskid", "pe_taskid", "granted_pe", "slots"),
    *("failed", "exit_status", "wallclock", "cpu", "maxvmem", "category", "hard_resources", "submit_cmd"),
    *("account", "group"),
)
_KEY_BY_BYTES = {key.encode(): key for key in _KEYS} | {b"submit_cmd_line": "submit_cmd", b"pe_task_id": "pe_taskid"}
_TIMES = TimeFields(instants=range(len(_INSTANTS)))
# What qacct prints for the time 0, in any zone.
_NO_TIME = re.compile(r"-/-|undefined|.*\b19(?:69|70)\b.*")
_MOST_OTHER_LINES = 250  # in a row: a banner, or the names that are not needed
_RESCHEDULED = ("19", "21", "24", "25")  # values of `failed`


@dataclass
class _Block:
    line: int
    values: dict[str, str] = field(default_factory=dict)
    is_cut: bool = False

    @property
    def job(self) -> int:
        """Return what a parallel job and its tasks have in common. It is a hash, since there may be millions."""
        return hash(tuple(as_fields(self.values, ("jobnumber", "taskid", "owner", "jobname"))))

    @property
    def may_be_a_task(self) -> bool:
        """Say whether this could be a task of a parallel job. Older versions do not print pe_taskid."""
        return "pe_taskid" not in self.values and self.values.get("granted_pe", "NONE") != "NONE"


def recognises(head: str) -> bool:
    """Look for lines that start with three of the names."""
    return all(re.search(rf"^{name}[ \t]+\S", head, re.MULTILINE) for name in ("qname", "jobnumber", "start_time"))


def read(source: Source, head: str, options: ReadOptions) -> Reading:
    """Read a job, or a task of a parallel job, from each block."""
    if not re.search(r"^(category|hard_resources)\s", head, re.MULTILINE):
        source.warnings.append(
            f"{source}: this qacct does not print a job's category, so requests for memory and GPUs are known only "
            "from a submit_cmd, and the price may be too low. Give the file common/accounting, which has them all."
        )
    zone = quoted(source.timezone)
    # Some versions print units, as in 14.5s and 1.5GB, and a reason after `failed`.
    fields = f"""
        select position, qname, hostname, owner, project, account, "group" as user_group, granted_pe,
            jobname as job_name,
            jobnumber as job_number,
            taskid as task_number,
            case when upper(pe_taskid) in ('', 'NONE', 'UNDEFINED') then 'NONE' else pe_taskid end as pe_taskid,
            instant(printed.qsub_time, {zone}) as submission_time,
            instant(printed.start_time, {zone}) as start_time,
            instant(printed.end_time, {zone}) as end_time,
            is_local_time(printed.start_time) as local_times,
            number(slots) as slots,
            number(regexp_extract(failed, '^[0-9]+')) as failed,
            number(regexp_extract(exit_status, '^[0-9]+')) as exit_status,
            number(rtrim(wallclock, 's')) as wallclock,
            number(rtrim(cpu, 's')) as cpu,
            bytes(rtrim(maxvmem, 'B'), 1) as peak_bytes,
            coalesce(nullif(category, ''), nullif(hard_resources, ''), submit_cmd) as category,
            null::varchar as problem
        from ({named_fields(_KEYS, _KEYS)}) printed
    """

    # Univa prints the month first in every locale.
    pieces = with_plain_times(source, lambda: as_pieces(_records(source)), _TIMES, "month_first")
    return Reading(runs_query(fields, options), pieces)


def _records(source: Source) -> Iterator[Record | Rejected]:
    job_submissions = None
    for block in _blocks(source):
        if isinstance(block, Rejected):
            yield block
            continue
        values = block.values
        if block.is_cut or not all(key in values for key in _NEEDED):
            yield Rejected(block.line, f"the block is cut off, or lacks one of {', '.join(_NEEDED)}", b"")
            continue
        if block.may_be_a_task:
            job_submissions = job_submissions or _submissions_of_parallel_jobs(source)
            is_rescheduled = values.get("failed", "").startswith(_RESCHEDULED)
            if values.get("qsub_time") != job_submissions[block.job] and not is_rescheduled:
                values["pe_taskid"] = f"{values.get('hostname')} {values['end_time']} {values.get('cpu')}"
        for key in _INSTANTS:
            if _NO_TIME.fullmatch(values.get(key, "")):
                values[key] = "0"
        yield Record(block.line, as_fields(values, _KEYS))
    warn_if_cut(source)


def _submissions_of_parallel_jobs(source: Source) -> dict[int, str | None]:
    """Find the qsub_time of each parallel job.

    A job's own block comes after those of its tasks, each of which repeats its slots but has another qsub_time.
    """
    submissions = {}
    for block in _blocks(source):
        if isinstance(block, _Block) and block.may_be_a_task:
            submissions[block.job] = block.values.get("qsub_time")
    return submissions


def _blocks(source: Source) -> Iterator[_Block | Rejected]:
    """Split the log into blocks. A name that comes again begins a block, as a rule of equals signs does."""
    block = _Block(0)
    previous = block
    last_known_line = 0
    for line_number, line in source.numbered_lines():
        words = line.split(maxsplit=1)
        key = _KEY_BY_BYTES.get(words[0]) if words else None
        if block.values and (line.startswith(b"=====") or key in block.values):
            yield block
            previous = block
            block = _Block(0)
        if key:
            block.line = block.line or line_number
            block.values[key] = b"".join(words[1:]).strip().decode()
            last_known_line = line_number
        elif words and line_number - last_known_line > _MOST_OTHER_LINES:
            yield Rejected(line_number, "it is not part of a block of qacct -j", line)
    if block.values:
        block.is_cut = block.values.keys() < previous.values.keys()
        yield block
