"""What got slower or bigger between two profiles."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._common.formatting import counted, first_few
from ..._common.grouping import grouped
from ..model import FATAL_OUTCOMES, PROCESS_METER, Profile, Result, name_with_role
from ..templates import could_make
from .summaries import Usage, busy_seconds, has_remote_figures, usage_of

# Noise and thresholds are given for each quantity.
QUANTITIES = ("time", "cpu", "memory")
_QUANTITY_OF_FIGURE = {
    "seconds": "time",
    "cpu_seconds": "cpu",
    "peak_memory_bytes": "memory",
    "remote_cpu_seconds": "cpu",
    "remote_peak_memory_bytes": "memory",
}
_DEVIATIONS = 4


@dataclass(frozen=True)
class TaskName:
    """What matches a task between two runs. Paths and line numbers change too easily."""

    play: str
    role: str | None
    task: str

    @property
    def label(self) -> str:
        """The task's name, after its role's."""
        return name_with_role(self.role, self.task)


@dataclass(frozen=True)
class Change:
    """One figure in both runs."""

    name: TaskName | None  # None stands for the whole run.
    figure: str
    baseline: float
    current: float
    spread: float = 0  # How far above their median the baseline's runs may lie by chance.

    @property
    def quantity(self) -> str:
        """Which of QUANTITIES the figure is."""
        return _QUANTITY_OF_FIGURE[self.figure]

    @property
    def difference(self) -> float:
        """The growth, in the figure's unit."""
        return self.current - self.baseline

    @property
    def percent(self) -> float | None:
        """The growth in percent, or None for growth from 0."""
        if not self.baseline:
            return None
        return round(100 * self.difference / self.baseline, 6)


@dataclass
class Comparison:
    """All differences between two runs."""

    whole_run: list[Change] = field(default_factory=list)
    regressions: list[Change] = field(default_factory=list)
    improvements: list[Change] = field(default_factory=list)
    added: list[TaskName] = field(default_factory=list)
    removed: list[TaskName] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    why_not_comparable: dict[str, str] = field(default_factory=dict)  # By quantity.

    def exceeding(self, max_percent: Mapping[str, float]) -> list[Change]:
        """List the regressions that are past the threshold for their quantity."""
        exceeded = []
        for change in self.regressions:
            if change.quantity not in max_percent:
                continue
            if change.percent is None or change.percent > max_percent[change.quantity]:
                exceeded.append(change)
        return exceeded


def compare(
    baseline: Profile, current: Profile, noise: Mapping[str, float], earlier: Sequence[Profile] = ()
) -> Comparison:
    """Compare two runs. `noise` is, by quantity, the largest difference that does not count.

    With `earlier` runs like the baseline, each figure is held against their median, and their spread does not count.
    """
    figures = list(_QUANTITY_OF_FIGURE)
    memory_mismatch = _memory_mismatch(baseline, current)
    if memory_mismatch:
        figures.remove("peak_memory_bytes")
    if (baseline.unmeasured | current.unmeasured) & {"workers", "packaging"}:  # Its times include the packaging.
        figures.remove("seconds")

    after = usage_by_task(current)
    baselines = [baseline, *earlier]
    befores = [_renamed_as_in(after, usage_by_task(each)) for each in baselines]
    before = befores[0]
    comparison = Comparison(
        whole_run=_changes(None, list(map(_usage_of_run, baselines)), _usage_of_run(current), figures),
        added=[name for name in after if name not in before],
        removed=[name for name in before if name not in after],
        notes=_notes(baseline, current),
    )
    changes = list(comparison.whole_run)
    for name in after:
        if name in before:
            changes += _changes(name, [each[name] for each in befores if name in each], after[name], figures)

    # They are listed figure by figure, with the largest difference first.
    changes.sort(key=lambda change: (figures.index(change.figure), -abs(change.difference)))
    for change in changes:
        if change.difference > max(noise[change.quantity], change.spread):
            comparison.regressions.append(change)
        elif change.difference < -max(noise[change.quantity], change.spread):
            comparison.improvements.append(change)

    shares_a_task = not before.keys().isdisjoint(after)
    comparison.why_not_comparable = _why_not_comparable(baseline, current, comparison.whole_run, shares_a_task)
    return comparison


def _usage_of_run(profile: Profile) -> Usage:
    usage = usage_of(list(map(_without_packaging, profile.results)))
    usage.seconds += profile.seconds - busy_seconds(profile.results)  # The time between tasks.
    return usage


def usage_by_task(profile: Profile) -> dict[TaskName, Usage]:
    """Add up the results of each task, without the packaging of modules."""
    results = map(_without_packaging, profile.results)
    groups = grouped(results, lambda result: TaskName(result.task.play, result.task.role, result.task.name))
    return {name: usage_of(results) for name, results in groups.items()}


def _renamed_as_in(current: dict[TaskName, Usage], baseline: dict[TaskName, Usage]) -> dict[TaskName, Usage]:
    """Pair the tasks whose play or role is a template in one run and filled in in the other, in the order they ran."""
    unpaired = grouped((name for name in current if name not in baseline), lambda name: name.task)
    renamed = {}
    for old, usage in baseline.items():
        candidates = [] if old in current else unpaired.get(old.task, [])
        new = next((name for name in candidates if _agree(name.play, old.play) and _agree(name.role, old.role)), old)
        if new in candidates:
            candidates.remove(new)
        renamed[new] = usage
    return renamed


def _agree(one: str | None, other: str | None) -> bool:
    if one is None or other is None:
        return one == other
    return could_make(one, other) or could_make(other, one)


def _without_packaging(result: Result) -> Result:
    """Leave out the packaging of a module, which moves to another task when tasks are added or removed."""
    return replace(result, start=result.end - result.own_seconds, packaging_seconds=None, packaging_cpu_seconds=None)


def _changes(name: TaskName | None, before: list[Usage], after: Usage, figures: list[str]) -> list[Change]:
    """List those of `figures` that both runs have."""
    old_values = list(map(_values_by_figure, before))
    new_values = _values_by_figure(after)
    changes = []
    for figure in figures:
        olds = [old for values in old_values if (old := values.get(figure)) is not None]
        new = new_values.get(figure)
        if olds and new is not None:
            changes.append(Change(name, figure, round(statistics.median(olds), 6), round(new, 6), _spread(olds)))
    return changes


def _spread(values: list[float]) -> float:
    """The quarter that lies furthest out is left aside, so that one bad run does not excuse everything."""
    usual = statistics.median(values)
    nearest = sorted(values, key=lambda value: abs(value - usual))[: len(values) - len(values) // 4]
    return _DEVIATIONS * statistics.stdev(nearest) if len(nearest) > 1 else 0


def _values_by_figure(usage: Usage) -> dict[str, float | None]:
    values = {"seconds": usage.seconds, "cpu_seconds": usage.cpu_seconds, "peak_memory_bytes": usage.peak_memory_bytes}
    if usage.remote:
        values["remote_cpu_seconds"] = usage.remote.cpu_seconds
        values["remote_peak_memory_bytes"] = usage.remote.peak_memory_bytes
    return values


def _memory_mismatch(baseline: Profile, current: Profile) -> str | None:
    if (baseline.meter == PROCESS_METER) == (current.meter == PROCESS_METER):
        return None
    return f"the meters {baseline.meter} and {current.meter} measure memory differently"


def _why_not_comparable(
    baseline: Profile, current: Profile, whole_run: list[Change], shares_a_task: bool
) -> dict[str, str]:
    if not current.complete:
        return dict.fromkeys(QUANTITIES, "the current run was cut short")
    if not baseline.complete:
        return dict.fromkeys(QUANTITIES, "the baseline run was cut short")
    for run, other, which in ((current, baseline, "current"), (baseline, current, "baseline")):
        if hosts := {host for host, _ in _stops(run) - _stops(other)}:
            return dict.fromkeys(QUANTITIES, f"the {which} run failed on {first_few(sorted(hosts))}")
    if None not in (baseline.scope, current.scope) and baseline.scope != current.scope:
        return dict.fromkeys(QUANTITIES, "the runs differ in --check, --tags or --skip-tags")
    if not shares_a_task:
        return dict.fromkeys(QUANTITIES, "the profiles have no task in common")
    reasons = dict.fromkeys(QUANTITIES, "one profile has no such figures")
    for change in whole_run:
        reasons.pop(change.quantity, None)
    memory_mismatch = _memory_mismatch(baseline, current)
    if memory_mismatch:
        reasons["memory"] = memory_mismatch
    return reasons


def _stops(profile: Profile) -> set[tuple[str, str]]:
    """Return the hosts that failed, each with its task."""
    return {(result.host, result.task.name) for result in profile.results if result.outcome in FATAL_OUTCOMES}


def runs_to_go_by(runs: list[Profile], current: Profile) -> list[Profile]:
    """Choose those of a folder's runs, which come newest first, that are like the newest sound one."""
    others = [run for run in runs if run.start != current.start] or runs
    plays = {result.task.play for result in current.results}
    related = [run for run in others if any(result.task.play in plays for result in run.results)] or others
    related = [run for run in related if run.scope in (None, current.scope)] or related
    related = [run for run in related if _circumstances(run)[0] == _circumstances(current)[0]] or related
    sound = [run for run in related if run.complete and _stops(run) <= _stops(current)] or related[:1]

    def kind(run: Profile) -> object:
        return run.meter, _circumstances(run), set(usage_by_task(run))

    newest = kind(sound[0])
    return [run for run in sound if kind(run) == newest]


def _notes(baseline: Profile, current: Profile) -> list[str]:
    """List differences between the runs themselves, which may explain those in the figures."""
    notes = []
    for old, new in zip(_circumstances(baseline), _circumstances(current), strict=True):
        if old != new:
            notes.append(f"The baseline had {old}, and the current run {new}.")
    if not baseline.complete:
        notes.append("The baseline run was cut short.")
    if not current.complete:
        notes.append("The current run was cut short.")
    memory_mismatch = _memory_mismatch(baseline, current)
    if memory_mismatch:
        notes.append(f"The controller's memory is not compared: {memory_mismatch}.")
    return notes


def _circumstances(profile: Profile) -> list[str]:
    hosts = {result.host for result in profile.results}
    failures = [result for result in profile.results if result.status in FATAL_OUTCOMES and not result.ignored]
    return [
        counted(len(hosts), "host"),
        f"{profile.controller.forks or 'unknown'} forks",
        counted(len(failures), "failed result"),
        "remote figures" if has_remote_figures(profile.results) else "no remote figures",
    ]
