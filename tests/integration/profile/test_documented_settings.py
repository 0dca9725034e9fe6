import re

import pytest
from ansible_collections.hpc.insight.plugins.callback import cgroup_perf_recap, profile_tasks

from tests.support.playbook import run_tasks


@pytest.mark.parametrize(
    ("plugin", "file"), [(cgroup_perf_recap, "perf/*/cpu.csv"), (profile_tasks, "profiles/profile.html")]
)
def test_the_example_works_as_ansible_cfg(tmp_path, plugin, file):
    (tmp_path / "ansible.cfg").write_text(re.sub(r"(?m)^# ?(ansible.cfg)?", "", plugin.EXAMPLES))
    log = run_tasks(tmp_path, [{"ping": None}], env={"ANSIBLE_CONFIG": str(tmp_path / "ansible.cfg")}).stdout
    assert "Meter: " in log and len(list(tmp_path.glob(file))) == 1
