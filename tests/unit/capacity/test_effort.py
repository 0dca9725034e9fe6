"""What keeps a search quick and small."""

import weakref

import numpy as np
import pytest
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.demand import Demand
from ansible_collections.hpc.insight.plugins.plugin_utils._capacity.replay import GaveUp, Patience, Replayer
from ansible_collections.hpc.insight.plugins.plugin_utils._site.cluster import Cluster, NodeGroup

ONE_CORE = Cluster([NodeGroup("cpu", 1, 1)], "log")


@pytest.fixture
def replayer():
    """Ten jobs of 100 s arrive at once, so on one core they wait 0, 100, ... 900 s."""
    ones, zeros = np.ones(10, dtype=np.int32), np.zeros(10, dtype=np.int32)
    times = [zeros * 1.0, zeros * 1.0, ones * 100.0, ones * 100.0]
    return Replayer(Demand(np.arange(10), ones > 0, ones > 0, *times, ones, ones, *[zeros] * 4, [""], []), "easy")


def test_a_replay_stops_exactly_when_too_many_jobs_are_late(replayer):
    assert replayer.replay(ONE_CORE, None, Patience(600, 3, True)).wait.max() == 900
    with pytest.raises(GaveUp):
        replayer.replay(ONE_CORE, None, Patience(600, 2, True))


def test_the_compiled_code_keeps_no_hold_on_its_arrays(replayer):
    replayer.simulate(ONE_CORE, None)  # Compiling leaves cycles that hold the first arguments.
    jobs, pool = replayer.simulate(ONE_CORE, None)
    arrays = [weakref.ref(jobs), weakref.ref(pool.free)]
    del jobs, pool
    assert [array() is None for array in arrays] == [True, True]
