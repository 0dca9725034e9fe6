"""What got slower or bigger between two profiles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from .._common.formatting import counted, size
from .._report.terminal import table
from .analysis import Summary, grouped
from .model import Profile
from .notes import some_of
from .tables import has_remote, seconds

# Each figure's name for people, and the kind of threshold that applies to it.
FIGURES = {
    "seconds": ("time", "time"),
    "cpu_seconds": ("CPU", "cpu"),
    "peak_memory_bytes": ("memory", "memory"),
    "remote_cpu_seconds": ("remote CPU", "cpu"),
    "remote_peak_memory_bytes": ("remote memory", "memory"),
}
Identity = tuple[str, str | None, str]  # Play, role and name. Paths and line numbers change too easily.
Figures = dict[str, float | None]


@dataclass(frozen=True)
class Change:
    """Of one figure of a task or, with no task, of the whole run."""

    play: str | None
    role: str | None
    task: str | None
    figure: str
    baseline: float
    current: float

    @property
    def kind(self) -> str:
        return FIGURES[self.figure][1]

    @property
    def percent(self) -> float | None:
        return round(100 * (self.current - self.baseline) / self.baseline, 6) if self.baseline else None

    def cells(self) -> list[str]:
        name = "(whole run)" if self.task is None else _title(self.role, self.task)
        amount = size if self.kind == "memory" else seconds
        growth = "from 0" if self.percent is None else f"{self.percent:+,.0f}%"
        return [name, FIGURES[self.figure][0], amount(self.baseline), amount(self.current), growth]


@dataclass
class Comparison:
    run: list[Change] = field(default_factory=list)
    regressions: list[Change] = field(default_factory=list)
    improvements: list[Change] = field(default_factory=list)
    added: list[Identity] = field(default_factory=list)
    removed: list[Identity] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacles: dict[str, str] = field(default_factory=dict)  # Why a kind of threshold cannot be judged.

    def exceeding(self, thresholds: Mapping[str, float]) -> list[Change]:
        gated = (change for change in self.regressions if change.kind in thresholds)
        return [change for change in gated if change.percent is None or change.percent > thresholds[change.kind]]


def compare(baseline: Profile, current: Profile, noise: Mapping[str, float]) -> Comparison:
    """`noise` is, by kind, the largest difference that does not count."""
    found = Comparison(notes=list(_notes(baseline, current)))
    same_memory = (baseline.meter == "process") == (current.meter == "process")
    before, after = (_figures_by_task(profile, same_memory) for profile in (baseline, current))
    whole = [_figures(Summary(p.results), same_memory) | {"seconds": p.end - p.start} for p in (baseline, current)]
    found.run = list(_changes((None, None, None), *whole))
    changes = [change for task in after if task in before for change in _changes(task, before[task], after[task])]
    for change in sorted(
        found.run + changes, key=lambda c: (list(FIGURES).index(c.figure), -abs(c.current - c.baseline))
    ):
        if abs(change.current - change.baseline) > noise[change.kind]:
            (found.regressions if change.current > change.baseline else found.improvements).append(change)
    found.added = [task for task in after if task not in before]
    found.removed = [task for task in before if task not in after]
    for kind in noise.keys() - {change.kind for change in found.run}:
        found.obstacles[kind] = "one profile has no such figures"
    if not same_memory:
        found.obstacles["memory"] = f"the meters {baseline.meter} and {current.meter} measure memory differently"
        found.notes.append(f"The controller's memory is not compared: {found.obstacles['memory']}.")
    if not before.keys() & after.keys():
        found.obstacles = dict.fromkeys(noise, "the profiles have no task in common")
    for name, profile in (("baseline", baseline), ("current", current)):
        if not profile.complete:
            found.obstacles = dict.fromkeys(noise, f"the {name} run was cut short")
    return found


def comparison_lines(found: Comparison, limit: int) -> Iterator[str]:
    header = ["Task", "Figure", "Baseline", "Current", "Change"]
    yield from table(header, [change.cells() for change in found.run], text_columns=2)
    for title, changes in (("Slower or bigger", found.regressions), ("Faster or smaller", found.improvements)):
        rows = [change.cells() for change in changes if change.task is not None]
        yield ""
        yield from table([title, *header[1:]], rows[:limit], text_columns=2) if rows else [f"{title}: no task."]
        if len(rows) > limit:
            yield f"... and {len(rows) - limit:,} more"
    for title, tasks in (("Added", found.added), ("Removed", found.removed)):
        if tasks:
            yield f"{title}: {some_of([_title(role, name) for _, role, name in tasks])}"
    yield from found.notes


def _title(role: str | None, name: str) -> str:
    return f"{role} : {name}" if role else name


def _figures(summary: Summary, with_memory: bool) -> Figures:
    remote = summary.remote
    return {
        "seconds": summary.seconds,
        "cpu_seconds": summary.cpu_seconds,
        "peak_memory_bytes": summary.peak_memory_bytes if with_memory else None,
        "remote_cpu_seconds": remote.cpu_seconds if remote else None,
        "remote_peak_memory_bytes": remote.peak_memory_bytes if remote else None,
    }


def _figures_by_task(profile: Profile, with_memory: bool) -> dict[Identity, Figures]:
    groups = grouped(profile.results, lambda result: (result.task.play, result.task.role, result.task.name))
    return {task: _figures(Summary(results), with_memory) for task, results in groups.items()}


def _changes(task: tuple[str | None, str | None, str | None], before: Figures, after: Figures) -> Iterator[Change]:
    for figure in FIGURES:
        old, new = before[figure], after[figure]
        if old is not None and new is not None:
            yield Change(*task, figure, round(old, 6), round(new, 6))


def _notes(baseline: Profile, current: Profile) -> Iterator[str]:
    """Differences between the runs themselves, which may explain those in the figures."""
    before, after = (_circumstances(profile) for profile in (baseline, current))
    yield from (
        f"The baseline had {old}, and the current run {new}."
        for old, new in zip(before, after, strict=True)
        if old != new
    )
    for name, profile in (("baseline", baseline), ("current", current)):
        if not profile.complete:
            yield f"The {name} run was cut short."


def _circumstances(profile: Profile) -> list[str]:
    failures = sum(r.status in ("failed", "unreachable", "killed") and not r.ignored for r in profile.results)
    return [
        counted(len({result.host for result in profile.results}), "host"),
        f"{profile.controller.forks or 'unknown'} forks",
        counted(failures, "failed result"),
        "remote figures" if has_remote(profile.results) else "no remote figures",
    ]
