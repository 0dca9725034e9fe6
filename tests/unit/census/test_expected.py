"""Expected state and acknowledgements."""

import json

import pytest
import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._census.report import SiteRules, census_report
from ansible_collections.hpc.insight.plugins.plugin_utils._census.store.expected_file import read_expected
from ansible_collections.hpc.insight.plugins.plugin_utils._census.views.terminal import terminal_lines
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.files import OutputFolder
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sysroots import MOUNTS

EDAC = "sys/devices/system/edac/mc/mc0"
NO_SCRATCH = {"proc/mounts": MOUNTS.replace("10.0.0.1@o2ib:/scratch /scratch lustre rw 0 0\n", "")}
KNOWN = {"hosts": "n1", "check": "memory_errors", "until": "2999-01-31", "note": "DIMM on order"}


@pytest.fixture
def report(census, prices):
    def make(fleet, dest=None, previous=None, **rules):
        draft = rules.get("write_expected")
        return census_report(
            [census(fleet)],
            prices,
            dest and OutputFolder(dest),
            [census(previous)] if previous else [],
            rules=SiteRules(**rules),
            draft_folder=draft and OutputFolder(draft.parent),
        )

    return make


def found(summary):
    return {(finding["folded"], finding["severity"], finding["message"]) for finding in summary["findings"]}


def four(facts):
    return dict.fromkeys(("n1", "n2", "n3", "n4"), facts)


def test_a_draft_from_the_healthy_nodes_catches_what_all_then_share(node, report, tmp_path):
    path = tmp_path / "expected.yml"
    summary = report(four(node()) | {"n4": node(gib=240), "n5": None}, write_expected=path)
    assert summary["notes"] == ["expected.yml leaves out the hosts that gave no facts or have no healthy peer: n5"]
    (group,) = yaml.safe_load(path.read_text())["groups"]
    assert (group["hosts"], group["expect"]["memory"], group["expect"]["gpus"]) == ("n[1-4]", "256.0 GiB", 8)

    well = report(four(node(gib=255.6)), expected=path)
    assert (well["findings"], well["notes"]) == ([], [])
    changed = node(NO_SCRATCH | {"proc/cmdline": "iommu=pt mitigations=off"}, gib=240, gpus=7)
    assert found(report(four(changed))) == set()
    assert found(report(four(changed), expected=path)) == {
        ("n[1-4]", "critical", "Memory: 240.0 GiB (expected: 256.0 GiB)"),
        ("n[1-4]", "critical", "GPUs: 7 (expected: 8)"),
        ("n[1-4]", "critical", "Mount /scratch: missing (expected: mounted)"),
        ("n[1-4]", "warning", "Boot parameter mitigations: off (expected: not set)"),
    }


def test_the_one_node_that_is_as_expected_is_not_the_odd_one(node, report, tmp_path):
    path = tmp_path / "expected.yml"
    path.write_text(
        "groups:\n- {hosts: n*, expect: {bios: 1.0, site: {x: y}}}\n- {hosts: 'n[1-4]', expect: {bios: 2.10}}"
    )
    fleet = four(node()) | {"n4": node({"sys/class/dmi/id/bios_version": "2.10"}), "other": node(gib=2048)}
    summary = report(fleet, expected=path)
    assert found(summary) == {("n[1-3]", "warning", "BIOS: 2.1 (expected: 2.10)")}
    assert summary["notes"] == [
        "The expected state says nothing of 1 host: other",
        "No node has a value for 1 expected setting, such as: x",
    ]


def test_a_draft_keeps_acknowledgements_and_replaces_no_other_file(node, report, tmp_path):
    path = tmp_path / "expected.yml"
    path.write_text(yaml.safe_dump({"acknowledged": [KNOWN]}))
    report(four(node()), write_expected=path)
    assert yaml.safe_load(path.read_text())["acknowledged"] == [KNOWN]
    assert report({"n1": node({f"{EDAC}/ce_count": 3})}, expected=path)["severities"]["warning"] == 0
    with pytest.raises(InsightError, match="name the same file"):
        report(four(node()), expected=path, write_expected=path)
    path.write_text("- hosts: all")
    with pytest.raises(InsightError, match="replaces only a file of expected state"):
        report(four(node()), write_expected=path)
    assert path.read_text() == "- hosts: all"


def test_a_draft_replaces_a_draft_and_keeps_the_words_of_its_acknowledgements(node, report, tmp_path):
    path = tmp_path / "expected.yml"
    report(four(node()), write_expected=path)
    own = "acknowledged:\n  # Ask the vendor in May.\n  - {hosts: n1, check: memory_errors}\n"
    path.write_text(path.read_text().replace("acknowledged: []\n", own))
    assert report(four(node(gib=512)), write_expected=path)["notes"] == []
    assert "512.0 GiB" in path.read_text() and path.read_text().endswith(own)


@pytest.mark.parametrize(("old", "new"), [("gpus: 8", "gpus: 4"), ("groups:", "# Ours\ngroups:"), ("checksum", "")])
def test_a_draft_goes_beside_an_edited_file(old, new, node, report, tmp_path):
    path, beside = tmp_path / "expected.yml", tmp_path / "expected.new.yml"
    report(four(node()), write_expected=path)
    edited = path.read_text().replace(old, new).replace("acknowledged: []", f"acknowledged: [{json.dumps(KNOWN)}]")
    path.write_text(edited)
    for gib in (384, 512):
        assert "The new draft is expected.new.yml" in report(four(node(gib=gib)), write_expected=path)["notes"][0]
    assert path.read_text() == edited and "512.0 GiB" in beside.read_text()
    assert yaml.safe_load(beside.read_text())["acknowledged"] == [KNOWN]
    beside.write_text(edited)
    with pytest.raises(InsightError, match="both have edits"):
        report(four(node()), write_expected=path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("groups:\n- hosts: a\n  expect:\n    kernal: 5", "line 4: kernal: there is no such key. Write one of: kernel"),
        ("groups:\n- hosts: a\n  expect:\n    gpus: four", "line 4: gpus: write a whole number"),
        ("groups:\n- hosts: a\n  expect:\n    mount:\n      /a: yes", "line 5: /a: write mounted or missing"),
        ("groups:\n- hosts: a\n  expect:\n    gpus: 1\n    gpus: 2", "line 5: not valid YAML: gpus is given twice"),
        ("groups:\n- hosts: a[2-1]\n  expect: {}", "line 2: hosts: .*rising range"),
        ("groups:\n- expect: {}", "line 2: hosts: write hosts such as"),
        ("acknowledged:\n- hosts: a\n  check: memroy", "line 3: check: there is no check 'memroy'. .* memory"),
        ("acknowledged:\n- hosts: a\n  check: gpus\n  until: 01/02/2030", "line 4: until: write a date"),
        ("format_version: 2", "line 1: format_version: this release reads version 1"),
    ],
)
def test_a_mistake_names_its_line_and_its_cure(text, message, tmp_path):
    (tmp_path / "expected.yml").write_text(text)
    with pytest.raises(InsightError, match=f"expected.yml, {message}"):
        read_expected(str(tmp_path / "expected.yml"))


WORDS = st.sampled_from(
    ["groups", "acknowledged", "hosts", "expect", "check", "until", "memory", "pcie_width", "9", ""]
)


@given(st.recursive(WORDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3)))
def test_any_document_is_read_or_gets_a_plain_error(tmp_path, document):
    (tmp_path / "expected.yml").write_text(json.dumps(document))
    try:
        state = read_expected(str(tmp_path / "expected.yml"))
    except InsightError as error:
        assert "expected.yml" in str(error)
    else:
        assert len(state.expectations) == len(document.get("groups", ""))


def test_an_acknowledged_finding_is_listed_and_neither_counted_nor_drained(node, report):
    sick = node({f"{EDAC}/ue_count": 2})
    summary = report({"n1": sick, "n2": sick}, acknowledged=[KNOWN])
    assert [(finding["folded"], bool(finding["acknowledged"])) for finding in summary["findings"]] == [
        ("n2", False),
        ("n1", True),
    ]
    assert summary["severities"] == {"critical": 1, "warning": 0, "info": 0}
    assert (list(summary["verdicts"]["sick"]), summary["verdicts"]["clean"][0]["still"]) == (
        ["n2"],
        ["memory_errors/uncorrected"],
    )
    lines = [line.strip() for line in terminal_lines(summary)]
    assert "Acknowledged until 2999-01-31 23:59 UTC: DIMM on order" in lines and lines[-1] == "Start with n2."


@pytest.mark.parametrize("until", ["2020-01-31", "2020-01-31T12:00:00Z", "2020-01-31 12:00:00+01:00", 1580472000])
def test_it_returns_when_it_ends(until, node, report):
    summary = report({"n1": node({f"{EDAC}/ue_count": 2})}, acknowledged=[KNOWN | {"until": until}])
    assert summary["severities"]["critical"] == 1
    assert summary["findings"][0]["detail"].startswith("Its acknowledgement ended 2020-01-31")


def test_it_returns_when_it_gets_worse_and_stays_until_it_is_acknowledged_anew(node, report, tmp_path):
    def counted(corrected, uncorrected=0, **changes):
        fleet = {"n1": node({f"{EDAC}/ce_count": corrected, f"{EDAC}/ue_count": uncorrected})}
        severities = report(fleet, tmp_path, acknowledged=[KNOWN | changes])["severities"]
        return severities["critical"], severities["warning"]

    assert [counted(100), counted(180), counted(300), counted(300)] == [(0, 0), (0, 0), (0, 1), (0, 1)]
    assert [counted(300, note="Seen again"), counted(300, 1, note="Seen again")] == [(0, 0), (1, 0)]


@pytest.mark.parametrize(("gib", "critical"), [(240, 0), (239.8, 0), (224, 1)])
def test_without_a_folder_the_earlier_census_tells_what_is_worse(gib, critical, node, report):
    before = four(node()) | {"n1": node(gib=240)}
    summary = report(before | {"n1": node(gib=gib)}, previous=before, acknowledged=[KNOWN | {"check": "memory"}])
    assert summary["severities"]["critical"] == critical
