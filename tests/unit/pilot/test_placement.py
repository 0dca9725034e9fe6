"""Tasks whose cores are not recorded are drawn on the lowest free ones."""

from itertools import chain

from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.analysis.placement import place_tasks
from ansible_collections.hpc.insight.plugins.plugin_utils._pilot.model import Session, Task
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(1, 20), st.integers(1, 10), st.integers(1, 5)), min_size=1, max_size=15))
def test_each_task_takes_the_lowest_free_cores(runs):
    session = Session("synthetic")
    for number, (start, seconds, cores) in enumerate(runs):
        session.tasks[str(number)] = Task(str(number), cores=cores, started=start, stopped=start + seconds)
    [placement] = place_tasks(session)
    busy_until = [0] * 100
    for placed in placement.tasks:
        expected = [core for core, end in enumerate(busy_until) if end <= placed.start][: placed.task.cores]
        assert list(chain(*placed.core_ranges)) == expected
        for core in expected:
            busy_until[core] = placed.end
    assert placement.cores == 100 - busy_until.count(0)
