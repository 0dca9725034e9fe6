import json
import zipfile

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.simulator_config import options_from_config

from tests.support.jobs import JOBS, cost, costed_runs, job_csv
from tests.support.log_writers import Job, swf
from tests.support.shared import DATA

C7A_CORE = 0.05132  # c7a.medium in us-east-1
CONFIG = """\
instance_mapping:
  region_name: eu-west-1
  instance_prefix_list: [m7a]
ComputeClusterModel:
  BootTime: 2:30
Jobs:
  QueueRegExps: ["-debug"]
"""


def types(folder):
    return [(run["instance_type"], run["instances"]) for run in costed_runs(folder)]


def test_matching(tmp_path):
    log = job_csv(
        tmp_path,
        {"num_cores": 4, "max_mem_gb": 8},
        {"num_cores": 2, "num_gpus": 1},
        {"num_cores": 1024, "num_hosts": 1},
        {"num_cores": 1024, "num_hosts": 2},
        {"num_cores": 8, "max_mem_gb": 0},
    )
    result = cost(tmp_path, log)
    plain, gpu, too_big, spread, no_memory = types(tmp_path)
    assert (plain, too_big, no_memory) == (("c7a.xlarge", 1), (None, None), ("c7a.2xlarge", 1))
    assert gpu[0].startswith("g") and spread[1] > 2
    assert (result["cost"]["unpriced_jobs"], result["cost"]["unpriced_core_seconds"]) == (1, 1024 * 7200)
    cost(tmp_path, log, architecture="arm64", os_memory_gib=1, default_memory_per_core_gib=7)
    assert [types(tmp_path)[index][0] for index in (0, 4)] == ["m7g.xlarge", "r7g.2xlarge"]


def test_a_job_with_no_node_count_may_be_spread(tmp_path):
    (tmp_path / "log").write_text("".join(swf([Job(1, 1_700_000_000, 0, 7200, 1024, 1024)])))
    assert cost(tmp_path, tmp_path / "log", instance_prefixes=["c7a"])["cost"]["total"] == pytest.approx(
        2 * 6 * 192 * C7A_CORE, rel=1e-3
    )


def test_levers(tmp_path):
    idle = {"num_cores": 8, "max_mem_gb": 16, "ru_utime": 3600}
    log = job_csv(tmp_path, idle, {"run_time": 1800, "start": 7200})
    options = {"instance_prefixes": ["c7a", "m7a"], "discount": 0.5, "spot_allowance": 0.25, "rules": "simulator"}
    result = cost(tmp_path, log, **options)
    totals, levers = result["cost"], {name: lever["total"] for name, lever in result["levers"].items()}
    assert totals["on_demand"] == pytest.approx(16 * C7A_CORE / 2, rel=1e-3)
    assert levers["all_on_demand"] == pytest.approx(16.5 * C7A_CORE / 2, rel=1e-3)
    # Its memory was not measured, so it keeps 16 GiB, which m7a.xlarge has.
    assert levers["right_sizing"] == pytest.approx(totals["spot"] + 2 * 0.23184 / 2)
    assert levers["graviton"] < totals["total"] < result["regions"]["eu-central-1"]["total"]
    assert (totals["prices_as_of"], totals["estimated"]) == ("2026-08", ["spot", "plan"])


def test_filters_and_the_config_that_options_win_over(tmp_path):
    (tmp_path / "config.yml").write_text(CONFIG)
    log = job_csv(tmp_path, {"queue": "debug", "user": "a"}, {"queue": "q", "user": "a"}, {"queue": "q", "user": "b"})
    result = cost(tmp_path, log, config=tmp_path / "config.yml", users=["a$"], region="us-west-2")
    assert (result["records"]["used"], result["records"]["skipped"]["filtered"]) == (1, 2)
    assert (result["cost"]["region"], types(tmp_path)) == ("us-west-2", [("m7a.medium", 1)])


@pytest.mark.parametrize(
    "saved",
    [CONFIG.replace("\n", "\r\n").encode("utf-8-sig"), CONFIG.encode("utf-16"), CONFIG.lower().encode()],
    ids=range(3),
)
def test_a_config_as_people_save_it(saved, tmp_path):
    (tmp_path / "config.yml").write_bytes(saved)
    expected = {"region": "eu-west-1", "instance_prefixes": ["m7a"], "boot_seconds": 150, "queues": ["-^debug"]}
    assert options_from_config(str(tmp_path / "config.yml")) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONFIG.replace("region_name", "region"), "the nearest is instance_mapping.region_name"),
        (CONFIG.replace("2:30", "soon"), "BootTime must be minutes and seconds"),
        (CONFIG.replace("  BootTime", "\tBootTime"), "line 5: not valid YAML"),
    ],
    ids=range(3),
)
def test_a_wrong_config(text, message, tmp_path):
    (tmp_path / "config.yml").write_text(text)
    with pytest.raises(InsightError, match=message):
        options_from_config(str(tmp_path / "config.yml"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"region": "mars-1"}, "no region 'mars-1'. Choose one of .*us-east-1"),
        ({"discount": 15}, "discount is 15, but it is a share. Write 15% or 0.15"),
        ({"start": "last week"}, "start: 'last week' is not a time"),
        ({"start": "2024-02-01", "end": "2024-01-01"}, "is not after start"),
        ({"timezone": "Berlin"}, "timezone 'Berlin' is not known"),
        ({"queues": ["("]}, "queues: '\\(' is not a regular expression"),
        ({"instance_prefixes": ["zz"]}, "No x86_64 instance type in us-east-1"),
        ({"prices": JOBS / "cost-cases/cases.json"}, "Give a catalog made by"),
    ],
    ids=range(8),
)
def test_a_wrong_option(options, message, tmp_path):
    with pytest.raises(InsightError, match=message):
        cost(tmp_path, job_csv(tmp_path, {}), **options)


def test_changed_is_truthful(tmp_path):
    log = job_csv(tmp_path, {}, {"start": 86400})
    extra = {"hourly_files": True, "job_csv": True}
    assert cost(tmp_path, log, check_mode=True, **extra)["changed"] and not (tmp_path / "out").exists()
    assert [cost(tmp_path, log, check_mode=check, **extra)["changed"] for check in (False, True)] == [True, False]
    assert cost(tmp_path, log, end="2024-01-02", **extra)["changed"]
    assert len(list((tmp_path / "out" / "hourly-files").iterdir())) == 1


def test_the_job_csv_reads_back_to_the_same_cost(tmp_path):
    first = cost(tmp_path, JOBS / "slurm-24.11/sacct.wide-P.txt", job_csv=True)
    assert cost(tmp_path / "again", tmp_path / "out/jobs.csv")["cost"] == first["cost"]


def test_pseudonyms_replace_names_in_every_output(tmp_path):
    names = {"user": "secret-user", "project": "secret-project", "name": "secret-job", "ru_utime": 1, "num_cores": 8}
    log = job_csv(tmp_path, names, names | {"run_time": "junk"})
    result = cost(tmp_path, log, pseudonymize=True, job_csv=True, hourly_files=True)
    with zipfile.ZipFile(tmp_path / "out/cost.xlsx") as book:
        texts = [book.read(name) for name in book.namelist()]
    texts += [path.read_bytes() for path in (tmp_path / "out").rglob("*.*")]
    assert not any(b"secret-" in text for text in [*texts, json.dumps([result, costed_runs(tmp_path)]).encode()])
    assert (result["breakdowns"]["user"][0]["name"], result["wasteful_job_names"][0]["name"]) == ("user-1", "job-1")


def test_warnings_about_committing(tmp_path):
    day = 86400
    busy = {"num_cores": 8, "run_time": 180 * day, "start": 20 * day}
    assert cost(tmp_path, job_csv(tmp_path, busy))["notices"] == []
    (thin,) = cost(tmp_path, job_csv(tmp_path, {}, busy))["notices"]
    (short,) = cost(tmp_path, job_csv(tmp_path, {"run_time": 30 * day}))["notices"]
    assert "leave out 2024-01-01 00:00 to 2024-01-21" in thin and "too short to commit on" in short


def test_nothing_left_to_cost_is_said_and_is_no_crash(tmp_path):
    result = cost(tmp_path, job_csv(tmp_path, {}), queues=["none"], model="packed", census=[DATA / "census/format-1"])
    assert result["cost"]["total"] == 0 and "No finished job is left" in result["notices"][1]


def test_utilization_counts_the_cpus_that_the_scheduler_counts(tmp_path):
    """Two nodes of 4 cores and 8 threads are in the scheduler, one of them down, and a third is not."""
    (tmp_path / "nodes").mkdir()
    for host, scheduler in (("node01", {"cores": 8}), ("node02", {}), ("node04", {"cores": 8})):
        record = json.loads((DATA / f"census/format-1/nodes/{host}.json").read_text())
        (tmp_path / f"nodes/{host}.json").write_text(json.dumps(record | {"scheduler": scheduler}))
    result = cost(tmp_path, job_csv(tmp_path, {"num_cores": 4}), census=[tmp_path], end="2024-01-01T04:00")
    assert result["census"]["utilization"] == pytest.approx(4 / 16 / 2)
    assert any("Utilization leaves out 1 node" in notice for notice in result["notices"])


def test_a_census_adds_utilization_and_a_like_for_like_fleet(tmp_path):
    result = cost(
        tmp_path, job_csv(tmp_path, {"num_cores": 4}), census=[DATA / "census/format-1"], end="2024-01-01T04:00"
    )
    census = result["census"]
    assert (census["cores"], census["scheduler_cpus"]) == (12, 32)
    assert census["utilization"] == pytest.approx(4 / 32 / 2)
    assert census["like_for_like"] == pytest.approx(4 * census["usd_per_hour"]) and census["usd_per_hour"] > 0
    assert "A like-for-like fleet" in (tmp_path / "out/report.html").read_text()
