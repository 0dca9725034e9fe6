"""The bundled prices of each cloud, held against their sources."""

import csv
import gzip

import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.bundled import bundled_catalog
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.hardware import core_score
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.model import Provider

from tests.support.shared import public_data

TYPES = {(region, each.name): each for region, prices in bundled_catalog().items() for each in prices.types}


def published(name):
    path = public_data(f"prices/{name}")
    with (gzip.open if name.endswith(".gz") else open)(path, "rt") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("region", "name", "cores", "gpus", "on_demand", "spot", "three_years"),
    [
        ("us-east-2", "hpc6a.48xlarge", 96, 0, 2.88, 0, 1.353615),
        ("us-east-1", "p4d.24xlarge", 48, 8, 21.957642, 18.8352, 8.159056),
        ("azure:eastus", "Standard_HB120rs_v3", 120, 0, 3.6, 0, 0),
        ("gcp:us-central1", "c3d-standard-360", 180, 0, 16.34364, 3.64248, 7.35372),
        ("nebius:eu-north1", "gpu-h100-sxm_8gpu-128vcpu-1600gb", 64, 8, 30.8, 0, 0),
        ("lambda:any", "gpu_8x_h100_sxm5", 104, 8, 31.92, 0, 0),
        ("oracle:eu-amsterdam-1", "BM.GPU.H100.8", 112, 8, 80, 0, 0),
    ],
)
def test_a_price_of_each_cloud_as_its_source_prints_it(region, name, cores, gpus, on_demand, spot, three_years):
    each = TYPES[region, name]
    found = (each.cores, each.gpus, each.on_demand, each.spot or 0, each.instance_plan.get("3yr All Upfront", 0))
    assert found == pytest.approx((cores, gpus, on_demand, spot, three_years), 2e-4)


@pytest.mark.parametrize(
    ("file", "prefix"),
    [
        ("aws-on-demand-and-reserved.2026-05.csv.gz", ""),
        ("azure.2026-06.csv.gz", "azure:"),
        ("gcp.2026-07.csv.gz", "gcp:"),
    ],
)
def test_every_bundled_price_is_the_published_one(file, prefix):
    rows = {(prefix + row["region"], row["name"]): row for row in published(file)}
    regions = {region for region, _ in rows}
    bundled = {key: each.on_demand for key, each in TYPES.items() if key[0] in regions}
    assert len(bundled) > 300 and bundled == pytest.approx({key: float(rows[key]["on_demand"]) for key in bundled})


def test_the_newest_families_of_aws_are_there():
    families = {each.family for (region, _), each in TYPES.items() if region == "us-east-2"}
    assert {"hpc8a", "c8a", "p5en", "p6-b200", "g7e"} <= families


def test_a_speed_comes_from_the_cpu_on_any_cloud():
    assert TYPES["gcp:us-central1", "c3d-standard-360"].core_score == core_score("EPYC 9654")


def test_the_range_of_spot_is_the_gap_between_two_lists():
    older = {(row["region"], row["instance_type"]): row for row in published("spot-advisor.2025-06.csv.gz")}
    gaps = [
        each.spot / (each.on_demand * (1 - float(older[key]["saving_percent"]) / 100))
        for key, each in TYPES.items()
        if each.spot and key in older
    ]
    assert np.percentile(gaps, [10, 90]) == pytest.approx(Provider.spot_gap, abs=0.01)


def test_the_range_of_a_borrowed_plan_rate_is_the_gap_between_related_families():
    own, related = (TYPES["us-east-2", name] for name in ("hpc6a.48xlarge", "c6a.48xlarge"))
    shares = [each.instance_plan["3yr All Upfront"] / each.on_demand for each in (own, related)]
    assert shares[0] / shares[1] == pytest.approx(Provider.plan_gap, abs=0.005)


def test_a_missing_plan_rate_is_the_same_types_share_elsewhere():
    each = TYPES["eu-north-1", "p4d.24xlarge"]
    assert each.instance_plan["3yr All Upfront"] / each.on_demand == pytest.approx(0.372, abs=0.001)
    assert each.borrows_plan_rates and not TYPES["us-east-1", "p5.48xlarge"].borrows_plan_rates
