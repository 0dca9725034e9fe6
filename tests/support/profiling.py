"""Plays of known load, and readers of what the profiler makes of them."""

import json
import re
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile import cgroup_setup

from tests.support.shared import DATA

MIB = 1 << 20
PERF_RECAP = "hpc.insight.cgroup_perf_recap"
PROFILE_TASKS = "hpc.insight.profile_tasks"
LOAD = shlex.join([sys.executable, "-IS", str(DATA / "profile" / "load.py")])


def need_cgroup():
    with ExitStack() as undo:
        try:
            return cgroup_setup.claim(None, undo).version
        except cgroup_setup.NoCgroup as cure:
            pytest.skip(f"needs a cgroup. {cure}")


def cgroups_of(pid):
    """Those that the profiler in that process made and has not removed."""
    folders = {Path(hierarchy.own) for hierarchy in cgroup_setup.hierarchies().values()}
    return [path for folder in folders for path in folder.rglob(f"hpc-insight-{pid}-*")]


def play(*tasks, hosts="all", **keywords):
    return {"hosts": hosts, "connection": "local", "gather_facts": False, "tasks": list(tasks), **keywords}


def raw(name, command, **keywords):
    """Far quicker than a module."""
    return {"name": name, "raw": command, **keywords}


def both_callbacks(folder, **variables):
    return {
        "ANSIBLE_CALLBACKS_ENABLED": f"{PERF_RECAP},{PROFILE_TASKS}",
        "PROFILE_TASKS_OUTPUT_DIR": str(folder / "out"),
        **variables,
    }


def profile_in(folder):
    return json.loads((folder / "out" / "profile.json").read_text())


def by_task_and_host(profile):
    results = {(result["task"], result["host"]): result for result in profile["results"]}
    assert len(results) == len(profile["results"])
    return results


def recap_rows(output, feature):
    """From cgroup_perf_recap's section of that name: [(task, value)]."""
    section = re.search(rf"^{feature}:\n(.*?)\n\n", output, re.M | re.S)[1]
    unit = {"memory": "MB", "cpu": "%", "pids": ""}[feature]
    rows = [re.fullmatch(rf"(.*) \([0-9a-f-]{{36}}\): (\d+\.\d\d){unit}", line) for line in section.splitlines()]
    return [(row[1], float(row[2])) for row in rows]


def warnings_in(output):
    """Older cores wrap a warning over several lines."""
    return [" ".join(text.split()) for text in re.findall(r"\[WARNING\]: (.*(?:\n(?![\[\n]).*){0,4})", output)]
