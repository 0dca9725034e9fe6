"""Which of sacct's columns are read, which a header must have, and what follows if it lacks one."""

from collections.abc import Collection, Sequence

from ...._common.errors import InsightError
from ...sources import Source

USED_COLUMNS = """
    JobID Cluster JobName User Account Partition QOS State ExitCode Submit Eligible Start End Elapsed Suspended Planned
    NNodes ReqNodes NodeList NCPUS ReqCPUS CPUTime NTasks ReqMem AllocTRES ReqTRES AllocGRES ReqGRES Timelimit
    TimelimitRaw TotalCPU UserCPU SystemCPU MaxRSS TRESUsageInTot TRESUsageInAve ConsumedEnergy ConsumedEnergyRaw
    Group
""".lower().split()
INSTANT_COLUMNS = ("submit", "eligible", "start", "end")
DURATION_COLUMNS = ("elapsed", "suspended", "planned", "cputime", "timelimit", "totalcpu", "usercpu", "systemcpu")
# sacct leaves these empty on a step's row.
JOB_ONLY_COLUMNS = ("partition", "user", "timelimit", "timelimitraw", "qos")

HOW_TO_EXPORT = (
    "Export with hpc.insight.job_export, or with: sacct --allusers --duplicates --parsable2 -S <from> -E <to> -o "
    "JobID,Cluster,Partition,QOS,Account,User,Group,Submit,Eligible,Start,End,Elapsed,Suspended,State,ExitCode,NNodes,"
    "NCPUS,NTasks,ReqMem,AllocTRES,Timelimit,TotalCPU,MaxRSS,TRESUsageInTot,ConsumedEnergyRaw,NodeList,JobName"
)
# The column that serves for each, in an export that lacks it.
_STAND_INS = {
    "jobid": "jobidraw",
    "elapsed": "elapsedraw",
    "nnodes": "allocnodes",
    "ncpus": "alloccpus",
    "cputime": "cputimeraw",
    "planned": "reserved",
}
_HELD_CORES = {"ncpus", "alloctres", "cputime"}
_REQUESTED_CORES = {"reqcpus", "reqtres"}


def with_stand_ins(names: Sequence[str]) -> list[str]:
    """Give a header's columns, with the name of a missing one on the column that serves for it."""
    columns = list(names)
    for name, stand_in in _STAND_INS.items():
        if name not in columns and stand_in in columns:
            columns[columns.index(stand_in)] = name
    if "elapsedraw" in columns:  # A spreadsheet cannot take this one for a time of day.
        columns[columns.index("elapsed")] = "elapsed_as_text"
        columns[columns.index("elapsedraw")] = "elapsed"
    return columns


def check_header(source: Source, line_number: int, columns: Collection[str]) -> None:
    """Refuse a header from whose columns no total follows."""
    given = set(columns)
    has_cores = not given.isdisjoint({"ncpus", "alloctres", *_REQUESTED_CORES})
    has_run_time = "elapsed" in given or {"start", "end"} <= given
    if "jobid" not in given and given.isdisjoint(JOB_ONLY_COLUMNS):
        fault = "no JobID column, so jobs cannot be told from their steps"
    elif given.isdisjoint(INSTANT_COLUMNS):
        fault = "no Start column, nor End or Submit, so jobs cannot be placed in time"
    elif not has_run_time and not (has_cores and "cputime" in given):
        fault = "no Elapsed column, and not both Start and End, so run times are unknown"
    elif not has_cores and "cputime" not in given:
        fault = "no NCPUS column, so job sizes are unknown"
    else:
        return
    raise InsightError(f"{source}, line {line_number}: the header has {fault}. {HOW_TO_EXPORT}")


def start_is_guessed(columns: Collection[str]) -> bool:
    """Planned is the time from Eligible to Start, so those two give the start, as End and Elapsed do."""
    return "start" not in columns and "end" not in columns and not ("eligible" in columns and "planned" in columns)


def notices_of_missing_columns(columns: Collection[str]) -> list[str]:
    """Say what is guessed or left out because of the columns that an export lacks."""
    given = set(columns)
    notices = []
    if "jobid" not in given:
        notices.append("there is no JobID column, so a job that is requeued, or is in two exports, counts twice.")
    if start_is_guessed(given):
        notices.append(
            "there is no Start or End column, so each job is placed at the time of its submission. Totals hold, but "
            "waits are unknown, and peaks and commitments are approximate. Export Start too."
        )
    if given.isdisjoint(_HELD_CORES):
        notices.append("there is no NCPUS column, so cores are those requested, and may be too few. Export NCPUS too.")
    if given.isdisjoint({"alloctres", "reqtres", "allocgres", "reqgres"}):
        notices.append("there is no GPU column, so any GPU job is priced as a CPU job. Export AllocTRES with sacct.")
    if given.isdisjoint({"alloctres", "reqtres", "reqmem"}):
        notices.append(
            "there is no column of requested memory, so a job that needs much is priced too low. "
            "Export AllocTRES with sacct."
        )
    return notices
