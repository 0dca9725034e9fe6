"""daemon_info and daemon_top against a live HTCondor pool."""

import json
import subprocess

import pytest

from tests.support.playbook import run_playbook
from tests.support.schedulers.head import write_inventory
from tests.support.schedulers.tasks import results_of
from tests.support.shared import ROOT, need_program

pytestmark = pytest.mark.slow

INFO = "hpc.insight.daemon_info"
DAEMONS = ["collector", "master", "negotiator", "schedd", "startd"]


def test_all_five_daemons_in_one_run(htcondor, tmp_path):
    job = "executable=/bin/sleep\narguments=1\nrequest_memory=100\nrequest_disk=1000\nqueue 30\n"
    htcondor.run("condor_submit", "bob", stdin=job)
    variables = {
        "daemon_top_daemons": DAEMONS,
        "daemon_top_interval": 8,
        "daemon_top_count": 2,
        "daemon_top_dest": "out",
    }
    inventory = write_inventory(tmp_path, head=htcondor.host_vars())
    run_playbook(tmp_path, ROOT / "playbooks/daemon_top.yml", "-i", inventory, "-e", json.dumps(variables))
    reports = json.loads((tmp_path / "out/daemon_top.json").read_text())["daemons"]
    assert [report["daemon"] for report in reports] == DAEMONS
    for report in reports:
        latest = report["latest"]
        assert 0 <= latest["duty_cycle"] <= 1 and latest["rss_bytes"] > 2**20
        assert latest["probes"][0]["interval_runtime"] > 0
        assert (latest["notes"], latest["restarted"], len(report["rounds"])) == ([], False, 2)
    with (tmp_path / "out/daemon_top.prom").open() as metrics:
        subprocess.run([need_program("promtool"), "check", "metrics"], stdin=metrics, check=True)


def test_defaults_names_and_messages(htcondor, tmp_path):
    results = results_of(
        tmp_path,
        htcondor,
        INFO,
        local={"attrs": ["TotalIdleJobs"]},
        pool={"pool": "head.example.org", "interval": 1},
        slot={"daemon": "startd", "name": "slot1@head.example.org", "interval": 1},
        unknown={"daemon": "schedd", "name": 'no"such'},
        relayed={"daemon": "negotiator", "direct": False},
        no_pool={"pool": "head.example.org:1"},
    )
    assert (results["local"]["daemon"], results["pool"]["daemon"]) == ("schedd", "collector")
    assert results["local"]["interval_seconds"] >= 6  # the pool's STATISTICS_WINDOW_QUANTUM
    assert results["local"]["attrs"]["TotalIdleJobs"] >= 0
    assert results["slot"]["probes"]
    assert results["unknown"]["msg"].endswith('named no"such. Set name to one of: head.example.org.')
    assert "NEGOTIATOR.STATISTICS_TO_PUBLISH" in results["relayed"]["notes"][0]
    assert "Check that the collector is running" in results["no_pool"]["msg"]


def test_several_ads_and_a_daemon_that_is_down(htcondor, tmp_path):
    address = 'MyAddress = "<192.0.2.10:1>"\nScheddIpAddr = "<192.0.2.10:1>"'
    ad = f'MyType = "Scheduler"\nName = "second@head.example.org"\nMachine = "head.example.org"\n{address}\n'
    htcondor.run("condor_advertise UPDATE_SCHEDD_AD", stdin=ad)
    try:
        htcondor.wait_for("condor_status -schedd -af Name | grep -q second")
        results = results_of(tmp_path, htcondor, INFO, both={"interval": 1}, down={"name": "second@head.example.org"})
    finally:
        query = f'MyType = "Query"\nTargetType = "Scheduler"\nName = "second@head.example.org"\n{address}\n'
        htcondor.run("condor_advertise INVALIDATE_SCHEDD_ADS", stdin=query)
    assert "2 ads match" in results["both"]["notes"][0]
    assert "is down, stuck or unreachable" in results["down"]["msg"]


def test_a_silent_daemon(htcondor, tmp_path):
    with htcondor.frozen("condor_schedd"):
        result = results_of(tmp_path, htcondor, INFO, silent={"timeout": 3})["silent"]
    assert "did not finish in 3 s. The schedd on head.example.org is down, stuck or unreachable" in result["msg"]
