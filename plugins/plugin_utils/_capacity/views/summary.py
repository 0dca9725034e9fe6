"""What the task gives back: its result, which is also summary.json, and its lines for the terminal."""

from dataclasses import asdict
from typing import Any

from ..._site.cluster import Cluster, NodeGroup
from ..analysis import Analysis
from ..choice import Choice
from ..economics.owning import NODE_FLOWS
from . import verdict, wording


def summarise(analysis: Analysis) -> dict[str, Any]:
    """Give every figure, with null for what is not known."""
    fit, decision, horizon = analysis.fit, analysis.decision, analysis.settings.owning.horizon
    result = {
        "records": analysis.records.as_result(),
        "node_groups": node_groups(analysis, analysis.cluster),
        "node_groups_from": analysis.cluster.source,
        "cluster_cores": analysis.size.cores,
        "policy": analysis.settings.policy,
        "logged": analysis.logged.as_result(),
        "replay": analysis.replay.as_result(),
        "fitted": analysis.fitted.as_result() | {"holdout_error": fit.holdout_error} | _wait_range(analysis.as_given),
        "fit": {
            "node_groups": node_groups(analysis, analysis.logged_cluster),
            "delayed_share": fit.delayed_share,
            "extra_seconds": fit.extra_seconds,
        },
        "max_wait_seconds": analysis.limits.overall,
        "full_cluster_share": analysis.full_share,
        "discount": analysis.settings.cost.scenario.prices.discount,
        "years": horizon.years,
        "discount_rate": horizon.discount_rate,
        "window": analysis.window and analysis.window.as_result(),
        "as_given": _choice(analysis.as_given, analysis),
        "choices": None,
        "keeping_rare_jobs": None,
        "moving_now": None,
        "replacing_now": None,
        "best": None,
        "answer": verdict.answer(analysis),
        "frontier": [],
        "tipping_points": [
            {"name": point.name, "value": point.value, "best": point.way, "text": verdict.tipping_text(analysis, point)}
            for point in analysis.tipping_points
        ],
        "move_steps": [{"name": name, "per_year": cost} for name, cost in analysis.move_steps],
        "quotas": [quota._asdict() for quota in analysis.ec2_needs.quotas] if analysis.ec2_needs else [],
    }
    if decision:
        result["choices"] = {way: choice and _choice(choice, analysis) for way, choice in decision.choices.items()}
        result["keeping_rare_jobs"] = decision.keeping_rare_jobs and _choice(decision.keeping_rare_jobs, analysis)
        result["moving_now"] = decision.moving_now and _choice(decision.moving_now, analysis)
        result["replacing_now"] = decision.replacing_now and _choice(decision.replacing_now, analysis)
        result["best"] = decision.best and decision.best.way
        result["frontier"] = [_choice(choice, analysis) for choice in decision.frontier]
    return result


def node_groups(analysis: Analysis, cluster: Cluster) -> list[dict[str, Any]]:
    """List the groups in the form of the option, so that they can be given back with prices."""
    groups = []
    for group in cluster.groups:
        fields = asdict(group) | {"queues": _queues_of(group, analysis)}
        fields["speedup"] = fields.pop("speed")
        del fields["cpu_model"]  # The speedup follows from it.
        del fields["threads_per_core"], fields["shares_per_gpu"]  # The option does not take them.
        groups.append(fields)
    return groups


def _queues_of(group: NodeGroup, analysis: Analysis) -> list[str]:
    """List a group's patterns, or with pseudonyms the log's queues that they match."""
    pseudonyms = analysis.disguise.queues
    if pseudonyms is None or not group.queues:
        return list(group.queues)
    # An empty list would mean all queues.
    return sorted(f"{pseudonym}$" for queue, pseudonym in pseudonyms.items() if group.takes(queue)) or ["other-queues$"]


def _wait_range(choice: Choice) -> dict[str, Any]:
    found = choice.slowest.wait_range()
    return {"wait_range_seconds": found and dict(zip(("low", "high"), found, strict=True))}


def _choice(choice: Choice, analysis: Analysis) -> dict[str, Any]:
    low, high = choice.npv_range if choice.is_priced else (None, None)
    cash_flows: dict[str, list[float] | None] = {flow.key: list(flow.amounts) for flow in choice.flows}
    if not choice.is_priced:
        cash_flows |= dict.fromkeys(NODE_FLOWS)
    commitment = None
    if choice.bill:
        plans = choice.bill.buyer.commitment
        commitment = {"years": plans.years, "upfront": plans.upfront} | plans.as_result()
    names = [group.name for group in choice.node_groups.groups]
    queues = [
        {
            "name": analysis.queue_label(queue),
            "p95": choice.p95_of(queue),
            "logged_p95": analysis.logged.p95_by_queue.get(queue),
            "limit": analysis.limits.by_queue.get(queue),
        }
        for queue in analysis.demand.main_queues
    ]
    return {
        "choice": choice.way,
        "region": analysis.settings.cost.scenario.prices.region if choice.bill else None,
        "nodes": dict(zip(names, choice.in_use[0], strict=True)),
        "nodes_by_year": [dict(zip(names, counts, strict=True)) for counts in choice.in_use],
        "purchases": [
            {"year": year, "nodes": {name: count for name, count in zip(names, counts, strict=True) if count}}
            for year, counts in enumerate(choice.bought, start=1)
            if any(counts)
        ],
        "burst_after_seconds": (choice.cloud_stage or choice.stages[0]).burst_after,
        "npv": choice.npv,
        "low_npv": low,
        "high_npv": high,
        "per_year": choice.per_year,
        "wait_seconds": choice.waits.as_result()["wait_seconds"],
        **_wait_range(choice),
        "queues": sorted(queues, key=lambda queue: str(queue["name"])),
        "rare_jobs": max(stage.rare_jobs for stage in choice.stages),
        "burst_share": choice.burst_share,
        "break_even_node_usd": choice.break_even_usd(analysis.decision.choices["move"] if analysis.decision else None),
        "commitment": commitment,
        "cash_flows": cash_flows,
    }


def terminal_lines(analysis: Analysis) -> list[str]:
    """End with the answer, which is what stays on the screen."""
    details = [wording.cluster_source(analysis), "", *wording.wait_table(analysis).as_lines()]
    if analysis.decision:
        details += ["", *wording.choice_table(analysis, analysis.decision).as_lines(6), wording.left_out(analysis)]
        details += verdict.reasons(analysis, analysis.decision)
    return [*details, "", verdict.answer(analysis)]
