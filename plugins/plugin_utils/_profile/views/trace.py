"""trace.json, and the lanes and spans that it shares with the page's timeline."""

import re
from collections.abc import Callable, Iterator
from typing import TextIO

from ..._report import trace
from ..model import Profile, Result

_FIGURES = ("cpu_seconds", "peak_memory_bytes", "peak_pids", "read_bytes", "write_bytes")


def write_trace(profile: Profile, file: TextIO) -> None:
    """Write a Chrome trace with a lane for each host."""
    trace.write_trace(file, "Ansible", profile.start, host_lanes(profile), spans(profile, lambda result: result.status))


def host_lanes(profile: Profile) -> list[str]:
    """List the hosts, with node2 before node10."""
    hosts = {result.host for result in profile.all_results}
    return sorted(hosts, key=_natural_order)


def _natural_order(host: str) -> tuple[str, str]:
    with_padded_numbers = re.sub(r"\d+", lambda digits: digits[0].zfill(12), host)
    return with_padded_numbers, host


def spans(profile: Profile, kind_of: Callable[[Result], str]) -> Iterator[trace.Span]:
    """Yield a span for each result, followed by one for each item of its loop."""
    for result in profile.all_results:
        yield trace.Span(result.host, result.task.label, kind_of(result), result.start, result.end, _details(result))
        for position, item in enumerate(result.items or (), 1):
            name = item.label or f"item {position}"
            yield trace.Span(result.host, name, "loop item", item.start, item.end, {"status": item.status})


def _details(result: Result) -> dict[str, object]:
    details: dict[str, object] = {name: getattr(result, name) for name in _FIGURES}
    if result.remote:
        details["remote_cpu_seconds"] = result.remote.cpu_seconds
        details["remote_peak_memory_bytes"] = result.remote.peak_memory_bytes
    return details | {"status": result.status, "play": result.task.play, "path": result.task.path}
