"""Slurm's history, from sacct, and its settings, from slurm.conf.

sacct lists a job in every window that it overlaps, but only with the steps of that window, and adds up
its CPU time from those. So a job that crosses a window's edge is asked for again by its id.
"""

import errno
import glob
import os
import pwd
import re
import time
from typing import Iterator, List, NamedTuple, Set

from ..errors import SchedulerError
from ..shell import find_program
from .request import Request, Streams

# JobName is last, because it may hold the separator.
COLUMNS = (
    "JobID,JobIDRaw,Cluster,Partition,QOS,Account,User,Group,Submit,Eligible,Start,End,ElapsedRaw,Suspended,State,"
    "ExitCode,NNodes,NCPUS,NTasks,ReqMem,AllocTRES,Timelimit,TotalCPU,MaxRSS,TRESUsageInTot,ConsumedEnergyRaw,"
    "NodeList,JobName"
)
_NAMES = COLUMNS.split(",")
_ID = _NAMES.index("JobIDRaw")
_CLUSTER = _NAMES.index("Cluster")
_START = _NAMES.index("Start")
_END = _NAMES.index("End")
_ENVIRONMENT = {"TZ": "UTC", "SLURM_TIME_FORMAT": "%s", "SLURM_BITSTR_LEN": "0"}
_DATABASE_ERROR = r"(?i)error.*(slurmdbd|database|persist|too wide|too large)|accounting storage is disabled"
_CURE = (
    "Check that slurmdbd is running and that sacct works on this host. "
    "If the query was too wide or too large, set start and lower window_days."
)
_IDS_IN_A_QUERY = 500
_USUAL_PATHS = ("/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/run/slurm/conf/slurm.conf")
_INCLUDE = re.compile(rb'\s*include\s+"?([^#"]*[^#"\s])', re.IGNORECASE)
_COMMENT = re.compile(rb"(?<!\\)#.*")
_SECRET = re.compile(rb"\b\w*(?:pass|password|host|loc|params|parameters)\s*=", re.IGNORECASE)
_DESCRIBES_NODES = re.compile(rb"\s*(?:nodename|nodeset|partitionname|select\w+)\s*=", re.IGNORECASE)
_DEEPEST = 20


class _Run(NamedTuple):
    """What tells one run of a job from every other."""

    job_id: bytes
    cluster: bytes
    start: bytes


def is_here() -> bool:
    """Whether this host has sacct."""
    return bool(find_program("sacct"))


def export(request: Request) -> Streams:
    """Ask sacct for the jobs of the period, with their steps."""
    _refuse_partial_view(request)
    _warn_of_unaccounted_gpus(request)
    return {"slurm.txt": _with_header(_records(request))}


def _with_header(records: Iterator[bytes]) -> Iterator[bytes]:
    """With no records there is no header either, and so no file."""
    first = next(records, None)
    if first:
        yield "|".join(_NAMES).encode() + b"\n"
        yield first
        yield from records


def _records(request: Request) -> Iterator[bytes]:
    """Steps follow their job, and are kept or left out with it."""
    crossing_runs: Set[_Run] = set()
    windows = request.windows(request.end)
    for start, end in windows:
        is_inside = False
        for fields in _sacct(request, ["--starttime", _iso_time(start), "--endtime", _iso_time(end)]):
            if _is_job(fields):
                windows.found_jobs = True
                ended = _epoch(fields[_END])
                began = _epoch(fields[_START]) or ended  # A job that was cancelled while it waited has no start.
                began_before_end = 0 < began < end
                is_inside = began_before_end and start <= began and 0 < ended < end
                if began_before_end and not is_inside:
                    crossing_runs.add(_run(fields))
            if is_inside:
                yield b"|".join(fields)
    yield from _records_by_id(request, crossing_runs)


def _records_by_id(request: Request, runs: Set[_Run]) -> Iterator[bytes]:
    ids = sorted({run.job_id.decode() for run in runs})
    outstanding = set(runs)
    for first in range(0, len(ids), _IDS_IN_A_QUERY):
        is_wanted = False
        for fields in _sacct(request, ["--jobs", ",".join(ids[first : first + _IDS_IN_A_QUERY])]):
            if _is_job(fields):
                is_wanted = _run(fields) in outstanding  # Ids are reused, and an array's id lists all its tasks.
                outstanding.discard(_run(fields))
            if is_wanted:
                yield b"|".join(fields)
    if outstanding:
        job_id = min(outstanding).job_id.decode()
        raise SchedulerError(
            f"sacct listed job {job_id} by time but then not by id, so the export would lack it. "
            "Its record may have changed meanwhile: run the export again."
        )


def _sacct(request: Request, selection: List[str]) -> Iterator[List[bytes]]:
    """The fields of each record. Line breaks in a job's name become spaces."""
    # sacct escapes nothing, so only a separator that no job name holds tells a record from the rest of a name.
    separator = f"<{os.urandom(4).hex()}>"
    command = ["sacct", "--allusers", "--duplicates", "--parsable2", "--noconvert", "--noheader"]
    command += [f"--delimiter={separator}", f"--format={COLUMNS}", *selection]
    record: List[bytes] = []
    for line in request.shell.lines(command, _CURE, _ENVIRONMENT, _DATABASE_ERROR):
        line = line.replace(b"\r", b" ")
        fields = line.split(separator.encode())
        if len(fields) == len(_NAMES):
            if record:
                yield record
            record = fields
        elif record and len(fields) == 1:
            name_so_far = record[-1][:-1]  # without its line break
            record[-1] = name_so_far + b" " + line
        else:
            raise SchedulerError(f"sacct printed a line that is not a record: {line[:200]!r}. Is it a wrapper script?")
    if record:
        yield record


def _refuse_partial_view(request: Request) -> None:
    """With PrivateData, sacct shows an ordinary user their own jobs and says nothing of the rest."""
    if os.geteuid() == 0:
        return
    config = request.shell.text(["sacctmgr", "show", "config"], _CURE)
    _, _, slurmdbd_config = config.rpartition("SlurmDBD configuration")
    if not re.search(r"(?m)^PrivateData\s*=.*\bjobs\b", slurmdbd_config):
        return
    if re.search(rf"(?m)^SlurmUser(Id)?\s*=.*\({os.geteuid()}\)", config):
        return
    user = pwd.getpwuid(os.geteuid()).pw_name
    level = request.shell.text(["sacctmgr", "-nP", "show", "user", user, "format=AdminLevel"], _CURE)
    if not re.search("Operator|Admin", level):
        raise SchedulerError(
            f"Slurm has PrivateData=jobs, so sacct would hide other users' jobs from {user}. Export as root "
            "(become, or hpc_insight_export_become in a role) or as a user with AdminLevel=Operator."
        )


def _warn_of_unaccounted_gpus(request: Request) -> None:
    config = request.shell.text_if_any(["scontrol", "show", "config"])
    schedules_gpus = re.search(r"(?m)^GresTypes\s*=.*\bgpu\b", config)
    records_gpus = re.search("AccountingStorageTRES.*gres/gpu", config)
    if schedules_gpus and not records_gpus:
        request.warnings.append(
            "Slurm schedules GPUs but does not record them, so GPU jobs will look like CPU jobs. "
            "Add gres/gpu to AccountingStorageTRES in slurm.conf."
        )


def _is_job(fields: List[bytes]) -> bool:
    """A step has an id such as 17.batch."""
    return b"." not in fields[_ID]


def _run(fields: List[bytes]) -> _Run:
    return _Run(fields[_ID], fields[_CLUSTER], fields[_START])


def _epoch(field: bytes) -> int:
    """0 for a time that has not come, which sacct gives as Unknown or None."""
    if not field.isdigit():
        return 0
    return int(field)


def _iso_time(epoch: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(epoch))


def conf_lines(request: Request) -> List[bytes]:
    """Return slurm.conf with the files that it includes, or warn and return nothing: the jobs are of use without it."""
    config = request.shell.text_if_any(["scontrol", "show", "config"])
    running = dict(re.findall(r"(?m)^(SLURM_CONF|ClusterName)\s*=\s*(.*\S)", config))
    paths = [os.environ.get("SLURM_CONF", ""), running.get("SLURM_CONF", ""), *_USUAL_PATHS]
    path = next(filter(os.path.isfile, paths), _USUAL_PATHS[0])
    try:
        return list(_with_includes(path, os.path.dirname(path), [running.get("ClusterName", "")], 0))
    except OSError as error:
        request.warnings.append(
            f"{error.filename}: {error.strerror}, so the nodes are not taken from Slurm's settings. Export as a user "
            "who can read it, or give a copy in slurm_conf."
        )
        return []


def _with_includes(path: str, folder: str, cluster_names: List[str], depth: int) -> Iterator[bytes]:
    """Comments, and settings that may hold a password, stay on the head node."""
    if depth > _DEEPEST:
        raise OSError(errno.ELOOP, "The file includes itself", path)
    with open(path, "rb") as file:
        lines = [_COMMENT.sub(b"", line).rstrip() for line in file]
    for line in b"\n".join(lines).replace(b"\\\n", b"").split(b"\n"):
        cluster_names += map(os.fsdecode, re.findall(rb'(?i)^\s*ClusterName\s*=\s*"?([^"\s]+)', line))
        included = _INCLUDE.match(line)
        if included:
            name = os.path.join(folder, os.fsdecode(included.group(1)).replace("%c", cluster_names[-1].lower()))
            for other in sorted(glob.glob(name)) or [name]:
                yield from _with_includes(other, folder, cluster_names, depth + 1)
        elif _DESCRIBES_NODES.match(line) or (line and not _SECRET.search(line)):
            yield line + b"\n"
