"""A synthetic history and price list, small and round enough to work out on paper.

Hours count from 2024-01-31 19:00 UTC, so February starts at hour 5.

    type         cores  GiB  GPUs  on demand  spot
    c7a.large        2    4            $1.00  $0.60
    c7a.xlarge       4    8            $2.00  $1.20
    g6.xlarge        4   16     1      $5.00  $3.00
    c6a.xlarge       4    8            $0.10  $0.06   too slow for minimum_cpu_ghz
    c7g.xlarge       4    8            $1.50  $0.90   Graviton

An EC2 Instance Savings Plan costs 70% of on demand for one year and 45% for three, and a Compute plan 80% and 55%.
us-west-2 is a tenth dearer, and has no GPUs.

    job  user  hours     asks for                 used             waits   state      instance             cost
    1    ann   0 to 10   4 cores, 8 GiB           1 core, 2 GiB     600 s  COMPLETED  c7a.xlarge           $20
    2    bob   0 to 3    2 x (2 cores, 4 GiB)     4 cores          1200 s  FAILED     2 c7a.large          $6
    3    cat   3 to 6    2 cores, 16 GiB, 1 GPU                    3600 s  TIMEOUT    g6.xlarge            $15
    4    bob   7 to 7.5  2 cores                                     60 s  COMPLETED  c7a.large, spot      $0.30
    5    bob   8, 30 s   1 core, 1 GiB                                0 s  FAILED     the same, for 60 s   $0.01
    6    cat   1 to 2    64 cores, 64 GiB                           120 s  COMPLETED  none is big enough

Job 2 was held for 300 s of its wait, job 7 never started, and job 8 is in a queue that is filtered out.
"""

import json

from tests.support.jobs import JOBS, cost

START = 1706727600
OPTIONS = {
    "rules": "simulator",
    "queues": ["-debug"],
    "minimum_cpu_ghz": 2.5,
    "spot_allowance": 0.2,
    "ebs_gib": 730,
    "fixed_usd_per_month": 146,
    "on_premises_usd_per_month": 3650,
}


def _instance_type(cores, gib, usd, gpus=0, ghz=3, architecture="x86_64"):
    return {
        "architecture": architecture,
        "cores": cores,
        "vcpus": cores,
        "memory_bytes": gib * 2**30,
        "ghz": ghz,
        "gpus": gpus,
        "on_demand": usd,
        "spot": 0.6 * usd,
        "instance_plan": {"1yr All Upfront": 0.7 * usd, "3yr All Upfront": 0.45 * usd},
        "compute_plan": {"1yr All Upfront": 0.8 * usd, "3yr All Upfront": 0.55 * usd},
    }


def write_prices(folder):
    regions = {
        "us-east-1": {
            "c7a.large": _instance_type(2, 4, 1),
            "c7a.xlarge": _instance_type(4, 8, 2),
            "g6.xlarge": _instance_type(4, 16, 5, gpus=1),
            "c6a.xlarge": _instance_type(4, 8, 0.1, ghz=2.2),
            "c7g.xlarge": _instance_type(4, 8, 1.5, architecture="arm64"),
        },
        "us-west-2": {"c7a.large": _instance_type(2, 4, 1.1), "c7a.xlarge": _instance_type(4, 8, 2.2)},
    }
    lists = {name: {"as_of": "2024-02-01", "source": "synthetic", "instance_types": regions[name]} for name in regions}
    (folder / "prices.json").write_text(json.dumps({"format_version": 1, "regions": lists}))
    return folder / "prices.json"


def cost_of_small_history(folder, **options):
    return cost(folder, JOBS / "small-history/sacct.txt", prices=write_prices(folder), **OPTIONS | options)
