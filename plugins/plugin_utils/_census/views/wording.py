"""The sentences and cells that the terminal, the page and the workbook share."""

from bisect import bisect_right

from ..._common.formatting import UNKNOWN, about_dollars, counted, instant, number, size
from ..._common.hostnames import fold
from ..._common.units import HOURS_PER_MONTH
from ..._report.table import Figure, figure
from ..analysis.summary import Summary, open_findings
from ..pricing import BY_CORES, HOLDS

NOT_PRICED = "not priced"
PRICE_METHOD = (
    "Each node is priced as the cheapest recent instance with its physical cores, memory and GPUs. "
    "The speed of a core is not compared, and storage and traffic are not priced."
)
TOO_FEW_PEERS = "no peer to compare it with"
SLURM_LINES = "For slurm.conf, if these nodes are as they should be. Keep their other settings, such as Features:"
KIND_FIGURES = ("Nodes", "Sockets", "Cores", "Threads", "Memory", "GPUs")
NOT_CHECKED_HEADER = ("Subject", "Reason, on the first host", "Hosts")


def kind_figures(node_kind: Summary) -> list[Figure]:
    """The cells under KIND_FIGURES for one kind of node."""
    return [
        figure(node_kind["count"], number),
        figure(node_kind["sockets"], number),
        figure(node_kind["cores"], number),
        figure(node_kind["logical"], number),
        figure(node_kind["memory_bytes"], size),
        figure(node_kind["gpus"], number),
    ]


def instance(node_kind: Summary) -> str:
    """The nearest instance type, with a remark unless it holds the node."""
    ec2 = node_kind["ec2"]
    if not ec2:
        return NOT_PRICED
    if ec2["fit"] == HOLDS:
        return str(ec2["instance_type"])
    return f"{ec2['instance_type']} ({ec2['fit']})"


def hosts(host_set: Summary, width: int) -> str:
    """The folded names, or as many as fit and a count of the rest. No name is cut, since any part may tell it apart."""
    names = host_set["hosts"]
    if len(host_set["folded"]) <= width or len(names) == 1:
        return str(host_set["folded"])
    room = width - len(f" and {len(names):,} more")
    fitting = bisect_right(range(1, len(names)), room, key=lambda count: len(fold(names[:count])))
    shown = max(fitting, 1)
    return f"{fold(names[:shown])} and {len(names) - shown:,} more"


def detail(finding: Summary) -> str:
    """A finding's detail in one line. If its hosts differ in that, it is the first one's, with its name."""
    details = finding["details"]
    if not details:
        return ""
    host, text = next(iter(details.items()))
    if len(details) == finding["count"] and set(details.values()) == {text}:
        return str(text)
    return f"{host}: {text}"


def acknowledgement(until: float | None, note: str) -> str:
    """Say for how long a finding is acknowledged, and why."""
    text = "Acknowledged" if until is None else f"Acknowledged until {instant(until)} UTC"
    return f"{text}: {note}" if note else text


def not_checked(summary: Summary) -> list[Summary]:
    """The sets of hosts on which something was not checked, each with its `subset` and `reason`."""
    gaps = list(summary["not_checked"])
    if summary["without_peers"]["count"]:
        gaps.append(summary["without_peers"] | {"subset": "hardware drift", "reason": TOO_FEW_PEERS})
    return gaps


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
    total = summary["totals"]
    gaps = []
    if total["hosts_without_facts"]:
        gaps.append(f"{counted(total['hosts_without_facts'], 'node')} that gave no facts")
    for key, noun in (("cores", "cores"), ("memory_bytes", "memory"), ("gpus", "GPUs")):
        if total["unknown"][key]:
            gaps.append(f"the {noun} of {counted(total['unknown'][key], 'node')}")
    if not gaps:
        return []
    return [f"Unknown, and so not in the totals or the price: {', '.join(gaps)}."]


def price(summary: Summary) -> list[str]:
    """Say what the fleet would cost on EC2, and for how many nodes that figure is rough."""
    figures = summary["price"]
    lines = []
    if figures["usd_per_month"] is not None:
        monthly_price = about_dollars(figures["usd_per_month"])
        lines.append(f"The same fleet on EC2: about {monthly_price} a month ({price_basis(summary)}).")
    for caveat, node_count in _price_caveats(summary).items():
        if node_count:
            lines.append(f"{caveat}: {counted(node_count, 'node')}.")
    return lines


def price_basis(summary: Summary) -> str:
    """Say which prices were used."""
    figures = summary["price"]
    date = "undated prices"
    if figures["prices_as_of"]:
        date = f"prices as of {figures['prices_as_of']}"
    return f"on demand, {HOURS_PER_MONTH} hours, {figures['region']}, {date}"


def verdict(summary: Summary) -> str:
    """Say how many findings there are, on how many hosts, and how severe."""
    findings = open_findings(summary)
    if not findings:
        return "No new findings." if summary["findings"] else "No findings in what could be checked."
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
