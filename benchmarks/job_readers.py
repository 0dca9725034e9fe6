"""Each reader on the same synthetic jobs, from the file to the table of runs, at two sizes.

./run python -m benchmarks.job_readers [--jobs N] [FORMAT...]
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.history import load_history
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.request import Logs
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.sources import Source

from tests.support.log_writers import WRITERS, Job


def seconds_to_read(form: str, jobs: list[Job]) -> float:
    """Write the jobs in one format, and time the reading of them."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        with path.open("w") as file:
            file.writelines(WRITERS[form](jobs))
        start = time.perf_counter()
        with open_database() as db:
            counts = load_history(db, Logs([Source(path)]), False, lambda line: None)
        if counts.used != len(jobs):
            sys.exit(f"{form}: {counts}")
        return time.perf_counter() - start


def synthetic_jobs(count: int) -> list[Job]:
    """Make the same jobs every time."""
    draw = random.Random(1).randrange
    jobs = []
    for number in range(1, count + 1):
        submit = 1_700_000_000 + 30 * number
        jobs.append(Job(number, submit, wait=draw(999), seconds=draw(9999), cores=draw(1, 65), mib_per_core=2048))
    return jobs


def main() -> None:
    """Print a line for each format."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("formats", nargs="*", default=list(WRITERS), metavar="FORMAT")
    parser.add_argument("--jobs", type=int, default=1_000_000, help="the larger size; the smaller is a tenth of it")
    options = parser.parse_args()
    many = synthetic_jobs(options.jobs)
    few = many[: options.jobs // 10]
    print(f"{'Jobs a second':16} {len(few):>10,} {len(many):>10,}  Growth in time")
    for form in options.formats:
        seconds_for_few = seconds_to_read(form, few)
        seconds_for_many = seconds_to_read(form, many)
        rates = f"{len(few) / seconds_for_few:10,.0f} {len(many) / seconds_for_many:10,.0f}"
        print(f"{form:16} {rates} {seconds_for_many / seconds_for_few:15.1f}", flush=True)


if __name__ == "__main__":
    main()
