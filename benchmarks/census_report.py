"""The report on a simulated fleet of 5,000 nodes, beside only parsing its JSON files.

    ./run python -m benchmarks.census_report [FOLDER]

The report's time is that of the whole ansible-playbook run, with all three files. With FOLDER, they are kept there.
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.fleet import build_fleet
from tests.support.playbook import run_tasks


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        census, seeded = build_fleet(folder, indent=2)
        dest = Path(sys.argv[1]).absolute() if sys.argv[1:] else folder / "report"
        files = list((census / "nodes").iterdir())
        parsing, reporting = [], []
        for _ in range(3):
            start = time.perf_counter()
            for path in files:
                json.loads(path.read_bytes())
            parsing.append(time.perf_counter() - start)
            start = time.perf_counter()
            log = run_tasks(folder, [{"hpc.insight.census_report": {"src": str(census), "dest": str(dest)}}]).stdout
            reporting.append(time.perf_counter() - start)
        findings = json.loads((dest / "census.json").read_text())["findings"]
        found = [(host, finding["check"]) for finding in findings for host in finding["hosts"]]
        right = len(seeded.items() & found)
        print(log)
        print(f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 2**20:.0f} MiB")
        print(f"{right} of {len(seeded)} faults found, and {len(found) - right} others")
        print(f"Parsing {median(parsing):.1f} s, report {median(reporting):.1f} s")
        print(f"Largest process {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
