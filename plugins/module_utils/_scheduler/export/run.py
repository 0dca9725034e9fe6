"""Finds the host's scheduler and writes its export."""

import gzip
import io
import os
import re
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, Optional

from ..._files import make_folder, parse_mode, replace_file
from ..errors import SchedulerError
from ..shell import Shell
from . import accelerator, gridengine, htcondor, lsf, pbs, slurm
from .clock import host_timezone, to_epoch
from .request import Request

# Each module has the functions is_here and export.
_SCHEDULERS = {
    "slurm": slurm,
    "gridengine": gridengine,
    "pbs": pbs,
    "lsf": lsf,
    "htcondor": htcondor,
    "accelerator": accelerator,
}
_PRIVATE = 0o600
# No name, no time and no operating system. The program gzip notes at least the last.
_OWN_HEADER = re.compile(rb"\x1f\x8b\x08\0{5}.\xff", re.DOTALL)


def export_jobs(options: Dict[str, Any], check_mode: bool = False) -> Dict[str, Any]:
    """Take the options of job_export, and return its result with a list of `warnings`."""
    request = _request(options)
    mode = _mode(options)
    scheduler = options["scheduler"]
    if scheduler == "auto":
        scheduler = _installed_scheduler()
    dest = os.path.abspath(options["dest"])
    files: List[str] = []
    changed = False
    with _explaining_os_errors(dest):
        streams = _SCHEDULERS[scheduler].export(request)
        if not check_mode:
            make_folder(Path(dest), mode)
        for name, stream in streams.items():
            lines = _with_errors_explained(stream, dest)
            first_line = next(lines, None)
            if first_line is None:
                continue
            path = os.path.join(dest, f"{name}.gz")
            files.append(path)
            if _write_archive(path, chain([first_line], lines), check_mode, mode):
                changed = True
        conf_lines = slurm.conf_lines(request) if options.get("slurm_conf") and scheduler == "slurm" else []
        conf_path = os.path.join(dest, "slurm.conf.gz") if conf_lines else None
        if conf_path:
            changed |= _write_archive(conf_path, conf_lines, check_mode, mode)
    if not files:
        request.warnings.append(f"{scheduler} has no record of any job in this period. Check start and end.")
    return {
        "changed": changed,
        "scheduler": scheduler,
        "files": files,
        "slurm_conf": conf_path,
        "timezone": host_timezone(),
        "start": request.start,
        "end": request.end,
        "warnings": request.warnings,
    }


def _mode(options: Dict[str, Any]) -> Optional[int]:
    try:
        return parse_mode(options.get("mode"))
    except ValueError as error:
        raise SchedulerError(str(error)) from error


def _request(options: Dict[str, Any]) -> Request:
    start = to_epoch("start", options["start"], options["timezone"])
    end = to_epoch("end", options["end"], options["timezone"])
    if start is not None and end is not None and start >= end:
        raise SchedulerError(f"end ({options['end']}) is not after start ({options['start']}). The end is exclusive.")
    window_seconds = round(options["window_days"] * 86400)
    if window_seconds < 1 or options["timeout"] <= 0:
        raise SchedulerError("window_days and timeout must be above 0.")
    return Request(Shell(options["timeout"]), start, end, window_seconds, options["log_dir"])


def _installed_scheduler() -> str:
    found = [name for name, module in _SCHEDULERS.items() if module.is_here()]
    if len(found) > 1:
        raise SchedulerError(f"This host has {' and '.join(found)}. Set scheduler to the one to export.")
    if not found:
        raise SchedulerError(
            "Found no scheduler on this host. Ansible runs no login script, so give the task the environment that "
            "the scheduler needs (PATH, SGE_ROOT, PBS_CONF_FILE, LSF_ENVDIR or VOVDIR), or set scheduler and log_dir."
        )
    return found[0]


@contextmanager
def _explaining_os_errors(default_path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        path = error.filename or default_path
        raise SchedulerError(f"{path}: {error.strerror}. Check the path, permissions and free space.") from error


def _with_errors_explained(lines: Iterable[bytes], default_path: str) -> Iterator[bytes]:
    """Lines are read while the archive is written, and a fault in reading must not be blamed on the archive."""
    with _explaining_os_errors(default_path):
        yield from lines


def _write_archive(path: str, lines: Iterable[bytes], check_mode: bool, mode: Optional[int] = None) -> bool:
    """Replace the file with the lines, compressed. Returns whether that changes it."""
    if os.path.isfile(path) and not os.path.islink(path):
        with open(path, "rb") as earlier:
            start = earlier.read(10)
        if start and not _OWN_HEADER.match(start):
            raise SchedulerError(f"{path}: job_export did not write this. Move it away, or choose another dest.")

    def write(temp_path: Path) -> None:
        # It is made anew, so that root never writes to a link that the folder's owner put in its place.
        temp_path.unlink()
        with open(os.open(temp_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _PRIVATE), "wb") as file:
            if os.geteuid() == 0 and not check_mode:  # The folder's owner can then fetch it without become.
                os.fchown(file.fileno(), temp_path.parent.stat().st_uid, -1)
            # With no name or time in the header, the same jobs give the same bytes.
            archive = gzip.GzipFile(filename="", mode="wb", compresslevel=4, fileobj=file, mtime=0)
            with io.BufferedWriter(archive, 2**18) as buffered:
                buffered.writelines(lines)

    return replace_file(Path(path), write, check_mode, mode)
