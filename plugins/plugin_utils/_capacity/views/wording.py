"""The phrases and tables that the terminal, the page and the workbook share."""

from collections.abc import Iterator

from ..._common.formatting import counted, duration, instant, listed, number, percent
from ..._common.money import about_money
from ..._cost.views.wording import commitment_rate
from ..._prices.model import PriceList
from ..._report.table import Cell, Figure, Table, figure
from ..._site.cluster import Cluster
from ..analysis import NEGLIGIBLE_SHARE, Analysis
from ..choice import Choice, Stage, Way
from ..decision import Decision
from ..economics.owning import Counts
from ..waits import Waits

TITLE = "Move, burst or buy"
DOING = {"move": "moving", "burst": "bursting", "buy": "buying"}
FLOWS = {
    "nodes": "Nodes",
    "power": "Power and cooling",
    "upkeep": "Upkeep",
    "site": "Staff and space",
    "nodes_left": "Credit for the nodes' unused life",
    "plans_upfront": "Commitments, paid upfront",
    "plans": "Commitments, paid monthly",
    "instances": "Instances on demand and on spot",
    "plans_left": "Credit for the commitments' unused term",
    "storage": "Storage in the cloud",
    "egress": "Data sent out of the cloud",
    "fixed": "Fixed costs in the cloud",
}
_SOURCES = {
    "node_groups": "given in node_groups",
    "slurm_conf": "read from the slurm.conf",
    "census": "found by the census",
    "log": "inferred from the log's busiest times",
}
_POLICIES = {"easy": "EASY backfill", "fcfs": "first come, first served", "fairshare": "fair share with backfill"}
_MOST_STEPS = 6  # Later steps of a plan are only in its table.


def prices_of(analysis: Analysis) -> PriceList:
    """Return the prices of the region that the plan is for."""
    return analysis.settings.cost.scenario.prices


def subtitle(analysis: Analysis) -> str:
    """Describe the history and the prices."""
    first, last = analysis.demand.first_arrival, analysis.demand.arrival[analysis.demand.is_selected][-1]
    jobs = counted(analysis.records.used, "run")
    return f"{jobs} from {instant(first)[:10]} to {instant(last)[:10]} · {prices_of(analysis).description}"


def nodes_text(cluster: Cluster) -> str:
    """Count the nodes in words, such as "40 nodes" or "44 nodes (40 cpu, 4 gpu)"."""
    text = counted(sum(cluster.counts), "node")
    if len(cluster.groups) == 1 or not any(cluster.counts):
        return text
    if sum(map(bool, cluster.counts)) == 1:
        return counted(sum(cluster.counts), f"{max(cluster.groups, key=lambda group: group.nodes).name} node")
    return f"{text} ({', '.join(f'{group.nodes:,} {group.name}' for group in cluster.groups if group.nodes)})"


def action(analysis: Analysis, choice: Choice) -> str:
    """Say what to do in which year, as sentences that lack their last full stop."""
    steps = [(year, text) for year in range(len(choice.stages)) if (text := step(analysis, choice, year))]
    sentences = [f"In year {year + 1}, {text}" if year else text[0].upper() + text[1:] for year, text in steps]
    if len(sentences) > _MOST_STEPS:
        sentences[_MOST_STEPS - 1 :] = ["The later steps are under Cash flows"]
    return ". ".join(sentences) or "Buy nothing"


def step(analysis: Analysis, choice: Choice, year: int) -> str:
    """Say what changes as a year starts."""
    groups, place, parts = choice.node_groups, prices_of(analysis).place, []

    def old(counts: Counts) -> list[int]:
        return [count * group.is_owned for count, group in zip(counts, groups.groups, strict=True)]

    kept, before = old(choice.in_use[year]), old(choice.in_use[year - 1] if year else groups.counts)
    if any(kept) and not year:
        parts.append(f"keep {nodes_text(groups.with_counts(kept))}")
    if kept != before and (year or any(choice.in_use[0])):
        parts.append(f"retire {nodes_text(groups.with_counts(a - b for a, b in zip(before, kept, strict=True)))}")
    if any(choice.bought[year]):
        parts.append(f"buy {nodes_text(groups.with_counts(choice.bought[year]))}")
    text = listed(parts)
    sending = _sending(choice.stages[year], place)
    if year and sending == _sending(choice.stages[year - 1], place):
        return text
    sending = sending or ("stop bursting" if year else "")
    return f"{text}, and {sending}" if text and sending else text or sending


def _sending(stage: Stage, place: str) -> str:
    if not stage.bill:
        return ""
    if not any(stage.working):
        return f"move all jobs to {place}"
    when = f"after a wait of {duration(stage.burst_after)}" if stage.burst_after else "when they cannot start at once"
    return f"send jobs to {place} {when}"


def left_out(analysis: Analysis) -> str:
    """Name the costs that no figure includes."""
    settings = analysis.settings
    owning = settings.owning.not_given(analysis.cluster)
    parts = [f"Left out of owning: {'; '.join(owning)}."] if owning else []
    in_cloud = settings.cost.other_costs.not_given()
    if in_cloud and analysis.window:
        parts.append(f"Left out in the cloud: {'; '.join(in_cloud)}.")
    return " ".join([*parts, "No choice includes tax, or the work of changing over."])


def trust(analysis: Analysis) -> str:
    """Say how well the replay knows this site."""
    if analysis.fit.holdout_error is None:
        return "The waits come from a replay that could not be fitted to this site, so they are too hopeful."
    return (
        "The waits come from a replay of the log that is fitted to this site. Their range is meant to hold a later "
        "period of the same length four times in five."
    )


def why_not(analysis: Analysis, way: Way) -> str:
    """Say why a choice is missing."""
    exceptions, selected = analysis.exceptions, analysis.demand.is_selected
    if way == "burst" and analysis.decision and analysis.decision.burst_is_a_purchase:
        return "No real choice: the cheapest burst is a purchase"
    if way == "move" and exceptions.stays_home[selected].any():
        return "Not possible: workloads keeps some queues on premises"
    if way != "buy" and analysis.share_of_work(exceptions.fits_no_instance) > NEGLIGIBLE_SHARE:
        return "Not possible: no instance holds some of the jobs"
    if way != "move" and analysis.share_of_work(exceptions.fits_no_node) > NEGLIGIBLE_SHARE:
        return "Not possible: no node holds some of the jobs"
    if way == "buy" and all(group.is_owned for group in analysis.cluster.groups):
        return "Not possible: the old nodes do not suffice, and node_groups has none to buy"
    if way == "buy" and any(group.max_nodes for group in analysis.cluster.groups):
        return "Cannot meet the wait within max_nodes"
    return "Cannot meet the wait"


def choice_table(analysis: Analysis, decision: Decision) -> Table:
    """Make a table of the three choices side by side."""
    rows: list[list[Cell]] = []
    for way, choice in decision.choices.items():
        if choice is None:
            rows.append([way.capitalize(), why_not(analysis, way), *[Figure("-", None)] * 5])
            continue
        low, high = choice.npv_range
        spread = Figure("-", None)
        if choice.bill and choice.npv is not None:
            spread = Figure(f"{about_money(low)} to {about_money(high)}", high - low)
        rows.append([way.capitalize(), in_brief(choice), *_figures(choice), spread])
    return Table([*_HEADER, "Range"], rows, text_columns=2, main_columns=(4, 5))


_HEADER = ["Choice", "What", "In the cloud", "A year", "95% start within", "Net present cost"]


def frontier_table(analysis: Analysis, choices: list[Choice], caption: str) -> Table:
    """Make a table of any choices, in the columns of the main table."""
    rows = [
        [
            choice.way.capitalize(),
            in_brief(choice) + " (over a limit)" * (not analysis.limits.are_met_by(choice.waits)),
            *_figures(choice),
        ]
        for choice in choices
    ]
    return Table(_HEADER, rows, text_columns=2, caption=caption, main_columns=(4, 5))


def in_brief(choice: Choice) -> str:
    """Describe the first and the last year in a few words."""
    first, last = (_stage_in_brief(choice, year) for year in (0, -1))
    return (
        first
        if choice.stages[0] is choice.stages[-1]
        else f"{first}; by year {len(choice.stages)}, {last[0].lower()}{last[1:]}"
    )


def _stage_in_brief(choice: Choice, year: int) -> str:
    stage, nodes = choice.stages[year], nodes_text(choice.node_groups.with_counts(choice.in_use[year]))
    if not any(choice.in_use[year]):
        return "No nodes"
    return f"{nodes}, cloud after {duration(stage.burst_after)}" if stage.bill else nodes


def _figures(choice: Choice) -> list[Cell]:
    return [
        figure(choice.burst_share, percent),
        figure(choice.per_year, about_money),
        figure(choice.waits.p95, duration),
        figure(choice.npv, about_money),
    ]


def wait_table(analysis: Analysis) -> Table:
    """Make a table of the logged and the replayed waits side by side."""
    rows: list[list[Cell]] = []

    def add(title: str, waits: Waits, utilization: float | None = None) -> None:
        seconds = [figure(value, duration) for value in (waits.mean, waits.median, waits.p95)]
        rows.append([title, *seconds, figure(waits.bounded_slowdown, lambda value: number(value, 1))])
        rows[-1].append(figure(utilization, percent))

    add("As logged", analysis.logged)
    if analysis.fitted_as_logged != analysis.fitted.waits:
        add("Fitted replay, on the cluster that ran the log", analysis.fitted_as_logged)
    add("Unfitted replay, on the cluster as given", analysis.replay.waits, analysis.replay.utilization)
    add("Fitted replay, on the cluster as given", analysis.fitted.waits, analysis.fitted.utilization)
    return Table(["Waits", "Mean", "Median", "95th percentile", "Slowdown", "Cores busy"], rows, main_columns=(1, 3))


def what_to_commit(analysis: Analysis, choice: Choice) -> Iterator[str]:
    """Name the commitment that a choice's cost rests on."""
    if choice.bill and choice.bill.buyer.commitment.per_hour:
        plans = choice.bill.buyer.commitment
        yield (
            f"To {choice.way}, buy {prices_of(analysis).provider.plans} of {commitment_rate(plans.per_hour)} an hour "
            f"for {counted(plans.years, 'year')}, with {about_money(plans.upfront)} upfront."
        )


def basis(analysis: Analysis) -> str:
    """State the terms of the comparison."""
    owning = analysis.settings.owning
    horizon = owning.horizon
    limit = "(max_wait_seconds), also in each queue that matters"
    if analysis.settings.max_wait is None:
        limit = "as in the log, and no queue that matters waits much longer than it did"
    found = "Each choice is the cheapest found in which"
    if not analysis.cluster.has_all_prices:
        found = "With no price for nodes, the burst is only an example. In each choice,"
    growth = (
        f"Use changes by {horizon.growth_per_year:+.0%} a year" if horizon.growth_per_year else "Use stays as it was"
    )
    spares = f", and {percent(owning.spare_share)} are down at any time" if owning.spare_share else ""
    return (
        f"{found} 95% of jobs start within {duration(analysis.limits.overall)} {limit}. "
        f"The net present cost adds up {counted(horizon.years, 'year')}, discounted by "
        f"{horizon.discount_rate * 100:g}% a year, less what is then left of nodes and commitments. New nodes last "
        f"{counted(owning.life_years, 'year')}{spares}. {growth}. The range is for what is not known of the cloud's "
        "bill."
    )


def cluster_source(analysis: Analysis) -> str:
    """Say where the cluster as given comes from, and how it is scheduled."""
    cluster = analysis.cluster
    policy = _POLICIES[analysis.settings.policy]
    return f"The cluster as given has {nodes_text(cluster)}, {_SOURCES[cluster.source]}. Its policy is {policy}."


def fit_text(analysis: Analysis) -> str:
    """Say what the fit did."""
    fit, cluster = analysis.fit, analysis.logged_cluster
    text = f"The fit takes the log to have run on {nodes_text(cluster)}, {_SOURCES[cluster.source]}."
    if fit.extra_seconds:
        text += (
            f" It lets {percent(fit.delayed_share)} of the jobs wait {duration(fit.extra_seconds)} longer on average, "
            "for the "
            "outages, reservations, limits and holds that the replay lacks. Where the queue is shorter, "
            "that extra shrinks in proportion."
        )
    return text
