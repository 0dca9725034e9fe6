"""JSON dumps from the MongoDB years, and the logins in them."""

import bz2
import gzip
import json
import lzma

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers import documents as json_documents
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers import runs
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.loading import load_session
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.values import redacted_copy
from hypothesis import given
from hypothesis import strategies as st

from tests.support.jobs import cost
from tests.support.pilot import ORIGIN, profile
from tests.support.shared import public_data

try:
    from compression import zstd
except ImportError:
    from backports import zstd


@pytest.mark.parametrize(("name", "cores", "planned"), [("ip-*", [8], 8 * 900), ("radical.*", [4, 4], 8 * 1200)])
def test_dumps_with_a_state_history(tmp_path, name, cores, planned):
    [dump] = public_data("pilot").glob(f"rp.session.{name}.json")
    result = profile(dump)
    assert [pilot["cores"] for pilot in result["pilots"]] == cores
    assert (result["totals"]["done"], result["utilization"]["bootstrap"]) == (8, None)
    assert result["utilization"]["running"] == pytest.approx(planned, rel=0.02)
    assert cost(tmp_path, dump)["usage"]["core_seconds"] == pytest.approx(result["utilization"]["running"], abs=0.1)


def test_a_dump_without_times_gives_nulls_and_no_cost(tmp_path):
    [dump] = public_data("pilot").glob("rp.session.two.*.json")
    result = profile(dump)
    assert (result["totals"]["done"], result["pilots"][0]["cores"]) == (112, 128)
    assert {(task["started"], task["cores"], len(task["locations"])) for task in result["tasks"]} == {(None, 8, 8)}
    assert set(result["utilization"].values()) == {None} and "states without times" in " ".join(result["notes"])
    with pytest.raises(InsightError, match="give the profiles as sandbox"):
        cost(tmp_path, dump)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"pilot": [{"uid": "p"},\n{"uid', "line 2: the JSON is cut off"),
        ("time,event\n", "line 1: this is not a JSON dump"),
        ('{"other": 1}', "records no pilot and no task"),
        ('{"unit": [{"_id": "u", "started": "soon"}]}', "task u: one of its times is neither"),
        ('{"unit": [' + "[" * 100_000, "nested too deeply"),
        ('{"unit": [{"_id": "u"},\n{"_id" "v"},\n{"_id": "w"}]}', "line 2: not valid JSON"),
        ('{"unit": [{"_id": "u", "seed": ' + "9" * 5000 + "}]}", "line 1: the JSON holds a huge number"),
    ],
    ids=range(7),
)
def test_a_bad_dump_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "dump.json").write_text(text)
    with pytest.raises(InsightError, match=cause):
        profile(tmp_path / "dump.json")


def test_a_message_about_bad_json_quotes_no_login(tmp_path):
    (tmp_path / "dump.json").write_text('{"unit": [{"url": "mongodb://a:hunter2@h" oops}]}')
    with pytest.raises(InsightError, match="line 1: not valid JSON") as raised:
        profile(tmp_path / "dump.json")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("NaN", None),
        ("-Infinity", None),
        ('["a\tb", "[NaN]"]', ["a\tb", "[NaN]"]),
        (str(10**30), 10**30),
        ('"a\\udce9"', "a?"),
    ],
)
def test_what_python_writes_beyond_strict_json_is_read(tmp_path, monkeypatch, written, expected):
    monkeypatch.setattr(json_documents, "PIECE_CHARACTERS", 8)
    (tmp_path / "dump.json").write_text('{"unit": [{"_id": "a"}, {"_id": "b", "description": {"x": ' + written + "}}]}")
    assert [task["description"] for task in profile(tmp_path / "dump.json")["tasks"]] == [{}, {"x": expected}]


@pytest.mark.parametrize("template", ["{}\n{}\n", "[{}, {}]", "[{},\n{},\n\n]"], ids=["lines", "array", "last-comma"])
def test_mongoexports_output_is_read(tmp_path, template):
    documents = ('{"type": "pilot", "uid": "p"}', '{"type": "unit", "uid": "u", "pilot": "p"}')
    (tmp_path / "dump.json").write_text(template.format(*documents))
    assert [(pilot["id"], pilot["tasks"]) for pilot in profile(tmp_path / "dump.json")["pilots"]] == [("p", 1)]


@pytest.mark.parametrize("spell", [float, str, "{:.1f}".format, lambda number: {"$numberLong": str(number)}])
def test_a_number_is_read_however_it_was_saved(tmp_path, spell):
    def results(spell):
        sizes = {"ranks": spell(2), "cores_per_rank": spell(1), "gpus_per_rank": spell(1), "mem_per_rank": spell(512)}
        slots = [{"node_name": "n", "cores": [{"index": spell(0)}, spell(1)]}]
        times = {"submitted": spell(ORIGIN), "started": spell(ORIGIN), "finished": spell(ORIGIN + 100)}
        unit = {"_id": "u", "pilot": "p", "state": "Failed", "exit_code": spell(3), "slots": slots, **times}
        pilot = {"_id": "p", "state": "Done", "description": {"cores": spell(4), "gpus": spell(2)}, **times}
        (tmp_path / "dump.json").write_text(json.dumps({"pilot": [pilot], "unit": [unit | {"description": sizes}]}))
        result = profile(tmp_path / "dump.json")
        [task], [pilot] = result["tasks"], result["pilots"]
        figures = [task[key] for key in ("exit_code", "cores", "gpus", "locations")]
        mib = runs._requested_mib(load_session(tmp_path / "dump.json").tasks["u"])
        return [*figures, pilot["cores"], pilot["gpus"], result["failed_core_seconds"], mib]

    assert results(spell) == results(int) == [3, 2, 2, ["n:0", "n:1"], 4, 2, 200, 1024]


JSON = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(JSON, max_size=4), st.integers(1, 40), st.sampled_from([None, 2]))
def test_documents_are_the_same_wherever_a_block_ends(tmp_path_factory, documents, block, indent):
    path = tmp_path_factory.getbasetemp() / "streamed.json"
    path.write_text(json.dumps({"cfg": documents, "unit": documents}, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_documents, "PIECE_CHARACTERS", block)
        assert [document for _, document in json_documents.documents_in(path)] == documents


@given(st.text("ab@:/?%# ", max_size=6), st.text("ab@:/?%# ", max_size=6))
def test_no_login_is_left_in_a_description(before, after):
    url = f"mongodb://alice:{before}hunter2{after}@db.example.org/rp"
    description = {
        "arguments": [url, "--password", "hunter2", "--token=hunter2", "https://alice:hunter2@example.org"],
        "environment": {"DB_PASSWORD": "hunter2", "URL": url, url: 1},
        "pre_exec": [f"export DBURL='{url}'", "export API_KEY=hunter2", "module load gromacs"],
    }
    text = json.dumps(redacted_copy(description))
    assert "hunter2" not in text and "db.example.org/rp" in text and "module load gromacs" in text


@pytest.mark.parametrize("library", [gzip, bz2, lzma, zstd], ids=lambda library: library.__name__)
def test_a_compressed_dump_is_read_and_a_cut_one_is_named(tmp_path, library):
    path, packed = tmp_path / "dump.json", library.compress(b'{"unit": [{"_id": "u", "state": "Done"}]}')
    path.write_bytes(packed)
    assert profile(path)["totals"]["done"] == 1
    path.write_bytes(packed[:-10])
    with pytest.raises(InsightError, match="the archive is cut off"):
        profile(path)
