"""Spans of time in lanes, written in the Chrome trace format that Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TextIO


class Span(NamedTuple):
    """Spans in one lane follow each other or nest. One that holds others comes before them."""

    lane: str
    name: str
    kind: str
    start: float
    end: float
    details: Mapping[str, object] = {}
    height: int = 1  # The lanes that it covers in a timeline, from its own on.


def write_trace(file: TextIO, title: str, origin: float, lanes: Sequence[str], spans: Iterable[Span]) -> None:
    """Times count from `origin`, in epoch seconds. Spans are written as they come."""
    numbers = {lane: number for number, lane in enumerate(lanes, 1)}
    file.write(f'{{"displayTimeUnit": "ms", "otherData": {json.dumps({"start": origin})}, "traceEvents": [\n')
    file.write(json.dumps({"ph": "M", "name": "process_name", "pid": 1, "tid": 0, "args": {"name": title}}))

    encode = json.JSONEncoder(separators=(",", ":")).encode

    def write(**event: object) -> None:
        file.write(",\n" + encode(event))

    for lane, number in numbers.items():
        write(ph="M", name="thread_name", pid=1, tid=number, args={"name": lane})
        write(ph="M", name="thread_sort_index", pid=1, tid=number, args={"sort_index": number})
    for span in spans:
        # Rounding the two ends, and not the length, keeps nested spans nested.
        start, end = (round((instant - origin) * 1e6) for instant in (span.start, span.end))
        details = {name: value for name, value in span.details.items() if value is not None}
        write(
            ph="X",
            name=span.name,
            cat=span.kind,
            pid=1,
            tid=numbers[span.lane],
            ts=start,
            dur=end - start,
            args=details,
        )
    file.write("\n]}\n")
