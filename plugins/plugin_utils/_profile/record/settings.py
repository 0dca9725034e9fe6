"""What the enabled callbacks, between them, ask of the recorder, and what it is told of the command."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TextIO

from ..model import Profile, Startup

ProfileWriter = Callable[[Profile, TextIO], None]


@dataclass(frozen=True)
class SampleFiles:
    """Where and how cgroup_perf_recap's samples are written."""

    folder: str
    name_format: str
    extension: str
    per_task: bool
    mode: int | None = None


@dataclass
class Command:
    """What is known of an Ansible command when its first playbook begins."""

    forks: int | None = None
    gathering: str | None = None
    scope: str | None = None
    startup: Startup | None = None


@dataclass
class Settings:
    """Each enabled callback fills in its part of these before the recorder starts."""

    meter: str = "auto"
    control_group: str | None = None
    remote: bool = False
    output_dir: str | None = None
    mode: int | None = None  # Of the files in output_dir. None keeps them private.
    view_writers: dict[str, ProfileWriter] = field(default_factory=dict)  # By the name of a file in output_dir.
    keep_runs: int = 0
    summarise: Callable[[Profile], dict[str, Any]] = lambda profile: {}
    history_page: Callable[[Any, str], str] = lambda runs, own_name: ""
    findings: Callable[[Profile], dict[str, Any]] = lambda profile: {}  # More keys for profile.json.
    poll_seconds: dict[str, float] = field(default_factory=dict)  # By feature: memory, cpu, pids.
    sample_files: SampleFiles | None = None

    def ask_for_meter(self, meter: str) -> None:
        """Of two callbacks, the first that names a meter decides."""
        if self.meter == "auto":
            self.meter = meter
