"""Each reader on the same synthetic jobs, from the file to the table of runs, at two sizes.

./run python -m benchmarks.job_readers [FORMAT...]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.history import Logs, load_history
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.sources import Source

from tests.support.log_writers import WRITERS, Job

SIZES = (100_000, 1_000_000)


def seconds_to_read(form: str, jobs: list[Job]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        with path.open("w") as file:
            file.writelines(WRITERS[form](jobs))
        start = time.perf_counter()
        with open_database() as db:
            account = load_history(db, Logs([Source(path)]), OutputFolder(folder), lambda line: None)
        if account.used != len(jobs):
            sys.exit(f"{form}: {account}")
        return time.perf_counter() - start


def main() -> None:
    draw = random.Random(1).randrange
    jobs = [Job(n + 1, 1_700_000_000 + 30 * n, draw(999), draw(9999), draw(1, 65), 2048) for n in range(SIZES[-1])]
    print(f"{'Jobs a second':16}", *(f"{size:>10,}" for size in SIZES), " Growth in time")
    for form in sys.argv[1:] or WRITERS:
        small, large = (seconds_to_read(form, jobs[:size]) for size in SIZES)
        print(f"{form:16} {SIZES[0] / small:10,.0f} {SIZES[1] / large:10,.0f} {large / small:15.1f}", flush=True)


if __name__ == "__main__":
    main()
