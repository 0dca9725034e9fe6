"""The census in a terminal. It needs no library."""

from collections.abc import Iterator

from ..._common.formatting import counted
from ..._report.terminal import table
from ..analysis.summary import Summary, open_findings
from . import wording

_WIDTH = 120
_INDENT = " " * 12  # to where a finding's message starts
_KIND_HOSTS_WIDTH = 70
_MOST_KINDS = 20
_MOST_FINDINGS = 60
_MOST_CHANGES = 20


def terminal_lines(summary: Summary) -> Iterator[str]:
    """Show the census in a few screens, however many nodes it has. The answer comes last, where the eye rests."""
    yield f"Census of {wording.coverage(summary)}"
    if summary["kinds"]:
        yield ""
        yield from _kinds(summary["kinds"])
    yield ""
    yield wording.verdict(summary)
    yield from _findings(open_findings(summary))
    acknowledged = [finding for finding in summary["findings"] if finding["acknowledged"]]
    if acknowledged:
        yield ""
        yield f"{counted(len(acknowledged), 'acknowledged finding')}:"
        yield from _findings(acknowledged)
    if summary["slurm_lines"]:
        yield ""
        yield wording.SLURM_LINES
        yield from summary["slurm_lines"][:_MOST_KINDS]
        yield from _remainder(len(summary["slurm_lines"]) - _MOST_KINDS, "more line")
    if summary["changes"] is not None:
        yield ""
        yield from _changes(summary["changes"])
    yield from _not_checked(wording.not_checked(summary))
    yield from summary["notes"]
    yield ""
    if summary["kinds"]:
        yield wording.totals(summary)
        yield from wording.gaps_in_totals(summary)
        yield from wording.price(summary)
    yield from wording.unchecked(summary)
    yield from wording.answer(summary)


def _kinds(node_kinds: list[Summary]) -> Iterator[str]:
    """A table, with a line of hosts under each row."""
    shown, hidden = node_kinds[:_MOST_KINDS], node_kinds[_MOST_KINDS:]
    rows = []
    for node_kind in shown:
        instance_type, _, _ = wording.instance(node_kind).partition(" (")
        figures = [cell.text for cell in wording.kind_figures(node_kind)]
        rows.append([_cut(node_kind["cpu"], 46), instance_type, *figures])
    header, rule, *lines = table(["CPU", "Nearest EC2", *wording.KIND_FIGURES], rows, text_columns=2)
    yield header
    yield rule
    for line, node_kind in zip(lines, shown, strict=True):
        hosts_line = f"  {wording.hosts(node_kind, _KIND_HOSTS_WIDTH)}"
        if node_kind["gpu"]:
            hosts_line += _cut(f"  with {node_kind['gpu']}", _WIDTH - _KIND_HOSTS_WIDTH - 2)
        yield line
        yield hosts_line
    if hidden:
        node_count = sum(node_kind["count"] for node_kind in hidden)
        yield f"... and {counted(len(hidden), 'more kind')} with {counted(node_count, 'node')}, in the report's files"


def _findings(findings: list[Summary]) -> Iterator[str]:
    for finding in findings[:_MOST_FINDINGS]:
        yield from _on_hosts(f"  {finding['severity']:<8}  {finding['message']}", finding)
        if finding["details"]:
            yield _cut(_INDENT + wording.detail(finding))
        if finding["acknowledged"]:
            yield _cut(_INDENT + wording.acknowledgement(**finding["acknowledged"]))
    yield from _remainder(len(findings) - _MOST_FINDINGS, "more finding")


def _changes(changes: list[Summary]) -> Iterator[str]:
    punctuation = ":" if changes else "."
    yield f"{counted(len(changes), 'change')} since the earlier census{punctuation}"
    for change in changes[:_MOST_CHANGES]:
        yield from _on_hosts(f"  {change['message']}", change)
    yield from _remainder(len(changes) - _MOST_CHANGES, "more change")


def _not_checked(gaps: list[Summary]) -> Iterator[str]:
    if gaps:
        yield ""
        yield "Not checked:"
    for gap in gaps:
        yield f"  {gap['subset']} on {wording.hosts(gap, 44)}: {_cut(gap['reason'], 52)}"


def _on_hosts(message: str, host_set: Summary) -> Iterator[str]:
    """The hosts get a line of their own if they do not fit beside the message."""
    hosts = "on " + wording.hosts(host_set, _WIDTH - len(_INDENT) - len("on "))
    one_line = f"{message}  {hosts}"
    if len(one_line) <= _WIDTH:
        yield one_line
    else:
        yield _cut(message)
        yield _INDENT + hosts


def _remainder(count: int, noun: str) -> Iterator[str]:
    if count > 0:
        yield f"  ... and {counted(count, noun)}, in the report's files"


def _cut(text: str, width: int = _WIDTH) -> str:
    line = text.rstrip().replace("\r", "").replace("\n", " ")
    if len(line) <= width:
        return line
    return line[: width - 3] + "..."
