"""Finds the settings that would most improve the answers, and writes site.yml, which has them as comments."""

import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import yaml

from ....module_utils._files import replace_file
from ..._common.files import OutputFolder
from ..._common.money import about_money, currency
from ..._totals.model import Totals

_MOST_SHOWN = 6
_USUAL_NODE = {"nodes": 0, "usd": 20000, "watts": 800}
_Result = Mapping[str, Any]
# For each assumption of job_cost: the option that settles it, what to say of it, and an example.
_SETTLED_BY: dict[str, tuple[str, str, object]] = {
    "speed": (
        "workloads",
        "Name the CPU that the jobs ran on, or time one in the cloud",
        [{"cpu_model": "Xeon Gold 6148"}],
    ),
    "gpu_model": ("workloads", "Name the GPU that the jobs ran on", [{"gpu_model": "A100 80GB"}]),
    "memory": ("default_memory_per_core_gib", "Say how much memory the jobs that asked for none need", 4),
    "growth": ("growth_per_year", "Say how fast use grows", "10%"),
    "rates": ("prices", "Give live prices from hpc.insight.ec2_prices, or a quote", "prices.json"),
}
FILE = "site.yml"
# These hold a secret, act on the world, or are meant for one run only.
_NOT_WRITTEN = ("smtp_password", "mail", "issue", "corrects_store", "fetched", "variable_prefix")
_HEAD = """\
---
# The site's settings for hpc.insight. It never replaces this file, so edit it freely, and pass it with -e @PATH.
# `ansible-doc hpc.insight.site_report` describes every setting.
"""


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
            example = [one | other for one, other in zip(first.example, suggestion.example, strict=True)]
            by_name[first.name] = Suggestion(first.name, f"{first.text} {suggestion.text}", example)
    return list(islice(by_name.values(), _MOST_SHOWN))


def _candidates(results: Mapping[str, _Result], totals: Totals, chosen: Mapping[str, Any]) -> Iterator[Suggestion]:
    usage, cost, plan = map(results.get, ("job_usage", "job_cost", "capacity_plan"))
    if usage and usage["charges"]["total"] is None:
        text = f"Nothing is charged yet. Give your rates in {currency().code}, or the cost to share out in recover_usd."
        yield Suggestion("rates", text, {"core_hour": 0.02, "gpu_hour": 1})
    if plan and plan["choices"]:
        yield from _for_owning(plan, chosen)
    if (cost or plan) and "storage_tb" not in chosen:
        yield Suggestion("storage_tb", "The cloud's bill leaves out shared storage. Give its size in TB.", 100)
    for assumption in cost["assumptions"] if cost else ():
        if assumption["name"] in _SETTLED_BY:
            name, what, example = _SETTLED_BY[assumption["name"]]
            spread = about_money(assumption["high_per_year"] - assumption["low_per_year"])
            is_open = name not in chosen
            if isinstance(example, list):  # Each of the site's workloads gets what it lacks.
                entries = _without_blanks(chosen.get(name) or [{}])
                example = [example[0] | entry for entry in entries]
                is_open = example != entries
            if is_open:
                yield Suggestion(name, f"{what}, which moves the yearly cost in the cloud by {spread}.", example)
    yield from _for_the_site(totals, chosen, has_usage=bool(usage), has_cloud=bool(cost or plan))


def _for_owning(plan: _Result, chosen: Mapping[str, Any]) -> Iterator[Suggestion]:
    if any(group["usd"] is None and not group["years_left"] for group in plan["node_groups"]):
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
        text = "The cloud's bill leaves out head nodes, licences, support and staff."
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


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Keep Ansible from taking a name in a log for a template."""
        is_template = any(mark in text for mark in ("{{", "{%", "{#"))
        return self.represent_scalar("!unsafe" if is_template else "tag:yaml.org,2002:str", text)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(name: str, value: object) -> str:
    """Write one of the site's variables."""
    flow_style = None if isinstance(value, dict | list) else False
    return yaml.dump({f"hpc_insight_{name}": value}, None, _Dumper, default_flow_style=flow_style, sort_keys=False)


def write(chosen: Mapping[str, Any], suggestions: Sequence[Suggestion], output: OutputFolder) -> bool:
    """Write the file unless there is one. Return whether it is new."""
    path = output.path / FILE
    if os.path.lexists(path):
        return False
    settings = {name: _without_blanks(value) for name, value in chosen.items() if name not in _NOT_WRITTEN}
    if "mode" in settings:
        settings["mode"] = f"{output.mode:04o}"
    if "src" in settings:  # The address of a database may hold a login.
        settings["src"] = [entry for entry in settings["src"] if "database_url" not in entry]
    text = _HEAD + "".join(as_yaml(name, value) for name, value in settings.items())
    if suggestions:
        text += "\n# These would most improve the answers. Their values are only examples: put in your own.\n"
    for suggestion in suggestions:
        text += "\n" + textwrap.fill(suggestion.text, 118, initial_indent="# ", subsequent_indent="# ") + "\n"
        text += textwrap.indent(as_yaml(suggestion.name, suggestion.example), "# ")
    return replace_file(path, lambda draft: draft.write_text(text, encoding="utf-8"), output.check_mode, output.mode)


def _without_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_blanks(part) for key, part in value.items() if part is not None}
    if isinstance(value, list):
        return list(map(_without_blanks, value))
    return value
