"""Real plays over ssh, on copies of ansible-core in which one of the profiler's hooks no longer fits."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._ansible.wrapping import FIGURES_OF_HOOK
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.compare import QUANTITIES, compare
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.record.profile_file import read_profile
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.comparison import answer_lines

from tests.support.playbook import ANSIBLE_BIN, run_playbook
from tests.support.profiling import both_callbacks, play, profile_in, raw, warnings_in
from tests.support.ssh_hosts import needs_sshd, ssh_hosts

pytestmark = [needs_sshd, pytest.mark.end_to_end]
FILE_OF_OWNER = {
    "AggregateStats": "executor/stats.py",
    "VariableManager": "vars/manager.py",
    "plugins": "vars/plugins.py",
    "WorkerProcess": "executor/process/worker.py",
    "FinalQueue": "executor/task_queue_manager.py",
    "TaskExecutor": "executor/task_executor.py",
    "ActionBase": "plugins/action/__init__.py",
    "Connection": "plugins/connection/ssh.py",
}
# How to go round a method whose calls cannot be found by its name alone. Its old code is there as NAME_2.
DETOURS = {
    "VariableManager.get_vars": (r"manager\.get_vars\(", "manager.get_vars_2("),
    "plugins._plugin_should_run": (r"not _plugin_should_run\(", "not _plugin_should_run_2("),
    "WorkerProcess.start": (r"worker_prc\.start\(", "worker_prc.start_2("),
    "WorkerProcess.run": (r"worker_prc\.start\(", "worker_prc.run = worker_prc.run_2; worker_prc.start("),
    "ActionBase.__init__": (
        r"(class ActionModule\(ActionBase\):\n)",
        r"\1    __init__ = vars(ActionBase)['__init___2']\n",
    ),
    "ActionBase.run": (r"(self\._handler)\.run\(", r"type(\1).run(\1, "),
    "Connection.exec_command": (r"_connection\.exec_command\(", "_connection.exec_command_2("),
    "Connection.put_file": (r"_connection\.put_file\(", "_connection.put_file_2("),
}
INHERITED = ("WorkerProcess.start", "WorkerProcess.run", "ActionBase.__init__", "ActionBase.run")
READ_ARGUMENTS = (
    *("AggregateStats.increment", "plugins._plugin_should_run", "WorkerProcess.start", "WorkerProcess.run"),
    *("ActionBase.__init__", "ActionBase._execute_module", "ActionBase._is_pipelining_enabled"),
    *("Connection.exec_command", "Connection._bare_run", "Connection._send_initial_data"),
)
STEP_PARTS = {"workers", "logins", "uploads", "errands", "modules", "retries"}
QUEUE_PARTS = {"variables", "includes", "skips", "main_process", "forks", "throttle"}
ALL_PARTS = STEP_PARTS | QUEUE_PARTS | {"packaging", "stragglers", "serial"}
FIGURES = {"cpu_seconds", "peak_memory_bytes", "packaging_seconds", "steps", "items", "remote", "variables", "rescued"}
NULLS = {
    None: (set(), set()),
    "workers": (FIGURES - {"variables", "rescued"}, ALL_PARTS),
    "packaging": ({"cpu_seconds", "packaging_seconds", "steps"}, ALL_PARTS),
    "items": ({"items", "steps"}, STEP_PARTS),
    "steps": ({"steps", "remote"}, STEP_PARTS),
    "variables": ({"variables"}, QUEUE_PARTS),
    "outcomes": ({"rescued"}, set()),
}


class Core:
    """A copy of ansible-core, of links to the real one's files."""

    def __init__(self, folder):
        find = "import importlib.util as u; print(u.find_spec('ansible').origin)"
        real = Path(subprocess.check_output([ANSIBLE_BIN / "python", "-c", find], text=True).strip()).parent
        self.root = shutil.copytree(real, folder / "ansible", copy_function=os.symlink)

    def write(self, path, text):
        path.unlink(missing_ok=True)
        path.write_text(text)

    def substitute(self, pattern, replacement):
        paths = [path for path in self.root.rglob("*.py") if re.search(pattern, path.read_text())]
        assert paths
        for path in paths:
            self.write(path, re.sub(pattern, replacement, path.read_text()))

    def append(self, hook, code):
        path = self.root / FILE_OF_OWNER[hook.partition(".")[0]]
        self.write(path, f"{path.read_text()}\n{code.format(method=hook.removeprefix('plugins.'))}\n")


def never_called(core, hook):
    name = hook.partition(".")[2]
    core.substitute(*DETOURS.get(hook, (rf"\.{name}\(", f".{name}_2(")))
    core.append(hook, "{method}_2 = {method}")


def renamed(core, hook):
    if hook.startswith("Connection."):  # Its base class has the method too.
        core.substitute(rf"\b{hook.partition('.')[2]}\b", r"\g<0>_2")
    else:
        never_called(core, hook)
        core.append(hook, "del {method}")


def other_signature(core, hook):
    if hook == "Connection._bare_run":  # Its argument is read by position.
        core.substitute(r"_bare_run\(cmd, in_data", "_bare_run(cmd=cmd, in_data=in_data")
    core.append(hook, "{method} = (lambda old: lambda *args, **kwargs: old(*args, **kwargs))({method})")


def class_renamed(core, hook):
    core.substitute(rf"\b{hook.partition('.')[0]}\b", r"\g<0>2")


def module_moved(core, hook):
    (core.root / "executor/stats.py").rename(core.root / "executor/counts.py")
    core.substitute(r"executor\.stats\b", "executor.counts")


QUICK = [
    (never_called, "WorkerProcess.run"),
    (renamed, "ActionBase._configure_module"),
    (other_signature, "Connection._bare_run"),
]
CHANGES = [
    *((renamed, hook) for hook in FIGURES_OF_HOOK if hook not in INHERITED),
    # Nothing is timed by fetch_file.
    *((never_called, hook) for hook in FIGURES_OF_HOOK if hook != "Connection.fetch_file"),
    *((other_signature, hook) for hook in READ_ARGUMENTS),
    (class_renamed, "FinalQueue.send_task_result"),
    (module_moved, "AggregateStats.increment"),
]


@pytest.fixture(scope="module")
def inventory():
    with ssh_hosts(1) as cluster:
        yield cluster.write_inventory()


def run_and_check(folder, inventory, group, with_async):
    tasks = [
        {"name": "uploaded", "ping": None},
        {"name": "piped", "ping": None, "vars": {"ansible_pipelining": True}},
        {"name": "loop", "debug": None, "loop": [1, 2]},
        {"block": [{"name": "fail", "fail": None}], "rescue": [raw("rescue", "true")]},
    ]
    if with_async:
        tasks.append({"name": "async", "ping": None, "async": 30, "poll": 1})
    variables = both_callbacks(folder, PYTHONPATH=str(folder), PROFILE_TASKS_REMOTE=str(not with_async))
    output = run_playbook(folder, [play(*tasks, connection="ssh")], "-i", inventory, env=variables).stdout
    assert re.search(rf"ok={4 + with_async} .* failed=0 .* rescued=1", output)
    assert ["could not follow" in warning for warning in warnings_in(output)] == [True] * bool(group), output

    profile = profile_in(folder)
    null_figures, null_parts = NULLS[group]
    assert {part for part, seconds in profile["time_parts"].items() if seconds is None} == null_parts
    for result in profile["results"]:
        assert all(result[figure] is None for figure in null_figures)
    assert all(profile["results"][0][figure] is not None for figure in FIGURES - null_figures - {"remote"})
    assert (profile["results"][0]["remote"] is None) == (with_async or "remote" in null_figures)
    assert profile["results"][3]["rescued"] is (None if group == "outcomes" else True)
    assert ("There is no advice, because" in output) == ("Could not be split" in output) == bool(null_parts)
    assert not (null_parts and profile["advice"])
    assert ("Execution Maximum" in output) == (group != "workers")
    assert "The run failed" not in (folder / "out" / "profile.html").read_text()
    stored = read_profile(folder / "out")
    gate = " ".join(answer_lines(compare(stored, stored, dict.fromkeys(QUANTITIES, 0)), {"time": 10}))
    assert ("cannot be compared" in gate) == (null_parts == ALL_PARTS)


def test_every_hook_fits_this_ansible(tmp_path, inventory):
    run_and_check(tmp_path, inventory, None, with_async=True)


def test_no_common_action_is_taken_for_a_misfit(tmp_path, inventory):
    (tmp_path / "file.sh").write_text("#!/bin/sh\n")
    by_dd = {"ansible_ssh_transfer_method": "piped"}
    tasks = [
        {"name": "put", "template": {"src": "file.sh", "dest": "~/file"}, "vars": by_dd},
        {"name": "get", "fetch": {"src": "~/file", "dest": "fetched"}, "vars": by_dd | {"ansible_pipelining": True}},
        {"script": "file.sh"},
        {"command": "true", "check_mode": True},
        {"command": "false", "failed_when": False, "delegate_to": "localhost", "connection": "local"},
        {"command": "{{ undefined }}", "ignore_errors": True},
        {"command": "true", "loop": [1], "when": False},
        {"command": "sleep 3", "timeout": 1, "ignore_errors": True},
        {"ping": None, "async": 30, "poll": 0, "register": "job"},
        {"async_status": {"jid": "{{ job.ansible_job_id }}"}},
        {"meta": "reset_connection"},
        {"wait_for_connection": None},
        {"group_by": {"key": "some"}},
    ]
    variables = both_callbacks(tmp_path)
    output = run_playbook(tmp_path, [play(*tasks, connection="ssh")], "-i", inventory, env=variables).stdout
    results = profile_in(tmp_path)["results"]
    assert not any(result["unmeasured"] for result in results), warnings_in(output)
    assert results[0]["steps"]["upload_seconds"] > 0 == results[1]["steps"]["upload_seconds"]


@pytest.mark.parametrize(
    ("change", "hook"), [pytest.param(*case, marks=() if case in QUICK else pytest.mark.slow) for case in CHANGES]
)
def test_a_hook_that_does_not_fit_gives_nulls_and_one_warning(tmp_path, inventory, change, hook):
    change(Core(tmp_path), hook)
    run_and_check(tmp_path, inventory, FIGURES_OF_HOOK[hook], with_async="async" in hook)
