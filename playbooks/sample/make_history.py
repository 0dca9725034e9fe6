"""Writes a synthetic sacct export of March 2026 on a mid-sized cluster. One seed always gives the same file.

usage: make_history.py OUT
"""

import heapq
import math
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FIRST_DAY, DAYS = 1771718400, 38  # From a week before March, so that the month starts with a busy cluster.
CORES = {"compute": 64 * 64, "short": 2 * 64, "himem": 4 * 64, "gpu": 8 * 32}
HEADER = (
    "JobID|Cluster|Partition|Account|User|Submit|Start|End|Elapsed|State|NNodes|NCPUS|NTasks|AllocTRES|Timelimit|"
    "TotalCPU|MaxRSS|JobName"
)


class Workload(NamedTuple):
    name: str
    project: str
    partition: str
    batches_a_day: float
    batch: int
    cores: tuple[int, ...]
    gib_per_core: int
    median_minutes: float
    cpu_use: float
    memory_use: float


WORKLOADS = [
    Workload("cfd-mesh", "aero", "compute", 13, 1, (128, 256, 256, 512), 2, 330, 0.93, 0.55),
    Workload("ocean-model", "climate", "compute", 5, 1, (256, 384, 640), 2, 480, 0.88, 0.7),
    Workload("dft-relax", "materials", "compute", 20, 4, (16, 32, 64), 4, 240, 0.85, 0.3),
    Workload("align-reads", "genomics", "compute", 7, 40, (8, 16), 4, 55, 0.6, 0.45),
    Workload("notebook", "genomics", "compute", 14, 1, (8, 16, 32), 4, 300, 0.06, 0.1),
    Workload("monte-carlo", "physics", "short", 9, 70, (1,), 2, 18, 0.98, 0.25),
    Workload("build-test", "aero", "short", 90, 1, (2, 4, 8), 2, 3, 0.5, 0.3),
    Workload("assemble", "genomics", "himem", 6, 1, (16, 32, 64), 14, 420, 0.4, 0.5),
    Workload("train-model", "vision", "gpu", 22, 1, (8, 8, 16, 32), 7, 280, 0.35, 0.4),
]
STATES = {"COMPLETED": 89, "FAILED": 6, "CANCELLED": 3, "TIMEOUT": 1.5, "OUT_OF_MEMORY": 0.5}


def submissions(rng: random.Random) -> Iterator[tuple[int, int, int, int]]:
    """Each as its time, workload, user and cores. Most come by day, and on weekdays."""
    for day in range(DAYS):
        midnight = FIRST_DAY + day * 86400
        pace = 0.35 if time.gmtime(midnight).tm_wday >= 5 else 1.25
        for index, workload in enumerate(WORKLOADS):
            for _ in range(round(workload.batches_a_day * pace * rng.uniform(0.6, 1.4))):
                moment = midnight + int(rng.gauss(14, 4) % 24 * 3600)
                user, cores = index * 5 + min(int(rng.expovariate(0.8)), 4) + 1, rng.choice(workload.cores)
                yield from [(moment, index, user, cores)] * workload.batch


class Partition:
    """First come, first served."""

    def __init__(self, cores: int) -> None:
        self._free, self._now = cores, 0
        self._running: list[tuple[int, int]] = []

    def start(self, submitted: int, cores: int, seconds: int) -> int:
        self._now = max(self._now, submitted + 2)
        while self._free < cores:
            end, freed = heapq.heappop(self._running)
            self._now, self._free = max(self._now, end), self._free + freed
        self._free -= cores
        heapq.heappush(self._running, (self._now + seconds, cores))
        return self._now


def clock(seconds: float) -> str:
    return f"{seconds // 86400:.0f}-{time.strftime('%H:%M:%S', time.gmtime(seconds))}".removeprefix("0-")


def rows(rng: random.Random) -> Iterator[str]:
    partitions = {name: Partition(cores) for name, cores in CORES.items()}
    for job, (submitted, index, user, cores) in enumerate(sorted(submissions(rng)), start=410_000):
        workload, (state,) = WORKLOADS[index], rng.choices(list(STATES), list(STATES.values()))
        limit = 3600 * math.ceil(workload.median_minutes / 10)
        seconds = min(1 + int(workload.median_minutes * 60 * rng.lognormvariate(0, 0.7)), limit - 1)
        seconds = {"COMPLETED": seconds, "TIMEOUT": limit}.get(state, 1 + int(seconds * rng.random() ** 3))
        started = partitions[workload.partition].start(submitted, cores, seconds)
        moments = (submitted, started, started + seconds)
        times = "|".join(time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) for moment in moments)
        nodes, gib = math.ceil(cores / 64), cores * workload.gib_per_core
        gpus = f",gres/gpu={cores // 8}" if workload.partition == "gpu" else ""
        cpu = clock(cores * seconds * min(workload.cpu_use * rng.uniform(0.85, 1.1), 1))
        peak_mib = int(gib * 1024 / nodes * workload.memory_use * rng.uniform(0.7, 1.3))
        shared = f"{times}|{clock(seconds)}|{state}|{nodes}|{cores}"
        yield (
            f"{job}|synthetic|{workload.partition}|{workload.project}|user{user:02}|{shared}||"
            f"cpu={cores},mem={gib}G,node={nodes}{gpus}|{clock(limit)}|{cpu}||{workload.name}\n"
            f"{job}.0|synthetic||{workload.project}||{shared}|{nodes}|||{cpu}|{peak_mib}M|{workload.name}\n"
        )


def main() -> None:
    path = Path(sys.argv[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{path.name}")
    draft.write_text(f"# A synthetic history, for hpc.insight's demo.\n{HEADER}\n{''.join(rows(random.Random(1)))}")
    draft.replace(path)


if __name__ == "__main__":
    main()
