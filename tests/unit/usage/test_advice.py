"""Waste goes to the right person, and the suggested requests fit."""

import re
from dataclasses import replace

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.readers.base import ReadOptions
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.advice import MeasuredUse, Request, fitted_request
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.directives import Schedulers
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.following import follow_statements
from tests.support.jobs import cost
from tests.support.log_writers import Job, gridengine
from tests.support.page_text import PageText
from tests.support.shared import public_data
from tests.support.usage import HOUR, MARCH, by_name, sacct, usage

GIB = 2**30


def test_idle_gpus_top_the_list_and_busy_ones_do_not_in_both_reports(tmp_path):
    gpu_job = {"hours": 100, "gpus": 4, "cores": 32, "gib": 240}
    jobs = [gpu_job | {"user": "idle", "gpu_use": 0, "busy_cores": 30, "peak_gib": 230}] * 20
    jobs += [gpu_job | {"user": "busy", "gpu_use": 0.98, "busy_cores": 1, "peak_gib": 2}] * 60
    jobs += [gpu_job | {"user": "unmeasured", "busy_cores": 1, "peak_gib": 2}]
    jobs += [{"user": "cpu", "hours": 10, "cores": 16, "busy_cores": 1}, {"user": "crash", "state": "FAILED"}]
    log = sacct(tmp_path, *jobs)
    costed = by_name(cost(tmp_path / "cost", log)["breakdowns"]["user"])
    assert costed["idle"]["waste"] == costed["idle"]["cost"] and costed["cpu"]["waste"] > 0
    assert (costed["busy"]["waste"], costed["unmeasured"]["waste"]) == (0, None)

    used = by_name(usage(tmp_path, log, rates={"core_hour": 1})["breakdowns"]["user"])
    assert (used["idle"]["idle_gpu_seconds"], used["busy"]["gpu_efficiency"]) == (8000 * HOUR, 0.98)
    ranking = PageText(tmp_path / "out/report.html").table("Waste by user, the most first")
    assert [row.split(" | ")[0] for row in ranking[1:]] == ["idle", "cpu", "crash", "Total"]
    for name, row in used.items():
        shared = [key for key in row if key.endswith(("_efficiency", "_seconds")) and key in costed[name]]
        assert len(shared) == 11
        assert [row[key] for key in shared] == pytest.approx([costed[name][key] for key in shared], abs=1e-5)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.integers(1, 8), st.integers(1, 64), st.integers(0, 4), st.integers(1, 256), st.tuples(*[st.floats(0.011, 1)] * 4)
)
def test_a_fitted_request_holds_the_use_and_asks_no_more_of_any_node(nodes, cores, gpus, gib, shares):
    asked = Request(nodes, nodes * cores, nodes * gpus, nodes * gib * GIB, 48 * HOUR)
    use = MeasuredUse(
        shares[0] * asked.seconds, shares[1] * asked.cores, shares[2] * asked.memory_bytes, shares[3] if gpus else None
    )
    fitted = fitted_request(asked, use)
    assert use.busy_cores <= fitted.cores <= fitted.nodes * cores <= asked.cores
    assert use.peak_memory_bytes <= fitted.memory_bytes <= fitted.nodes * gib * GIB
    assert shares[3] * asked.gpus <= fitted.gpus <= fitted.nodes * gpus
    # At worst, all its work lay in one burst on all cores, which now takes longer.
    burst = use.run_seconds * shares[1]
    assert use.run_seconds - burst + burst * asked.cores / fitted.cores <= fitted.seconds + 1e-6
    assert fitted.nodes == nodes
    assert fitted.seconds <= fitted_request(asked, replace(use, needs_its_time=True)).seconds == asked.seconds


@pytest.mark.parametrize(
    ("scheduler", "site", "expected"),
    [
        ("slurm", {}, "#SBATCH --nodes=2;--ntasks=4;--cpus-per-task=2;--mem=12G;--gres=gpu:1;--time=26:15:00"),
        ("pbs", {}, "#PBS -l select=2:ncpus=4:mpiprocs=2:mem=12gb:ngpus=1;-l walltime=26:15:00"),
        ("lsf", {}, '#BSUB -n 8;-R "span[ptile=4]";-R "rusage[mem=12288]";-gpu "num=1";-W 26:15'),
        (
            "lsf",
            {"lsf_memory_unit": "GB", "lsf_memory_per_slot": True},
            '#BSUB -n 8;-R "span[ptile=4]";-R "rusage[mem=3]";-gpu "num=1";-W 26:15',
        ),
        ("gridengine", {}, "#$ -pe smp 8;-l h_vmem=3G;-l gpu=2;-l h_rt=26:15:00"),
        ("htcondor", {}, "request_cpus = 4;request_memory = 12GB;request_gpus = 1"),
        ("accelerator", {}, "nc run -r CORES/8 RAM/24576 -- ..."),
    ],
)
def test_each_schedulers_lines(scheduler, site, expected):
    asked, fitted = Request(2, 64, 8, 256 * GIB, 72 * HOUR, tasks=4), Request(2, 8, 2, 24 * GIB, 26.25 * HOUR)
    lines = Schedulers({None: scheduler}, ReadOptions(**site)).lines("any", asked, fitted)
    prefix = expected.partition(" ")[0] + " " if expected.startswith("#") else ""
    assert lines == [prefix + option for option in expected.removeprefix(prefix).split(";")]


def test_the_scheduler_is_that_of_the_log(tmp_path):
    [line] = gridengine([Job(1, MARCH, 5, HOUR, 8, 8192)])
    fields = line.split(":")
    fields[36] = "3600"  # The CPU time of one core.
    (tmp_path / "accounting").write_text(":".join(fields))
    usage(tmp_path, tmp_path / "accounting")
    [page] = (tmp_path / "out/statements/user").glob("*.html")
    assert "#$ -pe smp 2" in page.read_text()


IDLE = {"cores": 16, "busy_cores": 1, "gib": 64, "peak_gib": 2, "limit": 48}


def lines_for(folder, *jobs, **options):
    usage(folder, sacct(folder, *jobs), **{"rates": {"core_hour": 1}} | options)
    page = (folder / "out/statements/user/ann.html").read_text()
    return [" ".join(re.findall(r"--(\S+)", block)) for block in re.findall(r"(?s)<pre>(.*?)</pre>", page)]


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([{"hours": 3}] * 6, "cpus-per-task=2 mem=2560M time=05:30:00"),
        ([{"start": -900, "busy_cores": 5, "peak_gib": 10, "hours": 6}], "cpus-per-task=6 mem=12G time=13:15:00"),
        ([{"project": "other", "gib": 200, "peak_gib": 100}], "cpus-per-task=2 mem=120G time=02:00:00"),
        ([{"state": "TIMEOUT", "hours": 48}], "cpus-per-task=2 mem=2560M time=48:00:00"),
        ([{"state": "OUT_OF_MEMORY"}], "cpus-per-task=2 mem=64G time=02:00:00"),
        ([{"peak_gib": None}], "cpus-per-task=2 mem=64G time=02:00:00"),
        ([{"hours": 40}, {"state": "TIMEOUT", "hours": 48}], "cpus-per-task=5 mem=2560M time=48:00:00"),
        ([{"hours": 40}, *[{"state": "TIMEOUT", "hours": 48}] * 3], "cpus-per-task=2 mem=2560M time=48:00:00"),
        ([{"peak_gib": 99}], "cpus-per-task=2 time=02:00:00"),
        ([{"hours": 40}], "cpus-per-task=5 mem=2560M time=48:00:00"),
    ],
)
def test_one_block_fits_every_run_of_a_script_in_any_month(others, expected, tmp_path):
    jobs = [IDLE, *(IDLE | other for other in others)]
    assert lines_for(tmp_path, *jobs, month="2026-03") == [f"nodes=1 ntasks=1 {expected}"]


def test_tasks_and_nodes_stay_and_nothing_is_offered_that_saves_nothing(tmp_path):
    mpi = IDLE | {"nodes": 2, "tasks": 4}
    assert lines_for(tmp_path, mpi) == ["nodes=2 ntasks=4 cpus-per-task=1 mem=1280M time=01:30:00"]
    assert lines_for(tmp_path, mpi, mpi | {"tasks": 8}) == lines_for(tmp_path, IDLE | {"nodes": 2}) == []
    busy = IDLE | {"busy_cores": 16}
    assert lines_for(tmp_path, busy) == []
    assert lines_for(tmp_path, busy, rates={"core_hour": 1, "gib_hour": 1}) == ["mem=2560M time=01:15:00"]
    assert lines_for(tmp_path, busy, busy | {"hours": 99, "limit": None}, rates={"gib_hour": 1}) == ["mem=2560M"]
    assert lines_for(tmp_path, IDLE | {"billing": 64, "peak_gib": 60}, rates={"billing_hour": 1}) == []


def test_only_the_five_worst_scripts_and_failures_are_listed(tmp_path):
    jobs = [IDLE | {"hours": hours, "name": f"s{hours}"} for hours in range(1, 8)]
    jobs += [{"state": "FAILED", "hours": hours, "start": 24 * hours} for hours in range(1, 8)]
    assert len(lines_for(tmp_path, *jobs)) == 5
    page = PageText(tmp_path / "out/statements/user/ann.html")
    assert re.findall(r"Script s(\d)", page.markup) == list("76543")
    assert page.table("The largest")[1:] == [f"{7 + n} (solve) | 2026-03-0{n + 1} | ${n}.00" for n in range(7, 2, -1)]


def test_following_the_advice_on_a_real_log_kills_no_run(tmp_path):
    log = public_data("logs/sge/wynton-accounting")
    assert follow_statements(tmp_path, log, rates={"core_hour": 1, "gib_hour": 0.1}) >= 3
