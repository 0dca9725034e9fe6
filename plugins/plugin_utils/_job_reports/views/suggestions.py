"""The settings that would most improve the answers, from what the reports had to leave out or guess."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from ..._common.formatting import about_dollars
from ..._totals.model import Totals

_MOST_SHOWN = 6
_USUAL_NODE = {"nodes": 0, "usd": 20000, "watts": 800}
_Result = Mapping[str, Any]
# For each assumption of job_cost: the option that settles it, what to say of it, and an example.
_SETTLED_BY: dict[str, tuple[str, str, object]] = {
    "speed": ("workloads", "Name the CPU that the jobs ran on, or time one on EC2", [{"cpu_model": "Xeon Gold 6148"}]),
    "gpu_model": ("workloads", "Name the GPU that the jobs ran on", [{"gpu_model": "A100 80GB"}]),
    "memory": ("default_memory_per_core_gib", "Say how much memory the jobs that asked for none need", 4),
    "growth": ("growth_per_year", "Say how fast use grows", "10%"),
    "rates": ("prices", "Give live prices from hpc.insight.ec2_prices", "prices.json"),
}


class Suggestion(NamedTuple):
    """An option, why it matters, and a value to edit."""

    name: str
    text: str
    example: object


def suggestions_for(results: Mapping[str, _Result], totals: Totals, chosen: Mapping[str, Any]) -> list[Suggestion]:
    """List the best few. What a report cannot answer without comes first, and then what moves its figures most."""
    by_name: dict[str, Suggestion] = {}
    for suggestion in _candidates(results, totals, chosen):
        first = by_name.setdefault(suggestion.name, suggestion)
        if first is not suggestion and isinstance(first.example, list) and isinstance(suggestion.example, list):
            example = [first.example[0] | suggestion.example[0]]
            by_name[first.name] = Suggestion(first.name, f"{first.text} {suggestion.text}", example)
    return list(islice(by_name.values(), _MOST_SHOWN))


def _candidates(results: Mapping[str, _Result], totals: Totals, chosen: Mapping[str, Any]) -> Iterator[Suggestion]:
    usage, cost, plan = map(results.get, ("job_usage", "job_cost", "capacity_plan"))
    if usage and usage["charges"]["total"] is None:
        text = "Nothing is charged yet. Give your rates in USD, or the cost to share out in recover_usd."
        yield Suggestion("rates", text, {"core_hour": 0.02, "gpu_hour": 1})
    if plan and plan["choices"]:
        yield from _for_owning(plan, chosen)
    if (cost or plan) and "storage_tb" not in chosen:
        yield Suggestion("storage_tb", "The bill from AWS leaves out shared storage. Give its size in TB.", 100)
    for assumption in cost["assumptions"] if cost else ():
        if assumption["name"] in _SETTLED_BY:
            name, what, example = _SETTLED_BY[assumption["name"]]
            spread = about_dollars(assumption["high_per_year"] - assumption["low_per_year"])
            if name not in chosen:
                yield Suggestion(name, f"{what}, which moves the yearly cost on EC2 by {spread}.", example)
    yield from _for_the_site(totals, chosen, has_usage=bool(usage), has_cloud=bool(cost or plan))


def _for_owning(plan: _Result, chosen: Mapping[str, Any]) -> Iterator[Suggestion]:
    if any(group["usd"] is None for group in plan["node_groups"]):
        groups = []
        for group in plan["node_groups"]:
            known = {key: value for key, value in group.items() if value and (key, value) != ("speedup", 1)}
            groups.append(known | {key: known.get(key, usual) for key, usual in _USUAL_NODE.items()})
        text = "There is no decision until nodes have a price. Put in the usd and the watts of one node of each kind."
        yield Suggestion("node_groups", text, groups)
    if "site" not in chosen:
        text = "The cost of owning leaves out power, cooling, staff and space."
        yield Suggestion("site", text, {"pue": 1.4, "usd_per_kwh": 0.15, "usd_per_year": 150000})


def _for_the_site(totals: Totals, chosen: Mapping[str, Any], has_usage: bool, has_cloud: bool) -> Iterator[Suggestion]:
    logs = totals.history.logs
    if has_cloud and "fixed_usd_per_month" not in chosen:
        text = "The bill from AWS leaves out head nodes, licences, support and staff."
        yield Suggestion("fixed_usd_per_month", text, 5000)
    if "timezone" not in chosen:
        zone = next((source.timezone for source in logs.sources if source.timezone != "UTC"), "Europe/Berlin")
        yield Suggestion("timezone", "Months begin at midnight in UTC. Give the site's time zone.", zone)
    if not totals.size.is_known:
        text = "The cluster is taken to be as large as the jobs' peak. Give its cores, or its slurm_conf."
        yield Suggestion("cluster_cores", text, totals.size.cores)
    if not logs.store:
        yield Suggestion("store", "Schedulers purge their history. Name a folder in which to keep it.", "history")
    if has_usage and "departments" not in chosen:
        text = "To charge departments, give a table with the columns project and department."
        yield Suggestion("departments", text, ["departments.csv"])
