"""Plays of known load, and readers of what the profiler makes of them."""

import json
import re
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.cgroup import (
    ROOT_GROUP,
    CgroupUnavailable,
    make_tree,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.measure.hierarchies import find_hierarchies
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import Controller, Profile, Result, Task

from tests.support.shared import DATA

MIB = 1 << 20
PERF_RECAP = "hpc.insight.cgroup_perf_recap"
PROFILE_TASKS = "hpc.insight.profile_tasks"
LOAD = shlex.join([sys.executable, "-IS", str(DATA / "profile" / "load.py")])


def need_cgroup(*counters):
    """Skip unless the profiler can make cgroups that have these counters. Returns the cgroup version."""
    with ExitStack() as undo:
        try:
            tree = make_tree(None, undo)
        except CgroupUnavailable as error:
            pytest.skip(f"needs a cgroup. {error}")
        for counter in counters:
            if tree.read(ROOT_GROUP, counter) is None:
                pytest.skip(f"needs cgroups that count {counter}")
        return tree.version


def cgroups_of(pid):
    """Those that the profiler in that process made and has not removed."""
    folders = {Path(hierarchy.own_folder) for hierarchy in find_hierarchies().values()}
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
        "PROFILE_TASKS_DETAILS": "1",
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


# No host is largest in everything, so a figure on the wrong host or task shows.
KNOWN_LOADS = {
    "burn": {"a": 0.3, "b": 2.3, "c": 1.3},
    "spike": {"a": 400, "b": 100, "c": 250},
    "fork": {"a": 12, "b": 2, "c": 30},
}


def known_loads(load, sizes=KNOWN_LOADS, modules=True):
    """A play for the hosts a, b and c."""
    tasks = [raw(name, f"{load} {name} {{{{ sizes.{name}[inventory_hostname] }}}}") for name in KNOWN_LOADS]
    first = [{"name": "first use", "ping": None}] if modules else []
    return play(*first, *tasks, strategy="free", vars={"sizes": sizes})


def check_known_loads(profile, meter, sizes=KNOWN_LOADS):
    assert (profile["meter"], profile["complete"]) == (meter, True)
    results = by_task_and_host(profile)
    assert results["burn", "c"]["start"] < results["burn", "b"]["end"]
    assert results["burn", "b"]["start"] < results["burn", "c"]["end"]

    def difference(task, figure, one, other):
        known = sizes[task]
        return results[task, one][figure] - results[task, other][figure], known[one] - known[other]

    for pair in ("ab", "ac", "bc"):
        measured, known = difference("burn", "cpu_seconds", *pair)
        assert measured == pytest.approx(known, rel=0.1), pair
        measured, known = difference("spike", "peak_memory_bytes", *pair)
        assert measured / MIB == pytest.approx(known, abs=25), pair
        if meter != "process":
            measured, known = difference("fork", "peak_pids", *pair)
            assert measured == known, pair
    assert (results["fork", "a"]["peak_pids"] is None) == (meter == "process")


def made_profile(*spans, forks=5, meter="cgroup-v2", complete=True, **controller):
    """From (task, host, start, end) or that and a dict of figures. Each task is a stage, as under `linear`."""
    tasks, results = {}, []
    for name, host, start, end, *figures in spans:
        task = tasks.setdefault(name, Task(name, name, play="play", number=len(tasks)))
        defaults = {"status": "ok", "stage": task.number, "cpu_seconds": 0.1, "peak_memory_bytes": 50 * MIB}
        results.append(Result(task, host, start=start, end=end, **defaults | dict(*figures)))
    end = max((result.end for result in results), default=0.0)
    return Profile(meter, 0.0, end, complete, Controller(forks, **controller), results)
