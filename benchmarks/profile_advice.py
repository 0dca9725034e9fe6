"""Whether the profiler's advice saves what it says.

    ./run python -m benchmarks.profile_advice [CASE ...] [--change CHANGE] [--side-by-side] [--keep FOLDER]

Each playbook of profile_advice_cases runs, gets its first advice applied, and runs again. The hosts are local, or
real sshd servers on loopback. Run it on a quiet machine: "Load" is the cores that other programs kept busy in each
run, and those servers count among them. Where the load drifts, --side-by-side gives both runs the same load.
"""

import argparse
import copy
import json
import math
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measuring import timed
from benchmarks.profile_advice_cases import CASES, Case
from tests.support.playbook import ANSIBLE_BIN, ansible_environment
from tests.support.ssh_hosts import ssh_hosts

TOLERANCE = 0.25
ROW = "{:13} {:16} {:>8} {:>8} {:>10} {:>9} {:>6}  {}"
KEEP_ANSWERS = """
answers = {}
ask = VarsModule.get_vars

def get_vars(self, loader, path, entities, cache=True):
    question = (path, tuple(entity.name for entity in entities))
    if question not in answers:
        answers[question] = ask(self, loader, path, entities)
    return answers[question]

VarsModule.get_vars = get_vars
"""

Advice = dict[str, Any]


def run(case: Case, folder: Path, name: str) -> tuple[float, dict[str, Any]]:
    """Run a case on fresh hosts. Return its wall time, taken from outside, and its profile."""
    for file_name, text in {"site.yml": yaml.safe_dump(case.plays, sort_keys=False), **case.files}.items():
        path = folder / file_name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
    (folder / "ansible.cfg").write_text(
        "[defaults]\ncallbacks_enabled = hpc.insight.profile_tasks\n"
        f"forks = {case.forks}\ngathering = {case.gathering}\n"
        f"[connection]\npipelining = {case.pipelining}\n"
        f"[callback_profile_tasks]\noutput_dir = {name}\n"
    )
    with ExitStack() as servers:
        inventory = case.inventory or write_inventory(case, folder, servers)
        command = [ANSIBLE_BIN / "ansible-playbook", "--inventory", inventory, "site.yml"]
        use = timed(command, folder, ANSIBLE_CONFIG=str(folder / "ansible.cfg"))
    return use.seconds, json.loads((folder / name / "profile.json").read_text())


def write_inventory(case: Case, folder: Path, servers: ExitStack) -> Path:
    """Start the case's ssh servers, if it has any."""
    hosts = {}
    for number in range(1, case.host_count + 1):
        hosts[f"node{number:03}"] = {"lag": case.lags.get(f"node{number:03}", 0)}
    if case.over_ssh:
        cluster = servers.enter_context(ssh_hosts(case.host_count))
        variables = {"ansible_ssh_args": f"{shlex.join(cluster.ssh_options())} {case.ssh_args}"}
        if case.delay_seconds:
            slow_ssh = folder / "slow-ssh"
            slow_ssh.write_text(f'#!/bin/sh\nsleep {case.delay_seconds}\nexec ssh "$@"\n')
            slow_ssh.chmod(0o755)
            variables["ansible_ssh_executable"] = str(slow_ssh)
        return cluster.write_inventory(hosts, **variables)
    (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": {"ansible_connection": "local"}}}))
    return folder / "hosts.json"


def mappings_at(case: Case, path: str) -> list[dict[str, Any]]:
    """Return the play or task that starts at a path such as site.yml:12, after the blocks and the play around it."""
    line = int(path.rpartition(":")[2]) - 1

    def search(node: yaml.Node, value: Any, around: list[Any]) -> Iterator[list[Any]]:
        if isinstance(node, yaml.SequenceNode):
            for child, member in zip(node.value, value, strict=True):
                yield from search(child, member, around)
        elif isinstance(node, yaml.MappingNode):
            if node.start_mark.line == line:
                yield [*around, value]
            for key, child in node.value:
                yield from search(child, value[key.value], [*around, value])

    return next(search(yaml.compose(yaml.safe_dump(case.plays, sort_keys=False)), case.plays, []))


def setting(name: str) -> Callable[[Case, Advice], None]:
    """Return a change that gives one of the case's settings the advice's value."""
    return lambda case, advice: setattr(case, name, advice["value"])


def keyword(name: str) -> Callable[[Case, Advice], None]:
    """Return a change that gives a keyword at the advice's path the advice's value."""
    return lambda case, advice: mappings_at(case, advice["path"])[-1].update({name: advice["value"]})


def fix_hosts(case: Case, advice: Advice) -> None:
    """Take away the lag of the hosts that the advice names."""
    for host in advice["hosts"]:
        case.lags.pop(host, None)


def merge_loop(case: Case, advice: Advice) -> None:
    """Run a loop's commands in one shell."""
    task = mappings_at(case, advice["path"])[-1]
    task["shell"] = "; ".join([task.pop("command")] * len(task.pop("loop")))


def include_block(case: Case, advice: Advice) -> None:
    """Move the tasks of the block around the advice's path to a file."""
    block = mappings_at(case, advice["path"])[-2]
    case.files["moved.yml"] = yaml.safe_dump(block.pop("block"))
    block["include_tasks"] = "moved.yml"


def shorten_delay(case: Case, advice: Advice) -> None:
    """Try more often, for as long as before."""
    task = mappings_at(case, advice["path"])[-1]
    task["retries"] = math.ceil(task["retries"] * task["delay"] / advice["value"])
    task["delay"] = advice["value"]


def save_inventory(case: Case, advice: Advice) -> None:
    """Use a copy of what the dynamic inventory says."""
    command = [ANSIBLE_BIN / "ansible-inventory", "--inventory", advice["path"], "--list", "--yaml"]
    environment = ansible_environment(Path(advice["path"]).parent)
    case.files["hosts.yml"] = subprocess.check_output(command, env=environment, stdin=subprocess.DEVNULL, text=True)
    case.inventory = "hosts.yml"


def keep_answers(case: Case, advice: Advice) -> None:
    """Give the vars plugin a cache."""
    case.files[f"vars_plugins/{Path(advice['path']).name}"] += KEEP_ANSWERS


CHANGES = {
    "pipelining": setting("pipelining"),
    "control_persist": setting("ssh_args"),
    "forks": setting("forks"),
    "facts": setting("gathering"),
    "free": keyword("strategy"),
    "serial": keyword("serial"),
    "throttle": keyword("throttle"),
    "hosts": fix_hosts,
    "loop": merge_loop,
    "skips": include_block,
    "retries": shorten_delay,
    "inventory": save_inventory,
    "variables": keep_answers,
}


def load_of(profile: dict[str, Any]) -> str:
    """Word the cores that other programs used during a run."""
    return f"{profile['controller']['other_load_cores'] or 0:.1f}"


def follow_advice(name: str, folder: Path, change: str | None, side_by_side: bool) -> bool:
    """Print a case's row, and tell whether it came out right."""
    case = copy.deepcopy(CASES[name])
    before, profile = run(case, folder, "before")
    advised = [advice for advice in profile["advice"] if change in (None, advice["change"])]
    if not advised:
        print(ROW.format(name, "none", f"{before:.1f} s", "", "", "", "", load_of(profile)), flush=True)
        return case.is_tuned
    advice = advised[0]
    CHANGES[advice["change"]](case, advice)
    with ThreadPoolExecutor() as pool:
        changed_run = pool.submit(run, case, folder, "after")
        if side_by_side:
            (folder / "again").mkdir()
            before, profile = run(CASES[name], folder / "again", "before")
        after, later_profile = changed_run.result()
    savings = [piece["saving_seconds"] for piece in profile["advice"] if piece["change"] == advice["change"]]
    predicted = max(savings, default=0.0)
    measured = before - after
    error = (predicted - measured) / abs(measured)
    times = [f"{seconds:.1f} s" for seconds in (before, after, predicted, measured)]
    load = f"{load_of(profile)}, {load_of(later_profile)}"
    print(ROW.format(name, advice["change"], *times, f"{error:+.0%}", load), flush=True)
    return abs(error) <= TOLERANCE and not case.is_tuned


def main() -> None:
    """Print the table of predicted and measured savings."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default all: {', '.join(CASES)}")
    parser.add_argument("--change", choices=list(CHANGES), help="follow this advice, and not the first")
    parser.add_argument("--side-by-side", action="store_true", help="repeat the first run beside the second")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="copy the playbooks and profiles there")
    options = parser.parse_args()
    for name in set(options.cases) - set(CASES):
        parser.error(f"there is no case {name}")

    print(ROW.format("Case", "Advice", "Before", "After", "Predicted", "Measured", "Error", "Load"))
    wrong = []
    for name in options.cases or CASES:
        with tempfile.TemporaryDirectory(prefix="profile-advice-") as folder:
            if not follow_advice(name, Path(folder), options.change, options.side_by_side):
                wrong.append(name)
            if options.keep:
                shutil.copytree(folder, options.keep / name, dirs_exist_ok=True)
    if wrong:
        sys.exit(f"More than {TOLERANCE:.0%} off, or advised wrongly: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
