"""The lines of profiles: which are rows, what times they give, and how the rest is counted."""

from collections import defaultdict

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.readers import profiles
from hypothesis import given, settings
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


def read(paths, encoding=None):
    found = profiles.Profiles(encoding)
    for path in paths:
        found.read(str(path), None)
    return found


def times_of(history):
    times = history.milestones | history.states | {"stopped": history.stopped}
    return {name: time for name, time in times.items() if time}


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


@settings(max_examples=150)
@given(FILES, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_any_files_give_each_ids_times_and_count_the_rest(tmp_path_factory, files, ending, encoding):
    paths = [tmp_path_factory.getbasetemp() / f"rows{number}.prof" for number in range(len(files))]
    for path, lines in zip(paths, files, strict=True):
        path.write_bytes(("".join(text_of(line) + ending for line in lines) + ending).encode(encoding))
    found = read(paths, encoding)

    rows = [line for lines in files for line in lines if isinstance(line, tuple) and line[1]]
    assert {uid: times_of(history) for uid, history in found.histories.items()} == expected_times(rows)
    bad = [
        f"{path}, line {number}"
        for path, lines in zip(paths, files, strict=True)
        for number, line in enumerate(lines, 1)
        if (line.strip() and line[0] != "#" if isinstance(line, str) else not line[1])
    ]
    assert (found.row_count, found.skipped.total()) == (len(rows), len(bad))
    assert list(found.first_skipped.values()) == bad[:1]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_bad_line_is_found_in_a_file_of_many_lines(tmp_path, ending):
    path = tmp_path / "long.prof"
    path.write_bytes(ending.join(["1700000000.5,advance,,,a,NEW,"] * 50_000 + ["junk", "17000"]).encode())
    assert read([path]).first_skipped == {"malformed": f"{path}, line 50001", "cut_off": f"{path}, line 50002"}


def test_older_columns_are_refused_in_the_file_that_has_them(tmp_path):
    (tmp_path / "new.prof").write_text(f"{HEADER}\n")
    (tmp_path / "old.prof").write_text("#time,name,uid,state,event,msg\n")
    with pytest.raises(InsightError, match=r"old\.prof, line 1: its columns are not"):
        read([tmp_path / "new.prof", tmp_path / "old.prof"])


def test_a_line_beyond_the_limit_is_refused(tmp_path):
    (tmp_path / "wide.prof").write_text("1700000000.5,advance,,,a,NEW," + "x" * profiles.MAX_LINE_CHARACTERS)
    with pytest.raises(InsightError, match=r"wide\.prof: a line is longer than the limit of 8 MiB"):
        read([tmp_path / "wide.prof"])


@settings(max_examples=150)
@given(st.sampled_from(["1700000000.5;", '"1700000000,5",', "3999999999\t"]), st.text(';,\t"a\0ÿ ', max_size=30))
def test_a_resaved_line_is_one_row_or_is_counted(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "resaved.prof"
    path.write_text(f"{start}{rest}\n", encoding="utf-8")
    found = read([path], "utf-8")
    assert found.row_count + found.skipped.total() == 1
