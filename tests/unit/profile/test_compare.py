import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.analysis.compare import (
    TaskName,
    compare,
    runs_to_go_by,
)
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import RemoteUsage
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.comparison import answer_lines

from tests.support.profiling import MIB, made_profile

NOISE = {"time": 0.5, "cpu": 0.5, "memory": 25 * MIB}
BASELINE = made_profile(("build", "a", 0, 10), ("tiny", "a", 10, 10.1), ("gone", "a", 10.1, 20))


def listed(changes):
    return [(change.name and change.name.task, change.figure, change.percent) for change in changes]


def test_changes_above_the_noise_are_found_wherever_the_task_has_moved():
    current = made_profile(
        ("tiny", "a", 0, 0.4), ("build", "a", 1, 13, {"peak_memory_bytes": 100 * MIB}), ("new", "a", 13, 15)
    )
    found = compare(BASELINE, current, NOISE)
    assert listed(found.regressions) == [
        ("build", "seconds", 20),
        (None, "peak_memory_bytes", 100),
        ("build", "peak_memory_bytes", 100),
    ]
    assert listed(found.improvements) == [(None, "seconds", -25)]
    assert (found.added, found.removed) == ([TaskName("play", None, "new")], [TaskName("play", None, "gone")])
    assert found.exceeding({"time": 20}) == []
    assert listed(found.exceeding({"time": 19.9})) == [("build", "seconds", 20)]


def test_the_answer_gives_the_run_the_tasks_and_the_gate():
    found = compare(BASELINE, made_profile(("build", "a", 0, 25, {"cpu_seconds": 9})), NOISE)
    _, sentence, gate = answer_lines(found, {"time": 100})
    assert sentence.endswith("the run took 25.00s, against 20.00s in the baseline (+25%). 1 task got slower or bigger.")
    assert gate == "Past the threshold: build (time from 10.00s to 25.00s, +150%)"
    cut_short = compare(BASELINE, made_profile(("build", "a", 0, 1), complete=False), NOISE)
    assert (
        list(answer_lines(cut_short, {}))[-1] == "The runs cannot be compared, because the current run was cut short."
    )


def test_a_task_that_takes_over_the_packaging_of_its_module_has_not_changed():
    packages = {"packaging_seconds": 2.0, "packaging_cpu_seconds": 2.0}
    before = made_profile(("removed", "a", 0, 3, packages), ("kept", "a", 3, 4), ("kept", "b", 3, 4))
    after = made_profile(("kept", "a", 0, 3, packages), ("kept", "b", 0, 3, {"packaging_seconds": 2.0}))
    found = compare(before, after, NOISE)
    assert (found.regressions, listed(found.improvements)) == ([], [(None, "seconds", -50)])


def test_a_profile_does_not_differ_from_itself():
    found = compare(BASELINE, BASELINE, dict.fromkeys(NOISE, 0))
    assert not (found.regressions or found.improvements or found.notes or found.why_not_comparable)


def test_remote_figures_and_growth_from_zero_meet_the_gate():
    before, after = (made_profile(("t", "a", 0, 1, {"remote": RemoteUsage(cpu, MIB)})) for cpu in (0, 3))
    assert ("t", "remote_cpu_seconds", None) in listed(compare(before, after, NOISE).exceeding({"cpu": 1000}))


@pytest.mark.parametrize(
    ("current", "quantities"),
    [
        (made_profile(("build", "a", 0, 10, {"peak_memory_bytes": 900 * MIB}), meter="process"), {"memory"}),
        (made_profile(("build", "a", 0, 10), meter="cgroup-v1"), set()),
        (made_profile(("build", "a", 0, 10, {"cpu_seconds": None})), {"cpu"}),
        (made_profile(("build", "a", 0, 10), complete=False), set(NOISE)),
        (made_profile(("other", "a", 0, 10)), set(NOISE)),
    ],
)
def test_what_cannot_be_judged(current, quantities):
    found = compare(BASELINE, current, NOISE)
    assert (set(found.why_not_comparable), found.regressions) == (quantities, [])


def test_other_circumstances_are_noted():
    current = made_profile(("build", "a", 0, 10), ("build", "b", 0, 1, {"status": "failed"}))
    assert compare(BASELINE, current, NOISE).notes == [
        "The baseline had 1 host, and the current run 2 hosts.",
        "The baseline had 0 failed results, and the current run 1 failed result.",
    ]


def test_roles_that_a_template_names_are_paired_in_order_and_others_are_not():
    def with_roles(*roles):
        profile = made_profile(*((role, "a", 0, seconds) for role, seconds in roles))
        for result in profile.results:
            result.task.roles, result.task.name = (result.task.name,), "install"
        return profile

    baseline = with_roles(("cache", 1), ("app-web", 2), ("app-db", 30))
    current = with_roles(("app-{{ x }} (role 1)", 9), ("app-{{ x }} (role 2)", 30), ("queue", 1))
    found = compare(baseline, current, NOISE)
    assert [(change.name.role, change.baseline) for change in found.regressions] == [("app-{{ x }} (role 1)", 2)]
    assert ([name.role for name in found.added], [name.role for name in found.removed]) == (["queue"], ["cache"])


def run_of(seconds, start=0, **figures):
    profile = made_profile(("build", "a", start, start + seconds, figures))
    profile.start = start
    return profile


def test_a_run_in_which_a_host_failed_is_not_faster():
    failed, rescued = run_of(1, status="failed"), run_of(1, status="failed", rescued=True)
    assert compare(run_of(9), failed, NOISE).why_not_comparable["time"] == "the current run failed on a"
    assert compare(failed, run_of(9), NOISE).why_not_comparable["time"] == "the baseline run failed on a"
    assert (
        compare(failed, failed, NOISE).why_not_comparable == compare(run_of(9), rescued, NOISE).why_not_comparable == {}
    )


@pytest.mark.parametrize(
    ("times", "is_past"), [((10, 10.1, 9.9), True), ((10, 12, 8), False), ((10, 10.1, 9.9, 10, 40), True)]
)
def test_the_spread_of_several_runs_does_not_count(times, is_past):
    newest, *earlier = map(run_of, times)
    exceeded = listed(compare(newest, run_of(13), NOISE, earlier).exceeding({"time": 20}))
    assert exceeded == [(None, "seconds", 30), ("build", "seconds", 30)] * is_past


def test_only_sound_runs_like_the_newest_are_a_baseline():
    current, failed, good, older = run_of(1, 50), run_of(1, 40, status="failed"), run_of(1, 30), run_of(1, 10)
    other_hosts = made_profile(("build", "a", 20, 21), ("build", "b", 20, 21))
    assert runs_to_go_by([current, failed, good, other_hosts, older], current) == [good, older]


def test_a_run_with_tags_or_in_check_mode_is_neither_baseline_nor_judged_by_whole_ones():
    current, partial, whole = run_of(9, 30), run_of(1, 20), run_of(9, 10)
    current.scope, partial.scope, whole.scope = "whole", "check", "whole"
    assert runs_to_go_by([partial, whole], current) == [whole]
    assert "--check" in compare(whole, partial, NOISE).why_not_comparable["time"]
