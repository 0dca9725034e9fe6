"""Records whose end is guessed come out as the standard library reads them."""

import json

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common import quick_json as _quick_json
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.json_cursor import JsonCursor
from hypothesis import example, given
from hypothesis import strategies as st

# Few keys, and texts that look like JSON, so that many guesses are wrong.
KEYS = st.sampled_from(["a", "b", '"', "}"])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(['}, {"a"', "}", "{"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=6)


def records(text):
    cursor = JsonCursor("dump.json", iter([text]), 2**20)
    return [cursor.record() for _ in cursor.members(cursor.next_mark())]


@pytest.mark.parametrize("library", [_quick_json.msgspec, None], ids=["msgspec", "json"])
@given(values=st.lists(VALUES.map(lambda value: {"a": value}) | VALUES, max_size=5), indent=st.sampled_from([None, 4]))
@example(values=[{"a": each} for each in (10**40, -(2**63) - 1, 2**64, -0.0, 5e-324, "\ud800", {"a": 1}, 0)], indent=4)
def test_records_are_what_was_written(library, values, indent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_quick_json, "msgspec", library)
        assert repr(records(json.dumps(values, indent=indent))) == repr(values)


def test_alike_records_need_the_standard_library_for_the_last_alone(monkeypatch):
    monkeypatch.setattr(JsonCursor, "value", lambda cursor, read=JsonCursor.value: ("slowly", read(cursor)))
    assert records('[{"a": 1}, {"a": {"b": 2}}, {"a": 3}]') == [{"a": 1}, {"a": {"b": 2}}, ("slowly", {"a": 3})]


def test_a_key_that_appears_twice_loses_no_record():
    assert records('{"x": {"a": 1}, "x": {"a": 2}, "y": {"a": 3}}') == [{"a": 1}, {"a": 2}, {"a": 3}]


@pytest.mark.parametrize(
    ("record", "cause"),
    [('{"a": 2,}', "not valid JSON"), ('{"a": ' + "[" * 30_000 + "}", "(the JSON is nested|not valid)")],
    ids=["comma", "deep"],
)
def test_a_bad_record_among_good_ones_is_named_by_its_line(record, cause):
    with pytest.raises(InsightError, match=f"dump.json, line 2: {cause}"):
        records(f'[{{"a": 1}},\n{record},\n{{"a": 3}}, {{"a": 4}}]')
