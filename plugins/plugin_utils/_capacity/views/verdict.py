"""The answer in a few sentences, and the reasons that stand beside it."""

from collections.abc import Iterator

from ..._common.formatting import counted, duration, first_few, listed, percent
from ..._common.money import about_money
from ..._cost.views.wording import commitment_rate
from ..._cost.window import LEAST_DAYS
from ..analysis import MOSTLY, Analysis
from ..choice import Choice
from ..decision import Decision, verdict
from ..tipping import TippingPoint
from .wording import DOING, action, nodes_text, prices_of

_OTHERS = {"move": "Moving", "burst": "Owning fewer and bursting", "buy": "Owning enough for all the work"}
_STEPS = {
    "limit": "Starting jobs within the limit makes that {}.",
    "growth": "With use that changes over all the years, and commitments that follow it, the mean is {}.",
}
_CLOSE = 0.05


def answer(analysis: Analysis) -> str:
    """Say what to do and what it costs, or as much of that as is known."""
    decision = analysis.decision
    if analysis.has_no_partition:
        queues = first_few(sorted(map(analysis.queue_label, analysis.demand.queue_names)))
        return (
            f"No partition or node group in {analysis.cluster.source} takes any of the log's queues ({queues}), so "
            "there is no advice. Check that both are of the same cluster."
        )
    if not decision:
        return _as_given(analysis)
    if analysis.window and analysis.is_too_short:
        return (
            f"There is no verdict, since the log covers {duration(analysis.window.days * 86400)}, and a commitment or "
            f"a purchase needs {LEAST_DAYS} days. The plan's costs have no commitment in the cloud, which favours "
            "owning."
        )
    best = decision.best
    if not best:
        return _without_prices(analysis, decision)
    years = counted(analysis.settings.owning.horizon.years, "year")
    cost = f"That costs about {about_money(best.npv)} over {years} in today's money, and {_wait(best)}."
    caveats = [*_margin(decision, best), *_discount(analysis), *_one_sided(analysis), *_other_causes(analysis, best)]
    return " ".join([f"{action(analysis, best)}.", cost, *caveats])


def _as_given(analysis: Analysis) -> str:
    waits, nodes = analysis.fitted.waits, nodes_text(analysis.cluster)
    if waits.mean is None:
        return f"None of the jobs fits on {nodes}."
    text = f"On {nodes}, the mean wait is {duration(waits.mean)}, and {_wait(analysis.as_given)}."
    if analysis.settings.burst_after is not None:
        text += f" {percent(analysis.fitted.burst_share)} of the core time goes to {prices_of(analysis).place}."
    left_out = analysis.share_of_work(analysis.schedule.is_too_large)
    if left_out >= 0.01:
        text += f" That leaves out the jobs which cannot run there, with {percent(left_out)} of the core time."
    return " ".join([text, *_other_causes(analysis, analysis.as_given)])


def _wait(choice: Choice) -> str:
    low, high = choice.slowest.wait_range() or (0, 0)
    if not high:
        return "95% of jobs start at once"
    if not choice.waits.p95:
        return f"95% of jobs start at once, or within {duration(high)} in a busier period"
    later = f"{duration(low)} to {duration(high)}"
    return f"95% of jobs start within {duration(choice.waits.p95)} ({later} in a later period)"


def _without_prices(analysis: Analysis, decision: Decision) -> str:
    move = decision.choices["move"]
    owned = decision.choices["buy"] or decision.choices["burst"]
    if not owned:
        return "No choice runs these jobs within the wait. See the warnings, or raise max_wait_seconds."
    if not move:
        return f"{action(analysis, owned)}. Then {_wait(owned)}. Set usd in node_groups to learn the cost."
    later = " once the old nodes end" * (move is not decision.moving_now)
    moving = f"Moving to {prices_of(analysis).place}{later} costs about {about_money(move.per_year)} a year."
    break_even = owned.break_even_usd(move) or 0
    owning = f"Owning {nodes_text(owned.cluster)}{'' if owned.way == 'buy' else ' and bursting'}"
    if owned.node_groups.owned:
        moving, owning = f"{moving} Or: {action(analysis, owned)}.", "That"
    if owned.is_priced:
        text = f"{owning} costs {about_money(owned.per_year)} a year. Set usd in node_groups to get a decision."
    elif break_even <= 0:
        text = f"{owning} costs more, even if the nodes are free."
    else:
        groups = [group for group in owned.node_groups.groups if not group.is_owned]
        unpriced = "a node" if all(group.usd is None for group in groups) else "each node without a price"
        price = about_money(break_even)
        if sum(group.lacks_price for group in owned.cluster.groups if group.nodes) > 1:
            price += " on average"
        text = (
            f"{owning} is cheaper if {unpriced} costs under {price}, and then {_wait(owned)}. Set usd in node_groups "
            "to get a decision."
        )
    return " ".join([moving, text, *_discount(analysis), *_other_causes(analysis, owned)])


def _margin(decision: Decision, best: Choice) -> Iterator[str]:
    others = sorted((choice for choice in decision.found if choice is not best), key=lambda choice: choice.known_npv)
    if not others:
        return
    more = others[0].known_npv - best.known_npv
    if more < 0:
        yield f"Bursting would save {about_money(-more)}, which is too little to be worth building."
    else:
        close = ", so it is a close call" if more < _CLOSE * best.known_npv else ""
        yield f"{_OTHERS[others[0].way]} costs {about_money(more)} more{close}."
    for case, name in enumerate(("low", "high")):
        winner = verdict(decision.found, {choice: choice.npv_range[case] for choice in decision.found}.__getitem__)
        if winner is not best:
            yield f"If the cloud's bill comes out at its {name} end, it is better to {winner.way}."


def _discount(analysis: Analysis) -> Iterator[str]:
    if discount := prices_of(analysis).discount:
        yield f"The cloud's figures already have your discount of {discount * 100:g}%."


def _one_sided(analysis: Analysis) -> Iterator[str]:
    """Name what one side pays for and the other does not."""
    owning, others = analysis.settings.owning, analysis.settings.cost.other_costs
    in_cloud = {
        "storage": others.storage_tb,
        "network": others.egress_tb_per_month,
        "staff": others.fixed_usd_per_month,
    }
    is_given = owning.usd_per_year is not None
    missing = [name for name, value in in_cloud.items() if (value is None) == is_given]
    if is_given and missing:
        yield f"The cloud's cost leaves out {listed(missing)}, which favours the cloud."
    if is_given:
        missing = []
    if owning.usd_per_kwh is None or any(group.watts is None for group in analysis.cluster.groups):
        missing.append("power")
    if missing:
        yield f"The cost of owning leaves out {listed(missing)}, which favours owning."


def _other_causes(analysis: Analysis, choice: Choice) -> Iterator[str]:
    share, logged = analysis.full_share, analysis.logged.p95 or 0
    is_promised = (choice.waits.p95 or 0) < 0.8 * logged and any(not stage.bill for stage in choice.stages)
    if share is not None and share < MOSTLY and is_promised:
        yield (
            f"Only {percent(share)} of the logged waiting was for a full cluster, so more nodes may not end the rest. "
            "Look at the scheduler's limits first."
        )


def reasons(analysis: Analysis, decision: Decision) -> list[str]:
    """Say what the old nodes save, what rare jobs cost, how the move is priced, and what would tip the verdict."""
    found = []
    buy, replacing, keeping = decision.choices["buy"], decision.replacing_now, decision.keeping_rare_jobs
    if buy and replacing and replacing is not buy and replacing.is_priced and buy.is_priced:
        more = about_money(replacing.known_npv - buy.known_npv)
        found.append(f"Replacing the old nodes at once would cost {more} more than the purchase that keeps them.")
    if buy and (rare := max(stage.rare_jobs for stage in buy.stages)):
        text = f"The purchase is too small for {counted(rare, 'rare job')}."
        if keeping:
            text += f" To run every job takes {nodes_text(keeping.node_groups.with_counts(keeping.in_use[-1]))}"
            is_priced = keeping.is_priced and buy.is_priced
            text += f", which costs {about_money(keeping.known_npv - buy.known_npv)} more." if is_priced else "."
        found.append(text)
    found += _near_miss(analysis, decision)
    if analysis.move_steps:
        (_, first), *steps = analysis.move_steps
        later = [_STEPS[name].format(about_money(cost)) for name, cost in steps]
        found.append(
            " ".join(
                [
                    f"A year in the cloud costs {about_money(first)} in the report on job "
                    f"cost{'' if steps else ' too'}.",
                    *later,
                ]
            )
        )
    found += [tipping_text(analysis, point) for point in analysis.tipping_points]
    if decision.best and not analysis.tipping_points:
        found.append("No likely price of nodes or power, discount or change in use was found to change the verdict.")
    return found


def _near_miss(analysis: Analysis, decision: Decision) -> Iterator[str]:
    """Name what today's cluster would save, if only the limits rule it out."""
    given, best, limits = analysis.as_given, decision.best, analysis.limits
    lasts = given.in_use[0] == given.in_use[-1] and not any(map(any, given.bought))
    if best and lasts and given.known_npv < best.known_npv and not limits.are_met_by(given.waits):
        queues = first_few(sorted(map(analysis.queue_label, limits.broken_by(given.waits))))
        yield (
            f"Keeping the cluster as it is would cost {about_money(best.known_npv - given.known_npv)} less, but misses "
            f"the limit{f' in {queues}' if queues else ''}. At today's use, {_wait(given)}."
        )


def tipping_text(analysis: Analysis, point: TippingPoint) -> str:
    """Say beyond which value another way is best."""
    side = "over" if point.value > point.given else "under"
    alike = ", and the others alike" if sum(not group.is_owned for group in analysis.cluster.groups) > 1 else ""
    conditions = {
        "usd": f"a node of {point.group} costs {side} {about_money(point.value)}{alike}",
        "usd_per_kwh": f"power costs {side} {commitment_rate(point.value)} a kWh",
        "discount": f"the cloud's discount is {side} {percent(point.value)}",
        "growth_per_year": f"use changes by {point.value:+.0%} a year or {'more' if side == 'over' else 'less'}",
    }
    return f"{DOING[point.way].capitalize()} wins if {conditions[point.name]}."
