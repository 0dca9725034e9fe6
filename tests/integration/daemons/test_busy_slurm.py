"""A real slurmctld with stuck jobs and drained nodes, and then under real load."""

import json
import subprocess
import time

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.slurm import from_text
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.watch import Watch

from tests.support.schedulers.tasks import results_of

pytestmark = pytest.mark.end_to_end

SUBMIT = """
submit() { sbatch --parsable --output /dev/null "$@" --wrap 'sleep 600'; }
failed=$(sbatch --parsable --output /dev/null --wrap false)
submit --dependency afterok:$failed
too_long=$(submit --partition debug --time 60 --array 1-3)
submit --dependency afterok:$too_long
for job in running waiting; do submit --nodelist node02 --cpus-per-task 6 --time 30; done
"""


def test_pending_jobs_and_drained_nodes_and_that_the_cures_work(own_slurm, tmp_path):
    own_slurm.run("scontrol update partition=debug maxtime=10")
    own_slurm.run(SUBMIT, "alice")
    own_slurm.wait_for("squeue -h -o %r | grep -q Never && squeue -h -o %r | grep -q PartitionTimeLimit")
    own_slurm.wait_for("squeue -h -t running -w node02 | grep -q .")
    own_slurm.run("scontrol update nodename=node02 state=drain reason=fan")
    results = results_of(tmp_path, own_slurm, "hpc.insight.daemon_top", top={"interval": 1})
    pending = results["top"]["daemons"][0]["pending"]

    assert (pending["jobs"], pending["reasons"][0]["cores"], pending["reasons"][0]["core_seconds"]) == (6, 6, 6 * 1800)
    stuck = {job["reason"]: (job["user"], job["jobs"]) for job in pending["never_start"]}
    assert stuck == {
        "DependencyNeverSatisfied": ("alice", 1),
        "PartitionTimeLimit": ("alice", 3),
        "Dependency": ("alice", 1),
    }
    nodes = {node["name"]: (node["reason"], node["lost_cores"]) for node in pending["drained_nodes"]}
    assert nodes == {"node02": ("fan", 2), "node03": ("bad DIMM | {{ 6 * 7 }}", 4)}
    assert all(0 <= node["age_seconds"] < 300 for node in pending["drained_nodes"])
    assert (pending["cores"], results["top"]["summary"][0]["lost_cores"]) == (16, 6)
    assert "REQUEST_NODE_INFO" not in json.dumps(results["top"]["daemons"][0]["rounds"])  # sinfo came after the round.

    [array] = [job["id"] for job in pending["never_start"] if job["reason"] == "PartitionTimeLimit"]
    own_slurm.run(f"scontrol update job={array} timelimit=10")
    own_slurm.wait_for(f"[ $(squeue -h -t running -j {array} | wc -l) = 3 ]")


def test_a_slow_job_submit_script_is_felt(own_slurm):
    script = 'function slurm_job_submit() os.execute("sleep 1.2") return 0 end function slurm_job_modify() return 0 end'
    own_slurm.run("cat >/etc/slurm/job_submit.lua", stdin=script)
    own_slurm.run("echo JobSubmitPlugins=lua >>/etc/slurm/slurm.conf; scontrol reconfigure")
    watch = Watch("head", None, None)
    watch.add_sample(from_text(own_slurm.run("sdiag")))
    own_slurm.run("sbatch --hold --wrap true; sleep 2", "bob")
    watch.add_sample(from_text(own_slurm.run("sdiag")))
    summary = watch.summary
    assert (summary["level"], summary["top_user"]) == ("busy", "bob") and summary["rpc_load"] < 0.7
    assert "each REQUEST_SUBMIT_BATCH_JOB took 1." in summary["verdict"]


@pytest.mark.slow
def test_a_flood_of_squeue_is_named_after_it_has_ended(own_slurm):
    own_slurm.run("seq 1500 | xargs -P 4 -I @ sbatch --hold --wrap true >/dev/null; touch /tmp/flood", "bob")
    flood = "for loop in $(seq 48); do while [ -e /tmp/flood ]; do squeue >/dev/null; done & done; wait"
    watch = Watch("head", None, None)

    def sample_after(seconds):
        time.sleep(seconds)
        watch.add_sample(from_text(own_slurm.run("sdiag")))

    with subprocess.Popen(own_slurm.command(flood, "bob")):
        try:
            for _ in range(4):
                sample_after(3)
        finally:
            own_slurm.run("rm /tmp/flood")
    sample_after(0)
    sample_after(3)

    summary = watch.summary
    assert (summary["level"], summary["top_probe"], summary["top_user"]) == ("busy", "REQUEST_JOB_INFO", "bob")
    assert summary["rounds_by_level"]["busy"] >= 3 and summary["top_probe_share"] > 0.5 > summary["rpc_load"]
    assert "of 5 rounds" in summary["verdict"] and summary["verdict"].endswith("The last round was calm.")
