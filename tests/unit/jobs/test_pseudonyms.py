"""Markers are planted in a synthetic log and in the options, and searched for in all that the three reports write."""

import csv
import json
import random
import re
import shutil
import zipfile
from datetime import UTC, datetime

import duckdb
import pytest

from tests.support.capacity import plan
from tests.support.jobs import cost, costed_runs
from tests.support.shared import DATA
from tests.support.usage import HOUR, MARCH, by_name, sacct, usage

MARKER = "zqx"
FIRST_ID = 73_519_000
# The first job, which a reader remembers. It is the most wasteful, and its user's jobs are otherwise the smallest.
START, WAIT, SECONDS = MARCH + 1_447, 4_271, 41_957
KNOWN = {"user": "zqx-user0", "start": (START - MARCH) / HOUR, "waited": WAIT / HOUR, "hours": SECONDS / HOUR}
LAST_START = MARCH + 12 * 24 * HOUR + 1_753


def jobs():
    chance = random.Random(1)
    made = [KNOWN | {"cores": 3, "gib": 8, "busy_cores": 0.1, "peak_gib": 0.5, "limit": 96}]
    # It has peers, since a table's row for the only job of some size would be that job's figures.
    made += [made[0] | {"start": 2, "waited": waited, "hours": 11} for waited in (2, 3)]
    for _ in range(600):
        user, node = chance.randrange(4), chance.randrange(6)
        job = {"user": f"zqx-user{user}", "cores": 1 + 4 * user, "hours": chance.uniform(1, 3), "busy_cores": 0.5}
        job |= {"start": chance.uniform(1, 240), "waited": chance.random(), "on": f"zqxnode{node}"}
        job |= {"queue": f"zqx-queue{user % 3}", "project": f"zqx-project{user % 2}", "qos": f"zqx-qos{user}"}
        made.append(job | {"state": "FAILED" if node == 5 else chance.choice(["COMPLETED", "CANCELLED by 7351911"])})
    made.append({"start": (LAST_START - MARCH) / HOUR, "gpus": 1, "state": "FAILED", "on": "zqxnode5"})
    made.append({"cores": "zqx-junk", "start": 5})
    names = {"user": "zqx-user1", "project": "zqx-project0", "queue": "zqx-queue0", "qos": "zqx-qos0", "on": "zqxnode0"}
    return [names | {"id": f"{FIRST_ID + n}_4", "name": f"zqx-name{n % 7}"} | job for n, job in enumerate(made)]


def reports(folder, site, pseudonymize):
    """Returns each report's result, by its name."""
    src = {"path": site / "zqx-log.txt", "cluster": "zqx-cluster"}
    common = {"pseudonymize": pseudonymize, "users": ["zqx-user.*", "zqx-nobody"], "census": [site / "zqx-census"]}
    workloads = [{"queues": ["zqx-queue1"], "speedup": 2}]
    groups = [
        {"name": "zqx-lab", "nodes": 4, "cores": 16, "gpus": 1, "queues": ["zqx-queue[01]"], "usd": 9000},
        {"name": "zqx-idle", "nodes": 1, "cores": 16, "queues": ["zqx-unused"], "usd": 9000},
    ]
    charging = {"rates": {"core_hour": 0.1}, "departments": [site / "zqx.csv"], "mail": {"domain": "zqx.example"}}
    cluster = {"node_groups": groups, "slurm_conf": site / "zqx.conf", "search": False, "burst_after_seconds": 600}
    return {
        "cost": cost(folder / "cost", src, job_csv=True, hourly_files=True, workloads=workloads, **common),
        "usage": usage(folder / "usage", src, **charging, **common),
        "plan": plan(folder / "plan", src, workloads=workloads, **cluster, **common),
    }


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zqx")
    sacct(folder, *jobs(), name="zqx-log.txt")
    (folder / "zqx.csv").write_text("project,department\nzqx-project0,zqx-chemistry\n")
    (folder / "zqx.conf").write_text("NodeName=zqxnode[0-5] CPUs=16\nPartitionName=zqx-queue0 Nodes=ALL\n")
    shutil.copytree(DATA / "census/format-1", folder / "zqx-census")
    node = min(path for path in (folder / "zqx-census").rglob("*.json"))
    facts = json.loads(node.read_text())
    node.with_name("zqxnode5.json").write_text(json.dumps(facts | {"host": "zqxnode5"}))
    finding = {"hosts": ["zqxnode5"], "severity": "warning", "message": "/home/zqx-user0 is full"}
    (folder / "zqx-census/census.json").write_text(json.dumps({"findings": [finding]}))
    return folder, reports(folder / "real", folder, False), reports(folder / "hidden", folder, True)


def texts_in(folder):
    """Returns the name and the content of every file, by its path."""
    texts = {}
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        if path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                text = b"".join(map(book.read, book.namelist())).decode(errors="replace")
        elif path.suffix == ".parquet":
            text = str(duckdb.execute("from read_parquet(?)", [str(path)]).fetchall())
        else:
            text = path.read_text().rpartition("</head>")[2].replace("=\n", "")
        name = str(path.relative_to(folder))
        texts[name] = f"{name} {text}"
    return texts


def spellings(instant):
    moment = datetime.fromtimestamp(instant, UTC)
    return [str(instant), f"{moment:%Y-%m-%dT%H:%M}", f"{moment:%Y-%m-%d %H:%M}"]


TIMES = [START, START - WAIT, START + SECONDS, LAST_START + HOUR]
TRACES = {
    "names": MARKER,
    "ids": r"(?<![\d.])73519\d\d",
    "times": "|".join(spelling for instant in TIMES for spelling in spellings(instant)),
    "lengths": rf"(?<![\d.])({SECONDS}|{WAIT}|11:39:17|699\.28)(?!\d)|699\.2833|11h 39m",
}


@pytest.mark.parametrize("trace", TRACES)
def test_no_trace_of_a_person_or_a_job_is_left(made, trace):
    folder, _, results = made
    hidden = texts_in(folder / "hidden")
    hidden["results"] = json.dumps([result | {"files": None} for result in results.values()])
    assert {name: found[0] for name, text in hidden.items() if (found := re.search(TRACES[trace], text))} == {}
    assert any(re.search(TRACES[trace], text) for text in texts_in(folder / "real").values())


def test_no_single_job_stands_beside_a_pseudonym(made):
    folder, _, _ = made
    texts = texts_in(folder / "hidden")
    job_files = [name for name in texts if re.search(r"/(jobs\.|hourly-files/)", name)]
    assert len(job_files) > 100
    assert [name for name in job_files if re.search(r"(user|project|job|queue|qos|cluster)-\d", texts[name])] == []
    assert not any("Script " in text for text in texts.values())
    assert any("Script " in text for text in texts_in(folder / "real").values())


def test_numbers_follow_the_core_time_and_not_the_first_job(made):
    _, real, hidden = made
    core_seconds = by_name(real["usage"]["breakdowns"]["user"], "core_seconds")
    in_order = [core_seconds[f"zqx-user{number}"] for number in (3, 2, 1, 0)]
    for report in ("cost", "usage"):
        numbered = by_name(hidden[report]["breakdowns"]["user"], "core_seconds")
        assert [numbered[f"user-{number}"] for number in (1, 2, 3, 4)] == in_order


def test_ties_are_not_numbered_by_the_alphabet(tmp_path):
    log = sacct(tmp_path, *({"user": f"u{number:02}", "gib": number} for number in range(1, 13)))
    rows = usage(tmp_path, log, pseudonymize=True, rates={"gib_hour": 1})["charges"]["user"]
    numbers = [int(row["name"].removeprefix("user-")) for row in sorted(rows, key=lambda row: row["usd"])]
    assert numbers != sorted(numbers) == list(range(1, 13))
    assert not usage(tmp_path, log, pseudonymize=True, rates={"gib_hour": 1})["changed"]


def test_every_total_is_the_same(made):
    folder, real, hidden = made
    for report, keys in {
        "cost": ("cost", "recommendation", "levers", "census"),
        "usage": ("records", "nodes_tested"),
        "plan": ("replay", "fitted", "quotas"),
    }.items():
        for key in keys:
            assert hidden[report][key] == real[report][key], (report, key)
    assert hidden["plan"]["as_given"]["npv"] == real["plan"]["as_given"]["npv"]
    assert hidden["usage"]["charges"]["total"] == real["usage"]["charges"]["total"]
    for results in (lambda result: result["cost"]["breakdowns"], lambda result: result["usage"]["waits"]):
        assert [row | {"name": ""} for row in results(hidden)["queue"]] == [
            row | {"name": ""} for row in results(real)["queue"]
        ]
    runs = costed_runs(folder / "hidden" / "cost")
    assert sum(run["cost"] or 0 for run in runs) == pytest.approx(real["cost"]["cost"]["total"])
    core_seconds = sum(run["cores"] * run["run_seconds"] for run in runs)
    assert core_seconds == pytest.approx(real["cost"]["usage"]["core_seconds"], rel=0.005)


def test_what_is_hidden_keeps_its_meaning(made, tmp_path):
    folder, real, hidden = made
    [suspect] = hidden["usage"]["suspect_nodes"]
    assert (suspect["name"], suspect["failed"]) == ("node-1", real["usage"]["suspect_nodes"][0]["failed"])
    assert "zqx-user0" in real["usage"]["suspect_nodes"][0]["findings"][0]
    groups = [(group["name"], group["queues"]) for group in hidden["plan"]["node_groups"]]
    assert groups == [("group-1", ["queue-1$", "queue-3$"]), ("group-2", ["other-queues$"])]
    job_csv = folder / "hidden/cost/out/jobs.csv"
    assert len({row["job_id"] for row in csv.DictReader(job_csv.read_text().splitlines())}) == 604
    assert cost(tmp_path, job_csv)["records"]["used"] == 604


def test_a_notice_quotes_no_job_id(tmp_path):
    log = sacct(tmp_path, {"id": FIRST_ID, "peak_gib": 10**7})
    assert str(FIRST_ID) in " ".join(usage(tmp_path, log)["notices"])
    notices = " ".join(usage(tmp_path / "hidden", log, pseudonymize=True)["notices"])
    assert "peak memory" in notices
    assert str(FIRST_ID) not in notices
