"""The tables and sentences that the terminal and the page both show."""

from collections.abc import Sequence
from typing import NamedTuple

from .._common.formatting import UNKNOWN, number, percent, size
from .analysis import Summary, Waits, by_host, by_role
from .model import Profile, Result


class Rows(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def seconds(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.2f}s"


def usage(summary: Summary, with_remote: bool) -> list[str]:
    cells = [seconds(summary.cpu_seconds), size(summary.peak_memory_bytes)]
    if with_remote:
        remote = summary.remote
        cells += [seconds(remote and remote.cpu_seconds), size(remote and remote.peak_memory_bytes)]
    return cells


def usage_header(with_remote: bool) -> list[str]:
    return ["CPU", "Peak memory", *(["Remote CPU", "Remote memory"] if with_remote else [])]


def has_remote(results: Sequence[Result]) -> bool:
    return any(result.remote for result in results)


def role_rows(results: Sequence[Result]) -> Rows:
    remote = has_remote(results)
    rows = [
        [role, seconds(own.seconds), seconds(nested), *usage(own, remote)] for role, own, nested in by_role(results)
    ]
    return Rows(["Role", "Time", "With nested roles", *usage_header(remote)], rows)


def host_rows(results: Sequence[Result]) -> Rows:
    remote = has_remote(results)
    rows = [
        [host, seconds(own.seconds), number(len(own.results)), *usage(own, remote)] for host, own in by_host(results)
    ]
    return Rows(["Host", "Time", "Tasks", *usage_header(remote)], rows)


def wait_figures(profile: Profile, waits: Waits) -> list[tuple[str, str, str]]:
    """Each as (what, seconds, share of the run)."""
    run = profile.end - profile.start
    parts = {
        "Waiting on stragglers": waits.for_stragglers,
        "Waiting for a free fork": waits.for_fork,
        "Between tasks, with no worker running": waits.no_worker,
    }
    return [(what, seconds(part), percent(part / run if run else None)) for what, part in parts.items()]
