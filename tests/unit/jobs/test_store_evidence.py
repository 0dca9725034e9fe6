"""The edges of what counts as evidence that stored runs have moved, and of what a new reading keeps of an old one."""

import shutil

import duckdb
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.database import open_database
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.schema import CREATE_TABLES
from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.store import Store

from tests.support.jobs import NEW_YEAR, iso, read

MINUTE, HOUR = 60, 3600
USUAL = {"User": "ann", "JobName": "solve", "Partition": "main", "State": "COMPLETED", "NNodes": 1, "NCPUS": 4}
USUAL |= {"AllocTRES": "mem=8G"}


def job(number, later=0, seconds=None, waited=30, **fields):
    """Make a line of sacct's. Job n starts n days after New Year, and lasts n minutes."""
    start = NEW_YEAR + number * 24 * HOUR + later
    times = {"Submit": start - waited, "Start": start, "End": start + (seconds or number * MINUTE)}
    line = {"JobID": number} | USUAL | {name: iso(time) for name, time in times.items()} | fields
    return {name: value for name, value in line.items() if value is not None}


def four(later=0, **changes):
    return [job(number, later, **changes) for number in (1, 2, 3, 4)]


def export(path, jobs):
    path.write_text("".join("|".join(map(str, cells)) + "\n" for cells in [jobs[0], *map(dict.values, jobs)]))
    return path


def add(folder, jobs, **options):
    return read(folder, export(folder / "log", jobs), store=folder / "store", **options)


def lateness(history):
    return [run["started"] - NEW_YEAR - int(run["id"]) * 24 * HOUR for run in history.runs]


@pytest.fixture(scope="module")
def store_of_four(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four")
    add(folder, four())
    return folder / "store"


@pytest.fixture
def filled(store_of_four, tmp_path):
    shutil.copytree(store_of_four, tmp_path / "store")
    return tmp_path


@pytest.mark.parametrize("later", [15 * MINUTE, -26 * HOUR])
def test_four_jobs_that_are_off_by_what_two_zones_can_differ_have_moved(later, filled):
    history = add(filled, four(later))
    assert (lateness(history), history.added) == ([later] * 4, 0)
    assert "4 stored runs again with other values for submitted, started, ended," in history.warnings[0]


LOOKALIKES = {
    "three": four(HOUR)[:3],
    "no zone is ten minutes off": four(10 * MINUTE),
    "nor over 26 hours": four(26 * HOUR + 15 * MINUTE),
    "a daily job": four(24 * HOUR),
    "other cores": four(HOUR, NCPUS=8),
    "other name": four(HOUR, JobName="plot"),
    "other queue": four(HOUR, Partition="gpu"),
    "other wait": four(HOUR, waited=31),
    "other length": [job(number, HOUR, number * MINUTE + 1) for number in (1, 2, 3, 4)],
}


@pytest.mark.parametrize("jobs", LOOKALIKES.values(), ids=LOOKALIKES)
def test_anything_less_is_new_runs(jobs, filled):
    history = add(filled, jobs)
    assert (len(history.runs), history.added, history.warnings) == (4 + len(jobs), len(jobs), [])


def test_requeued_jobs_show_no_move(tmp_path):
    add(tmp_path, four(State="REQUEUED"))
    assert add(tmp_path, four(HOUR, State="REQUEUED")).added == 4


def test_jobs_of_one_length_leave_doubt_unless_they_follow_themselves_or_another_stayed(tmp_path):
    add(tmp_path, [*four(seconds=MINUTE, waited=HOUR - MINUTE), job(5)])
    moved = four(2 * HOUR, seconds=MINUTE, waited=HOUR - MINUTE)
    with pytest.raises(
        InsightError, match=r"4 stored runs .* 2024-01-02 00:00\S* UTC in the store, and at 2024-01-02 02"
    ):
        add(tmp_path, moved)
    copy = shutil.copytree(tmp_path / "store", tmp_path / "copy/store").parent
    assert add(tmp_path, [*moved, job(5)]).added == 4
    assert add(copy, four(HOUR, seconds=MINUTE, waited=HOUR - MINUTE)).added == 4


def test_a_job_from_before_summer_time_moves_an_hour_less(tmp_path):
    add(tmp_path, [*four(), job(5)])
    assert lateness(add(tmp_path, [*four(3 * HOUR), job(5, 2 * HOUR)])) == [3 * HOUR] * 4 + [2 * HOUR]


def test_one_job_beside_itself_does_not_outweigh_one_that_stayed(tmp_path):
    add(tmp_path, [job(1, seconds=9 * HOUR), job(2)])
    assert add(tmp_path, [job(1, HOUR, 9 * HOUR), job(2)]).added == 1


def test_a_cluster_that_names_itself_corrects_the_name_that_it_was_given(tmp_path):
    read(tmp_path, {"path": export(tmp_path / "log", four()), "cluster": "head"}, store=tmp_path / "store")
    assert add(tmp_path, four(Cluster="hpc")).column("cluster") == ["hpc"] * 4


def test_a_submit_time_that_only_the_store_has_moves_with_its_run(filled):
    history = add(filled, four(HOUR, Submit=None))
    assert [run["started"] - run["submitted"] for run in history.runs] == [30] * 4


def test_a_run_that_had_no_gpu_after_all_has_no_gpu_model(tmp_path):
    assert add(tmp_path, [job(1, AllocTRES="cpu=4,gres/gpu:a100=1")]).column("gpu_model") == ["a100"]
    assert add(tmp_path, [job(1, AllocTRES="cpu=4")]).column("gpu_model") == [None]


def test_an_older_export_that_cut_a_job_off_as_it_ran_does_not_undo_its_end(filled):
    history = add(filled, [job(4, seconds=MINUTE, State="RUNNING")])
    assert (history.column("run_seconds"), history.warnings) == ([60, 120, 180, 240], [])


def test_a_reading_that_is_withdrawn_lends_no_value(tmp_path):
    log = tmp_path / "jobs.csv"
    log.write_text(f"job_id,colour,num_cores,start_time,run_time\n1,red,2,{NEW_YEAR},60\n")
    assert read(tmp_path, log, store=tmp_path / "store", field_map={"project": "colour"}).column("project") == ["red"]
    assert read(tmp_path, log, store=tmp_path / "store").column("project") == [None]


def test_a_run_that_a_log_in_another_zone_vouches_for_outlasts_a_slip_with_the_first(tmp_path):
    add(tmp_path, [job(1, HOUR)], timezone="Europe/Berlin")
    assert lateness(add(tmp_path, [job(1)])) == [0]
    with pytest.raises(InsightError, match="cannot be told"):
        add(tmp_path, [job(1, HOUR)], timezone="Asia/Tokyo")


def test_a_store_describes_itself(filled):
    with open_database() as db:
        db.run(CREATE_TABLES)
        assert Store(filled / "store").describe(db) == {
            "exists": True,
            "runs": 4,
            "first_start": NEW_YEAR + 24 * HOUR,
            "last_end": NEW_YEAR + 4 * 24 * HOUR + 4 * MINUTE,
            "replaced_parts": [],
            "notices": [],
        }


def format_2(folder, stored, superseded, columns="* exclude (origins)"):
    """Make a store of format 2. `columns` are those of its file in superseded/."""
    folder.mkdir(exist_ok=True)
    for name, jobs, selected in (("runs", stored, "* exclude (origins)"), ("superseded", superseded, columns)):
        read(folder, export(folder / "log", jobs), store=folder / name)
        (folder / "store" / name).mkdir(parents=True)
        part = duckdb.connect().sql(f"select {selected} from '{folder / name}/runs/*.parquet'")
        part.write_parquet(str(folder / "store" / name / "000001-00000000.parquet"))
    (folder / "store/store.json").write_text('{"format_version": 2}')
    return folder / "store"


def test_what_format_2_may_have_corrected_stays_out_and_the_cure_works(tmp_path):
    store = format_2(tmp_path, [job(1, HOUR)], [job(1)])
    history = read(tmp_path, store=store)
    assert lateness(history) == [HOUR]
    assert "1 run in the store's superseded/000001-00000000.parquet were corrected or lost" in history.warnings[0]
    cured = read(tmp_path, store / "superseded/000001-00000000.parquet", store=store, corrects_store=False)
    assert lateness(cured) == [HOUR, 0] == lateness(read(tmp_path, store=store))


def test_a_run_that_format_2_superseded_twice_comes_back_in_its_later_reading(tmp_path):
    store = format_2(tmp_path, [job(1)], [job(2, Partition="wrong")])
    later = format_2(tmp_path / "later", [job(1)], [job(2, Partition="right")])
    shutil.copy(later / "superseded/000001-00000000.parquet", store / "superseded/000002-00000000.parquet")
    assert read(tmp_path, store=store).column("queue") == ["main", "right"]


def test_what_a_killed_writer_of_format_3_left_in_superseded_is_not_restored(tmp_path):
    history = read(tmp_path, store=format_2(tmp_path, [job(1)], [job(2)], columns="*"))
    assert (history.column("id"), history.warnings) == (["1"], [])
