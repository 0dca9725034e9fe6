"""The role with a store that is kept at a place, as a nightly job has it."""

import json
import os
import time

import pytest

from tests.support.jobs import read
from tests.support.log_writers import Job, gridengine
from tests.support.playbook import example_tasks, run_playbook, run_tasks
from tests.support.shared import ROOT

pytestmark = pytest.mark.end_to_end

DAY = 86400


def rotation(folder, number, days_ago):
    """A file of Grid Engine's accounting with one job, last written on that job's day."""
    moment = int(time.time()) - days_ago * DAY
    path = folder / f"accounting.{number}"
    path.write_text("".join(gridengine([Job(number, moment - 200, 5, 100, 2, 1024)])))
    os.utime(path, (moment, moment))
    return path


def test_the_export_resumes_from_the_end_of_the_store_and_corrections_reach_the_place(tmp_path):
    logs, place = tmp_path / "logs", tmp_path / "history"
    logs.mkdir()
    _, stored, *_ = [rotation(logs, number, days_ago) for number, days_ago in enumerate([60, 30, 20, 1], start=1)]
    read(tmp_path, stored, store=place)
    variables = {
        "job_cost_head_nodes": ["head"],
        "job_cost_scheduler": "gridengine",
        "job_cost_export_log_dir": str(logs),
        "job_cost_export_days": 7,
        "job_cost_keep_at": f"head:{place}",
    }
    run_playbook(tmp_path, ROOT / "playbooks/job_cost.yml", "-i", "head,", "-c", "local", "-e", json.dumps(variables))
    # The export names the cluster, which the stored run lacked.
    kept = read(tmp_path, store=place)
    assert (sorted(kept.column("id")), kept.column("cluster")) == (["2", "3", "4"], ["head"] * 3)
    assert [len(list((place / folder).iterdir())) for folder in ("runs", "superseded")] == [1, 1]

    log = run_tasks(tmp_path, [*example_tasks("job_store_info"), {"debug": {"var": "history"}}]).stdout
    assert '"runs": 3' in log and f'"last_end": {kept.usage["last_end"]}' in log
