"""Sentences that several views share."""

from collections.abc import Sequence

from .model import Profile

_NAMED = 5


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def interruption(profile: Profile) -> list[str]:
    if profile.complete:
        return []
    running = some_of([f'"{result.task.label}" on {result.host}' for result in profile.unfinished])
    return ["The run was cut short, so this is only what had finished." + (running and f" Still running: {running}.")]
