"""PBS and Torque: requests, empty R records and qstat's JSON. The records are synthetic."""

import json

import pytest

from tests.support.jobs import read, read_text

GIB = 2**30
START = 1741000000  # 2025-03-03 11:06:40 UTC


def ended(*messages):
    lines = []
    for number, message in enumerate(messages):
        lines.append(f"03/03/2025 13:06:40;E;{number}.srv;user=u start={START} end={START + 7200} {message}\n")
    return "".join(lines).replace("R.", "Resource_List.")


def test_memory_wherever_it_was_asked_for(tmp_path):
    cases = {
        "exec_host=a/0-3 R.vmem=200gb": 200,
        "exec_host=a/0-3 R.pvmem=2gb": 8,
        "exec_host=a/0-3 R.pvmem=2gb R.vmem=6gb": 6,
        "exec_host=a/0-3 R.pmem=1gb R.vmem=200gb": 4,
        "exec_host=a/0-3 R.mem=0kb R.vmem=3GB": 3,
        "R.select=2:ncpus=4:mem=3gb+mem=1gb": 7,
        "R.select=2:ncpus=4:vmem=5gb": 10,
    }
    assert read_text(tmp_path, ended(*cases)).column("requested_memory_bytes") == [gib * GIB for gib in cases.values()]


def test_cores_nodes_and_gpus_wherever_they_stand(tmp_path):
    cases = {
        "exec_host=b/0-3+a/0 exec_gpus=b-gpu/1+b-gpu/0+a-gpu/0": (5, 2, "a,b", 3, None),
        "exec_host=a/0 exec_gpus=a-gpu/0-3": (1, 1, "a", 4, None),
        "exec_host=a/0-1 exec_gpus=a-gpu/0+a-gpu/0": (2, 1, "a", 1, None),
        "R.nodes=2:ppn=8:gpus=2:shared+n7": (17, 3, None, 4, None),
        "R.select=2:ncpus=4:ngpus=1:gpu_model=a100+mem=1gb": (9, 3, None, 2, "a100"),
        "exec_host=a/0 R.gpu=2 R.gpu_type=v100": (1, 1, "a", 2, "v100"),
        "exec_host=a/0 R.nodect=1:ppn=24:gpu=4:gpu": (1, 1, "a", 4, None),
        "exec_host=a/0 R.ngpus=0 R.gpu_type=v100": (1, 1, "a", 0, None),
        "R.procs=12 R.ncpus=1": (12, None, None, 0, None),
    }
    columns = ("cores", "nodes", "node_list", "gpus", "gpu_model")
    assert [tuple(map(run.get, columns)) for run in read_text(tmp_path, ended(*cases)).runs] == list(cases.values())


def test_exit_code_and_qos(tmp_path):
    history = read_text(tmp_path, ended(*(f'R.ncpus=1 R.qos="a b" Exit_status={code}' for code in (0, 3, 271, -29))))
    assert history.column("exit_code") == [0, 3, 143, None]
    assert history.column("qos") == ["a b"] * 4


def test_a_walltime_that_is_cut_off_is_not_taken_for_a_short_run(tmp_path):
    use = "R.ncpus=1 resources_used.cput=00:00:01 resources_used.walltime="
    history = read_text(tmp_path, ended(f"{use}02:0", f"{use}02"))
    assert history.column("run_seconds") == [7200, 7200]
    assert "the walltime used is cut off" in history.warnings[0]


def started(stamp, start, host):
    return f"{stamp};S;71.srv;user=u queue=q ctime={START} start={start} exec_host={host}/0-7\n"


@pytest.mark.parametrize("order", [1, -1])
def test_an_empty_r_record_ends_the_run_of_the_latest_s_record_in_any_file(order, tmp_path):
    days = {
        "20250303": started("03/03/2025 23:00:00", START, "a"),
        "20250304": "03/04/2025 01:00:00;R;71.srv;\n" + started("03/04/2025 02:00:00", START + 10800, "b"),
        "20250305": "03/05/2025 02:00:00;R;71.srv;\n" + started("03/05/2025 03:00:00", START + 100800, "c"),
    }
    for name, text in days.items():
        (tmp_path / name).write_text(text)
    history = read(tmp_path, *[tmp_path / name for name in days][::order])
    found = sorted((run["node_list"], run["started"], run["run_seconds"], run["state"]) for run in history.runs)
    assert found == [("a", START, 7200, "REQUEUED"), ("b", START + 10800, 86400, "REQUEUED")]
    assert (history.skipped, history.warnings) == ({"other_event": 3}, [])


def test_a_requeued_run_across_a_change_of_the_clock(tmp_path):
    text = started("03/30/2025 01:00:00", START, "a") + "03/30/2025 04:00:00;R;71.srv;\n"
    assert read_text(tmp_path, text, timezone="europe/berlin").column("run_seconds") == [7200]


def test_an_r_record_without_its_start_gives_a_warning(tmp_path):
    (warning,) = read_text(tmp_path, ended("R.ncpus=1") + "03/04/2025 01:00:00;R;71.srv;\n").warnings
    assert "line 2: the time of 1 requeued run is left out" in warning


def qstat(**changes_by_id):
    job = {
        "Job_Name": "j",
        "Job_Owner": "ua@login",
        "job_state": "F",
        "ctime": "Mon Mar  3 11:06:40 2025",
        "stime": "Mon Mar  3 12:06:40 2025",
        "obittime": "Mon Mar  3 22:06:40 2025",
        "exec_host": "n1/0*4",
        "Resource_List": {"ncpus": 4, "ngpus": 2, "mem": "8gb"},
        "Variable_List": {"PS1": "PROMPT"},
        "resources_used": {"walltime": "02:00:00", "cput": "04:00:00"},
        "Exit_status": 1,
    }
    jobs = {f"{job_id}.srv": job | changes for job_id, changes in changes_by_id.items()}
    text = json.dumps({"timestamp": START, "pbs_version": "22.05.11", "Jobs": jobs}, indent=4, separators=(",", ":"))
    return text.replace("PROMPT", r'\u@\h "}"') + "\n"  # qstat does not escape it.


def test_qstat_gives_finished_jobs(tmp_path):
    changes = {"1": {}, "2": {"obittime": None}, "3": {"job_state": "R"}, "4": {"stime": None}, "5": {"job_state": "M"}}
    history = read_text(tmp_path, "Last login: today\n" + qstat(**changes), timezone="Europe/Berlin")
    columns = ("user", "cluster", "submitted", "started", "run_seconds", "cores", "gpus", "requested_memory_bytes")
    expected = ("ua", "srv", START - 3600, START, 7200, 4, 2, 8 * GIB)
    assert [tuple(map(run.get, columns)) for run in history.runs] == [expected] * 2
    assert history.column("ended") == [START + 36000, START + 7200]
    assert (history.skipped, history.warnings) == ({"unfinished": 1, "never_started": 1, "other_event": 1}, [])


def test_qstat_says_what_it_does_not_show(tmp_path):
    history = read_text(tmp_path, qstat(**{"1[]": {}, "2[]": {}, "2[1]": {"job_state": "X", "run_count": 2}}))
    assert history.column("id") == ["2[1]"]
    assert "the tasks of 1 job array are not listed" in history.warnings[0]
    assert "only its last run" in history.warnings[1]


def test_qstat_never_drops_a_zone(tmp_path):
    times = {"1": {"stime": "Mon Mar  3 12:06:40 UTC 2025"}, "2": {"obittime": "Mon Mar  3 22:06:40 XYZ 2025"}}
    history = read_text(tmp_path, qstat(**times), timezone="Europe/Berlin")
    assert (history.column("started"), history.skipped) == ([START + 3600], {"malformed": 1})
