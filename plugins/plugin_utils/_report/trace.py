"""Spans of time in lanes, written in the Chrome trace format that Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TextIO

from .._common.quick_json import encoded

_BATCH = 1000
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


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

    for lane, number in numbers.items():
        for name, args in (("thread_name", {"name": lane}), ("thread_sort_index", {"sort_index": number})):
            file.write(",\n" + _encode({"ph": "M", "name": name, "pid": 1, "tid": number, "args": args}))
    # One call of the encoder for each span would take most of the time.
    rest = iter(spans)
    while events := [_event(span, origin, numbers[span.lane]) for span in islice(rest, _BATCH)]:
        text = data.decode() if (data := encoded(events)) else _encode(events)
        # Quotes inside text are escaped, so this finds only the starts of events.
        file.write(",\n" + text[1:-1].replace(',{"ph":"X"', ',\n{"ph":"X"'))
    file.write("\n]}\n")


def _event(span: Span, origin: float, lane: int) -> dict[str, object]:
    # Rounding the two ends, and not the length, keeps nested spans nested.
    start, end = round((span.start - origin) * 1e6), round((span.end - origin) * 1e6)
    details = span.details
    if None in details.values():
        details = {name: value for name, value in details.items() if value is not None}
    return {
        "ph": "X",
        "name": span.name,
        "cat": span.kind,
        "pid": 1,
        "tid": lane,
        "ts": start,
        "dur": end - start,
        "args": details,
    }
