"""Draining and resuming on a live Slurm.

Other tests share it and need its nodes in service, so these have a Slurm of their own, without accounting.
"""

import json
import re
import shlex

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.nodes import slurm as slurm_nodes
from ansible_collections.hpc.insight.plugins.plugin_utils._census.pricing import NodePricing
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.records import make_record

from tests.support.playbook import example_tasks, run_playbook
from tests.support.schedulers import skip_unless_possible
from tests.support.schedulers.head import Head, write_inventory
from tests.support.shared import ROOT
from tests.support.sysroots import facts_of, synthetic_node, write


def started_head():
    skip_unless_possible(["slurmctld", "slurmd", "munged"])
    head = Head()
    try:
        head.start("slurm-alone")
        yield head
    finally:
        head.close()


@pytest.fixture(scope="module")
def head():
    yield from started_head()


@pytest.fixture(scope="module")
def head_to_restart():
    yield from started_head()


def nodes_of(head):
    return {node.name: node for node in slurm_nodes.parse(head.run(slurm_nodes.COMMAND))}


def reasons_of_drains(head):
    return {name: node.reason for name, node in nodes_of(head).items() if "drained" in node.states}


def test_the_cap_check_mode_and_other_peoples_reasons(head, tmp_path):
    head.run("scontrol update nodename=n1 state=drain reason='new rails'")
    sick = {host: {"checks": ["gpus/drift"], "message": "GPUs: 7 '$(id)\""} for host in ("n1", "n2", "n3", "n4", "n9")}
    all_clean = {"sick": {}, "clean": [{"hosts": ["n1", "n2", "n3", "n4"], "unchecked": []}]}

    def drain(name, verdicts, **keywords):
        task = {"hpc.insight.census_drain": {"verdicts": verdicts, "max_nodes": 2}, "register": name}
        return task | {"become": True} | keywords

    edit = 'scontrol update nodename=n3 state=drain reason="$(sinfo -hn n3 -o %E), RMA open"'
    tasks = [
        drain("refused", {"sick": sick, "clean": []}, become=False, ignore_errors=True),
        drain("preview", {"sick": sick, "clean": []}, check_mode=True),
        drain("first", {"sick": sick, "clean": []}),
        drain("again", {"sick": {"n2": sick["n2"]}, "clean": []}),
        {"raw": edit, "become": True},
        drain("mended", all_clean),
        {"copy": {"content": "{{ [refused, preview, first, again, mended] | to_json }}", "dest": f"{tmp_path}/results"}}
        | {"delegate_to": "localhost"},
    ]
    inventory = write_inventory(tmp_path, head=head.host_vars())
    log = run_playbook(tmp_path, [{"hosts": "head", "gather_facts": False, "tasks": tasks}], "-i", inventory).stdout

    refused, preview, first, again, mended = json.loads((tmp_path / "results").read_text())
    assert not refused["changed"] and "as root or as an administrator of Slurm" in refused["msg"]
    for result in (preview, first):
        assert (result["changed"], result["drained"], result["over_cap"]) == (True, ["n2", "n3"], ["n4"])
        assert result["left_alone"] == {
            "n1": "it has another's reason: new rails",
            "n9": "Slurm has no node of this name",
        }
    assert "Would drain n2" in log and "1 sick node not drained" in log
    assert (again["changed"], mended["resumed"]) == (False, ["n2"])
    reasons = reasons_of_drains(head)
    assert re.fullmatch(r"hpc.insight gpus/drift: GPUs: 7 ' \(id\) #\w{6}, RMA open", reasons.pop("n3"))
    assert reasons == {"n1": "new rails"} and nodes_of(head)["n2"].reason is None
    head.run("scontrol update nodename=n1,n3 state=undrain")


@pytest.mark.slow
def test_the_role_drains_only_when_asked_and_resumes_after_a_repair(head, tmp_path):
    roots = {host: synthetic_node(tmp_path / host, gpus=0) for host in ("n1", "n2", "n3", "n4")}
    source = {"plugin": "hpc.insight.scheduler", "scheduler": "slurm", "command_prefix": shlex.join(head.ssh())}
    (tmp_path / "cluster.scheduler.yml").write_text(json.dumps(source))
    hosts = {host: {"ansible_connection": "local", "node_census_sysroot": str(root)} for host, root in roots.items()}
    inventory = write_inventory(tmp_path, head=head.host_vars(), **hosts)

    def census(*arguments, succeeds=True, **variables):
        variables |= {"node_census_dest": "census/today"}
        variables |= {"node_census_hosts": "slurm", "node_census_drain_host": "head", "node_census_drain_become": True}
        arguments += ("-i", "cluster.scheduler.yml", "-i", inventory, "-e", json.dumps(variables))
        return run_playbook(tmp_path, ROOT / "playbooks/node_census.yml", *arguments, succeeds=succeeds).stdout

    write(roots["n2"], {"proc/meminfo": f"MemTotal: {240 * 2**20} kB"})
    assert "Start with n2." in census() and not reasons_of_drains(head)
    assert "Would drain n2" in census("--check", node_census_drain=True) and not reasons_of_drains(head)
    log = census("--limit", "n2", node_census_drain=True, node_census_fail_on="critical", succeeds=False)
    assert "set to fail on critical" in log and "census/today/limited/report.html" in log
    assert reasons_of_drains(head)["n2"].startswith("hpc.insight memory/drift: Memory: 240.0 GiB (peers: 256.0 GiB)")

    write(roots["n2"], {"proc/meminfo": f"MemTotal: {256 * 2**20} kB"})
    log = census("--limit", "n2", node_census_drain=True, node_census_fail_on="warning")
    assert "The scheduler has it as drained" in log and "Resumed n2" in log and not reasons_of_drains(head)

    play = {"hosts": "head", "gather_facts": False, "tasks": example_tasks("census_drain")}
    assert "No node was drained or resumed." in run_playbook(tmp_path, [play], "-i", inventory).stdout


@pytest.mark.end_to_end
def test_a_gpus_fault_through_a_wrapped_log_a_restart_and_a_persons_commands(head, tmp_path):
    roots = {host: synthetic_node(tmp_path / host) for host in ("n1", "n2")}
    hosts = {host: {"ansible_connection": "local", "node_census_sysroot": str(root)} for host, root in roots.items()}
    inventory = write_inventory(tmp_path, head=head.host_vars(), **hosts)
    variables = {"node_census_hosts": "n1,n2", "node_census_drain": True, "node_census_drain_host": "head"}

    def census(boot, second=None):
        line = "NVRM: Xid (PCI:0000:3b:00): 79, pid=1" if second else "Linux"
        write(roots["n1"], {"proc/sys/kernel/random/boot_id": boot, "dev/kmsg": f"3,1,{second or 0}000000,-;{line}"})
        extra = json.dumps(variables | {"node_census_drain_become": True})
        return run_playbook(tmp_path, ROOT / "playbooks/node_census.yml", "-i", inventory, "-e", extra).stdout

    assert "Drained n1" in census("first", 5)
    head.run("scontrol update nodename=n1 state=resume")
    assert "somebody resumed it" in census("first", 5) and not reasons_of_drains(head)
    assert "Drained n1" in census("first", 9)
    assert "holds until it restarts" in census("first")
    assert "Resumed n1" in census("second") and not reasons_of_drains(head)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    ["CPUs={cpus} RealMemory={mib}", "CPUs={cpus} RealMemory={more_mib}", "CPUs={more_cpus}", "CPUs=1 RealMemory=1"],
)
def test_slurm_drains_for_what_the_census_says_and_takes_its_corrected_line(head_to_restart, settings, tmp_path):
    """Here a real slurmd reports this machine, and nothing overrides what it finds."""
    facts = facts_of("/", "cpu", "memory")
    cpus, mib = facts["cpu"]["logical"], facts["memory"]["total_bytes"] // 2**20

    def judged_by_both(line):
        head_to_restart.run(f"bash /srv/slurm/restart-with {shlex.quote(line)}")
        node = nodes_of(head_to_restart)["real"]
        record = make_record("real", {"ansible_facts": {"hpc_node": facts}}, 1, node._asdict() | {"type": "slurm"})
        write(tmp_path, {"nodes/real.json": json.dumps(record)})
        summary = census_report([str(tmp_path)], NodePricing("", None, lambda hardware: None))
        assert ("drained" in node.states) == bool(summary["severities"]["critical"]), node
        return summary

    summary = judged_by_both(
        "NodeName=real " + settings.format(cpus=cpus, more_cpus=cpus + 1, mib=mib, more_mib=mib + 1)
    )
    assert summary["severities"]["critical"] == ("more" in settings)
    for line in summary["slurm_lines"]:
        assert judged_by_both(line)["findings"] == []
