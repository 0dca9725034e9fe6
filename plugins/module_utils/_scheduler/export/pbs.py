"""The history of PBS Pro, OpenPBS and Torque, from the daily accounting logs."""

import os
from typing import Optional

from .logs import log_files, log_lines, setting
from .request import Request, Streams

_USUAL_HOMES = ("/var/spool/pbs", "/var/spool/torque", "/var/lib/torque")


def is_here() -> bool:
    return bool(_folder())


def export(request: Request) -> Streams:
    paths = log_files(request.log_dir or _folder(), r"\d{8}(\.\w+)?", "files named YYYYMMDD")
    return {"pbs.txt": log_lines(request, paths)}


def _folder() -> "Optional[str]":
    home = os.environ.get("PBS_HOME") or setting(os.environ.get("PBS_CONF_FILE", "/etc/pbs.conf"), "PBS_HOME")
    # Only root may look inside server_priv.
    private = (os.path.join(folder, "server_priv") for folder in ([home] if home else _USUAL_HOMES))
    return next((os.path.join(folder, "accounting") for folder in private if os.path.isdir(folder)), None)
