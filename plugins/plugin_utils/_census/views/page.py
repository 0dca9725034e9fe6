"""The census as one HTML page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import cast

from ..._common.formatting import UNKNOWN, instant, number, printable, size
from ..._common.hostnames import natural_order
from ..._common.money import about_money
from ..._report.page import Answer, Block, Code, Heading, Notice, Paragraph, render_page
from ..._report.table import Badge, Cell, Figure, Level, Link, Row, Table, figure
from ..analysis.checks import AUTOMOUNTED, CHECKS
from ..analysis.summary import Summary, open_findings
from ..model import REACHABLE, SEVERITIES, Node
from . import wording

_HOSTS_WIDTH = 60
_FINDING_HEADER = ("Finding", "Severity", "Hosts", "Detail", "Nodes")
_LINK = "node"
_NODE_HEADER = ("Node", "Worst finding", "Status", "CPU", "Cores", "Memory", "GPUs", "Findings")
# These have many subjects, which read better in one line.
_LISTED_TRAITS = ("instructions", "mount", "mount_access", "mount_type", "mount_source", "module")

_Detail = tuple[str, str]


def census_page(summary: Summary, nodes: list[Node]) -> str:
    """Return the text of report.html."""
    return render_page("Cluster census", wording.coverage(summary), _blocks(summary, nodes))


def _blocks(summary: Summary, nodes: list[Node]) -> Iterator[Block]:
    sentence = printable(" ".join(wording.answer(summary)))
    yield Answer(sentence, _tiles(summary), " ".join(wording.left_out(summary)))
    for note in summary["notes"]:
        yield Notice(printable(note))
    yield Heading("Which nodes are sick")
    yield _findings(summary, "health", "Faults")
    yield Heading("Which nodes are not like their peers, or not as expected")
    yield _findings(summary, "drift", "Differences from peers")
    if any(finding["acknowledged"] for finding in summary["findings"]):
        yield Heading("What is already known")
        yield _acknowledged(summary)
    if summary["slurm_lines"]:
        yield Heading("What Slurm should be told")
        yield Paragraph(wording.SLURM_LINES)
        yield Code("\n".join(map(printable, summary["slurm_lines"])))
    if summary["changes"] is not None:
        yield Heading("What changed since the earlier census")
        yield _changes(summary)
    yield Heading("Every node")
    yield _or_else(_node_table(summary, nodes), "The census has no node.")
    yield Heading("Kinds of node")
    yield Paragraph(wording.totals(summary))
    yield _kinds(summary)
    yield Heading("The same fleet on EC2")
    yield Paragraph(printable(" ".join(wording.price(summary))))
    yield _instances(summary)
    yield Paragraph(wording.PRICE_METHOD, "note")
    yield Heading("What was not checked")
    yield _not_checked(summary)


def _tiles(summary: Summary) -> list[tuple[str, str]]:
    total = summary["totals"]
    tiles = [(number(total["nodes"]), "node gave its facts" if total["nodes"] == 1 else "nodes gave their facts")]
    for key, label, as_text in (("cores", "cores", number), ("memory_bytes", "memory", size), ("gpus", "GPUs", number)):
        tiles.append(("Unknown" if total[key] is None else as_text(total[key]), label))
    if summary["price"]["usd_per_month"] is None:
        tiles.append(("Not priced", "on EC2"))
    else:
        tiles.append((about_money(summary["price"]["usd_per_month"]), "a month on EC2"))
    return tiles


def _findings(summary: Summary, category: str, caption: str) -> Block:
    rows = [_finding_row(finding) for finding in open_findings(summary) if finding["category"] == category]
    table = Table(_FINDING_HEADER, rows, text_columns=4, caption=caption, main_columns=(1, 2))
    return _or_else(table, "None, in what could be checked.")


def _acknowledged(summary: Summary) -> Block:
    rows = [_finding_row(finding) for finding in summary["findings"] if finding["acknowledged"]]
    return Table(_FINDING_HEADER, rows, text_columns=4, caption="Acknowledged findings", main_columns=(1, 2))


def _finding_row(finding: Summary) -> Row:
    details = [("Check", finding["check"])]  # An acknowledgement names it.
    if finding["subject"]:
        details.append(("Subject", printable(finding["subject"])))
    if finding["count"] > 1:
        for host, detail in finding["details"].items():
            details.append((printable(host), printable(detail)))
    detail = wording.detail(finding)
    if finding["acknowledged"]:
        detail = f"{detail} ({wording.acknowledgement(**finding['acknowledged'])})".strip()
    cells = [
        printable(finding["message"]),
        _severity_badge(finding["severity"]),
        _hosts(finding),
        printable(detail),
        figure(finding["count"], number),
    ]
    return _row(finding, cells, details)


def _changes(summary: Summary) -> Block:
    rows = []
    for change in summary["changes"]:
        rows.append(_row(change, [printable(change["message"]), _hosts(change), figure(change["count"], number)]))
    table = Table(["Change", "Hosts", "Nodes"], rows, text_columns=2, caption="Changes", main_columns=(1,))
    return _or_else(table, "Nothing.")


def _kinds(summary: Summary) -> Block:
    rows = []
    for node_kind in summary["kinds"]:
        processors = node_kind["cpu"]
        if node_kind["gpu"]:
            processors += f", with {node_kind['gpu']}"
        cells = [_hosts(node_kind), printable(processors), *wording.kind_figures(node_kind)]
        rows.append(_row(node_kind, cells))
    header = ["Hosts", "Processors", *wording.KIND_FIGURES]
    table = Table(header, rows, text_columns=2, caption="One node of each kind", main_columns=(2, 4, 6))
    return _or_else(table, "No node gave its facts.")


def _instances(summary: Summary) -> Block:
    header = ["Hosts", "Instance type", "Nodes", "Cores", "Memory", "GPUs", "Each, an hour", "All, a month"]
    rows = list(map(_instance_row, summary["kinds"]))
    return _or_else(Table(header, rows, text_columns=2, caption="Nearest instances"), "No node could be priced.")


def _instance_row(node_kind: Summary) -> Row:
    ec2 = node_kind["ec2"] or {}
    prices = [Figure(wording.NOT_PRICED, None)] * 2
    if ec2:
        prices = [figure(ec2["usd_per_hour"], "${:,.4f}".format), figure(ec2["usd_per_month"], about_money)]
    cells = [
        _hosts(node_kind),
        printable(wording.instance(node_kind)),
        figure(node_kind["count"], number),
        figure(ec2.get("cores"), number),
        figure(ec2.get("memory_bytes"), size),
        figure(ec2.get("gpus"), number),
        *prices,
    ]
    return _row(node_kind, cells)


def _not_checked(summary: Summary) -> Block:
    rows = []
    for gap in wording.not_checked(summary):
        cells = [printable(gap["subset"]), printable(gap["reason"]), _hosts(gap), figure(gap["count"], number)]
        rows.append(_row(gap, cells))
    table = Table([*wording.NOT_CHECKED_HEADER, "Nodes"], rows, text_columns=3, caption="Not checked")
    return _or_else(table, "Nothing on the reachable nodes.")


def _hosts(host_set: Summary) -> Cell:
    if host_set["count"] == 1:
        return Link(printable(host_set["hosts"][0]), _LINK)
    names, separator, rest = wording.hosts(host_set, _HOSTS_WIDTH).partition(" and ")
    # With spaces, a line breaks between two names and not inside one.
    return printable(names.replace(",", ", ") + separator + rest)


def _row(host_set: Summary, cells: Sequence[Cell], details: Sequence[tuple[str, str]] = ()) -> Row:
    """A row that a search finds by any of its hosts, and that opens to their whole list, as a scheduler takes it."""
    if host_set["count"] > 1:
        details = [("Host list", printable(host_set["folded"])), *details]
    return Row(cells, details, keywords=list(map(printable, host_set["hosts"])))


def _or_else(table: Table, if_empty: str) -> Block:
    return table if table.rows else Paragraph(if_empty)


def _node_table(summary: Summary, nodes: list[Node]) -> Table:
    """A row for each node, with the worst first."""
    worst = wording.worst_severities(summary)
    findings = _by_host(summary["findings"])
    changes = _by_host(summary["changes"] or [])
    node_kinds = _by_host(summary["kinds"])
    without_peers = set(summary["without_peers"]["hosts"])
    ranks = [*SEVERITIES, None]

    def details(node: Node) -> Iterator[_Detail]:
        for finding in findings[node.host]:
            yield _finding_detail(finding, node.host)
        for change in changes[node.host]:
            yield "Changed", change["message"]
        yield from _facts(node)
        yield from _circumstances(node)
        for node_kind in node_kinds[node.host]:
            yield "Nearest EC2 type", wording.instance(node_kind)
        for subset, reason in node.unreadable.items():
            yield "Not checked", f"{subset}: {reason}"
        if node.host in without_peers:
            yield "Not checked", f"hardware drift: {wording.TOO_FEW_PEERS}"

    rows = []
    for node in sorted(nodes, key=lambda node: (ranks.index(worst.get(node.host)), natural_order(node.host))):
        cells = _node_cells(node, worst.get(node.host), len(findings[node.host]))
        # The details are made only as the page is written, so those of all nodes are never in memory at once.
        rows.append(Row(cells, map(_printable, details(node))))
    return Table(_NODE_HEADER, rows, text_columns=4, caption="Nodes", main_columns=(1,), link=_LINK)


def _severity_badge(severity: str) -> Badge:
    """A severity in a word and a shape."""
    return Badge(severity.capitalize(), cast(Level, severity))


def _by_host(host_sets: list[Summary]) -> defaultdict[str, list[Summary]]:
    by_host = defaultdict(list)
    for host_set in host_sets:
        for host in host_set["hosts"]:
            by_host[host].append(host_set)
    return by_host


def _node_cells(node: Node, worst: str | None, finding_count: int) -> list[Cell]:
    hardware = node.hardware
    badge = Badge("Acknowledged", "info") if finding_count else Badge("None found", "ok")
    if not finding_count and "kernel_log" in node.unreadable:
        badge = Badge("Log not read", "info")
    return [
        printable(node.host),
        _severity_badge(worst) if worst else badge,
        node.status,
        printable(hardware.cpu) if node.status == REACHABLE else UNKNOWN,
        figure(hardware.cores, number),
        figure(hardware.memory_bytes, size),
        figure(hardware.gpus, number),
        figure(finding_count, number),
    ]


def _finding_detail(finding: Summary, host: str) -> _Detail:
    text = finding["message"]
    if host in finding["details"]:
        text += f" \N{EM DASH} {finding['details'][host]}"
    if finding["acknowledged"]:
        text += f" ({wording.acknowledgement(**finding['acknowledged'])})"
    return finding["severity"].capitalize(), text


def _facts(node: Node) -> Iterator[_Detail]:
    """All that is compared between peers. What could not be read has no line."""
    if node.gpu_name:
        yield "GPU model", node.gpu_name
    for name, check in CHECKS.items():
        if name not in _LISTED_TRAITS:
            for subject, value in node.traits.get(name, {}).items():
                yield check.name(subject), check.show(value)
    if node.traits.get("instructions"):
        yield "Instruction sets", ", ".join(sorted(node.traits["instructions"]))
    if node.traits.get("mount"):
        yield "Mounts", ", ".join(_mount(node, point) for point in node.traits["mount"])
    if node.traits.get("module"):
        yield "Kernel modules", ", ".join(node.traits["module"])


def _circumstances(node: Node) -> Iterator[_Detail]:
    if node.configured.state:
        yield "In the scheduler", ": ".join(filter(None, (node.configured.state, node.configured.reason)))
    if node.peer_group:
        yield "Peer group", node.peer_group
    if node.collected_at is not None:
        yield "Taken", f"{instant(node.collected_at)} UTC"


def _mount(node: Node, point: str) -> str:
    text = f"{point} ({node.traits['mount_type'][point]})"
    if node.traits["mount"][point] == AUTOMOUNTED:
        text += " (automounted)"
    if node.traits["mount_access"][point] == "read-only":
        text += " (read-only)"
    return text


def _printable(detail: _Detail) -> _Detail:
    label, text = detail
    return printable(label), printable(text)
