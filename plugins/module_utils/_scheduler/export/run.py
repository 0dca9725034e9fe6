"""Finds the host's scheduler and writes its export."""

import os
from typing import Any, Dict, List

from ..errors import SchedulerError
from ..shell import Shell
from . import accelerator, gridengine, htcondor, lsf, pbs, slurm
from .archive import write_archive
from .clock import host_timezone, to_epoch
from .request import Request

_SCHEDULERS = {
    "slurm": (slurm.is_here, slurm.export),
    "gridengine": (gridengine.is_here, gridengine.export),
    "pbs": (pbs.is_here, pbs.export),
    "lsf": (lsf.is_here, lsf.export),
    "htcondor": (htcondor.is_here, htcondor.export),
    "accelerator": (accelerator.is_here, accelerator.export),
}


def export_jobs(options: "Dict[str, Any]", check_mode: bool = False) -> "Dict[str, Any]":
    """Takes the options of job_export, and returns its result with a list of `warnings`."""
    request = _request(options)
    scheduler = _detect() if options["scheduler"] == "auto" else options["scheduler"]
    _, export = _SCHEDULERS[scheduler]
    files: "List[str]" = []
    changed = False
    try:
        for name, content in export(request).items():
            path = os.path.join(os.path.abspath(options["dest"]), f"{name}.gz")
            differs = write_archive(path, content, check_mode)
            if differs is not None:
                files.append(path)
                changed = changed or differs
    except OSError as error:
        raise SchedulerError(
            f"{error.filename or options['dest']}: {error.strerror}. Check the path, permissions and free space."
        ) from error
    if not files:
        request.warnings.append(f"{scheduler} has no record of any job in this period. Check start and end.")
    return {
        "changed": changed,
        "scheduler": scheduler,
        "files": files,
        "timezone": host_timezone(),
        "start": request.start,
        "end": request.end,
        "warnings": request.warnings,
    }


def _request(options: "Dict[str, Any]") -> Request:
    start, end = (to_epoch(name, options[name], options["timezone"]) for name in ("start", "end"))
    if start is not None and end is not None and start >= end:
        raise SchedulerError(f"end ({options['end']}) is not after start ({options['start']}). The end is exclusive.")
    window_seconds = round(options["window_days"] * 86400)
    if window_seconds < 1 or options["timeout"] <= 0:
        raise SchedulerError("window_days and timeout must be above 0.")
    return Request(Shell(options["timeout"]), start, end, window_seconds, options["log_dir"])


def _detect() -> str:
    found = [name for name, (is_here, _) in _SCHEDULERS.items() if is_here()]
    if len(found) > 1:
        raise SchedulerError(f"This host has {' and '.join(found)}. Set scheduler to the one to export.")
    if not found:
        raise SchedulerError(
            "Found no scheduler on this host. Ansible runs no login script, so give the task the environment that "
            "the scheduler needs (PATH, SGE_ROOT, PBS_CONF_FILE, LSF_ENVDIR or VOVDIR), or set scheduler and log_dir."
        )
    return found[0]
