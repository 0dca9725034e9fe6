"""What the page opens with: whether the run failed, where, and how long it took."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

from ..._common.formatting import counted, duration, first_few, number, percent
from ..._common.grouping import grouped
from ..._report.page import Answer
from ..analysis.findings import Findings
from ..analysis.summaries import TaskSummary
from ..model import FATAL_OUTCOMES, Profile, Result
from .findings import largest_parts, share_of_run
from .wording import rough_duration, seconds

_MOST_LOCATIONS = 3
_MOST_PARTS = 3
_PHRASES = {
    "failed": "failed on",
    "killed": "had its worker killed for",
    "unreachable": "could not reach",
    "unfinished": "was still running on",
}


def answer(profile: Profile, tasks: list[TaskSummary], findings: Findings) -> Answer:
    """Say first what went wrong, and otherwise which task was slowest."""
    results = profile.all_results
    hosts = counted(len({result.host for result in results}), "host")
    task_count = len({result.task for result in results})
    failures = [result for result in results if result.outcome in FATAL_OUTCOMES]
    failed_hosts = {result.host for result in failures}

    sentences = []
    figures = [(duration(profile.seconds_with_startup), f"{counted(task_count, 'task')} on {hosts}")]
    if failures:
        subject = "A task" if "outcomes" in profile.unmeasured else "The run"  # The play may have gone on.
        sentences += [f"{subject} failed on {len(failed_hosts):,} of {hosts}.", *_locations(failures)]
        figures.insert(0, (number(len(failed_hosts)), f"of {hosts} failed or could not be reached"))
    if not profile.complete:
        sentences += [
            f"The run was cut short after {duration(profile.seconds_with_startup)}.",
            *_locations(profile.unfinished),
        ]
    if not sentences:
        sentences += _success(profile, tasks)
        if findings.advice:
            saving = rough_duration(findings.advice[0].saving_seconds)
            sentences.append(f"The first advice below would save about {saving}.")
    for label, part_seconds in largest_parts(findings.parts)[:_MOST_PARTS]:
        figures.append((percent(share_of_run(part_seconds, profile)), f"{label}: {seconds(part_seconds)}"))
    return Answer(" ".join(sentences), figures, _failures_left_out(results))


def _locations(results: list[Result]) -> Iterator[str]:
    """Name the tasks, source lines and hosts of these results, the earliest first."""
    earliest_first = sorted(results, key=lambda result: result.end)
    groups = list(grouped(earliest_first, lambda result: (result.task, result.outcome)).items())
    for (task, outcome), group in groups[:_MOST_LOCATIONS]:
        source = f" ({PurePath(task.path).name})" if task.path else ""
        hosts = list(dict.fromkeys(result.host for result in group))
        yield f'"{task.label}"{source} {_PHRASES[outcome]} {first_few(hosts)}.'
    if len(groups) > _MOST_LOCATIONS:
        yield "The tables below have the rest."


def _success(profile: Profile, tasks: list[TaskSummary]) -> Iterator[str]:
    if not tasks:
        yield "No task ran on any host."
        return
    slowest = max(tasks, key=lambda summary: summary.usage.seconds)
    yield f"The run took {duration(profile.seconds_with_startup)}, and no host failed."
    yield f'The slowest task was "{slowest.task.label}", at {duration(slowest.usage.seconds)}.'


def _failures_left_out(results: list[Result]) -> str:
    outcomes = Counter(result.outcome for result in results)
    counts = []
    for outcome in ("rescued", "ignored"):
        if outcomes[outcome]:
            counts.append(counted(outcomes[outcome], f"{outcome} failure"))
    if not counts:
        return ""
    return f"This leaves out {' and '.join(counts)}, which the play went on from."
