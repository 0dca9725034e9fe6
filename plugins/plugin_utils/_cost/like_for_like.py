"""The cluster as a census found it, beside the jobs that it ran."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._common.formatting import counted, percent
from .._jobs.selection import Selection

if TYPE_CHECKING:
    from .node_prices import Fleet


@dataclass(frozen=True)
class LikeForLike:
    fleet: Fleet
    utilization: float | None
    total: float  # one on-demand instance for each node, through the whole period

    def warnings(self) -> Iterator[str]:
        if (self.utilization or 0) > 1:
            yield (
                f"The jobs held {percent(self.utilization)} of the census's cores. The census lacks nodes that ran "
                "them, or the scheduler counts threads as cores: then set hyperthreading."
            )
        for count, consequence in (
            (self.fleet.unreachable_nodes, "that the census could not reach"),
            (self.fleet.unpriced_nodes, "that no instance type is like"),
        ):
            if count:
                yield f"The like-for-like fleet leaves out {counted(count, 'node')} {consequence}."
        if self.fleet.undersized_nodes:
            nodes = counted(self.fleet.undersized_nodes, "node")
            yield f"The like-for-like fleet prices {nodes} as a smaller instance, since none is large enough."


def like_for_like(
    fleet: Fleet, usage: dict[str, Any], selection: Selection, period_hours: int, hyperthreading: bool
) -> LikeForLike:
    start = usage["first_start"] if selection.start is None else selection.start
    end = usage["last_end"] if selection.end is None else selection.end
    capacity = (fleet.logical if hyperthreading else fleet.cores) * (end - start) if usage["runs"] else 0
    return LikeForLike(
        fleet, usage["core_seconds"] / capacity if capacity > 0 else None, fleet.usd_per_hour * period_hours
    )
