import json
import shutil

from tests.support.playbook import example_tasks, run_tasks
from tests.support.shared import DATA

BASELINE = DATA / "profile" / "format-1" / "profile.json"


def test_it_shows_what_got_slower_and_is_a_gate(tmp_path):
    profile = json.loads(BASELINE.read_text().replace('"loop"', '"{{ 6 * 7 }}"'))
    profile["results"][0]["end"] += 5
    (tmp_path / "slower.json").write_text(json.dumps(profile))
    cases = {
        "shown": {},
        "passes": {"max_memory_increase_percent": 1},
        "fails": {"max_time_increase_percent": 20},
        "cut": {"max_time_increase_percent": 20, "current": str(BASELINE.with_suffix(".jsonl"))},
        "missing": {"current": "missing.json"},
        "negative": {"noise_seconds": -1},
    }
    paths = {"baseline": str(BASELINE), "current": "slower.json"}
    tasks = [
        {"hpc.insight.profile_compare": paths | options, "register": name, "ignore_errors": True}
        for name, options in cases.items()
    ]
    everything = "{{ dict(" + ", ".join(f"{name}={name}" for name in cases) + ") | to_json }}"
    output = run_tasks(tmp_path, [*tasks, {"debug": {"msg": f"RESULTS {everything}"}}], "--check").stdout
    line = next(line for line in output.splitlines() if "RESULTS" in line)
    results = json.loads(json.loads(line.partition(": ")[2]).removeprefix("RESULTS"))

    assert [name for name, result in results.items() if not result["failed"]] == ["shown", "passes"]
    assert not results["shown"]["changed"]
    [spike] = [change for change in results["shown"]["regressions"] if change["task"]]
    assert (spike["task"], spike["figure"], round(spike["current"] - spike["baseline"], 3)) == ("spike", "seconds", 5)
    assert [task["task"] for task in results["shown"]["added"]] == ["{{ 6 * 7 }}"]
    assert spike in results["fails"]["exceeded"]
    assert "spike (time from" in results["fails"]["msg"]
    assert "the current run was cut short" in results["cut"]["msg"]
    assert "missing.json: No such file" in results["missing"]["msg"]
    assert "noise_seconds is -1.0" in results["negative"]["msg"]
    assert "Slower or bigger" in output
    assert "Traceback" not in output


def test_the_documented_example(tmp_path):
    for name in ("main", "branch"):
        shutil.copytree(BASELINE.parent, tmp_path / "profiles" / name)
    assert "ok=1" in run_tasks(tmp_path, example_tasks("profile_compare")).stdout
