"""One playbook's part of a recording. A command may run several, and each gets its own recap."""

import time
from dataclasses import dataclass, replace

from ..measure import clock
from ..measure.cgroup import ControlGroupPeak
from ..measure.meters import Meter
from ..model import Profile, Result, TaskPeaks
from .worker_groups import PlaybookGroups


@dataclass(frozen=True)
class PlaybookRecording:
    """What a recap shows: one playbook's part of the profile, and how it was measured."""

    profile: Profile
    peaks: TaskPeaks
    meter_description: str


class RunningPlaybook:
    """Remembers where in the command's profile a playbook began."""

    def __init__(self, profile: Profile, groups: PlaybookGroups, is_first: bool) -> None:
        self.groups = groups
        self._profile = profile
        self._is_first = is_first
        self._start = clock.now()
        self._cpu_at_start = time.process_time()
        self._first_result_index = len(profile.results)

    def recording(
        self, complete: bool, unfinished: list[Result], meter: Meter, control_group_peak: ControlGroupPeak | None
    ) -> PlaybookRecording:
        """Return what was recorded since the playbook began."""
        controller = self._profile.controller
        profile = replace(
            self._profile,
            start=self._start,
            complete=complete,
            controller=replace(controller, cpu_seconds=time.process_time() - self._cpu_at_start),
            results=self._profile.results[self._first_result_index :],
            unfinished=unfinished,
        )
        if not self._is_first:
            profile.startup = None

        peaks = self.groups.peaks
        if control_group_peak:
            peaks.run_memory_bytes = control_group_peak.read()
        else:
            workers_bytes = meter.peak_memory(self.groups.name) or 0
            peaks.run_memory_bytes = (controller.peak_memory_bytes or 0) + workers_bytes
        description = meter.description()
        if "workers" in profile.unmeasured:
            peaks.by_task.clear()
        elif peaks.misses_work:
            description += " It measured no task that ran under Mitogen."
        return PlaybookRecording(profile, peaks, description)
