"""pilot_profile on a synthetic session of 100,000 tasks, beside only reading its files and parsing its JSON.

    ./run python -m benchmarks.pilot_profile [FOLDER]

The time is that of the whole ansible-playbook run, with all three files. With FOLDER, they are kept there.
The reading comes first in each round, so the files are in the page cache if the machine keeps them.
"""

import gc
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.measuring import in_own_process, open_in_browser, timed_tasks
from tests.support.pilot import busy_tasks, write_session

TASKS, CORES = 100_000, 4096


def write(folder: Path) -> None:
    write_session(folder, list(busy_tasks(TASKS, CORES)), CORES)


def only_read(folder: Path) -> float:
    gc.disable()
    start = time.perf_counter()
    json.loads((folder / "tmgr.0000.json").read_bytes())
    for parent, _, names in os.walk(folder):
        for name in names:
            if name.endswith(".prof"):
                with open(f"{parent}/{name}", "rb", buffering=0) as file:
                    file.read()
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        session, dest = Path(scratch, "session"), Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()
        in_own_process(write, session)
        os.sync()  # Or writing the files back would compete with the first round.
        task = {"hpc.insight.pilot_profile": {"src": str(session), "dest": str(dest)}}
        rounds = [(in_own_process(only_read, session), timed_tasks(Path(scratch), [task])) for _ in range(5)]
        reading, profiling = median(each[0] for each in rounds), median(each[1].seconds for each in rounds)
        print(f"Reading {reading:.1f} s, pilot_profile {profiling:.1f} s: {profiling / reading:.1f} times")
        print("Rounds:", *(f"{each[1].seconds:.1f}" for each in rounds))
        print(f"Largest process {max(each[1].mib for each in rounds):.0f} MiB")
        print(f"The page opens in {open_in_browser(dest / 'report.html'):.1f} s")


if __name__ == "__main__":
    main()
