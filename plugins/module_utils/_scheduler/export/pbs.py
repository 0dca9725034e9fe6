"""The history of PBS Pro, OpenPBS and Torque, from the daily accounting logs."""

import os
from typing import Optional

from .logs import log_files, log_lines, setting
from .request import Request, Streams

_USUAL_HOMES = ("/var/spool/pbs", "/var/spool/torque", "/var/lib/torque")


def is_here() -> bool:
    """Whether this host is a PBS server."""
    return bool(_folder())


def export(request: Request) -> Streams:
    """Join the daily logs."""
    paths = log_files(request.log_dir or _folder(), r"\d{8}(\.\w+)?", "files named YYYYMMDD")
    return {"pbs.txt": log_lines(request, paths)}


def _folder() -> Optional[str]:
    config_file = os.environ.get("PBS_CONF_FILE", "/etc/pbs.conf")
    configured_home = os.environ.get("PBS_HOME") or setting(config_file, "PBS_HOME")
    homes = [configured_home] if configured_home else _USUAL_HOMES
    for home in homes:
        private_folder = os.path.join(home, "server_priv")
        if os.path.isdir(private_folder):  # Only root may look inside it.
            return os.path.join(private_folder, "accounting")
    return None
