"""Why jobs are pending, on lines in the form that Slurm 22.05 prints."""

import subprocess

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.errors import SchedulerError
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.pending import (
    summarise_jobs,
    summarise_nodes,
)
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.run import compare_saved
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.files import metrics_text
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.page import page_html
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.views.terminal import Layout, report_lines
from ansible_collections.hpc.insight.plugins.plugin_utils._daemons.watch import Watch
from hypothesis import given
from hypothesis import strategies as st

from tests.support.page_text import PageText
from tests.support.shared import DATA, need_program

NOW = 1_000_000
JOBS = """\
1|ann|batch|64|1-00:00:00|992800|(null)|Resources
2|ann|batch|8|UNLIMITED|999000|(null)|Resources
3|bob|debug|2|30:00|900000|(null)|PartitionTimeLimit
3|bob|debug|2|30:00|900000|(null)|PartitionTimeLimit
4|bob|batch|1|UNLIMITED|900100|afterok:3_*(unfulfilled)|Dependency
5|bob|batch|1|UNLIMITED|900200|afterany:1(unfulfilled),afterok:4(unfulfilled)|Dependency
6|bob|batch|1|UNLIMITED|900300|afterok:1(unfulfilled)?afterok:4(unfulfilled)|Dependency
7|bob|debug,batch|1|2:00:00|999000|(null)|PartitionTimeLimit
8|ann|batch|4|1:00:00|999400|(null)|ReqNodeNotAvail, UnavailableNodes:n[2-3]""".splitlines()
NODES = """\
n1|mixed|4/12/0/16|Unknown|Unknown|none
n2|drained*|0/0/16/16|740800|root|bad DIMM | <b>ticket</b> 7
n2|drained*|0/0/16/16|740800|root|bad DIMM | <b>ticket</b> 7
n3|draining|10/0/6/16|999400|carol|fan
n4|idle~|0/16/0/16|Unknown|Unknown|none
n5|future|0/0/16/16|Unknown|Unknown|none""".splitlines()


@pytest.fixture(scope="module")
def watch():
    made = Watch("head", None, None)
    made.add_result(compare_saved([f"{DATA}/daemons/slurm/22.05/sdiag.{n}.txt" for n in (1, 2)]))
    made.pending = {"sampled_at": NOW, **summarise_jobs(JOBS, NOW), **summarise_nodes(NODES, NOW)}
    return made


def test_the_terminal_shows_every_figure(watch):
    text = " ".join(" ".join(report_lines(watch.report, Layout())).split())
    for words in (
        "9 jobs are pending. The top reason, with 86% of the cores that they ask for, is: Resources.",  # 72 of 84
        "4 jobs can never start without a change.",
        "lost 22 of 64 cores to 2 drained or down nodes; n2 has been out the longest, for 3.0 days.",
        "Resources 2 72 2.0 h 1,536 1 PartitionTimeLimit 3 5 27.8 h 4.00 0 ReqNodeNotAvail 1 4 10.0 min 4.00 0",
        "Dependency 3 3 27.8 h - 3",
        "3 PartitionTimeLimit bob debug 2 27.8 h 4 Dependency bob batch 1 27.8 h 5 Dependency bob batch 1 27.7 h Node",
        "n2 bad DIMM | <b>ticket</b> 7 drained* root 3.0 days 16 n3 fan draining carol 10.0 min 6",
    ):
        assert words in text
    assert (watch.summary["never_start_jobs"], watch.summary["lost_cores"]) == (4, 22)


@given(st.integers(40, 130))
def test_the_tables_fit_the_terminal(watch, width):
    assert max(map(len, report_lines(watch.report, Layout(width=width)))) <= width


def test_the_page_and_the_metrics(watch, tmp_path):
    (tmp_path / "page.html").write_text(page_html([watch.report], "interval_runtime", "default"))
    page = PageText(tmp_path / "page.html")
    assert "4 jobs can never start" in page.paragraphs[0]
    assert "It waits for job 4, which can never start." in page.markup and "<b>ticket" not in page.markup
    metrics = metrics_text([watch.report])
    subprocess.run([need_program("promtool"), "check", "metrics"], input=metrics, text=True, check=True)
    labels = 'host="head",daemon="slurmctld",name=""'
    for line in (
        f'pending_cores{{{labels},reason="Resources"}} 72',
        f'pending_jobs{{{labels},reason="Resources"}} 2',
        f"never_start_jobs{{{labels}}} 4",
        f"lost_cores{{{labels}}} 22",
        f"cores{{{labels}}} 64",
    ):
        assert f"hpc_daemon_{line}\n" in metrics


@pytest.mark.parametrize(
    ("reason", "is_stuck"),
    [
        *[(reason, True) for reason in ("QOSMaxWallDurationPerJobLimit", "AssocMaxMemPerNode", "QOSMinGRES")],
        *[(reason, False) for reason in ("QOSMaxJobsPerUserLimit", "AssocGrpCpuLimit", "JobHeldUser", "PartitionDown")],
    ],
)
def test_only_a_limit_on_the_job_itself_is_final(reason, is_stuck):
    assert bool(summarise_jobs([f"1|ann|batch|1|5:00|0|(null)|{reason}"], NOW)["never_start"]) == is_stuck


@given(st.integers(0, 400), st.integers(0, 23), st.integers(0, 59), st.integers(1, 10**6))
def test_work_is_cores_times_the_time_limit(days, hours, minutes, cores):
    limit = f"{days}-{hours:02}:{minutes:02}:00".removeprefix("0-").removeprefix("00:")
    [reason] = summarise_jobs([f"1|ann|batch|{cores}|{limit}|0|(null)|Priority"], NOW)["reasons"]
    assert reason["core_seconds"] == cores * ((days * 24 + hours) * 60 + minutes) * 60


def test_a_line_in_another_format_is_not_dropped():
    with pytest.raises(SchedulerError, match="squeue printed 'JOBID"):
        summarise_jobs(["JOBID PARTITION"], NOW)
