"""Cgroup discovery, process trees, reminders and the spool."""

import os
import subprocess
import sys

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure import machine, processes
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.hierarchies import (
    Hierarchy,
    parse_hierarchies,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.sampler import Sample, SampledTask
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.spool import Spool
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import AwaitedWorker, Task
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.output_dir import SampleWriter
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.settings import SampleFiles
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.reminders import Reminders

V2 = "30 25 0:26 {top} /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"


@pytest.mark.parametrize(
    ("own", "top", "folder"),
    [
        ("/user.slice/a:b.scope", "/", "/sys/fs/cgroup/user.slice/a:b.scope"),
        ("/", "/", "/sys/fs/cgroup"),
        ("/docker/abc/inner", "/docker/abc", "/sys/fs/cgroup/inner"),
        ("/docker/abcd", "/docker/abc", None),
        ("/../outside", "/", None),
    ],
)
def test_the_own_group_is_found_below_its_mount(own, top, folder):
    found = parse_hierarchies(f"0::{own}\n", V2.format(top=top))
    assert found == ({"": Hierarchy("/sys/fs/cgroup", folder)} if folder else {})


def test_v1_controllers_may_share_a_mount_with_a_space_in_its_name():
    mountinfo = (
        "33 25 0:29 / /my\\040groups/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n1 1 0:1 / / rw - ext4 a rw\n"
    )
    found = parse_hierarchies("4:cpu,cpuacct:/job\n", mountinfo)
    assert found == dict.fromkeys(["cpu", "cpuacct"], Hierarchy("/my groups/cpu,cpuacct", "/my groups/cpu,cpuacct/job"))


@pytest.mark.parametrize(("name", "parent"), [(None, "/c/job/step"), ("job", "/c/job/step"), ("/c/jo/", "/c/jo")])
def test_workers_leave_their_group_only_for_a_control_group_that_does_not_hold_it(name, parent):
    assert Hierarchy("/c", "/c/job/step").parent_for_workers(name) == parent


@pytest.mark.parametrize("with_proc", {sys.platform == "linux", False})
def test_a_process_tree_from_proc_and_from_psutil(monkeypatch, with_proc):
    monkeypatch.setattr(processes, "_HAS_PROC", with_proc)
    table = processes.ProcessTable()
    with subprocess.Popen(
        ["sh", "-c", "(echo; exec cat); true"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as shell:
        shell.stdout.readline()
        table.refresh()
        assert [process.parent for process in table.tree(shell.pid)] == [os.getpid(), shell.pid]


def test_reminders_name_the_hosts_and_come_ever_less_often():
    task = Task("slow", "slow")
    workers = [AwaitedWorker(task, "n0", start=0, cause_of_death="killed")]
    workers += [AwaitedWorker(task, f"n{number}", start=0) for number in range(1, 7)]
    reminders = Reminders(10)
    said = {now: reminders.due_lines(workers, now) for now in range(1000)}
    assert [now for now in said if said[now]] == [10, 20, 40, 80, 160, 320, 620, 920]
    assert said[10] == [
        'Still waiting for n0 (its worker was killed), n1, n2, n3, n4 and 2 more: "slow" has run for 10 s.'
    ]


def test_a_wrong_file_name_format_says_what_it_may_use(tmp_path):
    writer = SampleWriter(SampleFiles(str(tmp_path), "%(host)s", "csv", per_task=False))
    with pytest.raises(ValueError, match=r"may only use %\(counter\)s"):
        writer.add(Sample(SampledTask(0, "task", "uuid", cpu_read_at=0), "cpu", instant=0, value=0))


def test_long_messages_of_several_forks_arrive_whole():
    spool, children = Spool(), []
    for number in range(4):
        pid = os.fork()
        if pid == 0:
            for _ in range(50):
                spool.send(number, "x" * 9000)
            os._exit(0)
        children.append(pid)
    received = list(spool.receive())
    for pid in children:
        os.waitpid(pid, 0)
    assert sorted([*received, *spool.receive()]) == [[number, "x" * 9000] for number in range(4) for _ in range(50)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory files")
def test_messages_that_were_read_take_no_memory():
    spool = Spool()
    for number in range(100):
        spool.send(number, "x" * 100_000)
        assert list(spool.receive()) == [[number, "x" * 100_000]]
    assert os.fstat(spool._descriptor).st_blocks * 512 < 3 << 20


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_the_controllers_peak_is_not_that_of_the_program_that_started_it():
    child = f"from {machine.__name__} import own_peak_memory; print(own_peak_memory())"
    parent = "import os, sys; held = b'x' * (200 << 20); os.execv(sys.executable, [sys.executable, '-c', sys.argv[1]])"
    assert 1 << 20 < int(subprocess.check_output([sys.executable, "-c", parent, child])) < 100 << 20
