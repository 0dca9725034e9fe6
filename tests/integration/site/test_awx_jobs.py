"""The shipped job templates under ansible-runner. Nothing outlasts a job but what it puts in S3, which moto serves."""

import json
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.aws import serving
from tests.support.awx import blank_answers, launch_of, slices_of, templates
from tests.support.demo import check_demo
from tests.support.jobs import cost, job_csv, read
from tests.support.pilot import SESSION
from tests.support.runner import AWX_EVENT_BYTES, IMAGE, Job, image_environment, in_image
from tests.support.shared import DATA
from tests.support.smtp import smtp_server
from tests.support.ssh_hosts import needs_sshd, ssh_hosts
from tests.support.sysroots import synthetic_node, write
from tests.support.usage import HOUR, MARCH, sacct

pytestmark = pytest.mark.end_to_end

TEMPLATES = templates(awx_head_nodes="", awx_report_url="https://hpc.example.org/")


@pytest.fixture(scope="module")
def site():
    with serving() as aws:
        aws.files = aws.bucket("site")
        yield aws


def launch(site, name, inventory=None, **answers):
    """Whatever is not given is blank, as if the survey asked for everything."""
    playbook, variables = launch_of(TEMPLATES[name], **answers)
    variables = blank_answers(Path(playbook).stem) | variables
    return Job(playbook, variables, inventory, env={"AWS_ENDPOINT_URL": site.url})


def delivered(site, folder):
    """`folder` is a path within awx_place, or the job that delivered to one."""
    if isinstance(folder, Job):
        folder = folder.stats["report_url"].replace("https://hpc.example.org", "reports").rpartition("/")[0]
    prefix = f"hpc/{folder}/"
    objects = [each for each in site.files.objects.filter(Prefix=prefix) if "/.written-by-" not in each.key]
    return {each.key.removeprefix(prefix): each.get()["Body"].read() for each in objects}


def assert_whole_in_awx(job, phrase):
    shown = [event["stdout"] for event in job.events if event["event"] == "verbose"]
    assert any(phrase in text for text in shown) and max(len(text.encode()) for text in shown) <= AWX_EVENT_BYTES


def test_the_demo(site):
    job = Job("playbooks/demo.yml", {"hpc_insight_end": "2025-04-15"}).finish()
    assert job.stats["node_census"]["totals"]["nodes"] == 1 and "would cost" in job.stats["site_report"]["job_cost"]
    assert "Meter: process accounting" in job.log and "WARNING" not in job.log
    check_demo(job.project / "hpc-insight-output/demo", job.log)
    assert_whole_in_awx(job, "What would this work cost in a cloud?")


def test_stores_built_apart_grow_each_night_and_combine(site, tmp_path):
    logs = {
        (cluster, night): job_csv(
            tmp_path,
            *({"job_id": n, "num_cores": cores, "start": n * 3600} for n in range(night * 5, night * 5 + 10)),
            name=f"{cluster}{night}.csv",
        )
        for cluster, cores in (("east", 2), ("west", 16))
        for night in (0, 1)
    }
    for night in (0, 1):
        jobs = [
            launch(
                site,
                "nightly job cost",
                job_cost_src=[{"path": str(logs[cluster, night]), "cluster": cluster}],
                job_cost_keep_at=f"s3://site/hpc/{cluster}",
                job_cost_deliver_to="",
            )
            for cluster in ("east", "west")
        ]
        assert [job.finish().stats["job_cost"]["usage"]["jobs"] for job in jobs] == [10 + night * 5] * 2
    stores = "s3://site/hpc/east\ns3://site/hpc/west\n"
    both = launch(site, "job cost", job_cost_stores_at=stores, job_cost_region="", job_cost_dest="").finish()

    direct = cost(tmp_path, *({"path": path, "cluster": cluster} for (cluster, _), path in logs.items()))
    assert direct["usage"]["core_seconds"] == 15 * 18 * 7200
    assert all(both.stats["job_cost"][key] == direct[key] for key in ("usage", "cost", "plan"))
    assert both.stats["job_cost"]["records"]["used"] == 30
    report = delivered(site, both)
    assert {"report.html", "cost.xlsx"} < report.keys() and json.loads(report["summary.json"])["cost"] == direct["cost"]


def test_a_census_in_slices_is_kept_and_the_next_says_what_changed(site, tmp_path):
    hosts = {f"n{n}": {"node_census_sysroot": str(synthetic_node(tmp_path / f"n{n}"))} for n in range(1, 5)}

    def inventory(*numbers):
        return {"all": {"hosts": {f"n{n}": hosts[f"n{n}"] for n in numbers}, "vars": {"ansible_connection": "local"}}}

    for job in [launch(site, "nightly census slices", part) for part in slices_of(inventory(1, 2, 3), 2)]:
        job.finish()
    report = launch(site, "nightly census report", inventory(1, 2, 3, 4)).finish(succeeds=False)
    assert "3 reachable, 0 unreachable, 1 missing" in report.log and report.stats["node_census"]["totals"]["nodes"] == 3
    assert report.failed_hosts == ["n4"]
    assert delivered(site, report).keys() == {
        "report.html",
        "census.json",
        "census.xlsx",
        "census.prom",
    }

    blanks = {"node_census_hosts": "", "node_census_region": ""}
    write(tmp_path / "n2", {"proc/meminfo": f"MemTotal: {128 * 2**20} kB"})
    census = launch(site, "node census", inventory(2, 3, 4), **blanks).finish()
    assert_whole_in_awx(census, "Census of 3 hosts")
    changes = json.loads(delivered(site, census)["census.json"])["changes"]
    assert {(each["check"], each["folded"]) for each in changes} == {
        ("removed", "n1"),
        ("added", "n4"),
        ("memory", "n2"),
    }

    # The slices that were kept are older than that census, and undo none of it.
    known = [{"hosts": "n2", "check": "memory"}]
    again = launch(site, "nightly census report", inventory(2, 3, 4), node_census_acknowledged=known).finish()
    assert "acknowledged.json" in delivered(site, "census")
    assert "No longer in the inventory" not in again.log and "128.0 GiB" in again.log


@needs_sshd
def test_slices_reach_a_place_on_a_host_that_their_inventories_lack(tmp_path):
    def job(name, inventory, **variables):
        return Job(
            *launch_of(nightly[f"nightly {name}"], **variables), inventory, as_nobody=False
        )  # The key is root's.

    with ssh_hosts(1) as cluster:
        place = cluster.folder / "place"
        place.mkdir()
        place.chmod(0o777)
        nightly = templates(awx_place=f"node001:{place}")
        inventory = {"all": json.loads(cluster.write_inventory(ansible_pipelining=True).read_text())["nodes"]}
        inventory["all"]["vars"] |= {"node_census_gather_subset": ["cpu"], "ansible_remote_tmp": str(place)}
        inventory["all"]["hosts"] |= {name: {"ansible_connection": "local"} for name in ("second", "third")}
        with_place, without_place, also_without = slices_of(inventory, 3)

        located = job("locate place", inventory).finish().stats
        assert located["delivery_host_vars"]["ansible_host"] == cluster.addresses["node001"]
        by_address = f"{cluster.addresses['node001']}:{place}/census"
        slices = [job("census slices", part, **located) for part in (with_place, without_place)]
        slices.append(job("census slices", also_without, node_census_keep_at=by_address))
        for part in slices:
            part.finish()
        report = job("census report", inventory, node_census_fail_on="never", **located).finish()
        assert report.stats["node_census"]["totals"]["nodes"] == 3 and "missing" not in report.log
        assert Path(report.stats["report_url"].removeprefix("node001:")).is_relative_to(place / "reports/nightly")
        assert len(list(place.glob("reports/nightly/node_census/*/report.html"))) == 1


def test_daemon_top_and_pilot_profile(site):
    heads = {"all": {"hosts": {"ap1": None, "ap2": None}, "vars": {"ansible_connection": "local"}}}
    samples = [str(DATA / f"daemons/htcondor/schedd.{n}.long") for n in (1, 2)]
    top = launch(site, "daemon top", heads, daemon_top_hosts="", daemon_top_samples=samples)
    pilot = launch(site, "pilot profile", pilot_profile_src=str(SESSION))

    assert top.finish().stats["daemon_top"].keys() == {"ap1", "ap2"}
    assert_whole_in_awx(top, "Command_QMGMT_WRITE_CMD")
    assert len(json.loads(delivered(site, top)["daemon_top.json"])["daemons"]) == 2
    assert pilot.finish().stats["pilot_profile"]["totals"]["done"] == 29
    assert_whole_in_awx(pilot, "The largest loss")
    assert delivered(site, pilot).keys() == {"report.html", "profile.json", "trace.json"}


def test_a_store_alone_is_read_and_the_job_ends_with_its_answers_and_their_address(site, tmp_path):
    read(tmp_path, sacct(tmp_path, {"hours": 240}, {"user": "bob"}), store=tmp_path / "store")
    playbook, variables = launch_of(templates()["site report"], site_report_stores_at=f"localhost:{tmp_path}/store")
    variables |= {"site_report_report_url": "https://hpc.example.org/site_report", "awx_job_template_name": "<site>"}
    job = Job(playbook, variables, env={"AWS_ENDPOINT_URL": site.url, "NUMBA_DEBUG_CACHE": "1"}).finish()

    url = job.stats["report_url"]
    assert re.fullmatch(r"https://hpc.example.org/site_report/\d{4}-\d\d-\d\d_\d{6}_job\d+/index.html", url)
    ending = re.sub(r"\x1b\[[\d;]*m", "", job.log).partition("PLAY RECAP")[0].split("TASK [")[-2]
    assert all(answer in " ".join(ending.split()) for answer in job.stats["site_report"].values())
    assert f"Delivered: {url}" in ending and "All reports: https://hpc.example.org/index.html" in ending
    assert "Report: " not in job.log and "deprecat" not in job.log.lower() and "skipping" not in job.log
    assert {"index.html", "job_usage/report.html", "capacity_plan/report.html"} < delivered(site, job).keys()
    index = site.files.Object("hpc/reports/index.html").get()["Body"].read().decode()
    assert url.removeprefix("https://hpc.example.org/") in index and "&lt;site&gt;" in index
    assert not IMAGE or ("[cache] data loaded" in job.log and "[cache] data saved" not in job.log)


def test_the_monthly_charges_fail_with_the_mail_server_and_are_delivered_all_the_same(site, tmp_path):
    day = datetime.now(UTC).replace(day=1) - timedelta(days=5)
    start = (day.timestamp() - MARCH) // HOUR
    read(tmp_path, sacct(tmp_path, {"start": start}, {"start": start + 500}), store=tmp_path / "store")
    with smtp_server() as inbox:
        inbox.before_accepting = lambda: "hang up"
        answers = {"job_usage_stores_at": f"localhost:{tmp_path}/store", "job_usage_mail": inbox.options}
        job = launch(site, "monthly charges", job_usage_rates="core_hour=2", **answers).finish(succeeds=False)
    assert f"/monthly/charges/{day:%Y-%m}/" in job.stats["report_url"] and "charges.xlsx" in delivered(site, job)
    assert b"Failed" in site.files.Object("hpc/reports/index.html").get()["Body"].read()


@pytest.mark.parametrize("variable", ["deliver_to", "keep_at", "mailed_at"])
def test_the_container_is_no_destination(tmp_path, variable):
    variables = {"job_usage_src": str(sacct(tmp_path, {})), "job_usage_month": "2026-03"}
    job = Job("playbooks/job_usage.yml", variables | {f"job_usage_{variable}": "localhost:/tmp/reports"})
    assert "the job's own container, which AWX throws away" in job.finish(succeeds=False).log


@pytest.mark.skipif(not IMAGE, reason="needs HPC_INSIGHT_AWX_IMAGE")
def test_the_image_has_the_collection_for_inventory_sources_and_other_projects(tmp_path):
    def run(*command, **env):
        done = subprocess.run(
            [*in_image(tmp_path), *command], env=image_environment() | env, capture_output=True, text=True, input=""
        )
        return done.stdout + done.stderr

    write(tmp_path, {"site.yml": "[{hosts: localhost, gather_facts: false, tasks: [ping: {}]}]"})
    assert "TASKS RECAP" in run("ansible-playbook", "site.yml", ANSIBLE_CALLBACKS_ENABLED="hpc.insight.profile_tasks")
    assert "hpc.insight.scheduler" in run("ansible-doc", "--list", "--type", "inventory", "hpc.insight")
    assert re.search(r"hpc.insight +\d+\.\d+\.\d+", run("ansible-galaxy", "collection", "list"))


def test_a_drain_that_fails_is_listed_as_failed(site):
    inventory = {"all": {"hosts": {"n1": None, "n2": None}, "vars": {"ansible_connection": "local"}}}
    answers = {"node_census_drain_scontrol": "/absent/scontrol", "node_census_keep_at": "s3://site/hpc/drains"}
    job = launch(site, "drain nodes", inventory, **answers).finish(succeeds=False)
    assert "report.html" in delivered(site, job)
    assert b"Draining failed." in site.files.Object("hpc/reports/index.html").get()["Body"].read()
