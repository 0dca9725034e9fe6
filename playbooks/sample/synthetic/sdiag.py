"""Two synthetic samples of Slurm's sdiag, a minute apart, while one user polls squeue in a loop."""

import time
from pathlib import Path

_COUNTING_SINCE = 1767225600
# A message's or a user's number, its calls in a minute, and the microseconds of one call.
_MESSAGES = {
    "REQUEST_JOB_INFO": (2003, 1900, 21_000),
    "REQUEST_PARTITION_INFO": (2009, 1950, 400),
    "REQUEST_SUBMIT_BATCH_JOB": (4003, 12, 2_500),
    "REQUEST_COMPLETE_BATCH_SCRIPT": (5018, 10, 1_900),
}
_USERS = {"user17": (2017, 3760, 10_700), "user11": (2011, 102, 4_700), "root": (0, 10, 1_900)}


def write_samples(folder: Path) -> None:
    """Write sdiag.1.txt and sdiag.2.txt."""
    (folder / "sdiag.1.txt").write_text(_sample(minutes=60))
    (folder / "sdiag.2.txt").write_text(_sample(minutes=61))


def _sample(minutes: int) -> str:
    return f"""\
*******************************************************
sdiag output at {_instant(_COUNTING_SINCE + 60 * minutes)}
Data since      {_instant(_COUNTING_SINCE)}
*******************************************************
Server thread count:  9
Agent queue size:     0
DBD Agent queue size: 0

Jobs submitted: {12 * minutes}
Jobs started:   {10 * minutes}
Jobs completed: {10 * minutes}

Main schedule statistics (microseconds):
\tLast cycle:   2100
\tMax cycle:    9400
\tTotal cycles: {20 * minutes}
\tMean cycle:   2000

Backfilling stats
\tTotal backfilled jobs (since last slurm start): {4 * minutes}
\tTotal cycles: {2 * minutes}
\tLast cycle: 61000
\tMax cycle:  180000
\tMean cycle: 60000

Remote Procedure Call statistics by message type
{_calls(_MESSAGES, minutes)}
Remote Procedure Call statistics by user
{_calls(_USERS, minutes)}
Pending RPC statistics
\tNo pending RPCs
"""


def _instant(epoch: int) -> str:
    return f"{time.asctime(time.gmtime(epoch))} ({epoch})"


def _calls(rates: dict[str, tuple[int, int, int]], minutes: int) -> str:
    text = ""
    for name, (number, calls_a_minute, microseconds) in rates.items():
        count = calls_a_minute * minutes
        text += (
            f"\t{name:40}({number:5}) count:{count:<6} ave_time:{microseconds:<6} total_time:{count * microseconds}\n"
        )
    return text
