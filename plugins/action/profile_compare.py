"""Compares two playbook profiles. Its documentation is in the module of the same name."""

from pathlib import Path
from typing import Any

from ..modules.profile_compare import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.units import MIB
from ..plugin_utils._profile.analysis.compare import QUANTITIES, compare, runs_to_go_by
from ..plugin_utils._profile.model import Profile
from ..plugin_utils._profile.record.profile_file import read_profile
from ..plugin_utils._profile.record.runs import finished_runs
from ..plugin_utils._profile.views.comparison import answer_lines, comparison_lines, comparison_result

_MOST_RUNS = 12
_RUNS_THAT_SHOW_NOISE = 5


class ActionModule(InsightAction):
    """The action hpc.insight.profile_compare."""

    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        """Print the differences, and fail if they are past a threshold."""
        _check_numbers(options)
        current = read_profile(Path(options["current"]))
        baseline, *earlier = runs_to_go_by(_newest_runs(Path(options["baseline"])), current)
        seconds = options["noise_seconds"]
        if seconds is None:
            seconds = 0.1 if len(earlier) + 1 >= _RUNS_THAT_SHOW_NOISE else 0.5
        noise = {"time": seconds, "cpu": seconds, "memory": options["noise_mib"] * MIB}
        comparison = compare(baseline, current, noise, earlier)
        if earlier:
            comparison.notes.append(f"The baseline is the median of {len(earlier) + 1} runs.")
        self.show(comparison_lines(comparison, options["output_limit"]))
        thresholds = _thresholds(options)
        self.show(answer_lines(comparison, thresholds))
        page = _page_of(Path(options["current"]))
        if page:
            self.show([f"Report of the current run: {page}"])
        return comparison_result(comparison, thresholds)


def _newest_runs(path: Path) -> list[Profile]:
    """Read one profile, or the runs in an output_dir, in its runs/ or in any folder of profiles."""
    paths = [path]
    if (path / "runs").is_dir():
        paths = finished_runs(path / "runs")[-_MOST_RUNS:] or paths
    elif path.is_dir() and not (path / "profile.json").exists():
        paths = sorted([*path.glob("*/profile.json"), *path.glob("*.json")])[-_MOST_RUNS:] or paths
    return sorted(map(read_profile, paths), key=lambda run: run.start, reverse=True)


def _page_of(profile_path: Path) -> Path | None:
    """A comparison writes no file, but profile_tasks wrote a page beside the profile."""
    if profile_path.name == "profile.json":
        profile_path = profile_path.parent
    page = profile_path.absolute() / "profile.html"
    if page.is_file():
        return page
    return None


def _check_numbers(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if isinstance(value, int | float) and not value >= 0:  # NaN fails this too.
            raise InsightError(f"{name} is {value}, but must be 0 or more.")


def _thresholds(options: dict[str, Any]) -> dict[str, float]:
    thresholds = {}
    for quantity in QUANTITIES:
        percent = options[f"max_{quantity}_increase_percent"]
        if percent is not None:
            thresholds[quantity] = percent
    return thresholds
