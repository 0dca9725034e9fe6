"""From census folders to the report's files."""

from collections.abc import Sequence
from pathlib import Path

from .._common.errors import InsightError, missing_libraries
from .._common.files import OutputFolder
from .analysis.changes import find_changes
from .analysis.drift import find_drift
from .analysis.summary import Summary, summarize
from .model import REACHABLE
from .pricing import NodePricing
from .store.loading import REPORT_JSON, load_nodes
from .store.saving import NODES, PREVIOUS
from .views.page import census_page


def census_report(
    src: Sequence[str],
    pricing: NodePricing,
    dest: OutputFolder | None = None,
    previous: Sequence[str] = (),
    hosts: Sequence[str] | None = None,
    inventory: Sequence[str] = (),
    not_before: float | None = None,
) -> Summary:
    if not src:
        raise InsightError("src is empty. Name the node_census_dest of an earlier run, or an old cluster-info folder.")
    nodes, notes = load_nodes(src, hosts, not_before)
    drift, without_peers = find_drift([node for node in nodes if node.status == REACHABLE])
    findings = [*drift, *(finding for node in nodes for finding in node.health)]
    changes = None
    if folders := _earlier_folders(src, previous):
        earlier, _ = load_nodes(folders)
        # A host that was left out on purpose has not been removed.
        left_out = set(inventory) - {node.host for node in nodes}
        changes = find_changes([node for node in earlier if node.host not in left_out], nodes)
    summary = summarize(nodes, findings, without_peers, changes, pricing, notes)
    if dest:
        if not missing_libraries("xlsxwriter"):  # The action says so.
            from .views.workbook import write_workbook

            dest.produce("census.xlsx", lambda draft: write_workbook(draft, summary, nodes, findings))
        dest.write_text("report.html", census_page(summary))
        dest.write_json(REPORT_JSON, summary)
    return summary


def _earlier_folders(src: Sequence[str], previous: Sequence[str]) -> list[Path]:
    """By default, and for a folder that is also the census, what that folder kept of the run before."""
    own, named = ([Path(folder).expanduser().resolve() for folder in folders] for folders in (src, previous))
    kept = [folder / PREVIOUS for folder in named or own if folder in own]
    return [folder for folder in named if folder not in own] + [
        folder for folder in kept if any((folder / NODES).glob("*.json"))
    ]
