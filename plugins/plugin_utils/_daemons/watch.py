"""One daemon, followed from round to round."""

from dataclasses import dataclass, field
from typing import Any

from ...module_utils._scheduler.errors import SchedulerError
from ...module_utils._scheduler.stats.compare import compare
from .verdict import busiest, judge

MAX_ROUNDS_KEPT = 1000
_TREND_FIGURES = ("sampled_at", "interval_seconds", "duty_cycle", "rpc_load", "ops_per_second", "restarted")
_LEADERS_KEPT = 5

# {host, label, level, verdict, error, latest: a result of daemon_info or None, rounds: [figures for the trend]}
Report = dict[str, Any]


@dataclass
class Watch:
    host: str
    daemon: str | None
    name: str | None
    label: str = ""
    error: str | None = None
    latest: dict[str, Any] | None = None
    rounds: list[dict[str, Any]] = field(default_factory=list)
    _sample: dict[str, Any] | None = None

    def add_sample(self, sample: dict[str, Any]) -> None:
        # Stay with the daemon that was found first, even if another would now match.
        self.daemon, self.name = sample["daemon"], self.name or sample["name"]
        self.label = self.label or self._label()
        previous, self._sample, self.error = self._sample, sample, None
        if previous:
            try:
                self.add_result(compare(previous, sample))
            except SchedulerError as error:
                self.add_error(str(error), sample["time"])

    def add_result(self, result: dict[str, Any]) -> None:
        self.daemon, self.name, self.latest = result["daemon"], self.name or result["name"], result
        self.label = self.label or self._label()
        leaders = {
            table: {row["name"]: row["interval_runtime"] for row in busiest(result[table])[:_LEADERS_KEPT]}
            for table in ("probes", "users")
        }
        self._keep({key: result[key] for key in _TREND_FIGURES} | leaders | {"error": None})

    def add_error(self, message: str, moment: float) -> None:
        """The last good sample is kept, so the next round covers the gap."""
        self.error, self.latest = message, None
        self._keep(dict.fromkeys(_TREND_FIGURES) | {"sampled_at": moment, "probes": {}, "users": {}, "error": message})

    def peak(self, figure: str) -> float | None:
        return max((round_[figure] for round_ in self.rounds if round_[figure] is not None), default=None)

    @property
    def report(self) -> Report:
        label = self.label or self._label()
        if self.latest:
            level, verdict = judge(label, self.latest)
        elif self.error:
            level, verdict = "down", f"No figures for {label}: {self.error}"
        else:
            level, verdict = "unknown", f"Waiting for a second sample of {label}."
        return {
            "host": self.host,
            "daemon": self.daemon,
            "name": self.name,
            "label": label,
            "level": level,
            "verdict": verdict,
            "error": self.error,
            "latest": self.latest,
            "rounds": self.rounds,
        }

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figures."""
        report, latest = self.report, self.latest or {}
        leaders = {
            f"top_{noun}": next((row["name"] for row in busiest(latest.get(f"{noun}s", []))), None)
            for noun in ("probe", "user")
        }
        return (
            {key: report[key] for key in ("daemon", "name", "level", "verdict")}
            | {key: latest.get(key) for key in ("duty_cycle", "rpc_load", "ops_per_second")}
            | leaders
        )

    def _keep(self, round_: dict[str, Any]) -> None:
        self.rounds = [*self.rounds, round_][-MAX_ROUNDS_KEPT:]

    def _label(self) -> str:
        daemon = self.daemon or "the daemon"
        machine = (self.name or self.host).rpartition("@")[2] if daemon == "collector" else self.name or self.host
        return f"{daemon} on {self.host}" + (
            "" if machine.split(".")[0] == self.host.split(".")[0] else f" ({machine})"
        )


def watches_of(host: str, options: dict[str, Any]) -> list[Watch]:
    """One for each entry of `daemons`, which is a daemon or daemon:name."""
    entries = [] if options["samples"] else dict.fromkeys(options["daemons"])
    pairs = [entry.strip().partition(":")[::2] for entry in entries] or [("", "")]
    return [Watch(host, daemon.lower() or None, name or options["name"]) for daemon, name in pairs]
