"""The added commands in real shells, with what sshd would do to start them."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure import remote
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.remote import RemoteMeter

from tests.support.shared import need_program


@pytest.fixture(params=["bash", "dash"])
def login(request, tmp_path):
    shell = need_program(request.param)
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "SHELL": shell, "SSH_CLIENT": "set", "LANG": "C"}

    def send(command, trial_run=False):
        arguments = [os.path.basename(shell), "-c", command]
        done = subprocess.run(arguments, executable=shell, env=environment, input=b"input", capture_output=True)
        return done.returncode, done.stdout, done.stderr

    send.environment = environment
    return send


@pytest.mark.parametrize(
    "command",
    [
        "cat; printf '\\377'; exit 255",
        "echo $0 $#; env | grep -v ^_= | sort",
        "kill -TERM $$",
        "trap 'echo bye' EXIT; exec 3>&1; false",
        "cat <<END\nno end",
        "echo 'unclosed",
        "yes | head -1",
        "exec true",
        "echo \\",
        "grep -lsa 'unique-[w]ord' /proc/$PPID/cmdline # unique-word",
    ],
)
def test_a_raw_command_does_the_same(login, command):
    meter = RemoteMeter()
    assert meter.run_raw(command, login, [sys.executable]) == login(command)
    assert meter.total().peak_memory_bytes > 0


@pytest.mark.parametrize("startup", ["echo welcome", "export PATH=$PATH:/more"])
def test_a_login_script_that_shows_when_run_twice_means_no_figures(login, tmp_path, startup):
    (tmp_path / ".bashrc").write_text(startup)
    login.environment["BASH_ENV"] = str(tmp_path / ".bashrc")  # Not every bash notices sshd.
    meter = RemoteMeter()
    assert meter.run_raw("echo $PATH", login, [sys.executable]) == login("echo $PATH")
    assert (meter.total() is None) == bool(meter.why_unmeasured) == login.environment["SHELL"].endswith("bash")


def test_a_host_with_no_known_python_gets_only_the_command():
    sent, meter = [], RemoteMeter()
    meter.run_raw("show version", lambda command, _: sent.append(command) or (0, b"", b""), [])
    assert (sent, meter.total()) == (["show version"], None)


MODULE_COMMANDS = ["cat", "echo é >&2; (exit 255)", "sh -c 'kill -9 $$'", "/no/python", "env | grep -v ^_= | sort"]


@pytest.mark.parametrize("command", MODULE_COMMANDS)
@pytest.mark.parametrize("ending", ["", " && sleep 0"])  # Newer cores add none, so a shell may exec the module.
@pytest.mark.parametrize("executable", ["/bin/sh", "{home}/sh", "bash"])
def test_a_modules_command_does_the_same(login, tmp_path, command, ending, executable):
    (tmp_path / "sh").symlink_to(need_program("bash"))  # As on Red Hat.
    login.environment["BASH_FUNC_module%%"] = "() { true; }"  # dash would drop it.
    command, meter = shlex.join([executable.format(home=tmp_path), "-c", command + ending]), RemoteMeter()
    measured, plain = meter.run_module(command, login, [sys.executable]), login(command)
    assert without_pids(measured) == without_pids(plain)
    assert meter.total()


def without_pids(outcome):
    return *outcome[:2], re.sub(rb" +\d+ Killed", b" Killed", outcome[2])


@pytest.mark.parametrize("others", [(), (sys.executable,)])
def test_a_broken_python_does_not_harm_a_module(login, monkeypatch, others):
    monkeypatch.setattr(remote, "_USUAL_PYTHONS", others)
    command, meter = "/bin/sh -c 'cat; exit 3'", RemoteMeter()
    assert meter.run_module(command, login, ["/bin/false", "/no/python"]) == (3, b"input", b"")
    assert bool(meter.total()) == bool(others) != bool(meter.why_unmeasured)
