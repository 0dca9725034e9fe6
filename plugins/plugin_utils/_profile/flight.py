"""A result in the making: a worker that has been queued and has not been heard from."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .crews import Crew
from .model import Item, Remote, Result

_LABEL_CHARACTERS = 100


@dataclass
class Flight:
    result: Result
    crew: Crew
    group: str
    exit_code: Callable[[], int | None] = lambda: None
    reported: bool = False
    item_outcomes: list[tuple[str | None, str]] = field(default_factory=list)
    _turns: list[list[float]] = field(default_factory=list)

    def add_item(self, label: object, status: str) -> None:
        # A list or mapping may well hold a password, and would make a poor label.
        plain = isinstance(label, str | int | float) and not self.result.task.no_log
        self.item_outcomes.append((str(label)[:_LABEL_CHARACTERS] if plain else None, status))

    def take_figures(self, figures: dict[str, Any]) -> None:
        for name, value in figures.items():
            setattr(self.result, name, value)

    def take_report(self, figures: dict[str, Any], turns: list[list[float]], remote: list[Any] | None) -> None:
        self.reported = True
        self.take_figures(figures)
        self.result.remote = Remote(*remote) if remote else None
        self._turns = turns

    def items(self) -> tuple[Item, ...]:
        outcomes: list[tuple[str | None, str | None]] = list(self.item_outcomes)
        if len(outcomes) != len(self._turns):  # There is no telling which is which.
            outcomes = [(None, None)] * len(self._turns)
        return tuple(Item(*outcome, *turn) for outcome, turn in zip(outcomes, self._turns, strict=True))

    @property
    def fatal_signal(self) -> int | None:
        """The signal that killed the worker, unless it is one with which Ansible itself stops workers."""
        code = self.exit_code() or 0
        return -code if code < 0 and -code not in (signal.SIGINT, signal.SIGTERM) else None
