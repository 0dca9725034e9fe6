"""job_cost through ansible-playbook."""

import json
import shutil

import pytest

from tests.support.jobs import job_csv, make_sacct
from tests.support.playbook import example_tasks, run_playbook, run_tasks
from tests.support.shared import DATA, ROOT

pytestmark = pytest.mark.end_to_end


def test_each_mistake_gets_a_message_and_no_traceback(tmp_path):
    job_csv(tmp_path, {})
    mistakes = {
        "absent.txt: no such file or folder": {"src": ["absent.txt"]},
        "regoin is not an option. Did you mean region?": {"src": ["jobs.csv"], "regoin": "x"},
        "value of model must be one of": {"src": ["jobs.csv"], "model": "cheap"},
        "mars-1": {"src": ["jobs.csv"], "region": "mars-1"},
        "There is nothing to read": {},
        "jobs.csv/out": {"src": ["jobs.csv"], "dest": "jobs.csv/out"},
    }
    tasks = [{"hpc.insight.job_cost": options, "ignore_errors": True} for options in mistakes.values()]
    log = run_tasks(tmp_path, tasks, "-v").stdout
    failures = [line for line in log.splitlines() if line.startswith("fatal:")]
    assert all(message in failure for message, failure in zip(mistakes, failures, strict=True))
    assert "Traceback" not in log and "Unexpected" not in log


def test_the_playbook_needs_only_src_and_names_stay_text(tmp_path):
    job_csv(tmp_path, {"queue": "{{ 6 * 7 }}", "project": "{{ lookup('pipe', 'touch ran') }}"})
    play = {"hosts": "localhost", "gather_facts": False, "roles": ["hpc.insight.job_cost"]}
    play["tasks"] = [{"debug": {"var": "job_cost_result.breakdowns"}}]
    log = run_playbook(tmp_path, [play], "-e", "job_cost_src=jobs.csv", "--check").stdout
    assert '"{{ 6 * 7 }}"' in log and "changed=1" in log
    assert not (tmp_path / "ran").exists() and not (tmp_path / "hpc-insight-output").exists()
    variables = json.dumps({"job_cost_src": ["jobs.csv"], "job_cost_dest": "out"})
    run_playbook(tmp_path, ROOT / "playbooks/job_cost.yml", "-e", variables)
    assert json.loads((tmp_path / "out/summary.json").read_text())["usage"]["core_seconds"] == 7200


def test_the_documented_examples_and_a_census(tmp_path):
    make_sacct(tmp_path / "sacct.txt", 300)
    shutil.copytree(DATA / "census/format-1", tmp_path / "census")
    with_census = {"hpc.insight.job_cost": {"store": "history", "census": ["census"], "dest": "fleet"}}
    log = run_tasks(tmp_path, [*example_tasks("job_cost"), with_census]).stdout
    march, fleet = (json.loads((tmp_path / name / "summary.json").read_text()) for name in ("march", "fleet"))
    assert 0 < march["usage"]["jobs"] < fleet["usage"]["jobs"] == 300 and march["cost"]["model"] == "packed"
    census, hours = fleet["census"], fleet["cost"]["period_hours"]
    assert census["like_for_like"] == pytest.approx(census["usd_per_hour"] * hours, abs=0.01)
    scheduled_cpus = 4 * 8  # The scheduler counts threads, and the node that is down too.
    assert census["utilization"] == pytest.approx(fleet["usage"]["core_seconds"] / 3600 / hours / scheduled_cpus, 0.01)
    assert "A like-for-like fleet" in log
