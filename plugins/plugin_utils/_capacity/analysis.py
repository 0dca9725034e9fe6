"""From the runs and the settings to everything that the views show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._common.errors import InsightError
from .._cost.window import Window
from .._jobs.database import Column
from .._jobs.history import RecordCounts
from .._jobs.pseudonyms import Disguise, disguise_of
from .._site.cluster import MAX_NODES, Cluster
from .._totals.model import Totals
from .._totals.size import ClusterSize
from .choices import Choice, Decision, decide
from .demand import Demand, demand_of
from .ec2_needs import Ec2Needs, needs_of
from .economics.cloud import Cloud
from .fitting import Fit, fit_to_log, logged_cluster
from .replay import Replayer, Schedule
from .search import THRESHOLDS, Search
from .settings import PlanSettings
from .waits import Replayed, Waits, logged_waits, summarise, waits_of

_NEGLIGIBLE_SHARE = 0.01  # A choice is ruled out if the jobs that it cannot run hold more of the core time.


class Exceptions(NamedTuple):
    """Masks over the jobs of a demand, which say what keeps a job from some choice."""

    stays_home: Column  # by the option workloads
    fits_no_instance: Column
    fits_no_node: Column  # however many there were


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
    max_wait: float
    window: Window | None  # None if nothing was priced
    as_given: Choice
    decision: Decision | None = None  # None without a search
    ec2_needs: Ec2Needs | None = None
    best_by_queue: dict[str, Waits] | None = None

    @property
    def compared(self) -> list[Choice]:
        """The choices that were found, or without a search the cluster as given."""
        if not self.decision:
            return [self.as_given]
        return self.decision.distinct

    @property
    def on_ec2(self) -> Choice | None:
        """The choice that `ec2_needs` are for."""
        return self.decision.best_on_ec2 if self.decision else self.as_given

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
    uses_ec2 = settings.search or settings.burst_after is not None
    workloads = totals.site.workloads
    stays_home = np.array([workloads.of_queue(queue).on_premises for queue in demand.queue_names])[demand.queue]
    fits_no_instance = ~cloud.holds(demand) if uses_ec2 else np.zeros(len(demand), dtype=bool)
    replayer = Replayer(demand, settings.policy, ~(stays_home | fits_no_instance))
    fits_no_node = ~replayer.fits(cluster.with_counts([MAX_NODES] * len(cluster.groups)))

    schedule = on_logged_cluster = replayer.replay(cluster, settings.burst_after)
    if ran_on != cluster or settings.burst_after is not None:
        on_logged_cluster = replayer.replay(ran_on)
    fit = fit_to_log(on_logged_cluster)
    fitted_schedule = fit.applied_to(schedule)
    fitted = summarise(fitted_schedule)
    logged = logged_waits(demand)
    as_given = Choice("buy", cluster, settings.burst_after, fitted.waits, fitted.burst_share, None, settings.owning)
    if settings.burst_after is not None:
        as_given = replace(as_given, way="burst", aws=cloud.burst(fitted_schedule, fitted.burst_share))
    analysis = Analysis(
        settings=settings,
        records=history.records,
        disguise=disguise_of(history.runs.db),
        size=totals.size,
        demand=demand,
        exceptions=Exceptions(stays_home, fits_no_instance, fits_no_node),
        cluster=cluster,
        logged_cluster=ran_on,
        logged=logged,
        schedule=schedule,
        fitted_schedule=fitted_schedule,
        replay=summarise(schedule),
        fitted=fitted,
        fit=fit,
        schedule_as_logged=on_logged_cluster,
        fitted_as_logged=summarise(fit.applied_to(on_logged_cluster)).waits,
        max_wait=(logged.p95 or 0.0) if settings.max_wait is None else settings.max_wait,
        window=cloud.window if uses_ec2 else None,
        as_given=as_given,
        ec2_needs=needs_of(as_given.aws.outcome) if as_given.aws else None,
    )
    if not settings.search:
        return analysis
    if history.runs.selection.filters:  # The choices are then for those jobs alone, as the bill from AWS is.
        replayer = Replayer(demand.only(demand.is_selected), settings.policy, replayer.may_burst[demand.is_selected])
    return _with_decision(analysis, replayer, cloud, show)


def _with_decision(analysis: Analysis, replayer: Replayer, cloud: Cloud, show: Callable[[str], None]) -> Analysis:
    settings, exceptions, selected = analysis.settings, analysis.exceptions, analysis.demand.is_selected
    move = None
    is_movable = analysis.share_of_work(exceptions.fits_no_instance) <= _NEGLIGIBLE_SHARE
    if cloud.move and is_movable and not exceptions.stays_home[selected].any():
        no_nodes = analysis.cluster.with_counts([0] * len(analysis.cluster.groups))
        waits = analysis.logged if settings.cost.scenario.starts == "logged" else Waits(0, 0, 0, 1)
        if (waits.p95 or 0) <= analysis.max_wait:
            move = Choice("move", no_nodes, 0, waits, 1, cloud.move, settings.owning)
    runs_nowhere = exceptions.fits_no_node & (exceptions.stays_home | exceptions.fits_no_instance)
    thresholds = None
    if cloud.move and analysis.share_of_work(runs_nowhere) <= _NEGLIGIBLE_SHARE:
        thresholds = [*THRESHOLDS, settings.burst_after or 0]
    may_buy = analysis.share_of_work(exceptions.fits_no_node) <= _NEGLIGIBLE_SHARE

    search = Search(replayer, analysis.fit, settings.owning, cloud, analysis.max_wait, show)
    decision = decide(search, analysis.cluster, settings.owning, cloud, move, may_buy, thresholds)
    on_ec2, best = decision.best_on_ec2, decision.best or decision.choices["buy"]
    by_queue = None
    if best and best.way != "move":
        by_queue = waits_by_queue(replayer.demand, search.schedule(best.cluster, best.burst_after).wait)
    needs = needs_of(on_ec2.aws.outcome) if on_ec2 and on_ec2.aws else None
    return replace(analysis, decision=decision, ec2_needs=needs, best_by_queue=by_queue)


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
