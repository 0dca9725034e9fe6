"""daemon_info and daemon_top against a live slurmctld."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import pytest

from tests.support.playbook import ANSIBLE_BIN, ansible_environment, run_playbook
from tests.support.schedulers.head import write_inventory
from tests.support.schedulers.tasks import results_of
from tests.support.shared import ROOT, need_program

pytestmark = pytest.mark.end_to_end

PLAYBOOK = ROOT / "playbooks/daemon_top.yml"
SQUEUES_RPCS = {"REQUEST_JOB_INFO", "REQUEST_PARTITION_INFO"}
# As on a busy machine, Ctrl-C then comes while the worker still holds the lock of Ansible's queue of messages.
SLOW_AFTER_SENDING = """
import time
from multiprocessing.connection import Connection

send = Connection.send_bytes
Connection.send_bytes = lambda self, message: (send(self, message), time.sleep(0.5 * (b"were" in bytes(message))))
"""


@contextmanager
def burst_of_squeue(slurm, user):
    slurm.run("touch /tmp/burst")
    with subprocess.Popen(slurm.command("while [ -e /tmp/burst ]; do squeue >/dev/null; done", user)):
        try:
            yield
        finally:
            slurm.run("rm /tmp/burst")


@pytest.fixture(scope="module")
def top(slurm, tmp_path_factory):
    """Two rounds on three hosts: the head node, the same with a threshold, and one with an unknown cluster."""
    folder = tmp_path_factory.mktemp("top")
    inventory = write_inventory(
        folder,
        head=slurm.host_vars(),
        strict=slurm.host_vars(daemon_top_max_rpc_load=0),
        wrong=slurm.host_vars(daemon_top_name="nosuch"),
    )
    variables = f"daemon_top_interval=3 daemon_top_count=2 daemon_top_dest='{folder}/out'"
    with burst_of_squeue(slurm, "bob"):
        process = run_playbook(
            folder, PLAYBOOK, "-i", inventory, "-e", variables, env={"ANSIBLE_SHOW_CUSTOM_STATS": "1"}, succeeds=False
        )
    document = json.loads((folder / "out/daemon_top.json").read_text())
    assert document["format_version"] == 1
    return SimpleNamespace(out=folder / "out", log=process.stdout, **{d["host"]: d for d in document["daemons"]})


def test_a_burst_of_squeue_puts_its_user_and_its_rpcs_on_top(top):
    latest = top.head["latest"]
    assert latest["users"][0]["name"] == "bob"
    assert {probe["name"] for probe in latest["probes"][:2]} == SQUEUES_RPCS
    assert "to user bob" in top.head["verdict"]


def test_a_log_gets_every_round_as_plain_text(top):
    assert top.log.count("== slurmctld on head,") == len(top.head["rounds"]) == 2
    assert re.search(r"\nUser .*\n-+ .*\nbob ", top.log)
    assert "\x1b" not in top.log


def test_only_the_hosts_past_a_threshold_or_without_figures_fail(top):
    assert dict(re.findall(r"(\w+) +: ok=.* failed=(\d)", top.log)) == {"head": "0", "strict": "1", "wrong": "1"}
    assert "above max_rpc_load (0)" in top.log
    assert top.wrong["level"] == "down" and "No cluster 'nosuch'" in top.wrong["error"]


def test_the_figures_of_every_host_are_published(top):
    stats = json.loads(re.search(r"RUN: (.*)", top.log).group(1))["daemon_top"]
    assert {host: daemons[0]["top_user"] for host, daemons in stats.items()} == {
        "head": "bob",
        "strict": "bob",
        "wrong": None,
    }


def test_the_metrics_pass_promtool(top):
    text = (top.out / "daemon_top.prom").read_text()
    subprocess.run([need_program("promtool"), "check", "metrics"], input=text, text=True, check=True)
    assert 'hpc_daemon_user_calls_total{host="head",daemon="slurmctld",name="",user="bob"}' in text
    assert re.search(r'hpc_daemon_up\{host="wrong".*\} 0', text)


def test_the_page_has_both_rounds(top, open_page):
    page = open_page(top.out / "daemon_top.html")
    assert page.evaluate("document.querySelector('.js-plotly-plot').data.map(line => line.y.length)") == [2, 2]


def test_daemon_info_only_reads(slurm, tmp_path):
    before = slurm.run("sdiag | grep 'Data since'")
    result = results_of(tmp_path, slurm, "hpc.insight.daemon_info", info={"interval": 1, "as_user": "alice"})["info"]
    assert (result["changed"], result["restarted"], result["daemon"]) == (False, False, "slurmctld")
    assert result["interval_seconds"] >= 1 and result["threads"] >= 1
    assert {user["name"]: user["interval_count"] for user in result["users"]}["alice"] == 1
    assert slurm.run("sdiag | grep 'Data since'") == before


def test_a_silent_daemon_gets_the_cure_within_the_timeout(slurm, tmp_path):
    with slurm.frozen("slurmctld"):
        result = results_of(tmp_path, slurm, "hpc.insight.daemon_info", info={"timeout": 1})["info"]
    assert result["msg"].startswith("sdiag did not finish in 1 s. Check that slurmctld is running")


def test_a_terminal_is_redrawn_to_fit_until_ctrl_c_and_a_reset_is_reported(slurm, tmp_path):
    inventory = write_inventory(tmp_path, head=slurm.host_vars())
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 30, 70, 0, 0))
    variables = "daemon_top_interval=1 daemon_top_count=0 daemon_top_dest=out"
    (tmp_path / "sitecustomize.py").write_text(SLOW_AFTER_SENDING)
    process = subprocess.Popen(
        ["timeout", "--foreground", "60", ANSIBLE_BIN / "ansible-playbook", PLAYBOOK, "-i", inventory, "-e", variables],
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
        cwd=tmp_path,
        env=ansible_environment(tmp_path, TERM="xterm", PYTHONPATH=str(tmp_path)),
    )
    os.close(terminal)
    seen = b""
    try:
        while seen.count(b"\x1b[2J") < 2:
            seen += os.read(screen, 65536)
        slurm.run("sdiag --reset")
        while b"were reset" not in b" ".join(seen.split()):
            seen += os.read(screen, 65536)
    finally:
        process.send_signal(signal.SIGINT)  # timeout passes it on.
        with suppress(OSError):  # The terminal ends with the last process that has it open.
            while os.read(screen, 65536):
                pass
        status = process.wait()
        os.close(screen)
    assert status not in (0, 124)
    first = seen.decode().split("\x1b[2J")[1].removesuffix("\x1b[H").splitlines()
    assert 10 < len(first) < 30 and max(map(len, first)) < 70
    rounds = json.loads((tmp_path / "out/daemon_top.json").read_text())["daemons"][0]["rounds"]
    assert [round_["restarted"] for round_ in rounds].count(True) == 1
    assert all((round_["ops_per_second"] or 0) >= 0 for round_ in rounds)
