"""Files as people save them, and the messages for those that cannot be read."""

import bz2
import csv
import gzip
import json
import lzma
import sys
import tracemalloc

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs import history

from tests.support.jobs import JOBS, read, read_text
from tests.support.log_writers import Job, lsf, slurm

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SACCT = "".join(slurm(Job(number, 1_700_000_000, 5, 100, 2, 1024) for number in range(1, 41)))
CSV = (
    "job_id,num_cores,max_mem_gb,num_hosts,submit_time,start_time,finish_time,queue\n"
    "1,4,1.5,1,2024-01-31T08:00:00,2024-01-31T08:05:00,2024-01-31T20:05:00,café\n"
    "2,8,16,2,2024-02-01T08:00:00,2024-02-01T08:00:00,2024-02-01T09:00:00,b\n"
)


def dated(january, february):
    return CSV.replace("2024-01-31T", january).replace("2024-02-01T", february)


SAVED_AS = {
    "crlf": CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "bom": "\ufeff" + CSV,
    "utf-16 with tabs": CSV.replace(",", "\t").encode("utf-16"),
    "windows-1252": CSV.encode("cp1252"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace("1.5", "1,5"),
    "a separator hint": "sep=;\n" + CSV.replace(",", ";"),
    "title and blank rows": 'Jobs, "2024\n,,,,,,,\n' + CSV.replace("\n2,", "\n\n,,,,,,,\n2,"),
    "header in words": CSV.replace("job_id,num_cores", "Job ID, NUM-CORES"),
    "no last line end": CSV.rstrip(),
    "german dates": dated("31.01.2024 ", "01.02.2024 "),
    "british dates": dated("31/01/2024 ", "01/02/2024 "),
    "american dates": dated("1/31/24 ", "2/1/24 ").replace("20:05:00", "8:05 PM"),
    "offsets": CSV.replace("T08:05:00", "T09:05:00+01:00").replace("T09:00:00,", "T09:00:00Z,"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_job_csv_as_people_save_it(way, tmp_path):
    clean = read_text(tmp_path, CSV)
    assert clean.usage["core_seconds"] == 4 * 12 * 3600 + 8 * 3600
    assert read_text(tmp_path, SAVED_AS[way]) == clean


def test_encoding_can_be_given_for_all_logs_and_for_one(tmp_path):
    (tmp_path / "a").write_bytes(CSV.replace("café", "счёт").encode("cp1251"))
    (tmp_path / "b").write_bytes(SACCT.replace("|q|", "|队列|").encode("gbk"))
    result = read(tmp_path, tmp_path / "a", {"path": tmp_path / "b", "encoding": "gbk"}, encoding="cp1251")
    assert set(result.column("queue")) == {"счёт", "b", "队列"}


def test_a_carriage_return_inside_a_name_does_not_end_the_line(tmp_path):
    assert read_text(tmp_path, SACCT.replace("|job|", "|a\rb|")).column("name") == ["a b"] * 40


def test_times_of_day_after_a_date_with_the_year_last(tmp_path):
    seconds_of_clock = {
        "": 0,
        " 12:05 AM": 300,
        " 12:05:07pm": 43_507,
        " 0:30 PM": 45_000,
        ", 8:00:05.25 PM": 72_005,
        "T20:00:05": 72_005,
        " 20:00:05+01:00": 68_405,
    }
    text = "job_id,num_cores,max_mem_gb,num_hosts,start_time,run_time\n"
    for number, clock in enumerate(seconds_of_clock):
        text += f'{number},1,1,1,"1/31/24{clock}",60\n'
    midnight = 1_706_659_200
    assert [start - midnight for start in read_text(tmp_path, text).column("started")] == [*seconds_of_clock.values()]


def test_dates_that_could_be_either_need_date_order(tmp_path):
    text = dated("01/02/2024 ", "02/02/2024 ")
    with pytest.raises(InsightError, match=r"line 2: '01/02/2024 08:00:00' could have the day or the month first"):
        read_text(tmp_path, text)
    first_starts = [read_text(tmp_path, text, date_order=o).usage["first_start"] for o in ("day_first", "month_first")]
    assert first_starts == [1706774700, 1704182700]


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zstd], ids=lambda module: module.__name__)
def test_archives_are_known_by_content_and_must_be_whole(module, tmp_path):
    archive = module.compress(SACCT.encode())
    assert read_text(tmp_path, archive).usage["jobs"] == 40
    with pytest.raises(InsightError, match=r"log: the archive is cut off\. Copy or export it again"):
        read_text(tmp_path, archive[:-9])


def test_folders_and_globs(tmp_path):
    (tmp_path / "logs" / "old").mkdir(parents=True)
    (tmp_path / "logs" / "a.txt").write_text(SACCT)
    (tmp_path / "logs" / "old" / "[b].csv").write_text(CSV)
    (tmp_path / "logs" / ".notes").write_text("not a log")
    counts = [read(tmp_path, tmp_path / "logs" / name).usage["jobs"] for name in ("", "*.txt", "old/[b].csv")]
    assert counts == [42, 40, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty. Check that its export"),
        ("Dear admin,\nhello\n", "line 1: this is not a job log of a known format"),
        (b"PK\x03\x04....", "zip archive, but no whole .xlsx workbook. Unpack it"),
        (
            (JOBS / "slurm-24.11/sacct.default.txt").read_text(),
            "line 1: the header has no Start column.*sacct --allusers",
        ),
        (CSV.replace("num_cores", "cpus"), "line 1: the header lacks num_cores"),
        (CSV.replace(",café", ',"café'), "line 2: a quote is never closed"),
        ('[{"a": 1}]', "Give field_map"),
        (
            '[{"job_id": 1, "num_cores": 1, "start_time": 1700000000, "run_time": 1},\n{"job_id"',
            "line 2: the JSON is cut",
        ),
        ('[{"job_id": 1, "num_cores": 1, "run_time": 1, "start_time": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_messages_name_the_cause_and_the_cure(text, message, tmp_path):
    with pytest.raises(InsightError, match=message):
        read_text(tmp_path, text)


def test_an_empty_file_among_others_is_a_warning(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "full").write_text(SACCT)
    result = read(tmp_path, tmp_path / "empty", tmp_path / "full")
    assert result.usage["jobs"] == 40 and "empty: the file is empty" in result.warnings[0]


def test_an_endless_line_is_refused_in_little_memory(tmp_path):
    endless = gzip.compress(SACCT.encode()) + gzip.compress(b"x" * 2**24) * 512
    tracemalloc.start()
    with pytest.raises(InsightError, match="line 42: the line is longer than the limit of 8 MiB"):
        read_text(tmp_path, endless)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 * 2**20


def test_malformed_records_are_listed_and_fail_past_a_share(tmp_path):
    text = SACCT.replace("\n7|", "\n=cmd()\n7|").replace("|COMPLETED|1|2|", "|COMPLETED|1|many|", 1)
    result = read_text(tmp_path, text)
    assert result.skipped == {"malformed": 2} and "2 of 41 records could not be read" in result.warnings[-1]
    rows = list(csv.DictReader(result.malformed.splitlines()))
    assert [(row["source"], row["line"]) for row in rows] == [(str(tmp_path / "log"), line) for line in ("2", "8")]
    assert "cores" in rows[0]["cause"] and rows[1]["record"] == "'=cmd()"
    with pytest.raises(InsightError, match=r"line 2: its cores.*raise max_malformed_share"):
        read_text(tmp_path, text, max_malformed_share=0.01)


def test_json_with_a_field_map(tmp_path):
    text = json.dumps([{"Id": "a", "n": 2, "mem": 2048, "begin": "2024-01-01 00:00", "took": "1:00:00"}], indent=1)
    keys = {"job_id": "Id", "num_cores": "n", "start_time": "begin", "run_time": "took"}
    (run,) = read_text(tmp_path, "\ufeff" + text, field_map=keys | {"max_mem_gb": {"mem": {"units": "mb"}}}).runs
    assert (run["id"], run["cores"], run["run_seconds"], run["requested_memory_bytes"]) == ("a", 2, 3600, 2**31)
    with pytest.raises(InsightError, match="no job has the key 'memory', which field_map gives for max_mem_gb"):
        read_text(tmp_path, text, field_map=keys | {"max_mem_gb": "memory"})


def test_lsf_memory_follows_the_sites_settings(tmp_path):
    text = "".join(lsf([Job(1, 1_700_000_000, 0, 10, 4, 2)]))
    (run,) = read_text(tmp_path, text, lsf_memory_unit="GB", lsf_memory_per_slot=True).runs
    assert run["requested_memory_bytes"] == 8 * 4 * 2**30


def test_what_was_not_measured_stays_unknown(tmp_path):
    (run, *_) = read_text(tmp_path, SACCT).runs
    assert (run["cpu_seconds"], run["peak_memory_bytes"], run["requested_seconds"]) == (None, None, None)


def test_a_long_read_shows_progress(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(history, "_PROGRESS_SECONDS", 0)
    (tmp_path / "a").write_text(SACCT)
    (tmp_path / "b").write_text(CSV)
    read(tmp_path, tmp_path / "a", tmp_path / "b")
    assert "Read about 40 records; now in b" in capsys.readouterr().out
