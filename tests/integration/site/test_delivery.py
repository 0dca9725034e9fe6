"""The role delivery, to a real sshd host and to S3."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support.folders import contents, file_modes, open_to_others, released_dest
from tests.support.jobs import make_sacct
from tests.support.playbook import example_tasks, run_tasks
from tests.support.ssh_hosts import LOGIN, USER_IDS, needs_sshd, ssh_hosts
from tests.support.sysroots import write
from tests.support.usage import sacct

pytestmark = pytest.mark.end_to_end


def delivery(folder, place, keywords=None, **variables):
    named = {f"delivery_{name}": value for name, value in {"folder": folder, "place": place, **variables}.items()}
    return {"import_role": {"name": "hpc.insight.delivery"}, "vars": named, **(keywords or {})}


def statuses(log):
    return re.findall(r"Copy the files that differ\].*\n(?:.*\n)*?(ok|changed|fatal):", log)


@needs_sshd
def test_to_a_host_and_back(tmp_path):
    write(tmp_path / "mine", {"report.html": "page", "runs/a é $(x).parquet": "runs"})
    with ssh_hosts(1) as cluster:
        there = cluster.folder / "open" / "it's here"
        write(there, {"other.txt": "theirs"})
        there.chmod(0o777)
        place = f"node001:{there}"
        tasks = [delivery("mine", place, {"check_mode": True}), delivery("mine", place), delivery("mine", place)]
        tasks += [delivery("back", place, direction="fetch", include=["*.html", "runs"])]
        refused = {"debug": {"msg": "refused"}}
        tasks += [{"block": [delivery("mine", "gs://bucket/x")], "rescue": [refused]}]
        log = run_tasks(tmp_path, tasks, "-i", cluster.write_inventory(ansible_pipelining=True)).stdout
        assert contents(there).keys() == {*contents(tmp_path / "mine"), "other.txt"}
    assert statuses(log) == ["changed", "changed", "ok", "changed"]
    assert contents(tmp_path / "back") == contents(tmp_path / "mine")
    assert "gs://bucket/x is not a destination" in log


def test_the_documented_examples_and_a_missing_bucket(tmp_path, aws):
    bucket = aws.bucket("reports")
    make_sacct(tmp_path / "sacct.txt", 50)
    tasks = [*example_tasks("sync_folder"), *example_tasks("host_folder"), *example_tasks("ec2_prices")]
    tasks += [delivery("report", "s3://absent/cost", {"ignore_errors": True})]
    log = run_tasks(tmp_path, tasks, env={"AWS_ENDPOINT_URL": aws.url}).stdout
    assert [each.key for each in bucket.objects.filter(Prefix="cost/")] == ["cost/cost.xlsx", "cost/report.html"]
    assert bucket.Object("cost/report.html").content_type == "text/html"
    assert "Failed to list s3://absent/cost" in log and "Traceback" not in log
    summary = json.loads((tmp_path / "hpc-insight-output/job_cost/summary.json").read_text())
    assert summary["cost"]["estimated"] == [] and {kind["name"] for kind in summary["instance_types"]} <= {
        "c7a.large",
        "m7a.large",
    }


def charges(place, **variables):
    """The role job_usage. A failure is printed, and the play goes on."""
    variables = {"src": ["sacct.txt"], "dest": "out", "deliver_to": place, **variables}
    role = {"include_role": {"name": "hpc.insight.job_usage"}}
    role["vars"] = {f"job_usage_{name}": value for name, value in variables.items()}
    return {"block": [role], "rescue": [{"debug": {"msg": "refused"}}]}


@needs_sshd
def test_a_report_on_a_host_is_private_and_spares_what_it_did_not_deliver(tmp_path):
    sacct(tmp_path, {})
    with ssh_hosts(1) as cluster:
        there = released_dest("1.1.0", "job_usage", cluster.folder / "place")
        write(there, {"statements/project/notes.html": "theirs"})
        inventory = cluster.write_inventory(ansible_pipelining=True)
        subprocess.run(["chown", "-R", str(USER_IDS[LOGIN]), there], check=True)
        place = f"node001:{there}"
        tasks = [charges(place), charges(place, dest="empty", month="2025-03")]
        tasks += [charges(place, dest="outside", pseudonymize=True)]
        tasks += [charges(f"{place}/team", dest="team", mode=0o640, keep_at=f"{place}/team/store")]
        log = run_tasks(tmp_path, tasks, "-i", inventory).stdout
        assert "this run has no jobs" in log and "may hold real names" in log and "rescued=2" in log
        assert file_modes(there / "team") == file_modes(tmp_path / "team") == {0o640}
        assert len(list(there.glob("team/store/runs/*"))) == 1
        shutil.rmtree(there / "team")
        own = {"statements/project/notes.html"}
        assert contents(there).keys() == contents(tmp_path / "out").keys() | own
        assert (there / "summary.json").read_bytes() == (tmp_path / "out/summary.json").read_bytes()
        assert open_to_others(there) == {"usage.prom", "statements", "statements/project", *own}


def test_a_report_in_s3_spares_an_edit_and_is_private_when_fetched(tmp_path, aws):
    def run(*tasks):
        return run_tasks(tmp_path, list(tasks), env={"AWS_ENDPOINT_URL": aws.url}).stdout

    bucket = aws.bucket("charges")
    sacct(tmp_path, {}, {"user": "bob"}, {"user": "cat"})
    sacct(tmp_path, {}, name="ann.txt")
    place = "s3://charges/usage"
    hidden = charges("s3://charges/outside", dest="outside", pseudonymize=True)
    assert "rescued=0" in run(charges(place), hidden, hidden)
    bucket.Object("usage/statements/user/bob.html").put(Body=b"waived")
    log = run(charges(place), charges(place, src=["ann.txt"]), delivery("back", place, direction="fetch"))
    assert "usage/statements/user/bob.html: job_usage did not write this" in log and "rescued=1" in log
    assert contents(tmp_path / "back/statements/user").keys() == {"ann.html", "ann.eml", "bob.html"}
    assert (tmp_path / "back/statements/user/bob.html").read_text() == "waived"
    assert open_to_others(tmp_path / "back") == {"usage.prom"}
