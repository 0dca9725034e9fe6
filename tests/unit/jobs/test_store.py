import resource
import signal
import subprocess
import sys

import duckdb
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._common.errors import InsightError

from tests.support.jobs import JOBS, cost, read
from tests.support.log_writers import Job, slurm
from tests.support.shared import ROOT


def export(path, numbers):
    path.write_text("".join(slurm(Job(n, 1_700_000_000 + n, 5, 100, 2, 1024, f"name-{n}") for n in numbers)))
    return path


def writer(folder, log, preamble="", **options):
    """Another process that adds a log to the store."""
    script = (
        "import sys, os\nfrom pathlib import Path\nfrom tests.support.jobs import *\n"
        "from ansible_collections.hpc.insight.plugins.plugin_utils._jobs.store import Store\n"
        f"{preamble}\nread(Path(sys.argv[1]), sys.argv[2], store=Path(sys.argv[1], 'store'))"
    )
    return subprocess.Popen([sys.executable, "-c", script, folder, log], cwd=ROOT, stderr=subprocess.PIPE, **options)


def contents(store):
    return {path: path.read_bytes() for path in store.rglob("[!.]*") if path.is_file()}


def test_overlapping_logs_add_each_run_once(tmp_path):
    store = tmp_path / "it's a [store]"
    assert read(tmp_path, export(tmp_path / "a", range(1, 11)), store=store).added == 10
    second = read(tmp_path, export(tmp_path / "b", range(6, 16)), store=store)
    assert (second.added, second.usage["jobs"], second.records["read"]) == (5, 15, 15)
    before = contents(store)
    assert read(tmp_path, tmp_path / "a", tmp_path / "b", store=store).added == 0
    assert contents(store) == before
    assert read(tmp_path, store=store).runs == read(tmp_path, tmp_path / "a", tmp_path / "b").runs


def test_a_running_job_is_picked_up_once_it_ends(tmp_path):
    ended = export(tmp_path / "ended", [1, 2])
    (tmp_path / "running").write_text(ended.read_text().replace("COMPLETED", "RUNNING", 1))
    assert read(tmp_path, tmp_path / "running", store=tmp_path / "store").column("id") == ["2"]
    assert read(tmp_path, ended, store=tmp_path / "store").column("id") == ["2", "1"]
    query = "select sum(cores * run_seconds) from read_parquet(?)"
    assert duckdb.connect().execute(query, [f"{tmp_path}/store/runs/*.parquet"]).fetchone() == (400,)


def test_check_mode_adds_nothing_and_pseudonyms_stay_out_of_the_store(tmp_path):
    log, store = export(tmp_path / "a", [1]), tmp_path / "store"
    assert cost(tmp_path, log, store=store, check_mode=True)["changed"] and not store.exists()
    cost(tmp_path, log, store=store, pseudonymize=True)
    assert read(tmp_path, store=store).column("name") == ["name-1"]


def test_writers_at_once_lose_and_repeat_nothing(tmp_path):
    slow = "save = Store._save\nStore._save = lambda *arguments: (__import__('time').sleep(0.3), save(*arguments))"
    writers = [writer(tmp_path, export(tmp_path / f"{n}", range(n * 10, n * 10 + 20)), slow) for n in (1, 2, 3)]
    assert [(process.communicate()[1], process.returncode) for process in writers] == [(b"", 0)] * 3
    query = "select count(*), count(distinct id) from read_parquet(?)"
    assert duckdb.connect().execute(query, [f"{tmp_path}/store/runs/*.parquet"]).fetchone() == (40, 40)


@pytest.mark.parametrize("renames_before_the_kill", [0, 1])
def test_a_kill_leaves_it_whole(renames_before_the_kill, tmp_path):
    kill = (
        f"left, rename = [{renames_before_the_kill}], Path.replace\n"
        "def replace(self, target):\n"
        "    if 'store' in target.parts:\n"
        "        left[0] or os.kill(os.getpid(), 9)\n"
        "        left[0] -= 1\n"
        "    return rename(self, target)\n"
        "Path.replace = replace"
    )
    killed = writer(tmp_path, export(tmp_path / "a", range(1, 11)), kill)
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    assert read(tmp_path, tmp_path / "a", store=tmp_path / "store").added == 10
    assert not list((tmp_path / "store" / "runs").glob(".draft*"))


def test_a_write_that_runs_out_of_room_leaves_it_whole(tmp_path):
    store = tmp_path / "store"
    read(tmp_path, export(tmp_path / "a", range(1, 11)), store=store)
    before = contents(store)
    # The kernel refuses to let a file grow, as on a full disk, from the moment that the store is written.
    fill = (
        "import resource\nmerge = Store.merge\n"
        f"Store.merge = lambda *a: (resource.setrlimit({resource.RLIMIT_FSIZE}, (500, 500)), merge(*a))[1]"
    )
    assert b"Check the free space" in writer(tmp_path, export(tmp_path / "b", range(11, 500)), fill).communicate()[1]
    assert contents(store) == before and read(tmp_path, store=store).usage["jobs"] == 10


def test_stores_of_several_clusters_make_one_report(tmp_path):
    for name in ("east", "west"):
        cost(tmp_path, {"path": export(tmp_path / "log", range(1, 6)), "cluster": name}, store=tmp_path / "all" / name)
    result = cost(tmp_path, tmp_path / "all", {"path": tmp_path / "log", "cluster": "east"})
    assert {row["name"]: row["runs"] for row in result["breakdowns"]["cluster"]} == {"east": 5, "west": 5}
    assert (result["records"]["read"], result["records"]["skipped"]["duplicate"]) == (15, 5)


def test_a_store_that_cannot_be_trusted_is_refused(tmp_path):
    store = tmp_path / "store"
    with pytest.raises(InsightError, match="there is no job store here"):
        read(tmp_path, store=store)
    read(tmp_path, export(tmp_path / "a", [1]), store=store)
    (store / "runs" / "other.parquet").write_text("this is not Parquet")
    with pytest.raises(InsightError, match=r"other\.parquet: this part of the store is damaged"):
        read(tmp_path, store=store)
    (store / "store.json").write_text('{"format_version": 4}')
    with pytest.raises(InsightError, match=r"format version 4.*Upgrade"):
        read(tmp_path, store=store)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_store_of_each_format_opens_whole(version, tmp_path):
    stored = read(tmp_path, store=JOBS / f"store-{version}")
    logged = read(tmp_path, JOBS / "log-cases/slurm-steps-maxrss.txt")
    for column in set(logged.runs[0]) - {"gpu_model", "gpu_utilization", "node_list", "qos", "exit_code", "most_tasks"}:
        assert stored.column(column) == logged.column(column), column
