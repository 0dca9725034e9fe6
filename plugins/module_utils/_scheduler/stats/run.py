"""Gets two samples, live or saved, and compares them."""

import re
import time
from itertools import groupby
from typing import Any, Dict, List, Sequence

from ..classads import Ad, parse_ads
from ..errors import SchedulerError
from ..saved import json_documents_in, read_saved
from ..shell import Shell, find_program
from . import htcondor, slurm
from .compare import check_same_daemon, compare, has_statistics
from .pending import ask_why_pending
from .sample import Sample

Options = Dict[str, Any]
MAX_SAMPLES = 1001
_SDIAG_START = "sdiag output at"


def daemon_info(options: Options) -> "Dict[str, Any]":
    """Turn the options of the module daemon_info into its result."""
    if options["samples"] is not None and options["snapshot"]:
        samples = saved_samples(options["samples"], options["attrs"])
        return {**compare(samples[-2], samples[-1]), "saved_samples": samples}
    if options["samples"] is not None:
        return compare_saved(options["samples"], options["attrs"])
    if options["timeout"] <= 0 or (options["interval"] is not None and options["interval"] <= 0):
        raise SchedulerError("interval and timeout must be above 0.")
    shell = Shell(options["timeout"])
    options = {**options, "scheduler": _scheduler(options)}
    first = _take_sample(shell, options)
    is_slurm = options["scheduler"] == "slurm"
    interval = options["interval"] or (slurm.DEFAULT_INTERVAL if is_slurm else htcondor.default_interval(shell))
    if options["snapshot"]:
        return _with_pending({"sample": first, "interval_seconds": interval}, shell, options)
    if not has_statistics(first):
        return compare(first, first)  # Waiting would add nothing.
    time.sleep(interval)
    return _with_pending(compare(first, _take_sample(shell, options)), shell, options)


def compare_saved(paths: "Sequence[str]", attrs: "Sequence[str]" = ()) -> "Dict[str, Any]":
    """Compare two saved samples, which may be given in either order, or in one file."""
    samples = saved_samples(paths, attrs)
    if len(samples) > 2:
        raise SchedulerError(
            f"{', '.join(paths)}: there are {len(samples)} samples here, and daemon_info compares two samples. "
            "Save each in a file of its own, or use daemon_top, which shows them all as rounds."
        )
    return compare(samples[0], samples[1])


def _with_pending(result: "Dict[str, Any]", shell: Shell, options: Options) -> "Dict[str, Any]":
    """The questions come after the sample, so that they are not counted in it."""
    if not options["pending"] or options["scheduler"] != "slurm":
        return result
    try:
        pending = ask_why_pending(shell, options["name"])
        notes = pending.pop("notes")
        result["pending"] = pending
    except SchedulerError as error:  # A busy slurmctld may answer sdiag and not squeue, and the sample is still good.
        notes = [f"Why jobs are pending could not be asked: {error}"]
    return {**result, "notes": result.get("notes", []) + notes}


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


def saved_samples(paths: "Sequence[str]", attrs: "Sequence[str]") -> "List[Sample]":
    """Return the samples in these files, the oldest first. There are at least two, and all are of one daemon.

    A file may hold several, as one does that a loop appends to.
    """
    samples, notes = [], []
    for path in paths:
        found = _read(path, attrs)
        samples += found
        if len(found) > 1 and len(paths) > 1:
            notes.append(f"{path} holds {len(found)} samples, and all of them are used.")
    if len(samples) < 2:
        raise SchedulerError(
            f"samples takes two files, not {len(paths)}, unless one file holds several samples. "
            "Save the statistics again a little later, and give both."
        )
    if len(samples) > MAX_SAMPLES:
        raise SchedulerError(f"samples holds {len(samples):,} samples, and the limit is {MAX_SAMPLES:,}. Give fewer.")
    samples.sort(key=lambda sample: sample["time"])
    for sample in samples:
        check_same_daemon(samples[0], sample)
    samples = _without_repeats(samples)
    samples[-1]["notes"] += notes
    return samples


def _without_repeats(samples: "List[Sample]") -> "List[Sample]":
    """A sample that was saved twice makes no round, unless there is no other."""
    distinct = [sample for sample, _ in groupby(samples)]
    return distinct if len(distinct) > 1 else samples[:2]


def _read(path: str, attrs: "Sequence[str]") -> "List[Sample]":
    text = read_saved(path)
    try:
        if _SDIAG_START in text:
            _, *outputs = text.split(_SDIAG_START)
            return [slurm.from_text(_SDIAG_START + _without_next_header(output)) for output in outputs]
        if '"rpcs_by_message_type"' in text:
            return [slurm.from_json(document) for document in json_documents_in(text)]
        ads = parse_ads(text)
        if ads:
            return [htcondor.from_ads(answer, attrs) for answer in _answers(ads)]
    except SchedulerError as error:
        raise SchedulerError(f"{path}: {error}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise SchedulerError(f"{path}: not the output of sdiag --json ({error!r}). Save it again.") from error
    raise SchedulerError(f"{path}: not a daemon's statistics. Save the output of sdiag, or of: {htcondor.SAVE_COMMAND}")


def _without_next_header(output: str) -> str:
    """Each output of sdiag begins with a line of stars."""
    return re.sub(r"\n\*+[ \t]*\n\s*\Z", "\n", output)


def _answers(ads: "List[Ad]") -> "List[List[Ad]]":
    """Group the ads by the query that they answered. Each answer begins with the ad of the same daemon or slot."""
    answers: "List[List[Ad]]" = []
    for ad in ads:
        if (ad.get("MyType"), ad.get("Name")) == (ads[0].get("MyType"), ads[0].get("Name")):
            answers.append([])
        answers[-1].append(ad)
    return answers
