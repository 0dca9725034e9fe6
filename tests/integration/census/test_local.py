"""The role, the actions and the filters over local connections."""

import json
import re
import shutil

import yaml

from tests.support.playbook import example_tasks, run_playbook
from tests.support.shared import DATA, ROOT
from tests.support.sysroots import synthetic_node

SAMPLE = DATA / "census/format-1"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_batches_give_one_report_of_what_changed_and_check_mode_writes_nothing(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "out")
    before = files_in(tmp_path / "out")
    variables = {"node_census_sysroot": str(synthetic_node(tmp_path / "node")), "node_census_dest": "out"}
    play = {"hosts": "all", "connection": "local", "gather_facts": False, "serial": 2, "vars": variables}
    play["roles"] = ["hpc.insight.node_census"]
    log = run_playbook(tmp_path, [play], "-i", "node02,node03,node04,", "--check").stdout
    assert log.count("Census of") == 1 and "Census of 3 hosts: 3 reachable" in log
    assert "Memory: was 240.0 GiB, now 256.0 GiB  on node03" in log
    assert "Was unreachable, now reachable  on node04" in log
    assert "No longer in the census  on node01" in log
    assert files_in(tmp_path / "out") == before


def test_the_documented_examples_run(tmp_path):
    for folder in ("census/tuesday", "slices/1"):
        shutil.copytree(SAMPLE, tmp_path / folder)
    (tmp_path / "census/tuesday/nodes/node03.json").unlink()  # It has a critical finding.
    (tmp_path / "cluster-info/old1").mkdir(parents=True)
    shutil.copy(synthetic_node(tmp_path / "node") / "proc/cpuinfo", tmp_path / "cluster-info/old1/cpuinfo.txt")
    tasks = [task for module in ("node_facts", "census_save", "census_report") for task in example_tasks(module)]
    for path in sorted(ROOT.glob("plugins/filter/*.yml")):
        tasks.append({"debug": {"msg": yaml.safe_load(yaml.safe_load(path.read_text())["EXAMPLES"])}})
    log = run_playbook(tmp_path, [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]).stdout
    assert re.search(r"Synthetic CPU .* 1 +1 +4 +8 .*\n  old1", log)
    assert '"node03",' in log and '"folded": "login1,node[01-03]"' in log
    changes = json.loads((tmp_path / "census/tuesday/census.json").read_text())["changes"]
    assert [(change["check"], change["hosts"]) for change in changes] == [("removed", ["localhost", "node03"])]
