"""What the profiler adds to a playbook, beside no callback, the ansible.posix plugins and ARA.

    ./run python benchmarks/profile_overhead.py --workload tasks --action ping --peers DIR

DIR is a virtual environment with `pip install ansible "ara[server]"`; without it the peers are left out. Each round
runs every variant once, in a new order. A figure is the median, over the rounds, of the ratio to that round's
run with no callback. CPU time covers the whole process tree.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median, quantiles

from ansible_collections.hpc.insight.plugins.plugin_utils._profile import cgroup, cgroup_setup
from ansible_collections.hpc.insight.plugins.plugin_utils._report.text import table

COLLECTIONS = Path(__file__).resolve().parents[1] / "playbooks" / "collections"
ACTIONS = {"ping": {"ping": None}, "raw": {"raw": "true"}, "debug": {"debug": None}}
OURS = {"ANSIBLE_CALLBACKS_ENABLED": "hpc.insight.cgroup_perf_recap,hpc.insight.profile_tasks"}
POSIX = ",".join(f"ansible.posix.{name}" for name in ("cgroup_perf_recap", "profile_tasks", "profile_roles", "timer"))
SIZE = 200
Variant = tuple[list[str], dict[str, str]]  # Words before the command, and environment variables.


def variants(folder: Path, peers: Path | None, undo: ExitStack) -> dict[str, Variant]:
    found: dict[str, Variant] = {
        "none": ([], {}),
        "both": ([], OURS),
        "both-process": ([], OURS | {"PROFILE_TASKS_METER": "process"}),
        "both-files": ([], OURS | {"PROFILE_TASKS_OUTPUT_DIR": str(folder / "profiles")}),
    }
    if peers:
        plugins = next(peers.glob("lib/*/site-packages/ara/plugins/callback"))
        found["ara"] = ([], {"ANSIBLE_CALLBACK_PLUGINS": str(plugins), "ARA_BASE_DIR": str(folder / "ara")})
        with suppress(KeyError, OSError):
            found["ansible.posix"] = posix_variant(folder, undo)
    return found


def posix_variant(folder: Path, undo: ExitStack) -> Variant:
    """Its recap needs ready-made v1 cgroups, of one name in three hierarchies."""
    words = []
    for controller in ("memory", "cpuacct", "pids"):
        own = cgroup_setup.hierarchies()[controller].own
        group = f"{own}/{folder.name}"
        os.makedirs(group, exist_ok=True)
        undo.callback(cgroup.remove_group, group, own)
        # It looks below /sys/fs/cgroup/CONTROLLER, so the name is a path that leads out of there, to these links.
        (folder / "groups").mkdir(exist_ok=True)
        for file in Path(group).glob(f"{controller}.*"):
            (folder / "groups" / file.name).symlink_to(file)
        words += ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group]
    return words, {"ANSIBLE_CALLBACKS_ENABLED": POSIX, "CGROUP_CONTROL_GROUP": f"../../../..{folder}/groups"}


def measure(command: list[str], folder: Path, variables: dict[str, str]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")} | {
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        "ANSIBLE_HOME": str(folder / ".ansible"),
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_PYTHON_INTERPRETER": sys.executable,
        **variables,
    }
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    wall, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or "[WARNING]" in done.stderr:
        sys.exit(done.stderr or done.stdout)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def added(values: list[float], bases: list[float]) -> str:
    ratios = [value / base - 1 for value, base in zip(values, bases, strict=True)]
    low, _, high = quantiles(ratios, method="inclusive")
    return f"{median(ratios):+.1%} ({low:+.1%} to {high:+.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", choices=["tasks", "hosts"], default="tasks", help=f"{SIZE} of which")
    parser.add_argument("--action", choices=list(ACTIONS), default="ping")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--only", nargs="+", metavar="VARIANT", help="run these beside 'none'")
    parser.add_argument("--seconds", type=float, default=440, help="start no round that would end after this")
    options = parser.parse_args()

    with ExitStack() as undo:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="profile-overhead-")))
        tasks, hosts = (SIZE, 1) if options.workload == "tasks" else (1, SIZE)
        for name, count in (("warm-up.yml", 1), ("playbook.yml", tasks)):
            steps = [{"name": f"task {number}"} | ACTIONS[options.action] for number in range(count)]
            (folder / name).write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": steps}]))
        program = options.peers / "bin" if options.peers else Path(sys.executable).parent
        ansible = [str(program.absolute() / "ansible-playbook"), "--connection", "local", "--inventory"]
        chosen = variants(folder, options.peers, undo)
        chosen = {name: chosen[name] for name in ["none", *(options.only or chosen)]}
        deadline = time.monotonic() + options.seconds
        for words, variables in chosen.values():
            measure([*words, *ansible, "one,", "warm-up.yml"], folder, variables)

        inventory = "".join(f"host{number}," for number in range(hosts))
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in chosen}
        order, round_seconds = random.Random(1), 0.0
        while len(runs["none"]) < 2 or time.monotonic() + round_seconds < deadline:
            for name in order.sample(list(chosen), len(chosen)):
                words, variables = chosen[name]
                runs[name].append(measure([*words, *ansible, inventory, "playbook.yml"], folder, variables))
            round_seconds = sum(times[-1][0] for times in runs.values())

    walls, cpus = ({name: [run[index] for run in times] for name, times in runs.items()} for index in (0, 1))
    print(f"{tasks} x {options.action} on {hosts} host(s), {len(runs['none'])} rounds; quartiles in brackets")
    rows = [
        [
            n,
            f"{median(walls[n]):.2f} s",
            added(walls[n], walls["none"]),
            f"{median(cpus[n]):.2f} s",
            added(cpus[n], cpus["none"]),
        ]
        for n in runs
    ]
    print("\n".join(table(["Variant", "Wall", "Added", "CPU", "Added"], rows)))


if __name__ == "__main__":
    main()
