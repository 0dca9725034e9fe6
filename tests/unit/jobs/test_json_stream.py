"""The stream gives what json.loads gives, wherever its blocks end."""

import json
import tracemalloc
from itertools import chain, repeat

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._common.json_stream import JsonStream
from hypothesis import given, settings
from hypothesis import strategies as st

texts = st.text(max_size=8) | st.sampled_from(["NaN", 'a"NaN, b', "\\", "😀"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)


def read(blocks, limit=2**20):
    stream = JsonStream("log", blocks, limit)
    return [(stream.line, stream.value()) for _ in iter(stream.peek, "")]


@settings(max_examples=200)
@given(
    records=st.lists(values, min_size=1, max_size=4), indent=st.sampled_from([None, 1, "\t"]), size=st.integers(1, 200)
)
def test_values_and_their_lines(records, indent, size):
    text = ""
    expected = []
    for record in records:
        expected.append((text.count("\n") + 1, {"record": record}))
        text += json.dumps({"record": record}, indent=indent, ensure_ascii=False) + "\n"
    assert read(text[start : start + size] for start in range(0, len(text), size)) == expected


def test_what_python_and_people_write_beyond_the_standard():
    text = '{"a": [NaN, -Infinity, ], "b": "is,] NaN\tx", "c": "\\udce9", "d": 18446744073709551614,\n}'
    for cut in range(len(text)):
        ((_, record),) = read([text[:cut], text[cut:]])
        assert str(record) == "{'a': [nan, -inf], 'b': 'is,] NaN\\tx', 'c': '\\udce9', 'd': 18446744073709551614}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a" 1, "password": "secret"}', "line 2: not valid JSON"),
        ('{"a": 1}\n{"a": [', "line 2: the JSON is cut off"),
        ('{"a": [1,\n2,,\n3]}', "line 2: not valid JSON"),
        ('{"a": 1,\n"b": 1.5.2}', "line 2: not valid JSON"),
        ('{"a": 1,\n"b": 12', "line 2: the JSON is cut off"),
        ("[" * 5000, "line 1: the JSON is nested too deeply"),
        ("[" + "9" * 5000 + "]", "line 1: the JSON holds a huge number"),
    ],
    ids=range(7),
)
def test_a_fault_names_its_line_and_quotes_nothing(text, message):
    with pytest.raises(InsightError, match=message) as caught:
        read([text])
    assert "secret" not in str(caught.value)


def test_an_endless_value_is_refused_in_little_memory():
    tracemalloc.start()
    with pytest.raises(InsightError, match="a record is longer than the limit of 1 MiB"):
        read(chain(['"'], repeat("x" * 2**16, 1000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * 2**20
