"""The census as one HTML page."""

from collections.abc import Iterator, Sequence

from ..._common.formatting import UNKNOWN, counted, dollars, number, printable, size
from ..._report.page import Block, Heading, Paragraph, Table, Tiles, render_page
from ..analysis.summary import Summary
from . import wording

_MOST_ROWS = 300
_HOSTS_WIDTH = 400


def census_page(summary: Summary) -> str:
    return render_page("Cluster census", wording.reach(summary), _blocks(summary))


def _blocks(summary: Summary) -> Iterator[Block]:
    total, monthly = summary["totals"], summary["price"]["usd_per_month"]
    yield Tiles(
        [
            (number(total["nodes"]), "node" if total["nodes"] == 1 else "nodes"),
            (number(total["cores"]), "cores"),
            (size(total["memory_bytes"]), "memory"),
            (number(total["gpus"]), "GPUs"),
            (UNKNOWN if monthly is None else f"${monthly:,.0f}", "a month on EC2"),
        ]
    )
    yield Paragraph(wording.verdict(summary), "lead")
    yield from (Paragraph(text, "warning") for text in (*wording.gaps_in_totals(summary), *summary["notes"]))
    for category, title in (("health", "Which nodes are sick"), ("drift", "Which nodes are not like their peers")):
        yield Heading(title)
        rows = [
            [finding["severity"], finding["message"], _hosts(finding), wording.detail(finding)]
            for finding in summary["findings"]
            if finding["category"] == category
        ]
        yield from _table(["Severity", "Finding", "Hosts", "Detail"], rows, "None, in what could be checked.")
    if summary["changes"] is not None:
        yield Heading("What changed since the earlier census")
        yield from _table(["Change", "Hosts"], [[c["message"], _hosts(c)] for c in summary["changes"]], "Nothing.")
    yield from _composition(summary)
    yield Heading("What was not checked")
    rows = [[gap["subset"], gap["reason"], _hosts(gap)] for gap in summary["not_checked"]]
    if summary["without_peers"]["count"]:
        rows.append(["hardware drift", "too few peers for a majority", _hosts(summary["without_peers"])])
    yield from _table(["Subject", "Reason, on the first host", "Hosts"], rows, "Nothing on the reachable nodes.")


def _composition(summary: Summary) -> Iterator[Block]:
    kinds, nobody = summary["kinds"], "No node gave its facts."
    yield Heading("Kinds of node")
    yield Paragraph(f"{wording.totals(summary)} The table's figures are for one node.")
    rows = [[_hosts(k), k["cpu"] + (f", with {k['gpu']}" if k["gpu"] else ""), *wording.kind_figures(k)] for k in kinds]
    yield from _table(["Hosts", "Processors", *wording.KIND_FIGURES], rows, nobody, text_columns=2)
    yield Heading("The same fleet on EC2")
    yield Paragraph(" ".join(wording.price(summary)))
    rows = [
        [
            wording.hosts(kind, 60),
            wording.instance(kind),
            *(number(kind["count"]), number(ec2["cores"]), size(ec2["memory_bytes"]), number(ec2["gpus"])),
            *(f"${ec2['usd_per_hour']:,.4f}", dollars(ec2["usd_per_month"])),
        ]
        for kind in kinds
        if (ec2 := kind["ec2"])
    ]
    header = ["Hosts", "Instance type", "Instances", "Cores", "Memory", "GPUs", "Each, an hour", "All, a month"]
    yield from _table(header, rows, "No node could be priced.", text_columns=2)
    yield Paragraph(
        "Each node is priced as the cheapest recent instance with its physical cores, memory and GPUs. "
        "The speed of a core is not compared, and storage and traffic are not priced.",
        "note",
    )


def _hosts(group: Summary) -> str:
    return wording.hosts(group, _HOSTS_WIDTH)


def _table(header: Sequence[str], rows: list[list[str]], if_empty: str, text_columns: int = 4) -> Iterator[Block]:
    safe_rows = [[printable(cell) for cell in row] for row in rows[:_MOST_ROWS]]
    yield Table(header, safe_rows, text_columns) if rows else Paragraph(if_empty)
    if len(rows) > _MOST_ROWS:
        yield Paragraph(f"The workbook and the JSON file have {counted(len(rows) - _MOST_ROWS, 'more row')}.", "note")
