"""What the terminal, the page and the workbook all say."""

from collections.abc import Iterator

from ..._common.formatting import counted, duration, instant, number, percent
from ..._common.money import about_money
from ..._cost.views.wording import commitment_rate
from ..._report.table import Cell, Figure, Table, figure
from ..._site.cluster import Cluster
from ..analysis import Analysis
from ..choices import Choice, Decision, Way
from ..waits import Waits

TITLE = "Move, burst or buy"
DOING = {"move": "moving", "burst": "bursting", "buy": "buying"}
FLOWS = {
    "nodes": "Nodes",
    "power": "Power and cooling",
    "site": "Staff and space",
    "plans_upfront": "Savings Plans, paid upfront",
    "plans": "Savings Plans, paid monthly",
    "instances": "Instances on demand and on spot",
    "storage": "Storage on AWS",
    "egress": "Data sent out of AWS",
    "fixed": "Fixed costs on AWS",
}
_SOURCES = {
    "node_groups": "given in node_groups",
    "slurm_conf": "read from the slurm.conf",
    "census": "found by the census",
    "log": "inferred from the log's busiest times",
}
_POLICIES = {"easy": "EASY backfill", "fcfs": "first come, first served", "fairshare": "fair share with backfill"}
_OTHERS = {"move": "Moving", "burst": "Owning fewer and bursting", "buy": "Owning enough for all the work"}
_CLOSE = 0.05


def subtitle(analysis: Analysis) -> str:
    """Describe the history and the prices."""
    first, last = analysis.demand.arrival[analysis.demand.is_selected][[0, -1]]
    jobs = counted(analysis.records.used, "run")
    prices = analysis.settings.cost.scenario.prices
    return f"{jobs} from {instant(first)[:10]} to {instant(last)[:10]} · {prices.description}"


def nodes_text(cluster: Cluster) -> str:
    """Count the nodes in words, such as "40 nodes" or "44 nodes (40 cpu, 4 gpu)"."""
    text = counted(sum(cluster.counts), "node")
    if len(cluster.groups) == 1 or not any(cluster.counts):
        return text
    return f"{text} ({', '.join(f'{group.nodes:,} {group.name}' for group in cluster.groups if group.nodes)})"


def action(choice: Choice) -> str:
    """Say what to do, as the start of a sentence."""
    if choice.way == "move":
        return "Move all jobs to EC2"
    if not choice.aws:
        return f"Buy {nodes_text(choice.cluster)}"
    when = f"after a wait of {duration(choice.burst_after)}" if choice.burst_after else "when they cannot start at once"
    return f"Buy {nodes_text(choice.cluster)}, and send jobs to EC2 {when}"


def _wait(waits: Waits) -> str:
    if not waits.p95:
        return "95% of jobs start at once"
    return f"95% of jobs start within {duration(waits.p95)}"


def answer(analysis: Analysis) -> str:
    """Say what to do and what it costs, or as much of that as is known."""
    decision, waits = analysis.decision, analysis.fitted.waits
    if not decision:
        if waits.mean is None:
            return f"None of the jobs fits on {nodes_text(analysis.cluster)}."
        text = f"On {nodes_text(analysis.cluster)}, the mean wait is {duration(waits.mean)}, and {_wait(waits)}."
        if analysis.settings.burst_after is not None:
            text += f" {percent(analysis.fitted.burst_share)} of the core time goes to EC2."
        left_out = analysis.share_of_work(analysis.schedule.is_too_large)
        if left_out >= 0.01:
            text += f" That leaves out the jobs which cannot run there, with {percent(left_out)} of the core time."
        return text
    best = decision.best
    if not best:
        return _answer_without_prices(analysis, decision)
    years = counted(analysis.settings.owning.horizon.years, "year")
    cost = f"That costs about {about_money(best.npv)} over {years} in today's money, and {_wait(best.waits)}."
    return " ".join([f"{action(best)}.", cost, *_margin(decision)])


def _answer_without_prices(analysis: Analysis, decision: Decision) -> str:
    move = decision.choices["move"]
    owned = decision.choices["buy"] or decision.choices["burst"]
    if not owned:
        return "No choice runs these jobs within the wait. See the warnings, or raise max_wait_seconds."
    if not move:
        return f"{action(owned)}, so that {_wait(owned.waits)}. Set usd in node_groups to learn the cost."
    break_even = owned.break_even_usd(move) or 0
    moving = f"Moving to EC2 costs about {about_money(move.per_year)} a year."
    owning = f"Owning {nodes_text(owned.cluster)}{'' if owned.way == 'buy' else ' and bursting'}"
    if break_even <= 0:
        return f"{moving} {owning} costs more, even if the nodes are free."
    unpriced = "a node" if all(group.usd is None for group in owned.cluster.groups) else "each node without a price"
    price = about_money(break_even)
    if sum(group.usd is None for group in owned.cluster.groups if group.nodes) > 1:
        price += " on average"
    return (
        f"{moving} {owning} is cheaper if {unpriced} costs under {price}, and then "
        f"{_wait(owned.waits)}. Set usd in node_groups to get a decision."
    )


def _margin(decision: Decision) -> Iterator[str]:
    best, *others = decision.ranked
    if not others:
        return
    more = others[0].known_npv - best.known_npv
    verdict = ", so it is a close call" if more < _CLOSE * best.known_npv else ""
    yield f"{_OTHERS[others[0].way]} costs {about_money(more)} more{verdict}."
    for case, name in enumerate(("low", "high")):
        winner = min(decision.ranked, key=lambda choice: choice.npv_range[case])
        if winner is not best:
            yield f"If the bill from AWS comes out at its {name} end, it is cheaper to {winner.way}."


def left_out(analysis: Analysis) -> str:
    """Name the costs that no figure includes."""
    settings = analysis.settings
    owning = settings.owning.not_given(analysis.cluster)
    parts = [f"Left out of owning: {'; '.join(owning)}."] if owning else []
    aws = settings.cost.other_costs.not_given()
    if aws and analysis.window:
        parts.append(f"Left out on AWS: {'; '.join(aws)}.")
    return " ".join([*parts, "No choice includes tax, or the work of changing over."])


def trust(analysis: Analysis) -> str:
    """Say how well the replay knows this site."""
    if analysis.fit.holdout_error is None:
        return "The waits come from a replay that could not be fitted to this site, so they are too hopeful."
    return (
        "The waits come from a replay of the log that is fitted to this site. Fitted on the first half alone, it was "
        f"{percent(analysis.fit.holdout_error)} off the mean wait of the second."
    )


def why_not(analysis: Analysis, way: Way) -> str:
    """Say why a choice is missing."""
    exceptions, selected = analysis.exceptions, analysis.demand.is_selected
    if way == "move" and exceptions.stays_home[selected].any():
        return "Not possible: workloads keeps some queues on premises"
    if way != "buy" and exceptions.fits_no_instance.any():
        return "Not possible: no instance holds some of the jobs"
    if way != "move" and exceptions.fits_no_node[selected].any():
        return "Not possible: no node holds some of the jobs"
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
        if choice.aws and choice.npv is not None:
            spread = Figure(f"{about_money(low)} to {about_money(high)}", high - low)
        rows.append([way.capitalize(), _in_brief(choice), *_figures(choice), spread])
    return Table([*_HEADER, "Range"], rows, text_columns=2, main_columns=(4, 5))


_HEADER = ["Choice", "What", "On EC2", "A year", "95% start within", "Net present cost"]


def frontier_table(choices: list[Choice], caption: str) -> Table:
    """Make a table of any choices, in the columns of the main table."""
    rows = [[choice.way.capitalize(), _in_brief(choice), *_figures(choice)] for choice in choices]
    return Table(_HEADER, rows, text_columns=2, caption=caption, main_columns=(4, 5))


def _in_brief(choice: Choice) -> str:
    if choice.way != "burst":
        return nodes_text(choice.cluster) if choice.way == "buy" else "No nodes"
    if not choice.aws:
        return f"{nodes_text(choice.cluster)}; no job needs to leave"
    return f"{nodes_text(choice.cluster)}; EC2 after {duration(choice.burst_after)}"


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


def what_to_commit(choice: Choice) -> Iterator[str]:
    """Name the Savings Plans that a choice's cost rests on."""
    if choice.aws and choice.aws.commitment.per_hour:
        plans = choice.aws.commitment
        yield (
            f"To {choice.way}, buy Savings Plans of {commitment_rate(plans.per_hour)} an hour for "
            f"{counted(plans.years, 'year')}, "
            f"with {about_money(plans.upfront)} upfront."
        )


def basis(analysis: Analysis) -> str:
    """State the terms of the comparison."""
    owning = analysis.settings.owning
    horizon = owning.horizon
    limit = "the log's own" if analysis.settings.max_wait is None else "max_wait_seconds"
    found = "Each choice is the cheapest found in which"
    if not analysis.cluster.has_all_prices:
        found = "With no price for nodes, the burst is only an example. In each choice,"
    growth = (
        f"Use changes by {horizon.growth_per_year:+.0%} a year" if horizon.growth_per_year else "Use stays as it was"
    )
    return (
        f"{found} 95% of jobs start within {duration(analysis.max_wait)} ({limit}). "
        f"The net present cost adds up {counted(horizon.years, 'year')}, discounted by "
        f"{horizon.discount_rate * 100:g}% a year. Nodes last {counted(owning.life_years, 'year')}. {growth}. The "
        "range is for what is not known of the bill from AWS."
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
            f" It lets {percent(fit.delayed_share)} of the jobs wait {duration(fit.extra_seconds)} longer, for the "
            "outages, reservations, limits and holds that the replay lacks. Where the queue is shorter, "
            "that extra shrinks in proportion."
        )
    return text
