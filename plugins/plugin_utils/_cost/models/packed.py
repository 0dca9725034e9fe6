"""The packed model: runs share the instances of an autoscaled cluster, and boot and idle time are billed."""

from collections.abc import Iterator
from functools import cache, cached_property

from ..._common.errors import InsightError
from ..._prices.matching import Offer
from ..._prices.model import GIB
from .autoscaler import Autoscaler, Run
from .outcome import Outcome
from .per_job import PerJobOutcome

MAX_NODES = 50_000_000
_INSTANCE_COLUMN_TYPES = {
    "number": "integer",
    "instance_type": "varchar",
    "spot": "boolean",
    "vcpus": "integer",
    "rate": "double",
    "launched": "double",
    "stopped": "double",
}


class PackedOutcome(Outcome):
    """It starts from what each run would rent on its own, which decides the family and whether it is on spot."""

    def __init__(self, per_job: PerJobOutcome) -> None:
        self.runs = per_job.runs
        self.scenario = per_job.scenario
        self._per_job = per_job
        self._db = per_job.runs.db
        self._refuse_too_many_nodes()
        cluster = Autoscaler(self.scenario.matcher, self.scenario.boot_seconds, self.scenario.idle_seconds)
        hosts = ((run.position, instance.number) for run, instance in cluster.place(self._runs_in_order()))
        self._hosts = self._db.load("hosts", {"position": "bigint", "number": "integer"}, hosts)
        self._instances = self._db.load("instances", _INSTANCE_COLUMN_TYPES, self._instance_rows(cluster))

    def _refuse_too_many_nodes(self) -> None:
        nodes = self._db.value(f"select coalesce(sum(instances), 0) from {self._per_job.placements}")
        if nodes > MAX_NODES:
            raise InsightError(
                f"The jobs' node counts add up to {nodes:,}, and the packed model takes {MAX_NODES:,} at most. "
                "Choose a shorter window with start and end, or use the per_job model."
            )

    def _runs_in_order(self) -> Iterator[Run]:
        types = {instance_type.name: instance_type for instance_type in self.scenario.matcher.types}

        @cache
        def offer(name: str, spot: bool, instances: int) -> Offer:
            return Offer(types[name], spot, instances)

        rows = self._db.stream(f"""
            select position, started, started + run_seconds, host_cores, host_gib * {GIB}, host_gpus,
                instance_type, spot, instances
            from {self.runs.table} {self._per_job.join_offers}
            where instance_type is not null order by started, run_seconds desc, position
        """)
        for position, start, end, cores, memory, gpus, name, spot, instances in rows:
            yield Run(position, start, end, cores, memory, gpus, offer(name, spot, instances))

    def _instance_rows(self, cluster: Autoscaler) -> Iterator[tuple[object, ...]]:
        for instance in cluster.instances:
            instance_type = instance.offer.instance_type
            rate = self.scenario.billed_rate(instance.offer)
            launched = instance.first_start - self.scenario.boot_seconds
            stopped = instance.last_end + self.scenario.idle_seconds
            yield instance.number, instance_type.name, instance.offer.spot, instance_type.vcpus, rate, launched, stopped

    @cached_property
    def rentals(self) -> str:
        """See Outcome. Each row is one instance, with its `number`."""
        start, end = self.runs.selection.bounds
        return self._db.new_view(
            "rentals",
            f"""
            select number, instance_type, spot, vcpus, rate, 1 as instances,
                greatest(launched, {start}) as since,
                round(least(stopped, {end}) - since, 3) as seconds,
                greatest({float(self.scenario.minimum_billed_seconds)} - (stopped - launched), 0) as padding
            from {self._instances}
            """,
        )

    @cached_property
    def placements(self) -> str:
        """See Outcome. A run's part of an instance's bill goes by what it would have cost on its own."""
        bills = self._db.new_table(
            "bills",
            f"""
            with weights as (
                select position, number, rate * greatest(seconds, 0.001) as weight
                from {self._hosts} join {self._per_job.placements} using (position)
            ),
            whole_weights as (select number, total(weight * 1e3) / 1e3 as whole from weights group by number)
            select position, min(instance_type) as instance_type, bool_or(spot) as spot, min(rate) as rate,
                total(rate * (seconds + padding) / 3600 * weight / whole) as cost
            from weights join whole_weights using (number) join {self.rentals} using (number)
            group by position
            """,
        )
        return self._db.new_view(
            "placements",
            f"""
            select alone.* exclude (instance_type, spot, rate, cost), bill.* exclude (position)
            from {self._per_job.placements} alone left join {bills} bill using (position)
            """,
        )

    def peak_vcpus(self) -> dict[str, dict[str, int]]:
        """The most vCPUs at once in each family, on demand and on spot, which is what EC2's quotas count."""
        rows = self._db.rows(f"""
            with changes as (
                select case when spot then 'spot' else 'on_demand' end as bought,
                    split_part(instance_type, '.', 1) as family,
                    unnest([since, since + greatest(seconds, 0.001)]) as moment,
                    unnest([vcpus, -vcpus]) as change
                from {self.rentals}
            )
            select bought, family, max(level)
            from (select *, sum(change) over (partition by bought, family order by moment) as level from changes)
            group by all order by all
        """)
        peaks: dict[str, dict[str, int]] = {"on_demand": {}, "spot": {}}
        for bought, family, peak in rows:
            peaks[bought][family] = peak
        return peaks
