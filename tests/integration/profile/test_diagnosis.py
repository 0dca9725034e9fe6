"""What the profiler records for its advice, in one real run that is slow in many ways. It is `quiet`."""

import json
import shlex

import pytest
import yaml

from tests.support.playbook import run_playbook
from tests.support.profiling import both_callbacks, by_task_and_host, play, profile_in, raw, warnings_in
from tests.support.ssh_hosts import needs_sshd, ssh_hosts

pytestmark = [needs_sshd, pytest.mark.end_to_end]
UPLOADING, PIPED_WITH_LOGINS, SHARED_BY_CONFIG = "node001", "node002", "node003"
SECRET = "MARKER-42"
VARS_PLUGIN = """
import time
from ansible.plugins.vars import BaseVarsPlugin

class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities, cache=True):
        if path.endswith("playbooks") and [entity.name for entity in entities] == ["a"]:
            time.sleep(0.05)
        return {}
"""
# A stand-in with Mitogen's name, by which it is known. The real one supports only some versions of ansible-core.
MITOGEN = "from ansible.plugins.strategy import linear\nclass StrategyModule(linear.StrategyModule): pass\n"


def plays():
    over_ssh = play(
        {"name": "first", "ping": None},
        {"name": "second", "ping": None},
        raw("plain", "true"),
        {"name": "copy", "copy": {"content": "x", "dest": "~/x"}, "when": f"inventory_hostname == '{UPLOADING}'"},
        hosts="nodes",
        connection="ssh",
    )
    third_try = {"register": "tried", "until": "tried.attempts | default(0) >= 3", "retries": 3, "delay": 1}
    local = play(
        {"block": [raw("throttled", "sleep 0.3")], "throttle": "{{ 2 - 1 }}"},
        {"block": [raw("skip one", "true"), raw("skip two", "true")], "when": "1 > 2"},
        raw("skip three", "true", when="2 > 3"),
        raw("retry", "sleep 0.2", run_once=True, **third_try),
        {"name": "commands", "command": "sleep {{ item }}", "loop": "{{ [0.2, 0] }}", "run_once": True},
        hosts="a,b",
    )
    secrets = play(
        raw("read", "echo MARKER-{{ 6 * 7 }}", register="token", no_log=True),
        {"name": "copy it", "set_fact": {"copied": "{{ token.stdout | trim }}"}},
        raw("use", "true", loop=["{{ copied }}"]),
        raw("label", "true", loop=[1], loop_control={"label": "{{ copied }}"}),
        raw("name {{ copied }}", "true"),
        raw("written out", "true", loop=["plain"], delegate_to="a"),
        raw("delegate", "true", delegate_to="{{ copied }}"),
        hosts="b",
    )
    mitogen = [play(raw(name, "true"), hosts="b", strategy="mitogen_linear") for name in ("hidden", "hidden too")]
    return [over_ssh, local, secrets, *mitogen]


class Run:
    def __init__(self, folder, output):
        self.folder, self.output, self.profile = folder, output, profile_in(folder)
        self.results = by_task_and_host(self.profile)

    def steps(self, task, host):
        return self.results[task, host]["steps"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diagnosis")
    write(folder / "playbooks/vars_plugins/cmdb.py", VARS_PLUGIN)
    write(folder / "playbooks/strategy_plugins/mitogen_linear.py", MITOGEN)
    playbook = write(folder / "playbooks/site.yml", yaml.safe_dump(plays(), sort_keys=False))
    hosts = {"local": {"hosts": ["a", "b"]}, "_meta": {"hostvars": {}}}
    write(folder / "hosts.sh", f"#!/bin/sh\nsleep 2\necho '{json.dumps(hosts)}'\n").chmod(0o755)
    with ssh_hosts(3) as cluster:
        config = f"ControlMaster auto\nControlPersist 2m\nControlPath {cluster.folder}/control/%h\n"
        options = cluster.ssh_options()[2:]
        own_config = ["-F", str(write(folder / "ssh_config", config))]
        host_vars = {
            UPLOADING: {"ansible_pipelining": False},
            PIPED_WITH_LOGINS: {"ansible_ssh_args": shlex.join(["-F", "none", *options])},
            SHARED_BY_CONFIG: {"ansible_ssh_args": shlex.join([*own_config, *options])},
        }
        variables = both_callbacks(
            folder,
            PROFILE_TASKS_QUIET="true",
            PROFILE_TASKS_WAITING_INTERVAL="0.1",
            CGROUP_QUIET="true",
            CGROUP_WRITE_FILES="true",
            CGROUP_OUTPUT_DIR=str(folder / "out" / "samples"),
            ANSIBLE_PIPELINING="true",
            ANSIBLE_STDOUT_CALLBACK="minimal",
        )
        inventories = ["-i", cluster.write_inventory(host_vars), "-i", "hosts.sh"]
        return Run(folder, run_playbook(folder, playbook, *inventories, env=variables).stdout)


def test_logins_are_counted_wherever_ssh_is_configured(run):
    def logins(host):
        return [run.steps(task, host)["logins"] for task in ("first", "second", "plain")]

    assert logins(UPLOADING) == logins(SHARED_BY_CONFIG) == [1, 0, 0]
    assert logins(PIPED_WITH_LOGINS) == [1, 1, 1]
    assert [run.steps("first", host)["persist_seconds"] for host in (UPLOADING, PIPED_WITH_LOGINS)] == [120, 0]
    assert run.steps("second", UPLOADING)["login_seconds"] == 0
    assert run.steps("second", PIPED_WITH_LOGINS)["login_seconds"] > 0.01
    assert run.steps("second", UPLOADING)["over_loopback"]
    assert [run.steps("second", host)["ssh_runs"] > 1 for host in (UPLOADING, SHARED_BY_CONFIG)] == [True, False]


def test_pipelining_would_spare_a_modules_housekeeping_but_not_those_of_a_file(run):
    ping, copy = run.steps("second", UPLOADING), run.steps("copy", UPLOADING)
    assert min(ping["upload_seconds"], ping["errand_seconds"]) > 0
    assert ping["pipelining_seconds"] == pytest.approx(ping["upload_seconds"] + ping["errand_seconds"], abs=1e-4)
    assert ping["pipelining_setting"] == "ansible_pipelining"
    assert 0 < copy["pipelining_seconds"] < copy["upload_seconds"] + copy["errand_seconds"] - 0.005
    assert run.steps("second", SHARED_BY_CONFIG)["pipelining_seconds"] == 0


def test_steps_fit_within_their_worker(run):
    for result in run.profile["results"]:
        steps = sum(result["steps"][f"{step}_seconds"] for step in ("module", "login", "upload", "errand", "retry"))
        assert steps + result["packaging_seconds"] <= result["end"] - result["start"] + 1e-3


def test_failed_tries_and_delays_are_apart_from_the_last_try(run):
    steps = run.steps("retry", "a")
    assert (steps["retry_seconds"] >= 2 * 1.2, steps["retry_delay_seconds"] >= 1, steps["retried_items"]) == (
        True,
        True,
        1,
    )
    assert 0.2 <= steps["module_seconds"] < steps["retry_seconds"] - 2 + 0.2


def test_an_inherited_throttle_is_known_with_its_place(run):
    result = run.results["throttled", "b"]
    block_line, task_line = (
        int(path.rpartition(":")[2]) for path in (result["keywords"]["throttle_path"], result["path"])
    )
    assert (result["throttle"], block_line) == (1, task_line - 1)
    assert run.profile["time_parts"]["throttle"] > 0.1


def test_skips_and_loops_have_what_their_advice_needs(run):
    one, two, three = (run.results[f"skip {number}", "a"]["skip_condition"] for number in ("one", "two", "three"))
    assert one == two != three
    long, short = run.results["commands", "a"]["items"]
    assert short["command_seconds"] < 0.2 <= long["command_seconds"] < long["end"] - long["start"]
    assert long["label"] is None  # A template made it.


def test_the_main_process_waits_for_the_inventory_and_the_vars_plugin(run):
    parts = run.profile["time_parts"]
    assert 1.5 < parts["inventory"] < 3.5
    assert run.profile["startup"]["inventory_path"] == str(run.folder / "hosts.sh")
    [(plugin, seconds)] = run.profile["repeated_seconds_by_vars_plugin"].items()
    assert plugin == str(run.folder / "playbooks/vars_plugins/cmdb.py")
    assert min(seconds, parts["variables"]) > 0.1
    assert run.profile["controller"]["other_load_cores"] is None  # Mitogen's work would pass for other load.


def test_nothing_from_a_no_log_result_reaches_a_file(run):
    assert SECRET in run.output
    for path in (run.folder / "out").rglob("*.*"):
        assert SECRET not in path.read_text(), path
    assert [item["label"] for item in run.results["written out", "b"]["items"]] == ["plain"]
    assert run.results["written out", "b"]["delegated_to"] == "a"


def test_under_mitogen_there_are_only_times_and_one_warning(run):
    result = run.results["hidden", "b"]
    assert [result[key] for key in ("cpu_seconds", "peak_memory_bytes", "peak_pids", "read_bytes")] == [None] * 4
    assert run.results["written out", "b"]["cpu_seconds"] > 0
    samples = (run.folder / "out/samples/memory.csv").read_text()
    assert "written out" in samples and "hidden" not in samples
    assert sum("Mitogen" in warning for warning in warnings_in(run.output)) == 1
    assert "may be incomplete" not in run.output


def test_quiet_prints_nothing(run):
    for text in ("RECAP", "Profile:", "Still waiting", " *****", "Meter"):
        assert text not in run.output
