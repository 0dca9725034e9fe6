"""The sentences and cells that the terminal and the page share."""

from ..._common.formatting import UNKNOWN, counted, dollars, instant, number, size
from ..analysis.summary import Summary
from ..pricing import BY_CORES, HOLDS, HOURS_PER_MONTH

KIND_FIGURES = ("Nodes", "Sockets", "Cores", "Threads", "Memory", "GPUs")
_TOTAL_NAMES = {"cores": "cores", "memory_bytes": "memory", "gpus": "GPUs"}


def kind_figures(kind: Summary) -> list[str]:
    counts = [number(kind[key]) for key in ("count", "sockets", "cores", "logical")]
    return [*counts, size(kind["memory_bytes"]), number(kind["gpus"])]


def instance(kind: Summary) -> str:
    ec2 = kind["ec2"]
    return UNKNOWN if not ec2 else str(ec2["instance_type"]) + ("" if ec2["fit"] == HOLDS else f" ({ec2['fit']})")


def hosts(group: Summary, width: int) -> str:
    """Cut at a comma, and marked as cut."""
    folded: str = group["folded"]
    if len(folded) <= width:
        return folded
    ending = f"... ({counted(group['count'], 'host')})"
    start = folded[: width - len(ending)]
    return start[: start.rfind(",") + 1 or None] + ending


def detail(finding: Summary) -> str:
    """The detail is that of the first host."""
    return str(f"{finding['hosts'][0]}: " if finding["count"] > 1 and finding["detail"] else "") + str(
        finding["detail"]
    )


def reach(summary: Summary) -> str:
    counts = {status: group["count"] for status, group in summary["status"].items()}
    failed = f", {counts['failed']:,} without facts" if counts["failed"] else ""
    missing = f", {counts['missing']:,} missing" if counts["missing"] else ""
    first, last = (instant(summary["collected"][key]) for key in ("first", "last"))
    taken = "" if first == UNKNOWN else f" Taken {first if first == last else f'from {first} to {last}'} UTC."
    return (
        f"{counted(sum(counts.values()), 'host')}: {counts['reachable']:,} reachable, "
        f"{counts['unreachable']:,} unreachable{failed}{missing}.{taken}"
    )


def totals(summary: Summary) -> str:
    total = summary["totals"]
    parts = [counted(total["nodes"], "node")]
    for key, noun in (("cores", "core"), ("logical", "thread"), ("memory_bytes", ""), ("gpus", "GPU")):
        if total[key] is not None:
            parts.append(counted(total[key], noun) if noun else f"{size(total[key])} of memory")
    return f"Total: {', '.join(parts)}."


def gaps_in_totals(summary: Summary) -> list[str]:
    unknown = summary["totals"]["unknown"]
    gaps = [f"{name} of {counted(unknown[key], 'node')}" for key, name in _TOTAL_NAMES.items() if unknown[key]]
    return [f"Unknown, and so not in the totals or the price: the {', the '.join(gaps)}."] if gaps else []


def price(summary: Summary) -> list[str]:
    figures = summary["price"]
    lines = []
    if figures["usd_per_month"] is not None:
        date = f"prices as of {figures['prices_as_of']}" if figures["prices_as_of"] else "undated prices"
        lines.append(
            f"The same fleet on EC2: {dollars(figures['usd_per_month'])} a month "
            f"(on demand, {HOURS_PER_MONTH} hours, {figures['region']}, {date})."
        )
    by_cores = sum(kind["count"] for kind in summary["kinds"] if kind["ec2"] and kind["ec2"]["fit"] == BY_CORES)
    unrated = sum(kind["count"] for kind in summary["kinds"] if kind["ec2"] and kind["ec2"]["gpus_by_number_alone"])
    for count, caveat in (
        (figures["undersized_nodes"], "Larger than any instance, and priced as the nearest"),
        (by_cores, "Priced by cores alone"),
        (unrated, "Priced by the number of GPUs, whatever their speed"),
        (figures["unpriced_nodes"], "Not priced, for want of a core count or a like instance"),
    ):
        lines += [f"{caveat}: {counted(count, 'node')}."] if count else []
    return lines


def verdict(summary: Summary) -> str:
    if not summary["findings"]:
        return "No findings in what could be checked."
    affected = {host for finding in summary["findings"] for host in finding["hosts"]}
    levels = ", ".join(f"{count:,} {level}" for level, count in summary["severities"].items() if count)
    return f"{counted(len(summary['findings']), 'finding')} on {counted(len(affected), 'host')}: {levels}."
