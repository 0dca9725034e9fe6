"""Any table of jobs, as CSV, JSON, Parquet or a workbook."""

import json
import zipfile
from datetime import datetime, time, timedelta

import duckdb
import openpyxl
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.readers.tables.reading import NumberRespeller
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.sources import Chunk, Source
from hypothesis import given
from hypothesis import strategies as st

from tests.support.jobs import JOBS, NEW_YEAR, cost, costed_runs, read, read_text
from tests.support.shared import public_data

HEADER = "job_id,num_cores,num_gpus,max_mem_gb,start_time,finish_time,run_time\n"
OWN_NAMES = {"Job": "a1", "CPUs": 4, "Mem (MB)": 2048, "Began": "2024-01-01 00:00:00", "Minutes": 90, "Cards": 2}
OWN_NAMES |= {"Card": "a100", "Busy": 85, "Hosts": "n1 n2", "Class": "high", "Exit": "0:9"}
FIELD_MAP = {"job_id": "Job", "num_cores": "CPUs", "start_time": "Began", "num_gpus": "Cards", "gpu_model": "Card"}
FIELD_MAP |= {"max_mem_gb": {"Mem (MB)": {"units": "mb"}}, "run_time": {"Minutes": {"units": "minutes"}}}
FIELD_MAP |= {"gpu_utilization": {"Busy": "percent"}, "node_list": "Hosts", "qos": "Class", "exit_code": "Exit"}


def save_workbook(path, *sheets):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(list(row))
    workbook.save(path)


def save(path, form, row):
    if form == "xlsx":
        save_workbook(path, [["Our jobs"], [], row, row.values()])
    elif form == "csv":
        path.write_text(f",{','.join(row)}\n0,{','.join(map(str, row.values()))}\n")
    else:
        path.write_text(json.dumps(row))
    if form == "parquet":
        duckdb.connect().sql(f"create table jobs as from read_json('{path}'); copy jobs to '{path}' (format parquet)")


@pytest.mark.parametrize("form", ["csv", "json", "parquet", "xlsx"])
def test_field_map_reads_any_table(form, tmp_path):
    save(tmp_path / "log", form, OWN_NAMES)
    history = read(tmp_path, tmp_path / "log", field_map=FIELD_MAP, timezone="Europe/Berlin")
    expected = {"id": "a1", "cores": 4, "requested_memory_bytes": 2**31, "started": NEW_YEAR - 3600}
    expected |= {"run_seconds": 5400, "gpus": 2, "gpu_model": "a100", "gpu_utilization": 0.85, "nodes": None}
    expected |= {"node_list": "n1,n2", "qos": "high", "exit_code": 137, "state": "FAILED"}
    assert {name: history.runs[0][name] for name in expected} == expected
    assert history.warnings == []
    with pytest.raises(InsightError, match="'Cores', which field_map gives for num_cores"):
        read(tmp_path, tmp_path / "log", field_map=FIELD_MAP | {"num_cores": "Cores"})


def test_a_map_leaves_other_logs_alone_and_may_be_partial(tmp_path):
    text = HEADER + "1,4,0,2048,2024-01-01T00:00:00,,60\n"
    assert read_text(tmp_path, text, field_map=FIELD_MAP) == read_text(tmp_path, text)
    in_mb = read_text(tmp_path, text, field_map={"max_mem_gb": {"max_mem_gb": "mb"}})
    assert in_mb.column("requested_memory_bytes") == [2**31]
    sacct = JOBS / "slurm-24.11/sacct.wide-P.txt"
    as_sacct = {"job_id": "JobID", "num_cores": "NCPUS", "start_time": "Start", "finish_time": "End"}
    assert read(tmp_path, sacct, field_map=as_sacct) == read(tmp_path, sacct)


def test_jobs_parquet_reads_back_to_the_same_runs_and_cost(tmp_path):
    logs = [JOBS / "slurm-24.11/sacct.wide-P.txt", JOBS / "htcondor/history.raw", *JOBS.glob("log-cases/*.swf")]
    first = cost(tmp_path, *logs)
    again = cost(tmp_path / "again", tmp_path / "out" / "jobs.parquet")
    assert costed_runs(tmp_path / "again") == costed_runs(tmp_path)
    assert again["cost"] == first["cost"] and first["cost"]["total"] > 0


def test_a_run_time_in_another_unit_gives_way_to_start_and_finish(tmp_path):
    text = HEADER
    for number, run_time in enumerate(["26:30", "1590", "26.5", "1.104", "2:30:00", "2:30:00 AM", "26:30:00", "5:00"]):
        text += f"{number},1,0,1,2024-01-01T00:00:00,2024-01-02T02:30:00,{run_time}\n"
    history = read_text(tmp_path, text)
    assert history.column("run_seconds") == [95_400] * 7 + [300]  # The last was suspended.
    (warning,) = history.warnings
    assert "line 2 (6 records" in warning and "run_time is in h:mm" in warning


def test_h_mm_with_no_finish_gets_a_notice_whose_cure_works(tmp_path):
    text = HEADER + "1,1,0,1,2024-01-01T00:00:00,,6:30\n"
    guessed = read_text(tmp_path, text)
    assert guessed.column("run_seconds") == [390] and "run_time: {run_time: {units: 'h:mm'}}" in guessed.warnings[0]
    told = read_text(tmp_path, text, field_map={"run_time": {"run_time": {"units": "h:mm"}}})
    assert (told.column("run_seconds"), told.warnings) == ([23_400], [])


def test_suffixes_are_understood_or_refused(tmp_path):
    text = HEADER
    for number, finish in enumerate(["03:00:00 PM", "16:00 +01", "15:00:00 CST"]):
        text += f"{number},1,0,1500M,2024-03-04 01:00:00 AM,2024-03-04 {finish},\n"
    history = read_text(tmp_path, text + "3,1,0,1,1.71E+09,1.71E+09,60\n")
    assert history.column("run_seconds") == [14 * 3600] * 2 and history.skipped == {"malformed": 2}
    assert history.column("requested_memory_bytes") == [1500 * 2**20] * 2
    listed = history.malformed
    assert "finish_time is not a time" in listed and "rounded its times" in listed


@pytest.mark.parametrize(
    ("delimiter", "written", "gib", "notices"),
    [
        (";", ["1.000", "7,5"], [1000, 7.5], 0),
        (",", ["1.000", '"7,5"'], [1000, 7.5], 0),
        (";", ["1.500", "7.5"], [1.5, 7.5], 0),
        ("\t", ["1,500", "1,200.5"], [1500, 1200.5], 0),
        (";", ["1\xa0500", "1.200,5 GB"], [1500, 1200.5], 0),
        (",", ["1.500", '"1,500"'], [1.5, 1500], 0),
        (";", ["1.500", "2"], [1.5, 2], 1),
    ],
)
def test_other_numbers_show_what_a_mark_means(delimiter, written, gib, notices, tmp_path):
    text = HEADER.replace(",", delimiter)
    for number, memory in enumerate(written):
        text += delimiter.join([str(number), "4", "0", memory, "2024-01-01T00:00:00", "", "60\n"])
    history = read_text(tmp_path, text)
    assert [size / 2**30 for size in history.column("requested_memory_bytes")] == gib
    assert len(history.warnings) == notices


@given(st.lists(st.integers(0, 10**9), max_size=5), st.sampled_from([",.", ".,", " ,", "'."]), st.integers(0, 3))
def test_any_number_comes_back_beside_one_that_shows_the_mark(wholes, marks, decimals):
    numbers = [whole / 10**decimals for whole in wholes]
    written = [f"{number:,.{decimals}f}" for number in numbers] + ["7.5\n"]
    text = "\n".join(written).translate(str.maketrans(",.", marks))
    chunk = Chunk(text.encode(), range(len(written)))
    (respelled,) = NumberRespeller(Source("log"), lambda: [chunk], ["max_mem_gb"], ";").pieces()
    assert list(map(float, respelled.text.split())) == [*numbers, 7.5]


def test_a_file_that_is_cut_off_in_its_last_field(tmp_path):
    text = HEADER + "1,1,0,1,2024-01-01T00:00:00,,1:00:00\n2,1,0,1,2024-01-01T00:00:00,,12:30:00"
    whole = read_text(tmp_path, text)
    assert (whole.column("run_seconds"), whole.warnings) == ([3600, 45_000], [])
    for lost in (1, 3, 6):
        cut = read_text(tmp_path, text[:-lost])
        assert cut.column("run_seconds") == [3600] and "line 3: the file is cut off" in cut.warnings[0]
    assert "may be cut off in run_time" in read_text(tmp_path, HEADER + "1,1,0,1,1704067200,,72").warnings[0]


def test_a_second_header_in_another_order_is_followed(tmp_path):
    text = HEADER + "1,4,0,8,1704067200,,60\n"
    second = "Job ID,max_mem_gb,num_gpus,num_cores,note,start_time,finish_time,run_time\n2,8,0,4,a,1704067200,,60\n"
    history = read_text(tmp_path, text + second)
    assert (history.column("cores"), history.skipped) == ([4, 4], {})
    with pytest.raises(InsightError, match="line 3: a second header has other fields"):
        read_text(tmp_path, text + second.replace("note", "user"))


def test_rows_with_one_id_and_start_are_an_arrays_tasks_only_if_some_differ(tmp_path):
    alike = HEADER + "1,1,0,1,1704067201,,60\n" * 2
    copies = read_text(tmp_path, alike)
    assert copies.usage["core_seconds"] == 60 and "count as duplicates" in copies.warnings[0]
    for name in "ab":
        (tmp_path / name).write_text(alike + "1,1,0,1,1704067201,,70\n")
    tasks = read(tmp_path, tmp_path / "a", tmp_path / "b")
    assert (tasks.usage["jobs"], tasks.usage["core_seconds"], tasks.skipped) == (3, 190, {"duplicate": 3})
    assert "recur in 2 rows. Some differ" in tasks.warnings[0]


def test_row_numbers_that_have_no_cell_in_the_header(tmp_path):
    assert read_text(tmp_path, HEADER + '"1",7,4,0,8,1704067200,NA,60\n').column("id") == ["7"]


@pytest.mark.parametrize(
    ("columns", "values", "notice"),
    [
        ("job_id,num_cores,finish_time,run_time", f"1,8,{NEW_YEAR + 60},60", None),
        ("job_id,num_cores,submit_time,wait_time,run_time", f"1,8,{NEW_YEAR - 5},5,60", None),
        ("job_id,num_cores,submit_time,run_time", f"1,8,{NEW_YEAR},60", "placed at the time of its submission"),
        ("job_id,cores_per_host,num_hosts,start_time,run_time", f"1,4,2,{NEW_YEAR},60", None),
        ("job_id,core_time,start_time,finish_time", f"1,480,{NEW_YEAR},{NEW_YEAR + 60}", None),
        ("num_cores,start_time,run_time", f"8,{NEW_YEAR},60", "no column of job ids"),
    ],
)
def test_start_cores_and_ids_follow_from_other_columns(columns, values, notice, tmp_path):
    history = read_text(tmp_path, f"{columns}\n{values}\n")
    (run,) = history.runs
    assert (run["cores"], run["started"], run["run_seconds"]) == (8, NEW_YEAR, 60)
    *others, gpus, memory = history.warnings
    assert "no GPU column" in gpus and "no column of requested memory" in memory
    assert [notice in warning for warning in others] == [True] * bool(notice)


def test_a_workbook_with_typed_cells_on_several_sheets(tmp_path):
    names = HEADER.strip().split(",")
    start = datetime.fromisoformat("2024-01-01T08:00:01")
    january = [names, [1, 4, 0, 1.125, start, None, time(0, 20, 30)], [], [2.0, 4, 0, "7,5", start, None, 60, "note"]]
    february = [names[::-1], [timedelta(hours=50), None, start, 1, 0, 4, 3]]
    save_workbook(tmp_path / "jobs.xlsx", [["Totals", 3]], january, february)
    history = read(tmp_path, tmp_path / "jobs.xlsx")
    assert history.column("id") == ["1", "2", "3"] and history.column("run_seconds") == [1230, 60, 180_000]
    assert history.column("started") == [NEW_YEAR + 28_801] * 3
    assert history.column("requested_memory_bytes") == [1.125 * 2**30, 7.5 * 2**30, 2**30]


def test_damaged_files_are_named(tmp_path):
    save(tmp_path / "log", "parquet", OWN_NAMES)
    with pytest.raises(InsightError, match="log: this cannot be read as Parquet"):
        read_text(tmp_path, (tmp_path / "log").read_bytes()[:-20], field_map=FIELD_MAP)
    with zipfile.ZipFile(tmp_path / "log", "w") as archive:
        archive.writestr("xl/workbook.xml", "<")
    with pytest.raises(InsightError, match="log: the workbook is damaged"):
        read(tmp_path, tmp_path / "log")


@pytest.mark.parametrize("log", ["slurm-24.11/sacct.json", "htcondor/history.json"])
def test_a_schedulers_json_below_a_login_banner(log, tmp_path):
    banner = '*** Welcome to "hpc" ***\n\n[NOTICE] {scratch} is purged on Mondays.\n'
    assert read_text(tmp_path, banner + (JOBS / log).read_text()) == read(tmp_path, JOBS / log)


def test_json_lines_keep_their_numbers_below_a_banner_and_a_cut_line_is_no_banner(tmp_path):
    job = json.dumps({"job_id": 1, "num_cores": 1, "start_time": NEW_YEAR, "run_time": 60})
    with pytest.raises(InsightError, match="line 4: not valid JSON"):
        read_text(tmp_path, f"Welcome\n{job}\n\nlogout\n")
    with pytest.raises(InsightError, match="line 1"):
        read_text(tmp_path, f"{job[5:]}\n{job}\n")


def test_a_json_key_that_first_occurs_far_down_is_read(tmp_path):
    job = {"job_id": 1, "num_cores": 1, "start_time": NEW_YEAR, "run_time": 60}
    lines = [json.dumps(job | {"note": "x" * 5 * 2**20}), json.dumps(job | {"job_id": 2, "num_gpus": 4})]
    assert read_text(tmp_path, "\n".join(lines)).column("gpus") == [0, 4]


def test_eagle(tmp_path):
    path = public_data("replay/eagle-sample.csv")
    field_map = {"num_cores": "processors_req", "num_hosts": "nodes_req", "num_gpus": "gpus_req"}
    field_map |= {"max_mem_gb": {"mem_req": {"units": "mb"}}, "finish_time": "end_time"}
    field_map |= {"time_limit": "wallclock_req", "project": "account", "queue": "partition"}
    history = read(tmp_path, path, field_map=field_map, timezone="America/Denver")
    sums = "sum(processors_req * run_time), sum(gpus_req * run_time), epoch(min(start_time)) + 7 * 3600"
    expected = duckdb.connect().execute(f"select {sums} from read_csv(?)", [str(path)]).fetchone()
    assert tuple(history.usage[key] for key in ("core_seconds", "gpu_seconds", "first_start")) == expected
    (warning,) = history.warnings  # The tasks of an array have one id.
    assert history.usage["jobs"] == 1000 and "recur in 448 rows" in warning


def test_the_jobs_submitted_to_the_micro_cluster(tmp_path):
    path = public_data("replay/micro-cluster.submitted.csv")
    field_map = {"job_id": "sim_job_id", "num_cores": "sim_tasks", "submit_time": "sim_submit", "num_gpus": "sim_gres"}
    field_map |= {"run_time": "sim_duration", "max_mem_gb": {"sim_req_mem": "mb"}}
    history = read(tmp_path, path, field_map=field_map, timezone="America/New_York")
    query = "select count(*), sum(sim_tasks * sim_duration), min(sim_submit_ts) from read_csv(?)"
    expected = duckdb.connect().execute(query, [str(path)]).fetchone()
    assert tuple(history.usage[key] for key in ("jobs", "core_seconds", "first_start")) == expected
    (warning,) = history.warnings
    assert "placed at the time of its submission" in warning
    assert history.usage["wait_seconds"] is None and history.usage["gpu_seconds"] > 0
