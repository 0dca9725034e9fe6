"""From the runs and the settings to everything that the views show."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from .._common.errors import InsightError
from .._cost.window import LEAST_DAYS, Window
from .._jobs.database import Column
from .._jobs.history import RecordCounts
from .._jobs.pseudonyms import Disguise, disguise_of
from .._site.cluster import MAX_NODES, Cluster
from .._totals.model import Totals
from .._totals.size import ClusterSize
from .._totals.wait_causes import find_waits
from .choice import Choice, Way
from .decision import Decision, Planner
from .demand import Demand, demand_of
from .ec2_needs import Ec2Needs, needs_of
from .economics.cloud import Cloud
from .fitting import Fit, fit_to_log, logged_cluster
from .limits import Limits, limits_for
from .replay import Replayer, Schedule
from .search import THRESHOLDS, Search
from .settings import PlanSettings
from .stages import Stages
from .tipping import TippingPoint, tipping_points
from .waits import Replayed, Waits, logged_waits, summarise, waits_of

MOSTLY = 0.5
NEGLIGIBLE_SHARE = 0.01  # A choice is ruled out if the jobs that it cannot run hold more of the core time.


class Exceptions(NamedTuple):
    """Masks over the jobs of a demand, which say what keeps a job from some choice."""

    stays_home: Column  # by the option workloads
    fits_no_instance: Column
    fits_no_node: Column  # however many there were
    has_no_group: Column  # No group takes its queue.


@dataclass(frozen=True)
class Analysis:
    """The figures that the views show. The views need no database."""

    settings: PlanSettings
    records: RecordCounts
    disguise: Disguise  # Queues have their real names here, and are shown through this.
    size: ClusterSize
    demand: Demand
    exceptions: Exceptions
    cluster: Cluster  # as given
    logged_cluster: Cluster  # the one that the fit takes to have run the log
    logged: Waits
    schedule: Schedule
    fitted_schedule: Schedule
    replay: Replayed
    fitted: Replayed
    fit: Fit
    schedule_as_logged: Schedule  # These two are on `logged_cluster`, with no bursting.
    fitted_as_logged: Waits
    limits: Limits
    full_share: float | None  # of the logged waits, which were for a full cluster
    window: Window | None  # None if nothing was priced
    as_given: Choice
    decision: Decision | None = None  # None without a search
    tipping_points: Sequence[TippingPoint] = ()
    move_steps: Sequence[tuple[str, float]] = ()  # the yearly cost in "job_cost", and after "limit" and "growth"
    ec2_needs: Ec2Needs | None = None

    @property
    def compared(self) -> list[Choice]:
        """The choices that were found, or without a search the cluster as given."""
        return self.decision.found if self.decision else [self.as_given]

    @property
    def in_cloud(self) -> Choice | None:
        """The choice that `ec2_needs` are for."""
        return self.decision.best_in_cloud if self.decision else self.as_given

    @property
    def is_too_short(self) -> bool:
        """Whether the log is too short to commit on, or to decide by."""
        return bool(self.window and self.window.days < LEAST_DAYS)

    @property
    def has_no_partition(self) -> bool:
        """Whether no node takes any of the log's queues."""
        return bool(self.exceptions.has_no_group[self.demand.is_selected].all())

    def queue_label(self, queue: str) -> str:
        """Return what the report calls a queue."""
        return self.disguise.queue(queue) or "(none)"

    def share_of_work(self, jobs: Column) -> float:
        """Return the share of the selected jobs' core time that these have."""
        work = self.demand.core_seconds * self.demand.is_selected
        return float(work[jobs].sum() / (work.sum() or 1))


def analyse(totals: Totals, settings: PlanSettings, cloud: Cloud, show: Callable[[str], None]) -> Analysis:
    """Replay the cluster as given, fit the replay, and search if that is wanted."""
    history = totals.history
    if not history.runs.count():
        raise InsightError("No finished job is left to replay. Check src, start, end and the filters.")
    demand = demand_of(history.runs)
    ran_on = logged_cluster(demand, totals.size)
    cluster = (settings.given or totals.size.described or ran_on).checked()
    if totals.site.pseudonymize:
        ran_on, cluster = ran_on.with_numbered_groups(), cluster.with_numbered_groups()
    uses_cloud = settings.search or settings.burst_after is not None
    workloads = totals.site.workloads
    stays_home = np.array([workloads.of_queue(queue).on_premises for queue in demand.queue_names])[demand.queue]
    has_group = np.array([any(group.takes(queue) for group in cluster.groups) for queue in demand.queue_names])
    fits_no_instance = ~cloud.holds(demand) if uses_cloud else np.zeros(len(demand), dtype=bool)
    replayer = Replayer(demand, settings.policy, ~(stays_home | fits_no_instance))
    fits_no_node = ~replayer.fits(cluster.with_counts([MAX_NODES] * len(cluster.groups)))

    up = 1 - settings.owning.spare_share
    working = cluster.with_counts(math.floor(round(count * up, 6)) for count in cluster.counts)
    schedule = on_logged_cluster = replayer.replay(working, settings.burst_after)
    if ran_on != working or settings.burst_after is not None:
        on_logged_cluster = replayer.replay(ran_on)
    fit = fit_to_log(on_logged_cluster)
    fitted_schedule = fit.applied_to(schedule)
    fitted = summarise(fitted_schedule)
    logged, fitted_as_logged = logged_waits(demand), summarise(fit.applied_to(on_logged_cluster)).waits
    full_share = _full_share(totals) if fit.extras else None
    stages = Stages(replayer, fit, cloud, nodes_end_waits=full_share is None or full_share >= MOSTLY)
    stage = stages.on(working, settings.burst_after, fitted)
    stage = replace(stage, wait_range=cache(lambda: stages.wait_range(schedule)))
    way: Way = "buy" if settings.burst_after is None else "burst"
    analysis = Analysis(
        settings=settings,
        records=history.records,
        disguise=disguise_of(history.runs.db),
        size=totals.size,
        demand=demand,
        exceptions=Exceptions(stays_home, fits_no_instance, fits_no_node, ~has_group[demand.queue]),
        cluster=cluster,
        logged_cluster=ran_on,
        logged=logged,
        schedule=schedule,
        fitted_schedule=fitted_schedule,
        replay=summarise(schedule),
        fitted=fitted,
        fit=fit,
        schedule_as_logged=on_logged_cluster,
        fitted_as_logged=fitted_as_logged,
        limits=limits_for(logged, fitted_as_logged if cluster.owned else logged, demand, settings.max_wait),
        full_share=full_share,
        window=cloud.window if uses_cloud else None,
        as_given=Choice(way, cluster, [stage] * settings.owning.horizon.years, settings.owning, cluster.counts),
    )
    if settings.search and not analysis.has_no_partition:
        if history.runs.selection.filters:  # The choices are then for those jobs alone, as the cloud's bill is.
            selected = demand.is_selected
            stages = replace(
                stages, replayer=Replayer(demand.only(selected), settings.policy, replayer.may_burst[selected])
            )
        analysis = _with_decision(analysis, stages, show)
    bill = analysis.in_cloud.bill if analysis.in_cloud else None
    return replace(analysis, ec2_needs=needs_of(bill.outcome) if bill else None)


def _full_share(totals: Totals) -> float | None:
    causes = find_waits(totals).overall
    full, idle = causes["full_seconds"] or 0, causes["idle_seconds"] or 0
    return full / (full + idle) if full + idle else None


def _with_decision(analysis: Analysis, stages: Stages, show: Callable[[str], None]) -> Analysis:
    settings, exceptions, cloud = analysis.settings, analysis.exceptions, stages.cloud
    move = None
    is_movable = analysis.share_of_work(exceptions.fits_no_instance) <= NEGLIGIBLE_SHARE
    if is_movable and not exceptions.stays_home[analysis.demand.is_selected].any():
        move = stages.move(len(analysis.cluster.groups), analysis.limits)
    runs_nowhere = exceptions.fits_no_node & (exceptions.stays_home | exceptions.fits_no_instance)
    thresholds = None
    if cloud.move and analysis.share_of_work(runs_nowhere) <= NEGLIGIBLE_SHARE:
        thresholds = [*THRESHOLDS, settings.burst_after or 0]
    may_buy = analysis.share_of_work(exceptions.fits_no_node) <= NEGLIGIBLE_SHARE

    search = Search(stages, analysis.cluster, settings.owning, analysis.limits, show)
    decision = Planner(search, settings.owning, move, thresholds).decide(may_buy, not analysis.is_too_short)
    points = list(tipping_points(decision, cloud.home.prices))
    return replace(analysis, decision=decision, tipping_points=points, move_steps=_move_steps(decision, cloud))


def _move_steps(decision: Decision, cloud: Cloud) -> list[tuple[str, float]]:
    move = decision.moving_now
    if not (move and move.bill and cloud.move and cloud.home.buyer):
        return []
    steps = [("job_cost", cloud.home.buyer.per_year)]
    if move.bill is not cloud.move:
        steps.append(("limit", steps[0][1] * move.bill.buyer.per_year / cloud.move.buyer.per_year))
    if move.owning.horizon.growth_per_year:
        steps.append(("growth", move.per_year or 0))
    return steps


def waits_by_queue(demand: Demand, wait: Column) -> dict[str, Waits]:
    """Sum up the waits of each queue's counted jobs."""
    jobs = np.flatnonzero(demand.is_counted)
    if not len(jobs):
        return {}
    jobs = jobs[np.argsort(demand.queue[jobs], kind="stable")]
    waits = {}
    for members in np.split(jobs, np.flatnonzero(np.diff(demand.queue[jobs])) + 1):
        waits[demand.queue_names[demand.queue[members[0]]]] = waits_of(wait[members], demand.run_seconds[members])
    return waits
