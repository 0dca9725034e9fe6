"""Nodes that kill jobs, on seeded synthetic histories."""

import random

import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._totals.node_lists import node_lists_of
from ansible_collections.hpc.insight.plugins.plugin_utils._usage.cluster.suspects import find_suspects

from tests.support.jobs import selected_runs
from tests.support.usage import MARCH


def history(seed, nodes=60, runs=4000, kill_rates=None, widths=(1, 1, 1, 2, 4, 8)):
    """Users differ in how often they fail, and wider jobs fail more. A job's nodes are neighbours."""
    chance = random.Random(seed)
    user_rates = [chance.choice([0.01, 0.05, 0.1, 0.3]) for _ in range(20)]
    made = []
    for _ in range(runs):
        user, width = chance.randrange(20), chance.choice(widths)
        first = chance.randrange(nodes - width + 1)
        rates = [
            user_rates[user],
            0.01 * width,
            *((kill_rates or {}).get(node, 0) for node in range(first, first + width)),
        ]
        has_failed = any(chance.random() < rate for rate in rates)
        made.append(run(f"u{user}", f"n[{first}-{first + width - 1}]", has_failed, chance.randrange(30 * 86400)))
    return made


def run(user, node_list, has_failed, start, **more):
    state = "FAILED" if has_failed else "COMPLETED"
    times = {"started": MARCH + start, "run_seconds": 100}
    return {"user": user, "node_list": node_list, "state": state, "cores": 2, **times, **more}


def suspects(runs):
    with selected_runs(runs) as selected:
        return find_suspects(selected, node_lists_of(selected.db, "runs")).nodes


def names(runs):
    return [suspect.node.host for suspect in suspects(runs)]


@pytest.mark.parametrize("seed", range(3))
def test_a_node_that_fails_half_its_jobs_is_first_and_its_neighbours_are_cleared(seed):
    assert names(history(seed, kill_rates={17: 0.5})) == ["n17"]


def test_the_worst_of_several_is_first():
    assert names(history(0, kill_rates={17: 0.35, 18: 0.9, 40: 0.6})) == ["n18", "n40", "n17"]


@pytest.mark.parametrize(("seed", "nodes"), [(0, 10), (1, 60), (2, 1000)])
def test_a_healthy_cluster_lists_none(seed, nodes):
    assert names(history(seed, nodes, runs=8000)) == []


def test_one_unlucky_user_does_not_make_a_suspect():
    only_there = [run("new", "n5", True, hour * 3600) for hour in range(200)]
    fine_elsewhere = [run("odd", f"n{hour % 8 + 5}", hour % 8 == 0, hour * 3600) for hour in range(700)]
    assert names(history(0) + only_there + fine_elsewhere) == []


def test_broken_arrays_that_land_on_one_node_do_not_make_a_suspect():
    assert names(history(0) + [run(f"u{task % 3}", "n5", True, task) for task in range(900)]) == []


def test_a_queue_in_which_everybody_fails_more_does_not_make_suspects():
    debug = [run(f"u{hour % 20}", f"d{hour % 3}", hour % 7 < 4, hour * 3600, queue="debug") for hour in range(600)]
    assert names(history(0) + debug) == []


def test_the_figures_of_a_suspect_and_a_node_that_cannot_be_told_from_it():
    runs = []
    for hour in range(400):
        pair, turn = divmod(hour, 40)
        has_failed = turn < (30 if pair == 0 else 2)
        runs.append(run(f"u{hour % 2}", f"n[{2 * pair}-{2 * pair + 1}]", has_failed, hour * 3600, cluster="east"))
    runs += [run("u0", "n0", False, hour * 3600, cluster="west") for hour in range(50)]
    runs += [run("u0", "n[0-99]", True, 0, cluster="east"), run("u0", "n[", True, 0, cluster="east")]
    [found] = suspects(runs)
    assert (found.node.cluster, found.node.host, found.alike) == ("east", "n0", ["n1"])
    assert (found.runs, found.failed, found.expected, found.users) == (40, 30, 2, 2)
    assert (found.lost_core_seconds, found.last_failure) == (30 * 200, MARCH + 29 * 3600 + 100)
