"""Charges: what is charged, in which month, and that every level adds up to the cent."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.charges.rounding import apportion
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shared import public_data
from tests.support.usage import HOUR, by_name, sacct, usage


def cents(rows):
    return sum(round(100 * row["usd"]) for row in rows)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(0, 1e9), min_size=1, max_size=30), st.sampled_from([-1, 1]))
def test_parts_add_up_and_none_is_off_by_more_than_a_cent(exact, direction):
    total = direction * int(direction * sum(exact) // 1)
    parts = apportion(total, exact)
    assert sum(parts) == total and all(abs(part - share) <= 1 for part, share in zip(parts, exact, strict=True))


def test_every_level_recovers_the_cost_to_the_cent(tmp_path):
    chance = random.Random(1)
    jobs = []
    for _ in range(600):
        names = {"user": f"u{chance.randrange(25)}", "project": chance.choice(["", *"abcdefg"])}
        times = {"start": chance.randrange(2000), "hours": chance.randrange(1, 200_000) / HOUR}
        jobs.append(names | times | {"cores": chance.randrange(1, 9), "gpus": chance.randrange(2)})
    (tmp_path / "d.csv").write_text("project,department\na,X\nb,X\nc,Y\nd,Y\ne,Z\n")
    options = {"departments": [tmp_path / "d.csv"], "rates": {"core_hour": 1, "gpu_hour": 10}}
    result = usage(tmp_path, sacct(tmp_path, *jobs), recover_usd=1000.01, **options)
    charges = result["charges"]
    assert charges["total"] == 1000.01
    assert [cents(charges[level]) for level in ("department", "project", "user", "month")] == [100_001] * 4

    projects, departments = by_name(charges["project"]), by_name(charges["department"])
    for department, members in {"X": "ab", "Y": "cd", "Z": "e", "(unmapped)": ["f", "g", None]}.items():
        assert cents(map(projects.get, members)) == cents([departments[department]])
    rate = 1000.01 / sum(job["hours"] * (job["cores"] + 10 * job["gpus"]) for job in jobs)
    assert charges["rates"] == pytest.approx({"core_hour": rate, "gpu_hour": 10 * rate, "gib_hour": 0})
    for name, row in projects.items():
        own = [job["hours"] * (job["cores"] + 10 * job["gpus"]) for job in jobs if job["project"] == (name or "")]
        assert row["usd"] == pytest.approx(rate * sum(own), abs=0.01 * len(charges["month"]))
    [notice] = [notice for notice in result["notices"] if "(unmapped)" in notice]
    assert "3 projects" in notice and "(not given)" in notice


def test_months_begin_at_local_midnight_and_do_not_depend_on_each_other(tmp_path):
    # In Berlin, March begins an hour before MARCH, and is an hour short.
    log = sacct(tmp_path, {"start": -11, "hours": 10 + 743 + 5, "cores": 3}, {"start": 5, "user": "bob"})
    options = {"rates": {"core_hour": 0.0137}, "timezone": "Europe/Berlin"}
    whole = usage(tmp_path, log, **options)
    months = by_name(whole["breakdowns"]["month"])
    assert {name: (row["core_seconds"] / HOUR, row["jobs"], row["usd"]) for name, row in months.items()} == {
        "2026-02": (30, 1, 0.41),
        "2026-03": (2230, 1, 30.55),
        "2026-04": (15, 0, 0.21),
    }
    march = usage(tmp_path, log, month="2026-03", **options)
    assert (march["charges"]["total"], march["period"]["name"]) == (30.55, "2026-03")
    assert whole["period"]["name"] == "2026-02-28_2026-04-01"


def test_last_month_and_a_period_without_jobs(tmp_path):
    result = usage(tmp_path, sacct(tmp_path, {"start": -50_000}), month="last", rates={"core_hour": 1})
    assert result["period"]["name"] == f"{datetime.now(UTC).replace(day=1) - timedelta(days=1):%Y-%m}"
    assert result["charges"]["total"] == 0 and "No job ran in the period" in result["notices"][0]


def test_notices_say_what_the_charges_may_lack(tmp_path):
    log = sacct(tmp_path, {"start": 100, "gpus": 1}, {"start": 101, "gib": 0}, {"state": "RUNNING"})
    notices = " ".join(usage(tmp_path, log, month="2026-03", rates={"gib_hour": 1})["notices"])
    for phrase in ("begin only at 2026-03-05 04:00", "end at 2026-03-05 06:00", "1 job had not finished"):
        assert phrase in notices
    assert "some jobs may be missing" in (tmp_path / "out/statements/user/ann.html").read_text()
    assert "The GPUs of 1 run are free" in notices and "no memory request for 1 run" in notices


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rates": {"core_hour": -1}}, "rates.core_hour is -1"),
        ({"recover_usd": "nan"}, "recover_usd is 'nan'"),
        ({"recover_usd": 5, "rates": {"gpu_hour": 1}}, "cannot be recovered"),
        ({"month": "March"}, "not a month"),
        ({"month": "2026-03", "end": "2026-04-01"}, "either the month"),
    ],
)
def test_mistakes(tmp_path, options, message):
    with pytest.raises(InsightError, match=message):
        usage(tmp_path, sacct(tmp_path, {}), **options)


def test_the_totals_are_those_that_open_xdmod_published(tmp_path):
    name = "slurm/xdmod-pozidriv.log.gz"
    published = json.loads(public_data("logs/truth.json").read_text())["files"][name]["published_by_xdmod"]
    result = usage(tmp_path, public_data(f"logs/{name}"), rates={"core_hour": 1})
    assert result["usage"]["jobs"] == published["job_count"] and result["suspect_nodes"] == []
    for rows in result["breakdowns"].values():
        for key, total in (("core", "cpu"), ("wait", "waitduration"), ("gpu", "gpu")):
            assert round(sum(row[f"{key}_seconds"] for row in rows) / HOUR, 4) == published[f"total_{total}_hours"]
    assert result["waits"]["wait_seconds"] == result["usage"]["wait_seconds"]
    january = published["cpu_hours_by_utc_day"]["2017-01-01"]
    expected = {"2016-12": round(published["total_cpu_hours"] - january, 2), "2017-01": round(january, 2)}
    assert by_name(result["charges"]["month"], "usd") == expected
    day = usage(tmp_path, public_data(f"logs/{name}"), start="2016-12-30", end="2016-12-31")
    assert round(day["usage"]["core_seconds"] / HOUR, 4) == published["cpu_hours_by_utc_day"]["2016-12-30"]
