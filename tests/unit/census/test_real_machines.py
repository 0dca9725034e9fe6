"""The readers against real machines' files, and the answers that other tools give for them."""

import json

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._node.kernel_log import classify
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.text_files import read_text_files

from tests.support.shared import public_data
from tests.support.sysroots import add_h100_devices, facts_of, unpack, unpack_ttar, write

pytestmark = pytest.mark.end_to_end

FIELDS = {
    "logical_cpus_online": "logical",
    "physical_cores": "cores",
    "sockets": "sockets",
    "threads_per_core": "threads_per_core",
    "numa_nodes": "numa_nodes",
    "architecture": "architecture",
}
CLASSES = {"machine check": "machine_check", "OOM kill": "oom_kill", "read-only remount": "read_only_remount"}
CLASSES |= {"EDAC": "edac", "disk I/O": "disk_io", "hung task": "hung_task", "Xid": "xid"}


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    """For each dump: its folder, its facts and the right answers."""
    truths = json.loads(public_data("nodes/truth.json").read_text())["machines"]
    roots = {name: unpack(name, tmp_path_factory.mktemp("dump")) for name in truths}
    return {root.name: (root, facts_of(root), truths[name]) for name, root in roots.items()}


def test_every_machine_is_read_right(machines):
    assert len(machines) == 42
    for name, (_, facts, truth) in machines.items():
        expected = {FIELDS[key]: value for key, value in truth.items() if key in FIELDS and value is not None}
        assert {key: facts["cpu"][key] for key in expected} == expected, name
        if truth["model_names"]:
            assert sorted(facts["cpu"]["models"]) == sorted(map(str.strip, truth["model_names"])), name
            assert sum(facts["cpu"]["models"].values()) == facts["cpu"]["cores"], name
        assert not [why for why in facts["unreadable"].values() if "not understood" in why], name


def test_cpuinfo_alone_gives_the_right_counts_or_none(machines, tmp_path):
    told = 0
    for name, (root, _, truth) in machines.items():
        if truth["edited_upstream"]:
            continue
        write(tmp_path / name, {"cpuinfo.txt": (root / "proc/cpuinfo").read_text()})
        cpu = read_text_files(tmp_path / name)["facts"]["cpu"]
        assert cpu["logical"] == truth["logical_cpus_online"], name
        assert cpu["cores"] in (None, truth.get("physical_cores", cpu["cores"])), name
        assert cpu["sockets"] in (None, truth.get("sockets", cpu["sockets"])), name
        told += cpu["cores"] is not None
    assert told >= 20


def test_lscpu_supplies_what_cpuinfo_lacks_on_power(machines, tmp_path):
    lscpu = public_data("nodes/util-linux/expected/lscpu-ppc64-POWER7-64cpu").read_text()
    cpuinfo = (machines["ppc64-POWER7-64cpu"][0] / "proc/cpuinfo").read_text()
    write(tmp_path, {"cpuinfo.txt": cpuinfo, "lscpu.txt": lscpu})
    cpu = read_text_files(tmp_path)["facts"]["cpu"]
    assert (cpu["logical"], cpu["cores"], cpu["numa_nodes"]) == (64, 16, 2)


def test_hybrid_cores_caches_and_cpufreq(machines):
    assert machines["nvidia-dgx-gb10"][1]["cpu"]["models"] == {"Cortex-A725": 10, "Cortex-X925": 10}
    facts = machines["20em64t-hybrid-1p6c2t+2ca4co1t"][1]
    types = [(t["cores"], t["threads_per_core"], t["caches"]["L2"]) for t in facts["cpu"]["core_types"]]
    assert types == [
        (6, 2, {"size_bytes": 1280 * 1024, "shared_by": 2}),
        (8, 1, {"size_bytes": 2048 * 1024, "shared_by": 4}),
    ]
    frequency = facts["cpu"]["frequency"]
    assert (frequency["driver"], frequency["governors"]) == ("intel_pstate", {"powersave": 20})
    assert (frequency["hardware_min_mhz"], frequency["hardware_max_mhz"]) == (400, 5200)
    assert (facts["kernel"]["release"], facts["kernel"]["bios"]["version"]) == ("6.1.0-13-amd64", "V70 Ver. 01.02.03")
    assert facts["memory"]["total_bytes"] == 32489496 * 1024


def test_console_adapters_are_not_gpus(machines):
    for name in ("32em64t-2n8c+1mic", "40intel64-2g2n4c+pci", "2pa-pcidomain32bits"):
        facts = machines[name][1]
        assert any(device["class"].startswith("03") for device in facts["pci"]), name
        assert facts["gpus"] == [], name


def test_a_node_with_eight_h100s(tmp_path):
    add_h100_devices(tmp_path)
    facts = facts_of(tmp_path, "pci", "gpus", "fabric")
    assert len(facts["pci"]) == 517
    assert [(gpu["device_id"], gpu["link"]["path_width"]) for gpu in facts["gpus"]] == [("2330", 16)] * 8
    ports = [(p["link_layer"], p["state"], p["rate_gbps"], p["firmware"]) for p in facts["fabric"]]
    assert ports == [("InfiniBand", "active", 400, "28.41.1000")] * 8 + [("Ethernet", "active", 200, "32.38.3056")]
    assert facts["fabric"][1]["errors"]["link_downed"] == 255


def test_counters_and_links_agree_with_node_exporter(tmp_path):
    root = unpack_ttar("node_exporter/sys.ttar", tmp_path)
    write(root, {"proc/meminfo": "MemTotal: 1024 kB"})
    facts = facts_of(root, "memory", "pci", "fabric")
    assert (facts["memory"]["edac"]["corrected"], facts["memory"]["edac"]["uncorrected"]) == (1, 5)
    assert [(d["link"]["width"], d["link"]["speed_gts"]) for d in facts["pci"]] == [(4, 8), (4, 8), (4, 5)]
    assert [port["rate_gbps"] for port in facts["fabric"] if port["rdma"]] == [10, 40, 40]


def test_kernel_logs_are_classed_as_labelled():
    logs = json.loads(public_data("nodes/dmesg/truth.json").read_text())["logs"]
    for name, labels in logs.items():
        found = set(classify(public_data(f"nodes/{name}").read_text())["faults"])
        expected = {CLASSES[label] for label in labels}
        assert found >= expected if expected else not found, name


@pytest.mark.parametrize(
    "name", ["gpud/mountinfo", *(f"util-linux/mountinfo/mountinfo{end}" for end in ("", "-messy"))]
)
def test_real_mount_tables(name, tmp_path):
    write(tmp_path, {"proc/self/mountinfo": public_data(f"nodes/{name}").read_text()})
    mounts = facts_of(tmp_path, "mounts")["mounts"]
    points = [mount["mount"] for mount in mounts]
    assert "/" in points and len(set(points)) == len(points)
    assert not {"proc", "sysfs", "autofs", "cgroup"} & {mount["fstype"] for mount in mounts}
