"""Gets two samples, live or saved, and compares them."""

import time
from typing import Any, Dict, Sequence

from ..classads import parse_ads
from ..errors import SchedulerError
from ..saved import json_in, read_saved
from ..shell import Shell, find_program
from . import htcondor, slurm
from .compare import compare, has_statistics
from .sample import Sample

Options = Dict[str, Any]


def daemon_info(options: Options) -> "Dict[str, Any]":
    """Turn the options of the module daemon_info into its result."""
    if options["samples"] is not None:
        return compare_saved(options["samples"], options["attrs"])
    if options["timeout"] <= 0 or (options["interval"] is not None and options["interval"] <= 0):
        raise SchedulerError("interval and timeout must be above 0.")
    shell = Shell(options["timeout"])
    options = {**options, "scheduler": _scheduler(options)}
    first = _take_sample(shell, options)
    interval = options["interval"] or _default_interval(shell, options["scheduler"])
    if options["snapshot"]:
        return {"sample": first, "interval_seconds": interval}
    if not has_statistics(first):
        return compare(first, first)  # Waiting would add nothing.
    time.sleep(interval)
    return compare(first, _take_sample(shell, options))


def compare_saved(paths: "Sequence[str]", attrs: "Sequence[str]" = ()) -> "Dict[str, Any]":
    """Compare the samples in two files, which may be given in either order."""
    if len(paths) != 2:
        raise SchedulerError(f"samples takes two files, not {len(paths)}.")
    samples = [_read(path, attrs) for path in paths]
    old, new = sorted(samples, key=lambda sample: sample["time"])
    return compare(old, new)


def _read(path: str, attrs: "Sequence[str]") -> Sample:
    text = read_saved(path)
    try:
        if "sdiag output at" in text:
            return slurm.from_text(text)
        if '"rpcs_by_message_type"' in text:
            return slurm.from_json(json_in(text))
        ads = parse_ads(text)
        if ads:
            return htcondor.from_ads(ads, attrs)
    except SchedulerError as error:
        raise SchedulerError(f"{path}: {error}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SchedulerError(f"{path}: not the output of sdiag --json ({error!r}). Save it again.") from error
    raise SchedulerError(f"{path}: not a daemon's statistics. Save the output of sdiag, or of: {htcondor.SAVE_COMMAND}")


def _scheduler(options: Options) -> str:
    """The one that the options imply, or else the one that this host has."""
    implied = {options["scheduler"]} - {"auto"}
    if options["daemon"] == "slurmctld":
        implied.add("slurm")
    elif options["daemon"]:
        implied.add("htcondor")
    if options["pool"] or options["attrs"]:
        implied.add("htcondor")
    if len(implied) > 1:
        raise SchedulerError(
            "Slurm's only daemon is slurmctld, and pool and attrs are for HTCondor. Check the options."
        )
    programs = {"htcondor": "condor_status", "slurm": "sdiag"}
    found = sorted(implied) or [name for name, program in programs.items() if find_program(program)]
    if not found:
        raise SchedulerError(
            "Found neither condor_status nor sdiag. Run this on the scheduler's host, with their folder on the PATH."
        )
    if len(found) > 1:
        raise SchedulerError("This host has both HTCondor and Slurm. Set scheduler or daemon.")
    return str(found[0])


def _take_sample(shell: Shell, options: Options) -> Sample:
    if options["scheduler"] == "slurm":
        return slurm.take_sample(shell, options["name"])
    return htcondor.take_sample(
        shell, options["daemon"], options["pool"], options["name"], options["attrs"], options["direct"]
    )


def _default_interval(shell: Shell, scheduler: str) -> float:
    if scheduler == "slurm":
        return slurm.DEFAULT_INTERVAL
    return htcondor.default_interval(shell)
