"""The packed model: runs share the instances of an autoscaled cluster, and boot and idle time are billed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..._common.errors import InsightError
from ..._common.units import GIB
from ..._jobs.database import Column
from ..._prices.matching import Offer
from .autoscaler import Autoscaler, Run
from .hourly import Rentals
from .offers import Offers
from .outcome import BaseOutcome, PerJobOutcome

MAX_NODES = 50_000_000


class PackedOutcome(BaseOutcome):
    """An outcome on shared instances. What a run would rent on its own decides its family and whether it is on spot.

    It has an offer for each type on demand, and then one for each type on spot.
    """

    def __init__(self, per_job: PerJobOutcome) -> None:
        self.runs = per_job.runs
        self.scenario = scenario = per_job.scenario
        self.per_job = per_job
        nodes = int(per_job.offers.instances[per_job.requests.timing.request].sum())
        if nodes > MAX_NODES:
            raise InsightError(
                f"The jobs' node counts add up to {nodes:,}, and the packed model takes {MAX_NODES:,} at most. "
                "Choose a shorter period with start and end, or use the per_job model."
            )
        # Families differ in speed and in their GPUs, which only the simulator's rules pass over.
        cluster = Autoscaler(scenario.matcher, scenario.boot_seconds, scenario.idle_seconds, not scenario.is_realistic)
        hosts = ((run.position, instance.number) for run, instance in cluster.place(self._runs_in_order()))
        self._hosts = self.runs.db.load("hosts", {"position": "bigint", "number": "integer"}, hosts)
        self._rentals = self._rentals_of(cluster)
        self.offers = self._offers(with_spot=True)
        self.on_demand_offers = self._offers(with_spot=False) if scenario.is_realistic else None

    def _runs_in_order(self) -> Iterator[Run]:
        needs = self._needs_by_request()
        start = "started"
        if self.scenario.starts == "submitted":
            start = "started - coalesce(wait, 0)"
        rows = self.runs.db.stream(f"""
            select position, {start} as start, start + run_seconds / speed, offer.number
            from {self.runs.table} {self.per_job.join_offers}
            where instance_type is not null order by start, run_seconds desc, position
        """)
        for position, begins, ends, request in rows:
            yield Run(position, begins, ends, *needs[request])

    def _needs_by_request(self) -> list[tuple[int, int, float, Offer]]:
        """List the cores, memory and GPUs that a request takes of a shared instance, and its own offer."""
        requests, offers = self.per_job.requests, self.per_job.offers
        gib = requests.memory_bytes(self.scenario) // GIB
        held_gpus = np.floor(requests.gpus * requests.gpu_share * 1024) / 1024  # These add up with no rounding.
        whole = np.ceil(offers.instances).astype(int)
        columns = (offers.type_number, offers.spot, whole, requests.cores, gib.astype(int), held_gpus)
        needs = []
        for type_number, spot, instances, cores, gib, gpus in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            instance_type = self.scenario.types[type_number]
            # GPU work may have had more cores than come with its GPUs there.
            capacity = self.scenario.rules.capacity(instance_type)
            cores = min(cores, capacity.cores)
            if gpus and capacity.gpus and self.scenario.is_realistic:
                cores = min(cores, max(int(capacity.cores * gpus / capacity.gpus), 1))
            needs.append((cores, gib * GIB, gpus, Offer(instance_type, spot, instances)))
        return needs

    def _rentals_of(self, cluster: Autoscaler) -> Rentals:
        """Make a rental for each instance, in the order of their numbers."""
        scenario = self.scenario
        numbers = {instance_type.name: number for number, instance_type in enumerate(scenario.types)}
        offer = np.zeros(len(cluster.instances), dtype=np.int64)
        launched, stopped = np.zeros((2, len(cluster.instances)))
        for instance in cluster.instances:
            offer[instance.number] = numbers[instance.offer.instance_type.name] + instance.offer.spot * len(numbers)
            launched[instance.number] = instance.first_start - scenario.boot_seconds
            stopped[instance.number] = instance.last_end + scenario.idle_seconds
        start, end = self.runs.selection.bounds
        since = np.clip(launched, start, end)
        seconds = (np.clip(stopped, start, end) - since).round(3)
        return Rentals(offer, since, seconds, np.maximum(scenario.minimum_billed_seconds - (stopped - launched), 0))

    def _offers(self, with_spot: bool) -> Offers:
        types = self.scenario.types
        on_demand = [instance_type.on_demand for instance_type in types]
        spot = [
            (instance_type.spot or instance_type.on_demand) * (1 + self.scenario.spot_rework) for instance_type in types
        ]
        ones = np.ones(2 * len(types))
        return Offers(
            type_number=np.tile(np.arange(len(types)), 2),
            spot=np.repeat([False, with_spot], len(types)),
            instances=ones,
            speed=ones,
            rate=np.array(on_demand + (spot if with_spot else on_demand)),
        )

    @cached_property
    def billed_seconds(self) -> Column:
        """The seconds for which each offer is billed in all, with boot and idle time."""
        rentals = self._rentals
        return np.bincount(rentals.offer, rentals.seconds + rentals.padding, len(self.offers.rate))

    def rentals(self) -> Iterator[Rentals]:
        """Yield the rentals of all instances, in one part."""
        yield self._rentals

    @cached_property
    def placements(self) -> str:
        """A view as in BaseOutcome. A run's part of an instance's bill goes by what it would have cost alone."""
        db = self.runs.db
        column_types = {"number": "integer", "instance_type": "varchar", "spot": "boolean", "rate": "double"}
        instances = db.load("instances", column_types | {"cost": "double"}, self._instance_rows())
        bills = db.new_table(
            "bills",
            f"""
            with weights as (
                select position, number, least(instances, 1) * rate * greatest(seconds / speed, 0.001) as weight
                from {self._hosts} join {self.per_job.placements} using (position)
            ),
            whole_weights as (select number, total(weight * 1e3) / 1e3 as whole from weights group by number)
            select position, min(instance_type) as instance_type, bool_or(spot) as spot, min(rate) as rate,
                total(cost * weight / whole) as cost
            from weights join whole_weights using (number) join {instances} using (number)
            group by position
            """,
        )
        return db.new_view(
            "placements",
            f"""
            select alone.* exclude (instance_type, spot, rate, cost), bill.* exclude (position)
            from {self.per_job.placements} alone left join {bills} bill using (position)
            """,
        )

    def _instance_rows(self) -> Iterator[tuple[object, ...]]:
        offer, _, seconds, padding = self._rentals
        names = np.array([instance_type.name for instance_type in self.scenario.types])
        rate = self.offers.rate[offer]
        columns = (
            names[self.offers.type_number[offer]],
            self.offers.spot[offer],
            rate,
            rate * (seconds + padding) / 3600,
        )
        return zip(range(len(offer)), *(column.tolist() for column in columns), strict=True)

    def peak_vcpus(self) -> dict[str, dict[str, int]]:
        """Return the most vCPUs at once in each family, on demand and on spot, as EC2's quotas count them."""
        offer, since, seconds, _ = self._rentals
        types = self.scenario.types
        type_number = self.offers.type_number[offer]
        families = np.array([instance_type.family for instance_type in types])[type_number]
        vcpus = np.array([instance_type.vcpus for instance_type in types])[type_number]
        peaks: dict[str, dict[str, int]] = {"on_demand": {}, "spot": {}}
        for bought, spot in (("on_demand", False), ("spot", True)):
            is_bought_so = self.offers.spot[offer] == spot
            for family in np.unique(families[is_bought_so]).tolist():
                members = is_bought_so & (families == family)
                peaks[bought][family] = most_at_once(since[members], seconds[members], vcpus[members])
        return peaks


def most_at_once(since: Column, seconds: Column, sizes: Column) -> int:
    """Return the largest sum of the sizes of spans that overlap."""
    moments = np.concatenate([since + np.maximum(seconds, 0.001), since])  # At one moment, ends come before starts.
    changes = np.concatenate([-sizes, sizes])
    return int(np.ceil(changes[np.argsort(moments, kind="stable")].cumsum().max(initial=0) - 1e-6))
