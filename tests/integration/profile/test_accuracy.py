"""Loads of known size, on hosts that run at once under `free`, with each meter."""

import os

import pytest
from psutil import disk_partitions

from tests.support.playbook import run_playbook
from tests.support.profiling import (
    LOAD,
    MIB,
    both_callbacks,
    by_task_and_host,
    check_known_loads,
    known_loads,
    need_cgroup,
    play,
    profile_in,
    raw,
    recap_rows,
)


@pytest.fixture(scope="module", params=["cgroup", "process"])
def run(request, tmp_path_factory):
    meter = "process"
    if request.param == "cgroup":
        meter = f"cgroup-v{need_cgroup('peak_pids')}"
    folder = tmp_path_factory.mktemp("accuracy")
    # Each host holds its memory until the other one does too.
    (folder / "hold.py").write_text(
        "import os, sys, time; held = b'x' * (100 << 20); open(sys.argv[1] + '.holds', 'w')\n"
        "while not (os.path.exists('a.holds') and os.path.exists('b.holds')): time.sleep(0.01)"
    )
    together = play(raw("hold", "{{ ansible_playbook_python | quote }} hold.py {{ inventory_hostname }}"), hosts="a,b")
    disk = play(raw("write", "head -c 8388608 /dev/zero > {{ inventory_hostname }}.data"), hosts="a")
    variables = both_callbacks(folder, PROFILE_TASKS_METER=request.param)
    output = run_playbook(folder, [known_loads(LOAD), together, disk], "-i", "a,b,c,", env=variables).stdout
    return meter, profile_in(folder), output, folder


def test_differences_are_right_and_on_the_right_host_and_task(run):
    meter, profile, _, _ = run
    check_known_loads(profile, meter)


def test_the_recap_of_a_task_is_its_workers_together_where_a_cgroup_can_tell(run):
    meter, profile, output, _ = run
    assert all(100 < by_task_and_host(profile)["hold", host]["peak_memory_bytes"] / MIB < 150 for host in "ab")
    memory = dict(recap_rows(output, "memory"))["hold"]
    assert 100 < memory < 150 if meter == "process" else 200 < memory < 300


def test_enabling_both_callbacks_measures_once(run):
    _, profile, output, _ = run
    assert len(profile["results"]) == 3 * 4 + 2 + 1
    peak = by_task_and_host(profile)["write", "a"]["peak_memory_bytes"] / MIB
    assert dict(recap_rows(output, "memory"))["write"] == pytest.approx(peak, abs=1)
    assert output.count("TASKS RECAP") == output.count("CGROUP PERF RECAP") == 1


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="needs Linux's I/O accounting")
def test_disk_writes_are_counted(run):
    _, profile, _, folder = run
    mounts = [part for part in disk_partitions(all=True) if folder.is_relative_to(part.mountpoint)]
    in_memory = max(mounts, key=lambda part: len(part.mountpoint)).fstype == "tmpfs"
    assert by_task_and_host(profile)["write", "a"]["write_bytes"] / MIB == pytest.approx(0 if in_memory else 8, abs=1)


def test_the_packaging_of_a_module_is_not_blamed_on_the_first_host(run):
    results = [by_task_and_host(run[1])["first use", host] for host in "abc"]
    packaging = sorted(result["packaging_cpu_seconds"] for result in results)
    assert packaging[2] > 2 * packaging[1] > 0
