"""Health, changes, prices and the files of the report."""

import json
import re

import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._census.model import Hardware
from ansible_collections.hpc.insight.plugins.plugin_utils._census.pricing import HOLDS, SMALLER
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.loading import load_nodes
from ansible_collections.hpc.insight.plugins.plugin_utils._census.views.terminal import terminal_lines
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._cost.node_prices import fleet_of, node_pricing
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.model import InstanceType, PriceList
from ansible_collections.hpc.insight.plugins.plugin_utils._prices.providers.aws import AWS
from hypothesis import given
from hypothesis import strategies as st

from tests.support.office import recalculated
from tests.support.sysroots import GIB

NFS_FAULT = {"dev/kmsg": "4,1,0,-;nfs: server a not responding, still trying"}
SMALL_PRICE_LIST = PriceList(
    AWS,
    "test-1",
    "2026-01",
    "test",
    [
        InstanceType("m7a.small", "m7a", "x86_64", 4, 4, 128 * GIB, 3, 0, 1.0),
        InstanceType("r7a.large", "r7a", "x86_64", 4, 4, 256 * GIB, 3, 0, 2.0),
        InstanceType("p5.large", "p5", "x86_64", 8, 16, 512 * GIB, 3, 8, 10.0, gpu_model="H100"),
    ],
)


@pytest.mark.parametrize(
    ("mount", "expected"),
    [
        ({"used_bytes": 94, "available_bytes": 6}, None),
        ({"used_bytes": 92, "available_bytes": 3}, ("full_mount", "warning")),
        ({"used_bytes": 95, "available_bytes": 0}, ("full_mount", "critical")),
        ({"used_bytes": 100, "available_bytes": 0, "read_only": True}, None),
        ({"size_bytes": None, "inodes": 1000, "inodes_available": 0}, ("full_mount", "critical")),
        ({"size_bytes": None, "responding": False}, ("dead_mount", "critical")),
    ],
)
def test_dead_and_full_mounts(mount, expected, node, findings):
    facts = node()
    facts["mounts"][1] |= {"fstype": "xfs", "size_bytes": 100, "responding": True} | mount
    assert findings({"n1": facts}) == ({("n1", *expected)} if expected else set())


@pytest.mark.parametrize(
    ("scheduler", "is_short"),
    [
        ({"cores": 8, "memory_bytes": 256.05 * GIB, "gpus": 8}, False),
        ({"cores": 4, "memory_bytes": 230 * GIB}, False),
        ({"cores": 16}, True),
        ({"memory_bytes": 272 * GIB}, True),
        ({"gpus": 9}, True),
    ],
)
def test_less_than_the_scheduler_is_configured_for(scheduler, is_short, node, findings):
    assert findings({"n1": node()}, scheduler=scheduler) == (
        {("n1", "below_scheduler", "critical")} if is_short else set()
    )


def test_memory_errors_and_unreachable_hosts(node, findings):
    fleet = {"n1": node({"sys/devices/system/edac/mc/mc0/ue_count": 2}), "n2": None}
    assert findings(fleet) == {("n1", "memory_errors", "critical"), ("n2", "unreachable", "warning")}
    assert findings({"n2": None}, scheduler={"state": "powered_down"}) == {("n2", "unreachable", "info")}


def test_what_could_not_be_read_is_neither_healthy_nor_zero(node, census, prices):
    summary = census_report([census({"n1": node({"dev/kmsg": None, "sys/bus/pci": None})})], prices)
    assert (summary["totals"]["gpus"], summary["totals"]["unknown"]["gpus"]) == (None, 1)
    text = "\n".join(terminal_lines(summary))
    assert "kernel_log on n1: /dev/kmsg" in text and "the GPUs of 1 node" in text


def test_changes_since_an_earlier_census(node, census, prices):
    before = {"same": node(), "dimm": node(), "down": node(), "back": None, "gone": node(), "sick": node()}
    before |= {"fixed": node(NFS_FAULT), "hidden": node(NFS_FAULT)}
    after = {"same": node(gib=255.5), "dimm": node(gib=240), "down": None, "back": node(), "new": node()}
    after |= {"sick": node(NFS_FAULT), "fixed": node(), "hidden": node({"dev/kmsg": None})}
    changes = census_report([census(after)], prices, previous=[census(before)])["changes"]
    assert {(change["folded"], change["message"]) for change in changes} == {
        ("dimm", "Memory: was 256.0 GiB, now 240.0 GiB"),
        ("down", "Was reachable, now unreachable"),
        ("back", "Was unreachable, now reachable"),
        ("gone", "No longer in the census"),
        ("new", "New in the census"),
        ("sick", "New: The kernel log has NFS faults"),
        ("fixed", "Gone: The kernel log has NFS faults"),
        ("hidden", "No longer checked: The kernel log has NFS faults"),
        ("hidden", "Now unreadable: kernel_log"),
    }


def test_the_fleets_price(node, census):
    fleet = {"a1": node(gib=125, gpus=0), "a2": node(gib=125.3, gpus=0), "b": node(gib=250, gpus=0), "g": node()}
    for gpu in fleet["g"]["gpus"]:
        gpu["device_id"] = "ffff"  # No known model has this id.
    folder = census(fleet | {"huge": node(gib=300, gpus=0), "unknown": node() | {"cpu": None}, "down": None})
    summary = census_report([folder], node_pricing(SMALL_PRICE_LIST))
    assert {
        kind["folded"]: kind["ec2"] and (kind["ec2"]["instance_type"], kind["ec2"]["fit"]) for kind in summary["kinds"]
    } == {
        "a[1-2]": ("m7a.small", HOLDS),
        "b": ("r7a.large", HOLDS),
        "g": ("p5.large", HOLDS),
        "huge": ("r7a.large", SMALLER),
        "unknown": None,
    }
    assert summary["price"]["usd_per_month"] == 16 * 730
    assert "Priced by the number of GPUs, whatever their speed: 1 node." in terminal_lines(summary)
    assert fleet_of(load_nodes([folder])[0], SMALL_PRICE_LIST)._asdict() == {
        "nodes": 6,
        "cores": 20,
        "logical": 40,
        "usd_per_hour": 16,
        "undersized_nodes": 1,
        "unpriced_nodes": 1,
        "uncounted_nodes": 1,
        "unreachable_nodes": 1,
        "scheduler_cpus": None,
        "unscheduled_nodes": 6,
    }


@given(
    st.integers(1, 300), st.integers(1, 3000), st.sampled_from([0, 0, 1, 4, 8]), st.sampled_from(["x86_64", "aarch64"])
)
def test_an_instance_holds_the_node_or_is_said_not_to(prices, cores, gib, gpus, architecture):
    match = prices.nearest(Hardware((), architecture, 1, cores, cores, gib * GIB, gpus))
    assert (match.fit == HOLDS) == (match.cores >= cores and match.memory_bytes >= gib * GIB and match.gpus >= gpus)
    assert bool(match.gpus) == bool(gpus)
    is_graviton = re.match(r"a1|[a-z]+\d+g", match.instance_type) is not None
    assert is_graviton == (architecture == "aarch64" and not gpus)


def test_h100s_are_priced_as_h100s(prices):
    node = Hardware((), "x86_64", 2, 64, 128, 1000 * GIB, 8, ("10de:2330",))
    assert prices.nearest(node).instance_type == "p5.48xlarge"
    match = prices.nearest(node._replace(cores=112))
    assert (match.instance_type, match.fit) == ("p5.48xlarge", SMALLER)


@pytest.mark.parametrize(
    ("gpu_id", "family", "by_number_alone"),
    [("10de:20b0", "p4d", False), ("10de:20b2", "p4de", False), ("10de:26b9", "g6e", False), ("10de:ffff", "g6", True)],
)
def test_a_nodes_gpus_are_priced_as_the_same_or_better_ones(prices, gpu_id, family, by_number_alone):
    match = prices.nearest(Hardware((), "x86_64", 2, 48, 96, 512 * GIB, 8, (gpu_id,)))
    assert (match.instance_type.partition(".")[0], match.gpus_by_number_alone) == (family, by_number_alone)


HOSTILE = '=1+1<img src=x onerror="alert(1)">\x1b[2J'


@pytest.fixture
def written(node, census, tmp_path):
    fleet = {f"n{i}": node() for i in range(4)} | {"n4": node({"sys/class/dmi/id/bios_version": HOSTILE}), "n5": None}
    dest = OutputFolder(tmp_path / "report")
    folders = {"src": [census(fleet | {HOSTILE: node(gib=125, gpus=0)})], "previous": [census({"n4": node()})]}
    summary = census_report(pricing=node_pricing(SMALL_PRICE_LIST), dest=dest, **folders)
    again = OutputFolder(dest.path)
    census_report(pricing=node_pricing(SMALL_PRICE_LIST), dest=again, **folders)
    assert dest.changed and not again.changed
    assert json.loads((dest.path / "census.json").read_text()) == summary
    return dest.path


def test_the_page_shows_the_figures_and_keeps_text_as_text(written, open_page):
    text = open_page(written / "report.html").inner_text("body")
    for expected in (
        "$37,200",
        "n[0-4]",
        "Unreachable",
        "New in the census",
        'BIOS: =1+1<img src=x onerror="alert(1)">',
    ):
        assert expected in text


def test_the_workbook_recalculates_and_keeps_text_as_text(written, tmp_path):
    stored = openpyxl.load_workbook(written / "census.xlsx", data_only=True)
    assert [cell.value for cell in stored["Kinds"][4]][3:] == [6, 6, 24, 48, 1405, 40, None, 51, 51 * 730]
    assert {cell.data_type for cell in openpyxl.load_workbook(written / "census.xlsx")["Nodes"]["A"]} == {"s"}

    def add_a_node(workbook):
        workbook["Kinds"]["D2"] = 6

    changed = recalculated(written / "census.xlsx", tmp_path, add_a_node)
    assert [cell.value for cell in changed["Kinds"][4]][3:] == [7, 7, 28, 56, 1661, 48, None, 61, 61 * 730]
    figures = {row[0]: row[1] for row in changed["Summary"].values}
    assert (figures["A month"], figures["A year"]) == (61 * 730, 61 * 8760)
