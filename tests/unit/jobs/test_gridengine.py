"""Grid Engine's requests, and the text of qacct. The records are synthetic, but for one live capture."""

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.jobs import read, read_text
from tests.support.shared import DATA

GIB = 2**30
UNIVA_BLOCK = """==============================================================
qname        all.q
hostname     n1
owner        ua
jobname      j
jobnumber    7
taskid       undefined
pe_taskid    NONE
submit_cmd   qsub -l h_rt=20:0:0 -l m_mem_free=2G,gpu=1 -pe smp 4 job.sh
qsub_time    03/04/2025 07:00:00.535
start_time   03/04/2025 08:00:00.439
end_time     03/04/2025 18:00:00.705
granted_pe   smp
slots        4
failed       44  : execd enforced h_rt limit
exit_status  137                  (Killed)
wallclock    7200.000
cpu          14400.000
maxvmem      1.500G
"""


def rows(*categories, slots=4, tail=""):
    lines = []
    for number, category in enumerate(categories, start=1):
        lines.append(
            f"all.q:n1:g:u:j:{number}:sge:0:1741000000:1741000000:1741036000:0:0:{'0:' * 18}NONE:d:mpi:{slots}:0:"
            f"1:0:0:{category}:0:NONE:1024:0:0{tail}\n"
        )
    return "".join(lines)


def test_memory_in_any_complex_case_and_scope(tmp_path):
    cases = {
        "-l H_VMEM=2G": 8,
        "-l h_data=2G,h_vmem=8G": 8,
        "-l h_vmem=INFINITY,mem_free=1G": 4,
        "-l mem_free=1G -soft -l h_vmem=64G": 4,
        "-l tmp_mem=9G,mem=1G": 4,
        "-scope master -hard -l h_vmem=64G -scope slave -hard -l h_vmem=2G -pe mpi 4": 70,
        "-scope global -hard -l h_vmem=2G -scope master -hard -l h_vmem=64G": 70,
        "-scope slave -hard -l h_vmem=2G": 6,
        "-l h_vmem=2G -masterl h_vmem=10G": 16,
    }
    assert read_text(tmp_path, rows(*cases)).column("requested_memory_bytes") == [gib * GIB for gib in cases.values()]


def test_gpus_are_for_the_job_or_for_each_slot(tmp_path):
    cases = {
        "-l GPU=1": (1, 4),
        "-l gpu=2(V100)": (2, 8),
        "-l cuda=2,gpu=TRUE": (2, 8),
        "-l gpu=true": (1, 4),
        "-l gpu=false,gpu_memory=8G": (0, 0),
        "-scope master -hard -l gpu=2": (2, 2),
        "-scope slave -hard -l gpu=1": (3, 3),
        "-l gpus=0.5,gpu_type=A100": (1, 2),
    }
    for_the_job = read_text(tmp_path, rows(*cases))
    for_each_slot = read_text(tmp_path, rows(*cases), gridengine_gpus_per_slot=True)
    assert list(zip(for_the_job.column("gpus"), for_each_slot.column("gpus"), strict=True)) == list(cases.values())
    assert for_the_job.column("gpu_model") == [None] * 7 + ["A100"]
    assert "set gridengine_gpus_per_slot" in for_the_job.warnings[0] and not for_each_slot.warnings


def test_univas_wallclock_leaves_out_suspension(tmp_path):
    text = rows("NONE", tail=":NONE:NONE:1:1:login:/home:qsub job.sh:7200.000000:0")
    assert read_text(tmp_path, text).column("run_seconds") == [7200]


def test_qacct_agrees_with_the_accounting_file_of_the_same_cluster(tmp_path):
    printed = read(tmp_path, DATA / "scheduler/gridengine/qacct-j.txt")
    accounting = read(tmp_path, DATA / "scheduler/gridengine/accounting")
    assert (printed.records, printed.warnings) == (accounting.records, [])
    for run, expected in zip(printed.runs, accounting.runs, strict=True):
        for rounded in ("cpu_seconds", "peak_memory_bytes"):
            assert abs(run.pop(rounded) / expected.pop(rounded) - 1) < 0.01
        assert run == expected
    by_name = {run["name"]: (run["node_list"], run["exit_code"]) for run in accounting.runs}
    assert (by_name["tight"], by_name["fails"]) == (("node01,node02", 0), ("node01", 3))


def test_univas_qacct(tmp_path):
    history = read_text(tmp_path, UNIVA_BLOCK, timezone="America/New_York")
    columns = ("started", "run_seconds", "gpus", "requested_memory_bytes", "requested_seconds", "state", "exit_code")
    assert [tuple(map(run.get, columns)) for run in history.runs] == [
        (1741093200, 7200, 1, 8 * GIB, 72000, "TIMEOUT", 137)
    ]
    assert "does not print a job's category" in history.warnings[0]


def test_a_qacct_block_that_is_cut_off_or_has_an_unknown_zone_is_malformed(tmp_path):
    unknown_zone = UNIVA_BLOCK.replace("18:00:00.705", "18:00:00 XYZ")
    history = read_text(tmp_path, UNIVA_BLOCK + unknown_zone + UNIVA_BLOCK.partition("wallclock")[0])
    assert (len(history.runs), history.skipped) == (1, {"malformed": 2})


def test_junk_below_qacct_is_refused(tmp_path):
    with pytest.raises(InsightError, match="not part of a block of qacct"):
        read_text(tmp_path, UNIVA_BLOCK + "junk\n" * 1000)
