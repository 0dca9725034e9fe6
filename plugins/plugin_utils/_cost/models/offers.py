"""The instances for each request, and how fast its work runs on them."""

from typing import NamedTuple

import numpy as np

from ..._jobs.database import Column
from ..._prices.hardware import SMT_GAIN, core_score, family_named
from ..._prices.model import InstanceType
from ..scenario import Scenario
from .requests import Requests, Work

NO_TYPE = -1


class Offers(NamedTuple):
    """Columns with an entry for each request. One that no instance holds has NO_TYPE and no instances."""

    type_number: Column  # an index into the scenario's `types`
    spot: Column
    instances: Column
    speed: Column  # 2 takes half as long as in the log
    rate: Column  # USD for one instance and hour, with the work that interruptions waste

    @property
    def is_priced(self) -> Column:
        """Whether an instance holds the request."""
        return np.asarray(self.type_number != NO_TYPE)

    @property
    def usd_per_logged_hour(self) -> Column:
        """What an hour of the run, as it was logged, costs."""
        return np.asarray(self.instances * self.rate / self.speed)


def may_use_spot(requests: Requests, scenario: Scenario) -> Column:
    """For each request, whether the scenario lets it go on spot."""
    if scenario.spot_for != "short":
        return np.full(len(requests), scenario.spot_for == "all")
    is_restartable = np.array([work.workload.restartable for work in requests.works], dtype=bool)
    return np.asarray(requests.is_short | is_restartable[requests.work])


def speeds_of(requests: Requests, scenario: Scenario) -> Column:
    """How fast each kind of work runs on each type. The first index is 0 for work without GPUs, and 1 for GPU work."""
    speeds = np.ones((2, len(requests.works), len(scenario.types)))
    scores = np.array([_score(instance_type, scenario) for instance_type in scenario.types], dtype=float)
    for number, work in enumerate(requests.works):
        old_score = _old_score(work, scenario)
        if work.workload.speedup:
            speeds[:, number] = work.workload.speedup
        elif old_score:
            # A type of unknown speed is taken to be no faster, and GPU work gains nothing from a faster CPU.
            ratios = np.nan_to_num(scores / old_score, nan=1)
            speeds[0, number] = np.where(ratios > 1, ratios**scenario.benchmark_weight, ratios)
        else:
            speeds[:, number] = scenario.unknown_speed
    return speeds


def _score(instance_type: InstanceType, scenario: Scenario) -> float | None:
    score = family_named(instance_type.family).core_score
    if score and scenario.rules.hyperthreading and instance_type.vcpus > instance_type.cores:
        return score * SMT_GAIN / 2
    return score


def _old_score(work: Work, scenario: Scenario) -> float | None:
    score = core_score(work.cpu_model or "")
    if score and scenario.rules.hyperthreading:
        return score * SMT_GAIN / 2
    return score
