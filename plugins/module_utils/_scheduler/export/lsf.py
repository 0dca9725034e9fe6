"""LSF's history, from lsb.acct and its rotations."""

import glob
import os
from typing import Optional

from ..errors import SchedulerError
from .logs import log_files, log_lines, setting
from .request import Request, Streams


def is_here() -> bool:
    """Whether this host has an lsf.conf that says where the logs are."""
    return bool(_setting("LSB_SHAREDIR"))


def export(request: Request) -> Streams:
    """Join lsb.acct and its rotations."""
    paths = log_files(request.log_dir or _folder(), r"lsb\.acct([.-].*)?", "lsb.acct")
    unit = _setting("LSF_UNIT_FOR_LIMITS")
    if unit:
        request.warnings.append(
            f"This cluster states memory in {unit} (LSF_UNIT_FOR_LIMITS), and its log does not say so. "
            "Check that job_cost is given the same unit."
        )
    return {"lsf.txt": log_lines(request, paths)}


def _setting(name: str) -> Optional[str]:
    return setting(os.path.join(os.environ.get("LSF_ENVDIR", "/etc"), "lsf.conf"), name)


def _folder() -> Optional[str]:
    shared = _setting("LSB_SHAREDIR")
    if not shared:
        return None
    folders = sorted(glob.glob(glob.escape(shared) + "/*/logdir"))
    if len(folders) > 1:
        raise SchedulerError(f"{shared} holds several clusters. Set log_dir to one of: {', '.join(folders)}.")
    return folders[0] if folders else None
