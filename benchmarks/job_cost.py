"""job_cost on a synthetic Slurm export, beside DuckDB only loading the same file.

    ./run python -m benchmarks.job_cost --jobs 1000000 --models per_job packed

Each time is that of a whole process: for job_cost, ansible-playbook with every default output. With the HPC Cost
Simulator's config.yml and instance_type_info.json as --simulator, the totals can be held against that tool's.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measuring import timed
from tests.support.playbook import ANSIBLE_BIN
from tests.support.shared import ROOT

BASELINE = "import duckdb; duckdb.sql(\"create table t as from read_csv('sacct.txt', all_varchar=true, header=false)\")"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, nargs="+", default=[1_000_000])
    parser.add_argument(
        "--models", nargs="+", choices=["baseline", "per_job", "packed"], default=["baseline", "per_job"]
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--simulator", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    variables: dict[str, object] = {"job_cost_src": ["sacct.txt"]}
    if folder := options.simulator and options.simulator.absolute():
        variables["job_cost_config"] = str(folder / "config.yml")
        variables["job_cost_prices"] = str(folder / "instance_type_info.json")
        variables["job_cost_minimum_billed_seconds"] = 0

    def command(model: str) -> list[str | Path]:
        if model == "baseline":
            return [sys.executable, "-c", BASELINE]
        extra = json.dumps(variables | {"job_cost_model": model, "job_cost_dest": model})
        return [ANSIBLE_BIN / "ansible-playbook", ROOT / "playbooks/job_cost.yml", "-e", extra]

    first = None
    for jobs in options.jobs:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            make = [sys.executable, ROOT / "tests/support/make_sacct.py", str(jobs), "sacct.txt", "--layout", "hcs"]
            subprocess.run([*make, "--seed", "1"], cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            os.sync()  # Or writing the file back would compete with the first round.
            rounds = [[timed(command(model), scratch) for model in options.models] for _ in range(options.rounds)]
            for model, uses in zip(options.models, zip(*rounds, strict=True), strict=True):
                seconds = median(use.seconds for use in uses)
                first = first or seconds
                line = f"{jobs:>10,} {model:8} {seconds:6.1f} s {seconds / first:5.2f} times the first"
                line += f" {max(use.mib for use in uses):5.0f} MiB"
                if model != "baseline":
                    summary = json.loads((scratch / model / "summary.json").read_text())
                    cost, plan = summary["cost"], summary["plan"]["total"]
                    line += f"  on demand {cost['on_demand']:,.2f}, spot {cost['spot']:,.2f}, plan {plan:,.2f}"
                print(line, flush=True)


if __name__ == "__main__":
    main()
