"""What must hold before a node is drained on the census's word."""

import json
import subprocess

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._node.gather import gather
from ansible_collections.hpc.insight.plugins.module_utils._node.site import fault_in_items
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.nodes import slurm
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.draining import (
    Policy,
    own_reason,
    plan_drains,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.records import make_record, to_node
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.saving import retire_others, save_node
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._common.hostnames import expand
from hypothesis import given
from hypothesis import strategies as st

from tests.support.practice import PORT, UPTIME, log
from tests.support.shared import DATA, ROOT, need_program
from tests.support.sysroots import GIB, MOUNTS, write

MIB = 2**20
EDAC = "sys/devices/system/edac/mc/mc0"
NO_GPFS = {"proc/mounts": MOUNTS.replace("gpfs01 /gpfs gpfs rw 0 0\n", "")}
HUNG = "INFO: task cp:7 blocked for more than 120 seconds."


def alike(hosts, facts):
    return dict.fromkeys(expand(hosts), facts)


def test_some_hosts_are_held_against_saved_peers_and_the_fleets_report_stays(node, census, prices, tmp_path):
    folder = census(alike("n[2-4]", node()) | {"n1": node(gib=240), "n5": None})
    census_report([folder], prices, OutputFolder(tmp_path))
    whole = {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    summary = census_report([folder], prices, OutputFolder(tmp_path), hosts=["n1"])
    assert [finding["message"] for finding in summary["findings"]] == ["Memory: 240.0 GiB (peers: 256.0 GiB)"]
    assert (summary["totals"]["nodes"], summary["limited"]) == (1, True)
    assert {path: path.read_bytes() for path in whole} == whole
    assert json.loads((tmp_path / "limited/census.json").read_text()) == summary


@pytest.mark.parametrize(
    ("well", "ill", "changes", "expected"),
    [
        ("n1", "n2", {"gpus": 7}, ("gpus", "critical")),
        ("n1", "n2", {"gib": 128}, ("memory", "warning")),
        ("n1", "n2", {"files": NO_GPFS}, ("mount", "warning")),
        ("n[1-2]", "n[3-4]", {"files": NO_GPFS}, ("mount", "critical")),
        ("n1", "n[2-9]", {"files": NO_GPFS}, ("mount", "warning")),
        ("n1", "n[2-40]", {"files": NO_GPFS}, ("mount", "info")),
        ("head", "n[2-9]", {"files": NO_GPFS}, ("mount", "info")),
        ("n[1-2]", "n[3-9]", {"gib": 240}, ("memory", "warning")),
        ("n[1-4]", "n[5-9]", {"gib": 128}, ("memory", "info")),
        ("n1", "n[2-5]", {"files": {"sys/class/net/eth0/speed": 1000}}, ("port_speed", "warning")),
    ],
)
def test_the_worse_side_is_named_however_large(well, ill, changes, expected, node, findings):
    assert findings(alike(well, node()) | alike(ill, node(**changes))) == {(ill, *expected)}


def test_a_mount_of_its_own_on_every_node_is_no_finding_for_all_others(node, findings):
    fleet = {f"n{number}": node() for number in range(40)}
    for host, facts in fleet.items():
        facts["mounts"].append(facts["mounts"][1] | {"mount": f"/mnt/{host}"})
    assert findings(fleet) == set()


def test_a_counter_that_grows_and_a_new_event_are_changes(node, census, prices):
    def fleet(count, age):
        return {
            "dimm": node({f"{EDAC}/ce_count": count}),
            "cable": node({f"{PORT}/counters/link_downed": count}),
            "log": node(log(HUNG, age=age)),
            "same": node(log(HUNG) | {f"{EDAC}/ce_count": 7}),
            "restarted": node({f"{EDAC}/ce_count": 9 - count}),
        }

    changes = census_report([census(fleet(5, 60))], prices, previous=[census(fleet(3, 900))])["changes"]
    assert {(change["folded"], change["message"]) for change in changes} == {
        ("dimm", "The count of corrected memory errors rose from 3 to 5"),
        ("cable", "The counter link_downed of mlx5_0 port 1 rose from 3 to 5"),
        ("log", "New in the kernel log: hung tasks"),
    }


def test_the_worst_event_is_shown_with_its_age(node, census, prices):
    files = log("EDAC MC0: 1 UE on DIMM_A1", "EDAC MC0: 1 CE on DIMM_B2", age=3 * 86400) | {"proc/uptime": UPTIME}
    (finding,) = census_report([census({"n1": node(files)})], prices)["findings"]
    assert finding["severity"] == "critical"
    assert finding["detail"].startswith("1 line, the latest 3.0 days ago") and finding["detail"].endswith("DIMM_A1")


@pytest.mark.parametrize(
    ("name", "sample", "severities"),
    [
        ("machine_check", "{1}[Hardware Error]: event severity: corrected", ["warning"]),
        ("machine_check", "{1}[Hardware Error]: event severity: fatal", ["critical"]),
        ("xid", "NVRM: Xid (PCI:0000:3b:00): 48, pid=1", ["critical"]),
        ("oom_kill", "Memory cgroup out of memory: Killed process 7 (a)", []),
    ],
)
def test_a_file_of_version_1_0_is_classed_by_its_one_line(name, sample, severities, node):
    facts = node() | {"kernel_log": {"faults": {name: {"count": 1, "sample": sample}}}}
    record = {"format_version": 1, "host": "n1", "status": "reachable", "facts": facts}
    assert [finding.severity for finding in to_node(record, "n1.json").health] == severities


def test_a_file_of_version_1_0_with_mig_slices_has_no_finding(prices):
    assert census_report([str(DATA / "census/mig-slices")], prices)["findings"] == []


def test_a_sites_own_files_sysctls_and_commands(node, findings, tmp_path):
    def site(release, swappiness):
        write(tmp_path, {"etc/site-release": release, "proc/sys/vm/swappiness": swappiness})
        items = [{"file": "/etc/site-release"}, {"sysctl": "vm.swappiness"}, {"file": "/etc/none"}]
        items += [{"name": "echo", "command": "echo 'a; b' $HOME"}, {"command": "sh -c 'echo down; exit 3'"}]
        return gather(["!all"], str(tmp_path), 5, False, items)["site"]

    usual = site("secret", 10)
    assert list(usual.values()) == ["sha256 b37e50cedcd3", "10", "missing", "a; b $HOME", "status 3: down"]
    fleet = alike("n[1-3]", node() | {"site": usual})
    fleet |= {"n4": node() | {"site": site("other", 10)}, "n5": node() | {"site": site("secret", 60)}}
    assert findings(fleet) == {("n4", "site", "warning"), ("n5", "site", "warning"), ("n[1-5]", "site", "warning")}


def test_a_sysctl_of_this_machine():
    assert gather(["!all"], "/", 5, False, [{"sysctl": "kernel.ostype"}])["site"] == {"kernel.ostype": "Linux"}


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"name": "a"}, "exactly one of"),
        ({"file": "etc/motd"}, "not an absolute path"),
        ({"name": "/etc/motd", "sysctl": "a.b"}, "there twice"),
        ({"file": "/etc/issue", "severity": "critical"}, "severity needs expect"),
        ({"command": "echo 'a"}, "not closed"),
    ],
)
def test_a_wrong_item_to_compare_is_named(item, message):
    fault = fault_in_items([{"file": "/etc/motd"}, item])
    assert fault.startswith("compare, item 2: ") and message in fault


def test_corrected_lines_are_for_whole_nodes_and_leave_no_finding(node, census, prices):
    fleet = alike("n[1-3]", node()) | {"n4": node(gib=240)}
    (wrong,) = slurm.parse(
        "NodeName=n CPUTot=16 Sockets=16 CoresPerSocket=1 ThreadsPerCore=1 RealMemory=262145 Gres=gpu:v100:4,tmp:9 "
        "State=DOWN Reason=Low RealMemory"
    )
    summary = census_report([census(fleet, wrong._asdict() | {"state": "down"})], prices)
    line = "NodeName=n[1-3] CPUs=8 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=256000 Gres=gpu:a10:8,tmp:9"
    assert summary["slurm_lines"] == [line]
    assert [f["detail"] for f in summary["findings"] if f["check"] == "scheduler_state"] == ["Low RealMemory"]
    (right,) = slurm.parse(line.replace("CPUs=", "CPUTot=") + " State=IDLE")
    assert census_report([census(alike("n[1-3]", node()), right._asdict())], prices)["findings"] == []


@pytest.mark.parametrize(("scheduler", "count"), [("slurm", 1), ("gridengine", 0)])
def test_only_slurm_allows_not_one_mebibyte_less(scheduler, count, node, findings):
    assert len(findings({"n1": node()}, scheduler={"type": scheduler, "memory_bytes": 256 * GIB + MIB})) == count


def slurm_node(name, state="IDLE", reason="none"):
    return slurm.parse(f"NodeName={name} RealMemory=1 State={state} Reason={reason} [root@2026-01-31T18:00:00]")[0]


def test_a_node_is_resumed_only_if_what_drained_it_was_checked_again(node, census, prices):
    def resumed(fleet, checks):
        verdicts = census_report([census(fleet)], prices)["verdicts"]
        return plan_drains(
            verdicts, [slurm_node("n1", "IDLE+DRAIN", own_reason(checks, "x"))], Policy(), {}
        ).resume == ["n1"]

    assert resumed({"n1": node()}, ["kernel_log"])
    assert not resumed({"n1": node({"dev/kmsg": None})}, ["kernel_log"])
    assert resumed({"n1": node(log(HUNG))}, ["kernel_log"])
    assert not resumed({"n1": None}, ["kernel_log"])
    assert resumed(alike("n[1-3]", node()), ["memory/drift"])
    assert not resumed({"n1": node(gib=240)}, ["memory/drift"])
    assert not resumed({"n1": node()}, ["below_scheduler"])
    assert not resumed(alike("n[1-3]", node()), ["memory/expected"])
    assert not resumed({"n1": node()}, ["site/fabric_manager"])
    with_root_answering = node()
    with_root_answering["mounts"][0]["responding"] = True
    assert resumed({"n1": with_root_answering}, ["dead_mount/root"])
    assert not resumed({"n1": with_root_answering}, ["dead_mount/scratch"])


def test_a_host_that_no_slice_tried_is_not_drained(node, census, prices):
    summary = census_report([census({"n1": node()})], prices, hosts=["n1", "n2"])
    assert (summary["severities"]["critical"], summary["verdicts"]["sick"]) == (1, {})


@given(st.text(), st.sampled_from(["", " do not resume", "x"]))
def test_a_reason_is_the_censuss_own_until_somebody_edits_it(message, addition):
    drained = slurm_node("n1", "IDLE+DRAIN", own_reason(["gpus/drift"], message) + addition)
    clean = plan_drains({"sick": {}, "clean": [{"hosts": ["n1"], "unchecked": []}]}, [drained], Policy(), {})
    sick = plan_drains({"sick": {"n1": {"checks": ["raid"], "message": "m"}}, "clean": []}, [drained], Policy(), {})
    untouched, own = ([], {}), (["n1"], {"n1": own_reason(["gpus/drift", "raid"], "m")})
    assert (clean.resume, sick.reword) == (untouched if addition else own) and not sick.drain


def test_promtool_accepts_the_metrics_and_the_alerts_fire(node, census, prices, tmp_path):
    fleet = {"n1": node({f"{EDAC}/ue_count": 1}), 'a"b\\': node(), "n3": None}
    census_report([census(fleet)], prices, OutputFolder(tmp_path))
    text = (tmp_path / "census.prom").read_text()
    assert {
        "hpc_census_timestamp_seconds 1790000000",
        'hpc_census_nodes{status="reachable"} 2',
        'hpc_census_findings{severity="critical"} 1',
        'hpc_census_node_up{node="n3"} 0',
        'hpc_census_node_findings{node="n1",check="memory_errors",severity="critical",acknowledged="false"} 1',
    } <= set(text.splitlines())
    promtool = need_program("promtool")
    subprocess.run([promtool, "check", "metrics"], input=text, text=True, check=True)
    subprocess.run([promtool, "check", "rules", ROOT / "roles/node_census/files/alerts.yml"], check=True)
    subprocess.run([promtool, "test", "rules", DATA / "census/alert-tests.yml"], check=True)


def test_files_that_the_census_did_not_write_stay(node, prices, tmp_path):
    foreign = ["nodes/db1.json", "previous/nodes/db2.json", "cluster-info/n2/notes", "retired/cluster-info/n2/notes"]
    write(tmp_path, dict.fromkeys(foreign, '{"name": "db"}') | {"nodes/broken.json": "{"})

    def save(host):
        record = make_record(host, {"ansible_facts": {"hpc_node": node()}}, 1, {})
        save_node(OutputFolder(tmp_path), record, {"cpuinfo": "text"})

    for host in ("n1", "n2"):
        save(host)
    assert retire_others(OutputFolder(tmp_path), ["n1"]) == ["n2"]
    summary = census_report([str(tmp_path)], prices, hosts=["n1"])
    assert summary["totals"]["nodes"] == 1 and "db1.json: this is not a node's file" in " ".join(summary["notes"])
    assert "previous/nodes/db2.json" in summary["notes"][-1]
    with pytest.raises(InsightError, match=r"db2\.json: this is not a node's file"):
        save("db2")
    assert {(tmp_path / name).read_text() for name in foreign} == {'{"name": "db"}\n'}
