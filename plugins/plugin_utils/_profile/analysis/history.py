"""What is kept of each run for the history, and the run at which something became slower."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Any

from ..model import FATAL_OUTCOMES, WHOLE_SCOPE, Profile
from .compare import usage_by_task
from .summaries import by_role

_RUNS_BEFORE = 10
_LEAST_SECONDS, _LEAST_SHARE, _DEVIATIONS = 0.5, 0.2, 4


@dataclass(frozen=True)
class RunSummary:
    """One run. `times` has the seconds of each `Task` and `Role` by its name."""

    start: float
    seconds: float
    playbook: str  # The names of its plays.
    host_count: int
    kind: str  # A digest of their names, and of --check and the tags.
    outcome: str  # ok, failed or cut short
    times: dict[str, dict[str, float]]
    has_written_names: bool = True  # Releases up to 1.1.0 filled in templates, so their names are never shown.


@dataclass(frozen=True)
class Step:
    """A rise that has lasted until the newest run."""

    kind: str
    name: str
    run: str
    before: float
    after: float
    run_count: int  # since then


def summary_record(profile: Profile) -> dict[str, Any]:
    """Return the fields of a run's summary."""
    hosts = sorted({result.host for result in profile.results})
    tasks: dict[str, float] = {}
    for name, usage in usage_by_task(profile).items():
        tasks[name.label] = round(tasks.get(name.label, 0) + usage.seconds, 3)
    roles = {summary.role: round(summary.usage.seconds, 3) for summary in by_role(profile.results)}
    has_failed = any(result.outcome in FATAL_OUTCOMES for result in profile.results)
    summary = RunSummary(
        start=profile.start,
        seconds=round(profile.seconds, 3),
        playbook=", ".join(dict.fromkeys(result.task.play for result in profile.results)),
        host_count=len(hosts),
        kind=sha256(str([hosts, profile.scope or WHOLE_SCOPE]).encode()).hexdigest()[:12],
        outcome="cut short" if not profile.complete else "failed" if has_failed else "ok",
        times={"Task": tasks, "Role": roles},
    )
    return asdict(summary)


def series_of(runs: dict[str, RunSummary]) -> dict[tuple[str, str], dict[str, float]]:
    """Return the seconds by run, for the whole and for each role and task that the newest good run has."""
    usual = _usual_kind(runs)
    named = [run for run in runs.values() if run.has_written_names]
    series = {("Run", "The whole run"): {name: run.seconds for name, run in runs.items()}}
    for kind in ("Role", "Task") if named else ():
        newest = max(named, key=lambda run: (run.outcome == "ok", run.kind == usual, run.start))
        for label in sorted(newest.times[kind], key=newest.times[kind].__getitem__, reverse=True):
            series[kind, label] = {
                name: run.times[kind][label] for name, run in runs.items() if label in run.times[kind]
            }
    return series


def steps_in(runs: dict[str, RunSummary]) -> Iterator[Step]:
    """Find what became slower. Only runs that went well, and are of the usual kind, are compared."""
    usual = _usual_kind(runs)
    alike = {name for name, run in runs.items() if run.outcome == "ok" and run.kind == usual}
    for (kind, label), series in series_of(runs).items():
        names = [name for name in series if name in alike]
        values = [series[name] for name in names]
        if (index := _step_at(values)) is not None:
            before = statistics.median(values[max(0, index - _RUNS_BEFORE) : index])
            yield Step(kind, label, names[index], before, statistics.median(values[index:]), len(values) - index)


def _usual_kind(runs: dict[str, RunSummary]) -> str | None:
    """Return the commonest kind among the latest good runs, or of equals the newest."""
    kinds = [run.kind for run in runs.values() if run.outcome == "ok"][-_RUNS_BEFORE:]
    return statistics.mode(reversed(kinds)) if kinds else None


def _step_at(values: Sequence[float]) -> int | None:
    """Return the latest place from which all values lie above the noise of those before it."""
    lowest, least_since = min(values, default=0), float("inf")
    for index in range(len(values) - 1, 1, -1):
        least_since = min(least_since, values[index])
        if least_since <= lowest + _LEAST_SECONDS:
            break
        before = values[max(0, index - _RUNS_BEFORE) : index]
        usual = statistics.median(before)
        deviation = 1.5 * statistics.median(abs(value - usual) for value in before)
        if (
            values[index - 1]
            <= usual + max(_LEAST_SECONDS, _LEAST_SHARE * usual, _DEVIATIONS * deviation)
            < least_since
        ):
            return index
    return None
