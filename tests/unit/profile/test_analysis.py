from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis import summaries
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.summaries import covered_seconds
from hypothesis import given
from hypothesis import strategies as st

from tests.support.profiling import made_profile


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted).map(tuple), max_size=8))
def test_covered_time_agrees_with_counting_each_second(intervals):
    assert covered_seconds(intervals) == sum(any(start <= s < end for start, end in intervals) for s in range(30))


def test_hosts_that_skip_are_left_out_of_the_median():
    skipped = {"status": "skipped"}
    profile = made_profile(("t", "a", 0, 0.01, skipped), ("t", "b", 0, 0.01, skipped), ("t", "c", 0, 9))
    assert summaries.by_task(profile.results)[0].median_host_seconds == 9


def test_packaging_counts_for_the_task_and_against_no_host():
    first = {"packaging_seconds": 2.0, "packaging_cpu_seconds": 2.0}
    profile = made_profile(("t", "a", 0, 3, first), ("t", "b", 0, 1.5))
    [task] = summaries.by_task(profile.results)
    assert (task.usage.seconds, task.usage.cpu_seconds, task.slowest_host) == (3, 2.2, "b")
    assert [(row.host, row.usage.seconds, row.usage.cpu_seconds) for row in summaries.by_host(profile.results)] == [
        ("b", 1.5, 0.1),
        ("a", 1, 0.1),
    ]


def test_a_line_that_is_included_many_times_is_one_total():
    results = made_profile(*((f"step {n}", "a", n, n + 1) for n in range(25)), ("one-off", "a", 25, 27)).results
    for result in results:
        result.task.path, result.task.action = "step.yml:1", "pause"
    last = results[-1].task
    last.path, last.action, last.play_number = "site.yml:7", "ansible.builtin.pause", 1
    assert summaries.by_line(results) == [summaries.Total("step.yml:1", 25, 25), summaries.Total("site.yml:7", 2, 1)]
    assert summaries.by_module(results) == [summaries.Total("pause", 27, 26)]
    assert summaries.by_play(results) == [summaries.Total("play", 25, 25), summaries.Total("play", 2, 1)]
