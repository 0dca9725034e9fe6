"""What the task gives back: its result, which is also summary.json, and its lines for the terminal."""

from dataclasses import asdict
from typing import Any

from ..._site.cluster import Cluster, NodeGroup
from ..analysis import Analysis
from ..choices import Choice
from . import wording


def summarise(analysis: Analysis) -> dict[str, Any]:
    """Give every figure, with null for what is not known."""
    fit, decision, horizon = analysis.fit, analysis.decision, analysis.settings.owning.horizon
    move = decision.choices["move"] if decision else None
    result = {
        "records": analysis.records.as_result(),
        "node_groups": node_groups(analysis, analysis.cluster),
        "node_groups_from": analysis.cluster.source,
        "cluster_cores": analysis.size.cores,
        "policy": analysis.settings.policy,
        "logged": analysis.logged.as_result(),
        "replay": analysis.replay.as_result(),
        "fitted": analysis.fitted.as_result() | {"holdout_error": fit.holdout_error},
        "fit": {
            "node_groups": node_groups(analysis, analysis.logged_cluster),
            "delayed_share": fit.delayed_share,
            "extra_seconds": fit.extra_seconds,
        },
        "max_wait_seconds": analysis.max_wait,
        "years": horizon.years,
        "discount_rate": horizon.discount_rate,
        "window": analysis.window and analysis.window.as_result(),
        "as_given": _choice(analysis.as_given, move),
        "choices": None,
        "best": None,
        "answer": wording.answer(analysis),
        "frontier": [],
        "quotas": [quota._asdict() for quota in analysis.ec2_needs.quotas] if analysis.ec2_needs else [],
    }
    if decision:
        result["choices"] = {way: choice and _choice(choice, move) for way, choice in decision.choices.items()}
        result["best"] = decision.best and decision.best.way
        result["frontier"] = [_choice(choice, move) for choice in decision.frontier]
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


def _choice(choice: Choice, move: Choice | None) -> dict[str, Any]:
    low, high = choice.npv_range if choice.cluster.is_priced else (None, None)
    cash_flows: dict[str, list[float] | None] = {flow.key: list(flow.amounts) for flow in choice.flows}
    if not choice.cluster.is_priced:
        cash_flows["nodes"] = None
    commitment = None
    if choice.aws:
        plans = choice.aws.commitment
        commitment = {"years": plans.years, "upfront": plans.upfront} | plans.as_result()
    return {
        "choice": choice.way,
        "nodes": {group.name: group.nodes for group in choice.cluster.groups},
        "burst_after_seconds": choice.burst_after,
        "npv": choice.npv,
        "low_npv": low,
        "high_npv": high,
        "per_year": choice.per_year,
        "wait_seconds": choice.waits.as_result()["wait_seconds"],
        "burst_share": choice.burst_share,
        "break_even_node_usd": choice.break_even_usd(move),
        "commitment": commitment,
        "cash_flows": cash_flows,
    }


def terminal_lines(analysis: Analysis) -> list[str]:
    """End with the answer, which is what stays on the screen."""
    details = [wording.cluster_source(analysis), "", *wording.wait_table(analysis).as_lines(), wording.trust(analysis)]
    if analysis.decision:
        details += ["", *wording.choice_table(analysis, analysis.decision).as_lines(6), wording.left_out(analysis)]
    return [*details, "", wording.answer(analysis)]
