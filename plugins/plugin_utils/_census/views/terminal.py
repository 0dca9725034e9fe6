"""The census in a terminal. It needs no library."""

from collections.abc import Callable, Iterator

from ..._common.formatting import counted
from ..._report.terminal import table
from ..analysis.summary import Summary
from . import wording

_WIDTH = 120
_MOST_KINDS, _MOST_FINDINGS, _MOST_CHANGES = 20, 60, 20


def terminal_lines(summary: Summary) -> Iterator[str]:
    yield f"Census of {wording.reach(summary)}"
    if summary["kinds"]:
        yield ""
        yield from _composition(summary["kinds"])
        yield from ["", wording.totals(summary), *wording.gaps_in_totals(summary), *wording.price(summary)]
    yield from ["", wording.verdict(summary)]
    yield from _first(summary["findings"], _MOST_FINDINGS, "finding", _finding)
    if (changes := summary["changes"]) is not None:
        yield from ["", f"{counted(len(changes), 'change')} since the earlier census{':' if changes else '.'}"]
        yield from _first(changes, _MOST_CHANGES, "change", _change)
    if summary["not_checked"] or summary["without_peers"]["count"]:
        yield from ["", "Not checked:"]
        for gap in summary["not_checked"]:
            yield _cut(f"  {gap['subset']} on {wording.hosts(gap, 36)}: {gap['reason']}")
        if summary["without_peers"]["count"]:
            yield f"  hardware drift on {wording.hosts(summary['without_peers'], 60)}: too few peers"
    yield from map(_cut, summary["notes"])


def _composition(kinds: list[Summary]) -> Iterator[str]:
    shown = kinds[:_MOST_KINDS]
    rows = [
        [_cut(kind["cpu"], 46), wording.instance(kind).partition(" ")[0], *wording.kind_figures(kind)] for kind in shown
    ]
    header, rule, *lines = table(["CPU", "Nearest EC2", *wording.KIND_FIGURES], rows, text_columns=2)
    yield from (header, rule)
    for line, kind in zip(lines, shown, strict=True):
        yield line
        yield _cut(f"  {wording.hosts(kind, 70)}" + (f"  with {kind['gpu']}" if kind["gpu"] else ""))
    if rest := kinds[_MOST_KINDS:]:
        nodes = counted(sum(kind["count"] for kind in rest), "node")
        yield f"... and {counted(len(rest), 'more kind')} with {nodes}, in the report's files"


def _finding(finding: Summary) -> Iterator[str]:
    line = f"  {finding['severity']:<8}  {finding['message']}"
    hosts = wording.hosts(finding, _WIDTH - 15)
    yield from [f"{line}  on {hosts}"] if len(line) + len(hosts) + 5 <= _WIDTH else [_cut(line), f"{'':12}on {hosts}"]
    if finding["detail"]:
        yield _cut(f"{'':12}{wording.detail(finding)}")


def _change(change: Summary) -> Iterator[str]:
    yield f"{_cut('  ' + change['message'], 76)}  on {wording.hosts(change, 39)}"


def _first(items: list[Summary], most: int, noun: str, show: Callable[[Summary], Iterator[str]]) -> Iterator[str]:
    for item in items[:most]:
        yield from show(item)
    if len(items) > most:
        yield f"  ... and {counted(len(items) - most, f'more {noun}')}, in the report's files"


def _cut(text: str, width: int = _WIDTH) -> str:
    text = text.rstrip().replace("\r", "").replace("\n", " ")
    return text if len(text) <= width else text[: width - 3] + "..."
