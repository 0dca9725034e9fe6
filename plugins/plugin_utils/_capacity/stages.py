"""Replays a cluster with the site's fit, and makes of it a stage: its waits with their range, and its bill."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from .._site.cluster import Cluster
from .choice import Stage
from .economics.cloud import Cloud
from .fitting import Fit
from .limits import Limits
from .replay import Replayer, Schedule
from .wait_range import wait_range
from .waits import Replayed, counted_waits


@dataclass(frozen=True)
class Stages:
    """What is the same for every cluster that is tried."""

    replayer: Replayer
    fit: Fit
    cloud: Cloud
    nodes_end_waits: bool  # It is false if most logged waits were not for a full cluster.

    def on(self, cluster: Cluster, burst_after: float | None, replayed: Replayed, rare_jobs: int = 0) -> Stage:
        """Make the stage of a cluster whose replay has been summed up."""
        if burst_after is None:
            find_range = cache(lambda: self.wait_range(self.replayer.replay(cluster)))
            return Stage(cluster.counts, None, replayed.waits, find_range, None, rare_jobs)
        unfitted = self.replayer.replay(cluster, burst_after)  # The bill needs it, so the range comes cheap.
        bill, found = self.cloud.burst(self.fit.applied_to(unfitted), replayed.burst_share), self.wait_range(unfitted)
        return Stage(cluster.counts, burst_after, replayed.waits, lambda: found, bill, rare_jobs)

    def wait_range(self, unfitted: Schedule) -> tuple[float, float] | None:
        """Return the range of a later period. Its high end keeps the waits that more nodes may not end."""
        demand = unfitted.demand
        found = wait_range(demand, self.fit.applied_to(unfitted).wait)
        if not found:
            return None
        low, high = found
        if not self.nodes_end_waits:
            high = max([high, *(wait_range(demand, self.fit.applied_to(unfitted, shrinks=False).wait) or ())])
        longest = float((unfitted.deadline - demand.arrival)[demand.is_selected].max())
        return min(low, longest), min(high, longest)

    def move(self, groups: int, limits: Limits) -> Stage | None:
        """Make the stage with no nodes. Jobs start as in job_cost, or sooner where the limits ask for that."""
        demand, bill = self.replayer.demand, self.cloud.move
        wait, longest = np.nan_to_num(demand.logged_wait), np.inf
        if self.cloud.home.settings.scenario.starts == "submitted":
            wait, longest = np.zeros(len(demand)), 0
        if bill and not limits.are_met_by(counted_waits(demand, wait, demand.run_seconds)):
            longest = float(np.floor(limits.tightest))
            wait = np.minimum(wait, longest)
            bill = self.cloud.sooner(demand, wait)
        found = wait_range(demand, wait)
        found = found and (min(found[0], longest), min(found[1], longest))
        stage = Stage((0,) * groups, 0, counted_waits(demand, wait, demand.run_seconds), lambda: found, bill)
        return stage if bill else None
