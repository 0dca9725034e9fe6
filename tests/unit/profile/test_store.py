import io
import json

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.findings import findings_of
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import (
    LoopItem,
    Play,
    RemoteUsage,
    Startup,
    Steps,
    VariablesTime,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.output_dir import RunFolder
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.profile_file import (
    read_profile,
    write_profile,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.settings import Settings
from hypothesis import given
from hypothesis import strategies as st

from tests.support.profiling import made_profile
from tests.support.shared import DATA

SAMPLE = DATA / "profile" / "format-1" / "profile.json"
amounts = st.floats(0, 1e6)
figures = st.fixed_dictionaries(
    {
        "cpu_seconds": st.none() | amounts,
        "steps": st.none() | st.builds(Steps, amounts, over_loopback=st.booleans(), pipelining_setting=st.text()),
        "variables": st.none() | st.builds(VariablesTime, amounts, amounts),
        "throttle": st.none() | st.integers(1, 9),
        "peak_pids": st.none() | st.integers(0, 999),
        "remote": st.none() | st.builds(RemoteUsage, amounts, st.integers(0, 2**40)),
        "rescued": st.none() | st.booleans(),
        "unmeasured": st.sampled_from([(), ("items", "steps")]),
        "items": st.none()
        | st.lists(st.builds(LoopItem, st.none() | st.text(), st.just("ok"), *[amounts] * 3), max_size=2),
    }
)
spans = st.lists(st.tuples(st.text(min_size=1), st.text(), st.just(1.0), st.floats(1, 1e6), figures), max_size=4)


def text_of(profile):
    file = io.StringIO()
    write_profile(profile, file)
    return file.getvalue()


@given(spans)
def test_what_is_written_is_read_back(tmp_path_factory, spans):
    path = tmp_path_factory.getbasetemp() / "profile.json"
    profile = made_profile(*spans)
    profile.plays = [Play("play", 0, "site.yml:1", "free", True, 2)]
    profile.startup = Startup(2.5, 1.5, "hosts.sh")
    profile.repeated_seconds_by_vars_plugin = {"cmdb.py": 0.5}
    path.write_text(text_of(profile))
    assert text_of(read_profile(path)) == path.read_text()


@pytest.mark.parametrize("name", ["profile.json", "profile.jsonl"])
def test_files_of_format_1_still_open(name):
    profile = read_profile(SAMPLE.with_name(name))
    assert [(result.task.name, result.host) for result in profile.results] == [("spike", "one"), ("loop", "one")]
    assert 300 < profile.results[0].remote.peak_memory_bytes / 2**20 < 325
    assert [item.label for item in profile.results[1].items] == ["0.1", "0.2"]
    assert profile.complete == (name == "profile.json")
    assert sum(findings_of(profile).parts.values()) == pytest.approx(profile.seconds)


def test_format_1_opens_whole(tmp_path):
    old = (DATA / "profile" / "release-1.1.0" / "profile.json").read_text()
    (tmp_path / "profile.json").write_text(old.replace('"errand_seconds": 0.0', '"errand_seconds": 0.001'))
    profile = read_profile(tmp_path)
    assert [result.steps.errand_seconds for result in profile.results] == [0.001, 0.001]
    upgraded = json.loads(text_of(profile))
    for before, after in zip(json.loads(old)["results"], upgraded["results"], strict=True):
        assert {key for key in before if before[key] != after[key]} <= {"steps", "keywords"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows(tmp_path, encoding):
    text = "\n" + json.dumps(json.loads(SAMPLE.read_text()), indent=4, sort_keys=True) + "\n\n"
    (tmp_path / "profile.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert text_of(read_profile(tmp_path)) == text_of(read_profile(SAMPLE))


@pytest.mark.parametrize(("line_end", "encoding"), [("\r\n", "utf-16"), ("\r", "utf-8")])
def test_a_journal_with_other_line_ends_keeps_its_results(tmp_path, line_end, encoding):
    journal = SAMPLE.with_suffix(".jsonl")
    (tmp_path / "profile.jsonl").write_text(journal.read_text(), encoding, newline=line_end)
    assert text_of(read_profile(tmp_path / "profile.jsonl")) == text_of(read_profile(journal))


def test_a_journal_cut_anywhere_gives_its_whole_records(tmp_path):
    profile = made_profile(("first", "a", 0, 1), ("second", "a", 1, 2), complete=False)
    folder = RunFolder(str(tmp_path), profile, Settings())
    for result in profile.results:
        folder.add_result(result)
    [journal] = tmp_path.glob("runs/*/profile.jsonl")
    whole = journal.read_text()
    for length in range(whole.index("\n"), len(whole), 7):
        journal.write_text(whole[:length])
        assert len(read_profile(journal).results) == whole[: length + 1].count("\n") - 1
    journal.write_text(whole.replace('"first"', "first", 1))
    with pytest.raises(InsightError, match="line 2"):
        read_profile(journal)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 3', "Update hpc.insight"),
        ('"format_version": 1', '"traceEvents": []', "not a profile"),
        ('"results"', '"other"', "not a profile"),
        ('"results": [', '"results": [7,', "result 1 is not laid out"),
        ('"results": [', '"results": [,', "line 2: this is not JSON"),
        ('"results": [', '"results": ' + "[" * 100_000, "not a profile"),
        ('"host": "one"', '"host": null', "in result 1, host is missing"),
        ('"retries": 0', '"retries": "0"', 'retries cannot be "0"'),
        ('"retries": 0', '"retries": NaN', "retries cannot be NaN"),
        ('"results": [', '"plays": [7], "results": [', "plays cannot be 7"),
        ('"retries": 0', '"steps": {"logins": "many"}', 'logins cannot be "many"'),
        ('"retries": 0', '"retries": -1', "retries cannot be -1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, old, new, message):
    path = tmp_path / "bad.json"
    path.write_text(SAMPLE.read_text().replace(old, new, 1))
    with pytest.raises(InsightError, match=rf"bad\.json.*{message}"):
        read_profile(path)
