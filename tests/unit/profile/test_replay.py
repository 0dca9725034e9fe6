"""The replay and the parts of the time, on runs whose answer is known by construction."""

import math

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.findings import findings_of
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.replay import Replay, stage_seconds
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.workload import workload_of
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import Startup, Steps, VariablesTime
from hypothesis import given
from hypothesis import strategies as st

from tests.support.profiling import made_profile
from tests.support.scheduled_runs import scheduled, step

seconds_of_tasks = st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=7), min_size=1, max_size=3)
forks = st.integers(1, 7)
any_spans = st.lists(
    st.tuples(
        st.sampled_from("xyz"),
        st.sampled_from("abc"),
        st.floats(0, 20),
        st.floats(0, 20),
        st.fixed_dictionaries(
            {
                "status": st.sampled_from(["ok", "skipped", "unreachable"]),
                "stage": st.integers(0, 2),
                "batch": st.integers(0, 1),
                "throttle": st.none() | st.integers(1, 2),
                "cpu_seconds": st.none() | st.floats(0, 30),
                "packaging_seconds": st.none() | st.floats(0, 5),
                "variables": st.none() | st.builds(VariablesTime, st.floats(0, 5)),
            }
        ),
    ).map(lambda span: (*span[:3], span[2] + span[3], span[4])),
    max_size=8,
)


def replayed_seconds(profile, forks=None):
    workload = workload_of(profile)
    return sum(stage_seconds(stage, forks or workload.forks, workload.cores) for stage in workload.stages)


def parts_of(profile):
    return {part: round(seconds, 6) for part, seconds in findings_of(profile).parts.items() if seconds > 1e-9}


@given(seconds_of_tasks, forks, st.none() | forks, st.none() | forks, st.floats(0, 3))
def test_with_the_recorded_settings_it_takes_the_recorded_time(tasks, forks, serial, throttle, cpu_seconds):
    steps = [step(*seconds, throttle=throttle, cpu_seconds=cpu_seconds) for seconds in tasks]
    profile = scheduled(*steps, forks=forks, serial=serial, cores=2)
    assert replayed_seconds(profile) == pytest.approx(profile.seconds)


@given(seconds_of_tasks, forks, forks)
def test_with_other_forks_it_takes_as_long_as_a_run_with_those(tasks, recorded_forks, other_forks):
    steps = [step(*seconds) for seconds in tasks]
    replayed = replayed_seconds(scheduled(*steps, forks=recorded_forks), other_forks)
    assert replayed == pytest.approx(scheduled(*steps, forks=other_forks).seconds)


@given(any_spans, forks)
def test_the_parts_of_any_run_add_up_and_no_saving_is_longer_than_it(spans, forks):
    profile = made_profile(*spans, forks=forks, cores=2)
    profile.end += 1
    profile.startup = Startup(3, 1, "hosts.sh")
    findings = findings_of(profile)
    assert min(findings.parts.values()) >= -1e-9
    assert sum(findings.parts.values()) == pytest.approx(profile.end + 3)


def test_workers_that_start_together_share_the_cores():
    # Eight workers compute for 1 s each on two cores, and then wait for 3 s.
    profile = scheduled(step(*[4] * 8, cpu_seconds=1), forks=2, cores=2)
    assert replayed_seconds(profile, forks=8) == pytest.approx(4 + 3)


def test_time_that_was_lost_to_busy_cores_comes_back_with_fewer_workers():
    profile = scheduled(step(*[7] * 8, cpu_seconds=1), forks=8, cores=2)
    assert replayed_seconds(profile, forks=1) == pytest.approx(8 * 4)


def test_the_main_process_launches_one_worker_at_a_time():
    slow_variables = {"variables": VariablesTime(2)}
    profile = made_profile(*(("t", f"host{n}", 2 * n + 2, 2 * n + 3, slow_variables) for n in range(4)), forks=1)
    assert replayed_seconds(profile, forks=4) == pytest.approx(9)
    assert parts_of(profile) == {"variables": 8, "modules": 1}


@pytest.mark.parametrize(("strategy", "forks", "seconds"), [("free", 2, 6), ("free", 1, 11), ("host_pinned", 2, 6)])
def test_hosts_that_go_on_by_themselves(strategy, forks, seconds):
    spans = [("one", "a", 0, 1), ("one", "b", 0, 4), ("two", "a", 1, 5), ("two", "b", 4, 6)]
    profile = made_profile(*((*span, {"stage": 1}) for span in spans), forks=2)
    profile.plays = scheduled(step(1), play={"strategy": strategy}).plays
    assert replayed_seconds(profile, forks) == pytest.approx(seconds)


def test_a_run_without_results_has_nothing_to_replay():
    replay = Replay(workload_of(made_profile(forks=None)))
    assert (replay.forks, replay.saving_with_jobs({})) == (math.inf, 0)


@pytest.mark.parametrize(
    ("profile", "parts"),
    [
        (scheduled(step(1, 1, 1, 1)), {"modules": 1}),
        (scheduled(step(1, 1, 1, 1), forks=2), {"modules": 1, "forks": 1}),
        (scheduled(step(1, 1, 6), forks=2), {"modules": 1, "forks": 1, "stragglers": 5}),
        (scheduled(step(30, *[9] * 9)), {"modules": 9, "stragglers": 21}),
        (scheduled(step(3, 3, 3, 3), serial=1), {"modules": 3, "serial": 9}),
        (scheduled(step(3, 3, 3, 3, throttle=1)), {"modules": 3, "throttle": 9}),
        (scheduled(step(1, 1, 1, status="skipped"), forks=1), {"skips": 3}),
        (scheduled(step(9, 0.1, 0.1, status="skipped", each=[{"status": "ok"}])), {"modules": 9}),
        (scheduled(step(3, 2, each=[{"packaging_seconds": 1}])), {"modules": 2, "packaging": 1}),
        (
            scheduled(step(16, steps=Steps(1, 2, 3, 4, 5))),
            {"modules": 1, "logins": 2, "uploads": 3, "errands": 4, "retries": 5, "workers": 1},
        ),
    ],
)
def test_parts_of_known_schedules(profile, parts):
    assert parts_of(profile) == parts


def test_time_with_no_worker_has_an_owner():
    profile = made_profile(("include", "a", 0, 1), ("first", "a", 4, 5), ("second", "a", 7, 8), ("third", "a", 8, 9))
    profile.results[0].task.action = "ansible.builtin.include_tasks"
    profile.end = 13
    profile.closing_variables = VariablesTime(3)
    profile.startup = Startup(16, 15, "hosts.sh")
    expected = {"startup": 1, "inventory": 15, "includes": 4, "modules": 3, "variables": 3, "main_process": 3}
    assert parts_of(profile) == expected
