"""The ledger through ansible-playbook: jobs that are killed, a year of the monthly routine, and Slurm's own billing."""

import json
import re
import signal
import subprocess
import sys
import textwrap
from collections import defaultdict
from contextlib import ExitStack, suppress
from datetime import date, timedelta

import boto3
import psutil
import pytest
import yaml

from tests.support.following import follow_statements
from tests.support.jobs import PilotFormat, load_history, logs_from_options, open_database
from tests.support.playbook import ANSIBLE_BIN, ansible_environment, run_playbook
from tests.support.schedulers.head import write_inventory
from tests.support.shared import ROOT
from tests.support.smtp import smtp_server
from tests.support.ssh_hosts import ssh_hosts
from tests.support.usage import DECEMBER, NOVEMBER, by_name, sacct, text_of, usage

pytestmark = pytest.mark.end_to_end


def kill_all(pid):
    """As when AWX's container goes. Ansible's workers are in sessions of their own."""
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.parametrize("place", ["host", "s3"])
def test_a_killed_job_that_loses_its_disk_mails_nobody_twice(place, request, tmp_path):
    jobs = [{"start": NOVEMBER + 9, "user": f"u{number}"} for number in range(10)]
    late = {"start": DECEMBER - 2, "hours": 5, "user": "u0"}
    with ExitStack() as stack:
        inbox = stack.enter_context(smtp_server())
        settings = {"job_usage_rates": {"core_hour": 1}, "job_usage_mail": inbox.options}
        if place == "host":
            inventory = stack.enter_context(ssh_hosts(1)).write_inventory()
            settings["job_usage_deliver_to"] = f"node001:{inventory.parent}/it's here"
            inventory.parent.chmod(0o777)
        else:
            inventory, aws = "localhost,", request.getfixturevalue("aws")
            boto3.client("s3", "us-east-1", endpoint_url=aws.url).create_bucket(Bucket="books")
            settings |= {"job_usage_keep_at": "s3://books/jobs", "delivery_endpoint_url": aws.url}

        def arguments(name, month, *logged):
            (tmp_path / name).mkdir()
            given = settings | {"job_usage_src": str(sacct(tmp_path, *logged)), "job_usage_month": month}
            return tmp_path / name, "hpc.insight.job_usage", "-i", inventory, "-e", json.dumps(given)

        folder, *words = arguments("killed", "2025-11", *jobs)
        inbox.before_accepting = lambda: len(inbox.received) == 8 and (kill_all(job.pid) or "hang up")
        environment = ansible_environment(folder)
        job = subprocess.Popen(
            [ANSIBLE_BIN / "ansible-playbook", *words], cwd=folder, env=environment, stdin=subprocess.DEVNULL
        )
        assert job.wait(120) == -signal.SIGKILL
        inbox.before_accepting = lambda: None

        assert "Would mail 2 statements; 8 had" in run_playbook(*arguments("check", "2025-11", *jobs), "--check").stdout
        run_playbook(*arguments("again", "2025-11", *jobs, late))
        assert inbox.addresses == [f"u{number}@example.org" for number in range(10)]
        run_playbook(*arguments("next", "2025-12", *jobs, late))
    assert len(inbox.received) == 11 and "$5.00 is billed" in text_of(inbox.received[-1][1])


def test_the_units_of_each_account_equal_sreports(own_slurm, tmp_path):
    weights = 'TRESBillingWeights="CPU=1.5,Mem=2G,GRES/gpu=10"'
    own_slurm.run(f"sed -i 's|^PartitionName=batch.*|& {weights}|' /etc/slurm/slurm.conf; scontrol reconfigure")
    for user, request in (("alice", "-c 2 --mem 1G"), ("alice", "-p debug -c 3"), ("bob", "--gres gpu:1 --mem 1500M")):
        own_slurm.run(f"sbatch {request} --wrap 'sleep 3'", user)
    own_slurm.wait_for("test $(sacct -aXn -s CD -S now-1hour -E now | wc -l) = 3")
    # sreport shows only whole hours that have been rolled up, so the jobs are moved into the past.
    moved = ", ".join(f"time_{name} = time_{name} - 7200" for name in ("submit", "eligible", "start", "end"))
    own_slurm.run(f"mariadb slurm_acct_db -e 'update testcluster_job_table set {moved}'")
    own_slurm.run("mariadb slurm_acct_db -e 'update testcluster_event_table set time_start = time_start - 20000'")
    own_slurm.run("sacctmgr --immediate rollup $(date -d '-5 hours' +%FT%H:00) $(date +%FT%H:00)")
    report = "sreport -nP -t seconds -T billing cluster AccountUtilizationByUser start=$(date -d '-5 hours' +%FT%H:00)"
    rows = [line.split("|") for line in own_slurm.run(f"{report} end=now format=account,login,used").splitlines()]
    expected = {account.strip(): int(used) for account, login, used in rows if not login and account != "root"}

    settings = {"job_usage_head_nodes": ["head"], "job_usage_rates": {"billing_hour": 3600}}
    inventory = write_inventory(tmp_path, head=own_slurm.host_vars())
    run_playbook(tmp_path, "hpc.insight.job_usage", "-i", inventory, "-e", json.dumps(settings))
    result = json.loads((tmp_path / "hpc-insight-output/job_usage/summary.json").read_text())
    projects = result["breakdowns"]["project"]
    assert by_name(projects, "billing_seconds") == by_name(projects, "usd") == expected
    assert expected["chem"] > 10 * by_name(projects, "core_seconds")["chem"] and len(expected) == 2


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "synthetic"
    subprocess.run([sys.executable, "-B", ROOT / "playbooks/sample/synthetic", folder], check=True)
    return folder


def test_following_the_advice_on_the_demos_year_kills_no_run(demo, tmp_path):
    assert follow_statements(tmp_path, demo / "sacct.txt", rates={"core_hour": 0.02, "gpu_hour": 1}) >= 5


def exports_by_day(log):
    """Give each day's date and export, which has the jobs that ended on it, with their steps."""
    _, header, *lines = log.read_text().splitlines()
    end = header.split("|").index("End")
    by_day = defaultdict(list)
    for line in lines:
        cells = line.split("|")
        if "." not in cells[0]:
            day = cells[end][:10]
        by_day[day].append(line)
    return [(day, "\n".join([header, *by_day[day], ""])) for day in sorted(by_day) if day[0].isdigit()]


@pytest.mark.parametrize("nights_in_an_export", [30, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_year_of_the_manuals_routine_bills_the_years_total_to_the_cent(nights_in_an_export, demo, tmp_path):
    manual = (ROOT / "docs/job-usage.md").read_text()
    settings = yaml.safe_load(textwrap.dedent(re.search(r"(?s)```yaml\n(.*?)```", manual)[1]))
    del settings["job_usage_head_nodes"]  # The exports are made here.
    settings["job_usage_departments"] = [str(demo / "departments.csv")]
    options = {name: settings[f"job_usage_{name}"] for name in ("timezone", "rates")}
    billed, waiting = [], []
    with smtp_server() as inbox:
        inbox.capacity = 10_000
        settings["job_usage_mail"] |= {"host": "127.0.0.1", "port": inbox.options["port"], "min_usd": 0}
        exports = exports_by_day(demo / "sacct.txt")
        for month in range(1, 14):
            first = date(2025 + month // 12, month % 12 + 1, 1)
            while exports and exports[0][0] < str(first):
                day, text = exports.pop(0)
                waiting.append(tmp_path / f"{day}.txt")
                waiting[-1].write_text(text)
                if len(waiting) == nights_in_an_export or not exports or exports[0][0] >= str(first):
                    store(tmp_path, waiting, options["timezone"])
                    waiting = []
            settings["job_usage_month"] = f"{first - timedelta(days=1):%Y-%m}"
            (tmp_path / "usage.yml").write_text(yaml.safe_dump(settings))
            run_playbook(tmp_path, "hpc.insight.job_usage", "-e", "@usage.yml", "-e", "send=true")
            billed.append(json.loads((tmp_path / "hpc-insight-output/job_usage/summary.json").read_text())["charges"])

    year = usage(tmp_path, demo / "sacct.txt", start="2025-01-01", end="2026-01-01", **options)["charges"]["total"]
    adjustments = [each["usd"] for charges in billed for each in charges["adjustments"]]
    assert round(sum(charges["total"] for charges in billed[:12]) + sum(adjustments), 2) == year
    assert len(adjustments) > 50 and year > 400_000
    mailed = [
        re.search(r"\$([\d,.]+) is billed", text_of(message))
        for _, message in inbox.received
        if "by user" in message["Subject"]
    ]
    assert round(sum(float(found[1].replace(",", "")) for found in mailed) - billed[12]["total"], 2) == year


def store(folder, exports, timezone):
    logs = logs_from_options(
        {"src": exports, "store": folder / "history", "timezone": timezone}, folder / "out", PilotFormat()
    )
    with open_database() as db:
        load_history(db, logs, False, print)
