"""Each role and the callbacks through ansible-playbook, on an input and on a tenth of it, beside a baseline.

    ./run python -m benchmarks.everything [--real-log LOG.swf.gz] [--rounds N] [WORD...]

Only the rows with one of the WORDs are run. The roles write every default output, into an empty folder.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.job_cost import BASELINE
from benchmarks.measuring import Use, in_own_process, timed
from tests.support.playbook import ANSIBLE_BIN
from tests.support.shared import ROOT

Run = Callable[[Path, int], Use]
BOTH_CALLBACKS = "hpc.insight.cgroup_perf_recap,hpc.insight.profile_tasks"
READ_SESSION = """
import gc, json, pathlib
gc.disable()
json.loads(pathlib.Path("session/tmgr.0000.json").read_bytes())
[path.read_bytes() for path in pathlib.Path("session").rglob("*.prof")]
"""


class Input(NamedTuple):
    title: str
    size: int
    write: Callable[[Path, int], None]
    baseline: tuple[str, Run]
    work: dict[str, Run]


def role(name: str, env: dict[str, str] | None = None, **options: object) -> Run:
    def run(folder: Path, _: int) -> Use:
        for made in ("hpc-insight-output", "numba"):
            shutil.rmtree(folder / made, ignore_errors=True)
        os.sync()  # Or writing files back would compete with the run.
        variables = json.dumps({f"{name}_{key}": value for key, value in options.items()})
        command = [ANSIBLE_BIN / "ansible-playbook", ROOT / f"playbooks/{name}.yml", "-e", variables]
        return timed(command, folder, **(env or {}))

    return run


def python(code: str) -> Run:
    return lambda folder, _: timed([sys.executable, "-c", code], folder)


def ping(folder: Path, _: int) -> Use:
    return timed([ANSIBLE_BIN / "ansible", "localhost", "-m", "ping"], folder)


def pings(folder: Path, count: int, **env: str) -> Use:
    (folder / "pings.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [{"ping": None}] * count}])
    )
    return timed([ANSIBLE_BIN / "ansible-playbook", "pings.yml"], folder, **env)


def census(folder: Path, count: int) -> Use:
    return on_hosts(folder, count, ANSIBLE_BIN / "ansible-playbook", ROOT / "playbooks/node_census.yml")


def on_hosts(folder: Path, count: int, *command: str | Path) -> Use:
    inventory = "".join(f"n{number}," for number in range(count))
    return timed(
        [*command, "-i", inventory, "-c", "local", "-e", f"ansible_python_interpreter={sys.executable}"], folder
    )


def nothing(*_: object) -> None:
    pass


def cases(real_log: Path | None) -> Iterator[Input]:
    load = "DuckDB's load", python(BASELINE.replace("sacct.txt", "log"))
    cost, usage, plan = (role(name, src="log") for name in ("job_cost", "job_usage", "capacity_plan"))
    both = role("site_report", src="log", reports=["job_usage", "job_cost"])
    first_plan = role("capacity_plan", {"NUMBA_CACHE_DIR": "numba"}, src="log")
    small = {"`job_cost`": cost, "`capacity_plan`": plan, "The same, as it compiles the replay": first_plan}
    yield Input("{:,} jobs", 2000, inputs.sacct, ("`ping`", ping), small)
    work = {"`job_cost`": cost, "`job_usage`": usage, "Both, through `site_report`": both, "`capacity_plan`": plan}
    yield Input("{:,} jobs", 1_000_000, inputs.sacct, load, work)
    from_store = {f"`{name}`": role(name, store="store") for name in ("job_cost", "job_usage")}
    yield Input("A store of {:,} jobs", 1_000_000, inputs.store, load, from_store)
    in_parts = partial(inputs.store, parts=1000)
    yield Input("{:,} jobs in 1,000 parts", 200_000, in_parts, load, {"`job_cost`": from_store["`job_cost`"]})
    yield Input("{:,} jobs of 5,000 users in ten years", 450_000, ten_years, load, {"`job_usage`": usage})
    yield Input("{:,} jobs, ten of each user", 500_000, inputs.crowd, load, {"`job_usage`": usage})
    nodes = [{"nodes": 100, "cores": 64, "memory_gib": 256, "usd": 20000, "watts": 600}]
    search = {"`capacity_plan` with prices": role("capacity_plan", src="log", node_groups=nodes)}
    yield Input("An overloaded queue of {:,} different jobs", 200_000, inputs.overloaded, ("`job_cost`", cost), search)
    if real_log:
        repeated = partial(inputs.repeated, real_log=real_log.absolute())
        yield Input("A real log, repeated to {:,} jobs", 1_000_000, repeated, ("`job_cost`", cost), search)
    profile = {"`pilot_profile`": role("pilot_profile", src="session")}
    yield Input("{:,} tasks of a pilot", 100_000, inputs.pilot, ("Reading its files", python(READ_SESSION)), profile)
    top = {"`daemon_top`": role("daemon_top", samples=["sdiag.txt"])}
    yield Input("{:,} saved samples", 1000, inputs.samples, ("`ping`", ping), top)
    on_all = (
        "`ping` on each",
        lambda folder, count: on_hosts(folder, count, ANSIBLE_BIN / "ansible", "all", "-m", "ping"),
    )
    yield Input("{:,} local hosts", 100, nothing, on_all, {"`node_census`": census})
    callbacks = {"Both callbacks": partial(pings, ANSIBLE_CALLBACKS_ENABLED=BOTH_CALLBACKS)}
    yield Input("{:,} short tasks", 60, nothing, ("No callback", pings), callbacks)


def ten_years(folder: Path, jobs: int) -> None:
    inputs.sacct(folder, jobs, "--users", 5000, "--days", 3650)


def measure(case: Input, size: int, rounds: int) -> list[Use]:
    """The medians of the baseline and of each piece of work."""
    with tempfile.TemporaryDirectory() as name:
        in_own_process(case.write, Path(name), size)
        os.sync()
        uses = [[run(Path(name), size) for run in (case.baseline[1], *case.work.values())] for _ in range(rounds)]
    return [Use(*map(median, zip(*of_one, strict=True))) for of_one in zip(*uses, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--real-log", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:  # The replay and Python's own code are compiled beforehand.
        inputs.sacct(Path(name), 100)
        role("site_report", src="log")(Path(name), 100)
    print("| Input | Work | Seconds | Times | The baseline | MiB | Growth |\n|---|---|---|---|---|---|---|")
    for case in cases(options.real_log):
        title = case.title.format(case.size)
        work = {
            name: run
            for name, run in case.work.items()
            if any(word in f"{title} {name}" for word in options.words or [""])
        }
        if not work:
            continue
        small, large = (
            measure(case._replace(work=work), size, options.rounds) for size in (case.size // 10, case.size)
        )
        for name, few, many in zip(work, small[1:], large[1:], strict=True):
            figures = f"{many.seconds:.1f} | {many.seconds / large[0].seconds:.2f} | {case.baseline[0]}"
            print(f"| {title} | {name} | {figures} | {many.mib:,.0f} | {many.seconds / few.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
