"""One daemon, followed from round to round."""

from dataclasses import dataclass, field
from typing import Any

from ...module_utils._scheduler.errors import SchedulerError
from ...module_utils._scheduler.stats.compare import compare
from .verdict import busiest, judge

MAX_ROUNDS_KEPT = 1000
_TREND_FIGURES = ("sampled_at", "interval_seconds", "duty_cycle", "rpc_load", "ops_per_second", "restarted")
_BUSIEST_KEPT = 5

# {host, label, level, verdict, error, latest: a result of daemon_info or None, rounds: [figures for the trend]}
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
        figures = {key: result[key] for key in _TREND_FIGURES}
        for table in ("probes", "users"):
            rows = busiest(result[table])[:_BUSIEST_KEPT]
            figures[table] = {row["name"]: row["interval_runtime"] for row in rows}
        self._add_round(figures | {"error": None})

    def add_error(self, message: str, sampled_at: float) -> None:
        """Record a round that failed. The last good sample is kept, so the next round covers the gap."""
        self.error = message
        self.latest = None
        figures = dict.fromkeys(_TREND_FIGURES)
        self._add_round(figures | {"sampled_at": sampled_at, "probes": {}, "users": {}, "error": message})

    def peak(self, figure: str) -> float | None:
        """The highest value of a figure in any round that is kept."""
        values = [round_[figure] for round_ in self.rounds if round_[figure] is not None]
        return max(values, default=None)

    @property
    def report(self) -> Report:
        """All that the views and daemon_top.json show of the daemon."""
        label = self.label or self._make_label()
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
        """The headline figures, as the result's `summary` lists them."""
        report = self.report
        latest = self.latest or {}
        return {
            "daemon": self.daemon,
            "name": self.name,
            "level": report["level"],
            "verdict": report["verdict"],
            "duty_cycle": latest.get("duty_cycle"),
            "rpc_load": latest.get("rpc_load"),
            "ops_per_second": latest.get("ops_per_second"),
            "top_probe": _name_of_busiest(latest.get("probes", [])),
            "top_user": _name_of_busiest(latest.get("users", [])),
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


def _name_of_busiest(rows: list[dict[str, Any]]) -> str | None:
    busy_rows = busiest(rows)
    if busy_rows:
        return str(busy_rows[0]["name"])
    return None


def watches_of(host: str, options: dict[str, Any]) -> list[Watch]:
    """Make a watch for each entry of `daemons`, which is a daemon or daemon:name."""
    if options["samples"] or not options["daemons"]:
        return [Watch(host, None, options["name"])]
    watches = []
    for entry in dict.fromkeys(options["daemons"]):
        daemon, _, name = entry.strip().partition(":")
        watches.append(Watch(host, daemon.lower() or None, name or options["name"]))
    return watches
