"""What the profiler adds to a playbook, beside no callback, the ansible.posix plugins and ARA.

    ./run python -m benchmarks.profile_overhead --workload tasks --action ping --peers DIR

DIR is a virtual environment with `pip install ansible "ara[server]"`; without it the peers are left out.
A shared machine's speed drifts by more than what is measured here, so each variant runs at the same time as a run
with no callback. CPU time is that of the whole process tree. The variant `none` shows the noise.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.cgroup import remove_group
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.hierarchies import find_hierarchies

from benchmarks.measuring import Use, timed
from tests.support.playbook import ANSIBLE_BIN

ACTIONS = {"ping": {"ping": None}, "raw": {"raw": "true"}, "debug": {"debug": None}}
OURS = {"ANSIBLE_CALLBACKS_ENABLED": "hpc.insight.cgroup_perf_recap,hpc.insight.profile_tasks"}
POSIX = ",".join(f"ansible.posix.{name}" for name in ("cgroup_perf_recap", "profile_tasks", "profile_roles", "timer"))


@dataclass(frozen=True)
class Variant:
    """One way to run the playbook."""

    variables: dict[str, str]
    prefix: Sequence[str] = ()  # Words before the command.


def variants(folder: Path, peers: Path | None, undo: ExitStack) -> dict[str, Variant]:
    """Return the variants that this machine can run, by name."""
    found = {
        "none": Variant({}),
        "both": Variant(OURS),
        "both-process": Variant(OURS | {"PROFILE_TASKS_METER": "process"}),
        "both-files": Variant(OURS | {"PROFILE_TASKS_OUTPUT_DIR": str(folder / "profiles")}),
    }
    if peers:
        plugins = next(peers.glob("lib/*/site-packages/ara/plugins/callback"))
        found["ara"] = Variant({"ANSIBLE_CALLBACK_PLUGINS": str(plugins), "ARA_BASE_DIR": str(folder / "ara")})
        with suppress(KeyError, OSError):
            found["ansible.posix"] = posix_variant(folder, undo)
    return found


def posix_variant(folder: Path, undo: ExitStack) -> Variant:
    """Its recap needs ready-made v1 cgroups, of one name in three hierarchies."""
    words = []
    for controller in ("memory", "cpuacct", "pids"):
        own = find_hierarchies()[controller].own_folder
        group = f"{own}/{folder.name}"
        os.makedirs(group, exist_ok=True)
        undo.callback(remove_group, group, own)
        # It looks below /sys/fs/cgroup/CONTROLLER, so the name is a path that leads out of there, to these links.
        (folder / "groups").mkdir(exist_ok=True)
        for file in Path(group).glob(f"{controller}.*"):
            (folder / "groups" / file.name).symlink_to(file)
        words += ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group]
    return Variant({"ANSIBLE_CALLBACKS_ENABLED": POSIX, "CGROUP_CONTROL_GROUP": f"../../../..{folder}/groups"}, words)


def added(ratios: list[float]) -> str:
    """Word the median and the range of ratios as percentages added."""
    return f"{median(ratios) - 1:+.1%} ({min(ratios) - 1:+.1%} to {max(ratios) - 1:+.1%})"


def write_playbook(path: Path, action: str, task_count: int) -> None:
    """Write one play that repeats an action."""
    tasks = [{"name": f"task {number}"} | ACTIONS[action] for number in range(task_count)]
    path.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))


def parse_options() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", choices=["tasks", "hosts"], default="tasks", help="what there are many of")
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--action", choices=list(ACTIONS), default="ping")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--only", nargs="+", metavar="VARIANT")
    parser.add_argument("--rounds", type=int, default=4)
    return parser.parse_args()


def main() -> None:
    """Print what each variant adds."""
    options = parse_options()
    with ExitStack() as undo, ThreadPoolExecutor(2) as pool:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="profile-overhead-")))
        tasks, hosts = (options.size, 1) if options.workload == "tasks" else (1, options.size)
        write_playbook(folder / "warm-up.yml", options.action, 1)
        write_playbook(folder / "playbook.yml", options.action, tasks)
        program = (options.peers.absolute() / "bin" if options.peers else ANSIBLE_BIN) / "ansible-playbook"
        known = variants(folder, options.peers, undo)

        def run(name: str, playbook: str = "playbook.yml", hosts: int = hosts) -> Use:
            variant = known[name]
            inventory = "".join(f"host{number}," for number in range(hosts))
            command = [*variant.prefix, program, "--connection", "local", "--inventory", inventory, playbook]
            return timed(command, folder, ANSIBLE_PIPELINING="true", **variant.variables)

        print(f"{tasks} x {options.action} on {hosts} host(s): the median of {options.rounds} rounds, and the range")
        for name in options.only or known:
            run(name, "warm-up.yml", 1)
            pairs = [list(pool.map(run, (name, "none"))) for _ in range(options.rounds)]
            wall = added([own.seconds / none.seconds for own, none in pairs])
            cpu = added([own.cpu_seconds / none.cpu_seconds for own, none in pairs])
            print(f"{name:14} CPU {cpu}, wall {wall}, of {pairs[0][1].seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
