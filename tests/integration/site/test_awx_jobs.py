"""The shipped job templates under ansible-runner. Nothing outlasts a job but what it puts in S3, which moto serves."""

import json
from pathlib import Path

import pytest

from tests.support.aws import serving
from tests.support.awx import blank_answers, launch_of, slices_of, templates
from tests.support.demo import check_demo
from tests.support.jobs import cost, job_csv
from tests.support.pilot import SESSION
from tests.support.runner import AWX_EVENT_BYTES, Job
from tests.support.shared import DATA
from tests.support.ssh_hosts import needs_sshd, ssh_hosts
from tests.support.sysroots import synthetic_node, write

pytestmark = pytest.mark.end_to_end

TEMPLATES = templates(awx_head_nodes="")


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
    report = delivered(site, "reports/job_cost")
    assert {"report.html", "cost.xlsx"} < report.keys() and json.loads(report["summary.json"])["cost"] == direct["cost"]


def test_a_census_in_slices_is_kept_and_the_next_says_what_changed(site, tmp_path):
    hosts = {f"n{n}": {"node_census_sysroot": str(synthetic_node(tmp_path / f"n{n}"))} for n in range(1, 5)}

    def inventory(*numbers):
        return {"all": {"hosts": {f"n{n}": hosts[f"n{n}"] for n in numbers}, "vars": {"ansible_connection": "local"}}}

    for job in [launch(site, "nightly census slices", part) for part in slices_of(inventory(1, 2, 3), 2)]:
        job.finish()
    report = launch(site, "nightly census report", inventory(1, 2, 3, 4)).finish(succeeds=False)
    assert "3 reachable, 0 unreachable, 1 missing" in report.log and report.stats["node_census"]["totals"]["nodes"] == 3
    assert delivered(site, "reports/nightly/node_census").keys() == {
        "report.html",
        "census.json",
        "census.xlsx",
        "census.prom",
    }

    blanks = {"node_census_hosts": "", "node_census_region": ""}
    write(tmp_path / "n2", {"proc/meminfo": f"MemTotal: {128 * 2**20} kB"})
    assert_whole_in_awx(launch(site, "node census", inventory(2, 3, 4), **blanks).finish(), "Census of 3 hosts")
    changes = json.loads(delivered(site, "reports/node_census")["census.json"])["changes"]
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
        assert (place / "reports/nightly/node_census/report.html").exists()


def test_daemon_top_and_pilot_profile(site):
    heads = {"all": {"hosts": {"ap1": None, "ap2": None}, "vars": {"ansible_connection": "local"}}}
    samples = [str(DATA / f"daemons/htcondor/schedd.{n}.long") for n in (1, 2)]
    top = launch(site, "daemon top", heads, daemon_top_hosts="", daemon_top_samples=samples)
    pilot = launch(site, "pilot profile", pilot_profile_src=str(SESSION))

    assert top.finish().stats["daemon_top"].keys() == {"ap1", "ap2"}
    assert_whole_in_awx(top, "Command_QMGMT_WRITE_CMD")
    assert len(json.loads(delivered(site, "reports/daemon_top")["daemon_top.json"])["daemons"]) == 2
    assert pilot.finish().stats["pilot_profile"]["totals"]["done"] == 29
    assert_whole_in_awx(pilot, "The largest loss")
    assert delivered(site, "reports/pilot_profile").keys() == {"report.html", "profile.json", "trace.json"}
