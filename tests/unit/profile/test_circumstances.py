"""What the profiler finds out about ssh, the inventory and the controller's load."""

from types import SimpleNamespace

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible import descriptions, worker_hooks
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure import machine
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.steps import (
    ControlSocket,
    find_control_socket,
)

from tests.support.profiling import made_profile
from tests.support.shared import need_program


@pytest.mark.parametrize(
    ("options", "path", "persist_seconds"),
    [
        (["-o", "ControlMaster=auto", "-o", "ControlPersist=1h30m", "-o", 'ControlPath="/a b"'], "/a b", 5400),
        (["-oControlPersist=5", "-ocontrolmaster=auto", "-oControlPersist=60s", "-o", "ControlPath /s"], "/s", 5),
        (["-oControlMaster=auto", "-oControlPersist=yes", "-oControlPath=/s/%h"], "/s/127.0.0.1", None),
        (["-oControlMaster=no", "-oControlPersist=60s", "-oControlPath=/s"], "/s", 0),
        (["-oControlMaster=auto", "-oControlPersist=60s", "-oControlPath=none"], None, 0),
        ([], None, 0),
    ],
)
def test_the_control_socket_is_the_one_that_ssh_uses(options, path, persist_seconds):
    command = [need_program("ssh"), "-F", "none", *options, "127.0.0.1"]
    assert find_control_socket(list(map(str, command))) == ControlSocket(path, persist_seconds, over_loopback=True)


@pytest.mark.parametrize(
    ("connection", "is_possible"),
    [
        ({"become": SimpleNamespace(name="sudo")}, True),
        ({"become": SimpleNamespace(name="su")}, False),
        ({"become": SimpleNamespace(name="doas", pipelining=False)}, False),
        ({"_is_tty_requested": lambda: True}, False),
        ({"has_pipelining": False}, False),
    ],
)
def test_pipelining_is_possible_only_where_ansible_would_use_it(connection, is_possible):
    connection = SimpleNamespace(**{"become": None, "has_pipelining": True} | connection)
    action = SimpleNamespace(_connection=connection, _task=SimpleNamespace(async_val=0))
    assert worker_hooks._could_pipeline(action) == is_possible


def test_only_a_dynamic_inventory_is_blamed_and_not_if_a_password_was_asked_for(tmp_path, monkeypatch):
    for name, text in {"cloud.yml": "---\nplugin: aws_ec2\n", "hosts.yml": "all:\n", "hosts.sh": "#!/bin/sh\n"}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def blamed(**options):
        monkeypatch.setattr(descriptions.context, "CLIARGS", {"inventory": [str(tmp_path), "a,b"], **options})
        return descriptions.dynamic_inventory()

    assert blamed() == f"{tmp_path}/cloud.yml, {tmp_path}/hosts.sh"
    assert blamed(inventory=[str(tmp_path / "hosts.yml")]) is None
    assert blamed(become_ask_pass=True) is None
    assert blamed(vault_ids=["site@prompt"]) is None
    assert blamed(vault_password_files=[str(tmp_path / "hosts.sh")]) is None


@pytest.mark.parametrize(("process_age", "seconds"), [(10.25, 10.25), (500, 10), (None, 10)])
def test_start_up_leaves_out_the_age_of_a_shell_that_became_ansible(monkeypatch, process_age, seconds):
    monkeypatch.setattr(machine, "time", SimpleNamespace(time=lambda: 110, process_time=lambda: 1))
    monkeypatch.setattr(machine, "_seconds_queued_for_a_core", lambda: 2)
    monkeypatch.setattr(machine, "_process_age", lambda: process_age)
    measured = machine.measure_startup(imported_at=100, dynamic_inventory="hosts.sh")
    assert (measured.seconds, measured.inventory_seconds) == (seconds, seconds - 3)


@pytest.mark.parametrize(("idle_seconds", "busy", "free"), [(7.5, 0, 4), (2.5, 2, 2), (0, 3, 1), (None, None, None)])
def test_other_load_is_what_is_neither_idle_nor_the_runs_own(monkeypatch, idle_seconds, busy, free):
    """On four cores, a run of 10 s uses 10 CPU seconds."""
    readings = iter([[0] * 4, [idle_seconds] * 4])
    if idle_seconds is None:
        monkeypatch.setattr(machine, "find_spec", lambda name: None)
    else:
        monkeypatch.setattr(machine, "_idle_seconds_by_core", lambda: next(readings))
    monkeypatch.setattr(machine, "time", SimpleNamespace(monotonic=iter([0, 10]).__next__))
    profile = made_profile(("t", "a", 0, 10, {"cpu_seconds": 9}), cores=4, cpu_seconds=1)
    machine.OtherLoad().fill_in(profile.controller, profile.results)
    assert (profile.controller.other_load_cores, profile.controller.free_cores) == (busy, free)
