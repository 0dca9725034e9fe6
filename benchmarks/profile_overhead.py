"""What the profiler adds to a playbook, beside no callback, the ansible.posix plugins and ARA.

    ./run python -m benchmarks.profile_overhead --workload tasks --action ping --peers DIR

DIR is a virtual environment with `pip install ansible "ara[server]"`; without it the peers are left out.
A shared machine's speed drifts by more than what is measured here, so each variant runs at the same time as a run
with no callback, each on a core of its own. The cores swap from round to round.
"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

from ansible_collections.hpc.insight.plugins.plugin_utils._profile import cgroup, cgroup_setup

from benchmarks.measuring import timed
from tests.support.playbook import ANSIBLE_BIN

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", choices=["tasks", "hosts"], default="tasks", help=f"{SIZE} of which")
    parser.add_argument("--action", choices=list(ACTIONS), default="ping")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--only", nargs="+", metavar="VARIANT")
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()

    with ExitStack() as undo, ThreadPoolExecutor(2) as pool:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="profile-overhead-")))
        tasks, hosts = (SIZE, 1) if options.workload == "tasks" else (1, SIZE)
        for name, count in (("warm-up.yml", 1), ("playbook.yml", tasks)):
            steps = [{"name": f"task {number}"} | ACTIONS[options.action] for number in range(count)]
            (folder / name).write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": steps}]))
        program = (options.peers.absolute() / "bin" if options.peers else ANSIBLE_BIN) / "ansible-playbook"
        known = variants(folder, options.peers, undo)

        def seconds(name: str, core: int, playbook: str = "playbook.yml", hosts: int = hosts) -> float:
            words, variables = known[name]
            inventory = "".join(f"host{number}," for number in range(hosts))
            command = ["taskset", "--cpu-list", str(core), *words, program, "-c", "local", "-i", inventory, playbook]
            return timed(command, folder, ANSIBLE_PIPELINING="true", **variables).seconds

        cores = sorted(os.sched_getaffinity(0))[:2]
        print(f"{tasks} x {options.action} on {hosts} host(s), {options.rounds} rounds")
        for name in options.only or known:
            seconds(name, cores[0], "warm-up.yml", 1)
            orders = (cores[:: (-1) ** number] for number in range(options.rounds))
            pairs = [list(pool.map(seconds, (name, "none"), order)) for order in orders]
            added, base = sorted(own / none - 1 for own, none in pairs), median(none for _, none in pairs)
            print(f"{name:14} {median(added):+7.1%} ({added[0]:+.1%} to {added[-1]:+.1%}) of {base:.1f} s", flush=True)


if __name__ == "__main__":
    main()
