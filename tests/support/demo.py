"""What must be true of a run of the demo. It is slow, so one run serves all of these."""

import json
import re
from collections import Counter, defaultdict

import duckdb
from ansible_collections.hpc.insight.plugins.plugin_utils._common.hostnames import expand

PARTS = [
    "profile",
    "node_census",
    "synthetic_fleet",
    "daemon_top",
    "pilot_profile",
    "job_usage",
    "job_cost",
    "capacity_plan",
]


def check_demo(folder, log):
    _check_ending(folder, log)
    census = json.loads((folder / "synthetic_fleet/census.json").read_text())
    assert {finding["folded"] for finding in census["findings"]} == {"cn05", "cn17", "cn23", "cn30", "gpu03"}
    runs = duckdb.read_parquet(str(folder / "job_cost/jobs.parquet"))
    _check_nodes(runs, {path.stem for path in (folder / "synthetic/fleet/nodes").iterdir()})
    usage = json.loads((folder / "job_usage/summary.json").read_text())
    assert [(node["name"], "EDAC" in node["findings"][0]) for node in usage["suspect_nodes"]] == [("cn17", True)]
    assert max(usage["breakdowns"]["project"], key=lambda row: row["idle_gpu_seconds"] or 0)["name"] == "language"
    gpu_use = dict(runs.filter("gpus > 0").aggregate("name, avg(gpu_utilization)").fetchall())
    assert gpu_use["gpu-notebook"] < 0.05 and gpu_use["train-model"] > 0.8
    assert runs.aggregate("count(distinct gpu_model), count(distinct qos)").fetchall() == [(2, 3)]
    # Backfill lets a job start before one that was submitted earlier.
    starts = runs.filter("queue = 'compute'").order("submitted, started").select("started").fetchall()
    assert starts != sorted(starts)


def _check_ending(folder, log):
    ending = log.partition("ANSWERS ***")[2].replace("\r", "")
    parts = re.findall(r"\((\w+)\)\n((?:  .*\n)+?)  Report: (.*)", ending)
    assert [name for name, _, _ in parts] == PARTS
    assert all((folder / name).samefile(path.rpartition("/")[0]) for name, _, path in parts)
    assert "RECAP" not in ending and ending.rstrip().endswith("demo/index.html")


def _check_nodes(runs, hosts):
    """The jobs ran on the fleet's nodes, none was ever overbooked, and one fails far more jobs than the others."""
    core_changes = defaultdict(list)
    run_counts = Counter()
    failures = Counter()
    for node_list, cores, started, ended, state in runs.select("node_list, cores, started, ended, state").fetchall():
        nodes = expand(node_list)
        for node in nodes:
            core_changes[node] += [(started, cores / len(nodes)), (ended, -cores / len(nodes))]
            run_counts[node] += 1
            failures[node] += state.upper() == "FAILED"
    assert set(core_changes) == hosts
    for node, changes in core_changes.items():
        held = 0
        for _, change in sorted(changes):
            held += change
            assert held <= (64 if node.startswith(("cn", "hm")) else 32), node
    rates = sorted((failures[node] / run_counts[node], node) for node in hosts)
    assert rates[-1][1] == "cn17" and rates[-1][0] > 2 * rates[-2][0]
