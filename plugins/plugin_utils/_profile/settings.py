"""What the enabled callbacks, between them, ask of the recorder."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class SampleFiles:
    folder: str
    name_format: str
    extension: str
    per_task: bool


@dataclass
class Settings:
    meter: str = "auto"
    control_group: str | None = None
    remote: bool = False
    output_dir: str | None = None
    poll_seconds: dict[str, float] = field(default_factory=dict)  # By feature: memory, cpu, pids.
    sample_files: SampleFiles | None = None

    def ask_for_meter(self, meter: str) -> None:
        """Of two callbacks, the first that names a meter decides."""
        if self.meter == "auto":
            self.meter = meter
