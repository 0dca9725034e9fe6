"""Inputs for the benchmarks, each of any size. All are synthetic but the real log that is repeated."""

import gzip
import random
from pathlib import Path

import duckdb
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.history import load_history
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.request import logs_from_options
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.runs import PilotFormat

from playbooks.sample.synthetic import sdiag
from tests.support.jobs import make_sacct
from tests.support.pilot import busy_tasks, write_session

_SWF_HEAD = "; UnixStartTime: 1640995200\n"


def sacct(folder: Path, jobs: int, *more: object) -> None:
    make_sacct(folder / "log", jobs, *more)


def crowd(folder: Path, jobs: int) -> None:
    sacct(folder, jobs, "--users", jobs // 10)


def store(folder: Path, jobs: int, parts: int = 1) -> None:
    """A store of many parts is made as copies are joined: by putting the parts in one folder."""
    sacct(folder, jobs)
    with open_database() as db:
        load_history(
            db,
            logs_from_options({"src": [folder / "log"], "store": folder / "store"}, folder, PilotFormat()),
            False,
            len,
        )
    if parts > 1:
        [whole] = (folder / "store/runs").iterdir()
        with duckdb.connect() as db:
            db.sql(f"create table runs as from '{whole}' order by started")
            for part in range(parts):
                rows = f"from runs limit {-(-jobs // parts)} offset {part * -(-jobs // parts)}"
                db.sql(f"copy ({rows}) to '{whole.parent}/part-{part}.parquet'")
        whole.unlink()
        (folder / "store/store.json").write_text('{"format_version": 1}')


def overloaded(folder: Path, jobs: int) -> None:
    """In a year, jobs that all differ ask for a third more than 100 nodes of 64 cores have."""
    draw, gap = random.Random(1).randrange, 365 * 86400 / jobs
    with (folder / "log").open("w") as file:
        file.write(_SWF_HEAD)
        for number in range(1, jobs + 1):
            cores, seconds = draw(1, 257), draw(1, round(gap * 132))
            asked = f"{cores} {seconds + draw(36000)} {draw(1, 4000) * 1024}"
            file.write(f"{number} {int(number * gap)} 0 {seconds} {cores} -1 -1 {asked} 1 {draw(200)} 1 1 1 1 -1 -1\n")


def repeated(folder: Path, jobs: int, real_log: Path) -> None:
    """The jobs of a real log in the Standard Workload Format, in as many copies side by side as it takes."""
    lines = gzip.decompress(real_log.read_bytes()).decode().splitlines()
    records = [line.split()[1:] for line in lines if line.strip() and not line.startswith(";")]
    copies = -(-jobs // len(records))
    with (folder / "log").open("w") as file:
        file.writelines(f"{line}\n" for line in lines if "UnixStartTime" in line)
        for number in range(jobs):
            submitted, *rest = records[number // copies]
            file.write(f"{number + 1} {int(submitted) + 61 * (number % copies)} {' '.join(rest)}\n")


def pilot(folder: Path, tasks: int) -> None:
    write_session(folder / "session", list(busy_tasks(tasks, 4096)), 4096)


def samples(folder: Path, count: int) -> None:
    (folder / "sdiag.txt").write_text("".join(sdiag._sample(minutes) for minutes in range(60, 60 + count)))
