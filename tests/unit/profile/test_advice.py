"""Each change, on runs whose answer is known by construction, and the cases in which it must not be advised."""

import random

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.model import LoopItem, Startup, Steps, VariablesTime
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.findings import findings_record
from ansible_collections.hpc.insight.plugins.plugin_utils._profile.views.tasks_recap import Layout, recap_sections

from tests.support.profiling import MIB, made_profile
from tests.support.scheduled_runs import scheduled, step

TAKING_TURNS = [step(5, 1, 1), step(1, 5, 1), step(1, 1, 5)]


def advised(profile):
    return [
        (advice["change"], advice["value"], advice["saving_seconds"]) for advice in findings_record(profile)["advice"]
    ]


def first(profile):
    return findings_record(profile)["advice"][0]


def test_a_well_tuned_run_gets_no_advice():
    assert advised(scheduled(step(5, 5.2, 5.1), step(3.3, 3, 3.1), step(2, 2, 2.3))) == []


def test_the_recap_ranks_the_advice_and_words_its_saving():
    profile = scheduled(step(*[10] * 4, steps=Steps(pipelining_seconds=2)), forks=1, other_load_cores=1.25)
    lines = recap_sections(profile, Layout(20, "none", 79, False), "Meter")["PLAYBOOK RECAP"]
    assert lines[1:4] == [
        "Waiting for a free fork: 30.00s (75%)",
        "Starting workers and filling in templates: 10.00s (25%)",
        "Total: 40.00s (100%)",
    ]
    assert "do not add up" in lines[5] and "kept 1.2 of the controller's cores busy" in lines[6]
    assert lines[-2].startswith("Advice: Save about 30 s (75%). Raise forks from 1 to 4:")
    assert lines[-1].startswith("Advice: Save about 8 s (20%). Turn on pipelining") and "Risk: Tasks" in lines[-1]
    assert list(recap_sections(profile, Layout(20, "none", 79, False), "")) == ["TASKS RECAP", "PLAYBOOK RECAP"]


@pytest.mark.parametrize(
    ("cpu_seconds", "controller", "advice"),
    [
        (0, {}, [("forks", 40, 70)]),
        (0, {"available_memory_bytes": 1250 * MIB}, [("forks", 20, 60)]),
        (0, {"available_memory_bytes": 300 * MIB}, []),
        (10, {}, []),
        (1, {}, [("forks", 40, 63)]),
        (10, {"cores": 10}, [("forks", 10, 40)]),
        (10, {"cores": 10, "free_cores": 5, "other_load_cores": 5}, []),
    ],
)
def test_forks_rest_on_the_free_cores_and_memory(cpu_seconds, controller, advice):
    assert advised(scheduled(step(*[10] * 40, cpu_seconds=cpu_seconds), **{"cores": 5} | controller)) == advice


@pytest.mark.parametrize(("over_loopback", "changes"), [(False, ["forks"]), (True, [])])
def test_hosts_on_the_controllers_own_machine_compete_for_its_cores(over_loopback, changes):
    task = step(*[10] * 8, cpu_seconds=2, packaging_seconds=0.01, steps=Steps(over_loopback=over_loopback))
    profile = scheduled(task, forks=2, cores=2, free_cores=0.8, other_load_cores=1.6)
    assert [change for change, _, _ in advised(profile)] == changes


def test_one_slow_host_is_not_put_down_to_forks():
    profile = scheduled(step(30, *[9] * 9))
    assert advised(profile) == [("hosts", None, 12)]
    assert (first(profile)["hosts"], first(profile)["path"]) == (["host0"], "site.yml:10")
    assert "host0 took 30 s and the median host 9 s" in first(profile)["text"]


def test_hosts_that_are_always_slow_gain_nothing_from_free():
    profile = scheduled(*[step(0, 0, 0, 5.6, 5), step(0, 0, 0, 5, 5.6)] * 2)
    assert advised(profile) == [("hosts", None, 22.4)]
    assert sorted(first(profile)["hosts"]) == ["host3", "host4"]


def test_hosts_that_are_slow_by_chance_are_not_named():
    chance = random.Random(1)
    steps = [step(*(chance.lognormvariate(1, 0.5) for _ in range(20))) for _ in range(30)]
    assert [change for change, _, _ in advised(scheduled(*steps, forks=20))] == ["free"]


def test_a_host_with_more_to_do_is_not_slow_but_one_that_times_out_is():
    assert advised(scheduled(step(30, 1, 1, each=[{"status": "changed"}]))) == []
    assert advised(scheduled(step(30, 1, 1, keywords={"delegates": True}))) == []
    assert advised(scheduled(step(30, 1, 1, each=[{"status": "unreachable"}]))) == [("hosts", None, 29)]


def test_hosts_that_take_turns_gain_from_free():
    assert advised(scheduled(*TAKING_TURNS)) == [("free", "free", 8)]
    assert first(scheduled(*TAKING_TURNS))["path"] == "site.yml:1"
    assert advised(scheduled(*TAKING_TURNS, play={"strategy": "mitogen_linear"})) == [("free", "mitogen_free", 8)]


@pytest.mark.parametrize(
    ("keywords", "play"),
    [
        ({"run_once": True}, {}),
        ({"any_errors_fatal": True}, {}),
        ({}, {"stops_all_hosts": True}),
        ({}, {"strategy": "debug"}),
    ],
)
def test_free_is_not_advised_where_it_would_break_the_play(keywords, play):
    assert advised(scheduled(*TAKING_TURNS, step(1, keywords=keywords), play=play)) == []


def test_serial_is_raised_as_far_as_the_forks_make_it_pay():
    assert advised(scheduled(step(3, 3, 3, 3), step(1, 1, 1, 1), serial=1)) == [("serial", 4, 12)]
    assert advised(scheduled(step(*[3] * 8), serial=1, forks=2)) == [("serial", 2, 12)]
    assert advised(scheduled(step(*[3] * 8), serial=2, forks=2)) == []


def test_serial_keeps_its_trial_batch_and_a_task_that_runs_once_for_each_batch():
    profile = scheduled(step(*[3] * 5), serial=1)
    profile.plays[0].serial_steps = 2
    assert advised(profile) == [("serial", 4, 9)]
    once = step(3, 3, 3, 3, keywords={"run_once": True})
    assert advised(scheduled(once, serial=1, forks=1)) == [("serial", 4, 9)]


def test_a_throttle_is_raised_where_it_is_written_and_more_forks_are_not_advised():
    throttled = step(*[3] * 8, throttle=1, keywords={"throttle_path": "site.yml:4"})
    profile = scheduled(throttled, throttled, forks=4)
    assert (advised(profile), first(profile)["path"]) == ([("throttle", 4, 36)], "site.yml:4")


def test_pipelining_names_the_setting_that_keeps_it_off():
    profile = scheduled(step(5, 5, steps=Steps(pipelining_seconds=2, pipelining_setting="ansible_pipelining")))
    assert advised(profile) == [("pipelining", True, 2)]
    assert "set ansible_pipelining to true" in first(profile)["text"]
    assert "ansible.cfg" not in first(profile)["text"]


def test_control_persist_spares_all_logins_but_the_first():
    task = step(6, steps=Steps(login_seconds=5, ssh_runs=5, logins=5, persist_seconds=0))
    value = "-o ControlMaster=auto -o ControlPersist=1m"
    assert advised(scheduled(task, task, task)) == [("control_persist", value, pytest.approx(0.9 * 14))]


@pytest.mark.parametrize(("persist_seconds", "minutes"), [(60, 3), (90, None), (None, None)])
def test_control_persist_is_raised_only_if_it_ran_out(persist_seconds, minutes):
    login = {"steps": Steps(login_seconds=10, ssh_runs=1, logins=1, persist_seconds=persist_seconds)}
    profile = made_profile(("one", "a", 0, 11, login), ("pause", "a", 11, 81), ("two", "a", 81, 92, login))
    expected = [("control_persist", f"-o ControlMaster=auto -o ControlPersist={minutes}m", 9)] if minutes else []
    assert advised(profile) == expected


def test_facts_are_gathered_once_unless_a_play_needs_others():
    least, everything = (step(4, 4, keywords={"gathers": subset}) for subset in ("min", "all"))
    profile = scheduled(least, least, least)
    assert advised(profile) == [("facts", "smart", 8)]
    profile.gathering = "smart"
    assert advised(profile) == []
    profile.gathering = "explicit"
    assert advised(profile) == [("facts", False, 4)] * 2
    profile = scheduled(least, everything, least)
    assert (advised(profile), first(profile)["path"]) == ([("facts", False, 4)], "site.yml:12")


@pytest.mark.parametrize(
    ("action", "statuses", "command_seconds", "saving"),
    [
        ("command", "changed changed changed changed", 0.5, 4.5),
        ("ansible.builtin.dnf", "ok ok ok ok", None, 6),
        ("dnf", "changed changed changed changed", None, 1.5),
        ("file", "ok ok ok ok", None, 6),
        ("user", "ok ok changed changed", None, 2),
        ("template", "changed changed changed changed", None, None),
        ("uri", "ok ok ok ok", None, None),
        ("raw", "changed changed changed changed", None, None),
    ],
)
def test_a_loop_made_one_call_keeps_the_work_of_its_items(action, statuses, command_seconds, saving):
    items = [LoopItem(None, status, 2 * n, 2 * n + 2, command_seconds) for n, status in enumerate(statuses.split())]
    profile = scheduled(step(8, action=action, items=items, steps=Steps(module_seconds=6)))
    assert advised(profile) == ([("loop", None, saving)] if saving else [])


@pytest.mark.parametrize(("status", "retries", "saving"), [("ok", 1, 9), ("ok", 3, 4.5), ("failed", 3, None)])
def test_only_the_last_delay_of_a_task_that_succeeds_can_be_shortened(status, retries, saving):
    steps = Steps(retry_seconds=10 * retries, retry_delay_seconds=10, retried_items=1)
    profile = scheduled(step(10 * retries + 1, status=status, retries=retries, steps=steps))
    assert advised(profile) == ([("retries", 1, saving)] if saving else [])


def test_only_skips_for_one_condition_can_share_an_include():
    skips = [step(1, 1, status="skipped", skip_condition=condition) for condition in (0, 1, 1, 1, 1, 2, None, None)]
    profile = scheduled(*skips)
    assert (advised(profile), first(profile)["path"]) == ([("skips", None, 3)], "site.yml:11")


def test_the_main_process_waits_for_an_inventory_and_a_vars_plugin():
    spans = [
        ("one", "a", 2, 3, {"variables": VariablesTime(2, 0)}),
        ("two", "a", 5, 6, {"variables": VariablesTime(2, 2)}),
    ]
    profile = made_profile(*spans)
    profile.end = 7
    profile.closing_variables = VariablesTime(1, 1)
    profile.repeated_seconds_by_vars_plugin = {"cmdb.py": 3}
    profile.startup = Startup(16, 15, "hosts.sh")
    assert advised(profile) == [("inventory", None, 15), ("variables", None, 3)]
    assert [advice["path"] for advice in findings_record(profile)["advice"]] == ["hosts.sh", "cmdb.py"]
