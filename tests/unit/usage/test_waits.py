"""Why runs waited."""

import random
import shutil

import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._totals.wait_causes import Pool, Spans

from tests.support.shared import DATA, public_data
from tests.support.usage import HOUR, by_name, sacct, usage

FIRST = {"start": -20, "user": "early"}  # The log is whole from the end of its first run.


def causes(row):
    """Hours held, for a full cluster, while cores stood idle, and unknown."""
    return [row[f"{cause}_seconds"] / HOUR for cause in ("held", "full", "idle", "unknown")]


def test_each_queue_goes_by_its_own_nodes_and_gpus_and_other_users_count(tmp_path):
    jobs = [
        FIRST,
        {"user": "other", "hours": 4, "cores": 8, "on": "n1"},
        {"user": "other", "hours": 9, "cores": 32, "on": "big1", "queue": "big", "start": 20},
        {"user": "other", "hours": 6, "cores": 1, "gpus": 2, "on": "g1", "queue": "gpu"},
        {"user": "other", "hours": 1, "cores": 16, "on": "g1", "queue": "gpu", "start": 10},
        {"start": 7, "waited": 7, "held": 1, "qos": "low"},
        {"start": 6, "waited": 5, "gpus": 1, "cores": 2, "on": "g1", "queue": "gpu"},
        {"start": 3, "waited": 2, "cores": 5, "on": "big1", "queue": "big"},
    ]
    waits = usage(tmp_path, sacct(tmp_path, *jobs), users=["ann"])["waits"]
    expected = {"main": [1, 3, 3, 0], "gpu": [0, 5, 0, 0], "big": [0, 0, 2, 0]}
    assert {row["name"]: causes(row) for row in waits["queue"]} == expected
    assert by_name(waits["qos"], "wait_seconds") == {"low": 7 * HOUR, "normal": 7 * HOUR}
    assert by_name(waits["size"], "median_seconds") == {"1": 6 * HOUR, "2 to 4": 5 * HOUR, "5 to 16": 2 * HOUR}
    assert by_name(waits["queue"], "fullness_while_waiting") == {"main": 0.5, "gpu": 1 / 16, "big": 0}


def test_a_wait_from_before_the_log_is_not_called_idle(tmp_path):
    log = sacct(tmp_path, {"hours": 2, "cores": 4}, {"start": 3, "waited": 10})
    assert causes(usage(tmp_path, log)["waits"]) == [0, 2, 1, 7]


def test_a_known_size_shows_that_the_cluster_was_never_full(tmp_path):
    shutil.copytree(DATA / "census/format-1", tmp_path / "census")
    cores = 4 * 8
    on = {"on": "node01.example.org"}
    log = sacct(tmp_path, FIRST | on, {"hours": 4, "cores": 2} | on, {"start": 4, "waited": 4} | on)
    for options, size, expected in (
        ({}, 2, [0, 4, 0, 0]),
        ({"cluster_cores": 8}, 8, [0, 0, 4, 0]),
        ({"census": [tmp_path / "census"]}, cores, [0, 0, 4, 0]),
    ):
        waits = usage(tmp_path, log, **options)["waits"]
        assert (waits["cores"], causes(waits), waits["is_size_known"]) == (size, expected, bool(options))
        assert waits["utilization"] == pytest.approx(10 / 25 / size, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_time_at_a_full_pool_agrees_with_counting_each_second(seed):
    chance = random.Random(seed)
    runs = [(start, start + chance.randrange(60), chance.randrange(1, 12)) for start in chance.sample(range(300), 40)]
    asks = [
        (start, start + chance.randrange(90), chance.randrange(1, 30)) for start in chance.sample(range(-50, 400), 30)
    ]
    busy = [sum(cores for start, end, cores in runs if start <= second < end) for second in range(500)]
    size = max(busy)
    start, end, cores = np.array(runs).T
    pool = Pool(Spans(start, end), cores, 0 * cores, size)
    expected = []
    for first, last, needed in asks:
        expected.append(sum(held >= 0.9 * size or size - held < needed for held in busy[max(first, 0) : max(last, 0)]))
    start, end, cores = np.array(asks).T
    assert pool.full_seconds(Spans(start, end), cores, 0 * cores).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "true_size"), [("replay/theta-2022.swf.gz", 4360), ("logs/swf/NASA-iPSC-1993-3.1-cln.swf.gz", 128)]
)
def test_the_size_of_real_machines_is_found_though_their_runs_overlap(tmp_path, name, true_size):
    assert usage(tmp_path, public_data(name), check_mode=True)["waits"]["cores"] == pytest.approx(true_size, rel=0.01)
