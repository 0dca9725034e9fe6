"""Real schedulers run jobs of known size, which come back through job_export and the job_cost role."""

import json
import time

import pytest

from tests.support.awx import launch_of, templates
from tests.support.folders import open_to_others
from tests.support.jobs import costed_runs, iso, read, read_text
from tests.support.playbook import example_tasks, run_playbook
from tests.support.schedulers.head import TIMEZONE, write_inventory
from tests.support.schedulers.tasks import results_of
from tests.support.shared import ROOT

pytestmark = pytest.mark.end_to_end

EXPORT = "hpc.insight.job_export"
BURN = "perl -e '1 until (times)[0] >= 0.3'"


@pytest.fixture(scope="module")
def slurm_jobs(slurm):
    """Returns when the first was submitted."""
    began = int(time.time())
    steps = f"srun -N1 -n1 {BURN}; srun sleep 3; srun -N1 -n1 {BURN}"
    slurm.run(f'sbatch -J steps -N2 -n4 --mem=200M --wrap "{steps}"', "alice")
    slurm.run("sbatch -J gpus -c2 --gres=gpu:2 --mem=300M --wrap 'sleep 2'", "alice")
    slurm.run("sbatch -J array --array 1-3 --wrap 'sleep 2'", "bob")
    slurm.run("sbatch -J $'a|b\\n9|c' -p debug --wrap 'sleep 2; exit 3'", "bob")
    slurm.run("sbatch -J running --wrap 'sleep 3600'; sbatch -J waiting --begin=now+1day --wrap true", "bob")
    slurm.wait_for("[ $(sacct -aXn -S now-1hour -o state | grep -cE 'COMPLETED|FAILED') = 6 ]")
    slurm.wait_for("sacct -aXn --name running -o state | grep -q RUNNING")
    yield began
    slurm.run("scancel --user bob")


@pytest.fixture(scope="module")
def exports(slurm, slurm_jobs, tmp_path_factory):
    first_step = int(slurm.run("SLURM_TIME_FORMAT=%s sacct -aXn -S now-1hour --name steps -o start"))
    return results_of(
        tmp_path_factory.mktemp("exports"),
        slurm,
        EXPORT,
        whole={"dest": "whole"},
        windows={"dest": "windows", "start": str(slurm_jobs), "window_days": 2 / 86400},
        instant={"dest": "instant", "start": str(first_step + 2), "end": str(first_step + 3)},
        before={"dest": "before", "start": "2020-01-01", "end": "2020-01-08"},
        private={"dest": "private", "as_user": "alice"},
    )


def records(slurm, result):
    """The ended jobs and their steps."""
    header, *lines = slurm.run(f"zcat {result['files'][0]}").splitlines()
    names = header.split("|")
    rows = [dict(zip(names, line.split("|", len(names) - 1), strict=True)) for line in lines]
    return sorted((row for row in rows if row["End"].isdigit()), key=lambda row: row["JobID"])


def test_slurm_is_found_and_exported_with_the_hosts_zone(slurm, exports):
    assert (exports["whole"]["scheduler"], exports["whole"]["timezone"]) == ("slurm", TIMEZONE)
    names = [row["JobName"] for row in records(slurm, exports["whole"]) if "." not in row["JobID"]]
    assert sorted(names) == ["array", "array", "array", "a|b 9|c", "gpus", "steps"]


def test_windows_neither_repeat_a_job_nor_split_its_steps_and_cpu_time(slurm, exports):
    assert records(slurm, exports["windows"]) == records(slurm, exports["whole"])


def test_a_job_that_overlaps_the_period_comes_whole(slurm, exports):
    whole, instant = (records(slurm, exports[name]) for name in ("whole", "instant"))
    job = next(row["JobID"] for row in whole if row["JobName"] == "steps")
    with_steps = [row for row in whole if row["JobID"].split(".")[0] == job]
    assert len(with_steps) == 5 and all(row in instant for row in with_steps)


def test_a_period_without_jobs_gives_no_file(exports):
    assert (exports["before"]["files"], exports["before"]["changed"]) == ([], False)


def test_a_user_who_would_see_only_their_own_jobs_is_refused(exports):
    assert exports["private"]["failed"] and "PrivateData=jobs" in exports["private"]["msg"]


def test_the_export_has_what_every_column_of_a_run_needs(slurm, exports, tmp_path):
    history = read_text(tmp_path, slurm.run(f"zcat {exports['whole']['files'][0]}"))
    runs = {run["name"]: run for run in history.runs}
    assert (runs["gpus"]["gpu_model"], runs["gpus"]["qos"], runs["gpus"]["exit_code"]) == ("a100", "normal", 0)
    assert (runs["steps"]["node_list"], runs["a|b 9|c"]["exit_code"], history.warnings) == ("node[01-02]", 3, [])
    assert runs["gpus"]["billing"] == runs["gpus"]["cores"]


def test_the_job_completion_log_agrees_with_sacct(slurm, exports, tmp_path):
    def facts(history):
        columns = ["id", "submitted", "started", "ended", "nodes", "cores", "gpus", "node_list", "qos", "exit_code"]
        columns.append("requested_memory_bytes")
        runs = [run for run in history.runs if run["name"] in ("steps", "gpus", "array")]
        return sorted([run[column] for column in columns] for run in runs)

    exported = facts(read_text(tmp_path, slurm.run(f"zcat {exports['whole']['files'][0]}")))
    assert facts(read_text(tmp_path, slurm.run("cat /srv/slurm/jobcomp.log"), timezone=TIMEZONE)) == exported
    assert len(exported) == 5


def test_a_running_job_that_truncate_cut_in_two_is_one_unfinished_run(slurm, slurm_jobs, tmp_path):
    sacct = "SLURM_TIME_FORMAT=%s TZ=UTC sacct -aXP --name running -o JobID,Submit,Start,End,Elapsed,State,NCPUS"
    start = int(slurm.run(f"{sacct} -S now-1hour").splitlines()[1].split("|")[2])
    time.sleep(max(start + 4 - time.time(), 0))
    for name, since, until in (("first", start - 60, start + 1), ("second", start + 1, start + 3)):
        (tmp_path / name).write_text(slurm.run(f"{sacct} --truncate -S {iso(since)} -E {iso(until)}"))
    assert read(tmp_path, tmp_path / "first", tmp_path / "second").skipped == {"duplicate": 1, "unfinished": 1}


def through_the_role(folder, head, **variables):
    """The summary, and the runs by name."""
    variables |= {"job_cost_head_nodes": "head", "job_cost_dest": "out"}
    inventory = write_inventory(folder, head=head.host_vars())
    run_playbook(folder, ROOT / "playbooks/job_cost.yml", "-i", inventory, "-e", json.dumps(variables))
    assert "job-export" not in head.run("ls /tmp")
    assert list(folder.glob("hpc-insight-output/*/exports/head/*.gz")) and not open_to_others(
        folder / "hpc-insight-output"
    )
    return json.loads((folder / "out/summary.json").read_text()), {run["name"]: run for run in costed_runs(folder)}


def test_slurm_jobs_come_back_through_the_nightly_template(slurm, slurm_jobs, tmp_path):
    _, variables = launch_of(templates(awx_place="head:~/site")["nightly job cost"])
    summary, runs = through_the_role(tmp_path, slurm, **variables)
    sizes = {name: (run["nodes"], run["cores"], run["gpus"], run["state"]) for name, run in runs.items()}
    assert sizes == {
        "steps": (2, 4, 0, "COMPLETED"),
        "gpus": (1, 2, 2, "COMPLETED"),
        "array": (1, 1, 0, "COMPLETED"),
        "a|b 9|c": (1, 1, 0, "FAILED"),
    }
    assert runs["steps"]["requested_memory_bytes"] == 400 * 2**20 and runs["steps"]["cpu_seconds"] >= 0.6
    true_seconds = slurm.run("sacct -aXn -S now-1hour -E now -s CD,F -o cputimeraw").split()
    assert (summary["usage"]["jobs"], summary["usage"]["core_seconds"]) == (6, sum(map(int, true_seconds)))
    assert 0 <= summary["usage"]["first_start"] - slurm_jobs < 120 and summary["cost"]["unpriced_jobs"] == 0
    assert slurm.run("ls site/jobs site/reports/nightly/job_cost/*/*.html", "carol").count("store.json") == 1


def test_gridengine_jobs_come_back_through_the_role(gridengine, tmp_path):
    began = int(time.time())
    submit = "qsub -b y -o /dev/null -j y"
    gridengine.run(f"{submit} -N wide -pe mpi 2 -l h_vmem=200M sleep 2; {submit} -N array -t 1-2 sleep 1", "alice")
    gridengine.wait_for("[ $(qacct -o alice -j | grep -cE '^jobname +(wide|array)') = 3 ]")
    summary, runs = through_the_role(tmp_path, gridengine, job_cost_users=["alice"], job_cost_start=str(began))
    assert (summary["usage"]["jobs"], runs["wide"]["cores"], runs["array"]["cores"]) == (3, 2, 1)
    assert runs["wide"]["requested_memory_bytes"] == 400 * 2**20
    assert 0 <= summary["usage"]["first_start"] - began < 120
    held = "$5 ~ /^(wide|array)$/ {sum += $35 * ($11 - $10)} END {print sum}"
    true_seconds = int(gridengine.run(f"awk -F: '{held}' /var/lib/gridengine/default/common/accounting"))
    assert summary["usage"]["core_seconds"] == true_seconds >= 6


def test_the_role_says_when_a_period_has_no_jobs(slurm, tmp_path):
    arguments = ["-i", write_inventory(tmp_path, head=slurm.host_vars())]
    arguments += ["-e", "job_cost_head_nodes=head job_cost_start=2020-01-01 job_cost_end=2020-01-08"]
    log = run_playbook(tmp_path, ROOT / "playbooks/job_cost.yml", *arguments, succeeds=False).stdout
    assert "head had no jobs in that period" in log


def test_the_documented_example(slurm, slurm_jobs, tmp_path):
    tasks = example_tasks("job_export")
    del tasks[0][EXPORT]["end"]
    tasks[0][EXPORT]["window_days"] = 100_000
    play = {"hosts": "head", "gather_facts": False, "tasks": tasks}
    run_playbook(tmp_path, [play], "-i", write_inventory(tmp_path, head=slurm.host_vars()))
    assert len(list((tmp_path / "exports/head").glob("*.gz"))) == 1


@pytest.mark.slow
def test_live_htcondor(htcondor, tmp_path):
    job = "executable=/bin/sleep\narguments=2\nrequest_cpus=2\nrequest_memory=100\nrequest_disk=1000\n"
    htcondor.run("condor_submit", "alice", stdin=f"{job}environment=TOKEN=hunter2\nbatch_name=exported\nqueue 2\n")
    htcondor.wait_for("[ $(condor_history -af JobBatchName | grep -c exported) = 2 ]")
    results = results_of(
        tmp_path,
        htcondor,
        EXPORT,
        since={"dest": "since", "start": "2020-01-01"},
        before={"dest": "x", "end": "2020-01-01"},
    )
    text = htcondor.run(f"zcat {results['since']['files'][0]}")
    assert text.count('JobBatchName = "exported"') == 2 and "hunter2" not in text
    assert "reaches back only" in str(results["since"]["warnings"])
    assert results["before"]["files"] == []
