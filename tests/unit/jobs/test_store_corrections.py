"""A store can be corrected, and says so when it cannot be trusted."""

import json
import shutil

import duckdb
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.jobs import JOBS, NEW_YEAR, cost, iso, read

HOUR = 3600
COLUMNS = "JobID|User|State|Submit|Start|End|NNodes|NCPUS|AllocTRES|QOS"


def sacct(path, *runs, leave_out=()):
    """A run is its id, and its submission, start and end in hours since New Year; then any other fields."""
    rows = []
    for job, *hours, fields in (run if isinstance(run[-1], dict) else (*run, {}) for run in runs):
        times = [iso(NEW_YEAR + 7 + hour * HOUR) for hour in hours]
        values = [job, "ann", "COMPLETED", *times, 1, 4, "cpu=4,mem=8G,gres/gpu=1", "normal"]
        rows.append(dict(zip(COLUMNS.split("|"), values, strict=True)) | fields)
    kept = [column for column in rows[0] if column not in leave_out]
    path.write_text("".join("|".join(map(str, cells)) + "\n" for cells in [kept, *(map(r.get, kept) for r in rows)]))
    return path


def stored(store, column="cores * run_seconds", folder="runs"):
    """As the manual's query reads them, with no help from us."""
    query = f"select {column} from read_parquet(?, union_by_name = true) order by all"
    return [value for (value,) in duckdb.connect().execute(query, [f"{store}/{folder}/*.parquet"]).fetchall()]


def said(history):
    return " ".join(history.warnings)


def test_another_timezone_supersedes_and_the_old_reading_is_kept(tmp_path):
    store, log = tmp_path / "store", sacct(tmp_path / "log", (1, 0, 1, 3), (2, 4, 5, 6))
    read(tmp_path, sacct(tmp_path / "other", (9, 50, 50, 51)), log, store=store)
    corrected = read(tmp_path, log, store=store, timezone="Asia/Kolkata")
    assert (corrected.added, corrected.usage["core_seconds"]) == (0, 4 * 4 * HOUR)
    assert "2 stored runs again with another timezone" in said(corrected)
    hours = f"(started - {NEW_YEAR + 7}) / {HOUR}"
    assert (stored(store, hours), stored(store, hours, "superseded")) == ([-4.5, -0.5, 50], [1, 5])
    assert "supersedes" not in said(read(tmp_path, log, store=store, timezone="Asia/Kolkata"))


def test_a_job_that_spans_a_clock_change_moves_with_the_others(tmp_path):
    change = (31 + 29 + 30) * 24 + 2  # 2024-03-31 02:00
    log = sacct(tmp_path / "log", (1, 0, 1, 3), (2, change - 3, change - 2, change + 5))
    read(tmp_path, log, store=tmp_path / "store")
    assert read(tmp_path, log, store=tmp_path / "store", timezone="Europe/Berlin").column("run_seconds") == [
        7200,
        21600,
    ]


def test_a_store_that_holds_both_readings_is_mended(tmp_path):
    store, log = tmp_path / "store", sacct(tmp_path / "log", (1, 0, 1, 3))
    cost(tmp_path, log, {"path": shutil.copy(log, tmp_path / "copy"), "timezone": "Europe/Berlin"}, store=store)
    assert len(stored(store)) == 2
    assert read(tmp_path, log, store=store).column("started") == [NEW_YEAR + 7 + HOUR] == stored(store, "started")


def test_another_cluster_name_supersedes(tmp_path):
    log, store = sacct(tmp_path / "log", (1, 0, 1, 3)), tmp_path / "store"
    cost(tmp_path, {"path": log, "cluster": "head"}, store=store)
    result = cost(tmp_path, {"path": log, "cluster": "hpc"}, store=store)
    assert (result["added_to_store"], result["superseded_in_store"], result["changed"]) == (0, 1, True)
    assert stored(store, "cluster") == ["hpc"]


def test_more_columns_supersede_and_fewer_lose_nothing(tmp_path):
    store, run = tmp_path / "store", (1, 0, 1, 3)
    few, many = sacct(tmp_path / "few", run, leave_out=["AllocTRES"]), sacct(tmp_path / "many", run)
    read(tmp_path, few, store=store)
    assert "gpus, requested_memory_bytes" in said(read(tmp_path, many, store=store))
    again = read(tmp_path, few, store=store)
    assert (again.column("gpus"), again.column("requested_memory_bytes")) == ([1], [8 * 2**30])
    assert "supersedes" not in said(again)


@pytest.mark.parametrize(
    "other",
    [
        (1, 0, 4, 6),
        (1, 3, 4, 6, {"State": "FAILED"}),
        (1, 3, 4, 6, {"User": "bob"}),
        (1, 240, 241, 243),
        (1, 0, 1, 4, {"Cluster": "west"}),
    ],
    ids=["ran-again", "other-end", "other-user", "id-used-again", "other-cluster"],
)
def test_another_run_with_the_same_id_supersedes_nothing(other, tmp_path):
    read(tmp_path, sacct(tmp_path / "a", (1, 0, 1, 3, {"Cluster": "east"})), store=tmp_path / "store")
    history = read(tmp_path, sacct(tmp_path / "b", other), store=tmp_path / "store")
    assert (history.added, history.usage["runs"]) == (1, 2)


def test_check_mode_shows_the_correction_and_writes_nothing(tmp_path):
    log, store = sacct(tmp_path / "log", (1, 0, 1, 3)), tmp_path / "store"
    cost(tmp_path, log, store=store)
    result = cost(tmp_path, log, store=store, timezone="Europe/Berlin", check_mode=True)
    assert (result["superseded_in_store"], result["usage"]["first_start"]) == (1, NEW_YEAR + 7)
    assert stored(store, "started") == [NEW_YEAR + 7 + HOUR]


def test_a_replaced_part_that_a_copy_brings_back_is_not_counted(tmp_path):
    log, store = sacct(tmp_path / "log", (1, 0, 1, 3)), tmp_path / "store"
    read(tmp_path, log, store=store)
    shutil.copytree(store, tmp_path / "before")
    for zone in ("Europe/Berlin", "Asia/Tokyo"):
        read(tmp_path, log, store=store, timezone=zone)
    # With the old manifest too, this is also what a writer leaves that is killed after its part is in place.
    shutil.copytree(tmp_path / "before", store, dirs_exist_ok=True)
    assert read(tmp_path, store=store).column("started") == [NEW_YEAR + 7 - 8 * HOUR]
    read(tmp_path, log, store=store, timezone="Asia/Tokyo")
    assert len(stored(store)) == 1


@pytest.fixture
def store(tmp_path):
    for job in (1, 2):
        read(tmp_path, sacct(tmp_path / "log", (job, 0, 1, 3)), store=tmp_path / "store")
    return tmp_path / "store"


@pytest.mark.parametrize("number", [0, 1])
def test_a_missing_part_is_named_and_the_cure_works(number, store, tmp_path):
    part = sorted((store / "runs").iterdir())[number]
    part.unlink()
    with pytest.raises(InsightError, match=f"{part.name}: this part of the store is missing"):
        read(tmp_path, store=store)
    manifest = json.loads((store / "store.json").read_text())
    del manifest["parts"][part.name]
    (store / "store.json").write_text(json.dumps(manifest))
    assert read(tmp_path, store=store).usage["runs"] == 1


def test_an_altered_part_is_named(store, tmp_path):
    part = min((store / "runs").iterdir())
    part.write_bytes(part.read_bytes().replace(b"ann", b"bob"))
    with pytest.raises(InsightError, match=f"{part.name}: this part of the store is damaged"):
        read(tmp_path, store=store)


def test_format_1_is_checked_as_far_as_it_can_be(tmp_path):
    store = shutil.copytree(JOBS / "store-1", tmp_path / "store")
    (part,) = (store / "runs").iterdir()
    content = part.read_bytes()
    part.write_bytes(content[:4] + bytes(300) + content[304:])
    with pytest.raises(InsightError, match=f"{part.name}: this part of the store is damaged"):
        read(tmp_path, store=store)
    part.write_bytes(content)
    part.rename(part.with_name("000002-00000000.parquet"))
    with pytest.raises(InsightError, match=r"000001-\*\.parquet is missing"):
        read(tmp_path, store=store)
    (store / "store.json").write_text('{"format_version": 2}')
    assert read(tmp_path, store=store).usage["runs"] == 2


def test_format_1_grows_into_format_3(tmp_path):
    store = shutil.copytree(JOBS / "store-1", tmp_path / "store")
    old, _ = read(tmp_path, store=store).runs
    assert [old[name] for name in ("gpu_model", "gpu_utilization", "node_list", "qos", "exit_code")] == [None] * 5
    assert read(tmp_path, sacct(tmp_path / "log", (99, 0, 1, 3)), store=store).runs[0] == old
    manifest = json.loads((store / "store.json").read_text())
    assert (manifest["format_version"], len(manifest["parts"])) == (3, 2)


def test_the_old_readings_undo_a_correction(tmp_path):
    log, store = sacct(tmp_path / "log", (1, 0, 1, 3), (2, 4, 5, 6)), tmp_path / "store"
    first = read(tmp_path, log, store=store).runs
    read(tmp_path, log, store=store, timezone="Asia/Tokyo")
    assert read(tmp_path, max((store / "superseded").iterdir()), store=store).runs == first


def hourly(first, last):
    """A job of scrontab keeps its id, and is submitted again as it ends."""
    return [(9, hour - 0.75, hour, hour + 0.25) for hour in range(first, last)]


def ordinary(count, later=0):
    """Each is shorter than the shifts of these tests, so no single one shows that it has moved."""
    return [(100 + n, n + later, n + later, n + later + (n + 1) / 60) for n in range(count)]


def hours(history, job=None):
    return sorted((run["started"] - NEW_YEAR - 7) / HOUR for run in history.runs if job in (None, run["id"]))


@pytest.fixture(params=["origins known", "origins unknown"])
def fill(request, tmp_path):
    """Stores of format 1 and 2 do not know where their runs came from, and nor does one that another store fed."""

    def fill(*src, **options):
        if request.param == "origins unknown":
            read(tmp_path, *src, store=tmp_path / "feeder", **options)
            src, options = [tmp_path / "feeder"], {}
        read(tmp_path, *src, store=tmp_path / "store", **options)
        return tmp_path / "store"

    return fill


@pytest.mark.parametrize("second", [(24, 72), (48, 72), (50, 51)], ids=["overlap", "next", "one-run"])
def test_a_job_that_keeps_its_id_loses_no_run(second, fill, tmp_path):
    store = fill(sacct(tmp_path / "a", *hourly(0, 48)))
    history = read(tmp_path, sacct(tmp_path / "b", *hourly(*second)), store=store)
    assert hours(history) == sorted({*range(48), *range(*second)}) and "supersedes" not in said(history)


@pytest.mark.parametrize("cluster", ["head", "hpc"])
def test_another_export_in_the_right_zone_corrects_the_runs_that_it_holds(cluster, fill, tmp_path):
    store = fill({"path": sacct(tmp_path / "a", *ordinary(5), *hourly(0, 9)), "cluster": "head"})
    log = {"path": sacct(tmp_path / "b", *ordinary(8), *hourly(0, 12)), "cluster": cluster}
    history = read(tmp_path, log, store=store, timezone="Europe/Berlin")
    assert (hours(history), set(history.column("cluster"))) == (sorted([*range(-1, 7), *range(-1, 11)]), {cluster})
    assert history.added == 6


def test_an_export_in_which_all_jobs_have_moved_alike_corrects_them(fill, tmp_path):
    store = fill(sacct(tmp_path / "a", *ordinary(4), *hourly(0, 4)))
    history = read(tmp_path, sacct(tmp_path / "b", *ordinary(4, later=2), *hourly(2, 6)), store=store)
    assert hours(history) == [2, 2, 3, 3, 4, 4, 5, 5]


def test_one_job_shows_a_move_if_it_would_run_beside_itself(fill, tmp_path):
    store = fill(sacct(tmp_path / "a", (1, 0, 1, 9)))
    assert hours(read(tmp_path, sacct(tmp_path / "b", (1, 2, 3, 11)), store=store)) == [3]


@pytest.mark.parametrize(("answer", "expected"), [(True, [*range(29)]), (False, [*range(-1, 29)])])
def test_what_cannot_be_told_changes_nothing_and_both_cures_work(answer, expected, tmp_path):
    store = tmp_path / "store"
    read(tmp_path, sacct(tmp_path / "a", *hourly(0, 24)), store=store, timezone="Europe/Berlin")
    log, before = sacct(tmp_path / "b", *hourly(0, 29)), stored(store, "started")
    with pytest.raises(InsightError, match=r"cannot be told .* 1 stored run again.* 2023-12-31 23:00.*corrects_store"):
        read(tmp_path, log, store=store)
    assert stored(store, "started") == before
    assert hours(read(tmp_path, log, store=store, corrects_store=answer)) == expected
    assert hours(read(tmp_path, log, store=store)) == expected


def test_two_clusters_that_name_themselves_stay_apart(tmp_path):
    for cluster in ("east", "west"):
        log = sacct(tmp_path / cluster, *((*run, {"Cluster": cluster}) for run in ordinary(6)))
        history = read(tmp_path, log, store=tmp_path / "store")
    assert history.usage["runs"] == 12


def test_a_cluster_is_renamed_by_another_export(fill, tmp_path):
    store = fill({"path": sacct(tmp_path / "a", *ordinary(4), *hourly(0, 4)), "cluster": "head"})
    history = read(
        tmp_path, {"path": sacct(tmp_path / "b", *ordinary(5), *hourly(0, 5)), "cluster": "hpc"}, store=store
    )
    assert history.column("cluster") == ["hpc"] * 10


TABLE = "job_id,user,num_cores,nodes,num_gpus,start_time,run_time\n" + "".join(
    f"{day},ann,10,1,0,0{day}/04/2025 08:00,{day}:00:00\n" for day in (1, 2, 3, 5)
)


@pytest.mark.parametrize("slip", [{"date_order": "month_first"}, {"field_map": {"num_gpus": "nodes"}}], ids=str)
def test_a_table_is_corrected(slip, fill, tmp_path):
    (tmp_path / "jobs.csv").write_text(TABLE)
    right = {"date_order": "day_first"}
    store = fill(tmp_path / "jobs.csv", **right | slip)
    assert (
        read(tmp_path, tmp_path / "jobs.csv", store=store, **right).runs
        == read(tmp_path, tmp_path / "jobs.csv", **right).runs
    )


@pytest.mark.parametrize("field", ["job_id", "user", "start_time", "num_cores"])
def test_the_same_file_with_any_other_column_replaces_its_runs(field, tmp_path):
    rows = ["other,job_id,user,num_cores,start_time,run_time", "7,1,ann,2,1704067200,60", "8,2,bob,2,1704067200,60"]
    (tmp_path / "jobs.csv").write_text("\n".join(rows).replace("\n7,", "\n1704070000,", field == "start_time"))
    (tmp_path / "map.json").write_text(json.dumps({field: "other"}))
    options = {"store": tmp_path / "store", "field_map": str(tmp_path / "map.json"), "max_malformed_share": 1}
    read(tmp_path, tmp_path / "jobs.csv", **options)
    (tmp_path / "map.json").write_text(json.dumps({field: field}))
    assert read(tmp_path, tmp_path / "jobs.csv", **options).runs == read(tmp_path, tmp_path / "jobs.csv").runs


def test_an_option_that_changes_no_run_supersedes_none(tmp_path):
    log, store = sacct(tmp_path / "log", *ordinary(2)), tmp_path / "store"
    cost(tmp_path, log, store=store)
    result = cost(tmp_path, log, store=store, lsf_memory_unit="GB")
    assert (result["added_to_store"], result["superseded_in_store"], len(stored(store))) == (0, 0, 2)


def test_a_corrected_record_outlasts_a_repeat_of_the_old_export(tmp_path):
    old, new = sacct(tmp_path / "a", (1, 0, 1, 3)), sacct(tmp_path / "b", (1, 0, 1, 3, {"AllocTRES": "cpu=4"}))
    assert [read(tmp_path, log, store=tmp_path / "store").column("gpus") for log in (old, new, old)] == [[1], [0], [0]]


@pytest.mark.parametrize(
    ("other", "runs"),
    [
        ({"User": "bob", "NCPUS": 2}, 2),
        ({"User": "bob"}, 2),
        ({"User": "1001"}, 1),
        ({"User": ""}, 1),
        ({"NCPUS": 2}, 1),
        ({"NCPUS": 2, "End": iso(NEW_YEAR + 9 * HOUR), "Submit": iso(NEW_YEAR)}, 2),
    ],
    ids=str,
)
def test_jobs_with_one_id_and_start_are_told_apart(other, runs, tmp_path):
    logs = [sacct(tmp_path / "a", (1, 0, 1, 3)), sacct(tmp_path / "b", (1, 0, 1, 3, other))]
    assert read(tmp_path, *logs, *logs).usage["runs"] == runs
    assert [read(tmp_path, log, store=tmp_path / "store").usage["runs"] for log in logs * 2] == [1, runs, runs, runs]


def test_a_user_who_was_renamed_has_each_run_once(tmp_path):
    for user in ("ann", "anna"):
        history = read(
            tmp_path, sacct(tmp_path / user, *((*run, {"User": user}) for run in ordinary(3))), store=tmp_path / "store"
        )
    assert history.column("user") == ["anna"] * 3


def test_a_log_without_a_cluster_stands_for_one_cluster_only(tmp_path):
    logs = [sacct(tmp_path / f"{name}.txt", (1, 0, 1, 3, {"Cluster": name})) for name in ("", "east", "west")]
    assert read(tmp_path, *logs).column("cluster") == ["east", "west"]


def test_a_start_that_was_a_guess_gives_way_and_never_comes_back(tmp_path):
    run = (1, 0, 1, 3, {"Elapsed": "02:00:00"})
    guessed, known = sacct(tmp_path / "a", run, leave_out=["Start", "End"]), sacct(tmp_path / "b", run)
    assert [hours(read(tmp_path, log, store=tmp_path / "store")) for log in (guessed, known, guessed)] == [
        [0],
        [1],
        [1],
    ]


def test_what_format_2_wrongly_superseded_comes_back_once(tmp_path):
    """Version 1.1.0 made this store. It read jobs 100 to 104 in Tokyo's zone and then in UTC, which was a correction.

    It lost runs to three overlapping exports of the hourly job 9, and ann's job 1 to bob's.
    """
    store = shutil.copytree(JOBS / "store-2-with-losses", tmp_path / "store")
    assert len(stored(store)) == 5 + 50 + 1
    assert read(tmp_path, store=store).usage["runs"] == 5 + 96 + 2 and len(stored(store)) == 56

    log = sacct(tmp_path / "log", *hourly(90, 96))
    history = read(tmp_path, log, store=store)
    assert "wrongly moved 47 runs" in said(history) and (history.added, len(stored(store))) == (47, 103)
    assert (hours(history, "9"), hours(history, "100")) == (list(range(96)), [0])
    assert sorted(run["user"] for run in history.runs if run["id"] == "1") == ["ann", "bob"]
    again = read(tmp_path, log, store=store)
    assert "wrongly" not in said(again) and again.usage == history.usage


def test_a_new_zone_moves_no_hourly_runs_that_other_jobs_did_not_move_with(tmp_path):
    read(tmp_path, sacct(tmp_path / "a", *ordinary(24), *hourly(0, 24)), store=tmp_path / "store")
    later = sacct(tmp_path / "b", *hourly(19, 30))  # The exporter's clock is now five hours behind.
    history = read(tmp_path, later, store=tmp_path / "store", timezone="America/New_York")
    assert hours(history, "9") == list(range(35))


def test_setting_date_order_moves_no_runs_of_a_daily_job(tmp_path):
    for month, order in ((1, None), (3, "day_first")):
        rows = [f"7,2,{day:02}/{month:02}/2025 08:00,600" for day in range(1, 21)]
        (tmp_path / "jobs.csv").write_text("\n".join(["job_id,num_cores,start_time,run_time", *rows]))
        history = read(tmp_path, tmp_path / "jobs.csv", store=tmp_path / "store", date_order=order)
    assert history.usage["runs"] == 40


def test_a_corrected_cluster_name_takes_no_runs_of_the_other_cluster(tmp_path):
    east, west = sacct(tmp_path / "east", *hourly(0, 4), *ordinary(3)), sacct(tmp_path / "west", *hourly(0, 4))
    for path, cluster in ((east, "east"), (west, "east"), (west, "west")):
        history = read(tmp_path, {"path": path, "cluster": cluster}, store=tmp_path / "store")
    assert sorted(history.column("cluster")) == ["east"] * 7 + ["west"] * 4


@pytest.mark.parametrize("slip", [{"start_time": "submit_time"}, {"user": "owner", "num_cores": "alt"}], ids=str)
def test_a_new_export_corrects_wrong_columns(slip, fill, tmp_path):
    rows = ["job_id,user,owner,num_cores,alt,submit_time,start_time,finish_time"]
    rows += [f"{n},ann,bob,2,9,{NEW_YEAR + n},{NEW_YEAR + 2 * n},{NEW_YEAR + 99 * n}" for n in range(1, 7)]
    (tmp_path / "a.csv").write_text("\n".join(rows[:-1]))
    (tmp_path / "b.csv").write_text("\n".join(rows))
    store = fill(tmp_path / "a.csv", field_map=slip)
    assert read(tmp_path, tmp_path / "b.csv", store=store).runs == read(tmp_path, tmp_path / "b.csv").runs


def test_gpus_that_a_log_does_not_tell_of_are_named_and_can_be_dropped(fill, tmp_path):
    store, log = fill(sacct(tmp_path / "a", (1, 0, 1, 3))), sacct(tmp_path / "b", (1, 0, 1, 3), leave_out=["AllocTRES"])
    assert "nothing of the GPUs of 1 stored run" in said(read(tmp_path, log, store=store))
    assert read(tmp_path, log, store=store, corrects_store=True).column("gpus") == [0]


def test_an_hourly_job_runs_twice_in_the_hour_that_the_clock_repeats(tmp_path):
    change = 300 * 24 + 2  # 2024-10-27 02:00
    runs = [(9, change - 0.75, change, change + 0.25), (9, change + 0.25, change, change + 0.25)]
    assert hours(read(tmp_path, sacct(tmp_path / "log", *runs), timezone="Europe/Berlin")) == [change - 2, change - 1]
