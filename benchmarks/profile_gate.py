"""How often the gate fails an unchanged run, and passes one in which a task is 30% slower.

    ./run python -m benchmarks.profile_gate [--runs N]

Each run is held against random choices of the unchanged runs, at max_time_increase_percent: 20.
"""

import argparse
import json
import random
import shutil
import tempfile
from pathlib import Path

from benchmarks.measuring import timed
from tests.support.playbook import ANSIBLE_BIN

DRAWS = 10
TASKS = [
    {"name": "wait", "raw": "sleep {{ factor }}"},
    {"name": "compute", "command": "python3 -c 'sum(range(20_000_000))'"},
    {"name": "loop", "stat": {"path": "/"}, "loop": [1, 2, 3]},
    *({"name": f"ping {number}", "ping": None} for number in range(3)),
]


def main() -> None:
    """Print both rates, for baselines of one run and of eight."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=16)
    count = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "site.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": TASKS}]))
        for kind, factor in [("same", 1), ("same", 1), ("slower", 1.3)] * (count // 2):
            command = [ANSIBLE_BIN / "ansible-playbook", "site.yml", "-e", f"factor={factor}"]
            timed(command, folder, ANSIBLE_CALLBACKS_ENABLED="hpc.insight.profile_tasks", PROFILE_TASKS_OUTPUT_DIR=kind)
        runs = {kind: sorted((folder / kind / "runs").iterdir()) for kind in ("same", "slower")}
        for size in (1, 8):
            alarms, misses = (failures(folder, runs[kind], runs["same"], size) for kind in runs)
            print(
                f"Baseline of {size}: false alarms {sum(alarms)} of {len(alarms)}, "
                f"misses {misses.count(False)} of {len(misses)}"
            )


def failures(folder: Path, currents: list[Path], unchanged: list[Path], size: int) -> list[bool]:
    """Say for each comparison whether the gate failed."""
    draw, cases = random.Random(1), []
    for current in currents * DRAWS:
        baseline = Path(tempfile.mkdtemp(dir=folder))
        for run in draw.sample([run for run in unchanged if run != current], size):
            shutil.copy(run / "profile.json", baseline / f"{run.name}.json")
        cases.append({"baseline": str(baseline), "current": str(current), "max_time_increase_percent": 20})
    gate = {"hpc.insight.profile_compare": "{{ item }}", "loop": cases, "register": "gate", "ignore_errors": True}
    save = {"copy": {"content": "{{ gate.results | map(attribute='failed') | to_json }}", "dest": f"{folder}/out.json"}}
    (folder / "gate.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [gate, save]}]))
    timed([ANSIBLE_BIN / "ansible-playbook", "gate.yml"], folder)
    return json.loads((folder / "out.json").read_text())


if __name__ == "__main__":
    main()
