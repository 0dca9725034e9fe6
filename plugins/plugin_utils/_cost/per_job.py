"""The per_job model: each node of a run has the cheapest instance that holds it, for as long as the run lasts.

A model leaves two things in the database. `costed` is `chosen` with each run's instance and cost. `rentals` is what
EC2 would bill: `instances` of a type from `since` for `seconds`, and `padding` up to the minimum billed time.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .._jobs.database import Database
from .._prices.matching import Matcher, Offer, Shape
from .._prices.model import GIB
from .settings import Settings

HEADROOM = 1.2  # over measured use


class Need(NamedTuple):
    """What decides a run's instance. Millions of runs have only thousands of needs, so each is matched once."""

    hosts: int
    host_cores: int
    host_gib: int
    host_gpus: int
    may_spread: bool
    is_short: bool

    def offer(self, matcher: Matcher) -> Offer | None:
        shape = Shape(self.host_cores, self.host_gib * GIB, self.host_gpus)
        if offer := matcher.cheapest(shape, self.is_short):
            return Offer(offer.kind, offer.spot, self.hosts)
        if self.may_spread:
            return matcher.spread(Shape(*(each * self.hosts for each in shape)), self.hosts, self.is_short)
        return None


Needs = Mapping[Need, float]  # to billed seconds
NEED = ", ".join(Need._fields)


def hourly_rate(offer: Offer | None) -> float | None:
    return offer.rate * offer.instances if offer else None


def price_each_run(db: Database, matcher: Matcher, settings: Settings) -> Needs:
    """It makes only views, since a copy of a long history would pass through the disk."""
    default_memory = float(settings.default_memory_per_core_gib * GIB)
    db.run(f"""
        create view needs as
        select *, coalesce(nodes, 1) as hosts, coalesce(nodes, 2) > 1 as may_spread,
            (cores + hosts - 1) // hosts as host_cores, (gpus + hosts - 1) // hosts as host_gpus,
            ceil(coalesce(
                requested_memory_bytes,
                greatest(cores * {default_memory}::double, peak_memory_bytes * {HEADROOM}::double)
            ) / hosts / {GIB})::bigint as host_gib,
            run_seconds < {float(settings.spot_below_minutes * 60)} as is_short,
            -- The minimum is billed where the run starts, so that windows side by side add up.
            case when since = started then greatest({float(settings.minimum_billed_seconds)} - run_seconds, 0)
                else 0 end as padding
        from chosen
    """)
    billed = db.rows(f"select {NEED}, total(seconds + padding) from needs group by all order by all")
    needs = {Need(*need): seconds for *need, seconds in billed}
    load_offers(db, "offers", matcher, needs)
    db.run(f"""
        create view matched as
        select *, instances * rate as own_rate, own_rate * (seconds + padding) / 3600 as cost
        from needs left join offers using ({NEED});
        create view costed as from matched;
        create view rentals as
        select instance_type, spot, instances, since, seconds, padding from costed where instance_type is not null;
    """)
    return needs


def load_offers(db: Database, table: str, matcher: Matcher, needs: Iterable[tuple[Any, ...]]) -> None:
    """A need that no instance holds gets no row."""
    offers = ((need, Need(*need).offer(matcher)) for need in needs)
    db.load(
        table,
        dict(zip(Need._fields, ["integer", "integer", "bigint", "integer", "boolean", "boolean"], strict=True))
        | {"instance_type": "varchar", "spot": "boolean", "instances": "bigint", "rate": "double"},
        ((*need, offer.kind.name, offer.spot, offer.instances, offer.rate) for need, offer in offers if offer),
    )
