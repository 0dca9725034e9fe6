"""Spans of time in lanes, written in the Chrome trace format that Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TextIO

_ENCODER = json.JSONEncoder(separators=(",", ":"))


class Span(NamedTuple):
    """A stretch of time in a lane. Spans in one lane follow each other or nest, and the outer one comes first."""

    lane: str
    name: str
    kind: str  # It decides the colour in a timeline, and is the category in a trace.
    start: float
    end: float
    details: Mapping[str, object] = {}
    height: int = 1  # The lanes that it covers in a timeline, from its own on.


def write_trace(file: TextIO, title: str, origin: float, lanes: Sequence[str], spans: Iterable[Span]) -> None:
    """Write spans as they come. Times count from `origin`, in epoch seconds."""
    file.write(f'{{"displayTimeUnit": "ms", "otherData": {json.dumps({"start": origin})}, "traceEvents": [\n')
    file.write(json.dumps(_metadata_event("process_name", 0, {"name": title})))
    # The format calls a lane a thread.
    thread_of_lane = {lane: thread for thread, lane in enumerate(lanes, 1)}
    for lane, thread in thread_of_lane.items():
        _append(file, _metadata_event("thread_name", thread, {"name": lane}))
        _append(file, _metadata_event("thread_sort_index", thread, {"sort_index": thread}))
    for span in spans:
        _append(file, _span_event(span, origin, thread_of_lane[span.lane]))
    file.write("\n]}\n")


def _append(file: TextIO, event: dict[str, object]) -> None:
    file.write(",\n" + _ENCODER.encode(event))


def _metadata_event(name: str, thread: int, arguments: dict[str, object]) -> dict[str, object]:
    return {"ph": "M", "name": name, "pid": 1, "tid": thread, "args": arguments}


def _span_event(span: Span, origin: float, thread: int) -> dict[str, object]:
    # Rounding the two ends, and not the length, keeps nested spans nested.
    start_microseconds = round((span.start - origin) * 1e6)
    end_microseconds = round((span.end - origin) * 1e6)
    return {
        "ph": "X",
        "name": span.name,
        "cat": span.kind,
        "pid": 1,
        "tid": thread,
        "ts": start_microseconds,
        "dur": end_microseconds - start_microseconds,
        "args": {name: value for name, value in span.details.items() if value is not None},
    }
