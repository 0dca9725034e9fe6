"""Each job counts once, days without records are said, and no input is harmed."""

import json

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.duplicates import join_pieces
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.gaps import find_gaps, gap_notice
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.selection import Selection
from hypothesis import given
from hypothesis import strategies as st

from tests.support.jobs import NEW_YEAR, cost, iso, job_csv, read, selected_runs
from tests.support.small_history import cost_of_small_history

HOUR, DAY = 3600, 86400
MONDAY = NEW_YEAR


def sacct(path, *runs):
    """Runs of one job on four cores, as their state, and their submission, start and end in hours."""
    lines = [f"7|{state}|{'|'.join(iso(NEW_YEAR + hour * HOUR) for hour in hours)}|4\n" for state, *hours in runs]
    path.write_text("JobID|State|Submit|Start|End|NCPUS\n" + "".join(lines))
    return path


def counts(history):
    return [history.usage[key] for key in ("jobs", "runs", "core_seconds", "wait_seconds")]


def test_a_job_that_was_only_requeued_counts_and_counts_once_when_it_runs_again(tmp_path):
    first, again = ("REQUEUED", 0, 1, 3), ("COMPLETED", 3, 3, 4)
    assert counts(read(tmp_path, sacct(tmp_path / "a", first))) == [1, 1, 8 * HOUR, HOUR]
    assert counts(read(tmp_path, sacct(tmp_path / "a", first, again))) == [1, 2, 12 * HOUR, HOUR]


def test_a_run_that_truncate_cut_is_one_run_also_in_a_store(tmp_path):
    logs = [sacct(tmp_path / "a", ("COMPLETED", 19, 20, 24)), sacct(tmp_path / "b", ("COMPLETED", 19, 24, 26))]
    assert counts(read(tmp_path, *logs)) == [1, 1, 24 * HOUR, HOUR]
    for log in (*logs, *logs):
        history = read(tmp_path, log, store=tmp_path / "store")
    assert counts(history) == [1, 1, 24 * HOUR, HOUR]


def test_a_store_keeps_the_first_piece_of_a_running_job_until_its_end_comes(tmp_path):
    first = read(tmp_path, sacct(tmp_path / "a", ("RUNNING", 19, 20, 24)), store=tmp_path / "store")
    assert (first.runs, first.skipped) == ([], {"unfinished": 1})
    later = read(tmp_path, sacct(tmp_path / "b", ("FAILED", 19, 24, 26)), store=tmp_path / "store")
    assert counts(later) == [1, 1, 24 * HOUR, HOUR] and later.column("state") == ["FAILED"]


@given(st.integers(1, DAY), st.integers(1, 9 * DAY), st.integers(1, 3), st.randoms())
def test_pieces_from_any_windows_give_the_whole_run(start, seconds, window_days, random):
    started, ended = NEW_YEAR + start, NEW_YEAR + start + seconds
    pieces = []
    for edge in range(NEW_YEAR, ended, DAY):  # Windows of more than a day overlap.
        since, until = max(started, edge), min(ended, edge + window_days * DAY)
        if since < until:
            piece = {"id": 7, "submitted": NEW_YEAR, "started": since, "run_seconds": until - since, "cores": 4}
            pieces.append(piece | {"state": "FAILED" if until == ended else "RUNNING"})
    random.shuffle(pieces)
    with selected_runs(pieces) as runs:
        join_pieces(runs.db)
        found = runs.db.rows("select distinct started, ended, run_seconds, state from runs")
    assert found == [(started, ended, seconds, "FAILED")]


def test_array_tasks_that_share_an_id_stay_apart():
    tasks = [{"id": 7, "submitted": NEW_YEAR, "started": NEW_YEAR + at, "run_seconds": 901} for at in (0, 900, 901)]
    with selected_runs(tasks) as runs:
        assert join_pieces(runs.db) == 0


def gaps_of(days, runs_a_day=2, selection=None):
    starts = [MONDAY + day * DAY + run for day in days for run in range(runs_a_day)]
    with selected_runs({"started": start, "run_seconds": 60} for start in starts) as runs:
        return find_gaps(runs.db, selection or Selection())


def test_days_without_records_are_counted_and_named():
    days = [*range(50), *range(71, 100), *range(103, 120)]
    assert gap_notice(gaps_of(days)).startswith(
        "The history is busy, yet has no records for 24 days: 2024-02-20 to 2024-03-11, 2024-04-10 to 2024-04-12."
    )
    assert [gap.days for gap in gaps_of(days, selection=Selection(end=MONDAY + 60 * DAY))] == [10]
    assert [gap.days for gap in gaps_of([*range(20), *range(21, 40)], runs_a_day=50)] == [1]


@pytest.mark.parametrize(
    "days",
    [[day for day in range(90) if day % 7 < 5], range(0, 200, 10), [-8000, *range(60)], [-17, -9, *range(60)]],
    ids=["weekdays-only", "long-jobs", "stray-date", "lead-in"],
)
def test_days_that_are_quiet_by_nature_are_no_gap(days):
    assert gaps_of(days, runs_a_day=20) == []


def test_a_gap_is_a_notice(tmp_path):
    log = job_csv(tmp_path, *({"start": day * DAY} for day in [*range(20), *range(30, 50)]))
    assert any("no records for 10 days" in notice for notice in cost(tmp_path, log)["notices"])


@pytest.mark.parametrize("name", ["jobs.csv", "summary.csv", "malformed.csv"])
@pytest.mark.parametrize("src", ["out/{}", "out/*.csv", "link"])
def test_an_input_is_never_overwritten(name, src, tmp_path):
    (tmp_path / "out").mkdir()
    log = job_csv(tmp_path / "out", {}, name=name)
    (tmp_path / "link").symlink_to(log)
    before = log.read_bytes()
    with pytest.raises(InsightError, match=f"{name} is an input"):
        cost(tmp_path, tmp_path / src.format(name), job_csv=True)
    assert log.read_bytes() == before


def test_a_price_file_is_an_input_too(tmp_path):
    cost_of_small_history(tmp_path)
    prices = (tmp_path / "prices.json").replace(tmp_path / "out/summary.json")
    with pytest.raises(InsightError, match=r"summary\.json is an input"):
        cost(tmp_path, job_csv(tmp_path, {}), prices=prices)


def test_only_its_own_hourly_files_are_removed(tmp_path):
    folder = tmp_path / "out/hourly-files"
    folder.mkdir(parents=True)
    (folder / "hourly-1.csv").write_text("from the simulator")
    for start in (0, DAY):
        notices = cost(tmp_path, job_csv(tmp_path, {"start": start}), hourly_files=True)["notices"]
    assert sorted(path.name for path in folder.iterdir()) == ["hourly-1.csv", f"hourly-{(NEW_YEAR + DAY) // HOUR}.csv"]
    assert "1 file that job_cost did not write, such as hourly-1.csv" in notices[-1]


def test_pseudonyms_hide_file_names(tmp_path):
    home = tmp_path / "secret-home"
    home.mkdir()
    (home / "secret-empty.txt").touch()
    log = job_csv(home, {"ru_utime": 10**9}, {"run_time": "junk"}, name="secret-lab.csv")
    result = cost(home, log, home / "secret-empty.txt", pseudonymize=True, store=home / "secret-store")
    assert "file-1, line 3" in " ".join(result["notices"]) and "secret" not in json.dumps(result["notices"])
    assert [path.name for path in (home / "out").iterdir() if b"secret-" in path.read_bytes()] == []


def test_a_warning_that_many_files_share_is_given_once(tmp_path):
    logs = [sacct(tmp_path / f"day-{day:02}", ("COMPLETED", day, day, day + 0.1)) for day in range(12)]
    (tmp_path / "empty").touch()
    *shared, last = read(tmp_path, *logs, tmp_path / "empty").warnings
    assert shared and all("day-00" in warning and "for 11 other files" in warning for warning in shared)
    assert "the file is empty" in last


def test_a_header_with_no_rows_is_said(tmp_path):
    assert "The logs hold no record of a job" in read(tmp_path, sacct(tmp_path / "log")).warnings[-1]
