"""The census in Prometheus's text format, for node_exporter's textfile collector."""

from collections import Counter
from collections.abc import Sequence

from ..._report.metrics import header_lines, sample_line
from ..analysis.summary import Summary
from ..model import REACHABLE, Node

_PREFIX = "hpc_census_"
_FINDING_LABELS = ("node", "check", "severity", "acknowledged")

_Sample = tuple[dict[str, str], float]  # its labels and its value


def metrics_text(summary: Summary, nodes: list[Node]) -> str:
    """Return the text of census.prom. The collector refuses a time on a sample, so times are values."""
    last = summary["collected"]["last"]
    dated = [node for node in nodes if node.collected_at is not None]
    families: dict[str, tuple[str, Sequence[_Sample]]] = {
        "timestamp_seconds": ("When the last node was asked.", [] if last is None else [({}, last)]),
        "nodes": (
            "Hosts by whether they gave their facts.",
            [({"status": status}, hosts["count"]) for status, hosts in summary["status"].items()],
        ),
        "findings": (
            "Findings that are not acknowledged. One that several hosts share counts once.",
            [({"severity": severity}, count) for severity, count in summary["severities"].items()],
        ),
        "node_up": (
            "Whether a node gave its facts.",
            [({"node": node.host}, int(node.status == REACHABLE)) for node in nodes],
        ),
        "node_timestamp_seconds": (
            "When a node was asked.",
            [({"node": node.host}, node.collected_at or 0) for node in dated],
        ),
        "node_findings": ("A node's findings of one check and severity.", _node_findings(summary)),
        "unchecked_nodes": (
            "Nodes on which a part of the facts could not be read.",
            [({"subset": gap["subset"]}, gap["count"]) for gap in summary["not_checked"]],
        ),
    }
    lines: list[str] = []
    for name, (description, samples) in families.items():
        lines += header_lines(_PREFIX + name, description)
        lines += [sample_line(_PREFIX + name, labels, value) for labels, value in samples]
    return "\n".join(lines) + "\n"


def _node_findings(summary: Summary) -> list[_Sample]:
    counts: Counter[tuple[str, ...]] = Counter()
    for finding in summary["findings"]:
        acknowledged = "true" if finding["acknowledged"] else "false"
        counts.update((host, finding["check"], finding["severity"], acknowledged) for host in finding["hosts"])
    return [(dict(zip(_FINDING_LABELS, labels, strict=True)), count) for labels, count in counts.items()]
