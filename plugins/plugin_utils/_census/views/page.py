"""The census as one HTML page."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import UNKNOWN, counted, dollars, number, printable, size
from ..._report.page import Block, Heading, Notice, Paragraph, Tiles, render_page
from ..._report.table import Table
from ..analysis.summary import Summary
from . import wording

_MOST_ROWS = 300
_HOSTS_WIDTH = 400


def census_page(summary: Summary) -> str:
    """Return the text of report.html."""
    return render_page("Cluster census", wording.coverage(summary), _blocks(summary))


def _blocks(summary: Summary) -> Iterator[Block]:
    yield _tiles(summary)
    yield Paragraph(wording.verdict(summary), "lead")
    for warning in wording.gaps_in_totals(summary) + summary["notes"]:
        yield Notice(warning)
    yield Heading("Which nodes are sick")
    yield from _findings(summary, "health")
    yield Heading("Which nodes are not like their peers")
    yield from _findings(summary, "drift")
    if summary["changes"] is not None:
        yield Heading("What changed since the earlier census")
        yield from _changes(summary)
    yield Heading("Kinds of node")
    yield from _kinds(summary)
    yield Heading("The same fleet on EC2")
    yield from _instances(summary)
    yield Heading("What was not checked")
    rows = wording.not_checked_rows(summary, _HOSTS_WIDTH)
    yield from _table(wording.NOT_CHECKED_HEADER, rows, "Nothing on the reachable nodes.")


def _tiles(summary: Summary) -> Tiles:
    total = summary["totals"]
    monthly_price = UNKNOWN
    if summary["price"]["usd_per_month"] is not None:
        monthly_price = f"${summary['price']['usd_per_month']:,.0f}"
    return Tiles(
        [
            (number(total["nodes"]), "node" if total["nodes"] == 1 else "nodes"),
            (number(total["cores"]), "cores"),
            (size(total["memory_bytes"]), "memory"),
            (number(total["gpus"]), "GPUs"),
            (monthly_price, "a month on EC2"),
        ]
    )


def _findings(summary: Summary, category: str) -> Iterator[Block]:
    rows = []
    for finding in summary["findings"]:
        if finding["category"] == category:
            hosts = wording.hosts(finding, _HOSTS_WIDTH)
            rows.append([finding["severity"], finding["message"], hosts, wording.detail(finding)])
    yield from _table(["Severity", "Finding", "Hosts", "Detail"], rows, "None, in what could be checked.")


def _changes(summary: Summary) -> Iterator[Block]:
    rows = [[change["message"], wording.hosts(change, _HOSTS_WIDTH)] for change in summary["changes"]]
    yield from _table(["Change", "Hosts"], rows, "Nothing.")


def _kinds(summary: Summary) -> Iterator[Block]:
    rows = []
    for node_kind in summary["kinds"]:
        processors = node_kind["cpu"]
        if node_kind["gpu"]:
            processors += f", with {node_kind['gpu']}"
        rows.append([wording.hosts(node_kind, _HOSTS_WIDTH), processors, *wording.kind_figures(node_kind)])
    yield Paragraph(f"{wording.totals(summary)} The table's figures are for one node.")
    yield from _table(["Hosts", "Processors", *wording.KIND_FIGURES], rows, "No node gave its facts.", text_columns=2)


def _instances(summary: Summary) -> Iterator[Block]:
    header = ["Hosts", "Instance type", "Instances", "Cores", "Memory", "GPUs", "Each, an hour", "All, a month"]
    rows = [_instance_row(node_kind) for node_kind in summary["kinds"] if node_kind["ec2"]]
    yield Paragraph(" ".join(wording.price(summary)))
    yield from _table(header, rows, "No node could be priced.", text_columns=2)
    yield Paragraph(
        "Each node is priced as the cheapest recent instance with its physical cores, memory and GPUs. "
        "The speed of a core is not compared, and storage and traffic are not priced.",
        "note",
    )


def _instance_row(node_kind: Summary) -> list[str]:
    ec2 = node_kind["ec2"]
    return [
        wording.hosts(node_kind, 60),
        wording.instance(node_kind),
        number(node_kind["count"]),
        number(ec2["cores"]),
        size(ec2["memory_bytes"]),
        number(ec2["gpus"]),
        f"${ec2['usd_per_hour']:,.4f}",
        dollars(ec2["usd_per_month"]),
    ]


def _table(header: Sequence[str], rows: list[list[str]], if_empty: str, text_columns: int = 4) -> Iterator[Block]:
    if not rows:
        yield Paragraph(if_empty)
        return
    printable_rows = [list(map(printable, row)) for row in rows[:_MOST_ROWS]]
    yield Table(header, printable_rows, text_columns)
    if len(rows) > _MOST_ROWS:
        yield Paragraph(f"The workbook and the JSON file have {counted(len(rows) - _MOST_ROWS, 'more row')}.", "note")
