"""Census folders: old ones, damaged ones, and ones as people save them."""

import json
import shutil
from pathlib import Path

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.layout import file_name
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.records import make_record
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.saving import (
    merge_slices,
    retire_others,
    save_node,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._census.views.terminal import terminal_lines
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from hypothesis import given
from hypothesis import strategies as st

from tests.support.folders import open_to_others
from tests.support.shared import DATA
from tests.support.sysroots import GIB, synthetic_node, write

SAMPLE = DATA / "census" / "format-1"
FREE = "              total        used\nMem:      {}     100\nSwap:  0  0"
LSPCI = """00:00.0 Host bridge: Intel Corporation Device 2020
03:00.0 VGA compatible controller: Matrox Electronics Systems Ltd. G200eW3 (rev 04)
3b:00.0 3D controller: NVIDIA Corporation GV100GL [Tesla V100] (rev a1)"""


def test_format_version_1_still_opens(prices):
    summary = census_report([str(SAMPLE)], prices)
    assert [summary["totals"][key] for key in ("nodes", "cores", "logical", "gpus")] == [3, 12, 24, 6]
    assert [(f["folded"], f["check"]) for f in summary["findings"]] == [("node03", "memory"), ("node04", "unreachable")]


@pytest.mark.parametrize("sample", ["format-1-of-1.1", "format-2"])
def test_a_sample_with_all_facts_opens_whole(sample, prices):
    found = census_report([str(SAMPLE.with_name(sample))], prices)["findings"]
    assert {(f["check"], f["severity"]) for f in found} == {("kernel_log", "critical"), ("pcie_speed", "warning")}


def test_format_1_gives_the_faults_that_its_fewer_facts_show(tmp_path, prices):
    record = json.loads((SAMPLE / "nodes/node01.json").read_text())
    dead, slow = (each["link"] for each in record["facts"]["pci"] if each["class"].startswith("0302"))
    (card,) = (each["link"] for each in record["facts"]["pci"] if each["class"].startswith("02"))
    dead.update(width=0, max_width=None, path_width=0)
    slow.update(path_width=8)
    card.update(speed_gts=card["max_speed_gts"] / 2)  # Its slot may allow no more.
    lines = {"xid": "NVRM: Xid (PCI:0000:3b:00): 79, x", "oom_kill": "Memory cgroup out of memory: Killed process 7"}
    record["facts"]["kernel_log"]["faults"] = {name: {"count": 2, "sample": line} for name, line in lines.items()}
    (tmp_path / "node01.json").write_text(json.dumps(record))
    found = {(f["check"], f["severity"]) for f in census_report([str(tmp_path)], prices)["findings"]}
    assert found == {
        ("dead_device", "critical"),
        ("kernel_log", "critical"),
        ("pcie_width", "warning"),
        ("pcie_speed", "info"),
    }


@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
    ids=["plain", "CRLF and BOM", "UTF-16"],
)
def test_an_old_folder_of_text_files_gives_the_composition(saved, tmp_path, prices):
    cpuinfo = (synthetic_node(tmp_path / "node") / "proc/cpuinfo").read_text()
    texts = {"cpuinfo.txt": cpuinfo, "free.txt": FREE.format(64 * 2**20), "lspci.txt": LSPCI}
    for host in ("n1", "n2", "empty"):
        (tmp_path / "old/cluster-info" / host).mkdir(parents=True)
        for name, text in texts.items() if host != "empty" else ():
            (tmp_path / "old/cluster-info" / host / name).write_bytes(saved(text))
    for folder in ("old", "old/cluster-info"):
        summary = census_report([str(tmp_path / folder)], prices)
        keys = ("folded", "cpu", "sockets", "cores", "logical", "memory_bytes", "gpus")
        assert [[kind[key] for key in keys] for kind in summary["kinds"]] == [
            ["n[1-2]", "Synthetic CPU", 1, 4, 8, 64 * GIB, 1]
        ]
        assert summary["status"]["failed"]["hosts"] == ["empty"]
        assert {"kernel_log", "mounts"} <= {gap["subset"] for gap in summary["not_checked"]}


def test_text_files_in_a_named_encoding(tmp_path, prices):
    (tmp_path / "n1").mkdir()
    (tmp_path / "n1/cpuinfo.txt").write_text("processor: 0\nmodel name: Эльбрус", encoding="cp1251")
    assert census_report([str(tmp_path)], prices, encoding="cp1251")["kinds"][0]["cpu"] == "Эльбрус"


@pytest.mark.parametrize("total", ["62Gi", 64 * 1024, 64, 64 * GIB], ids=["-h", "-m", "-g", "-b"])
def test_free_in_another_unit_is_not_taken_for_kib(total, tmp_path, prices):
    cpuinfo = (synthetic_node(tmp_path / "node") / "proc/cpuinfo").read_text()
    write(tmp_path / "old/n1", {"cpuinfo.txt": cpuinfo, "free.txt": FREE.format(total)})
    assert census_report([str(tmp_path / "old")], prices)["totals"]["memory_bytes"] is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"host": ', "bad.json, line 1: not valid JSON"),
        ("[]", "bad.json: this is not a node's file"),
        ('{"format_version": 3, "host": "a", "status": ""}', "bad.json: the file has format version 3"),
        ('{"format_version": 1, "host": "a", "status": "reachable", "facts": {"gpus": [{}]}}', "bad.json: .* lack"),
    ],
)
def test_a_bad_file_is_named(content, message, tmp_path, prices):
    shutil.copytree(SAMPLE, tmp_path / "census")
    (tmp_path / "census/nodes/bad.json").write_text(content)
    with pytest.raises(InsightError, match=message):
        census_report([str(tmp_path / "census")], prices)


def test_a_wrong_folder_is_named(tmp_path, prices):
    with pytest.raises(InsightError, match="nothing: there is no such folder"):
        census_report([str(tmp_path / "nothing")], prices)
    with pytest.raises(InsightError, match="holds neither"):
        census_report([str(tmp_path)], prices)


def places(value):
    for key, inner in enumerate(value) if isinstance(value, list) else value.items():
        yield value, key
        if isinstance(inner, list | dict):
            yield from places(inner)


@given(st.data())
def test_any_damaged_value_gives_a_report_or_a_plain_error(tmp_path, prices, data):
    shutil.copytree(SAMPLE, tmp_path / "census", dirs_exist_ok=True)
    record = json.loads((SAMPLE / "nodes/node01.json").read_text())
    holder, key = data.draw(st.sampled_from(list(places(record))))
    holder[key] = data.draw(st.sampled_from([None, "x", -1, 1e308, [], [1], {}, {"a": 1}]))
    (tmp_path / "census/nodes/node01.json").write_text(json.dumps(record))
    try:
        summary = census_report([str(tmp_path / "census")], prices, OutputFolder(tmp_path / "out"), [str(SAMPLE)])
    except InsightError as error:
        assert "node01.json" in str(error)
    else:
        assert "Census of 4 hosts" in next(terminal_lines(summary))


def test_a_value_that_a_nodes_row_cannot_show_names_its_file(node, census, prices, tmp_path):
    facts = node()
    facts["fabric"][0] |= {"state": "active", "rate_gbps": "fast"}
    with pytest.raises(InsightError, match=r"0\.json: the node's facts cannot be read"):
        census_report([census({"n1": facts})], prices, OutputFolder(tmp_path))


def test_of_a_hosts_several_files_the_latest_counts(node, census, prices):
    later = census({"node03": node(gib=512)})
    for folders in ([str(SAMPLE), later], [later, str(SAMPLE)]):
        summary = census_report(folders, prices)
        assert summary["totals"]["memory_bytes"] == 1024 * GIB and "node03" in summary["notes"][0]


@given(st.lists(st.text("./%a\\\0é", min_size=1), min_size=2, max_size=2, unique=True))
def test_every_host_has_a_file_name_of_its_own_inside_the_folder(hosts):
    first, second = map(file_name, hosts)
    assert first != second and Path(first).name == first and not first.startswith(".")


def test_a_retired_host_is_kept_but_not_counted(node, tmp_path, prices):
    for host in ("n1.a", "n1.b") * 2:
        record = make_record(host, {"ansible_facts": {"hpc_node": node()}}, 0, {})
        save_node(OutputFolder(tmp_path), record, {"cpuinfo": "text"})
    assert retire_others(OutputFolder(tmp_path), ["n1.a"]) == ["n1.b"]
    assert (tmp_path / "retired/cluster-info/n1.b/cpuinfo.txt").read_text() == "text"
    summary = census_report([str(tmp_path)], prices)
    assert summary["status"]["reachable"]["hosts"] == ["n1.a"]
    assert changes(summary) == {("n1.b", "No longer in the census")}
    assert retire_others(OutputFolder(tmp_path), ["n1.a"]) == []
    assert changes(census_report([str(tmp_path)], prices)) == set()


def save(folder, moment, **facts_by_host):
    for host, facts in facts_by_host.items():
        record = make_record(host, {"ansible_facts": {"hpc_node": facts}}, moment, {})
        save_node(OutputFolder(folder), record, {"cpuinfo": f"at {moment}"})
    return str(folder)


def changes(summary):
    return {(change["folded"], change["message"]) for change in summary["changes"]}


def test_a_folder_is_compared_with_the_run_before_and_never_with_itself(node, tmp_path, prices):
    folder = save(tmp_path, 1, n1=node(gib=512))
    assert census_report([folder], prices, previous=[folder + "/."])["changes"] is None
    save(tmp_path, 2, n1=node())
    save(tmp_path, 3, n1=node(gib=240))
    for previous in ([], [folder + "/."]):
        summary = census_report([folder], prices, previous=previous)
        assert changes(summary) == {("n1", "Memory: was 256.0 GiB, now 240.0 GiB")}


def test_slices_merge_once_and_an_old_file_does_not_hide_a_missing_slice(node, tmp_path, prices):
    whole = save(tmp_path / "whole", 1000, n1=node(), n2=node(), n3=node())
    save(tmp_path / "slice-1", 90_000, n1=node(gib=240))
    save(tmp_path / "slice-2", 500, n1=node(gib=64), n2=node(gib=64))
    slices = [f"{tmp_path}/slice-*", f"{tmp_path}/lost"]
    for is_first in (True, False):
        folder = OutputFolder(whole)
        assert (merge_slices(folder, slices), folder.changed) == (slices[1:], is_first)
    assert [(folder.path / f"cluster-info/n{n}/cpuinfo.txt").read_text() for n in (1, 2)] == ["at 90000", "at 1000"]
    summary = census_report([whole], prices, hosts=["n1", "n2", "n3", "n4"], not_before=80_000)
    assert [(f["folded"], f["check"], f["severity"]) for f in summary["findings"]] == [
        ("n[2-4]", "missing", "critical")
    ]
    assert summary["totals"]["memory_bytes"] == 240 * GIB
    assert ("n1", "Memory: was 256.0 GiB, now 240.0 GiB") in changes(summary)
    assert "1 reachable, 0 unreachable, 3 missing" in next(terminal_lines(summary))
    with pytest.raises(InsightError, match="No slice was found"):
        merge_slices(folder, slices[1:])


def test_texts_that_the_census_did_not_write_stay(node, tmp_path):
    path = tmp_path / "cluster-info/n1/lscpu.txt"
    path.parent.mkdir(parents=True)
    path.write_text("from an old survey")
    with pytest.raises(InsightError, match=r"lscpu\.txt: the census did not write this"):
        save_node(OutputFolder(tmp_path), make_record("n1", {"ansible_facts": {"hpc_node": node()}}, 0, {}), {"df": ""})
    assert path.read_text() == "from an old survey" and not (tmp_path / "nodes").exists()


def test_files_that_no_run_writes_again_become_private_too(node, tmp_path):
    for host in ("n1", "n2") * 2:
        record = make_record(host, {"ansible_facts": {"hpc_node": node()}}, 0, {})
        save_node(OutputFolder(tmp_path, mode=0o644), record, {"cpuinfo": "text"})
    retire_others(OutputFolder(tmp_path, mode=0o644), ["n1"])
    assert "retired/cluster-info/n2/cpuinfo.txt" in open_to_others(tmp_path)
    retire_others(OutputFolder(tmp_path), ["n1"])
    assert open_to_others(tmp_path) == set()
