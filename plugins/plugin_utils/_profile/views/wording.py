"""Figures and sentences that several views word in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..._common.formatting import UNKNOWN, percent
from ..analysis.waits import Waits
from ..model import Profile

_MOST_NAMES = 5


@dataclass(frozen=True)
class WaitText:
    """One kind of wait, ready to be shown."""

    cause: str
    time: str
    share_of_run: str


def seconds(value: float | None) -> str:
    """Format a time as ansible.posix.profile_tasks does, such as "2.79s"."""
    if value is None:
        return UNKNOWN
    return f"{value:,.2f}s"


def first_few(names: Sequence[str]) -> str:
    """Join the first names, and count the rest."""
    text = ", ".join(names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        text += f" and {len(names) - _MOST_NAMES:,} more"
    return text


def interruption_note(profile: Profile) -> str:
    """Say that a run was cut short, and what was still running."""
    note = "The run was cut short, so this is only what had finished."
    running = [f'"{result.task.label}" on {result.host}' for result in profile.unfinished]
    if running:
        note += f" Still running: {first_few(running)}."
    return note


def wait_texts(profile: Profile, waits: Waits) -> list[WaitText]:
    """Word what the run waited for."""
    seconds_by_cause = {
        "Waiting on stragglers": waits.for_stragglers,
        "Waiting for a free fork": waits.for_fork,
        "Between tasks, with no worker running": waits.no_worker,
    }
    texts = []
    for cause, waited in seconds_by_cause.items():
        share = waited / profile.seconds if profile.seconds else None
        texts.append(WaitText(cause, seconds(waited), percent(share)))
    return texts
