"""Holds each figure of a run against the others. One that cannot be true is replaced, so that it spoils no total."""

from collections.abc import Mapping
from dataclasses import dataclass

from .._common.formatting import counted
from .._common.units import DAY
from .database import Database, quoted

# Times may be cut to the minute, and a scheduler may stamp them a little before or after it starts its own count.
_SLACK_SECONDS = 300
_FIVE_YEARS = 5 * 366 * DAY
_TIB = 2**40
_MOST_NODES = "coalesce(nodes, cores)"
_EXCESS = "run_seconds - (ended - started)"
# In a log that is read in another zone than its own, an hour is missing when the clocks go back.
_RUNS_TOO_LONG = f"{_EXCESS} > {_SLACK_SECONDS} and abs({_EXCESS} - 3600) > {_SLACK_SECONDS}"
_TIMES_ARE_DAYS = f"(ended - started) % {DAY} in (0, 3600, {DAY - 3600}) and {_EXCESS} < {DAY + 3600}"


@dataclass(frozen=True)
class _Check:
    is_failed: str
    replacements: Mapping[str, str]  # by column
    doubt: str


# A core may have eight threads, and a job that is not confined to its cores may use a whole node's.
_CPU_TIME = _Check(
    "cpu_seconds > greatest(16.0 * cores, 256.0 * nodes, 256) * (greatest(run_seconds, ended - started) + 60)",
    {"cpu_seconds": "null"},
    "the CPU time is more than the job's nodes could have given, so it is left out. Check how the log measures it",
)
# No machine has over 64 TiB.
_PEAK_MEMORY = _Check(
    f"""peak_memory_bytes / {_MOST_NODES} > {_TIB} and (
        peak_memory_bytes / {_MOST_NODES} > {64 * _TIB} or peak_memory_bytes / 100 > requested_memory_bytes
    )""",
    {"peak_memory_bytes": "null"},
    "the peak memory is more than the job's nodes could have held, so it is left out. Check its unit",
)
# A run time that is shorter than the time from start to end is no fault, since it leaves out suspension.
_CHECKS = (
    _Check(
        f"{_RUNS_TOO_LONG} and ended >= started and not ({_TIMES_ARE_DAYS})",
        {"run_seconds": "ended - started"},
        "the run time is longer than the time from start to end, which is used instead. Check the run time's unit",
    ),
    _Check(
        f"{_RUNS_TOO_LONG} and (ended < started or ({_TIMES_ARE_DAYS}))",
        {"ended": "started + floor(run_seconds)"},
        "the end is too early for the start and the run time, so it is taken from those. Check the log's times",
    ),
    _Check(
        f"started - submitted > {_FIVE_YEARS} or started - eligible > {_FIVE_YEARS}",
        {"submitted": "null", "eligible": "null"},
        "the wait is over five years, so it is left out. Check the log's times",
    ),
    _Check(
        "nodes > cores",
        {"nodes": "null"},
        "there are more nodes than cores, so the nodes are left out. Check that the cores are the whole job's",
    ),
    _Check(
        f"gpus > 128 * {_MOST_NODES} and gpus > cores",
        {"gpus": "0"},
        "there are more GPUs than the job's nodes could have held, so none is counted. Check the log's GPU counts",
    ),
    _Check(
        f"requested_memory_bytes > greatest({64 * _TIB} * {_MOST_NODES}, {_TIB} * cores)",
        {"requested_memory_bytes": "null"},
        "the memory request is more than the job's nodes could have held, so it is left out. Check its unit",
    ),
    _Check(
        "gpu_utilization not between 0 and 1",
        {"gpu_utilization": "null"},
        "the GPU utilization is not from 0 to 100%, so it is left out. Check its unit",
    ),
    _CPU_TIME,
    _PEAK_MEMORY,
)


def cross_checked(table: str) -> str:
    """Make a query of the table's records in which impossible figures are replaced, and `doubt` says so."""
    flags = []
    causes = []
    columns = []
    for number, check in enumerate(_CHECKS):
        flags.append(f"skip_reason is null and ({check.is_failed}) as fails_{number}")
        causes.append(f"case when fails_{number} then {quoted(check.doubt)} end")
        for name, value in check.replacements.items():
            columns.append(f"case when fails_{number} then {value} else {name} end as {name}")
    fails_any = " or ".join(f"fails_{number}" for number in range(len(_CHECKS)))
    all_causes = f"concat_ws(chr(31), nullif(doubt, ''), {', '.join(causes)})"
    columns.append(f"case when {fails_any} then {all_causes} else doubt end as doubt")
    return f"select * replace ({', '.join(columns)}) from (select *, {', '.join(flags)} from {table})"


def check_use_of_steps(db: Database, with_ids: bool) -> list[str]:
    """Check `runs` again once their steps have given them CPU time and memory. Returns the warnings."""
    warnings = []
    for check in (_CPU_TIME, _PEAK_MEMORY):
        ((count, first_id),) = db.rows(f"select count(*), arg_min(id, position) from runs where {check.is_failed}")
        if not count:
            continue
        for name, value in check.replacements.items():
            db.run(f"update runs set {name} = {value} where {check.is_failed}")
        example = f" the first of job {first_id!r}," if with_ids else ""
        warnings.append(f"In the steps of {counted(count, 'run')},{example} {check.doubt}.")
    return warnings
