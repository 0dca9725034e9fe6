"""Runs that end badly, and profilers that cannot do their job."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.cgroup import remove_group
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.hierarchies import (
    find_hierarchies,
    memory_hierarchy,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.profile_file import read_profile

from tests.support.playbook import ANSIBLE_BIN, ansible_environment, run_playbook
from tests.support.profiling import LOAD, both_callbacks, cgroups_of, need_cgroup, play, profile_in, raw, warnings_in
from tests.support.shared import need_mount_namespace

# It ends with its folder's `hanging` file, so that nothing outlives a test.
HANG = raw("hang", "touch hanging; while [ -e hanging ]; do sleep 0.05; done")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextlib.contextmanager
def started(folder, tasks, prefix=(), **variables):
    (folder / "playbook.yml").write_text(yaml.safe_dump([play(*tasks)]))
    process = subprocess.Popen(
        [*prefix, ANSIBLE_BIN / "ansible-playbook", "playbook.yml", "-i", "one,"],
        cwd=folder,
        env=ansible_environment(folder, **both_callbacks(folder, **variables)),
        stdin=subprocess.DEVNULL,
        stdout=(folder / "output").open("w"),
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits SIG_IGN.
    )
    try:
        yield process
    finally:
        (folder / "hanging").unlink(missing_ok=True)
        process.kill()
        process.wait()


def statuses(results):
    return [(result["task"], result["host"], result["status"]) for result in results]


def test_ctrl_c_gives_a_recap_and_files_for_what_had_finished(tmp_path):
    with started(tmp_path, [raw("done", "true"), HANG]) as process:
        wait_until((tmp_path / "hanging").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 99
    profile, output = profile_in(tmp_path), (tmp_path / "output").read_text()
    assert profile["complete"] is False
    assert statuses(profile["results"]) == [("done", "one", "changed")]
    assert statuses(profile["unfinished"]) == [("hang", "one", "unfinished")]
    assert "CGROUP PERF RECAP" in output
    assert "TASKS RECAP" in output
    assert 'Still running: "hang" on one.' in output
    assert "cut short" in (tmp_path / "out" / "profile.html").read_text()
    assert not cgroups_of(process.pid)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_after_a_kill_the_records_can_be_read_and_no_cgroup_stays(tmp_path, number):
    need_cgroup()
    with started(tmp_path, [raw("done", "true"), HANG]) as process:
        wait_until((tmp_path / "hanging").exists)
        assert cgroups_of(process.pid)
        [journal] = tmp_path.glob("out/runs/*/profile.jsonl")
        so_far = read_profile(journal)
        assert ([result.task.name for result in so_far.results], so_far.complete) == (["done"], False)
        process.send_signal(number)
        assert process.wait(60) == -number
        wait_until(lambda: not journal.exists())
        assert not cgroups_of(process.pid)
    assert profile_in(tmp_path)["complete"] is False
    assert statuses(profile_in(tmp_path)["results"]) == [("done", "one", "changed")]


def test_a_fatal_error_is_incomplete_and_a_second_run_keeps_the_first(tmp_path):
    variables = both_callbacks(tmp_path)
    run_playbook(tmp_path, [play(raw("first run", "true"))], "-i", "one,", env=variables)
    first = (tmp_path / "out" / "profile.json").read_text()
    fatal = [play(raw("done", "true"), raw("notify nobody", "true", notify="missing"))]
    assert "TASKS RECAP" in run_playbook(tmp_path, fatal, "-i", "one,", env=variables, succeeds=False).stdout
    assert profile_in(tmp_path)["complete"] is False
    assert statuses(profile_in(tmp_path)["results"])[0] == ("done", "one", "changed")
    earlier, later = sorted(tmp_path.glob("out/runs/*"))
    assert (earlier / "profile.json").read_text() == first
    assert json.loads((later / "profile.json").read_text()) == profile_in(tmp_path)


@pytest.fixture
def own_group():
    """A v1 memory cgroup below this process's, and the words that run a command in it."""
    if need_cgroup() != 1:
        pytest.skip("needs cgroup v1; the guest test covers v2")
    hierarchy = find_hierarchies()["memory"]
    folder = Path(hierarchy.own_folder, f"hpc-insight-test-{os.getpid()}")
    folder.mkdir()
    try:
        yield folder, ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', folder], hierarchy
    finally:
        remove_group(str(folder), hierarchy.own_folder)


@pytest.mark.parametrize(("meter", "verdict"), [("cgroup", "killed for"), ("process", "killed, probably for")])
def test_a_worker_killed_for_memory_is_named(tmp_path, own_group, meter, verdict):
    folder, prefix, _ = own_group
    (folder / "memory.limit_in_bytes").write_text("250M")
    (folder / "memory.swappiness").write_text("0")
    child = raw("greedy child", f"{LOAD} spike 500", ignore_errors=True)
    worker = {"name": "greedy worker", "debug": {"msg": "{{ ('x' * (size | int)) | length }}"}, "vars": {"size": 10**9}}
    with started(tmp_path, [child, worker], prefix, PROFILE_TASKS_METER=meter) as process:
        assert process.wait(120) != 0
    warnings = " ".join(warnings_in((tmp_path / "output").read_text()))
    assert f'The worker for task "greedy worker" on host one was {verdict} lack of memory.' in warnings
    results = profile_in(tmp_path)["results"]
    assert statuses(results) == [("greedy child", "one", "failed"), ("greedy worker", "one", "killed")]
    if meter == "cgroup":
        assert 'A process of task "greedy child" on host one was killed for lack of memory' in warnings
        assert results[1]["peak_memory_bytes"] > 100 << 20
    assert not list(folder.glob("hpc-insight-*"))


def test_control_group_gives_the_execution_maximum_from_this_run_only(tmp_path, own_group):
    folder, prefix, hierarchy = own_group
    subprocess.run([*prefix, "sh", "-c", f"{LOAD} spike 600"], check=True)
    name = str(folder.relative_to(hierarchy.mount))
    with started(tmp_path, [raw("spike", f"{LOAD} spike 200")], prefix, CGROUP_CONTROL_GROUP=name) as process:
        assert process.wait(120) == 0
    shown = float((tmp_path / "output").read_text().split("Memory Execution Maximum: ")[1].split("MB")[0])
    assert shown == pytest.approx(int((folder / "memory.max_usage_in_bytes").read_text()) / 2**20, abs=0.01)
    assert 230 < shown < 500


def test_a_folder_that_cannot_be_written_is_one_warning(tmp_path):
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file" / "out")
    variables = both_callbacks(tmp_path, CGROUP_WRITE_FILES="true", CGROUP_OUTPUT_DIR=nowhere)
    variables["PROFILE_TASKS_OUTPUT_DIR"] = nowhere
    output = run_playbook(tmp_path, [play(raw("one", "true"), raw("two", "true"))], "-i", "one,", env=variables).stdout
    [warning] = warnings_in(output)
    assert "Check the path" in warning
    assert "changed=2" in output
    assert "TASKS RECAP" in output


def test_a_full_disk_is_one_warning(tmp_path):
    need_mount_namespace()
    (tmp_path / "out").mkdir()
    small_disk = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=4k none out && exec "$@"', "-"]
    tasks = [{"name": f"task {number}", "debug": None} for number in range(15)]
    with started(tmp_path, tasks, small_disk, CGROUP_WRITE_FILES="true", CGROUP_OUTPUT_DIR="out") as process:
        assert process.wait(120) == 0
    output = (tmp_path / "output").read_text()
    [warning] = warnings_in(output)
    assert "No space left on device" in warning
    assert "ok=15" in output
    assert not cgroups_of(process.pid)


def test_with_read_only_cgroups_it_falls_back_and_says_how_to_do_better(tmp_path):
    need_mount_namespace()
    need_cgroup()
    mount = memory_hierarchy(find_hierarchies())[1].mount
    container = ["unshare", "--mount", "sh", "-c", 'mount -o remount,bind,ro "$0" && exec "$@"', mount]
    with started(tmp_path, [raw("one", "true")], container) as process:
        assert process.wait(120) == 0
    output = (tmp_path / "output").read_text()
    assert profile_in(tmp_path)["meter"] == "process"
    assert f"For exact peaks, give this container a writable {mount}" in output
    assert not warnings_in(output)
