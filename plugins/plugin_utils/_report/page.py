"""One self-contained HTML page, built from blocks. All text in a block is escaped here."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2

from .._common.errors import require
from .._common.formatting import without_folders
from .table import Level, Table

# Okabe and Ito's colours stay apart for colour-blind readers; paler ones follow.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#b8b032", "#7f8c99"]
LEGEND_ABOVE = {"showlegend": True, "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"}}
_LABEL_KEYS = ("name", "x", "y", "text", "hovertext", "labels", "customdata")


@dataclass(frozen=True)
class Answer:
    """What a page opens with: a sentence or two, a few figures as (value, label), and what those leave out."""

    sentence: str
    figures: Sequence[tuple[str, str]]
    left_out: str


@dataclass(frozen=True)
class Notice:
    """Something that the reader must not miss. Its level shows in a word and a shape."""

    text: str
    level: Level = "warning"


@dataclass(frozen=True)
class Heading:
    """The title of a section."""

    text: str
    starts_sheet: bool = False  # in print


@dataclass(frozen=True)
class Paragraph:
    """Some sentences."""

    text: str
    style: str = ""  # "note" makes them small


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    """Lines to copy, such as a scheduler's settings."""

    text: str


@dataclass(frozen=True)
class PageLink:
    """A link to another page, by its path from this one's folder."""

    text: str
    path: str


@dataclass(frozen=True)
class Tiles:
    """A section's main figures, each as (value, label)."""

    figures: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Chart:
    """A Plotly chart. Users' text may go in the traces' labels, never in `layout` or a hovertemplate.

    A chart of a single sample is left out, so its figure must stand elsewhere on the page too.
    """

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

    @property
    def has_several_samples(self) -> bool:
        """Whether there is anything to draw."""
        return any(len(trace.get(axis, ())) > 1 for trace in self.traces for axis in ("x", "y"))


@dataclass(frozen=True)
class Widget:
    """A part that draws itself. `script` is the project's own JavaScript function of (element, data)."""

    script: str
    data: object


Block = Answer | Notice | Heading | Paragraph | Bullets | Code | PageLink | Tiles | Table | Chart | Widget


def warnings_of(texts: Iterable[str]) -> list[Block]:
    """Make notices of a run's warnings. The terminal has the full paths of the files that they name."""
    return [Notice(without_folders(text)) for text in texts]


def table_section(title: str, table: Table) -> list[Block]:
    """Put a table under a heading, or leave both out if it has no rows."""
    return [Heading(title), table] if table.rows else []


def render_page(title: str, subtitle: str, blocks: Iterable[Block], scripts: bool = True) -> str:
    """Render the page. Only a Chart needs Plotly. For mail, a page without `scripts` has no charts or paging."""
    shown = [block for block in blocks if not isinstance(block, Chart) or block.has_several_samples]
    if not scripts:
        shown = [block for block in shown if not isinstance(block, Chart | Widget)]
    has_charts = any(isinstance(block, Chart) for block in shown)
    return _template().render(
        title=title,
        subtitle=subtitle,
        blocks=[(type(block).__name__, block) for block in shown],
        link_kinds=list(dict.fromkeys(block.link for block in shown if isinstance(block, Table) and block.link)),
        colours=COLOURS,
        asset=asset,
        scripts=scripts,
        plotly=_plotly_script() if has_charts else "",
    )


@cache
def asset(name: str) -> str:
    """Read the text of one of the page's own scripts, styles or templates."""
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(asset("page.html.j2"))


def _as_text(label: object) -> object:
    """Escape a label, since Plotly reads tags and links in it."""
    if isinstance(label, str):
        return html.escape(label, quote=False)
    if isinstance(label, list | tuple):
        return list(map(_as_text, label))
    return label


def _plotly_script() -> str:
    require("A page with charts", "plotly")
    package = find_spec("plotly")  # Importing it would only cost time.
    return (Path(str(package and package.origin)).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
