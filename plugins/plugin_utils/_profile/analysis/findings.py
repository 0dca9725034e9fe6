"""Where a run's time went, and what would shorten it."""

from dataclasses import dataclass

from ..model import Profile
from .advice.model import Advice
from .advice.ranking import advise
from .time_parts import PARTS, Parts, time_parts
from .workload import workload_of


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
