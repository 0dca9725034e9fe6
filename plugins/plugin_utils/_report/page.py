"""One self-contained HTML page, built from blocks. All text in a block is escaped here."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2

from .._common.errors import require

# Okabe and Ito's colours stay apart for colour-blind readers; paler ones follow.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#b8b032", "#7f8c99"]
_LABEL_KEYS = ("name", "x", "y", "text", "hovertext", "labels", "customdata")


@dataclass(frozen=True)
class Heading:
    """The title of a section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """Some sentences."""

    text: str
    style: str = ""  # "lead", "note" or "warning"


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Tiles:
    """Headline figures, each as (value, label)."""

    figures: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """The first `text_columns` align left, and the figures after them right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    caption: str = ""


@dataclass(frozen=True)
class Chart:
    """A Plotly chart. Users' text may go in the traces' labels, never in `layout` or a hovertemplate."""

    title: str
    traces: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any] = field(default_factory=dict)
    height: int = 360

    @property
    def figure(self) -> dict[str, Any]:
        """The data and layout for Plotly, with every label escaped."""
        traces = [dict(trace) for trace in self.traces]
        for trace in traces:
            for key in trace.keys() & _LABEL_KEYS:
                trace[key] = _as_text(trace[key])
        return {"data": traces, "layout": dict(self.layout)}


@dataclass(frozen=True)
class Widget:
    """A part that draws itself. `script` is the project's own JavaScript function of (element, data)."""

    script: str
    data: object


Block = Heading | Paragraph | Bullets | Tiles | Table | Chart | Widget


def render_page(title: str, subtitle: str, blocks: Iterable[Block]) -> str:
    """Only a page with a Chart needs Plotly."""
    blocks = list(blocks)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8"))
    return template.render(
        title=title,
        subtitle=subtitle,
        blocks=[(type(block).__name__, block) for block in blocks],
        colours=COLOURS,
        plotly=_plotly_script() if any(isinstance(block, Chart) for block in blocks) else "",
    )


def _as_text(label: object) -> object:
    """Plotly reads tags and links in its labels."""
    if isinstance(label, str):
        return html.escape(label, quote=False)
    return [_as_text(item) for item in label] if isinstance(label, list | tuple) else label


def _plotly_script() -> str:
    require("A page with charts", "plotly")
    package = find_spec("plotly")  # Importing it would only cost time.
    return (Path(str(package and package.origin)).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
