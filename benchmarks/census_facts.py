"""What node_facts costs, beside ping, setup and the eight commands that it replaces.

    ./run python -m benchmarks.census_facts --connection ssh

Eight hosts, five forks, pipelining. Each round runs every playbook once, in a new order, and a figure is the median
over the rounds of the ratio to that round's ping. `large` reads the files of a node with 96 CPUs and 517 PCI devices.
"""

import argparse
import json
import random
import time
from pathlib import Path
from statistics import median

from ansible_collections.hpc.insight.plugins.plugin_utils._report.terminal import table

from tests.support.fleet import EPYC
from tests.support.playbook import run_playbook
from tests.support.ssh_hosts import ssh_hosts
from tests.support.sysroots import add_h100_devices, unpack

COMMANDS = ("cat /proc/cpuinfo", "lscpu", "lspci", "free", "uname -a", "dmesg", "mount", "df")
VARIANTS = {
    "ping": [{"ping": None}],
    "node_facts": [{"hpc.insight.node_facts": None}],
    "large": [{"hpc.insight.node_facts": {"sysroot": "{{ large_node }}"}}],
    "raw": [{"hpc.insight.node_facts": {"raw": True}}],
    "setup": [{"setup": {"gather_subset": ["hardware"]}}],
    "commands": [{"command": command, "failed_when": False} for command in COMMANDS],
}


def large_node(folder: Path) -> str:
    root = unpack(EPYC, folder)
    add_h100_devices(root)
    return str(root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--connection", choices=["ssh", "local"], default="ssh")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    seconds: dict[str, list[float]] = {name: [] for name in ("ping", *options.variants)}
    with ssh_hosts(8) as cluster:
        inventory = cluster.write_inventory(ansible_connection=options.connection, ansible_pipelining=True)
        variables = {"large_node": large_node(cluster.folder / "large")} if "large" in seconds else {}

        def run(name: str) -> float:
            play = {"hosts": "nodes", "gather_facts": False, "tasks": VARIANTS[name]}
            start = time.perf_counter()
            run_playbook(cluster.folder, [play], "-i", inventory, "--forks", 5, "-e", json.dumps(variables))
            return time.perf_counter() - start

        run("node_facts")  # Opens the shared ssh connections.
        for number in range(options.rounds):
            for name in random.Random(number).sample(list(seconds), len(seconds)):
                seconds[name].append(run(name))
    rows = []
    for name, times in seconds.items():
        ratios = [own / ping for own, ping in zip(times, seconds["ping"], strict=True)]
        rows.append([name, *(f"{figure:.2f}" for figure in (median(times), median(ratios), min(ratios), max(ratios)))])
    print(*table([options.connection, "Seconds", "Times ping", "Lowest", "Highest"], rows), sep="\n")


if __name__ == "__main__":
    main()
