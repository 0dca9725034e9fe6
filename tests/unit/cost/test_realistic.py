"""Instances that suit the work, on the bundled prices."""

import math

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._census.model import Hardware, Node
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.analysis import hardware_notices
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.models import price_runs
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import load_catalog
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.hardware import core_score, gpu_named
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.jobs import NEW_YEAR, cost, job_csv, price_settings, selected_runs

GIB, HOUR = 2**30, 3600
CATALOG = load_catalog()
TYPES = {instance_type.name: instance_type for instance_type in CATALOG["us-east-1"].types}
C7A_4XLARGE = 0.82112


def priced(*jobs, nodes=(), **options):
    """Each job runs for 10 hours on 16 cores with 32 GiB, unless it says otherwise."""
    usual = {"started": NEW_YEAR, "run_seconds": 10 * HOUR, "nodes": 1, "cores": 16, "requested_memory_bytes": 32 * GIB}
    scenario = price_settings(nodes, **options).scenario
    with selected_runs([usual | job for job in jobs]) as runs:
        outcome = price_runs(runs, scenario)
        placed = runs.db.records(f"from {outcome.placements} order by position")
        return placed, " ".join(hardware_notices(outcome)) if scenario.model == "per_job" else ""


def placed(job, **options):
    ((run,), _) = priced(job, **options)
    return run["instance_type"], run["instances"]


@pytest.mark.parametrize(
    ("name", "memory_gb", "tflops"),
    [
        *((name, 80, 989) for name in ("h100", "NVIDIA H100 80GB HBM3", "nvidia_h100_pcie", "10de:2330")),
        *((name, 40, 312) for name in ("a100", "A100-PCIE-40GB", "NVIDIAA100_SXM4_40GB", "v100,a100")),
        *((name, 80, 312) for name in ("a100_80gb", "a100-80g", "NVIDIAA10080GBPCIe", "a100-80", "A100 80GB")),
        *((name, 80, 312) for name in ("10de:20b2", "10de:20b5")),
        *((name, 94, 989) for name in ("NVIDIA H100 NVL", "10de:2321")),
        *((name, 32, 125) for name in ("TeslaV100_SXM2_32GB", "v100-32g", "v100s", "10de:1db5")),
        *((name, 16, 125) for name in ("TeslaV100SXM2", "10de:1db1")),
        *((name, 48, 362) for name in ("l40s", "L40", "rtx6000ada")),
        *((name, 24, 125) for name in ("a10", "NVIDIA A10", "10de:2236")),
        *((name, 24, 70) for name in ("a10g", "A10G 22GB", "10de:2237")),
        ("l4", 24, 121),
        ("rtx_a6000", 48, 155),
        ("GeForce RTX 2080 Ti", 11, 54),
        ("nvidia_a100_3g.20gb", 40, 312),
        ("nvidia_a100_3g.40gb", 80, 312),
    ],
)
def test_a_gpu_is_known_however_it_is_spelled(name, memory_gb, tflops):
    assert gpu_named(name)[:2] == pytest.approx((memory_gb, tflops))


@pytest.mark.parametrize("name", ["", "gpu", "tesla", "a1000", "h1000", "1g.5gb"])
def test_an_unknown_gpu_is_not_guessed(name):
    assert gpu_named(name) is None


@pytest.mark.parametrize(
    ("names", "score"),
    [
        (["Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz", "e5-2680v4", "Xeon E5 2680 V4"], 19.2),
        (["Intel(R) Xeon(R) CPU E5-2670 0 @ 2.60GHz", "E5-2670"], 12.6),
        (["Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz", "gold6148", "Xeon 6148"], 19.9),
        (["Intel(R) Xeon(R) Platinum 8480+", "Platinum 8480CL"], 25.6),
        (["AMD EPYC 7763 64-Core Processor", "epyc_7763"], 24.8),
        (["Pentium III", "EPYC 1234", "Gold 6149", ""], None),
    ],
)
def test_a_cpus_speed_by_its_name(names, score):
    assert list(map(core_score, names)) == [score] * len(names)


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ({"gpus": 8, "gpu_model": "h100", "cores": 112, "requested_memory_bytes": 1900 * GIB}, ("p5.48xlarge", 1)),
        ({"gpus": 1, "gpu_model": "a100"}, ("p5.4xlarge", 1)),  # A100s come only in eights.
        ({"gpus": 8, "gpu_model": "a100"}, ("p4d.24xlarge", 1)),
        ({"gpus": 8, "gpu_model": "a100_80gb"}, ("p4de.24xlarge", 1)),
        ({"gpus": 8, "gpu_model": "v100"}, ("p4d.24xlarge", 1)),  # An L40S has no fast double precision.
        ({"gpus": 1, "gpu_model": "a40"}, ("g6e.xlarge", 1)),
        ({"gpus": 1, "gpu_model": "t4"}, ("g4dn.2xlarge", 1)),
        ({"gpus": 1}, ("g6.2xlarge", 1)),
        ({"gpus": 16, "nodes": 4, "gpu_model": "h100"}, ("p5.48xlarge", 2)),
        ({"gpus": 1, "gpu_model": "b200"}, ("p6-b200.48xlarge", 1)),
    ],
)
def test_gpu_work_gets_the_same_gpu_or_a_better_one(job, expected):
    assert placed(job) == expected


def test_the_logs_gpu_wins_over_workloads_and_that_over_the_census():
    nodes = [Node("g1", hardware=Hardware(cores=8, gpus=4, gpu_ids=("10de:2330",)))]
    jobs = [{"gpus": 1, "gpu_model": "t4", "queue": "a"}, {"gpus": 1, "queue": "a"}, {"gpus": 1, "queue": "b"}]
    runs, _ = priced(*jobs, nodes=nodes, workloads=[{"queues": ["a"], "gpu_model": "A40"}])
    assert [run["instance_type"] for run in runs] == ["g4dn.2xlarge", "g6e.xlarge", "p5.4xlarge"]


def test_multi_node_jobs_are_regrouped():
    mpi = {"nodes": 24, "cores": 960, "requested_memory_bytes": 1920 * GIB}
    assert placed(mpi, region="us-east-2") == ("hpc6a.48xlarge", 10)
    assert placed(mpi, rules="simulator", instance_prefixes=["c7a"]) == ("c7a.12xlarge", 24)
    assert placed({"nodes": 15}) == ("c7a.4xlarge", 1)
    odd = {"nodes": 13, "cores": 208, "requested_memory_bytes": 416 * GIB}
    assert placed(odd) == ("c7a.48xlarge", 2)
    assert placed(odd, workloads=[{"tightly_coupled": False}]) == ("c7a.4xlarge", 13)
    assert "without EFA" in priced(odd, instance_prefixes=["c7a.4xlarge"])[1]


def test_matching_minimises_rate_times_time():
    (old, given, unknown), notices = priced(
        {"queue": "old"},
        {"queue": "timed"},
        {"queue": "other"},
        workloads=[
            {"queues": ["old"], "cpu_model": "E5-2680 v4"},
            {"queues": ["timed"], "speedup": 2},
            {"cpu_model": "Z80"},
        ],
    )
    turin = core_score("EPYC 9655") / 19.2
    assert (old["instance_type"], old["cost"]) == (
        "c8a.4xlarge",
        pytest.approx(10 * TYPES["c8a.4xlarge"].on_demand / turin),
    )
    assert (given["cost"], unknown["cost"]) == pytest.approx((5 * C7A_4XLARGE, 10 * C7A_4XLARGE))
    assert "The speed of the CPU Z80 is not known" in notices


def test_a_census_gives_each_run_the_speed_of_its_node():
    models = {"new01.site": "EPYC 9654", "old01": "E5-2670", "old02": "E5-2670"}
    nodes = [Node(host, hardware=Hardware(models=(model,), cores=16)) for host, model in models.items()]
    runs, _ = priced({"node_list": "new[01-02]"}, {"node_list": "old02"}, {}, nodes=nodes, instance_prefixes=["c7a"])
    genoa = core_score("EPYC 9654")
    assert [run["speed"] for run in runs] == pytest.approx([1, genoa / 12.6, genoa / 12.6])


def test_spot_is_for_short_or_restartable_jobs_and_costs_more_for_long_and_wide_ones():
    only = {"instance_prefixes": ["c7a.48xlarge"], "spot_allowance": 0.1}
    spot = TYPES["c7a.48xlarge"].spot
    wide = {"nodes": 16, "cores": 16 * 192, "run_seconds": 128 * HOUR}
    (short, long), _ = priced({"run_seconds": 1800}, {}, **only)
    assert (short["spot"], short["rate"], long["spot"]) == (True, pytest.approx(spot * 1.1), False)
    jobs = [{}, wide, wide | {"nodes": 256, "cores": 256 * 192}]
    (long, risky, hopeless), _ = priced(*jobs, workloads=[{"restartable": True}], **only)
    assert (long["rate"], hopeless["spot"]) == (pytest.approx(spot * 1.1), False)
    expected = [-math.log(1 - share) / 730 * 16 * 128 for share in (0.05, 0.1, 0.15, 0.2, 0.3)]
    assert risky["rate"] / spot in [pytest.approx(max(math.expm1(lost) / lost, 1.1)) for lost in expected[1:]]


def test_no_job_goes_to_spot_while_a_plan_is_idle(tmp_path):
    log = job_csv(
        tmp_path, *({"start": n * 1800, "run_time": 1800, "num_cores": 16, "max_mem_gb": 32} for n in range(20))
    )
    options = {"spot_allowance": 0.5, "instance_prefixes": ["c7a"], "regions": ["us-east-1"]}
    result = cost(tmp_path, log, **options)
    assert result["cost"]["total"] == pytest.approx(10 * 0.3197 * 1.5)
    assert result["plan"]["total"] == pytest.approx(10 * C7A_4XLARGE * 0.383, 1e-3)
    assert result["compute_only_plan"]["total"] == pytest.approx(10 * C7A_4XLARGE * 0.438, 1e-3)
    half = {"instance_plans_per_hour": {"C7a": C7A_4XLARGE * 0.383 / 2}}
    named = cost(tmp_path, log, **options, commitment=half)["plan"]
    assert named["total"] == pytest.approx((result["plan"]["total"] + result["cost"]["total"]) / 2, 1e-3)


def test_regions_with_the_same_prices_cost_the_same(tmp_path):
    log = job_csv(tmp_path, {"num_cores": 8, "max_mem_gb": 120, "run_time": 10 * HOUR})
    east, west = cost(tmp_path, log), cost(tmp_path, log, region="us-west-2")
    assert east["regions"]["us-west-2"]["total"] == pytest.approx(west["cost"]["total"]) == east["cost"]["total"]
    frankfurt = cost(tmp_path, log, region="eu-central-1")
    assert east["regions"]["eu-central-1"]["with_commitment"] == pytest.approx(frankfurt["plan"]["total"])


def test_levers_together_cost_what_following_them_all_does(tmp_path):
    asked = job_csv(tmp_path, {"num_cores": 16, "max_mem_gb": 32, "ru_utime": 3 * 7200, "peak_mem_gb": 6})
    fitted = job_csv(tmp_path, {"num_cores": 4, "max_mem_gb": 8}, name="fitted.csv")
    followed = cost(tmp_path, fitted, architecture="any", regions=["us-east-1"], workloads=[{"restartable": True}])
    assert cost(tmp_path, asked, regions=["us-east-1"])["levers"]["combined"]["total"] == pytest.approx(
        followed["cost"]["total"]
    )


jobs = st.fixed_dictionaries(
    {
        "nodes": st.integers(1, 40),
        "cores": st.integers(40, 2000),
        "gpus": st.sampled_from([0, 0, 1, 4, 24]),
        "gpu_model": st.sampled_from(["t4", "a40", "v100", "a100_80gb", "h200"]),
        "requested_memory_bytes": st.integers(1, 4000 * GIB),
        "run_seconds": st.sampled_from([600, 10 * HOUR]),
    }
)


@settings(max_examples=15)
@given(st.lists(jobs, min_size=30, max_size=60), st.sampled_from(["per_job", "packed"]))
def test_every_job_is_held_by_what_it_gets(jobs, model):
    for run in priced(*jobs, model=model)[0]:
        if not run["instance_type"]:
            continue
        got, count = TYPES[run["instance_type"]], run["instances"]
        count = math.ceil(count) if run["gpus"] else count  # A run pays its part of a shared one.
        assert got.memory_bytes * count >= run["requested_memory_bytes"]
        assert count == 1 or (run["nodes"] > 1 and got.fast_network)
        if run["gpus"]:
            assert got.gpus * count >= run["gpus"] and gpu_named(got.gpu_model).can_replace(gpu_named(run["gpu_model"]))
        else:
            assert got.cores * count >= run["cores"]
