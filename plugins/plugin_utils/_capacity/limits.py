"""The waits that every choice must keep to, for all jobs together and for each queue that matters."""

from dataclasses import dataclass

import numpy as np

from .demand import Demand
from .waits import Waits

_SLACK = 1.25
_FIT_SLACK = 1.1
_LEAST_SLACK_SECONDS = 900


@dataclass(frozen=True)
class Limits:
    """The seconds within which 95% of jobs must start."""

    overall: float
    by_queue: dict[str, float]

    @property
    def tightest(self) -> float:
        """The lowest of them."""
        return min([self.overall, *self.by_queue.values()])

    def are_met_by(self, waits: Waits) -> bool:
        """Say whether the waits keep to all of them."""
        return (waits.p95 or 0) <= self.overall and not self.broken_by(waits)

    def broken_by(self, waits: Waits) -> list[str]:
        """List the queues that wait too long."""
        return [queue for queue, limit in self.by_queue.items() if waits.p95_by_queue.get(queue, 0) > limit]


def limits_for(logged: Waits, of_old_nodes: Waits, demand: Demand, max_wait: float | None) -> Limits:
    """Hold each queue to `max_wait`, or else to its own logged wait with some slack.

    The nodes that ran the log must not fail its own wait just because the fit is a little off.
    """
    if max_wait is not None:
        return Limits(max_wait, dict.fromkeys(demand.main_queues, max_wait))
    by_queue = {queue: max(_SLACK * p95, p95 + _LEAST_SLACK_SECONDS) for queue, p95 in logged.p95_by_queue.items()}
    return Limits(float(np.clip(of_old_nodes.p95 or 0, logged.p95 or 0, _FIT_SLACK * (logged.p95 or 0))), by_queue)
