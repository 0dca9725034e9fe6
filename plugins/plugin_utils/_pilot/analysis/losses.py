"""Names the largest loss of core time, and what to do about it."""

from collections.abc import Mapping
from typing import Any

from ..._common.formatting import number, percent

_CAUSES_AND_CURES = {
    "bootstrap": "bootstrap, before the agent could take tasks; reuse a ready environment, or run longer pilots",
    "overhead": "overhead: cores kept for launching, clean-up and the agent; give each task more work",
    "tasks_waiting": "cores left idle while tasks waited; see in which state they waited, and if they fit a node",
    "no_tasks_waiting": "cores left idle with no task waiting; submit more tasks at once, or ask for fewer cores",
    "after_last_task": "cores left idle after the last task; close the pilot when its work is done",
    "canceled": "tasks that were canceled before their end; give the pilot time to finish them",
    "failed": "tasks that failed; fix their cause before the next run",
}


def largest_loss(summary: Mapping[str, Any]) -> str:
    """Say in a sentence where most of the lost core time went."""
    utilization = summary["utilization"]
    if utilization["running"] is None:
        return "The largest loss is unknown, because the source lacks times or sizes."
    if not utilization["allocated"]:
        return "No core time was allocated, so none was lost."

    canceled = summary["canceled_core_seconds"] or 0
    losses = {
        "bootstrap": utilization["bootstrap"],
        "overhead": (utilization["overhead"] or 0) - canceled,
        **summary["idle_causes"],
        "canceled": canceled,
        "failed": summary["failed_core_seconds"],
    }
    largest = max(losses, key=lambda name: losses[name] or 0)
    core_seconds = losses[largest]
    if not core_seconds:
        return "No core time was lost."
    share = percent(core_seconds / utilization["allocated"], 1)
    return (
        f"The largest loss, {share} of the allocation ({_core_time(core_seconds)}), was {_CAUSES_AND_CURES[largest]}."
    )


def _core_time(core_seconds: float) -> str:
    if core_seconds >= 7200:
        return f"{number(core_seconds / 3600, 1)} core-hours"
    return f"{number(core_seconds, 1)} core-seconds"
