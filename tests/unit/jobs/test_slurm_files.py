"""sacct's text as people join it, cut it and save it again. The records are synthetic."""

import csv
import io
import re
import subprocess

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs import sources
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.jobs import read_text
from tests.support.shared import need_program

CLEAN = """\
JobID|Partition|Start|End|Elapsed|State|ExitCode|NNodes|ReqMem|AllocGRES|TotalCPU|NTasks|MaxRSS|NCPUS
101|p|2024-03-04T08:00:10|2024-03-04T14:30:10|06:30:00|COMPLETED|0:0|1|7.50G|gpu:1|20:00:00|||4
101.0||2024-03-04T08:00:12|2024-03-04T14:30:10|06:29:58|COMPLETED|0:0|1|||20:00:00|1|1.50G|4
102|p|2024-03-05T13:15:20|2024-03-07T15:15:20|2-02:00:00|FAILED|1:0|1|120G||10-00:00:00|||16
102.1||2024-03-05T13:15:20|2024-03-07T15:15:20|2-02:00:00|FAILED|1:0|1|||10-00:00:00|2|3G|16
103|p|2024-03-15T00:05:00|2024-03-15T00:25:30|00:20:30|FAILED|0:9|32|4T||59:10.500|||2048
"""
HEADER, *ROWS = [line.split("|") for line in CLEAN.splitlines()]


@pytest.fixture(scope="module")
def clean_runs(tmp_path_factory):
    history = read_text(tmp_path_factory.mktemp("clean"), CLEAN)
    assert history.usage["core_seconds"] == 4 * 23400 + 16 * 180000 + 2048 * 1230 and history.warnings == []
    return history.runs


def saved(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def respelled(delimiter, changes):
    return saved([HEADER, *([changes.get(value, value) for value in row] for row in ROWS)], delimiter)


SAVED_AGAIN = {
    "index": saved([["", *HEADER], *([index, *row] for index, row in enumerate(ROWS))]),
    "index, twice saved": saved([["Unnamed: 0", *HEADER, "wait (h)"], *([7, *row, 0.5] for row in ROWS)]),
    "floats": respelled(",", {"101": "101.0", "102": "102.0", "103": "103.0", "16": "16.0"}),
    "step as a number": respelled("|", {"101.0": "101"}),
    "times of day": respelled(",", {"00:20:30": "12:20:30 AM", "20:00:00": "08:00:00 PM", "1:0": "01:00:00 AM"}),
    "first day": respelled(",", {"00:20:30": "1899-12-30 00:20:30", "06:30:00": "1/0/1900 6:30:00 AM"}),
    "share of a day": respelled(";", {"06:30:00": "0,2708333", "00:20:30": "0,0142361"}),
    "commas": respelled(";", {"7.50G": "7,50G", "59:10.500": "59:10,5", "102.1": "102,1", "2048": "2.048"}),
    "stray blanks": respelled("|", {"FAILED": " FAILED", "p": "p ", "gpu:1": " gpu:1", "101": " 101"}),
    "thousands": respelled(",", {"2048": "2,048"}),
    "American dates": re.sub(r"(\d{4})-(\d\d)-(\d\d)T", r"\2/\3/\1 ", CLEAN),
    "month names": re.sub(r"(\d{4})-03-(\d\d)T", r"\2 Mar \1 ", CLEAN),
    "slashes": re.sub(r"(\d{4})-(\d\d)-(\d\d)T", r"\1/\2/\3-", CLEAN),
    "empty rows": saved([HEADER, ROWS[0], [""] * len(HEADER), *ROWS[1:]]),
    "other order": saved([HEADER, *ROWS[:2], HEADER[::-1], *(row[::-1] for row in ROWS[2:])], "|"),
    "other delimiter": saved([HEADER, *ROWS[:2]], "|") + saved([HEADER, *ROWS[2:]]),
    "a header for each job": saved([HEADER, *ROWS[:2], HEADER, *ROWS[2:4], HEADER, ROWS[4]], "|"),
}


@pytest.mark.parametrize("form", SAVED_AGAIN)
def test_a_file_that_was_saved_again_gives_the_same_runs(form, clean_runs, tmp_path):
    history = read_text(tmp_path, SAVED_AGAIN[form])
    assert (history.runs, history.skipped, history.warnings) == (clean_runs, {"step": 2}, [])


def test_a_round_trip_through_libreoffice(clean_runs, tmp_path):
    (tmp_path / "sacct.csv").write_text(saved([HEADER, *ROWS]))
    detecting_numbers = "--infilter=CSV:44,34,76,1,,1033,false,true"
    command = [need_program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    command += [detecting_numbers, "--convert-to", "csv", "--outdir", "saved", "sacct.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    text = (tmp_path / "saved/sacct.csv").read_text()
    assert "12:20:30 AM" in text and "101.0" not in text
    assert read_text(tmp_path, text).runs == clean_runs


def test_elapsed_as_a_date_gives_way_to_start_and_end(clean_runs, tmp_path):
    history = read_text(tmp_path, respelled(",", {"2-02:00:00": "02/02/2000 00:00"}))
    assert history.runs == clean_runs and "into dates" in history.warnings[0]


def test_elapsed_is_held_against_start_and_end(clean_runs, tmp_path):
    history = read_text(tmp_path, respelled(",", {"06:30:00": "6:30", "00:20:30": "0:20"}))
    assert history.runs == clean_runs and "Elapsed is in hours and minutes" in history.warnings[0]
    in_hours = "JobID|Start|End|Elapsed|Suspended|NCPUS\n1|2024-03-04T08:00:00|2024-03-04T14:00:00|6|00:00:00|4\n"
    assert "fall short of the time from Start to End" in read_text(tmp_path, in_hours).warnings[-1]


@pytest.mark.parametrize(("value", "rounded"), [("2024-03-15T00:05:00", "1.71E+09"), ("103", "1.23E+07")])
def test_what_a_spreadsheet_rounded_is_not_used(value, rounded, tmp_path):
    history = read_text(tmp_path, respelled(",", {value: rounded}))
    assert history.column("id") == ["101", "102"] and "line 6: a spreadsheet has rounded" in history.warnings[0]


def test_a_later_header_may_add_columns_only_near_the_top(tmp_path, monkeypatch):
    text = "JobID|Start|End|NCPUS\n" + "1|2024-03-01T00:00:00|2024-03-01T00:00:10|1\n" * 9 + CLEAN
    assert read_text(tmp_path, text).column("gpus") == [0, 1, 0, 0]
    monkeypatch.setattr(sources, "_HEAD_CHARACTERS", 100)
    with pytest.raises(InsightError, match=r"line 11: this header differs from the first in .*allocgres.*Split"):
        read_text(tmp_path, text)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.permutations(range(len(HEADER))), min_size=5, max_size=5), st.integers(110, 400))
def test_each_row_is_read_under_its_own_header_wherever_blocks_end(clean_runs, tmp_path_factory, orders, block):
    lines = []
    for row, order in zip(ROWS, orders, strict=True):
        lines += [[HEADER[index] for index in order], [row[index] for index in order]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BLOCK_CHARACTERS", block)
        assert read_text(tmp_path_factory.mktemp("orders"), saved(lines, "|")).runs == clean_runs


def with_last(column):
    order = sorted(range(len(HEADER)), key=lambda index: HEADER[index] == column)
    return "\n".join("|".join(row[index] for index in order) for row in [HEADER, *ROWS])


@pytest.mark.parametrize("column", ["End", "Elapsed", "State", "ReqMem"])
def test_a_last_field_that_shows_a_cut_is_not_used(column, clean_runs, tmp_path):
    whole = read_text(tmp_path, with_last(column))
    assert (whole.runs, whole.warnings) == (clean_runs, [])
    cut = read_text(tmp_path, with_last(column)[:-1])
    assert cut.runs == clean_runs[:2] and "line 6: the file is cut off in its last field" in cut.warnings[0]


def test_a_last_field_that_cannot_show_a_cut_gets_a_warning(tmp_path):
    (warning,) = read_text(tmp_path, CLEAN[:-2]).warnings
    assert "line 6: the last line has no line end, so the file may be cut off" in warning
