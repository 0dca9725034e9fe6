import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.advice import advise
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.intervals import (
    covered_seconds,
    overlaps,
    shared_seconds,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.summaries import by_host, by_task
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.waits import find_waits
from hypothesis import given
from hypothesis import strategies as st

from tests.support.profiling import MIB, made_profile

intervals = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted).map(tuple), max_size=8)


def depth(stretches, second):
    return sum(start <= second < end for start, end in stretches)


@given(intervals, intervals, st.integers(1, 3))
def test_interval_arithmetic_agrees_with_counting_each_second(first, second, count):
    assert covered_seconds(first) == sum(depth(first, s) > 0 for s in range(30))
    assert covered_seconds(overlaps(first, count)) == sum(depth(first, s) >= count for s in range(30))
    assert shared_seconds(first, second) == sum(depth(first, s) > 0 and depth(second, s) > 0 for s in range(30))


def linear(seconds_by_task, forks, figures=None, **controller):
    """What Ansible would do with hosts that take these times."""
    spans, now = [], 0
    for task, seconds in enumerate(seconds_by_task):
        free = [now] * forks
        for host, length in enumerate(seconds):
            start = free.pop(free.index(min(free)))
            free.append(start + length)
            spans.append((f"task {task}", f"host{host}", start, start + length, figures or {}))
        now = max(free)
    return made_profile(*spans, forks=forks, **controller)


def advised(profile):
    return advise(profile, by_task(profile.results), find_waits(profile))


@given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=6), min_size=1, max_size=3), st.integers(1, 6))
def test_waits_never_add_up_to_more_than_the_run(seconds, forks):
    profile = linear(seconds, forks)
    found = find_waits(profile)
    assert min(found.for_fork, found.for_stragglers) >= 0
    assert found.for_fork + found.for_stragglers + found.no_worker <= profile.end
    assert (found.for_fork > 0) == any(len(hosts) > forks for hosts in seconds)


@pytest.mark.parametrize(
    ("seconds", "forks", "for_fork", "for_stragglers"),
    [([1, 1, 1, 1], 4, 0, 0), ([1, 1, 1, 1], 2, 1, 0), ([1, 1, 6], 3, 0, 5), ([1, 1, 6], 2, 1, 5), ([2, 5], 2, 0, 3)],
)
def test_waits_of_known_schedules(seconds, forks, for_fork, for_stragglers):
    found = find_waits(linear([seconds], forks))
    assert (found.for_fork, found.for_stragglers) == (for_fork, for_stragglers)


def test_a_throttle_is_no_wait_for_a_fork():
    assert find_waits(made_profile(("t", "a", 0, 1), ("t", "b", 1, 2), forks=5)).for_fork == 0


def test_the_only_host_that_does_not_skip_is_no_straggler():
    skipped = {"status": "skipped"}
    profile = made_profile(("t", "a", 0, 0.01, skipped), ("t", "b", 0, 0.01, skipped), ("t", "c", 0, 9))
    assert find_waits(profile).for_stragglers == 0
    assert by_task(profile.results)[0].median_host_seconds == 9


def test_packaging_counts_for_the_task_and_against_no_host():
    first = {"packaging_seconds": 2.0, "packaging_cpu_seconds": 2.0}
    profile = made_profile(("t", "a", 0, 3, first), ("t", "b", 0, 1.5))
    [task] = by_task(profile.results)
    assert (task.usage.seconds, task.usage.cpu_seconds, task.slowest_host) == (3, 2.2, "b")
    assert [(row.host, row.usage.seconds, row.usage.cpu_seconds) for row in by_host(profile.results)] == [
        ("b", 1.5, 0.1),
        ("a", 1, 0.1),
    ]


@pytest.mark.parametrize(
    ("cpu_seconds", "free_mib", "sentence"),
    [
        (1.25, 100_000, "Raise forks from 5 to 32. The controller's 4 cores would carry about 32."),
        (0.125, 100_000, "Raise forks from 5 to 100. The controller's 4 cores would carry about 320."),
        (0.125, 1000, "Raise forks from 5 to 16. The controller's 1,000.0 MiB of free memory at 50.0 MiB a worker"),
        (8, 100_000, "More than 5 forks would gain little: the limit is the controller's 4 cores."),
    ],
)
def test_advice_on_forks_rests_on_cpu_and_memory(cpu_seconds, free_mib, sentence):
    profile = linear([[10] * 100], 5, {"cpu_seconds": cpu_seconds}, cores=4, available_memory_bytes=free_mib * MIB)
    [given_advice] = advised(profile)
    assert given_advice.startswith(sentence)


def test_advice_tells_one_slow_host_from_changing_ones():
    assert advised(linear([[1, 1, 5]] * 3, 3)) == ["Look at host2: the other hosts waited 12 s for it."]
    assert "strategy: free could save up to 12 s" in advised(linear([[5, 1, 1], [1, 5, 1], [1, 1, 5]], 3))[0]
    assert advised(linear([[5, 5, 5]] * 3, 3)) == []
