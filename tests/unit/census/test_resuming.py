"""Runs in sequence after which a fault may look gone, and is not."""

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._node.kernel_log import classify
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.nodes import slurm
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.draining import Policy, plan_drains
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import SiteRules, census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder

from tests.support.practice import PORT

HOSTS = [f"n{number}" for number in range(1, 9)]
DOWN = {f"{PORT}/state": "1: DOWN"}


@pytest.fixture
def cluster(node, census, prices, tmp_path):
    class Cluster:
        def __init__(self):
            self.out, self.memory = {}, {}

        def run(self, rules=None, **facts):
            folder = census({host: facts.get(host) or node() for host in HOSTS})
            verdicts = census_report([folder], prices, OutputFolder(tmp_path), rules=rules or SiteRules())["verdicts"]
            states = {host: f"IDLE+DRAIN Reason={reason}" for host, reason in self.out.items()}
            listing = "".join(f"NodeName={host} RealMemory=1 State={states.get(host, 'IDLE')}\n" for host in HOSTS)
            plan = plan_drains(verdicts, slurm.parse(listing), Policy(), self.memory)
            self.out = {
                host: why for host, why in (self.out | plan.drain | plan.reword).items() if host not in plan.resume
            }
            self.memory = plan.memory
            return sorted(self.out)

    return Cluster()


@pytest.fixture
def state(node):
    def facts(boot="a", load=0, xid=None, **subsets):
        made = node() | subsets
        made["kernel"] |= {"boot_id": boot, "load": [load] * 3}
        if xid:
            made["kernel_log"] = classify(f"[1.0] NVRM: Xid (PCI:0000:3b:00): {xid}, pid=1, a fault")
        return made

    return facts


def disk(node, point, free):
    sizes = {"size_bytes": 100, "used_bytes": 100 - free, "available_bytes": free, "inodes": 0}
    return [*node()["mounts"], node()["mounts"][0] | {"mount": point, "responding": True} | sizes]


def test_a_full_disk_is_not_mended_by_a_load_but_by_room(cluster, state, node):
    assert cluster.run(n1=state(mounts=disk(node, "/local", 0))) == ["n1"]
    assert cluster.run(n1=state(load=2, mounts=disk(node, "/local", 0))) == ["n1"]
    assert cluster.run(n1=state(mounts=disk(node, "/local", 4))) == []


def test_a_job_may_have_filled_var_tmp(cluster, state, node):
    assert cluster.run(n1=state(load=8, mounts=disk(node, "/var", 0))) == []
    assert cluster.run(n1=state(load=8, mounts=disk(node, "/var/log", 0))) == ["n1"]


def test_a_gpus_tool_must_answer_again(cluster, state):
    hung = {"tool": "nvidia-smi", "fault": "no answer in 20 s", "gpus": []}
    assert cluster.run(n1=state(gpu_health=hung)) == ["n1"]
    assert cluster.run(n1=state(load=1, gpu_health=hung)) == ["n1"]
    assert cluster.run(n1=state(boot="b", gpu_health=None)) == ["n1"]
    assert cluster.run(n1=state(boot="b", gpu_health=hung | {"fault": None})) == []


def test_a_sites_pattern_must_be_tried_again(cluster, state):
    patterns = [{"name": "pump", "pattern": "pump", "severity": "critical"}]
    assert cluster.run(n1=state(kernel_log=classify("[1.0] pump stopped", None, patterns))) == ["n1"]
    assert cluster.run(n1=state(boot="b")) == ["n1"]
    assert cluster.run(n1=state(boot="b", kernel_log=classify("[0.0] Linux") | {"patterns": ["pump"]})) == []


def test_a_port_that_is_down_stays_so_when_the_others_fail(cluster, node):
    assert cluster.run(n1=node(DOWN)) == ["n1"]
    assert cluster.run(**dict.fromkeys(HOSTS, node(DOWN))) == ["n1"]
    assert cluster.run() == []


def test_an_acknowledgement_covers_one_event(cluster, state):
    rules = SiteRules(acknowledged=[{"hosts": "n1", "check": "kernel_log", "note": "reset"}])
    assert cluster.run(rules, n1=state(xid=48)) == cluster.run(rules, n1=state(xid=48)) == []
    assert cluster.run(rules, n1=state(xid=119)) == ["n1"]
    cluster.out = {}
    assert cluster.run(rules, n1=state(boot="b", xid=48)) == ["n1"]


def test_a_fault_that_found_no_place_is_remembered_until_a_restart(cluster, state, node):
    assert cluster.run(n1=node(gib=240), n2=node(gib=240)) == ["n1", "n2"]
    assert cluster.run(n1=node(gib=240), n2=node(gib=240), n3=state(xid=79), n4=state(xid=48)) == ["n1", "n2"]
    assert cluster.run(n3=state(), n4=state(boot="b")) == ["n3"]


def test_different_xids_have_no_common_cause(cluster, state):
    assert cluster.run(**{host: state(xid=79) for host in HOSTS[:5]}) == []
    assert cluster.run(**{host: state(xid=xid) for host, xid in zip(HOSTS, (79, 79, 48, 95, 119), strict=False)}) == [
        "n1",
        "n2",
    ]


def test_a_persons_resume_outlasts_a_run_that_cannot_read_the_log(cluster, state):
    assert cluster.run(n1=state(xid=79)) == ["n1"]
    cluster.out = {}
    assert cluster.run(n1=state(kernel_log=None, unreadable={"kernel_log": "denied"})) == []
    assert cluster.run(n1=state(xid=79)) == []
