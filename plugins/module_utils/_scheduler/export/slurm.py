"""Slurm's history, from sacct.

sacct lists a job in every window that it overlaps, but only with the steps of that window, and adds up
its CPU time from those. So a job that crosses a window's edge is asked for again by its id.
"""

import os
import pwd
import re
import time
from typing import Iterator, List, Optional, Set, Tuple

from ..errors import SchedulerError
from ..shell import find_program
from .request import Request, Streams

# JobName is last, because it may hold the separator.
COLUMNS = (
    "JobID,JobIDRaw,Cluster,Partition,QOS,Account,User,Submit,Eligible,Start,End,ElapsedRaw,Suspended,State,"
    "ExitCode,NNodes,NCPUS,NTasks,ReqMem,AllocTRES,Timelimit,TotalCPU,MaxRSS,TRESUsageInTot,NodeList,JobName"
)
_NAMES = COLUMNS.split(",")
_ID, _CLUSTER, _START, _END = (_NAMES.index(name) for name in ("JobIDRaw", "Cluster", "Start", "End"))
_ENVIRONMENT = {"TZ": "UTC", "SLURM_TIME_FORMAT": "%s", "SLURM_BITSTR_LEN": "0"}
_DATABASE_ERROR = r"(?i)error.*(slurmdbd|database|persist|too wide|too large)|accounting storage is disabled"
_CURE = (
    "Check that slurmdbd is running and that sacct works on this host. "
    "If the query was too wide or too large, set start and lower window_days."
)
_IDS_IN_A_QUERY = 500

Run = Tuple[bytes, bytes, bytes]  # id, cluster, start


def is_here() -> bool:
    return bool(find_program("sacct"))


def export(request: Request) -> Streams:
    _refuse_partial_view(request)
    _warn_of_unaccounted_gpus(request)
    return {"slurm.txt": _with_header(_records(request))}


def _with_header(records: "Iterator[bytes]") -> "Iterator[bytes]":
    first = next(records, None)
    if first:
        yield "|".join(_NAMES).encode() + b"\n" + first
        yield from records


def _records(request: Request) -> "Iterator[bytes]":
    crossing: "Set[Run]" = set()
    windows = request.windows(request.end)
    for start, end in windows:
        wanted = False
        for fields in _sacct(request, ["--starttime", _stamp(start), "--endtime", _stamp(end)]):
            if b"." not in fields[_ID]:
                windows.found_jobs = True
                ended = _epoch(fields[_END])
                began = _epoch(fields[_START]) or ended
                wanted = bool(began and ended and start <= began < end and ended < end)
                if began and began < end and not wanted:
                    crossing.add(_run(fields))
            if wanted:
                yield b"|".join(fields)
    yield from _records_by_id(request, crossing)


def _records_by_id(request: Request, runs: "Set[Run]") -> "Iterator[bytes]":
    ids = sorted({run[0].decode() for run in runs})
    for first in range(0, len(ids), _IDS_IN_A_QUERY):
        wanted = False
        for fields in _sacct(request, ["--jobs", ",".join(ids[first : first + _IDS_IN_A_QUERY])]):
            if b"." not in fields[_ID]:
                wanted = _run(fields) in runs  # Ids are reused, and an array's id lists all its tasks.
                runs.discard(_run(fields))
            if wanted:
                yield b"|".join(fields)
    if runs:
        raise SchedulerError(
            f"sacct listed job {min(runs)[0].decode()} by time but then not by id, so the export would lack it. "
            "Its record may have changed meanwhile: run the export again."
        )


def _sacct(request: Request, selection: "List[str]") -> "Iterator[List[bytes]]":
    """The fields of each record. Line breaks in a job's name become spaces."""
    # sacct escapes nothing, so only a separator that no job name holds tells a record from the rest of a name.
    separator = f"<{os.urandom(4).hex()}>"
    command = ["sacct", "--allusers", "--duplicates", "--parsable2", "--noconvert", "--noheader"]
    command += [f"--delimiter={separator}", f"--format={COLUMNS}", *selection]
    record: "List[bytes]" = []
    for line in request.shell.lines(command, _CURE, _ENVIRONMENT, _DATABASE_ERROR):
        fields = line.replace(b"\r", b" ").split(separator.encode())
        if len(fields) == len(_NAMES):
            if record:
                yield record
            record = fields
        elif record and len(fields) == 1:
            record[-1] = record[-1][:-1] + b" " + line.replace(b"\r", b" ")
        else:
            raise SchedulerError(f"sacct printed a line that is not a record: {line[:200]!r}. Is it a wrapper script?")
    if record:
        yield record


def _refuse_partial_view(request: Request) -> None:
    """With PrivateData, sacct shows an ordinary user their own jobs and says nothing of the rest."""
    if os.geteuid() == 0:
        return
    config = request.shell.text(["sacctmgr", "show", "config"], _CURE)
    if not re.search(r"(?m)^PrivateData\s*=.*\bjobs\b", config.split("SlurmDBD configuration")[-1]):
        return
    if re.search(rf"(?m)^SlurmUser(Id)?\s*=.*\({os.geteuid()}\)", config):
        return
    user = pwd.getpwuid(os.geteuid()).pw_name
    level = request.shell.text(["sacctmgr", "-nP", "show", "user", user, "format=AdminLevel"], _CURE)
    if not re.search("Operator|Admin", level):
        raise SchedulerError(
            f"Slurm has PrivateData=jobs, so sacct would hide other users' jobs from {user}. Export as root "
            "(become, or job_cost_export_become in the role) or as a user with AdminLevel=Operator."
        )


def _warn_of_unaccounted_gpus(request: Request) -> None:
    config = request.shell.text_if_any(["scontrol", "show", "config"])
    if re.search(r"(?m)^GresTypes\s*=.*\bgpu\b", config) and not re.search("AccountingStorageTRES.*gres/gpu", config):
        request.warnings.append(
            "Slurm schedules GPUs but does not record them, so GPU jobs will look like CPU jobs. "
            "Add gres/gpu to AccountingStorageTRES in slurm.conf."
        )


def _run(fields: "List[bytes]") -> Run:
    return fields[_ID], fields[_CLUSTER], fields[_START]


def _epoch(field: bytes) -> "Optional[int]":
    return int(field) if field.isdigit() else None


def _stamp(epoch: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(epoch))
