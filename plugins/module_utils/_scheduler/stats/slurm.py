"""Samples of slurmctld, from sdiag."""

import re
import time
from typing import Any, Dict, Optional

from ..errors import SchedulerError
from ..shell import Shell
from .sample import Counter, Sample, counter

DEFAULT_INTERVAL = 10
_USERS_LISTED = 200  # slurmctld has room for no more.
_CURE = "Check that slurmctld is running (scontrol ping), and that name, if set, is a cluster of sacctmgr's."
_CUT_OFF = "sdiag's output is cut off or changed. Save it again with: sdiag > FILE"
_HEADING = re.compile(
    "Main schedule statistics|Backfilling stats|Remote Procedure Call statistics by .*|Pending RPC statistics"
)
_FIGURE = re.compile(r"^([^:\n]+):\s*(\d+)[ \t]*$", re.MULTILINE)
_RPC = re.compile(r"\s*(.+?)\s*\( *\d+\) count:(\d+)\s+ave_time:\d+\s+total_time:(\d+).*")
# These give each queue's name in sdiag's text, and in its JSON.
_QUEUE_LABELS = {
    "agent": "Agent queue size",
    "database": "DBD Agent queue size",
    "pending_jobs": "Jobs pending",
    "running_jobs": "Jobs running",
}
_QUEUE_KEYS = {
    "agent": "agent_queue_size",
    "database": "dbd_agent_queue_size",
    "pending_jobs": "jobs_pending",
    "running_jobs": "jobs_running",
}

# These give the arguments of _cycle in the text, and for each scheduler in the JSON.
_CYCLE_LABELS = ("Total cycles", "Mean cycle", "Max cycle", "Last cycle", "Last queue length")
_CYCLE_KEYS = {
    "main": (
        "schedule_cycle_total",
        "schedule_cycle_mean",
        "schedule_cycle_max",
        "schedule_cycle_last",
        "schedule_queue_length",
    ),
    "backfill": ("bf_cycle_counter", "bf_cycle_mean", "bf_cycle_max", "bf_cycle_last", "bf_queue_len"),
}

Table = Dict[str, Counter]


def take_sample(shell: Shell, cluster: "Optional[str]") -> Sample:
    """Ask the running slurmctld."""
    command = ["sdiag"]  # Only its text is the same in all versions.
    if cluster:
        command.append(f"--cluster={cluster}")
    sample = from_text(shell.text(command, _CURE))
    return {**sample, "clock": time.monotonic(), "name": cluster}


def from_text(text: str) -> Sample:
    """Read the output of sdiag."""
    sections = _HEADING.split(text)
    if len(sections) not in (5, 6):  # Older versions end with the table of users.
        raise SchedulerError(_CUT_OFF)
    general, main, backfill, by_type, by_user = sections[:5]
    probes, users = _rpcs_in_text(by_type), _rpcs_in_text(by_user)
    if len(sections) == 5 and not _has_every_user(probes, users, by_user):
        raise SchedulerError(_CUT_OFF)
    figures = _figures_in_text(general)
    return _sample(
        _instant("sdiag output at", general),
        _instant("Data since", general),
        figures.get("Server thread count"),
        {queue: figures.get(label) for queue, label in _QUEUE_LABELS.items()},
        probes=probes,
        users=users,
        cycles={"main": _cycle_in_text(main), "backfill": _cycle_in_text(backfill)},
    )


def from_json(document: "Dict[str, Any]") -> Sample:
    """Read the output of sdiag --json."""
    figures = dict(document["statistics"].items())
    for key, value in figures.items():
        if isinstance(value, dict) and "number" in value:  # Later versions wrap some as {set, infinite, number}.
            figures[key] = value["number"]
    probes, users = {}, {}
    for row in figures["rpcs_by_message_type"] or ():
        probes[row["message_type"]] = _rpc(row["count"], row["total_time"])
    for row in figures["rpcs_by_user"] or ():
        users[row.get("user") or str(row["user_id"])] = _rpc(row["count"], row["total_time"])
    return _sample(
        int(figures["req_time"]),
        int(figures["req_time_start"]),
        figures.get("server_thread_count"),
        {queue: figures.get(key) for queue, key in _QUEUE_KEYS.items()},
        probes=probes,
        users=users,
        cycles={name: _cycle(*map(figures.get, keys)) for name, keys in _CYCLE_KEYS.items()},
    )


def _sample(
    sampled_at: int, since: int, threads: "Optional[int]", queues: "Dict[str, Optional[int]]", **tables: Table
) -> Sample:
    return {
        "scheduler": "slurm",
        "daemon": "slurmctld",
        "name": None,
        "time": sampled_at,
        "clock": None,
        "started": since or None,  # It is 0 for a moment after a start.
        "tables": tables,
        "loop": {},
        "attrs": {},
        "gauges": {"threads": threads, "queues": queues},
        "notes": [],
    }


def _instant(label: str, header: str) -> int:
    """Older versions give no epoch seconds, and then the date is in this host's time zone."""
    match = re.search(label + r"\s+([^(\n]*)(?:\((\d+)\))?", header)
    if not match:
        raise SchedulerError(_CUT_OFF)
    date, epoch = match.groups()
    if epoch:
        return int(epoch)
    try:
        return int(time.mktime(time.strptime(date.strip())))
    except (ValueError, OverflowError) as error:
        raise SchedulerError(f"cannot read the date {date.strip()[:80]!r}: {_CUT_OFF}") from error


def _has_every_user(probes: Table, users: Table, user_section: str) -> bool:
    """Nothing marks the end of older output. But its last row must be whole, and both tables count the same calls."""
    last_row = re.search(r"count:(\d+)\s+ave_time:(\d+)\s+total_time:(\d+)\s*\Z", user_section)
    if last_row:
        count, mean, total = map(int, last_row.groups())
        if total < count * mean:
            return False
    is_full = user_section.count("total_time:") >= _USERS_LISTED
    return is_full or sum(row["count"] for row in users.values()) >= sum(row["count"] for row in probes.values())


def _figures_in_text(section: str) -> "Dict[str, int]":
    return {label.strip(): int(value) for label, value in _FIGURE.findall(section)}


def _cycle_in_text(section: str) -> Counter:
    return _cycle(*map(_figures_in_text(section).get, _CYCLE_LABELS))


def _rpcs_in_text(section: str) -> Table:
    table: Table = {}
    for line in filter(str.strip, section.split("\n")):
        if line.strip() == "No RPCs recorded yet.":
            continue
        match = _RPC.fullmatch(line)
        if not match:
            raise SchedulerError(f"cannot read {line.strip()[:80]!r}: {_CUT_OFF}")
        name, count, microseconds = match.groups()
        # Users without an account on this host all have the name nobody.
        known = table.get(name, _rpc(0, 0))
        added = _rpc(int(count), int(microseconds))
        table[name] = counter(known["count"] + added["count"], known["runtime"] + added["runtime"])
    return table


def _rpc(count: int, microseconds: int) -> Counter:
    return counter(int(count), microseconds / 1e6)


def _cycle(
    count: "Optional[int]",
    mean: "Optional[int]",
    longest: "Optional[int]",
    last: "Optional[int]",
    queue_length: "Optional[int]",
) -> Counter:
    """The counter of a scheduler's cycles. sdiag gives their times in microseconds."""
    if not count:
        return counter(count, 0.0, last=None, queue_length=queue_length)
    runtime = None
    if mean is not None:
        runtime = mean / 1e6 * count
    return counter(
        count,
        runtime,
        uncertainty=count / 1e6,  # The mean is cut to whole microseconds.
        maximum=_seconds(longest),
        last=_seconds(last),
        queue_length=queue_length,
    )


def _seconds(microseconds: "Optional[int]") -> "Optional[float]":
    if microseconds is None:
        return None
    return microseconds / 1e6
