"""The same work in each region and cloud."""

import re

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.money import about_money

from tests.support.jobs import cost, job_csv, price_settings
from tests.support.office import recalculated
from tests.support.page_text import PageText
from tests.support.shared import public_data

DAY, YEAR = 86400, 8760
MPI = {"num_cores": 192, "num_hosts": 3, "max_mem_gb": 720}
H100 = {"workloads": [{"gpu_model": "H100"}]}


def daily(folder, *jobs, days=100):
    return job_csv(folder, *(job | {"start": day * DAY, "run_time": DAY} for day in range(days) for job in jobs))


def test_the_answer_is_for_the_cheapest_region_in_the_us_on_its_own_types(tmp_path):
    result = cost(tmp_path, daily(tmp_path, MPI), workloads=[{"speedup": 1}], growth_per_year=0)
    rows = result["regions"]
    assert result["answer"].startswith("On EC2 in us-east-2, ")
    assert (result["cost"]["total"], rows["us-east-2"]["total"]) == pytest.approx([2 * 2.88 * 2400] * 2)
    assert rows["us-east-2"]["per_year"] == result["recommendation"]["per_year"]
    assert rows["us-east-2"]["per_year"] == pytest.approx(2 * 1.353615 * YEAR, 0.005)
    # No three-year rate is known for Azure's HB series, so none is made up.
    azure = rows["azure:eastus"]
    assert azure["total"] == pytest.approx(2 * 3.6 * 2400) and "No 3-year reservation rate" in azure["assumption"]
    oracle = rows["oracle:eu-amsterdam-1"]
    assert (oracle["with_commitment"], oracle["may_be_cheapest"]) == (None, False)
    assert "no known fast network. No commitment rate is known." in oracle["assumption"]
    assert "No spot price is known." in rows["azure:japaneast"]["assumption"]
    assert (rows["lambda:any"]["total"], rows["lambda:any"]["unpriced_share"]) == (None, 1)


def test_a_cheaper_cloud_is_named_unless_it_cannot_run_the_rest_of_the_work(tmp_path):
    gpus = {"num_gpus": 8, "num_cores": 64, "max_mem_gb": 900}
    options = H100 | {"regions": ["us-east-1", "lambda"], "region": "us-east-1"}
    result = cost(tmp_path, daily(tmp_path, gpus, days=10), **options)
    assert f"On Lambda it would cost about {about_money(31.92 * YEAR)}, which is 42% less." in result["answer"]

    result = cost(tmp_path, daily(tmp_path, gpus, {"num_cores": 16}, days=10), **options | {"region": None})
    row = result["regions"]["lambda:any"]
    assert result["cost"]["region"] == "us-east-1" and "Lambda" not in result["answer"]
    assert (row["unpriced_share"], row["gpu_work"]["per_year"]) == pytest.approx((16 / 80, 31.92 * YEAR))


@pytest.mark.parametrize(
    ("patterns", "count"), [(["eu-*"], 4), (["Azure"], 7), (["gcp:europe*", "aws:us-east-?"], 4), (["*"], 31)]
)
def test_patterns_of_regions(patterns, count):
    assert len(price_settings(regions=patterns).listed) == count


def test_a_pattern_that_matches_nothing():
    with pytest.raises(InsightError, match=r"'mars-.' matches none of us-east-1"):
        price_settings(regions=["mars-*"])


@pytest.mark.parametrize(("region", "plan"), [("azure:eastus", "reservation"), ("gcp:us-central1", "committed use")])
def test_a_cloud_has_its_own_words(region, plan, tmp_path):
    result = cost(tmp_path, daily(tmp_path, {"num_cores": 16}), regions=[region], workloads=[{"speedup": 1}])
    text = " ".join(PageText(tmp_path / "out/report.html").paragraphs)
    assert plan in result["answer"] and not re.search("EC2|Savings Plan|Graviton|EFA", text)


@pytest.mark.parametrize("model", ["per_job", "packed"])
def test_jobs_of_one_gpu_share_a_large_instance_if_there_are_enough_of_them(model, tmp_path):
    options = {"workloads": [{"gpu_model": "A100"}], "regions": ["us-east-1"], "model": model}
    eight = cost(tmp_path, daily(tmp_path, *[{"num_gpus": 1}] * 8, days=5), **options)
    assert [each["name"] for each in eight["instance_types"]] == ["p4d.24xlarge"]
    assert eight["cost"]["total"] == pytest.approx(21.957642 * 120, 0.01)
    two = cost(tmp_path, daily(tmp_path, *[{"num_gpus": 1}] * 2, days=5), **options)
    assert two["cost"]["total"] == pytest.approx(2 * 6.88 * 120, 0.01)


def test_the_workbook_follows_its_discount_as_a_rerun_does(tmp_path):
    log, options = daily(tmp_path, MPI), {"regions": ["us-east-2"], "storage_tb": 10}
    rerun = cost(tmp_path, log, discount=0.3, **options)["recommendation"]
    result = cost(tmp_path, log, discount=0.1, **options)
    assert "discount of 10%" in result["answer"]

    def change(book):
        (row,) = (row for row in book["Summary"].rows if row[0].value == "Discount on instances")
        row[1].value = 0.3

    figures = {row[0]: row[1] for row in recalculated(tmp_path / "out/cost.xlsx", tmp_path, change)["Summary"].values}
    assert (figures["Likely"], figures["Paid upfront"]) == pytest.approx((rerun["per_year"], rerun["upfront"]), 0.01)


@pytest.mark.end_to_end
@pytest.mark.parametrize("log", ["theta-2022.swf.gz", "cerit-2013.swf.gz", "ANL-Intrepid-2009-1.swf.gz"])
def test_a_row_is_within_five_percent_of_a_run_there(log, tmp_path):
    options = {"cores_per_processor": 64} if "theta" in log else {}
    source = public_data(f"replay/{log}")
    rows = cost(tmp_path, source, **options)["regions"]
    for region in ("us-east-1", "eu-north-1", "azure:westeurope", "gcp:us-central1"):
        run = cost(tmp_path, source, regions=[region], **options)
        expected = run["cost"]["total"], run["recommendation"]["per_year"]
        assert (rows[region]["total"], rows[region]["per_year"]) == pytest.approx(expected, 0.05), region


def test_another_cloud_is_not_named_without_a_cheaper_region_of_this_one(tmp_path):
    options = {"region": "ca-central-1", "regions": ["us-east-2", "azure:eastus"]}
    answer = cost(tmp_path, daily(tmp_path, MPI, days=10), **options)["answer"]
    assert re.findall(r"On ([\w -]+) it would", answer) == ["Azure in eastus", "EC2 in us-east-2"]


def test_a_plan_that_the_cloud_does_not_sell_is_refused(tmp_path):
    with pytest.raises(InsightError, match="no rate for a compute plan"):
        cost(tmp_path, job_csv(tmp_path, {}), region="gcp:us-central1", commitment={"compute_plan_per_hour": 30})
