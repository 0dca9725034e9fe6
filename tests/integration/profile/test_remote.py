"""`remote: true` over real sshd: right figures, and the same results as without it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.playbook import run_playbook
from tests.support.profiling import MIB, both_callbacks, by_task_and_host, profile_in, raw, warnings_in
from tests.support.shared import DATA, need_program
from tests.support.ssh_hosts import LOGIN, NODE_PYTHON, OTHER_USER, needs_root, needs_sshd, ssh_hosts

pytestmark = [needs_sshd, needs_root, pytest.mark.end_to_end]
PIPELINED, PLAIN, NO_PYTHON = "node001", "node002", "node003"
SUDO = {"become": True}
SU = {"become": True, "become_method": "su", "vars": {"ansible_become_password": "{{ password }}"}}
SUDO_ASKS = {**SUDO, "become_user": OTHER_USER, "vars": SU["vars"]}
OF_ONE_RUN = ("start", "end", "delta", "dest")


def tasks(load):
    measured = [
        {"name": "module", "shell": f"{load} spike 300; {load} burn 0.3; echo out; echo err >&2"},
        {"name": "module fails", "shell": "printf out; exit 3"},
        {"name": "module with sudo", "shell": f"id -un; {load} spike 200", **SUDO},
        {"name": "module with su", "shell": f"id -un; {load} spike 200", **SU},
        raw("raw", f"{load} spike 300; {load} burn 0.3; printf 'no newline'; echo err >&2"),
        raw("raw fails", "no-such-command 'é'; exit 7"),
        raw("raw with bad syntax", "if then"),
        raw("raw sees its shell", "echo $0; env | grep -v ^SSH_ | sort; grep SigIgn /proc/self/status; yes | head -1"),
        raw("raw with sudo", f"id -un; {load} spike 200", **SUDO),
        raw("raw with su", f"id -un; {load} spike 200; exit 4", **SU),
        raw("raw with a sudo password", "id -un", **SUDO_ASKS),
        # Without pipelining, the other user could not read the module.
        {
            "name": "module with a sudo password",
            "command": "id -un",
            "when": "ansible_pipelining | d(false)",
            **SUDO_ASKS,
        },
        {"name": "module in bash", "command": "true", "vars": {"ansible_shell_executable": "/bin/bash"}},
        {"name": "several modules", "fetch": {"src": "/etc/shells", "dest": "fetched/"}, "no_log": True, **SUDO},
        {"name": "script", "script": "script.sh 'an argument'"},
    ]
    killed = [raw("raw is killed", "kill -9 $$"), {"name": "module is killed", "shell": "kill -9 $PPID"}]
    return [task | {"ignore_errors": True, "ignore_unreachable": True} for task in (*measured, *killed)]


def saving(tasks):
    """The same tasks, and then one that saves their results."""
    names = {task["name"]: f"result_{number}" for number, task in enumerate(tasks)}
    results = "{" + ", ".join(f"'{name}': {variable}" for name, variable in names.items()) + "}"
    save = {"name": "save", "set_stats": {"data": {"{{ inventory_hostname }}": "{{ " + results + " }}"}}}
    return [*(task | {"register": names[task["name"]]} for task in tasks), save]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    for program in ("sudo", "su", "bash"):
        need_program(program)
    with ssh_hosts(3) as cluster:
        shutil.copy(DATA / "profile" / "load.py", cluster.folder)
        with (cluster.folder / "etc" / "sudoers").open("a") as sudoers:
            sudoers.write(f"{LOGIN} ALL=({OTHER_USER}) PASSWD: ALL\n")
        host_vars = {PIPELINED: {"ansible_pipelining": True}, NO_PYTHON: {"ansible_python_interpreter": "/no/python"}}
        inventory = cluster.write_inventory(host_vars, password=cluster.become_password)
        asynchronous = {"name": "async", "command": "true", "async": 60, "poll": 0, "changed_when": False}
        plays = [
            {"hosts": [PIPELINED, PLAIN], "tasks": saving(tasks(f"{NODE_PYTHON} -IS {cluster.folder}/load.py"))},
            {"hosts": NO_PYTHON, "tasks": saving([raw("bootstrap", "echo installing; exit 2", ignore_errors=True)])},
            {"hosts": PIPELINED, "tasks": [asynchronous]},
        ]
        found = {}
        for remote in ("true", "false"):
            folder = tmp_path_factory.mktemp("remote")
            (folder / "script.sh").write_text('#!/bin/sh\necho "$1"; exit 5\n')
            variables = both_callbacks(folder, PROFILE_TASKS_REMOTE=remote, ANSIBLE_SHOW_CUSTOM_STATS="true")
            variables |= {"ANSIBLE_GATHERING": "explicit", "ANSIBLE_TIMEOUT": "60"}
            found[remote] = folder, run_playbook(folder, plays, "-i", inventory, env=variables).stdout
            if remote == "true":
                socket = next((cluster.folder / "control").iterdir())
                check = subprocess.run(["ssh", "-F", "none", "-S", socket, "-O", "check", "any"], capture_output=True)
                master = check.stderr.decode().partition("pid=")[2].partition(")")[0]
                found["master"] = Path(f"/proc/{master}/cgroup").read_text()
        yield found


def registered(output):
    results = json.loads(output.split("CUSTOM STATS:")[1].split("RUN: ")[1].split("\n")[0])
    return {
        (task, host): {key: value for key, value in result.items() if key not in OF_ONE_RUN}
        for host, by_task in results.items()
        for task, result in by_task.items()
    }


def test_no_output_or_status_changes(runs):
    measured, plain = (registered(runs[remote][1]) for remote in ("true", "false"))
    assert len(plain) == 2 * 17 + 1
    assert [plain[task, PLAIN]["rc"] for task in ("module", "module fails", "raw with su", "script")] == [0, 3, 4, 5]
    assert {plain[f"module with {method}", PLAIN]["stdout"] for method in ("sudo", "su")} == {"root"}
    assert {plain[f"{kind} with a sudo password", PIPELINED]["stdout"].strip() for kind in ("module", "raw")} == {
        OTHER_USER
    }
    for key in plain:
        assert measured[key] == plain[key], key


@pytest.mark.parametrize("host", [PIPELINED, PLAIN])
def test_figures_are_those_of_the_node(runs, host):
    results = by_task_and_host(profile_in(runs["true"][0]))
    for kind in ("module", "raw"):
        assert 300 < results[kind, host]["remote"]["peak_memory_bytes"] / MIB < 325
        assert results[kind, host]["remote"]["cpu_seconds"] > 0.3
        assert results[kind, host]["peak_memory_bytes"] / MIB < 150
        assert results[f"{kind} fails", host]["remote"]["peak_memory_bytes"] / MIB < 50
        for method in ("sudo", "su"):
            assert 200 < results[f"{kind} with {method}", host]["remote"]["peak_memory_bytes"] / MIB < 225
    for task in ("script", "raw with a sudo password", "module in bash", "several modules"):
        assert results[task, host]["remote"], task
    assert results["save", host]["remote"] is None


def test_where_it_cannot_work_it_gives_null_and_one_warning(runs):
    folder, output = runs["true"]
    results = by_task_and_host(profile_in(folder))
    assert results["bootstrap", NO_PYTHON]["remote"] is None
    assert results["async", PIPELINED]["remote"] is None
    [warning] = warnings_in(output)
    assert f'no remote figures for task "bootstrap" on host {NO_PYTHON}' in warning
    assert not warnings_in(runs["false"][1])


def test_a_control_master_lives_on_outside_the_profilers_cgroups(runs):
    assert runs["master"] == Path("/proc/self/cgroup").read_text()
