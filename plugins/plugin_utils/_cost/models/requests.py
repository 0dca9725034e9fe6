"""What a run asks of EC2. Millions of runs make only thousands of distinct requests, so each is matched once."""

from typing import NamedTuple

from ..._jobs.selection import Runs
from ..._prices.matching import Offer, Shape
from ..._prices.model import GIB
from ..scenario import Scenario

HEADROOM = 1.2  # over measured use
MEASURABLE_SECONDS = 60  # Schedulers sample use too seldom to judge a shorter run.


class ResourceRequest(NamedTuple):
    """Everything about a run that decides its instances."""

    hosts: int
    host_cores: int
    host_gib: int
    host_gpus: int
    may_spread: bool  # over more hosts than it had
    is_short: bool

    @property
    def host_shape(self) -> Shape:
        """What each host must have."""
        return Shape(self.host_cores, self.host_gib * GIB, self.host_gpus)

    def offer(self, scenario: Scenario) -> Offer | None:
        """The cheapest instances that hold the request, or None."""
        may_use_spot = scenario.spot_for == "all" or (scenario.spot_for == "short" and self.is_short)
        offer = scenario.matcher.cheapest(self.host_shape, may_use_spot)
        if offer:
            return Offer(offer.instance_type, offer.spot, self.hosts)
        if self.may_spread:
            return scenario.matcher.spread(self.host_shape.times(self.hosts), self.hosts, may_use_spot)
        return None


REQUEST_COLUMN_TYPES = {
    "hosts": "integer",
    "host_cores": "integer",
    "host_gib": "bigint",
    "host_gpus": "integer",
    "may_spread": "boolean",
    "is_short": "boolean",
}


def request_columns(scenario: Scenario) -> dict[str, str]:
    """For each field of a request, the SQL that works it out from a run."""
    hosts = "coalesce(nodes, 1)"
    default_memory = float(scenario.default_memory_per_core_gib * GIB)
    used_memory = f"peak_memory_bytes * {HEADROOM}::double"
    memory = f"coalesce(requested_memory_bytes, greatest(cores * {default_memory}::double, {used_memory}))"
    cores = "cores"
    if scenario.right_sized:
        # `least` passes over a null, so what was not measured stays as it was asked for.
        if_measurable = f"case when run_seconds >= {MEASURABLE_SECONDS} then"
        cores = f"least(cores, {if_measurable} ceil(cpu_seconds / run_seconds * {HEADROOM}) end)"
        memory = f"least({memory}, {if_measurable} {used_memory} end)"
    return {
        "hosts": hosts,
        "host_cores": f"ceil({cores} / {hosts})::integer",
        "host_gib": f"ceil({memory} / {hosts} / {GIB})::bigint",
        "host_gpus": f"ceil(gpus / {hosts})::integer",
        "may_spread": "(coalesce(nodes, 2) > 1)",
        "is_short": f"(run_seconds < {float(scenario.spot_below_minutes * 60)})",
    }


def padding_column(scenario: Scenario) -> str:
    """SQL for the seconds that bring a run up to the minimum billed time."""
    # They are billed where the run starts, so that windows side by side add up.
    lacking = f"greatest({float(scenario.minimum_billed_seconds)} - run_seconds, 0)"
    return f"case when since = started then {lacking} else 0 end"


def billed_seconds_by_request(runs: Runs, scenario: Scenario) -> dict[ResourceRequest, float]:
    """The distinct requests of the runs, and for how long each is billed in all."""
    rows = runs.remembered_rows(f"""
        select {", ".join(request_columns(scenario).values())}, total(seconds + {padding_column(scenario)})
        from {runs.table} group by all order by all
    """)
    return {ResourceRequest(*fields): seconds for *fields, seconds in rows}
