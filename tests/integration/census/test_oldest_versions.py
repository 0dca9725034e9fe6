"""The modules on Python 3.6 under ansible-core 2.16. .ci/extra/1-versions.sh runs this."""

import gzip
import json
import os
import shutil

import pytest
from ansible_collections.hpc.insight.plugins.module_utils._scheduler.stats.run import compare_saved

from tests.support.playbook import run_playbook
from tests.support.shared import DATA, public_data
from tests.support.sysroots import add_h100_devices, facts_of, unpack, write

pytestmark = pytest.mark.slow


def test_the_modules_give_what_they_give_on_this_python(tmp_path):
    python = os.environ.get("HPC_INSIGHT_NODE_PYTHON") or pytest.skip("see .ci/extra/1-versions.sh")
    root = unpack("hwloc/20em64t-hybrid-1p6c2t+2ca4co1t.tar.bz2", tmp_path / "dump")
    add_h100_devices(root)
    write(root, {"dev/kmsg": public_data("nodes/gpud/dmesg-with-xid-119.log").read_text()})
    samples = [str(DATA / f"daemons/htcondor/schedd.{number}.long") for number in (1, 2)]
    shutil.copytree(DATA / "scheduler/gridengine", tmp_path / "logs")
    calls = {
        "version": {"setup": {"gather_subset": ["!all", "!min", "python"]}},
        "dump": {"hpc.insight.node_facts": {"sysroot": str(root)}},
        "live": {"hpc.insight.node_facts": {"raw": True}},
        "daemon": {"hpc.insight.daemon_info": {"samples": samples}},
        "export": {"hpc.insight.job_export": {"scheduler": "gridengine", "log_dir": "logs", "dest": "export"}},
    }
    tasks = [call | {"register": name} for name, call in calls.items()]
    results = "{{ [ansible_version.full, " + ", ".join(calls) + "] | to_json }}"
    tasks.append({"copy": {"content": results, "dest": "results.json"}})
    play = {"hosts": "localhost", "gather_facts": False, "environment": {"LC_ALL": "C"}, "tasks": tasks}
    run_playbook(tmp_path, [play], "-e", json.dumps({"ansible_python_interpreter": python}))

    core, version, dump, live, daemon, export = json.loads((tmp_path / "results.json").read_text())
    assert core.startswith("2.16.") and version["ansible_facts"]["ansible_python"]["version_info"][:2] == [3, 6]
    assert dump["ansible_facts"]["hpc_node"] == facts_of(root)
    live, here = live["ansible_facts"]["hpc_node"], facts_of("/")
    assert live["cpu"]["models"] == here["cpu"]["models"] and live["raw"]["uname_a"].startswith("Linux")
    assert {name for name in live["unreadable"] if not name.startswith("raw.")} == here["unreadable"].keys()
    assert daemon["probes"] == compare_saved(samples)["probes"]
    with gzip.open(export["files"][0], "rt") as exported:
        assert len(exported.readlines()) == 16
