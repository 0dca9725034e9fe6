"""One daemon, followed from round to round."""

from dataclasses import dataclass, field
from typing import Any

from ...module_utils._scheduler.errors import SchedulerError
from ...module_utils._scheduler.stats.compare import compare
from .merging import without_own_calls
from .verdict import History, busiest, judge, never_start_jobs

MAX_ROUNDS_KEPT = 1000
_TREND_FIGURES = ("sampled_at", "interval_seconds", "duty_cycle", "rpc_load", "ops_per_second", "restarted")
_BUSIEST_KEPT = 5

# {host, label, level, verdict, error, latest: a result of daemon_info or None, rounds: [figures for the trend],
# worst: one such result for those of several rounds that were busy or saturated,
# pending: the latest answer to why Slurm's jobs are pending, or None}
Report = dict[str, Any]


@dataclass
class Watch:
    """Keeps one daemon's latest result, and the main figures of its earlier rounds."""

    host: str
    daemon: str | None
    name: str | None
    label: str = ""
    error: str | None = None
    latest: dict[str, Any] | None = None
    rounds: list[dict[str, Any]] = field(default_factory=list)
    history: History = field(default_factory=History)
    pending: dict[str, Any] | None = None
    notes_on_pending: list[str] = field(default_factory=list)
    _last_sample: dict[str, Any] | None = None

    def add_sample(self, sample: dict[str, Any]) -> None:
        """Take a sample, which ends a round if there was one before it."""
        self._identify(sample)
        self.error = None
        previous = self._last_sample
        self._last_sample = sample
        if previous:
            try:
                self.add_result(compare(previous, sample))
            except SchedulerError as error:
                self.add_error(str(error), sample["time"])

    def add_result(self, result: dict[str, Any]) -> None:
        """Take a result of daemon_info as a round."""
        self._identify(result)
        self.latest = result
        result = without_own_calls(result)
        figures = {key: result[key] for key in _TREND_FIGURES}
        figures["level"] = self.history.add(result)
        for table in ("probes", "users"):
            rows = busiest(result[table])[:_BUSIEST_KEPT]
            figures[table] = {row["name"]: row["interval_runtime"] for row in rows}
        self._add_round(figures | {"error": None})

    def add_error(self, message: str, sampled_at: float) -> None:
        """Record a round that failed. The last good sample is kept, so the next round covers the gap."""
        self.error = message
        self.latest = self.pending = None
        figures = dict.fromkeys(_TREND_FIGURES)
        self.history.add_failure()
        figures |= {"level": "down", "sampled_at": sampled_at}
        self._add_round(figures | {"probes": {}, "users": {}, "error": message})

    def peak(self, figure: str) -> float | None:
        """The highest value of a figure in any round that is kept."""
        values = [round_[figure] for round_ in self.rounds if round_[figure] is not None]
        return max(values, default=None)

    @property
    def report(self) -> Report:
        """All that the views and daemon_top.json show of the daemon."""
        label = self.label or self._make_label()
        level, verdict = judge(label, self.history, self.error)
        return {
            "host": self.host,
            "daemon": self.daemon,
            "name": self.name,
            "label": label,
            "level": level,
            "verdict": verdict,
            "error": self.error,
            "latest": self.latest,
            "worst": self.history.overload if len(self.rounds) > 1 else None,
            "rounds": self.rounds,
            "rounds_by_level": self.history.rounds_by_level,
            "pending": self.pending,
            "notes_on_pending": self.notes_on_pending,
        }

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figures, as the result's `summary` lists them."""
        report = self.report
        latest = self.latest or {}
        worst_rounds = self.history.worst_rounds
        return {
            "daemon": self.daemon,
            "name": self.name,
            "level": report["level"],
            "verdict": report["verdict"],
            "duty_cycle": latest.get("duty_cycle"),
            "rpc_load": latest.get("rpc_load"),
            "ops_per_second": latest.get("ops_per_second"),
            "peak_duty_cycle": self.peak("duty_cycle"),
            "peak_rpc_load": self.peak("rpc_load"),
            "rounds_by_level": report["rounds_by_level"],
            "top_probe": worst_rounds.probes.top_name,
            "top_user": worst_rounds.users.top_name,
            "dominant_user": worst_rounds.dominant_user,
            "top_probe_share": worst_rounds.top_probe_share,
            "unexplained_share": worst_rounds.unexplained_share,
            "never_start_jobs": never_start_jobs(self.pending) if self.pending else None,
            "lost_cores": self.pending["lost_cores"] if self.pending else None,
        }

    def _identify(self, sample_or_result: dict[str, Any]) -> None:
        """Stay with the daemon that was found first, even if another would now match."""
        self.daemon = sample_or_result["daemon"]
        self.name = self.name or sample_or_result["name"]
        self.label = self.label or self._make_label()

    def _add_round(self, round_: dict[str, Any]) -> None:
        self.rounds = [*self.rounds, round_][-MAX_ROUNDS_KEPT:]

    def _make_label(self) -> str:
        label = f"{self.daemon or 'the daemon'} on {self.host}"
        name = self.name or self.host
        if self.daemon == "collector":  # Its name is the pool's, with the machine after an @.
            name = name.rpartition("@")[2]
        if name.split(".")[0] != self.host.split(".")[0]:
            label += f" ({name})"
        return label


def watches_of(host: str, options: dict[str, Any]) -> list[Watch]:
    """Make a watch for each entry of `daemons`, which is a daemon or daemon:name."""
    if options["samples"] or not options["daemons"]:
        return [Watch(host, None, options["name"])]
    watches = []
    for entry in dict.fromkeys(options["daemons"]):
        daemon, _, name = entry.strip().partition(":")
        watches.append(Watch(host, daemon.lower() or None, name or options["name"]))
    return watches
