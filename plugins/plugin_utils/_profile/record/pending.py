"""What is known of a worker between its start and its result."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..measure.meters import Figures
from ..model import RESOURCE_FIELDS, LoopItem, Result

_LABEL_CHARACTERS = 100
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)  # Ansible itself stops workers with these.


class WorkerKey(NamedTuple):
    """How Ansible's events name a worker."""

    host: str
    task_uuid: str


class ItemOutcome(NamedTuple):
    """What Ansible says of one item of a loop."""

    label: Any
    status: str
    command_seconds: float | None = None


@dataclass
class PendingResult:
    """A result that Ansible's events and the worker's report are still filling in."""

    result: Result
    group: str  # The meter's name for this worker.
    read_exit_code: Callable[[], int | None] = lambda: None
    has_report: bool = False
    item_outcomes: list[ItemOutcome] = field(default_factory=list)
    item_times: list[list[float]] = field(default_factory=list)  # Start and end, from the worker.

    def add_item_outcome(self, outcome: ItemOutcome) -> None:
        """Note how the next item of the loop ended."""
        label = self.result.task.written.label_of_item(len(self.item_outcomes), outcome.label)
        self.item_outcomes.append(outcome._replace(label=label and label[:_LABEL_CHARACTERS]))

    def set_figures(self, figures: Figures) -> None:
        """Copy a meter's figures into the result."""
        for name, value in figures.items():
            setattr(self.result, name, value)

    def forget_resources(self) -> None:
        """Keep only the times, since the work was done where the meter could not see it."""
        for name in RESOURCE_FIELDS:
            setattr(self.result, name, None)

    def loop_items(self) -> tuple[LoopItem, ...]:
        """Join each item's times with its label and status."""
        if len(self.item_outcomes) != len(self.item_times):  # There is no telling which is which.
            return tuple(LoopItem(None, None, start, end) for start, end in self.item_times)
        items = []
        for outcome, (start, end) in zip(self.item_outcomes, self.item_times, strict=True):
            items.append(LoopItem(outcome.label, outcome.status, start, end, outcome.command_seconds))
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
