"""The columnar reader of profiles, against reading them a line at a time."""

from collections import defaultdict

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers import profiles
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers import rows as rows_module
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers.rows import Rows, with_commas
from hypothesis import example, given
from hypothesis import strategies as st

HEADER = "#time,event,comp,thread,uid,state,msg"
STAMPS = st.from_regex(r" ?[1-3][0-9]{9}(\.[0-9]{0,9})?", fullmatch=True)
ROWS = st.tuples(
    STAMPS,
    st.sampled_from(["advance", "rank_start", "rank_stop", "schedule_ok", "other", ""]),
    st.sampled_from(["a", "b", "é", "a\0", "long" * 50, ""]),
    st.sampled_from(["NEW", "new", "DONE"]),
    st.sampled_from(["", "x,y"]),
)
BAD_LINES = st.sampled_from(["junk", "1700000000.5,advance,,,a,NEW", "17000x0000.5,advance,,,a,NEW,", "nan,,,,,,"])
FILES = st.lists(st.lists(ROWS | BAD_LINES | st.sampled_from(["", " ", HEADER, "# a note"]), max_size=8), max_size=4)


def text_of(line):
    return line if isinstance(line, str) else "{},{},comp,thread,{},{},{}".format(*line)


def read(paths):
    reader = profiles.ProfileReader()
    for path in paths:
        reader.read(str(path), None)
    return reader.finish()


def expected_times(rows):
    seen = defaultdict(lambda: defaultdict(list))
    for stamp, event, uid, state, _ in rows:
        names = {"advance": state.upper(), "rank_start": "started", "rank_stop": "stopped", "schedule_ok": "scheduled"}
        if event in names:
            seen[uid][names[event]].append(float(stamp))
    for times in seen.values():
        if len(times.get("started", [])) > len(times.get("stopped", [])):
            times.pop("stopped", None)
    return {
        uid: {name: max(each) if name == "stopped" else min(each) for name, each in times.items()}
        for uid, times in seen.items()
    }


@given(st.lists(STAMPS, min_size=1))
def test_times_are_exactly_those_of_float(stamps):
    assert Rows("".join(f"{stamp},,,,,,\n" for stamp in stamps).encode()).times.tolist() == list(map(float, stamps))


@given(FILES, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from([1, 100, 2**19]))
def test_any_files_give_each_ids_times_and_count_the_rest(tmp_path_factory, files, ending, block):
    paths = [tmp_path_factory.getbasetemp() / f"rows{number}.prof" for number in range(len(files))]
    for path, lines in zip(paths, files, strict=True):
        path.write_bytes(("".join(text_of(line) + ending for line in lines) + ending).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(profiles, "BLOCK_BYTES", block)
        histories, account = read(paths)

    rows = [line for lines in files for line in lines if isinstance(line, tuple)]
    assert {each.uid: each.marks | each.states for each in histories.each()} == expected_times(rows)
    assert all(list(each.states.values()) == sorted(each.states.values()) for each in histories.each())
    bad = [
        f"{path}, line {number}"
        for path, lines in zip(paths, files, strict=True)
        for number, line in enumerate(lines, 1)
        if isinstance(line, str) and line.strip() and line[0] != "#"
    ]
    assert (account.rows, account.skipped.total()) == (len(rows), len(bad))
    assert list(account.first_skipped.values()) == bad[:1]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_bad_line_is_found_in_a_file_of_many_blocks(tmp_path, ending):
    path = tmp_path / "long.prof"
    path.write_bytes(ending.join(["1700000000.5,advance,,,a,NEW,"] * 50_000 + ["junk", "17000"]).encode())
    assert read([path]).account.first_skipped == {"malformed": f"{path}, line 50001", "cut_off": f"{path}, line 50002"}


def test_older_columns_are_refused_in_the_file_that_has_them(tmp_path):
    (tmp_path / "new.prof").write_text(f"{HEADER}\n")
    (tmp_path / "old.prof").write_text("#time,name,uid,state,event,msg\n")
    with pytest.raises(InsightError, match=r"old\.prof, line 1: its columns are not"):
        read([tmp_path / "new.prof", tmp_path / "old.prof"])


def test_cells_whose_hashes_collide_stay_apart(monkeypatch):
    monkeypatch.setattr(rows_module, "_MIXERS", rows_module._MIXERS * 0)
    rows = Rows(b"".join(b"1700000000.5,,,,%d,,\n" % uid for uid in (7, 8, 7)))
    assert rows.coded(rows_module.UID, int).tolist() == [7, 8, 7]


@given(st.sampled_from([b"1700000000.5;", b'"1700000000,5",', b"3999999999\t"]), st.text(';,\t"a\0\xff ', max_size=30))
@example(b"1700000000.5;", "advance;;;task.0;NEW;")
def test_a_mended_line_is_always_one_row(start, rest):
    row = with_commas(start + rest.encode("latin-1"))
    assert row is None or (len(Rows(row).times), Rows(row).others) == (1, [])
