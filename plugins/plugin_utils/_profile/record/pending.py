"""What is known of a worker between its start and its result."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..measure.meters import Figures
from ..model import LoopItem, Result

_LABEL_CHARACTERS = 100
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)  # Ansible itself stops workers with these.


class WorkerKey(NamedTuple):
    """How Ansible's events name a worker."""

    host: str
    task_uuid: str


@dataclass
class PendingResult:
    """A result that Ansible's events and the worker's report are still filling in."""

    result: Result
    group: str  # The meter's name for this worker.
    read_exit_code: Callable[[], int | None] = lambda: None
    has_report: bool = False
    item_outcomes: list[tuple[str | None, str]] = field(default_factory=list)  # Label and status, from Ansible.
    item_times: list[list[float]] = field(default_factory=list)  # Start and end, from the worker.

    def add_item_outcome(self, label: object, status: str) -> None:
        """Note how the next item of the loop ended."""
        shown_label = None
        # A list or mapping may well hold a password, and would make a poor label.
        if isinstance(label, str | int | float) and not self.result.task.no_log:
            shown_label = str(label)[:_LABEL_CHARACTERS]
        self.item_outcomes.append((shown_label, status))

    def set_figures(self, figures: Figures) -> None:
        """Copy a meter's figures into the result."""
        for name, value in figures.items():
            setattr(self.result, name, value)

    def loop_items(self) -> tuple[LoopItem, ...]:
        """Join each item's times with its label and status."""
        if len(self.item_outcomes) != len(self.item_times):  # There is no telling which is which.
            return tuple(LoopItem(None, None, start, end) for start, end in self.item_times)
        items = []
        for (label, status), (start, end) in zip(self.item_outcomes, self.item_times, strict=True):
            items.append(LoopItem(label, status, start, end))
        return tuple(items)

    def fatal_signal(self) -> int | None:
        """Return the signal that killed the worker, unless Ansible sent it."""
        exit_code = self.read_exit_code()
        if exit_code is None or exit_code >= 0:
            return None
        signal_number = -exit_code
        if signal_number in _STOP_SIGNALS:
            return None
        return signal_number
