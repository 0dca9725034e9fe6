"""Where a run's time went, and what would shorten it."""

from dataclasses import dataclass

from ..model import Profile
from .advice import hosts, loops, scheduling, tasks
from .advice.model import Advice
from .replay import Replay
from .time_parts import PARTS, Parts, time_parts
from .workload import Workload, workload_of

_ADVISERS = (
    hosts.on_pipelining,
    hosts.on_control_persist,
    scheduling.on_forks,
    scheduling.on_free,
    scheduling.on_serial,
    scheduling.on_throttle,
    hosts.on_slow_hosts,
    tasks.on_facts,
    loops.on_loops,
    tasks.on_skips,
    tasks.on_retries,
    tasks.on_inventory,
    tasks.on_variables,
)
_SHORTEST_SECONDS = 1.0
_SMALLEST_SHARE = 0.05
# Hosts differ a little by chance in any run, and these changes would seem to win that back.
_SMALLEST_SHARE_OF_CHANGE = {"free": 0.1, "hosts": 0.1}


@dataclass(frozen=True)
class Findings:
    """The parts that a run's wall time adds up from, and the advice, the largest saving first."""

    parts: Parts
    advice: list[Advice]
    is_complete: bool = True  # Otherwise parts are missing, and there is no advice.


def findings_of(profile: Profile) -> Findings:
    """Account for a run's time, and replay it under each change."""
    workload = workload_of(profile)
    parts = time_parts(profile, workload)
    if len(parts) < len(PARTS):  # Every prediction rests on the replay of all parts.
        return Findings(parts, [], is_complete=False)
    return Findings(parts, advise(profile, workload))


def advise(profile: Profile, workload: Workload) -> list[Advice]:
    """List the changes that would save a noticeable share of the run, the largest saving first."""
    replay = Replay(workload)
    worthwhile = []
    for adviser in _ADVISERS:
        for advice in adviser(profile, replay):
            share = _SMALLEST_SHARE_OF_CHANGE.get(advice.change, _SMALLEST_SHARE)
            if advice.saving_seconds >= max(_SHORTEST_SECONDS, share * profile.seconds_with_startup):
                worthwhile.append(advice)
    return sorted(worthwhile, key=lambda advice: advice.saving_seconds, reverse=True)
