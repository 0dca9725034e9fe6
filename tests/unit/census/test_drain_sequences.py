"""Any order of faults, repairs, restarts, people's commands and runs, from nodes' facts to Slurm's states."""

import copy
import json
import tempfile
from pathlib import Path

from ansible_collections.hpc.insight.plugins.module_utils._node.kernel_log import classify
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.nodes import slurm
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.draining import Policy, plan_drains
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.judgement import judge
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.verdicts import verdicts
from ansible_collections.hpc.insight.plugins.plugin_utils._census.model import Expectation, HostPattern
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.records import make_record, to_node
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from tests.support.sysroots import facts_of, synthetic_node

HOSTS = [f"n{number}" for number in range(1, 9)]
TROUBLED = st.sampled_from(HOSTS[:3])
EXPECTED = [Expectation(HostPattern(frozenset(), ("*",)), {"mount": {"/scratch": "mounted"}})]
with tempfile.TemporaryDirectory() as folder:
    HEALTHY = facts_of(synthetic_node(Path(folder) / "node"))


class Host:
    def __init__(self):
        self.boots = 0
        self.log = []
        self.has_corrected_errors = False
        self.state, self.reason = "IDLE", None
        self.is_persons = self.is_overruled = False
        self.waits = False  # for a place among those that may be out
        self.was_seen_broken = False  # or the latest line that the census has seen since it restarted

    @property
    def is_out(self):
        return "DRAIN" in self.state and not self.is_persons

    def facts(self, is_server_dead):
        facts = copy.deepcopy(HEALTHY)
        facts["kernel"]["boot_id"] = str(self.boots)
        facts["kernel_log"] = classify("\n".join(["[0.0] Linux", *self.log]))
        facts["memory"]["edac"] = {"corrected": int(self.has_corrected_errors), "uncorrected": 0}
        for mount in facts["mounts"]:
            if mount["mount"] == "/scratch" and is_server_dead:
                mount.update(responding=False, error="no answer")
        return facts


class Cluster(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.hosts = {name: Host() for name in HOSTS}
        self.memory = {}
        self.events = 0

    @rule(name=TROUBLED)
    def a_gpu_fails(self, name):
        host, self.events = self.hosts[name], self.events + 1
        host.log.append(f"[{self.events}.0] NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.")
        host.is_overruled = False

    @rule(name=TROUBLED)
    def the_log_wraps_and_a_bit_flips(self, name):
        self.hosts[name].log.clear()
        self.hosts[name].has_corrected_errors = True

    @rule(name=TROUBLED, by_slurm=st.booleans())
    def it_restarts(self, name, by_slurm):
        host = self.hosts[name]
        host.boots, host.log, host.was_seen_broken = host.boots + 1, [], False
        host.waits = False
        host.state = host.state.removesuffix("+REBOOT_REQUESTED")
        if by_slurm and host.reason and not host.reason.endswith("issued"):
            host.reason += " : reboot issued"

    @rule(name=TROUBLED)
    def a_person_asks_for_a_reboot(self, name):
        if self.hosts[name].is_out:
            self.hosts[name].state = "IDLE+DRAIN+REBOOT_REQUESTED"

    @rule(name=TROUBLED)
    def a_person_drains(self, name):
        host = self.hosts[name]
        host.state, host.reason, host.is_persons = "IDLE+DRAIN", f"{host.reason or ''} ticket 7", True

    @rule(name=TROUBLED)
    def a_person_resumes(self, name):
        host = self.hosts[name]
        if host.state != "IDLE":
            host.is_overruled = bool(host.log) and host.was_seen_broken == host.log[-1]
            host.state, host.reason, host.is_persons = "IDLE", None, False

    @rule(is_server_dead=st.booleans(), has_expected=st.booleans())
    def the_census_runs(self, is_server_dead, has_expected):
        nodes, listing = [], ""
        for name, host in self.hosts.items():
            nodes.append(
                to_node(make_record(name, {"ansible_facts": {"hpc_node": host.facts(is_server_dead)}}, 1, {}), "")
            )
            listing += f"NodeName={name} RealMemory=1 State={host.state} Reason={host.reason or 'none'}\n"
        census = verdicts(nodes, judge(nodes, nodes, EXPECTED * has_expected))
        plan = plan_drains(census, slurm.parse(listing), Policy(), self.memory)
        self.memory = json.loads(json.dumps(plan.memory))
        for name, host in self.hosts.items():
            self._check(name, host, plan)
            if reason := (plan.drain | plan.reword).get(name):
                host.state, host.reason = "IDLE+DRAIN", reason
            elif name in plan.resume:
                host.state, host.reason = "IDLE", None
            if host.state == "IDLE+DRAIN" and host.is_out:
                assert name in plan.drain or name in plan.left_alone
                host.was_seen_broken = host.log[-1] if host.log else host.was_seen_broken or host.waits
            host.waits = name in plan.over_cap or (host.waits and host.is_persons and bool(host.log))
        assert sum(host.is_out for host in self.hosts.values()) <= 2
        assert not plan.over_cap or sum(host.is_out for host in self.hosts.values()) == 2

    def _check(self, name, host, plan):
        if host.is_persons or "REBOOT" in host.state:
            assert name not in (*plan.drain, *plan.reword, *plan.resume)
        elif host.is_out:
            # A fault that came and went unseen after a restart cannot be known.
            assert (name in plan.resume) == (not host.log and not host.was_seen_broken)
        else:
            assert (name in (*plan.drain, *plan.over_cap)) == bool(host.waits or (host.log and not host.is_overruled))


TestCluster = Cluster.TestCase
TestCluster.settings = settings(max_examples=40, stateful_step_count=25)
