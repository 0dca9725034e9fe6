"""The sentences and cells that the terminal, the page and the workbook share."""

from ..._common.formatting import UNKNOWN, counted, dollars, instant, number, size
from ..analysis.summary import Summary
from ..pricing import BY_CORES, HOLDS, HOURS_PER_MONTH

KIND_FIGURES = ("Nodes", "Sockets", "Cores", "Threads", "Memory", "GPUs")
NOT_CHECKED_HEADER = ("Subject", "Reason, on the first host", "Hosts")


def kind_figures(node_kind: Summary) -> list[str]:
    """The cells under KIND_FIGURES for one kind of node."""
    return [
        number(node_kind["count"]),
        number(node_kind["sockets"]),
        number(node_kind["cores"]),
        number(node_kind["logical"]),
        size(node_kind["memory_bytes"]),
        number(node_kind["gpus"]),
    ]


def instance(node_kind: Summary) -> str:
    """The nearest instance type, with a remark unless it holds the node."""
    ec2 = node_kind["ec2"]
    if not ec2:
        return UNKNOWN
    if ec2["fit"] == HOLDS:
        return str(ec2["instance_type"])
    return f"{ec2['instance_type']} ({ec2['fit']})"


def hosts(host_set: Summary, width: int) -> str:
    """The folded names. If they are too long, they are cut at a comma and followed by their count."""
    folded: str = host_set["folded"]
    if len(folded) <= width:
        return folded
    ending = f"... ({counted(host_set['count'], 'host')})"
    start = folded[: width - len(ending)]
    if "," in start:
        start = start[: start.rindex(",") + 1]
    return start + ending


def detail(finding: Summary) -> str:
    """A finding's detail. It is that of the first host, which is named if there are several."""
    if finding["count"] > 1 and finding["detail"]:
        return f"{finding['hosts'][0]}: {finding['detail']}"
    return str(finding["detail"])


def not_checked_rows(summary: Summary, hosts_width: int) -> list[list[str]]:
    """The rows under NOT_CHECKED_HEADER."""
    rows = []
    for gap in summary["not_checked"]:
        rows.append([gap["subset"], gap["reason"], hosts(gap, hosts_width)])
    if summary["without_peers"]["count"]:
        rows.append(["hardware drift", "too few peers for a majority", hosts(summary["without_peers"], hosts_width)])
    return rows


def coverage(summary: Summary) -> str:
    """Say how many hosts answered, and when."""
    counts = {status: host_set["count"] for status, host_set in summary["status"].items()}
    parts = [f"{counts['reachable']:,} reachable", f"{counts['unreachable']:,} unreachable"]
    if counts["failed"]:
        parts.append(f"{counts['failed']:,} without facts")
    if counts["missing"]:
        parts.append(f"{counts['missing']:,} missing")
    sentence = f"{counted(sum(counts.values()), 'host')}: {', '.join(parts)}."

    first = instant(summary["collected"]["first"])
    last = instant(summary["collected"]["last"])
    if first == UNKNOWN:
        return sentence
    if first == last:
        return f"{sentence} Taken {first} UTC."
    return f"{sentence} Taken from {first} to {last} UTC."


def totals(summary: Summary) -> str:
    """Say what the reachable nodes have in all."""
    total = summary["totals"]
    parts = [counted(total["nodes"], "node")]
    if total["cores"] is not None:
        parts.append(counted(total["cores"], "core"))
    if total["logical"] is not None:
        parts.append(counted(total["logical"], "thread"))
    if total["memory_bytes"] is not None:
        parts.append(f"{size(total['memory_bytes'])} of memory")
    if total["gpus"] is not None:
        parts.append(counted(total["gpus"], "GPU"))
    return f"Total: {', '.join(parts)}."


def gaps_in_totals(summary: Summary) -> list[str]:
    """Say what the totals leave out, if anything."""
    unknown = summary["totals"]["unknown"]
    gaps = []
    for key, noun in (("cores", "cores"), ("memory_bytes", "memory"), ("gpus", "GPUs")):
        if unknown[key]:
            gaps.append(f"the {noun} of {counted(unknown[key], 'node')}")
    if not gaps:
        return []
    return [f"Unknown, and so not in the totals or the price: {', '.join(gaps)}."]


def price(summary: Summary) -> list[str]:
    """Say what the fleet would cost on EC2, and for how many nodes that figure is rough."""
    figures = summary["price"]
    lines = []
    if figures["usd_per_month"] is not None:
        date = "undated prices"
        if figures["prices_as_of"]:
            date = f"prices as of {figures['prices_as_of']}"
        lines.append(
            f"The same fleet on EC2: {dollars(figures['usd_per_month'])} a month "
            f"(on demand, {HOURS_PER_MONTH} hours, {figures['region']}, {date})."
        )
    for caveat, node_count in _price_caveats(summary).items():
        if node_count:
            lines.append(f"{caveat}: {counted(node_count, 'node')}.")
    return lines


def verdict(summary: Summary) -> str:
    """Say how many findings there are, on how many hosts, and how severe."""
    findings = summary["findings"]
    if not findings:
        return "No findings in what could be checked."
    affected_hosts = set()
    for finding in findings:
        affected_hosts.update(finding["hosts"])
    severities = ", ".join(f"{count:,} {severity}" for severity, count in summary["severities"].items() if count)
    return f"{counted(len(findings), 'finding')} on {counted(len(affected_hosts), 'host')}: {severities}."


def _price_caveats(summary: Summary) -> dict[str, int]:
    by_cores = 0
    by_gpu_count = 0
    for node_kind in summary["kinds"]:
        ec2 = node_kind["ec2"]
        if ec2 and ec2["fit"] == BY_CORES:
            by_cores += node_kind["count"]
        if ec2 and ec2["gpus_by_number_alone"]:
            by_gpu_count += node_kind["count"]
    return {
        "Larger than any instance, and priced as the nearest": summary["price"]["undersized_nodes"],
        "Priced by cores alone": by_cores,
        "Priced by the number of GPUs, whatever their speed": by_gpu_count,
        "Not priced, for want of a core count or a like instance": summary["price"]["unpriced_nodes"],
    }
