"""From census folders to the report's files."""

from collections.abc import Sequence

from .._common.errors import InsightError, missing_libraries
from .._common.files import OutputFolder
from .analysis.changes import find_changes
from .analysis.drift import find_drift
from .analysis.summary import Summary, summarize
from .model import REACHABLE, Finding, Node
from .pricing import NodePricing
from .store.layout import REPORT_JSON
from .store.loading import earlier_folders, load_nodes
from .views.page import census_page


def census_report(
    src: Sequence[str],
    pricing: NodePricing,
    dest: OutputFolder | None = None,
    previous: Sequence[str] = (),
    hosts: Sequence[str] | None = None,
    inventory: Sequence[str] = (),
    not_before: float | None = None,
    encoding: str | None = None,
) -> Summary:
    """Analyse the census in the folders `src`, and write the report's files if there is a `dest`."""
    if not src:
        raise InsightError("src is empty. Name the node_census_dest of an earlier run, or an old cluster-info folder.")
    nodes, notes = load_nodes(src, hosts, not_before, encoding)

    findings, without_peers = find_drift([node for node in nodes if node.status == REACHABLE])
    for node in nodes:
        findings += node.health

    changes = None
    folders = earlier_folders(src, previous)
    if folders:
        earlier, _ = load_nodes(folders, encoding=encoding)
        # A host that was left out on purpose has not been removed.
        left_out = set(inventory) - {node.host for node in nodes}
        earlier = [node for node in earlier if node.host not in left_out]
        changes = find_changes(earlier, nodes)

    summary = summarize(nodes, findings, without_peers, changes, pricing, notes)
    if dest:
        _write_files(dest, summary, nodes, findings)
    return summary


def _write_files(dest: OutputFolder, summary: Summary, nodes: list[Node], findings: list[Finding]) -> None:
    if not missing_libraries("xlsxwriter"):  # The action warns if it is missing.
        from .views.workbook import write_workbook

        dest.produce("census.xlsx", lambda temp_path: write_workbook(temp_path, summary, nodes, findings))
    dest.write_text("report.html", census_page(summary, nodes))
    dest.write_json(REPORT_JSON, summary)
