"""The page, the workbook, the terminal and ParallelCluster's file, for a base load with peaks."""

import json
import os
import re
import subprocess

import openpyxl
import pytest
import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._common.money import about_money
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.catalog import load_catalog

from tests.support.browser import chromium
from tests.support.capacity import DAY, HOUR, flat_load, group, job, log, plan
from tests.support.office import recalculated
from tests.support.page_text import PageText

NAME = "=<b>{cpu}"
SITE = {"life_years": 3, "pue": 1.5, "usd_per_kwh": 0.2, "usd_per_year": 100}
OPTIONS = {"site": SITE, "years": 6, "regions": ["us-east-1"], "storage_tb": 0.1, "instance_prefixes": ["c7a", "g6."]}


def peaks():
    jobs = []
    for start in range(HOUR, 100 * DAY, 10 * DAY):
        jobs += [job(start, 2 * HOUR)] * 20 + [job(start + 3 * HOUR, 600)] * 3
        jobs += [job(start + 5 * HOUR, HOUR, cores=384, nodes=96), job(start + 7 * HOUR, HOUR, gpus=1)]
    return jobs


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, shown = tmp_path_factory.mktemp("plan"), []
    src = log(folder, flat_load() + peaks())
    result = plan(folder, src, node_groups=[group(24, name=NAME, usd=1000, watts=50)], shown=shown, **OPTIONS)
    return folder / "out", result, shown


def test_the_page_and_the_terminal_lead_with_the_decision_and_its_figures(made):
    out, result, shown = made
    assert json.loads((out / "summary.json").read_text()).items() <= result.items()
    burst, move = result["choices"]["burst"], result["choices"]["move"]
    page = PageText(out / "report.html")
    assert page.paragraphs[0] == shown[-2]
    assert shown[-2].startswith(
        "Buy 4 nodes, and send jobs to EC2 in us-east-1 when they cannot start at once. In year 4, buy 4 nodes. "
        "That costs about "
        f"{about_money(burst['npv'])} over 6 years in today's money, and 95% of jobs start at once. Moving costs "
        f"{about_money(move['npv'] - burst['npv'])} more."
    )
    assert page.tiles["a year to burst"] == about_money(burst["per_year"])
    # Every ten days: 40 hours of c7a.xlarge and half an hour of it on spot, 2 of c7a.48xlarge and 1 of g6.xlarge.
    types = {each.name: each for each in load_catalog()["us-east-1"].types}
    hours = {"c7a.xlarge": 40, "c7a.48xlarge": 2, "g6.xlarge": 1}
    on_ec2 = sum(types[name].on_demand * hours[name] for name in hours) + types["c7a.xlarge"].spot / 2
    storage, power = 12 * 14 * 550 / (550 + 3840), 4 * 50 * 1.5 * 8.76 * 0.2
    yearly = 10 * on_ec2 * 365 / (99 - 1 / 24) + storage + power + 100  # The window lacks one hour and the last day.
    npv = 4000 * (1 + 1.05**-3) + yearly * sum(1.05**-year for year in range(1, 7))
    assert (burst["per_year"], burst["npv"]) == pytest.approx((8000 / 6 + yearly, npv), rel=0.001)
    costs = [about_money(burst[key]) for key in ("per_year", "npv", "low_npv", "high_npv")]
    row = f"Burst | 4 nodes, cloud after 0 s | 13% | {costs[0]} | 0 s | {costs[1]} | {costs[2]} to {costs[3]}"
    assert row in page.table("Choice")
    cash = page.table("The cash flows to burst")
    assert cash[1] == "Nodes | $4,000 | $0 | $0 | $4,000 | $0 | $0 | $7,460"
    assert cash[2].startswith("Power and cooling | $526 |") and cash[-1].endswith(costs[1])
    assert page.chart("What a shorter")[0]["y"] == [round(choice["npv"]) for choice in result["frontier"]]
    assert "<b>{cpu}" not in page.markup


def test_the_memo_prints_on_one_sheet(made, tmp_path):
    out, _, _ = made
    with chromium() as browser:
        page = browser.new_page()
        page.goto((out / "report.html").as_uri())
        whole = page.pdf(format="Letter")
        page.add_style_tag(content=".starts-sheet, .starts-sheet ~ *, footer { display: none }")
        memo = page.pdf(format="Letter")
    assert len(re.findall(rb"/Type /Page\b", memo)) == 1 < len(re.findall(rb"/Type /Page\b", whole))


def net_present_costs(book):
    return [row[1] for row in book["Summary"].iter_rows(values_only=True) if row[0] == "Net present cost"]


def test_new_prices_in_the_workbook_give_the_costs_of_a_new_run(made, tmp_path):
    out, result, _ = made
    stored = net_present_costs(openpyxl.load_workbook(out / "capacity.xlsx", data_only=True))
    assert stored == pytest.approx([choice["npv"] for choice in result["choices"].values() if choice])

    def change(book):
        for row, value in zip(range(2, 9), (0.1, 1.2, 0.3, 500, 0, 900, 70), strict=True):
            book["Inputs"][f"B{row}"] = value

    site = SITE | {"pue": 1.2, "usd_per_kwh": 0.3, "usd_per_year": 500}
    options = OPTIONS | {"site": site, "discount_rate": 0.1, "node_groups": [group(24, usd=900, watts=70)]}
    anew = plan(tmp_path, out.parent / "sacct.txt", **options)["choices"]
    computed = net_present_costs(recalculated(out / "capacity.xlsx", tmp_path, change))
    assert computed == pytest.approx([choice["npv"] for choice in anew.values() if choice], abs=0.2)


def test_a_blank_price_gives_no_cost_and_ec2s_prices_can_be_changed(made, tmp_path):
    out, result, _ = made

    def change(book):
        book["Inputs"]["B2"], book["Inputs"]["B6"], book["Inputs"]["B7"] = 0, 0.5, None

    move, burst, *_ = net_present_costs(recalculated(out / "capacity.xlsx", tmp_path, change))
    storage = 6 * 12 * 14
    assert (move, burst) == (pytest.approx((6 * result["choices"]["move"]["per_year"] + storage) / 2), "no price")


def test_the_cluster_file_and_the_quotas_are_for_the_jobs_that_burst(made):
    out, result, _ = made
    queues = {}
    for queue in yaml.safe_load((out / "parallelcluster.yaml").read_text())["Scheduling"]["SlurmQueues"]:
        (resource,) = queue["ComputeResources"]
        queues[queue["Name"]] = (
            queue["CapacityType"],
            resource["InstanceType"],
            resource["MaxCount"],
            "Efa" in resource,
        )
    assert queues == {
        "cpu": ("ONDEMAND", "c7a.xlarge", 20, False),
        "cpu-efa": ("ONDEMAND", "c7a.48xlarge", 96, True),
        "cpu-spot": ("SPOT", "c7a.xlarge", 3, False),
        "gpu": ("ONDEMAND", "g6.2xlarge", 1, False),
    }
    quotas = {quota["code"]: quota["vcpus"] for quota in result["quotas"]}
    assert quotas == {"L-1216C47A": 384, "L-34B43A08": 12, "L-DB2E81BA": 8}


def test_parallelclusters_own_schema_accepts_the_file_and_refuses_a_damaged_one(made):
    python = os.environ.get("HPC_INSIGHT_PARALLELCLUSTER_PYTHON")
    if not python:
        pytest.skip("needs HPC_INSIGHT_PARALLELCLUSTER_PYTHON, a Python with aws-parallelcluster")
    script = """if True:
        import json, sys, yaml
        from pcluster.schemas.cluster_schema import ClusterSchema
        text = sys.stdin.read()
        configs = [yaml.safe_load(text), yaml.safe_load(text.replace("MaxCount", "Most"))]
        print(json.dumps([ClusterSchema(cluster_name="test").validate(config) for config in configs]))
    """
    offline = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
    offline["AWS_DEFAULT_REGION"] = "us-east-1"
    text = (made[0] / "parallelcluster.yaml").read_text()
    printed = subprocess.check_output([python, "-c", script], input=text, text=True, env=offline)
    errors, errors_if_damaged = json.loads(printed)
    assert errors == {} != errors_if_damaged


def test_changed_is_truthful_and_a_plan_without_ec2_removes_the_old_cluster_file(tmp_path):
    src = log(tmp_path, flat_load(2, 3))
    assert plan(tmp_path, src, check_mode=True)["changed"] and not (tmp_path / "out").exists()
    assert plan(tmp_path, src)["changed"] and not plan(tmp_path, src)["changed"]
    assert (tmp_path / "out/parallelcluster.yaml").exists()
    plan(tmp_path, src, search=False)
    assert not (tmp_path / "out/parallelcluster.yaml").exists()


@pytest.mark.parametrize(("cell", "value", "options"), [("B7", 4000, {}), ("B6", 0.6, {"discount": 0.6})])
def test_the_workbooks_verdict_and_purchase_follow_the_inputs_as_a_rerun_does(made, tmp_path, cell, value, options):
    out, result, _ = made
    nodes = [group(24, usd=value if cell == "B7" else 1000, watts=50)]
    anew = plan(tmp_path, out.parent / "sacct.txt", node_groups=nodes, **OPTIONS, **options)
    assert (result["best"], anew["best"]) == ("burst", "move")

    def change(book):
        book["Inputs"][cell] = value

    book = recalculated(out / "capacity.xlsx", tmp_path, change)
    lines = {row[0]: row[1:] for row in book["Summary"].values}
    move = anew["choices"]["move"]
    assert lines["The cheapest choice"] == ("Move", "Move all jobs to EC2 in us-east-1")
    figures = lines["Its net present cost"][0], lines["Its payment upfront"][0]
    assert figures == pytest.approx((move["npv"], move["commitment"]["upfront"]), 0.01)
    assert "These figures are for your own inputs." in lines
    trade_offs = [row[5] for row in book["Frontier"].values if row[7] == "yes"]
    assert trade_offs == pytest.approx([choice["npv"] for choice in anew["frontier"]], 0.01)


@pytest.mark.parametrize(
    "asked",
    [
        {"cores": 16, "gib": 64},
        {"cores": 16, "gib": 12, "gpus": 1},
        {"cores": 960, "nodes": 24, "gib": 4608},
        {"cores": 256, "nodes": 2, "gib": 256},
    ],
    ids=["all-memory", "gpu-and-cores", "many-nodes", "wide-nodes"],
)
def test_every_job_fits_the_cluster_file_as_parallelcluster_schedules_it(tmp_path, asked):
    src = log(tmp_path, [job(day * DAY, 10 * HOUR, **asked) for day in range(3)])
    plan(tmp_path, src, node_groups=[group(1)], burst_after_seconds=0, search=False)
    config = yaml.safe_load((tmp_path / "out/parallelcluster.yaml").read_text())
    types = {each.name: each for each in load_catalog()[config["Region"]].types}
    ((resource,),) = (queue["ComputeResources"] for queue in config["Scheduling"]["SlurmQueues"])
    size, nodes = types[resource["InstanceType"]], asked.get("nodes", 1)
    cpus = size.cores if resource.get("DisableSimultaneousMultithreading") else size.vcpus
    assert resource["MaxCount"] >= nodes and cpus * nodes >= asked["cores"] and size.gpus >= asked.get("gpus", 0)
    assert 0.95 * size.memory_bytes * nodes >= asked["gib"] * 2**30
