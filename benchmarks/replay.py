"""The replay alone: beside AccaSim on the same synthetic trace and nodes, and as nodes and the queue grow.

    python3 -m venv /tmp/accasim && /tmp/accasim/bin/pip install accasim==1.1.3
    ./run python -m benchmarks.replay --accasim /tmp/accasim/bin/python

Each time is CPU time, from the trace's file to the schedule, without starting Python or compiling.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.demand import Demand
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.replay import Replayer
from ansible_collections.hpc.insight.plugins.plugin_utils._site.cluster import Cluster, NodeGroup

from tests.support.capacity import logged_demand

ACCASIM = """
import collections, collections.abc, time
collections.Mapping = collections.abc.Mapping  # It was written for an older Python.
from accasim.base.allocator_class import FirstFit
from accasim.base.scheduler_class import EASYBackfilling
from accasim.base.simulator_class import Simulator
start = time.process_time()
simulator = Simulator("trace.swf", "nodes.json", EASYBackfilling(FirstFit()), RESULTS_FOLDER_PATH="results",
                      scheduling_output=False, show_statistics=False)
simulator.start_simulation()
print(time.process_time() - start)
"""


def cluster(nodes: int, cores: int) -> Cluster:
    return Cluster([NodeGroup("nodes", nodes, cores, cores * 4)], "node_groups")


def beside_accasim(python: str, jobs: int) -> None:
    """100 nodes of 16 cores, 85% busy."""
    chance = np.random.default_rng(1)
    cores, seconds = (
        chance.choice([1, 4, 16, 64, 256], jobs, p=[0.4, 0.25, 0.2, 0.12, 0.03]),
        chance.integers(60, 7200, jobs),
    )
    arrivals = np.sort(chance.integers(0, cores @ seconds / (1600 * 0.85), jobs))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "trace.swf").open("w") as trace:
            trace.write("; UnixStartTime: 1700000000\n")
            for number, (arrival, run, size) in enumerate(zip(arrivals, seconds, cores, strict=True), start=1):
                trace.write(f"{number} {arrival} 0 {run} {size} -1 1024 {size} {2 * run} 1024 1 1 1 1 1 1 -1 -1\n")
        nodes = {"groups": {"g0": {"core": 16, "mem": 64 * 2**20}}, "resources": {"g0": 100}}
        (folder / "nodes.json").write_text(json.dumps(nodes))
        printed = subprocess.run([python, "-c", ACCASIM], cwd=folder, check=True, text=True, capture_output=True)
        theirs = float(printed.stdout.split()[-1])
        start = time.process_time()
        demand = logged_demand(folder, folder / "trace.swf")
        reading, replaying = time.process_time() - start, seconds_to_replay(demand, cluster(100, 16))
    print(f"AccaSim: {jobs / theirs:,.0f} jobs a second")
    for title, ours in (("the replay", replaying), ("with reading the trace", reading + replaying)):
        print(f"{title}: {jobs / ours:,.0f} jobs a second, {theirs / ours:.0f} times as many")


def mixed_demand(jobs: int, cores: int, all_at_once: bool) -> Demand:
    """Jobs of one node with all sorts of memory and limits, and some wide ones. They keep the cores 95% busy."""
    chance = np.random.default_rng(1)
    is_wide = chance.random(jobs) < 0.002
    pieces = np.where(is_wide, chance.integers(1, cores // 16 // 8, jobs), 1).astype(np.int32)
    piece_cores = np.where(is_wide, 16, chance.choice([1, 2, 4, 16], jobs)).astype(np.int32)
    seconds = chance.integers(60, 7200, jobs).astype(float)
    span = 0 if all_at_once else (pieces * piece_cores) @ seconds / (cores * 0.95)
    zeros = np.zeros(jobs, dtype=np.int32)
    return Demand(
        position=np.arange(jobs),
        is_selected=np.ones(jobs, dtype=bool),
        is_counted=np.ones(jobs, dtype=bool),
        arrival=np.sort(chance.random(jobs) * span).round(),
        logged_wait=np.zeros(jobs),
        run_seconds=seconds,
        requested_seconds=seconds * chance.uniform(1, 4, jobs),
        pieces=pieces,
        cores=piece_cores,
        memory_mib=np.minimum(piece_cores * chance.integers(500, 6000, jobs), 65536).astype(np.int32),
        gpus=zeros,
        queue=zeros,
        user=chance.integers(0, 200, jobs, dtype=np.int32),
        queue_names=[""],
        cluster_names=[],
    )


def seconds_to_replay(demand: Demand, nodes: Cluster, policy: str = "easy") -> float:
    start = time.process_time()
    Replayer(demand, policy).replay(nodes)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--accasim", metavar="PYTHON")
    parser.add_argument("--jobs", type=int, default=50_000)
    options = parser.parse_args()
    seconds_to_replay(mixed_demand(10, 1600, False), cluster(100, 16))
    if options.accasim:
        beside_accasim(options.accasim, options.jobs)
    for policy in ("easy", "fairshare"):
        for nodes in (640, 5120, 40_960):
            seconds = seconds_to_replay(mixed_demand(400_000, nodes * 16, False), cluster(nodes, 16), policy)
            print(f"{policy}, 400,000 jobs on {nodes:,} nodes: {seconds / 0.4:.1f} µs a job", flush=True)
        for jobs in (25_000, 100_000, 400_000):
            seconds = seconds_to_replay(mixed_demand(jobs, 1600, True), cluster(100, 16), policy)
            print(f"{policy}, a queue of {jobs:,} jobs: {seconds / jobs * 1e6:.1f} µs a job", flush=True)


if __name__ == "__main__":
    main()
