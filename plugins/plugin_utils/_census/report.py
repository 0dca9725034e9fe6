"""From census folders to the report's files."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .._common.documents import read_json
from .._common.errors import InsightError, missing_libraries
from .._common.files import OutputFolder
from .._common.formatting import counted
from .._common.hostnames import fold
from .analysis.acknowledgements import acknowledge
from .analysis.changes import find_changes
from .analysis.expected import draft_expected
from .analysis.health.evidence import EVENT_AGE
from .analysis.judgement import judge
from .analysis.summary import Summary, summarize
from .model import REACHABLE, Finding, Node
from .pricing import NodePricing
from .store.baselines import read_baselines, write_baselines
from .store.expected_file import ExpectedState, read_acknowledged, read_expected, write_expected
from .store.layout import BASELINES, LIMITED, METRICS, REPORT_JSON
from .store.loading import LEFT_OUT, earlier_folders, load_nodes
from .views.metrics import metrics_text
from .views.page import census_page


@dataclass(frozen=True)
class SiteRules:
    """The options of census_report by which a site says what is right."""

    expected: str | None = None
    write_expected: str | None = None
    acknowledged: Sequence[dict[str, Any]] = ()
    event_age: float = EVENT_AGE
    severity_of: Mapping[str, str] | None = None


_NO_RULES = SiteRules()


def census_report(
    src: Sequence[str],
    pricing: NodePricing,
    dest: OutputFolder | None = None,
    previous: Sequence[str] = (),
    hosts: Sequence[str] | None = None,
    inventory: Sequence[str] = (),
    not_before: float | None = None,
    encoding: str | None = None,
    rules: SiteRules = _NO_RULES,
    draft_folder: OutputFolder | None = None,
) -> Summary:
    """Analyse the census in the folders `src`, and write the report's files if there is a `dest`.

    `draft_folder` is the one that holds `rules.write_expected`.
    """
    if not src:
        raise InsightError("src is empty. Name the node_census_dest of an earlier run, or an old cluster-info folder.")
    state = _expected_state(rules)
    everyone, notes = load_nodes(src, hosts, not_before, encoding, rules.event_age)
    other_hosts = set() if hosts is None else {node.host for node in everyone} - set(hosts)
    nodes = [node for node in everyone if node.host not in other_hosts]
    if other_hosts:
        notes.append(f"Saved files serve as peers for {counted(len(other_hosts), 'other host')}: {fold(other_hosts)}")

    changes = None
    earlier: list[Node] = []
    folders = earlier_folders(src, previous)
    if folders:
        needed_hosts = None if previous else ()  # A stray file in the census's own previous/ must not stop it.
        earlier, earlier_notes = load_nodes(folders, needed_hosts, None, encoding, rules.event_age)
        notes += [note for note in earlier_notes if note.startswith(LEFT_OUT)]
        # A host that was left out on purpose has not been removed.
        left_out = other_hosts.union(inventory) - {node.host for node in nodes}
        changes = find_changes([node for node in earlier if node.host not in left_out], nodes)

    judgement = judge(nodes, everyone, state.expectations, rules.severity_of)
    notes += judgement.notes
    if state.acknowledgements:
        judgement = replace(judgement, findings=_acknowledged(judgement.findings, state, earlier, dest, rules))
    if rules.write_expected and draft_folder:
        notes += _write_draft(draft_folder, Path(rules.write_expected).name, nodes, judgement.findings)

    summary = summarize(nodes, judgement, changes, pricing, notes, is_limited=bool(other_hosts))
    if dest:
        prefix = f"{LIMITED}/" if _holds_wider_report(dest.path, other_hosts) else ""
        with dest.report("node_census"):
            _write_files(dest, prefix, summary, nodes, judgement.findings)
    return summary


def _expected_state(rules: SiteRules) -> ExpectedState:
    acknowledgements = read_acknowledged(rules.acknowledged)
    if not rules.expected:
        return ExpectedState([], acknowledgements)
    if rules.write_expected and Path(rules.write_expected).resolve() == Path(rules.expected).resolve():
        raise InsightError("expected and write_expected name the same file. Give only one, or draft to another file.")
    state = read_expected(rules.expected)
    return ExpectedState(state.expectations, state.acknowledgements + acknowledgements)


def _acknowledged(
    findings: list[Finding], state: ExpectedState, earlier: list[Node], dest: OutputFolder | None, rules: SiteRules
) -> list[Finding]:
    """A folder that has been reported on remembers what was acknowledged. Otherwise the earlier census tells."""
    now = time.time()
    baselines = read_baselines(dest.path) if dest else {}
    earlier_findings = []
    if not dest or not any((dest.path / name).exists() for name in (REPORT_JSON, BASELINES)):
        earlier_findings = judge(earlier, earlier, state.expectations, rules.severity_of).findings
    findings = acknowledge(findings, state.acknowledgements, baselines, earlier_findings, now)
    if dest:
        # The file is no part of the report, and so not among its files.
        same_folder = OutputFolder(dest.path, dest.check_mode, dest.mode)
        write_baselines(same_folder, baselines, now)
        dest.changed |= same_folder.changed
    return findings


def _write_draft(folder: OutputFolder, name: str, nodes: list[Node], findings: list[Finding]) -> list[str]:
    """Draft the expected state, and return notes on where it went and which hosts it leaves out."""
    groups, left_out = draft_expected([node for node in nodes if node.status == REACHABLE], findings)
    if not groups:
        raise InsightError("write_expected found no healthy node to go by. Fix or acknowledge the findings first.")
    notes = []
    written_name = write_expected(groups, folder, name)
    if written_name != name:
        notes.append(f"{name} may have your own edits, so it stays. The new draft is {written_name}.")
    left_out += [node.host for node in nodes if node.status != REACHABLE]
    if left_out:
        notes.append(
            f"{written_name} leaves out the hosts that gave no facts or have no healthy peer: {fold(left_out)}"
        )
    return notes


def _holds_wider_report(folder: Path, other_hosts: set[str]) -> bool:
    """Whether the folder's report is of the whole fleet, and covers hosts that this one does not."""
    if not other_hosts or not (folder / REPORT_JSON).exists():
        return False
    try:
        summary = read_json(folder / REPORT_JSON)
        covers_others = any(other_hosts.intersection(host_set["hosts"]) for host_set in summary["status"].values())
        return covers_others and not summary.get("limited")
    except (InsightError, AttributeError, KeyError, TypeError):
        return True  # Whatever it is, it stays.


def _write_files(dest: OutputFolder, prefix: str, summary: Summary, nodes: list[Node], findings: list[Finding]) -> None:
    if not missing_libraries("xlsxwriter"):  # The action warns if it is missing.
        from .views.workbook import write_workbook

        dest.produce(f"{prefix}census.xlsx", lambda temp_path: write_workbook(temp_path, summary, nodes, findings))
    dest.write_text(f"{prefix}report.html", census_page(summary, nodes))
    dest.write_text(prefix + METRICS, metrics_text(summary, nodes))
    dest.write_json(prefix + REPORT_JSON, summary)
