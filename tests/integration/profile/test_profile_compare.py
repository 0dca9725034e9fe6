"""The action profile_compare, on a stored profile and a copy in which one task takes 5 s longer."""

import json
import shutil

import pytest

from tests.support.playbook import example_tasks, run_playbook, run_tasks
from tests.support.profiling import both_callbacks
from tests.support.shared import DATA

# pytest-ansible sets the finder up again for each task.
pytestmark = pytest.mark.filterwarnings("ignore:AnsibleCollectionFinder has already been configured")
BASELINE = DATA / "profile" / "format-1" / "profile.json"
JOURNAL = BASELINE.with_suffix(".jsonl")


@pytest.fixture
def paths(tmp_path):
    profile = json.loads(BASELINE.read_text().replace('"loop"', '"{{ 6 * 7 }}"'))
    profile["results"][0]["end"] += 5
    slower = tmp_path / "slower.json"
    slower.write_text(json.dumps(profile))
    return {"baseline": str(BASELINE), "current": str(slower)}


@pytest.fixture
def compare(localhost, paths):
    """Runs the action inside this process, which is quicker than a playbook."""

    def run(**options):
        action = getattr(localhost, "hpc.insight.profile_compare")
        return action(**paths | options)["localhost"]

    return run


def test_it_finds_what_got_slower(compare):
    result = compare()
    assert not result.is_failed and not result.is_changed
    [spike] = [change for change in result["regressions"] if change["task"]]
    assert (spike["task"], spike["figure"]) == ("spike", "seconds")
    assert spike["current"] - spike["baseline"] == pytest.approx(5)
    assert [task["task"] for task in result["added"]] == ["{{ 6 * 7 }}"]


def test_a_threshold_fails_the_task_only_for_its_own_quantity(compare):
    assert not compare(max_memory_increase_percent=1).is_failed
    result = compare(max_time_increase_percent=20)
    assert result.is_failed
    assert [change["task"] for change in result["exceeded"]] == ["spike", None]
    assert "spike (time from" in result["msg"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_time_increase_percent": 20, "current": str(JOURNAL)}, "the current run was cut short"),
        ({"current": "missing.json"}, "missing.json: No such file"),
        ({"noise_seconds": -1}, "noise_seconds is -1.0"),
    ],
)
def test_a_failure_names_its_cause(compare, options, message):
    result = compare(**options)
    assert result.is_failed
    assert message in result["msg"]


def test_in_check_mode_it_prints_its_tables_and_names_stay_text(tmp_path, paths):
    tasks = [
        {"hpc.insight.profile_compare": paths, "register": "comparison"},
        {"debug": {"msg": "first added: {{ comparison.added[0].task }}"}},
    ]
    output = run_tasks(tmp_path, tasks, "--check").stdout
    assert "Slower or bigger" in output
    assert "first added: {{ 6 * 7 }}" in output


def test_the_documented_example(tmp_path):
    for name in ("main", "branch"):
        shutil.copytree(BASELINE.parent, tmp_path / "profiles" / name)
    (tmp_path / "profiles/branch/profile.html").touch()
    output = run_tasks(tmp_path, example_tasks("profile_compare")).stdout
    page = tmp_path / "profiles/branch/profile.html"
    assert f"slower or bigger.\nNo threshold was passed.\nReport of the current run: {page}\nok:" in output


def test_a_profile_of_1_1_0_with_its_templates_filled_in_matches_todays(tmp_path, compare):
    release = DATA / "profile" / "release-1.1.0"
    run_playbook(tmp_path, release / "site.playbook", "-i", "a,", "-c", "local", env=both_callbacks(tmp_path))
    assert "staging" in (release / "profile.json").read_text()
    assert "staging" not in (tmp_path / "out" / "profile.json").read_text()
    result = compare(baseline=str(release), current=str(tmp_path / "out"))
    assert (result["added"], result["removed"]) == ([], [])
