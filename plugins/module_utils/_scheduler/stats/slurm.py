"""Samples of slurmctld, from sdiag."""

import re
import time
from typing import Any, Dict, Optional

from ..errors import SchedulerError
from ..shell import Shell
from .sample import Counter, Sample, counter

DEFAULT_INTERVAL = 10
_CURE = "Check that slurmctld is running (scontrol ping), and that name, if set, is a cluster of sacctmgr's."
_CUT_OFF = "sdiag's output is cut off or changed. Save it again with: sdiag > FILE"
_RPC = re.compile(r"\s*(.+?)\s*\( *\d+\) count:(\d+)\s+ave_time:\d+\s+total_time:(\d+).*")
# Each figure's name here, in sdiag's text, and in its JSON.
_QUEUES = (
    ("agent", "Agent queue size", "agent_queue_size"),
    ("database", "DBD Agent queue size", "dbd_agent_queue_size"),
    ("pending_jobs", "Jobs pending", "jobs_pending"),
    ("running_jobs", "Jobs running", "jobs_running"),
)
_CYCLE_FIGURES = (
    ("Total cycles", "schedule_cycle_total", "bf_cycle_counter"),
    ("Mean cycle", "schedule_cycle_mean", "bf_cycle_mean"),
    ("Max cycle", "schedule_cycle_max", "bf_cycle_max"),
    ("Last cycle", "schedule_cycle_last", "bf_cycle_last"),
    ("Last queue length", "schedule_queue_length", "bf_queue_len"),
)

Table = Dict[str, Counter]


def take(shell: Shell, cluster: "Optional[str]") -> Sample:
    # Only the text is the same in all versions.
    text = shell.text(["sdiag", *([f"--cluster={cluster}"] if cluster else [])], _CURE)
    return {**from_text(text), "clock": time.monotonic(), "name": cluster}


def from_text(text: str) -> Sample:
    stamps = [re.search(rf"{label}.*\((\d+)\)", text) for label in ("sdiag output at", "Data since")]
    headings = (
        "Main schedule statistics|Backfilling stats|Remote Procedure Call statistics by .*|Pending RPC statistics"
    )
    sections = re.split(headings, text)
    if len(sections) != 6 or not (stamps[0] and stamps[1]):
        raise SchedulerError(_CUT_OFF)
    general, main, backfill = (
        {label.strip(): int(value) for label, value in re.findall(r"(?m)^([^:\n]+):\s*(\d+)[ \t]*$", section)}
        for section in sections[:3]
    )
    return _sample(
        int(stamps[0].group(1)),
        int(stamps[1].group(1)),
        general.get("Server thread count"),
        {name: general.get(label) for name, label, _ in _QUEUES},
        probes=_rpcs_in_text(sections[3]),
        users=_rpcs_in_text(sections[4]),
        cycles={
            name: _cycle(*(figures.get(labels[0]) for labels in _CYCLE_FIGURES))
            for name, figures in (("main", main), ("backfill", backfill))
        },
    )


def from_json(document: "Dict[str, Any]") -> Sample:
    # Later versions wrap some numbers as {set, infinite, number}.
    figures = {
        k: v["number"] if isinstance(v, dict) and "number" in v else v for k, v in document["statistics"].items()
    }
    return _sample(
        int(figures["req_time"]),
        int(figures["req_time_start"]),
        figures.get("server_thread_count"),
        {name: figures.get(key) for name, _, key in _QUEUES},
        probes={row["message_type"]: _rpc(row["count"], row["total_time"]) for row in figures["rpcs_by_message_type"]},
        users={
            row.get("user") or str(row["user_id"]): _rpc(row["count"], row["total_time"])
            for row in figures["rpcs_by_user"]
        },
        cycles={
            name: _cycle(*(figures.get(labels[column]) for labels in _CYCLE_FIGURES))
            for column, name in ((1, "main"), (2, "backfill"))
        },
    )


def _sample(
    moment: int, since: int, threads: "Optional[int]", queues: "Dict[str, Optional[int]]", **tables: Table
) -> Sample:
    return {
        "scheduler": "slurm",
        "daemon": "slurmctld",
        "name": None,
        "time": moment,
        "clock": None,
        "started": since or None,  # It is 0 for a moment after a start.
        "tables": tables,
        "loop": {},
        "attrs": {},
        "gauges": {"threads": threads, "queues": queues},
        "notes": [],
    }


def _rpcs_in_text(section: str) -> Table:
    table: Table = {}
    for line in filter(str.strip, section.split("\n")):
        match = _RPC.fullmatch(line)
        if not match:
            raise SchedulerError(f"cannot read {line.strip()[:80]!r}: {_CUT_OFF}")
        # Users without an account on this host all have the name nobody.
        known = table.get(match.group(1), _rpc(0, 0))
        added = _rpc(int(match.group(2)), int(match.group(3)))
        table[match.group(1)] = counter(known["count"] + added["count"], known["runtime"] + added["runtime"])
    return table


def _rpc(count: int, microseconds: int) -> Counter:
    return counter(int(count), microseconds / 1e6)


def _cycle(*figures: "Optional[int]") -> Counter:
    count, mean, longest, last, queue_length = figures
    if not count:
        return counter(count, 0.0, last=None, queue_length=queue_length)
    mean_seconds, maximum, last_seconds = (None if value is None else value / 1e6 for value in (mean, longest, last))
    runtime = None if mean_seconds is None else mean_seconds * count
    # The mean is cut to whole microseconds.
    return counter(
        count, runtime, uncertainty=count / 1e6, maximum=maximum, last=last_seconds, queue_length=queue_length
    )
