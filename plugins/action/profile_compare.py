"""Compares two playbook profiles. Its documentation is in the module of the same name."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..modules.profile_compare import DOCUMENTATION
from ..plugin_utils._ansible.action import InsightAction
from ..plugin_utils._common.errors import InsightError
from ..plugin_utils._common.formatting import printable
from ..plugin_utils._profile.compare import Change, Comparison, compare, comparison_lines
from ..plugin_utils._profile.notes import some_of
from ..plugin_utils._profile.store import read_profile


class ActionModule(InsightAction):
    documentation = DOCUMENTATION

    def perform(self, options: dict[str, Any]) -> dict[str, Any]:
        for name, value in options.items():
            if isinstance(value, int | float) and not value >= 0:
                raise InsightError(f"{name} is {value}, but must be 0 or more.")
        noise = dict.fromkeys(("time", "cpu"), options["noise_seconds"]) | {"memory": options["noise_mib"] * 2**20}
        thresholds = {kind: limit for kind in noise if (limit := options[f"max_{kind}_increase_percent"]) is not None}
        found = compare(read_profile(Path(options["baseline"])), read_profile(Path(options["current"])), noise)
        self.show(comparison_lines(found, options["output_limit"]))
        exceeded = found.exceeding(thresholds)
        result = {
            "changed": False,
            "run": _plain(found.run),
            "regressions": _plain(found.regressions),
            "improvements": _plain(found.improvements),
            "exceeded": _plain(exceeded),
            "added": [dict(zip(("play", "role", "task"), task, strict=True)) for task in found.added],
            "removed": [dict(zip(("play", "role", "task"), task, strict=True)) for task in found.removed],
            "notes": found.notes,
        }
        failure = _failure(found, thresholds, exceeded)
        return result | {"failed": True, "msg": printable(failure)} if failure else result


def _plain(changes: list[Change]) -> list[dict[str, Any]]:
    return [asdict(change) | {"percent": change.percent} for change in changes]


def _failure(found: Comparison, thresholds: dict[str, float], exceeded: list[Change]) -> str | None:
    """A gate that cannot judge does not pass."""
    for kind in thresholds:
        if kind in found.obstacles:
            return (
                f"max_{kind}_increase_percent cannot be judged, because {found.obstacles[kind]}. "
                "Compare two complete runs of one playbook with the same meter, or leave the option out."
            )
    if exceeded:
        return "Past the threshold: " + some_of(["{} ({} from {} to {}, {})".format(*c.cells()) for c in exceeded])
    return None
