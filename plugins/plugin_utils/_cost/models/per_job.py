"""The per_job model: each node of a run has the cheapest instance that holds it, for as long as the run lasts."""

from functools import cached_property

from ..._jobs.selection import Runs
from ..._prices.matching import Offer
from ..scenario import Scenario
from .outcome import Outcome
from .requests import (
    REQUEST_COLUMN_TYPES,
    ResourceRequest,
    billed_seconds_by_request,
    padding_column,
    request_columns,
)

_OFFER_COLUMN_TYPES = {"instance_type": "varchar", "spot": "boolean", "instances": "bigint", "rate": "double"}


class PerJobOutcome(Outcome):
    """Its tables are views, made when first used: a copy of a long history would pass through the disk."""

    def __init__(self, runs: Runs, scenario: Scenario) -> None:
        self.runs = runs
        self.scenario = scenario
        # A request that no instance holds is in neither of these.
        self.offers: dict[ResourceRequest, Offer] = {}
        self.costs: dict[ResourceRequest, float] = {}
        for request, billed_seconds in billed_seconds_by_request(runs, scenario).items():
            offer = request.offer(scenario)
            if offer:
                self.offers[request] = offer
                self.costs[request] = scenario.billed_rate(offer) * offer.instances * billed_seconds / 3600

    @cached_property
    def join_offers(self) -> str:
        """An SQL join that gives a run its request and what it rents, as `offer`."""
        rows = []
        for request, offer in self.offers.items():
            rate = self.scenario.billed_rate(offer)
            rows.append((*request, offer.instance_type.name, offer.spot, offer.instances, rate))
        table = self.runs.db.load("offers", REQUEST_COLUMN_TYPES | _OFFER_COLUMN_TYPES, rows)
        conditions = [f"offer.{name} = {sql}" for name, sql in request_columns(self.scenario).items()]
        return f"left join {table} offer on {' and '.join(conditions)}"

    @cached_property
    def placements(self) -> str:
        """See Outcome."""
        return self.runs.db.new_view(
            "placements",
            f"""
            select run.*, instance_type, spot, instances, rate, instances * rate as own_rate,
                own_rate * (seconds + {padding_column(self.scenario)}) / 3600 as cost
            from {self.runs.table} run {self.join_offers}
            """,
        )

    @cached_property
    def rentals(self) -> str:
        """See Outcome."""
        return self.runs.db.new_view(
            "rentals",
            f"""
            select instance_type, spot, instances, since, seconds, {padding_column(self.scenario)} as padding
            from {self.placements} where instance_type is not null
            """,
        )
