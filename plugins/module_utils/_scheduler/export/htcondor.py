"""HTCondor's history, from condor_history on an access point."""

import re
import time
from itertools import filterfalse

from ..shell import find_program
from .request import Request, Streams

# These often hold users' passwords and tokens, and no figure needs them.
_PRIVATE = re.compile(rb"(?i)(Env|Environment|Args|Arguments) = ")
_CURE = "Run this on an access point whose HISTORY setting names a file that this user can read."


def is_here() -> bool:
    """Whether this host has condor_history."""
    return bool(find_program("condor_history"))


def export(request: Request) -> Streams:
    """Ask for the ads of the period's jobs, without their environments and arguments."""
    _warn_of_rotation(request)
    # Every query scans all the history files, so windows would only add work. A remote query would be cut short.
    command = ["condor_history", "-local", "-long"]
    limits = []
    if request.start is not None:
        limits.append(f"EnteredCurrentStatus >= {request.start}")
    if request.end is not None:
        limits.append(f"QDate < {request.end}")
    if limits:
        command += ["-constraint", " && ".join(limits)]
    lines = request.shell.lines(command, _CURE)
    return {"htcondor.txt": filterfalse(_PRIVATE.match, lines)}


def _warn_of_rotation(request: Request) -> None:
    if request.start is None:
        return
    command = ["condor_history", "-local", "-forwards", "-limit", "1", "-af", "EnteredCurrentStatus"]
    oldest = request.shell.text(command, _CURE).strip()
    if oldest.isdigit() and int(oldest) > request.start:
        oldest_date = time.strftime("%Y-%m-%d %H:%M", time.gmtime(int(oldest)))
        request.warnings.append(
            f"HTCondor's history reaches back only to {oldest_date} UTC, "
            "which is after start. If older jobs were rotated away, raise MAX_HISTORY_LOG or MAX_HISTORY_ROTATIONS, "
            "or export often into job_cost's store."
        )
