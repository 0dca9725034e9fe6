"""The sentences and cells that the terminal, the page and the workbook share."""

from bisect import bisect_right

from ..._common.formatting import UNKNOWN, counted, instant, number, size
from ..._common.hostnames import fold, in_natural_order
from ..._common.money import about_money
from ..._common.units import HOURS_PER_MONTH
from ..._report.table import Figure, figure
from ..analysis.summary import Summary, open_findings
from ..model import SEVERITIES
from ..pricing import BY_CORES, HOLDS

_HOSTS_WIDTH = 60
NOT_PRICED = "not priced"
PRICE_METHOD = (
    "Each node is priced as the cheapest recent instance with its physical cores, memory and GPUs. "
    "The speed of a core is not compared, and storage and traffic are not priced."
)
TOO_FEW_PEERS = "no peer to compare it with"
SLURM_LINES = "For slurm.conf, if these nodes are as they should be. Keep their other settings, such as Features:"
KIND_FIGURES = ("Nodes", "Sockets", "Cores", "Threads", "Memory", "GPUs")
NOT_CHECKED_HEADER = ("Subject", "Reason, on the first host", "Hosts")


def worst_severities(summary: Summary) -> dict[str, str]:
    """The worst severity of each host that has a finding that is not acknowledged."""
    worst: dict[str, str] = {}
    for finding in open_findings(summary):  # The most severe come first.
        for host in finding["hosts"]:
            worst.setdefault(host, finding["severity"])
    return worst


def hosts_by_severity(summary: Summary) -> dict[str, list[str]]:
    """The hosts that have a finding, each under its worst severity."""
    hosts: dict[str, list[str]] = {severity: [] for severity in SEVERITIES}
    for host, severity in worst_severities(summary).items():
        hosts[severity].append(host)
    return hosts


def answer(summary: Summary) -> list[str]:
    """Say how many nodes need attention, and which come first."""
    by_severity = hosts_by_severity(summary)
    critical, warned = by_severity["critical"], by_severity["warning"]
    if not critical and not warned:
        return [_all_clear(summary)]

    parts = []
    if critical:
        parts.append(f"{len(critical):,} with a critical finding")
    if warned:
        parts.append(f"{len(warned):,} with a warning")
    faulty_count = len(critical) + len(warned)
    verb = "needs" if faulty_count == 1 else "need"
    all_nodes = counted(summary["totals"]["nodes"] + summary["totals"]["hosts_without_facts"], "node")
    worst = in_natural_order(critical or warned)
    names = hosts({"hosts": worst, "folded": fold(worst)}, _HOSTS_WIDTH)
    return [f"{faulty_count:,} of {all_nodes} {verb} attention: {' and '.join(parts)}.", f"Start with {names}."]


def unchecked(summary: Summary) -> list[str]:
    """Say on how many nodes a fault could have gone unseen, if on any."""
    hosts = {host for gap in not_checked(summary) for host in gap["hosts"]}
    if not hosts:
        return []
    return [f"Some checks could not be made on {counted(len(hosts), 'node')}."]


def left_out(summary: Summary) -> list[str]:
    """Say what the findings, the totals and the price leave out."""
    lines = unchecked(summary) + gaps_in_totals(summary)
    if summary["price"]["unpriced_nodes"]:
        lines.append(f"{counted(summary['price']['unpriced_nodes'], 'node')} could not be priced.")
    if summary["price"]["undersized_nodes"]:
        lines.append(f"{counted(summary['price']['undersized_nodes'], 'node')} had to be priced as a smaller instance.")
    if summary["price"]["usd_per_month"] is not None:
        lines.append("The price is on demand, without storage and traffic.")
    return lines


def _all_clear(summary: Summary) -> str:
    node_count = summary["totals"]["nodes"]
    if not node_count:
        return "No node gave its facts, so nothing could be checked."
    sentence = f"Nothing that could be checked on {counted(node_count, 'node')} needs attention."
    for_information = len(open_findings(summary))
    acknowledged = len(summary["findings"]) - for_information
    if for_information:
        sentence += f" The report lists {counted(for_information, 'finding')} for information."
    if acknowledged:
        sentence += f" That leaves aside {counted(acknowledged, 'acknowledged finding')}."
    return sentence


def kind_figures(node_kind: Summary) -> list[Figure]:
    """The cells under KIND_FIGURES for one kind of node."""
    keys = ("count", "sockets", "cores", "logical", "memory_bytes", "gpus")
    return [figure(node_kind[key], size if key == "memory_bytes" else number) for key in keys]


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
        monthly_price = about_money(figures["usd_per_month"])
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
    affected_hosts = {host for finding in findings for host in finding["hosts"]}
    severities = ", ".join(f"{count:,} {severity}" for severity, count in summary["severities"].items() if count)
    return f"{counted(len(findings), 'finding')} on {counted(len(affected_hosts), 'host')}: {severities}."


def _price_caveats(summary: Summary) -> dict[str, int]:
    priced = [(node_kind["ec2"], node_kind["count"]) for node_kind in summary["kinds"] if node_kind["ec2"]]
    by_cores = sum(count for ec2, count in priced if ec2["fit"] == BY_CORES)
    by_gpu_count = sum(count for ec2, count in priced if ec2["gpus_by_number_alone"])
    return {
        "Larger than any instance, and priced as the nearest": summary["price"]["undersized_nodes"],
        "Priced by cores alone": by_cores,
        "Priced by the number of GPUs, whatever their speed": by_gpu_count,
        "Not priced, for want of a core count or a like instance": summary["price"]["unpriced_nodes"],
    }
