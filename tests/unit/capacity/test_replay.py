"""The replay's rules, held against plain checkers and against reference answers on real logs."""

from collections import Counter

import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.demand import Demand, demand_of
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.replay import Replayer
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.waits import summarise
from ansible_collections.hpc.insight.plugins.plugin_utils._site.cluster import Cluster, NodeGroup
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.capacity import logged_demand
from tests.support.jobs import selected_runs
from tests.support.shared import public_data

USUAL = {"run_seconds": 10, "requested_seconds": 0, "pieces": 1, "cores": 1, "memory_mib": 0, "gpus": 0, "queue": 0}


def demand(*jobs):
    jobs = sorted(({"arrival": 0, "user": 0} | USUAL | job for job in jobs), key=lambda job: job["arrival"])
    columns = {}
    for name in jobs[0]:
        is_time = name == "arrival" or name.endswith("seconds")
        columns[name] = np.array([job[name] for job in jobs], dtype=float if is_time else np.int32)
    count = len(jobs)
    return Demand(
        np.arange(count), np.ones(count, bool), np.ones(count, bool), logged_wait=np.zeros(count),
        queue_names=["a", "b"], cluster_names=[], **columns,
    )  # fmt: skip


def cluster(*groups):
    return Cluster([NodeGroup(f"g{number}", *group) for number, group in enumerate(groups)], "node_groups")


def starts(jobs, nodes, policy="easy", burst_after=None):
    return Replayer(demand(*jobs), policy).replay(nodes, burst_after).start.tolist()


def test_a_job_of_one_node_is_not_spread_over_the_free_cores_of_two():
    assert starts([{"cores": 3}] * 2 + [{"cores": 2}], cluster((2, 4))) == [0, 0, 10]
    assert starts([{"cores": 3}] * 2 + [{"pieces": 2}], cluster((2, 4))) == [0, 0, 0]


def test_memory_gpus_and_queues_each_hold_a_job_back():
    assert starts([{"memory_mib": 600}] * 2, cluster((1, 4, 1))) == [0, 10]
    assert starts([{"gpus": 2}] * 2, cluster((1, 4, None, 3), (9, 4))) == [0, 10]
    assert starts([{"queue": 1}] * 2, cluster((1, 1, None, 0, ["b"]), (9, 1, None, 0, ["a"]))) == [0, 10]


def test_plain_jobs_leave_the_gpu_node_free_while_they_can():
    assert starts([{"cores": 4}, {"gpus": 1}], cluster((1, 4, None, 1), (1, 4))) == [0, 0]


def test_backfill_goes_by_limits_and_fcfs_has_none():
    jobs = [{"cores": 3}, {"cores": 4}, {"run_seconds": 5, "requested_seconds": 11}, {"run_seconds": 5}]
    assert starts(jobs, cluster((1, 4))) == [0, 10, 20, 0]
    assert starts(jobs, cluster((1, 4)), "fcfs") == [0, 10, 20, 20]


def test_a_long_job_backfills_on_the_node_that_is_not_reserved():
    jobs = [{"cores": 3}, {"cores": 3, "run_seconds": 50}, {"cores": 4}, {"run_seconds": 99}]
    assert starts(jobs, cluster((2, 4))) == [0, 0, 10, 0]


def test_fair_share_lets_the_lighter_user_go_first_and_forgets_old_use():
    jobs = [{"run_seconds": 100}, {}, {}, {"user": 1, "arrival": 1}]
    assert starts(jobs, cluster((1, 1)), "fairshare") == [0, 110, 120, 100]
    for days, order in ((6, [10, 0]), (8, [0, 10])):  # User 0 used twice as much, and use halves in 7 days.
        later = days * 86400
        jobs = [{"run_seconds": 20}, {"user": 1, "arrival": later}, {"arrival": later + 99}]
        jobs.append({"user": 1, "arrival": later + 99})
        assert starts(jobs, cluster((1, 1)), "fairshare")[2:] == [later + 99 + wait for wait in order]


def test_a_job_runs_at_the_speed_of_its_slowest_node():
    nodes = cluster((1, 1, None, 0, (), None, None, 4), (1, 1, None, 0, (), None, None, 2))
    schedule = Replayer(demand({"pieces": 2, "run_seconds": 40}, {"run_seconds": 40}), "fcfs").replay(nodes)
    assert (schedule.start.tolist(), schedule.run_seconds.tolist()) == ([0, 20], [20, 10])


def test_jobs_burst_after_the_wait_unless_they_must_stay_and_too_large_ones_at_once():
    jobs = demand({}, {}, {"arrival": 1}, {"arrival": 2, "cores": 2})
    schedule = Replayer(jobs, "easy", np.array([True, False, True, True])).replay(cluster((1, 1)), 5)
    assert (schedule.start.tolist(), schedule.bursts.tolist()) == ([0, 10, 6, 2], [False, False, True, True])
    replayed = summarise(Replayer(jobs, "easy").replay(cluster((1, 1))))
    assert (replayed.too_large_jobs, replayed.waits.mean, replayed.utilization) == (1, 29 / 3, 1)


def test_a_job_is_cut_into_the_pieces_that_it_had_on_each_node():
    run = {"started": 9, "run_seconds": 5, "cores": 8, "requested_memory_bytes": 2**33}
    runs = [run | {"nodes": 2}, run, run | {"nodes": 3}, run | {"gpus": 4}, run | {"submitted": 1, "eligible": 4}]
    with selected_runs(runs) as selected:
        jobs = demand_of(selected)
    assert (jobs.arrival[0], jobs.logged_wait[0], np.isnan(jobs.logged_wait[1])) == (4, 5, True)
    shapes = list(zip(jobs.pieces, jobs.cores, jobs.memory_mib, jobs.gpus, strict=True))[1:]
    assert shapes == [(2, 4, 4096, 0), (8, 1, 1024, 0), (8, 1, 1024, 0), (4, 2, 2048, 1)]


TIMES = {"arrival": st.integers(0, 30), "run_seconds": st.integers(1, 25), "requested_seconds": st.integers(0, 30)}
JOBS = st.fixed_dictionaries(
    TIMES
    | {
        "pieces": st.sampled_from([1, 1, 1, 2, 3, 7]),
        "cores": st.sampled_from([1, 1, 2, 3, 4]),
        "memory_mib": st.sampled_from([0, 256, 1024, 3000]),
        "gpus": st.sampled_from([0, 0, 0, 1, 2]),
        "queue": st.integers(0, 1),
        "user": st.integers(0, 2),
    }
)
GROUPS = st.tuples(
    st.integers(1, 4), st.sampled_from([2, 4, 6]), st.sampled_from([2, 4, 64]), st.sampled_from([0, 2]),
    st.sampled_from([(), (), ["a"], ["b"]]),
)  # fmt: skip


def free_nodes(pool, running):
    """What is free on each node of each group while those jobs run. Whole nodes are left out."""
    free = []
    for number, group in enumerate(pool.groups):
        whole, used = 0, {}
        for job in running:
            for allocation in pool.allocations[job["first_allocation"] : job["end_allocation"]]:
                piece = np.array([job["cores"], job["memory_mib"], job["gpus"]])
                if allocation["group"] == number and allocation["node"] < 0:
                    whole += allocation["count"]
                elif allocation["group"] == number:
                    used[allocation["node"]] = used.get(allocation["node"], 0) + piece * allocation["count"]
        size = np.array([group["cores"], group["memory_mib"], group["gpus"]])
        empty = group["end_node"] - group["first_node"] - whole - len(used)
        assert empty >= 0
        free.append([size - amounts for amounts in used.values()] + [size] * empty)
    return free


def pieces_that_fit(job, amounts):
    needs = (job["cores"], job["memory_mib"], job["gpus"])
    return min(amount // need for amount, need in zip(amounts, needs, strict=True) if need)


def room_for(job, pool, free):
    usable = [nodes for nodes, serves in zip(free, pool.serves[job["partition"]], strict=True) if serves]
    return sum(pieces_that_fit(job, node) for nodes in usable for node in nodes)


@settings(max_examples=150)
@given(
    st.lists(JOBS, min_size=8, max_size=30),
    st.lists(GROUPS, min_size=1, max_size=3),
    st.sampled_from(["easy", "fcfs", "fairshare"]),
    st.sampled_from([None, None, 0, 7]),
)
def test_no_node_is_overfull_and_no_job_starts_early_or_is_lost(given_jobs, groups, policy, burst_after):
    replayer = Replayer(demand(*given_jobs), policy)
    jobs, pool = replayer.simulate(cluster(*groups), burst_after)
    schedule = replayer.replay(cluster(*groups), burst_after)
    assert np.array_equal(schedule.start, jobs["start"], equal_nan=True)
    empty = free_nodes(pool, [])
    for job, bursts in zip(jobs, schedule.bursts, strict=True):
        if room_for(job, pool, empty) < job["pieces"]:
            assert job["start"] == job["arrival"] if bursts else np.isnan(job["start"]) and burst_after is None
        elif bursts:
            assert job["start"] == job["arrival"] + burst_after
        else:
            assert job["arrival"] <= job["start"] <= job["arrival"] + (np.inf if burst_after is None else burst_after)
            assert job["end"] == job["start"] + job["run_seconds"]
            placed = 0
            for allocation in pool.allocations[job["first_allocation"] : job["end_allocation"]]:
                group = pool.groups[allocation["group"]]
                assert pool.serves[job["partition"], allocation["group"]]
                per_node = pieces_that_fit(job, (group["cores"], group["memory_mib"], group["gpus"]))
                placed += allocation["count"] * (per_node if allocation["node"] < 0 else 1)
            assert placed == job["pieces"]
            running = jobs[(jobs["start"] <= job["start"]) & (job["start"] < jobs["end"])]
            assert all((node >= 0).all() for nodes in free_nodes(pool, running) for node in nodes)


@settings(max_examples=150)
@given(st.lists(JOBS, min_size=8, max_size=30), st.lists(GROUPS, min_size=1, max_size=3))
def test_backfill_never_delays_the_reserved_job(given_jobs, groups):
    jobs, pool = Replayer(demand(*given_jobs), "easy").simulate(cluster(*groups), None)
    jobs = jobs[~np.isnan(jobs["start"])]
    for number, job in enumerate(jobs):
        first_in_queue = max([job["arrival"], *jobs["start"][:number]])
        has_started = (jobs["start"] < first_in_queue) | (np.arange(len(jobs)) < number)
        running = jobs[has_started & (jobs["end"] > first_in_queue)]
        limit_ends = running["start"] + running["limit"]
        for reserved_at in sorted({first_in_queue, *limit_ends}):
            if room_for(job, pool, free_nodes(pool, running[limit_ends > reserved_at])) >= job["pieces"]:
                break
        assert job["start"] <= reserved_at


def easy_on_a_pool(jobs, cores):
    """EASY backfilling, a second at a time."""
    started, now = {}, 0
    limits = np.maximum(jobs.requested_seconds, jobs.run_seconds)
    while len(started) < len(jobs):
        reserved_at = None
        for number in np.flatnonzero(jobs.arrival <= now):
            if number in started:
                continue
            returning = Counter()
            for other, start in started.items():
                returning[start + limits[other]] += jobs.pieces[other] * (start + jobs.run_seconds[other] > now)
            free, needed = cores - returning.total(), jobs.pieces[number]
            if reserved_at is None and needed > free:
                for reserved_at in sorted(returning):
                    free += returning[reserved_at]
                    if free >= needed:
                        break
                spare = free - needed
            elif needed <= free and (reserved_at is None or now + limits[number] <= reserved_at):
                started[number] = now
            elif needed <= free and needed <= spare:
                started[number] = now
                spare -= needed
        now += 1
    return [started[number] for number in range(len(jobs))]


@settings(max_examples=100)
@given(
    st.lists(st.fixed_dictionaries(TIMES | {"pieces": st.integers(1, 12)}), min_size=5, max_size=16),
    st.sampled_from([[(12, 1)], [(1, 12)], [(3, 4)], [(2, 3), (3, 2)]]),
)
def test_jobs_that_can_be_spread_see_any_nodes_as_one_pool(jobs, groups):
    assert starts(jobs, cluster(*groups)) == easy_on_a_pool(demand(*jobs), 12)


def test_a_long_queue_of_identical_jobs_does_not_hide_the_one_that_can_backfill():
    jobs = [{"cores": 3}] * 20_000 + [{}]
    assert starts(jobs, cluster((1, 4)))[-2:] == [199_990, 0]


@pytest.mark.parametrize(
    ("name", "cores_per_node", "answers"),
    [
        (
            "theta-2022",
            1,
            {
                (4360, "easy", None): (44_664, 116.97, 0),
                (4360, "fcfs", None): (162_612, 391.36, 0),
                (3500, "easy", 0): (0, 1, 0.5137),
                (3500, "easy", 14_400): (3835, 8.55, 0.3933),
            },
        ),
        (
            "ANL-Intrepid-2009-1",
            4,
            {
                (40_960, "easy", None): (5009, 7.25, 0),
                (40_960, "fcfs", None): (29_268, 57.14, 0),
                (30_720, "easy", 0): (0, 1, 0.3785),
                (30_720, "easy", 14_400): (2341, 3.90, 0.2422),
            },
        ),
    ],
)
def test_real_logs_give_the_answers_of_an_independent_implementation(tmp_path, name, cores_per_node, answers):
    jobs = logged_demand(tmp_path, public_data(f"replay/{name}.swf.gz"))
    for (count, policy, burst_after), answer in answers.items():
        nodes = cluster((count, cores_per_node))
        replayed = summarise(Replayer(jobs, policy).replay(nodes, burst_after))
        figures = replayed.waits.mean, replayed.waits.bounded_slowdown, replayed.burst_share
        assert figures == pytest.approx(answer, rel=0.001)
