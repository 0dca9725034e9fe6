import gzip
import json
import re
import sys

import pytest
from ansible_collections.hpc.insight.plugins.inventory import scheduler as inventory_plugin
from ansible_collections.hpc.insight.plugins.inventory.scheduler import read_node_list
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.errors import SchedulerError
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.nodes import slurm
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shared import DATA

SAVED = DATA / "scheduler"
SLURM = sorted(SAVED.glob("slurm/*/*"))
READABLE = [*SLURM, *SAVED.glob("gridengine/qhost*"), SAVED / "gridengine/qconf-sel.txt", *SAVED.glob("[ph]*/*")]
READABLE += SAVED.glob("short-lists/*")
MIB, GIB = 2**20, 2**30


def short(path):
    return str(path.relative_to(SAVED))


def nodes_in(path, scheduler="auto"):
    return {node.name: node for node in read_node_list(scheduler, path).nodes}


@pytest.mark.parametrize("path", SLURM, ids=short)
def test_every_form_of_slurm_gives_the_same_cluster(path):
    nodes = nodes_in(path)
    assert {name: (node.states, node.partitions) for name, node in nodes.items()} == {
        "node01": (["busy"], ["batch", "debug"]),
        "node02": (["idle"], ["batch"]),
        "node03": (["down", "drained"], ["batch"]),
    }
    if path.name == "sinfo-N.txt":
        assert nodes["node02"].cores is nodes["node02"].memory_bytes is None
        return
    assert [(node.cores, node.memory_bytes / MIB) for node in nodes.values()] == [(4, 4000), (4, 8000), (4, 4000)]
    assert [node.reason for node in nodes.values()] == [None, None, "bad DIMM | ticket 42"]
    cut_short = path.name == "sinfo-Nl.txt"
    assert nodes["node02"].features == ([] if cut_short else ["fast", "bigmem"])
    assert nodes["node02"].gpus == (None if cut_short else 0)


@pytest.mark.parametrize(
    ("state", "states"),
    [
        ("IDLE+CLOUD+POWERED_DOWN", ["powered_down"]),
        ("idle~", ["powered_down"]),
        ("MIXED+DRAIN", ["drained", "busy"]),
        ("drng", ["drained", "busy"]),
        ("IDLE+NOT_RESPONDING", ["down"]),
        ("alloc+", ["busy"]),
        ("UNKNOWN", []),
        *((state, ["idle"]) for state in ("resv", "reserved", "IDLE+RESERVED", "block", "blocked", "npc", "idle!")),
        *((state, ["busy"]) for state in ("ALLOCATED+RESERVED", "mix-", "alloc@", "MIXED+REBOOT_REQUESTED")),
        *((state, ["drained"]) for state in ("boot", "reboot")),
        *((state, ["down", "drained"]) for state in ("boot^", "reboot^", "boot*")),
        *((state, ["down"]) for state in ("DOWN+REBOOT_ISSUED", "reboot_issued", "idle^")),
        *((state, ["powered_down"]) for state in ("powered_dn", "powring_dn", "pow_up")),
    ],
)
def test_slurm_states(state, states):
    assert slurm.parse(f"NodeName=a RealMemory=1 State={state}")[0].states == states


@given(st.lists(st.tuples(st.sampled_from(["gpu", "gpu:a100", "gpu:1g.5gb", "shard"]), st.integers(0, 16)), min_size=1))
def test_slurm_gpus_add_up_and_a_reason_is_only_text(entries):
    gres = ",".join(f"{kind}:{count}(S:0,1)" for kind, count in entries)
    (node,) = slurm.parse(f"NodeName=a CPUTot=2 Gres={gres} RealMemory=1 State=IDLE Reason=CPUTot=9 Gres=gpu:99 [a@b]")
    slices = sum(count for kind, count in entries if kind == "gpu:1g.5gb")
    whole = sum(count for kind, count in entries if kind in ("gpu", "gpu:a100"))
    assert (node.gpus, node.mig_slices) == (None if slices else whole, slices)
    assert (node.cores, node.reason) == (2, "CPUTot=9 Gres=gpu:99")


@pytest.mark.parametrize("path", sorted(SAVED.glob("gridengine/qhost*")), ids=short)
def test_every_form_of_qhost_gives_the_same_cluster(path):
    nodes = nodes_in(path)
    assert list(nodes) == ["node01", "node02", "node03"]
    assert nodes["node01"].cores == 2
    assert nodes["node01"].memory_bytes == round((23.538 if "-F" in path.name else 23.5) * GIB)
    assert nodes["node03"].cores is nodes["node03"].memory_bytes is None
    assert nodes["node03"].states == (["down", "drained"] if "-q" in path.name else ["down"])
    assert nodes["node01"].states == {"qhost-q.txt": ["idle"], "qhost-q-j.xml": ["busy"]}.get(path.name, [])
    assert (nodes["node01"].partitions, nodes["node01"].slots) == ((["all.q"], 4) if "-q" in path.name else ([], None))


def test_qconf_gives_names_alone():
    assert list(nodes_in(SAVED / "gridengine/qconf-sel.txt")) == ["node01", "node02", "node03"]


def test_openpbs_adds_up_virtual_nodes():
    cpu, dead, gpu = nodes_in(SAVED / "pbs/openpbs.txt").values()
    assert (cpu.states, cpu.cores, cpu.memory_bytes) == (["busy"], 48, 192 * GIB)
    assert (cpu.partitions, cpu.features) == (["long", "short"], ["infiniband"])
    assert (gpu.name, gpu.cores, gpu.memory_bytes, gpu.gpus) == ("gpu01", 32, 2 * GIB, 4)
    assert (gpu.states, gpu.reason, gpu.partitions) == (["drained"], "fan = broken", ["gpu"])
    assert (dead.states, dead.cores) == (["down"], None)


def test_torque():
    node = nodes_in(SAVED / "pbs/torque.txt")["n1"]
    assert (node.states, node.cores, node.memory_bytes, node.gpus) == (["idle"], 8, 8 * GIB, 1)
    assert node.features == ["bigmem", "x86_64"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pbsnodes-summary.json", {"n17": (["drained"], 20, 63 * GIB)}),
        ("pbsnodes-x.xml", {"c1": (["idle"], 32, 65536000 * 1024)}),
        (
            "sinfo-format-ranges.txt",
            dict.fromkeys(["b04-09", "b04-10"], (["idle"], 32, 128000 * MIB))
            | dict.fromkeys(["c427-032", "c429-002"], (["busy"], 32, 128000 * MIB)),
        ),
        (
            "sinfo-plain.txt",
            dict.fromkeys(["b04-09", "b04-10"], (["busy"], None, None))
            | {f"ml-16-node-00{number}": (["idle"], None, None) for number in (1, 2, 4)},
        ),
    ],
)
def test_short_forms_that_people_save(name, expected):
    nodes = nodes_in(SAVED / "short-lists" / name)
    assert {name: (node.states, node.cores, node.memory_bytes) for name, node in nodes.items()} == expected


def test_slurm_tells_the_layout_and_a_partition_may_be_empty():
    (node,) = slurm.parse("NODELIST NODES S:C:T GRES\nn1 1 2:16:1 gpu:a100:4(S:0-1),tmp:9\n")
    assert (node.sockets, node.cores_per_socket, node.threads_per_core) == (2, 16, 1)
    assert node.gres == "gpu:a100:4,tmp:9"
    assert slurm.parse("PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\nnew up infinite 0 n/a\n") == []


def test_pbs_json(tmp_path):
    node = {"state": "job-busy", "resources_available": {"ncpus": 4, "mem": "2gb"}}
    (tmp_path / "saved").write_text(json.dumps({"pbs_version": "22", "nodes": {"n1": node}}))
    found = nodes_in(tmp_path / "saved")["n1"]
    assert (found.states, found.cores, found.memory_bytes) == (["busy"], 4, 2 * GIB)


@pytest.mark.parametrize("path", [DATA / f"daemons/htcondor/startd.2.{form}" for form in ("long", "json")])
def test_htcondor_counts_a_machine_once_for_all_its_slots(path):
    (node,) = nodes_in(path).values()
    assert (node.name, node.cores, node.memory_bytes, node.slots) == ("head.example.org", 6, 6000 * MIB, 2)
    assert node.states == ["busy"]


@pytest.mark.parametrize("path", sorted(READABLE), ids=short)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same(path, encoding, tmp_path):
    (tmp_path / "saved").write_bytes(("\n" + path.read_text() + "\n\n").replace("\n", "\r\n").encode(encoding))
    assert nodes_in(tmp_path / "saved") == nodes_in(path)


@pytest.mark.parametrize(
    ("saved", "encoding", "reason"),
    [
        (lambda text: text.encode("cp1251"), "cp1251", "сбой"),
        (lambda text: text.encode("cp1252"), None, "Lüfter"),
        (lambda text: gzip.compress(text.encode()), None, "Lüfter"),
    ],
    ids=["named", "Windows", "gzip"],
)
def test_a_reason_survives_the_files_encoding(saved, encoding, reason, tmp_path):
    (tmp_path / "saved").write_bytes(saved(f"NodeName=a RealMemory=1 State=DOWN Reason={reason}"))
    assert read_node_list("auto", tmp_path / "saved", encoding).nodes[0].reason == reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_list_is_read_with_ansible_core_alone(encoding, tmp_path, monkeypatch):
    expected = nodes_in(SLURM[0])
    (tmp_path / "saved").write_bytes(SLURM[0].read_text().replace("\n", "\r\n").encode(encoding))
    for library in ("xopen", "charset_normalizer"):
        monkeypatch.setitem(sys.modules, library, None)
    assert nodes_in(tmp_path / "saved") == expected


@pytest.mark.parametrize("saved", [bytes, gzip.compress])
def test_a_list_past_the_limit_is_refused(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(inventory_plugin, "MAX_BYTES", 2**20)
    (tmp_path / "saved").write_bytes(saved(b"node01\n" * 2**18))
    with pytest.raises(InsightError, match="saved: larger than the limit of 1 MiB"):
        nodes_in(tmp_path / "saved")


@settings(max_examples=300)
@given(st.sampled_from(sorted(READABLE)), st.floats(0, 1), st.floats(0, 1))
def test_a_damaged_file_never_gives_a_traceback(tmp_path_factory, path, first, second):
    text, damaged = path.read_text(), tmp_path_factory.getbasetemp() / "damaged"
    start, end = sorted(int(share * len(text)) for share in (first, second))
    damaged.write_text(text[:start] + text[end:])
    try:
        assert all(re.fullmatch(r"[\w.-]+", name) for name in nodes_in(damaged))
    except SchedulerError as error:
        assert str(error).startswith(str(damaged))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ((SAVED / "gridengine/qconf-sel.qmaster-down.txt").read_text(), "not a list of nodes"),
        ((SAVED / "gridengine/qhost.xml").read_text()[:900], "cut off"),
        ((SAVED / "slurm/22.05/sinfo.json").read_text()[:2000], "cut off"),
        ("NodeName=a CPUTot=4", "cut off"),
        ("NODELIST NODES STATE\nnode[1-4] idle\n", "line 2.*scontrol"),
        ("NODELIST NODES STATE\nnode[4-1] 4 idle\n", "saved: .*not a number or a rising range"),
        ("<Data><Node><name>c1</name><sta", "cut off"),
        ("NodeName={{x}} RealMemory=1 State=IDLE", "not a host name"),
    ],
    ids=range(9),
)
def test_bad_input_names_the_cause(text, message, tmp_path):
    (tmp_path / "saved").write_text(text)
    with pytest.raises(SchedulerError, match=message):
        nodes_in(tmp_path / "saved")
