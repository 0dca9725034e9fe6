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
    assert "2 stored runs again with other values for submitted, started, ended" in said(corrected)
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


def test_format_1_grows_into_format_2(tmp_path):
    store = shutil.copytree(JOBS / "store-1", tmp_path / "store")
    old, _ = read(tmp_path, store=store).runs
    assert [old[name] for name in ("gpu_model", "gpu_utilization", "node_list", "qos", "exit_code")] == [None] * 5
    assert read(tmp_path, sacct(tmp_path / "log", (99, 0, 1, 3)), store=store).runs[0] == old
    manifest = json.loads((store / "store.json").read_text())
    assert (manifest["format_version"], len(manifest["parts"])) == (2, 2)


def test_the_old_readings_undo_a_correction(tmp_path):
    log, store = sacct(tmp_path / "log", (1, 0, 1, 3), (2, 4, 5, 6)), tmp_path / "store"
    first = read(tmp_path, log, store=store).runs
    read(tmp_path, log, store=store, timezone="Asia/Tokyo")
    assert read(tmp_path, max((store / "superseded").iterdir()), store=store).runs == first
