"""The layout of profile.json."""

import json

from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.analysis.summary import task_record
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.model import Task
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.views.report import write_profile
from hypothesis import example, given
from hypothesis import strategies as st

VALUES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
TASKS = st.builds(Task, st.text(), st.dictionaries(st.text(), VALUES), started=st.floats(1e9, 2e9))


@given(tasks=st.lists(TASKS, max_size=3))
@example(tasks=[Task("half of a pair: \ud800"), Task("huge", {"number": 10**40})])
def test_each_task_comes_back_from_its_line(tmp_path_factory, tasks):
    path = tmp_path_factory.getbasetemp() / "profile.json"
    write_profile({"complete": True}, tasks, path)
    text = path.read_text(encoding="ascii")
    assert json.loads(text) == {"complete": True, "tasks": list(map(task_record, tasks))}
    assert text.count("\n") == len(tasks) + 4
