"""job_usage through ansible-playbook, and its advice through real schedulers."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.awx import as_awx_writes, blank_answers, launch_of, templates
from tests.support.jobs import make_sacct, read
from tests.support.playbook import example_tasks, run_playbook, run_tasks
from tests.support.shared import ROOT
from tests.support.smtp import PASSWORD, smtp_server
from tests.support.usage import HOUR, MARCH, sacct, usage


def launch(folder, template, *arguments, succeeds=True, **answers):
    """In a new folder, as AWX keeps nothing of a job."""
    folder.mkdir()
    playbook, variables = launch_of(template, **answers)
    (folder / "answers.yml").write_text(as_awx_writes(variables))
    arguments = ["-i", "head,", "-c", "local", "-e", "@answers.yml", *arguments]
    env = {"ANSIBLE_SHOW_CUSTOM_STATS": "1", "ANSIBLE_INJECT_INVOCATION": "1"}
    return run_playbook(folder, ROOT / playbook, *arguments, succeeds=succeeds, env=env).stdout


@pytest.mark.slow
def test_the_monthly_workflow_resumes_its_mail_and_shows_no_password(tmp_path):
    day = datetime.now(UTC).replace(day=1) - timedelta(days=5)
    start = (day.timestamp() - MARCH) // HOUR
    log = sacct(tmp_path, {"start": start, "cores": 3}, {"start": start, "user": "bob"}, {"start": start - 1000})
    read(tmp_path, log, store=tmp_path / "site/jobs")
    jobs = templates(awx_place=f"head:{tmp_path}/site", awx_rates="core_hour=2")
    with smtp_server() as inbox:
        mail = {"job_usage_mail": inbox.options | {"username": "hpc"}, "job_usage_smtp_password": PASSWORD}
        inbox.capacity = 1
        logs = launch(tmp_path / "first", jobs["monthly charges"], "-vvv", succeeds=False, **mail)
        inbox.capacity = 10
        logs += launch(tmp_path / "second", jobs["monthly charges"], "-vvv", **mail)
    assert inbox.addresses == ["ann@example.org", "bob@example.org"]
    assert PASSWORD not in logs and '"total": 8' in logs.partition("CUSTOM STATS")[2]
    _, delivered = sorted((tmp_path / f"site/reports/monthly/charges/{day:%Y-%m}").iterdir())
    assert {"report.html", "charges.xlsx", "usage.prom", "ann.html"} < {path.name for path in delivered.rglob("*")}

    launch(tmp_path / "third", jobs["monthly trends"])
    trends = json.loads(next(tmp_path.glob("site/reports/monthly/trends/*/summary.json")).read_text())
    assert len(trends["breakdowns"]["month"]) == 2


def test_the_survey_with_blank_answers_and_a_password_that_reaches_no_output(tmp_path):
    log = sacct(tmp_path, {"start": -2000, "user": "ann", "project": "{{ 6 * 7 }}"})
    template = templates(awx_head_nodes="", awx_place=f"head:{tmp_path}/site")["job usage"]
    with smtp_server() as inbox:
        answers = blank_answers("job_usage") | {"job_usage_src": str(log), "job_usage_rates": "core_hour=2"}
        answers |= {"job_usage_month": "2025-12", "job_usage_smtp_password": PASSWORD}
        answers["job_usage_mail"] = inbox.options | {"username": "hpc"}
        shown = launch(tmp_path / "job", template, "-vvv", **answers)
    assert inbox.addresses == ["ann@example.org"] and '"total": 2' in shown.partition("CUSTOM STATS")[2]
    assert "{{ 6 * 7 }}" in shown and PASSWORD not in shown
    outputs = [path for path in (tmp_path / "job/hpc-insight-output").rglob("*") if path.is_file()]
    assert len(outputs) > 5 and not any(PASSWORD.encode() in path.read_bytes() for path in outputs)


@pytest.mark.slow
def test_the_documented_examples(tmp_path):
    make_sacct(tmp_path / "sacct.txt", 300)
    (tmp_path / "departments.csv").write_text("project,department\np1,Physics\n")
    run_tasks(tmp_path, example_tasks("job_usage"))
    assert json.loads((tmp_path / "march/summary.json").read_text())["charges"]["total"] == 42000


def suggested_script(folder, prefix, job, **options):
    usage(folder, sacct(folder, job), **options)
    lines = re.findall(rf"{prefix} [^\n<]+", (folder / "out/statements/user/ann.html").read_text())
    return "\n".join(["#!/bin/sh", *lines, "true", ""])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "granted"),
    [
        (
            {"cores": 8, "gib": 7, "gpus": 2, "gpu_use": 0.3, "busy_cores": 1},
            "cpu=4,gres/gpu=1,mem=1280M,node=1|2:15:00",
        ),
        ({"nodes": 2, "tasks": 4, "cores": 8, "gib": 9, "busy_cores": 1}, "cpu=4,mem=1.50G,node=2|1:30:00"),
    ],
)
def test_slurm_grants_what_the_lines_ask_for(slurm, tmp_path, job, granted):
    script = suggested_script(tmp_path, "#SBATCH", {"peak_gib": 1, "limit": 24} | job)
    number = slurm.run("sbatch --parsable", "alice", stdin=script).strip()
    slurm.wait_for(f"sacct -Xnj {number} -o state | grep -q COMPLETED")
    found = slurm.run(f"sacct -XnPj {number} -o alloctres; squeue -ht all -j {number} -o %l").strip().replace("\n", "|")
    assert re.sub(r"billing=\d+,|gres/gpu:a100=\d,", "", found) == granted


@pytest.mark.slow
def test_grid_engine_grants_what_the_lines_ask_for(gridengine, tmp_path):
    job = {"cores": 8, "gib": 8, "busy_cores": 1, "peak_gib": 1, "limit": 24}
    script = suggested_script(tmp_path, r"#\$", job, scheduler="gridengine")
    own_name = gridengine.run("qconf -spl").split()[0]  # The statement says to keep the site's name.
    number = gridengine.run("qsub -terse -h", "alice", stdin=script.replace("smp", own_name)).strip()
    found = gridengine.run(f"qstat -j {number}; qdel {number}", "alice")
    assert f"{own_name} range: 2" in found and "h_rt=7200" in found and "h_vmem=640M" in found
