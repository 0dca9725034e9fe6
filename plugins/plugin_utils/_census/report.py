"""From census folders to the report's files."""

from collections.abc import Sequence
from pathlib import Path

from .._errors import InsightError, missing_libraries
from .._prices.model import PriceList
from .._report.files import OutputFolder
from .changes import find_changes
from .drift import find_drift
from .loading import REPORT_JSON, load_nodes
from .model import REACHABLE
from .page import census_page
from .summary import Summary, summarize


def census_report(
    src: Sequence[str],
    prices: PriceList,
    dest: OutputFolder | None = None,
    previous: Sequence[str] = (),
    hosts: Sequence[str] | None = None,
    inventory: Sequence[str] = (),
) -> Summary:
    if not src:
        raise InsightError("src is empty. Name the node_census_dest of an earlier run, or an old cluster-info folder.")
    if both := {Path(folder).resolve() for folder in src} & {Path(folder).resolve() for folder in previous}:
        raise InsightError(
            f"{min(both)} is both the census and the earlier one, so no change could show. "
            "Give each census a folder of its own."
        )
    nodes, notes = load_nodes(src, hosts)
    drift, without_peers = find_drift([node for node in nodes if node.status == REACHABLE])
    findings = [*drift, *(finding for node in nodes for finding in node.health)]
    changes = None
    if previous:
        earlier, _ = load_nodes(previous)
        # A host that was left out on purpose has not been removed.
        left_out = set(inventory) - {node.host for node in nodes}
        changes = find_changes([node for node in earlier if node.host not in left_out], nodes)
    summary = summarize(nodes, findings, without_peers, changes, prices, notes)
    if dest:
        if not missing_libraries("xlsxwriter"):  # The action says so.
            from .workbook import write_workbook

            dest.produce("census.xlsx", lambda draft: write_workbook(draft, summary, nodes, findings))
        dest.write_text("report.html", census_page(summary))
        dest.write_json(REPORT_JSON, summary)
    return summary
