"""The census as a workbook, with a row for each host where the other views fold them."""

from collections.abc import Sequence
from pathlib import Path

from ..._common.hostnames import natural_order
from ..._common.units import GIB, HOURS_PER_MONTH
from ..._report.workbook import (
    COUNT,
    DECIMAL,
    MONEY,
    RATE,
    WHOLE_MONEY,
    Cell,
    Formula,
    SummaryLine,
    Workbook,
    open_workbook,
)
from ..analysis.checks import CHECKS
from ..analysis.summary import Summary
from ..model import Finding, Node
from . import wording

_MOST_ROWS = 1_000_000  # Excel's limit is 1,048,576, and census.json holds any more.
_CELL_CHARACTERS = 32_000  # Excel's limit is 32,767.
_NODE_SETTINGS = ("product", "bios", "microcode", "os", "kernel", "governor", "gpu_driver")
# The heading and the format of each column of the sheet Kinds. Its formulas name them by these letters.
_KIND_COLUMNS = {
    "CPU": "",  # A
    "Hosts": "",  # B
    "GPU": "",  # C
    "Nodes": COUNT,  # D
    "Sockets": COUNT,  # E
    "Cores": COUNT,  # F
    "Threads": COUNT,  # G
    "Memory (GiB)": DECIMAL,  # H
    "GPUs": COUNT,  # I
    "Nearest EC2 type": "",  # J
    "USD an hour": RATE,  # K
    "USD a month, all nodes": MONEY,  # L
}


def write_workbook(path: Path, summary: Summary, nodes: list[Node], findings: list[Finding]) -> None:
    """Write census.xlsx."""
    with open_workbook(path) as book:
        _add_summary(book, summary)
        _add_kinds(book, summary)
        _add_findings(book, findings)
        _add_nodes(book, nodes, wording.worst_severities(summary))
        if summary["changes"] is not None:
            _add_changes(book, summary["changes"])
        _add_not_checked(book, summary)
        _add_notes(book, summary)


def _add_summary(book: Workbook, summary: Summary) -> None:
    total = summary["totals"]
    hosts = wording.hosts_by_severity(summary)
    lines = [
        SummaryLine("Nodes, by their worst finding"),
        SummaryLine("Critical", len(hosts["critical"]), COUNT, "The sheet Findings has each node's own detail."),
        SummaryLine("Warning", len(hosts["warning"]), COUNT),
        SummaryLine("For information", len(hosts["info"]), COUNT),
        SummaryLine("What the cluster has"),
        SummaryLine("Nodes that gave their facts", total["nodes"], COUNT, "The sheets Kinds and Nodes list them."),
        SummaryLine("Nodes that gave none", total["hosts_without_facts"], COUNT),
        SummaryLine("Cores", _or_unknown(total["cores"]), COUNT),
        SummaryLine("Memory (GiB)", _or_unknown(_gib(total["memory_bytes"])), COUNT),
        SummaryLine("GPUs", _or_unknown(total["gpus"]), COUNT),
        SummaryLine("The same fleet, rented from Amazon EC2"),
        *_price_lines(summary),
    ]
    notes = [*wording.left_out(summary), wording.PRICE_METHOD, *summary["notes"]]
    book.add_summary("Cluster census", wording.coverage(summary), " ".join(wording.answer(summary)), lines, notes)


def _price_lines(summary: Summary) -> list[SummaryLine]:
    """They follow the total of the sheet Kinds."""
    monthly_price = summary["price"]["usd_per_month"]
    if monthly_price is None:
        return [SummaryLine("A month", wording.NOT_PRICED)]
    total_cell = f"Kinds!L{len(summary['kinds']) + 2}"
    remark = f"In US dollars: {wording.price_basis(summary)}."
    return [
        SummaryLine("A month", Formula(f"={total_cell}", monthly_price), WHOLE_MONEY, remark),
        SummaryLine("A year", Formula(f"=12*{total_cell}", 12 * monthly_price), WHOLE_MONEY),
    ]


def _or_unknown(value: float | None) -> Cell:
    return "unknown" if value is None else value


def _add_kinds(book: Workbook, summary: Summary) -> None:
    """Counts and rates feed formulas, so that a reader can try others."""
    rows = [_kind_row(node_kind, row_number) for row_number, node_kind in enumerate(summary["kinds"], start=2)]
    if rows:
        rows.append(_total_row(summary, rows))
    sheet = book.add_table("Kinds", list(_KIND_COLUMNS), rows, list(_KIND_COLUMNS.values()))
    sheet.set_column("L:L", 18)


def _kind_row(node_kind: Summary, row_number: int) -> list[Cell]:
    hourly_price = None
    monthly_price = None
    if node_kind["ec2"]:
        hourly_price = node_kind["ec2"]["usd_per_hour"]
        monthly_price = Formula(f"=D{row_number}*K{row_number}*{HOURS_PER_MONTH}", node_kind["ec2"]["usd_per_month"])
    return [
        node_kind["cpu"],
        wording.hosts(node_kind, _CELL_CHARACTERS),
        node_kind["gpu"],
        node_kind["count"],
        node_kind["sockets"],
        node_kind["cores"],
        node_kind["logical"],
        _gib(node_kind["memory_bytes"]),
        node_kind["gpus"],
        wording.instance(node_kind),
        hourly_price,
        monthly_price,
    ]


def _total_row(summary: Summary, rows: list[list[Cell]]) -> list[Cell]:
    last = len(rows) + 1

    def over_all_nodes(column: str) -> Formula | None:
        products = []
        for node_kind, row in zip(summary["kinds"], rows, strict=True):
            value = row[ord(column) - ord("A")]
            if isinstance(value, int | float):
                products.append(node_kind["count"] * value)
        if not products:
            return None
        return Formula(f"=SUMPRODUCT(D2:D{last},{column}2:{column}{last})", sum(products))

    nodes = Formula(f"=SUM(D2:D{last})", summary["totals"]["nodes"])
    monthly_price = None
    if summary["price"]["usd_per_month"] is not None:
        monthly_price = Formula(f"=SUM(L2:L{last})", summary["price"]["usd_per_month"])
    return ["All nodes", None, None, nodes, *map(over_all_nodes, "EFGHI"), None, over_all_nodes("K"), monthly_price]


def _add_findings(book: Workbook, findings: list[Finding]) -> None:
    def worst_first(finding: Finding) -> tuple[int, list[str | int], Finding]:
        return finding.rank, natural_order(finding.host), finding

    rows = []
    for finding in sorted(findings, key=worst_first):
        known = finding.acknowledgement and wording.acknowledgement(
            finding.acknowledgement.until, finding.acknowledgement.note
        )
        what = [finding.category, finding.check, finding.message, finding.detail]
        rows.append([finding.host, finding.severity, *what, finding.subject, known or None])
    header = ["Host", "Severity", "Category", "Check", "Finding", "Detail", "Subject", "Acknowledged"]
    _add_list(book, "Findings", header, rows)


def _add_nodes(book: Workbook, nodes: list[Node], worst_severities: dict[str, str]) -> None:
    header = ["Host", "Status", "CPU", "Sockets", "Cores", "Threads", "Memory (GiB)", "GPUs"]
    header += [CHECKS[name].label for name in _NODE_SETTINGS]
    header += ["Worst finding", "Not checked"]
    formats = ["", "", "", COUNT, COUNT, COUNT, DECIMAL, COUNT]
    rows = [_node_row(node, worst_severities.get(node.host)) for node in nodes]
    _add_list(book, "Nodes", header, rows, formats)


def _node_row(node: Node, worst_severity: str | None) -> list[Cell]:
    hardware = node.hardware
    cpu = hardware.cpu if node.traits else None
    figures = [hardware.sockets, hardware.cores, hardware.logical, _gib(hardware.memory_bytes), hardware.gpus]
    settings = [node.traits.get(name, {}).get("") for name in _NODE_SETTINGS]
    not_checked = "; ".join(f"{subset}: {reason}" for subset, reason in node.unreadable.items())
    return [node.host, node.status, cpu, *figures, *settings, worst_severity, not_checked or None]


def _add_changes(book: Workbook, changes: list[Summary]) -> None:
    rows = [[host, change["check"], change["message"]] for change in changes for host in change["hosts"]]
    _add_list(book, "Changes", ["Host", "Check", "Change"], rows)


def _add_not_checked(book: Workbook, summary: Summary) -> None:
    rows = []
    for gap in wording.not_checked(summary):
        rows.append([gap["subset"], gap["reason"], wording.hosts(gap, _CELL_CHARACTERS)])
    _add_list(book, "Not checked", wording.NOT_CHECKED_HEADER, rows)


def _add_notes(book: Workbook, summary: Summary) -> None:
    notes = [
        wording.coverage(summary),
        wording.totals(summary),
        *wording.gaps_in_totals(summary),
        *wording.price(summary),
        wording.verdict(summary),
        *summary["notes"],
    ]
    if summary["slurm_lines"]:
        notes += [wording.SLURM_LINES, *summary["slurm_lines"]]
    sheet = book.add_table("Notes", ["Notes"], [[note] for note in notes])
    sheet.set_column("A:A", 130)


def _add_list(
    book: Workbook, name: str, header: Sequence[str], rows: Sequence[Sequence[Cell]], formats: Sequence[str] = ()
) -> None:
    """A sheet whose rows a reader can filter."""
    if len(rows) > _MOST_ROWS:
        rows = [*rows[:_MOST_ROWS], [f"... and {len(rows) - _MOST_ROWS:,} more rows, in census.json"]]
    sheet = book.add_table(name, header, rows, formats)
    sheet.autofilter(0, 0, len(rows), len(header) - 1)


def _gib(byte_count: int | None) -> float | None:
    if byte_count is None:
        return None
    return byte_count / GIB
