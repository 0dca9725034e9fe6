"""HTCondor, Accelerator, and what holds for every scheduler's log. The records are synthetic."""

import pytest

from tests.support.jobs import read_text
from tests.support.log_writers import WRITERS, Job, accelerator, htcondor

JOBS = [Job(number, 1_700_000_000, 60, 36_000, 4, 1024) for number in (1, 2, 3)]
FORMS = ("gridengine", "gridengine_json", "qacct", "pbs", "qstat_json", "lsf", "htcondor", "accelerator", "swf")
BANNER = "=" * 40 + "\nWelcome; maintenance is on 03/04/2025.\n\nLast login: Mon Mar  3 08:00:00 2025 from a\n" * 6


def ads(*additions):
    text = ""
    for ad, addition in zip(htcondor(JOBS), additions, strict=False):
        text += ad.replace("***", addition.replace("; ", "\n") + "\n***")
    return text


def test_htcondor_leaves_out_suspension(tmp_path):
    history = read_text(tmp_path, ads("CumulativeSuspensionTime = 28800", "CumulativeSuspensionTime = 99999"))
    assert history.column("run_seconds") == [7200, 36_000]
    assert "CumulativeSuspensionTime is longer" in history.warnings[0]


def test_htcondor_gpus(tmp_path):
    history = read_text(
        tmp_path,
        ads(
            'RequestGPUs = 2; GPUsAverageUsage = 1.5; MachineAttrGPUs_DeviceName0 = "NVIDIA A100"',
            'RequestGPUs = Wanted + 1; AssignedGPUs = "GPU-1a,GPU-2b,GPU-3c"',
            "RequestGPUs = Wanted + 1",
        ),
    )
    found = [(run["gpus"], run["gpu_model"], run["gpu_utilization"]) for run in history.runs]
    assert found == [(2, "NVIDIA A100", 0.75), (3, None, None), (0, None, None)]
    assert "RequestGPUs is an expression" in history.warnings[0]


def test_htcondor_hosts_and_exit_codes(tmp_path):
    history = read_text(
        tmp_path,
        ads(
            'LastRemoteHost = "slot1@2@a.example.org"; ExitCode = 3',
            'AllRemoteHosts = "slot1@b,slot2@b,slot1@a"; ExitBySignal = true; ExitSignal = 9',
            "JobStatus = 3",
        ),
    )
    found = [(run["node_list"], run["exit_code"]) for run in history.runs]
    assert found == [("a.example.org", 3), ("a,b", 137), (None, None)]


def test_condor_history_cut_before_the_cores_is_malformed(tmp_path):
    text = "".join(htcondor(JOBS)).replace("*** ProcId = 0", "")
    assert read_text(tmp_path, text.rpartition("RequestCpus")[0]).skipped == {"malformed": 1}


def test_accelerator_leaves_out_suspension(tmp_path):
    (line,) = accelerator(JOBS[:1])
    (run,) = read_text(tmp_path, line.replace("0 1 2 1500 0", "3 1 2 1500 28800")).runs
    assert (run["run_seconds"], run["exit_code"]) == (7200, 3)


@pytest.mark.parametrize("form", FORMS)
def test_a_banner_above_the_log_is_no_record(form, tmp_path):
    history = read_text(tmp_path, BANNER + "".join(WRITERS[form](JOBS)))
    assert (history.usage["core_seconds"], history.skipped, history.warnings) == (3 * 4 * 36_000, {}, [])


@pytest.mark.parametrize("form", [form for form in FORMS if form != "qstat_json"])
def test_a_log_that_is_cut_in_its_last_field_gives_a_warning(form, tmp_path):
    warnings = read_text(tmp_path, "".join(WRITERS[form](JOBS))[:-2]).warnings
    assert "the last line has no line end" in warnings[0]


@pytest.mark.parametrize(("form", "size"), [("gridengine", "=1024M"), ("pbs", "=4096mb"), ("lsf", "=4096")])
def test_a_memory_request_in_an_unknown_unit_gives_a_warning(form, size, tmp_path):
    text = "".join(WRITERS[form](JOBS)).replace(size, "=4zz").replace(":mem=4194304kb", "")
    history = read_text(tmp_path, text)
    assert history.column("requested_memory_bytes") == [None] * 3
    assert "a unit that is not known" in history.warnings[0]


def test_htcondor_json_that_another_program_saved(tmp_path):
    text = "".join(WRITERS["htcondor_json"](JOBS[:1]))
    expected = read_text(tmp_path, text).runs
    text = text.replace('"JobStatus": 4', '"JobStatus": 4.0').replace("1700000060", "1700000060000")
    assert expected and read_text(tmp_path, text).runs == expected


@pytest.mark.parametrize(
    ("form", "old", "new", "project"),
    [
        ("pbs", "group=g", "group=chem", "chem"),
        ("pbs", "group=g", 'group=chem account="" project=_pbs_project_default', "chem"),
        ("pbs", "group=g", "group=chem project=grant", "grant"),
        ("qstat_json", '"job_state"', '"egroup": "chem", "project": "_pbs_project_default", "job_state"', "chem"),
        ("gridengine", ":g:", ":chem:", "chem"),
        ("gridengine", ":sge:", ":grant:", "grant"),
        ("gridengine", ":NONE:dept:", ":grant:dept:", "grant"),
        ("gridengine_json", '"owner"', '"group": "chem", "account": "sge", "owner"', "chem"),
        ("qacct", "owner ", "group        chem\nproject      NONE\naccount      sge\nowner ", "chem"),
        ("htcondor", "Owner", 'AccountingGroup = "group_chem.lab.u1"\nOwner', "group_chem.lab"),
        ("htcondor", "Owner", 'AcctGroup = "<none>"\nAccountingGroup = "u1"\nOwner', None),
        ("lsf", '"" "" "" "" 0\n', '"" "" "" "" 0 "" 0 "" -1 "/science/chem/u1"\n', "chem"),
        ("lsf", '"" "" "" "" 0\n', '"" "" "" "" 0 "" 0 "" -1 "/u1"\n', None),
        ("lsf", '"default"', '"grant"', "grant"),
    ],
)
def test_a_job_with_no_project_belongs_to_its_group(form, old, new, project, tmp_path):
    text = "".join(WRITERS[form](JOBS[:1]))
    assert old in text
    assert read_text(tmp_path, text.replace(old, new)).column("project") == [project]
