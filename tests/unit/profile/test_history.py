"""history.html, on runs whose times are known by construction."""

import json
import random
import shutil

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.history import (
    RunSummary,
    steps_in,
    summary_record,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.output_dir import RunFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.settings import Settings
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.history import history_page
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.tables import task_table

from tests.support.browser import chromium
from tests.support.profiling import made_profile


def run_of(day, seconds, host="a", name="build", **figures):
    start = 86400 * day
    profile = made_profile(("fetch", host, start, start + 50), (name, host, start + 50, start + 50 + seconds, figures))
    profile.start = start
    return profile


def steps(*profiles):
    runs = {str(day): RunSummary(**summary_record(profile)) for day, profile in enumerate(profiles)}
    return [(step.name, step.run, step.before, step.after) for step in steps_in(runs)]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([5, 5, 5, 9, 9, 9, 9, 9], [("build", "3", 5, 9)]),
        ([5, 5, 5, 5, 9], [("build", "4", 5, 9)]),
        ([5, 5, 5, 9, 5, 5], []),
        ([9, 9, 5, 5], []),
        ([5, 9], []),
    ],
)
def test_the_run_at_which_a_task_became_slower(times, expected):
    assert steps(*(run_of(day, seconds) for day, seconds in enumerate(times))) == expected


def test_noise_failures_and_other_hosts_are_no_step():
    draw = random.Random(1)
    assert steps(*(run_of(day, draw.uniform(4, 7)) for day in range(60))) == []
    usual = [run_of(day, 5) for day in range(4)]
    assert steps(*usual, run_of(4, 30, status="failed")) == steps(*usual, run_of(4, 30, host="b")) == []


def test_a_run_in_check_mode_or_on_other_hosts_does_not_hide_a_step():
    trial = run_of(7, 1)
    trial.scope = "check"
    runs = [run_of(day, seconds) for day, seconds in enumerate([5, 5, 5, 9, 9])]
    assert steps(*runs, run_of(6, 1, host="b"), trial) == [("build", "3", 5, 9)]


def record(folder, profile, keep=0):
    settings = Settings(keep_runs=keep, summarise=summary_record, history_page=history_page)
    RunFolder(str(folder), profile, settings).finish(profile, pytest.fail)


def test_old_runs_are_pruned_and_nobodys_files_with_them(tmp_path):
    for day in range(4):
        record(tmp_path, run_of(day, 5))
    (tmp_path / "runs/19700101T000000Z/notes.txt").write_text("mine")
    record(tmp_path, run_of(4, 5), keep=2)
    left = {path.parent.name[6:8] + path.suffix for path in tmp_path.glob("runs/*/*")}
    assert left == {"01.txt", "04.json", "05.json"} and "2 runs" in (tmp_path / "history.html").read_text()


def test_an_earlier_releases_runs_count_and_their_names_stay_out(tmp_path):
    record(tmp_path, run_of(0, 5, name="hunter2"))
    (summary,) = tmp_path.glob("runs/*/summary.json")
    summary.unlink()
    broken = shutil.copytree(summary.parent, tmp_path / "runs/19700102T000000Z")
    (broken / "profile.json").write_text("{")
    record(tmp_path, run_of(2, 5))
    page = (tmp_path / "history.html").read_text()
    assert "2 runs" in page and "hunter2" not in page and f"left out: {broken.name}" in page
    assert json.loads(summary.read_text())["seconds"] == 55


def test_the_page_names_the_run_and_draws_each_one(tmp_path):
    for day, seconds in enumerate([5, 5, 5, 10, 10]):
        record(tmp_path, run_of(day, seconds, name="<b>build"))
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "history.html").as_uri())
        assert page.inner_text(".lead").startswith('The task "<b>build" became slower at the run of 1970-01-04')
        assert [bar.bounding_box()["height"] for bar in page.locator("a[title]").all()] == [100, 100, 100, 200, 200]


def test_a_failed_tasks_row_names_the_host_that_failed():
    profile = made_profile(("build", "slow", 0, 9), ("build", "broken", 0, 1, {"status": "failed"}))
    assert task_table(profile.results).rows[0].cells[2].text == "broken"
