"""What a health check is given, and what it gives back."""

from dataclasses import dataclass, field

from ...model import Facts, Node
from ..traits import Card

EVENT_AGE = 7 * 86400


@dataclass(frozen=True)
class Evidence:
    """All that is known of one node. In the facts, a subset that could not be read is None or absent."""

    node: Node
    facts: Facts
    cards: list[Card] = field(default_factory=list)
    event_age: float = EVENT_AGE  # the seconds after which an event is old, or 0 for never

    def subset(self, name: str) -> Facts:
        """The facts of a subset that is no list. They are empty if it could not be read."""
        return self.facts.get(name) or {}

    @property
    def loads(self) -> list[float]:
        """The load over 1, 5 and 15 minutes."""
        return list(self.subset("kernel").get("load") or [0])

    @property
    def may_run_a_job(self) -> bool:
        """Whether there is any sign of one. It may have started since the scheduler was asked, which the load shows."""
        return self.node.configured.state == "busy" or self.loads[0] >= 1


@dataclass(frozen=True)
class Symptom:
    """What a check finds. Hosts that share a message are listed together, so a host's own figures go in `detail`."""

    severity: str
    message: str
    subject: str = ""
    detail: str = ""
    amount: float | str | None = None
    mark: str = ""  # as in Finding
