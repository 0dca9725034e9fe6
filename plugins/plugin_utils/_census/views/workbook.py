"""The census as a workbook, with a row for each host where the other views fold them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..._common.hostnames import natural_order
from ..._report.workbook import COUNT, DECIMAL, RATE, USD, Cell, Formula, Workbook, open_workbook
from ..analysis.checks import CHECKS
from ..analysis.summary import Summary
from ..model import SEVERITIES, Finding, Node
from ..pricing import HOURS_PER_MONTH
from . import wording

_MOST_ROWS = 100_000  # census.json holds any more.
_CELL_CHARACTERS = 32_000  # Excel's limit is 32,767.
_NODE_SETTINGS = ("product", "bios", "microcode", "os", "kernel", "governor", "gpu_driver")


def write_workbook(path: Path, summary: Summary, nodes: list[Node], findings: list[Finding]) -> None:
    with open_workbook(path) as book:
        _kinds(book, summary)
        ranked = sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), natural_order(f.host), f))
        rows = [[f.host, f.severity, f.category, f.check, f.message, f.detail] for f in ranked]
        _list(book, "Findings", ["Host", "Severity", "Category", "Check", "Finding", "Detail"], rows)
        header = ["Host", "Status", "CPU", "Sockets", "Cores", "Threads", "Memory (GiB)", "GPUs"]
        header += [CHECKS[name].label for name in _NODE_SETTINGS]
        _list(book, "Nodes", header, list(map(_node_row, nodes)), ["", "", "", COUNT, COUNT, COUNT, DECIMAL, COUNT])
        if summary["changes"] is not None:
            rows = [[host, each["check"], each["message"]] for each in summary["changes"] for host in each["hosts"]]
            _list(book, "Changes", ["Host", "Check", "Change"], rows)
        rows = [[gap["subset"], gap["reason"], _hosts(gap)] for gap in summary["not_checked"]]
        if summary["without_peers"]["count"]:
            rows.append(["hardware drift", "too few peers for a majority", _hosts(summary["without_peers"])])
        _list(book, "Not checked", ["Subject", "Reason, on the first host", "Hosts"], rows)
        notes = [wording.reach(summary), wording.totals(summary), *wording.gaps_in_totals(summary)]
        notes += [*wording.price(summary), wording.verdict(summary), *summary["notes"]]
        book.add_table("Notes", ["Notes"], [[note] for note in notes]).set_column(0, 0, 130)


def _kinds(book: Workbook, summary: Summary) -> None:
    """Counts and rates feed formulas, so that a reader can try others."""
    rows: list[list[Cell]] = []
    for row, kind in enumerate(summary["kinds"], start=2):
        ec2 = kind["ec2"]
        rows.append(
            [
                *(kind["cpu"], _hosts(kind), kind["gpu"], kind["count"], kind["sockets"], kind["cores"]),
                *(kind["logical"], _gib(kind["memory_bytes"]), kind["gpus"], wording.instance(kind)),
                ec2 and ec2["usd_per_hour"],
                ec2 and Formula(f"=D{row}*K{row}*{HOURS_PER_MONTH}", ec2["usd_per_month"]),
            ]
        )

    def times_nodes(column: str, index: int) -> Formula | None:
        terms = [(kind["count"], row[index]) for kind, row in zip(summary["kinds"], rows, strict=True)]
        products = [count * value for count, value in terms if isinstance(value, int | float)]
        return Formula(f"=SUMPRODUCT(D2:D{last},{column}2:{column}{last})", sum(products)) if products else None

    if rows:
        last, monthly = len(rows) + 1, summary["price"]["usd_per_month"]
        total: list[Cell] = ["All nodes", None, None, Formula(f"=SUM(D2:D{last})", summary["totals"]["nodes"])]
        total += [times_nodes(column, index) for index, column in enumerate("EFGHI", start=4)]
        rows.append([*total, None, times_nodes("K", 10), monthly and Formula(f"=SUM(L2:L{last})", monthly)])
    header = ["CPU", "Hosts", "GPU", "Nodes", "Sockets", "Cores", "Threads", "Memory (GiB)", "GPUs", "Nearest EC2 type"]
    formats = ["", "", "", COUNT, COUNT, COUNT, COUNT, DECIMAL, COUNT, "", RATE, USD]
    sheet = book.add_table("Kinds", [*header, "USD an hour", "USD a month, all nodes"], rows, formats)
    sheet.set_column(11, 11, 18)


def _node_row(node: Node) -> list[Cell]:
    hardware = node.hardware
    figures = [hardware.sockets, hardware.cores, hardware.logical, _gib(hardware.memory_bytes), hardware.gpus]
    settings = [node.traits.get(name, {}).get("") for name in _NODE_SETTINGS]
    return [node.host, node.status, hardware.cpu if node.traits else None, *figures, *settings]


def _list(
    book: Workbook, name: str, header: list[str], rows: Sequence[Sequence[Cell]], formats: Iterable[str] = ()
) -> None:
    if len(rows) > _MOST_ROWS:
        rows = [*rows[:_MOST_ROWS], [f"... and {len(rows) - _MOST_ROWS:,} more rows, in census.json"]]
    book.add_table(name, header, rows, list(formats)).autofilter(0, 0, len(rows), len(header) - 1)


def _hosts(group: Summary) -> str:
    return wording.hosts(group, _CELL_CHARACTERS)


def _gib(byte_count: int | None) -> float | None:
    return byte_count and byte_count / 2**30
