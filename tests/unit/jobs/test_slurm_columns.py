"""What follows from each choice of sacct's columns, and from the job completion log. The records are synthetic."""

import csv
import json
from datetime import UTC, datetime

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.jobs import JOBS, iso, read, read_text
from tests.support.sacct_rows import GIB, RAN, START, jobs, pairs, sacct
from tests.support.shared import public_data


def test_gpus_and_their_model_come_from_any_column_that_has_them(tmp_path):
    cases = [
        ({"AllocTRES": "cpu=4,gres/gpu:a100=2,gres/gpu=2", "ReqTRES": "gres/gpu=1"}, 2, "a100"),
        ({"AllocTRES": "gres/gpu:a100=2,gres/gpu:v100=1"}, 3, "a100,v100"),
        ({"AllocTRES": "cpu=4,gres/gpumem=0,gres/gpuutil=0"}, 0, None),
        ({"ReqTRES": "cpu=4,gres/gpu=4"}, 4, None),
        ({"AllocTRES": "cpu=4", "AllocGRES": "gpu:8", "ReqGRES": "gpu:k80:4", "NNodes": 2}, 8, "k80"),
        ({"AllocGRES": "7696487:2"}, 2, None),
        ({"AllocGRES": "mic:3,gpu:2080ti:2(IDX:0-1),gpu_mem:9"}, 2, "2080ti"),
        ({"ReqGRES": "gpu"}, 1, None),
        ({"ReqGRES": "gpu:p100"}, 1, "p100"),
        ({"ReqGRES": "gpu:0,craynetwork:1"}, 0, None),
        ({"ReqGRES": "PER_NODE:gpu:2", "NNodes": 2}, 4, None),
        ({"ReqGRES": "PER_JOB:gpu:2", "NNodes": 2}, 2, None),
        ({"ReqGRES": "gpu:1", "NNodes": 4}, 4, None),
    ]
    history = jobs(tmp_path, *({"NNodes": 1} | row for row, _, _ in cases))
    assert pairs(history, "gpus", "gpu_model") == [(gpus, model) for _, gpus, model in cases]
    assert history.warnings == []


def test_a_gres_request_on_several_nodes_is_in_doubt(tmp_path):
    history = jobs(tmp_path, {"ReqGRES": "gpu:4", "NNodes": 2, "ReqMem": "1G"})
    (warning,) = history.warnings
    assert history.column("gpus") == [4] and "line 2 (1 record): ReqGRES does not say" in warning


def test_gpu_use_is_the_tasks_total_over_the_gpus_weighted_by_each_steps_time(tmp_path):
    def job(job_id, tres="gres/gpu=4", **row):
        return {"JobID": job_id, **RAN, "NNodes": 1, "AllocTRES": tres, **row}

    def step(step_id, percent, column="TRESUsageInTot", **row):
        return job(step_id, **{column: f"cpu=00:00:01,gres/gpumem=1G,gres/gpuutil={percent},mem=1G"}, **row)

    first_hour = {"End": iso(START + 3600)}
    rows = [job(1), step("1.batch", 0), step("1.0", 200), step("1.0", 200)]
    rows += [job(2), step("2.0", 400, **first_hour), step("2.1", 200, Start=iso(START + 3600))]
    rows += [job(3), step("3.batch", 0)]
    rows += [job(4), job("4.batch", TRESUsageInTot="mem=1G")]
    rows += [job(5), step("5.0", 50, "TRESUsageInAve", NTasks=2)]
    rows += [job(6), step("6.batch", 0, "TRESUsageInAve"), step("6.0", 50, "TRESUsageInAve")]  # Of how many tasks?
    rows += [job(7), step("7.0", 900)]  # Tasks that share a GPU peak at different times.
    rows += [job(8, "gres/gpu:1g.10gb=1"), step("8.batch", 0)]
    rows += [job(9, "cpu=4"), step("9.batch", 0)]
    rows += [step(10, 100)]
    use = read_text(tmp_path, sacct(*rows)).column("gpu_utilization")
    assert use == [0.5, 0.75, 0, None, 0.25, None, 1, None, None, 0.25]


def test_nodes_qos_and_exit_code(tmp_path):
    codes = ("0:0", "3:0", "0:9", "")
    hosts = {"QOS": "long", "NodeList": "a,n[01-04,07]"}
    history = jobs(tmp_path, *({"ExitCode": code, "NCPUS": 6, **hosts} for code in codes))
    assert history.column("exit_code") == [0, 3, 137, None]
    assert set(pairs(history, "qos", "node_list", "nodes")) == {("long", "a,n[01-04,07]", 6)}


@pytest.mark.parametrize("version", ["22.05", "24.11"])
def test_json_and_text_agree_on_nodes_qos_and_exit_code(version, tmp_path):
    def facts(name):
        runs = read(tmp_path, JOBS / f"slurm-{version}" / name).runs
        return {run["id"]: (run["node_list"], run["qos"], run["exit_code"]) for run in runs}

    from_text, from_json = facts("sacct.all-P.txt"), facts("sacct.json")
    assert from_text["5"][1:] == ("normal", 3)
    if version == "22.05":  # Its JSON gives 0 for every job, also for one that failed.
        assert from_json["5"][2] is None
        from_text = {job_id: fact for job_id, fact in from_text.items() if from_json[job_id][2] is not None}
    assert len(from_text) > 5 and from_text.items() <= from_json.items()


def test_json_gives_gpu_model_use_and_signal(tmp_path):
    document = json.loads((JOBS / "slurm-24.11/sacct.json").read_text())
    job = document["jobs"][0]
    job["tres"]["allocated"].append({"type": "gres", "name": "gpu:h100", "count": 2})
    job["exit_code"]["signal"]["id"] = {"set": True, "infinite": False, "number": 9}
    job["steps"][0]["time"]["elapsed"] = job["time"]["elapsed"]
    for name, count in (("gpuutil", 150), ("gpumem", GIB)):
        job["steps"][0]["tres"]["requested"]["total"].append({"type": "gres", "name": name, "count": count})
    history = read_text(tmp_path, json.dumps(document))
    assert pairs(history, "gpus", "gpu_model", "gpu_utilization", "exit_code")[0] == (2, "h100", 0.75, 137)


def test_json_with_every_number_as_a_float_gives_the_same_runs(tmp_path):
    path = JOBS / "slurm-24.11/sacct.json"
    floats = json.dumps(json.loads(path.read_text(), parse_int=float))
    assert read_text(tmp_path, floats).runs == read(tmp_path, path).runs


def test_memory_and_cpu_time_from_other_columns(tmp_path):
    history = jobs(tmp_path, {"ReqTRES": "cpu=4,mem=256G", "UserCPU": "01:50:00", "SystemCPU": "10:00.000"})
    assert pairs(history, "requested_memory_bytes", "cpu_seconds") == [(256 * GIB, 7200)]
    assert history.warnings == []


def test_an_export_without_gpus_or_memory_says_so(tmp_path):
    no_gpus, no_memory = jobs(tmp_path, {}).warnings
    assert "no GPU column" in no_gpus and "no column of requested memory" in no_memory


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        ({"End": iso(START + 9000), "Elapsed": "02:00:00", "Suspended": "00:30:00", "NCPUS": 4}, None),
        ({"Start": iso(START), "End": iso(START + 9000), "Suspended": "00:30:00", "NCPUS": 4}, None),
        ({"Start": iso(START), "End": iso(START + 9000), "CPUTime": "08:00:00", "NCPUS": 4}, None),
        ({"Start": iso(START), "End": iso(START + 9000), "CPUTimeRAW": 28800}, None),
        ({"Start": iso(START), "ElapsedRaw": 7200, "CPUTimeRAW": 28800, "ReqCPUS": 2}, None),
        ({"Eligible": iso(START - 60), "Reserved": "00:01:00", "Elapsed": "02:00:00", "AllocCPUS": 4}, None),
        ({"Submit": iso(START), "Elapsed": "02:00:00", "NCPUS": 4}, "placed at the time of its submission"),
        ({"Start": iso(START), "Elapsed": "02:00:00", "ReqCPUS": 4}, "cores are those requested"),
    ],
)
def test_start_run_time_and_cores_follow_from_other_columns(row, warning, tmp_path):
    history = read_text(tmp_path, sacct({"JobID": 1, "ReqMem": "1G", "AllocGRES": ""} | row))
    assert pairs(history, "started", "run_seconds", "cores") == [(START, 7200, 4)]
    assert [warning in text for text in history.warnings] == ([True] if warning else [])


def test_a_guessed_start_gives_no_wait_and_keeps_the_steps(tmp_path):
    job = {"JobID": 1, "Submit": iso(START), "Elapsed": "02:00:00", "NCPUS": 4, "State": "COMPLETED"}
    step = job | {"JobID": "1.batch", "Submit": iso(START + 86400), "MaxRSS": "2G"}
    waited = job | {"JobID": 2, "Elapsed": "00:00:00", "State": "CANCELLED by 7"}
    history = read_text(tmp_path, sacct(job, step, waited))
    assert pairs(history, "submitted", "peak_memory_bytes") == [(None, 2 * GIB)]
    assert history.skipped == {"step": 1, "never_started": 1}


def test_without_ids_steps_are_told_by_their_empty_user(tmp_path):
    history = read_text(tmp_path, sacct({"User": "a"} | RAN, RAN | {"NTasks": 1, "MaxRSS": "2G"}, {"User": "a"} | RAN))
    assert (history.usage["jobs"], history.column("peak_memory_bytes")) == (2, [2 * GIB, None])
    assert "no JobID column" in history.warnings[0]


@pytest.mark.parametrize(
    ("header", "fault"),
    [("State|Start|End|NCPUS", "no JobID"), ("JobID|Start|NCPUS", "no Elapsed"), ("JobID|Start|End", "no NCPUS")],
)
def test_a_header_that_holds_too_little_is_refused(header, fault, tmp_path):
    with pytest.raises(InsightError, match=f"line 1: the header has {fault}"):
        read_text(tmp_path, header + "\n")


def test_a_running_job_is_unfinished_also_if_truncate_gave_it_an_end(tmp_path):
    running = {"State": "RUNNING", "Elapsed": "02:00:00"}
    history = jobs(tmp_path, running, running | {"End": "Unknown"}, running | {"End": iso(START + 86400)})
    assert (history.column("id"), history.skipped) == ([], {"unfinished": 3})


def jobcomp(job_id, state="COMPLETED", name="a", nodes="n[1-2]", tail=""):
    return (
        f"JobId={job_id} UserId=ann(7) GroupId=domain users(7) Name={name} JobState={state} Partition=p TimeLimit=240 "
        f"StartTime={iso(START)} EndTime={iso(START + 7200)} NodeList={nodes} NodeCnt=2 ProcCnt=8 {tail}\n"
    )


NEW_TAIL = (
    "WorkDir=/my ProcCnt=1 ReservationName= Tres=cpu=8,mem=32G,node=2,gres/gpu=2,gres/gpu:a100=2 Account=x QOS=high "
    f"WcKey= Cluster=c SubmitTime={iso(START - 60)} EligibleTime=unknown DerivedExitCode=0:0 ExitCode=0:9 "
)


def test_the_job_completion_log(tmp_path):
    text = jobcomp(1, name="my JobState=job", tail=NEW_TAIL)
    text += jobcomp(2, "PENDING", tail=NEW_TAIL + "ArrayJobId=1 ArrayTaskId=5")
    text += jobcomp(3, "CANCELLED", nodes="(null)", tail=NEW_TAIL)
    history = read_text(tmp_path, text + jobcomp(4, tail=NEW_TAIL)[:-130], timezone="Europe/Berlin")
    assert pairs(history, "id", "name", "state") == [("1", "my JobState=job", "COMPLETED"), ("1_5", "a", "REQUEUED")]
    expected = {"started": START - 3600, "submitted": START - 3660, "run_seconds": 7200, "requested_seconds": 14400}
    expected |= {"cores": 8, "gpus": 2, "gpu_model": "a100", "requested_memory_bytes": 32 * GIB, "exit_code": 137}
    expected |= {"user": "ann", "project": "x", "cluster": "c", "qos": "high", "node_list": "n[1-2]"}
    assert expected.items() <= history.runs[0].items()
    assert history.skipped == {"never_started": 1, "malformed": 1} and "cut off" in history.warnings[0]


def test_older_job_completion_logs_say_what_they_lack(tmp_path):
    with_gres = read_text(tmp_path, jobcomp(1, tail="WorkDir=/w ReservationName= Gres=gpu:k80:2 Account=x"))
    assert pairs(with_gres, "gpus", "gpu_model") == [(4, "k80")]
    assert "no memory" in with_gres.warnings[0] and "no GPUs" not in with_gres.warnings[0]
    oldest = read_text(tmp_path, jobcomp(1, tail="WorkDir=/w"))
    assert oldest.usage["core_seconds"] == 57600 and "no GPUs" in oldest.warnings[0]


def epoch(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def test_a_real_clusters_two_logs_give_the_same_runs(tmp_path):
    columns = ("id", "submitted", "started", "ended", "cores", "gpus", "node_list", "qos", "state")
    exported = read(tmp_path, public_data("replay/micro-cluster.sacct.txt"))
    logged = read(tmp_path, public_data("replay/micro-cluster.jobcomp.log"))
    assert sorted(pairs(exported, *columns)) == sorted(pairs(logged, *columns))
    assert (len(logged.runs), sum(logged.column("gpus"))) == (500, 22 + 31 * 2)
    assert logged.usage["first_start"] == epoch("2021-02-11T22:36:19")


def test_a_real_export_that_pandas_saved(tmp_path):
    path = public_data("replay/csd3-july-2023-sample.csv")
    with path.open() as file:
        ran = [row for row in csv.DictReader(file) if row["NodeList"] != "None assigned" and row["End"] != "Unknown"]
    history = read(tmp_path, path)
    assert history.usage["core_seconds"] == sum(int(row["CPUTimeRAW"]) for row in ran)
    assert history.column("started") == [epoch(row["Start"]) for row in ran]
