"""Which nodes are drained and resumed: from findings to verdicts, to a plan, and to scontrol's commands."""

import shlex
from hashlib import sha256
from types import SimpleNamespace

import pytest
from ansible_collections.hpc.insight.plugins.action.census_drain import ActionModule
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.nodes import slurm
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.draining import (
    Plan,
    Policy,
    own_reason,
    plan_drains,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.judgement import judge
from ansible_collections.hpc.insight.plugins.plugin_utils._census.analysis.verdicts import verdicts
from ansible_collections.hpc.insight.plugins.plugin_utils._census.model import (
    Acknowledgement,
    Configured,
    Expectation,
    Finding,
    HostPattern,
    Node,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

EVERY_HOST = HostPattern(frozenset(), ("*",))
KNOWN = Acknowledgement(EVERY_HOST, "raid", None, None, "")


def sealed(text):
    return f"{text} #{sha256(text.encode()).hexdigest()[:6]}"


RAID = sealed("hpc.insight raid: md0 is degraded")
LOG = sealed("hpc.insight kernel_log: Xid 48")
LOG_AND_RAID = sealed("hpc.insight kernel_log,raid: md0 is degraded")
STAYS = {"n1": "it stays drained: md0 is degraded"}


def listing(**nodes):
    """Write what scontrol shows for nodes that are each given as a state and a reason."""
    lines = []
    for name, (state, reason) in nodes.items():
        why = f" Reason={reason} [root@2026-01-31T18:00:00]" if reason else ""
        lines.append(f"NodeName={name} RealMemory=1 State={state}{why}\n")
    return "".join(lines)


def found(sick=(), clean=(), unchecked=()):
    """Make the verdicts of a census that found a degraded RAID on the sick nodes."""
    faults = {host: {"checks": ["raid"], "message": "md0 is degraded"} for host in sick}
    return {"sick": faults, "clean": [{"hosts": list(clean), "unchecked": list(unchecked)}]}


def planned(census, max_nodes=5, **nodes):
    return plan_drains(census, slurm.parse(listing(**nodes)), Policy(max_nodes, 1), {})


def left(why):
    return Plan(left_alone={"n1": why})


@pytest.mark.parametrize(
    ("state", "reason", "expected"),
    [
        ("IDLE", None, Plan(drain={"n1": RAID})),
        ("ALLOCATED", None, Plan(drain={"n1": RAID})),
        ("IDLE+DRAIN", RAID, Plan(left_alone=STAYS)),
        ("IDLE+DRAIN", LOG, Plan(reword={"n1": LOG_AND_RAID}, left_alone=STAYS)),
        ("IDLE+REBOOT_REQUESTED", None, left("it is being rebooted")),
        ("DOWN", LOG, Plan(drain={"n1": LOG_AND_RAID})),
        ("DOWN", "waiting for a DIMM", left("it has another's reason: waiting for a DIMM")),
        ("DOWN+NOT_RESPONDING", "Not responding", left("it has another's reason: Not responding")),
        ("IDLE+DRAIN", "benchmarks", left("it has another's reason: benchmarks")),
        ("IDLE+DRAIN", None, left("it has another's reason: none")),
        ("IDLE+DRAIN", LOG.replace("48", "79"), left(f"it has another's reason: {LOG.replace('48', '79')}")),
    ],
)
def test_a_sick_node(state, reason, expected):
    assert planned(found(sick=["n1"]), n1=(state, reason)) == expected


@pytest.mark.parametrize(
    ("state", "reason", "expected"),
    [
        ("IDLE+DRAIN", RAID, Plan(resume=["n1"])),
        ("MIXED+DRAIN", RAID, Plan(resume=["n1"])),
        ("IDLE+DRAIN", f"{RAID} : reboot issued", Plan(resume=["n1"])),
        ("IDLE+DRAIN+REBOOT_REQUESTED", f"{RAID} : Reboot ASAP", left("it is being rebooted")),
        ("IDLE+DRAIN", f"{RAID} : keep it out", Plan()),
        ("IDLE", None, Plan()),
        ("DOWN", RAID, Plan()),
        ("IDLE+DRAIN", "benchmarks", Plan()),
        ("IDLE+DRAIN", f"keep out: {RAID}", Plan()),
        ("IDLE+DRAIN", LOG_AND_RAID, left("it was drained for kernel_log, which was not checked now")),
        ("DOWN+DRAIN", RAID, left("Slurm has it as down+drain")),
        ("IDLE+DRAIN+NOT_RESPONDING", RAID, left("Slurm has it as idle+drain+not_responding")),
        ("UNKNOWN+DRAIN", RAID, left("Slurm has it as unknown+drain")),
    ],
)
def test_a_clean_node_whose_kernel_log_is_unreadable(state, reason, expected):
    assert planned(found(clean=["n1"], unchecked=["kernel_log"]), n1=(state, reason)) == expected


def test_a_second_fault_does_not_make_the_census_forget_the_first():
    reason = planned(found(sick=["n1"]), n1=("IDLE+DRAIN", LOG)).reword["n1"]
    assert planned(found(clean=["n1"], unchecked=["kernel_log"]), n1=("IDLE+DRAIN", reason)).resume == []
    assert planned(found(clean=["n1"]), n1=("IDLE+DRAIN", reason)).resume == ["n1"]


def test_the_cap_counts_new_drains_alone_in_the_order_of_the_names():
    nodes = dict.fromkeys(["n10", "n9", "n3", "n11"], ("IDLE", None)) | {"n1": ("IDLE+DRAIN", LOG)}
    census = found(sick=[*nodes, "n2"], clean=["n4"])
    assert planned(census, 2, **nodes) == Plan(
        drain={"n3": RAID, "n9": RAID},
        reword={"n1": LOG_AND_RAID},
        over_cap=["n10", "n11"],
        left_alone={"n2": "Slurm has no node of this name"} | STAYS,
    )
    assert planned(census, 0, **nodes).over_cap == ["n3", "n9", "n10", "n11"]


def test_a_reason_is_one_short_line_of_plain_characters():
    assert own_reason(["raid", "gpus/drift"], 'a="b"\n[c@d] é') == sealed("hpc.insight gpus/drift,raid: a b c d")
    assert own_reason(["raid"], "x" * 200) == sealed("hpc.insight raid: " + "x" * 120)


def test_the_limit_is_on_all_that_is_out_in_each_partition_and_the_worst_goes_first():
    text = "".join(f"NodeName=a{n} RealMemory=1 State=IDLE Partitions=a\n" for n in range(1, 30))
    text += f"NodeName=a30 RealMemory=1 State=IDLE+DRAIN Partitions=a Reason={LOG}\n"
    text += "".join(f"NodeName=b{n} RealMemory=1 State=IDLE Partitions=b\n" for n in range(1, 8))
    census = found(sick=["a1", "a2", "a9", "b1", "b2", "b3"])
    census["sick"]["a9"] = census["sick"]["a9"] | {"lasts": True}

    def drained(**policy):
        return list(plan_drains(census, slurm.parse(text), Policy(**policy), {}).drain)

    assert (drained(), drained(max_share=0.07)) == (["a9", "a1", "b1", "b2"], ["a9", "b1"])
    assert drained(checks=["kernel_log"]) == drained(max_share=0) == []


def fault(severity, check="raid", host="n1", message="m", **more):
    return Finding(severity, "health", check, "", message, host, **more)


def verdicts_on(*nodes, peers=(), expected=None):
    expectations = [Expectation(EVERY_HOST, expected)] if expected else []
    return verdicts(list(nodes), judge(list(nodes), [*nodes, *peers], expectations))


def gpu_node(host, gpus=8, **more):
    return Node(host, traits={"gpus": {"": gpus}}, **more)


@pytest.mark.parametrize(
    ("status", "findings", "expected"),
    [
        ("reachable", [], "clean"),
        ("reachable", [fault("info")], "clean"),
        ("reachable", [fault("warning", acknowledgement=KNOWN)], "clean"),
        ("reachable", [fault("info", "bond"), fault("warning")], "clean"),
        ("reachable", [fault("critical", acknowledgement=KNOWN)], "clean"),
        ("reachable", [fault("critical")], "sick"),
        ("unreachable", [], "neither"),
        ("failed", [], "neither"),
        ("missing", [fault("critical", "missing")], "neither"),
    ],
)
def test_a_node_is_sick_or_clean_or_neither(status, findings, expected):
    verdict = verdicts_on(Node("n1", status, health=findings))
    assert (bool(verdict["sick"]), bool(verdict["clean"])) == (expected == "sick", expected == "clean")


def test_a_verdict_has_every_critical_check_and_is_for_the_nodes_asked_about():
    health = [fault("critical"), fault("warning", "bond"), fault("critical", "nvme")]
    peers = [gpu_node("n2"), gpu_node("n3"), gpu_node("n4"), gpu_node("n5", 7)]
    nodes = [gpu_node("n1", 7, health=health)]
    assert {finding.host for finding in judge(nodes, nodes + peers, []).findings} == {"n1"}
    sick = verdicts_on(*nodes, peers=peers)["sick"]
    assert list(sick) == ["n1"] and sick["n1"]["checks"] == ["gpus/drift", "nvme", "raid"] and sick["n1"]["lasts"]


def test_an_expected_value_excuses_its_own_finding_and_no_other():
    peers = [gpu_node("n2"), gpu_node("n3")]
    verdict = verdicts_on(gpu_node("n1", 7, health=[fault("critical")]), peers=peers, expected={"gpus": {"": 7}})
    assert verdict["sick"]["n1"]["checks"] == ["raid"]
    assert verdicts_on(gpu_node("n1", 7), expected={"gpus": {"": 8}})["sick"]["n1"]["checks"] == ["gpus/expected"]


def test_a_fault_that_was_found_twice_counts_at_its_worst():
    node = Node("n1", health=[fault("warning", "gpu_driver"), fault("critical", "gpu_driver")])
    assert [finding.severity for finding in judge([node], [node], []).findings] == ["critical"]
    node = Node("n1", health=[fault("warning", "kernel_log"), fault("critical", "kernel_log")])
    assert [finding.severity for finding in judge([node], [node], []).findings] == ["warning", "critical"]


@pytest.mark.parametrize(
    ("check", "node", "beside", "is_checked"),
    [
        ("kernel_log", Node("n1"), {}, True),
        ("kernel_log", Node("n1", unreadable={"kernel_log": "denied"}), {}, False),
        ("raid", Node("n1", unreadable={"kernel_log": "denied"}), {}, True),
        ("below_scheduler", Node("n1"), {}, False),
        ("below_scheduler", Node("n1", configured=Configured(cores=4)), {}, True),
        ("gpus/drift", gpu_node("n1"), {}, False),
        ("gpus/drift", gpu_node("n1"), {"peers": [gpu_node("n2"), gpu_node("n3")]}, True),
        ("gpus/drift", gpu_node("n1"), {"expected": {"gpus": {"": 8}}}, True),
        ("gpus/drift", Node("n1"), {"peers": [gpu_node("n2"), gpu_node("n3")]}, False),
    ],
)
def test_a_check_counts_as_made_only_if_it_had_something_to_go_by(check, node, beside, is_checked):
    (clean,) = verdicts_on(node, **beside)["clean"]
    assert (clean["hosts"], check not in clean["unchecked"]) == (["n1"], is_checked)


class Drain(ActionModule):
    """The action, with a list in place of the head node. tests/integration/scheduler has it with a real Slurm."""

    def __init__(self, nodes, check_mode=False, refuses=None):
        self._task = SimpleNamespace(check_mode=check_mode, delegate_to="head")
        self.nodes, self.refuses = nodes, refuses
        self.commands, self.lines, self.warnings = [], [], []
        self.show, self.warn = self.lines.extend, self.warnings.append

    def _compute_environment_string(self):
        return ""

    def run_script(self, script):
        self.commands.append(shlex.split(script))
        if self.refuses in self.commands[-1]:
            return 1, "x" * 400 + "\n  Access denied\n"
        return 0, self.nodes.replace("\n", "\r\n")

    def given(self, census, max_nodes=1):
        return self.perform(
            {
                "verdicts": census,
                "max_nodes": max_nodes,
                "max_share": 1,
                "checks": None,
                "scontrol": "/opt/my slurm/scontrol",
            }
        )


FLEET = listing(
    n1=("IDLE", None), n2=("IDLE", None), n3=("IDLE+DRAIN", LOG), n4=("DOWN", "PSU"), n5=("IDLE+DRAIN", RAID)
)
CENSUS = found(sick=["n1", "n2", "n3", "n4"], clean=["n5"])
UNDONE = {"over_cap": ["n2"], "left_alone": {"n3": STAYS["n1"], "n4": "it has another's reason: PSU"}}


@pytest.mark.parametrize(
    ("check_mode", "verbs"),
    [(False, ["Drained", "Gave", "Resumed"]), (True, ["Would drain", "Would give", "Would resume"])],
)
def test_the_plan_is_carried_out_and_told(check_mode, verbs):
    action = Drain(FLEET, check_mode)
    assert action.given(CENSUS) == {"changed": True, "drained": ["n1"], "resumed": ["n5"], **UNDONE}
    assert action.commands[0] == ["/opt/my slurm/scontrol", "--all", "--oneliner", "show", "nodes"]
    updates = [
        ["update", "NodeName=n1", "State=DRAIN", f"Reason={RAID}"],
        ["update", "NodeName=n3", "State=DRAIN", f"Reason={LOG_AND_RAID}"],
        ["update", "NodeName=n5", "State=UNDRAIN"],
    ]
    assert [command[1:] for command in action.commands[1:]] == ([] if check_mode else updates)
    assert action.lines == [
        f"{verbs[0]} n1: {RAID}",
        f"{verbs[1]} n3 a new reason: {LOG_AND_RAID}",
        f"{verbs[2]} n5",
        "Left n3 alone: it stays drained: md0 is degraded",
        "Left n4 alone: it has another's reason: PSU",
    ]
    assert action.warnings == ["1 sick node not drained, since too many are out in that partition or this run: n2"]


@pytest.mark.parametrize(
    ("census", "max_nodes", "changed"),
    [(found(sick=["n1"]), 1, True), (found(sick=["n3"]), 0, True), (found(clean=["n5"]), 0, True), (found(), 1, False)],
)
def test_changed_and_the_last_line_are_truthful(census, max_nodes, changed):
    action = Drain(FLEET)
    assert action.given(census, max_nodes)["changed"] == changed
    assert (action.lines[-1] == "No node was drained or resumed.", action.warnings) == (not changed, [])


def test_a_refusal_fails_the_task_and_what_was_done_before_it_is_told():
    result = Drain(FLEET, refuses="NodeName=n3").given(CENSUS)
    message = result.pop("msg")
    assert result == {"failed": True, "changed": True, "drained": ["n1"], "resumed": [], **UNDONE}
    assert message.startswith(f"/opt/my slurm/scontrol update NodeName=n3 failed on head: {'x' * 286} Access denied. ")


@pytest.mark.parametrize(
    ("nodes", "census", "max_nodes", "message"),
    [
        (FLEET, {"sick": {}}, 1, "verdicts lacks sick or clean"),
        (FLEET, CENSUS, -1, "max_nodes is below 0"),
        (FLEET + "NodeName=n6", CENSUS, 1, "scontrol on head: the record of n6 is cut off"),
    ],
    ids=range(3),
)
def test_wrong_input_changes_no_node(nodes, census, max_nodes, message):
    action = Drain(nodes)
    with pytest.raises(InsightError, match=message):
        action.given(census, max_nodes)
    assert not action.commands[1:]
