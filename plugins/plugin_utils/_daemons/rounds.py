"""Samples a host's daemons in rounds, holds them to the thresholds, and shares the reports between hosts."""

import fcntl
import itertools
import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...module_utils._files import replace_file
from .._common.errors import InsightError
from .views.tables import sort_key
from .views.terminal import LOG_WIDTH, MIN_WIDTH
from .watch import Report, Watch

MAX_DAEMONS = 200
PENDING_EVERY_SECONDS = 300  # Listing all pending jobs is itself a load on slurmctld.
_PASSED_ON = ("scheduler", "pool", "attrs", "direct", "timeout", "interval", "samples")

DaemonInfo = Callable[[dict[str, Any]], dict[str, Any]]
# By the option that limits it: a figure of the rounds, and its name in words.
_LIMITS = {"max_duty_cycle": ("duty_cycle", "duty cycle"), "max_rpc_load": ("rpc_load", "RPC load")}


def check_options(options: dict[str, Any], hosts: int, daemons_each: int, forks: int) -> None:
    """Refuse options that cannot work, before the first interval is spent waiting."""
    sort_key(options["sort"])
    check_limits(options)
    if min(options["count"], options["rows"]) < 0 or (options["width"] or LOG_WIDTH) < MIN_WIDTH:
        raise InsightError(f"count and rows must be 0 or more, and width {MIN_WIDTH} or more.")
    if hosts * daemons_each > MAX_DAEMONS:
        raise InsightError(
            f"daemon_top shows at most {MAX_DAEMONS} daemons, and this is {hosts * daemons_each}. "
            "Limit the hosts, or use daemon_info."
        )
    if not options["count"] and hosts > forks:
        raise InsightError(f"With count 0, every host needs a worker of its own. Run with: --forks {hosts}")


def sample_in_rounds(
    watches: list[Watch], options: dict[str, Any], daemon_info: DaemonInfo, show: Callable[[Iterable[str]], None]
) -> Iterator[None]:
    """Yield whenever the watches have something new. Each round's last sample is the next one's first."""
    began = time.monotonic()
    intervals = [_sample(watch, options, daemon_info) for watch in watches]
    if not any(intervals):  # The samples were saved ones, or no daemon answered.
        yield
        return
    interval = max(intervals)
    is_endless = options["count"] == 0
    ending = ", until Ctrl-C" if is_endless else ""
    show([f"Sampling {watches[0].host} every {interval:g} s{ending}."])
    pending_is_due = began if is_endless else began + PENDING_EVERY_SECONDS
    for round_number in itertools.count(1):
        time.sleep(max(0, began + interval - time.monotonic()))
        began = time.monotonic()
        asks_pending = options["pending"] and (round_number == options["count"] or began >= pending_is_due)
        if asks_pending:
            pending_is_due = began + PENDING_EVERY_SECONDS
        for watch in watches:
            _sample(watch, options, daemon_info, asks_pending)
        yield
        if round_number == options["count"] or (is_endless and breaches(watches, options)):
            return


def _sample(watch: Watch, options: dict[str, Any], daemon_info: DaemonInfo, asks_pending: bool = False) -> float:
    """Returns the interval that the host suggests, or 0 if there is nothing to wait for."""
    arguments = {name: options[name] for name in _PASSED_ON}
    arguments |= {"daemon": watch.daemon, "name": watch.name, "snapshot": True, "pending": asks_pending}
    result = daemon_info(arguments)
    if result.get("failed"):
        watch.add_error(str(result.get("msg")), int(time.time()))
        return 0
    if "saved_samples" in result:
        for sample in result["saved_samples"]:
            watch.add_sample(sample)
        return 0
    watch.add_sample(result["sample"])
    if asks_pending:
        watch.pending = result.get("pending")
        watch.notes_on_pending = result.get("notes", [])
    return float(result["interval_seconds"])


def check_limits(options: dict[str, Any]) -> None:
    """Refuse a threshold that could never be passed."""
    if not 0 <= (options["max_duty_cycle"] or 0) < 1:
        raise InsightError("max_duty_cycle is a share below 1, which no duty cycle could exceed. For 95%, write 0.95.")


def breaches(watches: list[Watch], options: dict[str, Any]) -> list[str]:
    """Say which daemons passed a threshold in any round."""
    messages = []
    for watch in watches:
        for option, (figure, words) in _LIMITS.items():
            peak, threshold = watch.peak(figure), options[option]
            if threshold is not None and peak is not None and peak > threshold:
                messages.append(f"The {words} of {watch.label} reached {peak:.3g}, above {option} ({threshold:g}).")
    return messages


def unchecked(watches: list[Watch], options: dict[str, Any]) -> list[str]:
    """Say which daemons gave no figure for any threshold, since they must not pass in silence."""
    limits = {option: figure for option, (figure, _) in _LIMITS.items() if options[option] is not None}
    names = " and ".join(limits)
    messages = []
    for watch in watches:
        if limits and watch.latest and all(watch.peak(figure) is None for figure in limits.values()):
            messages.append(
                f"{names} could not be checked for {watch.label}, which gave no such figure. "
                "max_duty_cycle is for HTCondor, and max_rpc_load for Slurm."
            )
    return messages


@contextmanager
def post_reports(board: Path, worker: str, reports: list[Report]) -> Iterator[list[Report]]:
    """Replace this worker's reports, and give those of all workers. The others wait until the block ends.

    The board is a file that the workers of one task, one for each host, share.
    """
    with board.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        reports_of_worker = {}
        if board.exists():
            reports_of_worker = json.loads(board.read_text())
        reports_of_worker[worker] = reports
        replace_file(board, lambda temp_path: temp_path.write_text(json.dumps(reports_of_worker)))
        yield _one_for_each_daemon(reports_of_worker)


def _one_for_each_daemon(reports_of_worker: dict[str, list[Report]]) -> list[Report]:
    """Two entries may turn out to be one daemon, and Prometheus refuses a series that comes twice."""
    report_of_daemon = {}
    for worker in sorted(reports_of_worker):
        for report in reports_of_worker[worker]:
            report_of_daemon[report["host"], report["daemon"], report["name"]] = report
    return list(report_of_daemon.values())
