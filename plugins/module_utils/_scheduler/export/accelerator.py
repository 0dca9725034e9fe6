"""Altair Accelerator's history, from its SQL database."""

import os
import shutil
from typing import Iterator, Optional

from ..errors import SchedulerError
from .request import Request, Streams

_QUERY = (
    "select jobs.id, jobs.submittime, jobs.starttime, jobs.endtime, resources.name, jobs.exitstatus, jobs.maxram, "
    "jobs.maxvm, jobs.cputime, jobs.susptime from jobs left join resources on jobs.resourcesid = resources.id"
)
_CURE = "Give the task the environment that Accelerator's vovrc.sh sets."


def is_here() -> bool:
    """Whether the environment is Accelerator's."""
    return bool(_program())


def export(request: Request) -> Streams:
    """Ask the database for the jobs of the period."""
    program = _program()
    if not program:
        raise SchedulerError(f"Found no program nc beneath VOVDIR. {_CURE}")
    return {"accelerator.txt": _rows(request, program)}


def _program() -> Optional[str]:
    """Anywhere but beneath VOVDIR, nc is netcat."""
    home = os.environ.get("VOVDIR")
    if not home:
        return None
    return shutil.which("nc", path=os.pathsep.join([f"{home}/bin", f"{home}/scripts"]))


def _rows(request: Request, program: str) -> Iterator[bytes]:
    # The windows are of end times, and a job of the period may have ended at any time since.
    windows = request.windows(None)
    for start, end in windows:
        query = f"{_QUERY} where jobs.endtime >= {start} and jobs.endtime < {end}"
        if request.end is not None:
            query += f" and jobs.submittime < {request.end}"
        for line in request.shell.lines([program, "cmd", "vovsql_query", "-e", query], _CURE):
            if line.strip():
                windows.found_jobs = True
                yield line.rstrip(b"\n") + b"\n"
