"""Every figure that two reports show is equal in both."""

import random

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.jobs import report
from tests.support.shared import DATA
from tests.support.smtp import smtp_server
from tests.support.usage import HOUR, by_name, sacct, usage

STATES = ["COMPLETED"] * 4 + ["FAILED", "OUT_OF_MEMORY", "NODE_FAIL", "TIMEOUT", "CANCELLED"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """From the middle of February to that of April, with jobs across both ends of March."""
    chance = random.Random(3)
    jobs = [{"start": start, "hours": 30, "state": "FAILED", "waited": 50} for start in (-20, -0.5, 743.5, 730)]
    for _ in range(300):
        names = {"user": chance.choice("abc"), "project": chance.choice("xy"), "state": chance.choice(STATES)}
        times = {"start": chance.uniform(-300, 1100), "hours": chance.uniform(0.1, 20), "waited": chance.uniform(1, 9)}
        use = {"cores": 2, "gib": 4, "busy_cores": chance.random(), "peak_gib": chance.uniform(1, 4)}
        jobs.append(names | times | use | {"held": chance.random(), "on": f"node0{chance.randrange(1, 4)}"})
    return sacct(tmp_path_factory.mktemp("log"), *jobs)


def shared(one, other):
    keys = one.keys() & other.keys()
    return [{key: pytest.approx(one[key], abs=1e-5) for key in keys}, {key: other[key] for key in keys}]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"month": "2026-03", "timezone": "Europe/Berlin", "census": [DATA / "census/format-1"]},
        {"users": ["a"], "timezone": "Asia/Tokyo", "census": [DATA / "census/format-1"], "cluster_cores": 40},
    ],
    ids=["whole", "month", "filtered"],
)
def test_the_reports_agree(log, options, tmp_path):
    site = report("site_report", tmp_path, log, search=False, **options)
    used, cost, plan = site["job_usage"], site["job_cost"], site["capacity_plan"]
    assert used["records"] == cost["records"] == plan["records"]
    expected, found = shared(used["usage"], cost["usage"])
    assert found == expected and {"jobs", "failed_runs", "failed_share", "cpu_efficiency"} <= found.keys()
    for level in ("month", "user", "project"):
        rows = by_name(cost["breakdowns"][level])
        assert rows.keys() == by_name(used["breakdowns"][level]).keys()
        for name, row in by_name(used["breakdowns"][level]).items():
            expected, found = shared(row, rows[name])
            assert found == expected and {"runs", "failed_runs", "core_seconds", "wait_seconds"} <= found.keys()
    waits, logged, percentiles = used["waits"], plan["logged"]["wait_seconds"], cost["usage"]["wait_percentiles"]
    assert waits["median_seconds"] == logged["median"] == percentiles["p50"]
    assert waits["p95_seconds"] == logged["p95"] == percentiles["p95"]
    assert logged["mean"] == pytest.approx(cost["usage"]["wait_seconds_from_eligible"] / cost["usage"]["runs"])
    assert (waits["runs"], waits["wait_seconds"]) == (cost["usage"]["runs"], cost["usage"]["wait_seconds"])
    fitted_cores = sum(group["nodes"] * group["cores"] for group in plan["fit"]["node_groups"])
    assert waits["cores"] == plan["cluster_cores"] == fitted_cores
    assert (cost["census"] or waits)["utilization"] == waits["utilization"]
    alone = report("job_cost", tmp_path / "alone", log, **options)
    assert {**alone, "files": []} == {**cost, "files": []}


def test_a_job_across_the_end_of_a_month_counts_once_and_its_time_is_split(tmp_path):
    log = sacct(tmp_path, {"start": -2, "hours": 5, "state": "FAILED", "waited": 1}, {"start": 9, "state": "NODE_FAIL"})
    for name in ("job_usage", "job_cost"):
        months = [report(name, tmp_path / name, log, month=month)["usage"] for month in ("2026-02", "2026-03")]
        keys = ("jobs", "failed_runs", "lost_runs", "failed_share", "wait_seconds", "core_seconds")
        assert [[month[key] for key in keys] for month in months] == [
            [1, 1, 0, 1, HOUR, 2 * HOUR],
            [1, 0, 1, 0, 0, 4 * HOUR],
        ]


@pytest.mark.parametrize(
    ("options", "cores", "notice"),
    [
        ({}, 10, None),
        ({"cluster_cores": 64}, 64, None),
        ({"cluster_cores": 8}, 10, "Jobs held 10 cores at once, which is more than the 8 in cluster_cores"),
        ({"node_groups": [{"nodes": 6, "cores": 2}]}, 12, None),
        ({"node_groups": [{"nodes": 60, "cores": 2}]}, 10, None),
        ({"slurm_conf": "slurm.conf", "node_groups": [{"nodes": 6, "cores": 2}]}, 48, None),
    ],
    ids=str,
)
def test_the_size_of_the_cluster(options, cores, notice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slurm.conf").write_text("NodeName=n[1-3] CPUs=16\n")
    moment = {"start": 5, "hours": 0.1, "cores": 2}  # It is too short to count as the peak.
    result = usage(tmp_path, sacct(tmp_path, *[{"hours": 100, "cores": 2}] * 5, moment), **options)
    assert (result["waits"]["cores"], result["waits"]["utilization"]) == (cores, round(1000.2 / 100 / cores, 6))
    assert [text.partition(", so")[0] for text in result["notices"]] == ([notice] if notice else [])


def test_a_month_that_one_job_touches_replaces_no_report_and_mails_nobody(tmp_path):
    november = -120 * 24
    log = sacct(tmp_path, {"start": november - 1 / 60, "user": "zed"}, {"start": november + 99})
    usage(tmp_path, log, month="2025-11", recover_usd=20000)
    with pytest.raises(InsightError, match="next to none, so the report that is here stays"):
        usage(tmp_path, log, month="2025-10", recover_usd=20000)
    with smtp_server() as inbox, pytest.raises(InsightError, match="barely reach into October 2025"):
        usage(tmp_path / "other", log, month="2025-10", recover_usd=20000, mail=inbox.options)
