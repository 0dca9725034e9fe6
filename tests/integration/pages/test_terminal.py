"""Each role's output ends with its answer and its report, below the banner of the task that made them."""

import re

import pytest

from tests.support.jobs import job_csv
from tests.support.pilot import SESSION
from tests.support.playbook import run_playbook
from tests.support.shared import DATA

VARIABLES = {
    "job_cost_src": "jobs.csv",
    "pilot_profile_src": str(SESSION),
    "daemon_top_samples": [f"{DATA}/daemons/slurm/22.05/sdiag.{number}.txt" for number in (1, 2)],
}
# The task that reports, and words of its answer.
ROLES = {
    "job_cost": ("Work out the cost", "a year"),
    "node_census": ("Report the census", "needs attention"),
    "pilot_profile": ("Profile the session", "The largest loss"),
    "daemon_top": ("Watch the daemons", "slurmctld on localhost"),
}


@pytest.mark.parametrize("shows_skipped", ["true", "false"])
def test_the_answer_and_the_report_come_last_below_their_own_banner(tmp_path, shows_skipped):
    job_csv(tmp_path, {}, {"max_mem_gb": 60_000})
    play = {"hosts": "localhost", "gather_facts": False, "vars": VARIABLES}
    plays = [play | {"roles": [f"hpc.insight.{role}"]} for role in ROLES]
    log = run_playbook(tmp_path, plays, env={"ANSIBLE_DISPLAY_SKIPPED_HOSTS": shows_skipped}).stdout
    outputs = re.split(r"(?m)^PLAY .*", log)[1:-1]
    for (role, (task, answer)), output in zip(ROLES.items(), outputs, strict=True):
        before, path, after = re.split(r"(?m)^Report: (.*)", output)
        assert (tmp_path / path).is_file()
        own_output = before.rpartition("TASK [")[2]
        assert own_output.startswith(f"hpc.insight.{role} : {task}]")
        assert re.search(answer, "\n".join(own_output.splitlines()[-3:])), own_output
        assert len(list(filter(None, after.splitlines()))) <= 7 and "WARNING" not in after, after
        if role == "job_cost":
            assert "[WARNING]: Not priced" in own_output
