"""The packed model: replaces the per_job model's `costed` and `rentals` with those of an autoscaled cluster."""

from functools import cache

from .._common.errors import InsightError
from .._jobs.database import Database
from .._jobs.selection import Selection
from .._prices.matching import Matcher, Offer
from .._prices.model import GIB
from .autoscaler import Autoscaler, Run
from .settings import Settings

MAX_PLACEMENTS = 50_000_000


def pack_runs(db: Database, matcher: Matcher, settings: Settings, selection: Selection) -> None:
    if (placements := db.value("select coalesce(sum(instances), 0) from costed")) > MAX_PLACEMENTS:
        raise InsightError(
            f"The packed model would place {placements:,} nodes of jobs, and its limit is {MAX_PLACEMENTS:,}. "
            "Choose a shorter window with start and end, or use the per_job model."
        )
    kinds = {kind.name: kind for kind in matcher.types}
    offer = cache(lambda name, spot, instances: Offer(kinds[name], spot, instances))
    runs = (
        Run(key, start, end, cores, memory, gpus, offer(name, spot, instances))
        for key, start, end, cores, memory, gpus, name, spot, instances in db.stream(f"""
            select position, started, started + run_seconds, host_cores, host_gib * {GIB}, host_gpus,
                instance_type, spot, instances
            from costed where instance_type is not null order by started, run_seconds desc, position
        """)
    )
    cluster = Autoscaler(matcher, settings.boot_seconds, settings.idle_seconds)
    db.load(
        "placements",
        {"position": "bigint", "number": "integer"},
        ((run.key, instance.number) for run, instance in cluster.place(runs)),
    )
    db.load(
        "fleet",
        {"number": "integer", "instance_type": "varchar", "spot": "boolean"}
        | dict.fromkeys(("rate", "launched", "stopped"), "double"),
        (
            (
                each.number,
                each.offer.kind.name,
                each.offer.spot,
                each.rate,
                each.first_start - settings.boot_seconds,
                each.last_end + settings.idle_seconds,
            )
            for each in cluster.instances
        ),
    )
    start, end = selection.bounds
    # A run's part of an instance's bill goes by what it would have cost on its own.
    db.run(f"""
        drop view rentals;
        drop view costed;
        create table rentals as
        select number, instance_type, spot, rate, 1 as instances, greatest(launched, {start}) as since,
            round(least(stopped, {end}) - since, 3) as seconds,
            greatest({float(settings.minimum_billed_seconds)} - (stopped - launched), 0) as padding
        from fleet;
        create table packed as
        with weighed as (
            select position, number, rate * greatest(seconds, 0.001) as weight
            from placements join matched using (position)
        )
        select position, min(instance_type) as packed_type, bool_or(spot) as packed_spot, min(rate) as packed_rate,
            total(rate * (seconds + padding) / 3600 * weight / whole) as packed_cost
        from weighed
        join (select number, total(weight * 1e3) / 1e3 as whole from weighed group by number) using (number)
        join rentals using (number)
        group by position;
        create view costed as
        select * exclude (packed_type, packed_spot, packed_rate, packed_cost)
            replace (packed_type as instance_type, packed_spot as spot, packed_rate as rate, packed_cost as cost)
        from matched left join packed using (position);
    """)


def peak_vcpus(db: Database, matcher: Matcher) -> dict[str, dict[str, int]]:
    """The most vCPUs at once in each family, on demand and on spot, which is what EC2's quotas count."""
    db.load("sizes", {"instance_type": "varchar", "vcpus": "integer"}, ((k.name, k.vcpus) for k in matcher.types))
    peaks: dict[str, dict[str, int]] = {"on_demand": {}, "spot": {}}
    for spot, family, peak in db.rows("""
        with changes as (
            select spot, split_part(instance_type, '.', 1) as family,
                unnest([since, since + greatest(seconds, 0.001)]) as moment, unnest([vcpus, -vcpus]) as change
            from rentals join sizes using (instance_type)
        )
        select spot, family, max(level)
        from (select *, sum(change) over (partition by spot, family order by moment) as level from changes)
        group by all order by all
    """):
        peaks["spot" if spot else "on_demand"][family] = peak
    return peaks
