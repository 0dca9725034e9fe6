"""The role over real sshd hosts, as an ordinary user: in one run, and in slices as AWX runs them."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest

from tests.support.fleet import EPYC
from tests.support.hung_mount import hung_mounts
from tests.support.playbook import run_playbook
from tests.support.runner import Job
from tests.support.shared import ROOT
from tests.support.ssh_hosts import needs_root, needs_sshd, ssh_hosts
from tests.support.sysroots import GIB, unpack, write

pytestmark = [needs_sshd, needs_root, pytest.mark.end_to_end]

PLAYBOOK = ROOT / "playbooks/node_census.yml"
DUMPS = 5 * [EPYC] + [
    "hwloc/nvidia-dgx-gb10.tar.bz2",
    "util-linux/dumps/ppc64-POWER7-64cpu.tar.gz",
    "hwloc/20em64t-hybrid-1p6c2t+2ca4co1t.tar.bz2",
]
HEALTHY = {
    "proc/mounts": "/dev/sda2 / xfs rw 0 0\nnfs01:/export/home /shared nfs rw 0 0\nauto.data /data autofs rw 0 0",
    "proc/meminfo": f"MemTotal: {256 * 2**20} kB",
    "dev/kmsg": "6,1,0,-;Linux version 5.14.0-427",
}
FAULTS = {
    "node002": {"proc/meminfo": f"MemTotal: {240 * 2**20} kB"},
    "node004": {"dev/kmsg": "3,1,0,-;Out of memory: Killed process 7 ({{ 6 * 7 }})"},
}
FINDINGS = {
    ("node002", "memory"),
    ("node003", "dead_mount"),
    ("node004", "kernel_log"),
    ("node008", "below_scheduler"),
    ("node009", "unreachable"),
}
TEXTS = ["cpufreq", "cpuinfo", "df", "dmesg", "free", "lscpu", "lspci", "mount", "uname-a"]


@pytest.fixture(scope="module")
def cluster():
    """Eight real machines' files behind sshd, and a ninth host that is down."""
    with ssh_hosts(8, down=1) as cluster:
        roots = {}
        for host, dump in zip(cluster.hosts, DUMPS, strict=True):
            root = roots[host] = unpack(dump, cluster.folder / host)
            (root / "proc/self/mountinfo").unlink(missing_ok=True)
            write(root, HEALTHY | FAULTS.get(host, {}))
        (roots["node005"] / "dev/kmsg").chmod(0o600)
        variables = {host: {"node_census_sysroot": str(root)} for host, root in roots.items()}
        variables["node003"]["node_census_mount_timeout"] = 2
        variables["node008"]["scheduler_cores"] = 32
        cluster.inventory = cluster.write_inventory(variables, ansible_pipelining=True)
        # The second stands for an idle automount, which nothing may touch.
        with hung_mounts(cluster.enter("node003"), roots["node003"] / "shared", roots["node003"] / "data") as asked:
            cluster.asked = asked
            yield cluster


@pytest.fixture(scope="module")
def whole(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    log = run_playbook(folder, PLAYBOOK, "-i", cluster.inventory, "-e", "node_census_dest=out").stdout
    return SimpleNamespace(log=log, out=folder / "out", summary=summary_in(folder / "out"))


def summary_in(folder):
    return json.loads((folder / "census.json").read_text())


def found(summary):
    return {(finding["folded"], finding["check"]) for finding in summary["findings"]}


def test_the_odd_the_sick_and_the_unreachable_are_named_and_nothing_else(whole):
    assert found(whole.summary) == FINDINGS
    assert "Census of 9 hosts: 8 reachable, 1 unreachable." in whole.log
    assert "Mount /shared is dead  on node003" in whole.log
    assert "Killed process 7 ({{ 6 * 7 }})" in whole.log


def test_the_composition(whole):
    assert {kind["folded"]: kind["cores"] for kind in whole.summary["kinds"]} == {
        "node[001,003-005]": 48,
        "node002": 48,
        "node006": 20,
        "node007": 16,
        "node008": 14,
    }
    assert [whole.summary["totals"][key] for key in ("cores", "memory_bytes")] == [290, (8 * 256 - 16) * GIB]
    assert len(list((whole.out / "nodes").iterdir())) == 9


def test_what_an_ordinary_user_may_not_read_is_not_checked(whole):
    gaps = {gap["subset"]: gap for gap in whole.summary["not_checked"]}
    assert (gaps["kernel_log"]["hosts"], gaps["kernel_log"]["reason"]) == (["node005"], "/dev/kmsg: Permission denied")


def test_an_idle_automount_is_left_alone(cluster, whole):
    assert {mount for mount, _ in cluster.asked} == {0}


def test_a_hundred_dead_mounts_cost_one_timeout_and_do_not_hang_df(cluster, tmp_path):
    """One after another, they would outlast the playbook's timeout."""
    points = [str(cluster.folder / f"dead/{number} é") for number in range(100)]
    variables = {"node_census_sysroot": "/", "node_census_mount_timeout": 3, "node_census_raw": True}
    variables |= {"node_census_dest": "out", "node_census_fail_on": "critical"}
    with hung_mounts(cluster.enter("node001"), *points):
        arguments = ["-i", cluster.inventory, "--limit", "node001", "-e", json.dumps(variables)]
        stats = {"ANSIBLE_SHOW_CUSTOM_STATS": "1"}
        log = run_playbook(tmp_path, PLAYBOOK, *arguments, env=stats, succeeds=False, timeout=200).stdout
    dead = [each["subject"] for each in summary_in(tmp_path / "out")["findings"] if each["check"] == "dead_mount"]
    assert sorted(dead) == sorted(points)
    assert "The census is set to fail on critical" in log
    assert json.loads(re.search(r"RUN: (.*)", log)[1])["node_census"]["severities"]["critical"] >= 100
    texts = {path.stem: path.read_text() for path in (tmp_path / "out/cluster-info/node001").iterdir()}
    assert sorted(texts) == TEXTS
    assert texts["uname-a"].startswith("Linux ") and "Mem:" in texts["free"] and "CPU(s):" in texts["lscpu"]
    assert re.search(r"(?m) /$", texts["df"]) and "dead/" not in texts["df"] and "dead/" in texts["mount"]


def start_job(inventory, **variables):
    return Job(PLAYBOOK.relative_to(ROOT), variables, inventory, as_nobody=False)  # The ssh key is root's.


def test_slices_merge_into_the_same_report_and_a_missing_one_is_named(cluster, whole, tmp_path):
    inventory = json.loads(cluster.inventory.read_text())
    hosts = sorted(inventory["nodes"]["hosts"].items())
    # AWX deals the hosts out in turn, and a slice's inventory has no others.
    jobs = [
        start_job(
            {"nodes": inventory["nodes"] | {"hosts": dict(hosts[number::3])}},
            node_census_stage="gather",
            node_census_dest=f"{tmp_path}/slices/{number}",
        )
        for number in range(3)
    ]
    for job in jobs:
        job.finish()
    shutil.copytree(tmp_path / "slices", tmp_path / "two")
    shutil.rmtree(tmp_path / "two/1")
    jobs = [
        start_job(
            inventory,
            node_census_stage="report",
            node_census_slices=[f"{tmp_path}/{name}/*"],
            node_census_dest=f"{tmp_path}/from-{name}",
        )
        for name in ("slices", "two")
    ]
    logs = [job.finish().log for job in jobs]

    assert summary_in(tmp_path / "from-slices") | {"collected": None} == whole.summary | {"collected": None}
    assert ("node[002,005,008]", "missing") in found(summary_in(tmp_path / "from-two"))
    assert "5 reachable, 1 unreachable, 3 missing" in logs[1]
