"""A zoomable timeline of spans in lanes. It is drawn on a canvas, so it needs no library and bears 100,000s."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from .page import Widget
from .trace import Span

_TICKS_PER_SECOND = 10_000
_STEP_OF_UNIT = {"seconds": 0.001, "bytes": 1024, "count": 1}


class Detail(NamedTuple):
    """A figure from a span's details that its tooltip shows."""

    key: str
    label: str
    unit: Literal["seconds", "bytes", "count"]


def timeline(
    origin: float,
    lanes: Sequence[str],
    spans: Iterable[Span],
    colours: Mapping[str, str],
    details: Sequence[Detail] = (),
    fit: bool = False,
) -> Widget:
    """`colours` has one for each kind of span. Times count from `origin`, in epoch seconds.

    With `fit`, all lanes show at once, however thin that makes them, and no span is drawn as nested.
    """
    lane_numbers = {lane: number for number, lane in enumerate(lanes)}
    names: dict[str, int] = {}
    kinds: dict[str, int] = {}
    # A line of text for each span takes a fifth of the memory of lists of numbers.
    rows = []
    steps = [(detail.key, _STEP_OF_UNIT[detail.unit]) for detail in details]
    for lane, name, kind, started, ended, figures, height in spans:
        start, end = round((started - origin) * _TICKS_PER_SECOND), round((ended - origin) * _TICKS_PER_SECOND)
        named = f"{lane_numbers[lane]},{names.setdefault(name, len(names))},{kinds.setdefault(kind, len(kinds))}"
        row = f"{named},{start},{end - start}"
        for key, step in steps:
            row += f",{round(figure / step)}" if isinstance(figure := figures.get(key), (int, float)) else ","
        rows.append(row if height == 1 else f"{row},{height}")
    data = {
        "lanes": list(lanes),
        "names": list(names),
        "kinds": [[kind, colours.get(kind, "#7f8c99")] for kind in kinds],
        "details": [[detail.label, detail.unit, _STEP_OF_UNIT[detail.unit]] for detail in details],
        "ticksPerSecond": _TICKS_PER_SECOND,
        "fit": fit,
        "spans": ";".join(rows),
    }
    return Widget(Path(__file__).with_name("timeline.js").read_text(encoding="utf-8"), data)
