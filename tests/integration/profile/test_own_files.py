"""The profiler's files are private, and it replaces no other files."""

import os
import stat

import pytest

from tests.support.playbook import run_playbook
from tests.support.profiling import both_callbacks, play, profile_in, raw, warnings_in


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def profile(folder, *tasks, **variables):
    variables = both_callbacks(folder, CGROUP_WRITE_FILES="true", CGROUP_OUTPUT_DIR="out/samples", **variables)
    return run_playbook(folder, [play(*tasks)], "-i", "a,", env=variables).stdout


def modes(folder):
    return {stat.filemode(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize(
    ("mode", "file_mode", "folder_mode"),
    [("", "-rw-------", "drwx------"), ("0640", "-rw-r-----", "drwxr-x---"), ("all", "-rw-------", "drwx------")],
)
def test_every_file_and_folder_has_the_mode(tmp_path, mode, file_mode, folder_mode):
    look = raw("look", f"ls -l {tmp_path}/out/runs/*/profile.jsonl > {tmp_path}/journal")
    output = profile(tmp_path, look, PROFILE_TASKS_MODE=mode, CGROUP_MODE=mode)
    assert len(list(tmp_path.glob("out/samples/*"))) == 3
    assert modes(tmp_path / "out") == {file_mode, folder_mode}
    assert (tmp_path / "journal").read_text().startswith(file_mode)
    assert ("mode is 'all'" in output) == (mode == "all")


def test_a_second_run_replaces_its_own_files_and_closes_those_that_were_open(tmp_path):
    profile(tmp_path, raw('earlier-task, "quoted"', "true"), PROFILE_TASKS_MODE="0644", CGROUP_MODE="0644")
    assert "left alone" not in profile(tmp_path, raw("later-task", "true"))
    for path in [*tmp_path.glob("out/*.*"), *tmp_path.glob("out/samples/*")]:
        assert "earlier-task" not in path.read_text()
        assert "later-task" in path.read_text()
    assert {stat.filemode(path.stat().st_mode) for path in tmp_path.glob("out/*.*")} == {"-rw-------"}
    assert [stat.filemode(path.stat().st_mode) for path in tmp_path.glob("out/runs/*")] == ["drwx------"] * 2


def test_a_users_files_are_left_alone(tmp_path):
    theirs = {"trace.json": '{"traceEvents": []}', "samples/cpu.csv": "1,mine,2\n", "elsewhere": "<title>Me</title>"}
    (tmp_path / "out" / "samples").mkdir(parents=True)
    for name, text in theirs.items():
        (tmp_path / "out" / name).write_text(text)
    (tmp_path / "out" / "profile.html").symlink_to("elsewhere")
    output = profile(tmp_path, raw("work", "true"))
    assert {name: (tmp_path / "out" / name).read_text() for name in theirs} == theirs
    assert (tmp_path / "out" / "profile.html").is_symlink()
    for name in ("trace.json", "profile.html", "cpu.csv"):
        assert any(name in warning and "left alone" in warning for warning in warnings_in(output)), name
    [own] = tmp_path.glob("out/runs/*/trace.json")
    assert f"Profile: {own}" in output
    assert profile_in(tmp_path)["complete"]
    assert "work" in (tmp_path / "out" / "samples" / "memory.csv").read_text()
