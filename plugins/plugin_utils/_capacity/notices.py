"""What the reader of a plan must be warned of."""

from collections.abc import Iterator

import numpy as np

from .._common.formatting import counted, duration, first_few, percent
from .._cost.window import LEAST_DAYS
from .._jobs.database import Column
from .analysis import Analysis
from .decision import Decision
from .fitting import LEAST_JOBS

TRUSTED_ERROR = 0.25
_NOTICEABLE_SECONDS = 60


def notices_of(analysis: Analysis) -> list[str]:
    """Warn of the log, the jobs that do not fit, the fit, and the decision, in that order."""
    notices = [*_log(analysis), *_misfits(analysis), *_trust(analysis), *analysis.size.notices]
    if analysis.decision:
        notices += [*_speeds(analysis), *_decision(analysis.decision)]
    return notices


def _jobs(analysis: Analysis, jobs: Column) -> str:
    count = int((jobs & analysis.demand.is_selected).sum())
    return f"{counted(count, 'job')} with {percent(analysis.share_of_work(jobs), 1)} of the core time"


def _log(analysis: Analysis) -> Iterator[str]:
    demand = analysis.demand
    lacks_submit_time = np.isnan(demand.logged_wait) & demand.is_selected
    if lacks_submit_time.any():
        yield (
            f"The log has no submit time for {_jobs(analysis, lacks_submit_time)}. They are taken to arrive when they "
            "started, which hides the peaks and the real waits. Export the log with its submit times, as Slurm's "
            "Submit and Eligible columns."
        )
    if len(demand.cluster_names) > 1:
        yield (
            f"The jobs of the clusters {first_few(demand.cluster_names)} are replayed on one cluster. To plan for one "
            "of them, give only its log."
        )
    if analysis.is_too_short:
        yield (
            f"The history is too short to buy nodes or to commit on, so no plan is priced. Use {LEAST_DAYS} days or "
            "more."
        )


def _misfits(analysis: Analysis) -> Iterator[str]:
    demand, exceptions = analysis.demand, analysis.exceptions
    source = analysis.cluster.source
    has_no_nodes = exceptions.has_no_group & demand.is_selected
    if has_no_nodes.any():
        names = [demand.queue_names[number] for number in np.unique(demand.queue[has_no_nodes])]
        queues = first_few(sorted(map(analysis.queue_label, names)))
        yield (
            f"No node group takes the queue {queues}, so {_jobs(analysis, has_no_nodes)} can only burst. Give the "
            f"queue nodes in {source}, or leave it out with queues."
        )
    too_large = exceptions.fits_no_node & ~has_no_nodes & demand.is_selected
    if too_large.any():
        yield (
            f"No node of their queue has the cores, memory or GPUs for {_jobs(analysis, too_large)}, which can only "
            "burst. Add a group of larger nodes to node_groups."
        )
    too_wide = analysis.schedule.is_too_large & ~exceptions.fits_no_node & demand.is_selected
    if too_wide.any():
        yield (
            f"The cluster as given has too few nodes for {_jobs(analysis, too_wide)}, so its waits leave them out. "
            "Give it more nodes, or set burst_after_seconds."
        )
    if exceptions.fits_no_instance.any():
        yield (
            f"No allowed instance type holds {_jobs(analysis, exceptions.fits_no_instance)}. They never burst, and "
            "the cost of a move leaves them out. Allow larger or GPU families in instance_prefixes."
        )


def _trust(analysis: Analysis) -> Iterator[str]:
    logged, fitted = analysis.logged, analysis.fitted_as_logged
    if logged.mean is None:
        return
    if analysis.fit.holdout_error is None:
        yield f"The replay is not fitted, since fewer than {LEAST_JOBS} jobs can be replayed. Give a longer log."
    for name, as_logged, as_fitted in (("mean", logged.mean, fitted.mean), ("95th percentile", logged.p95, fitted.p95)):
        gap = abs((as_fitted or 0) - (as_logged or 0))
        if gap > max(TRUSTED_ERROR * (as_logged or 0), _NOTICEABLE_SECONDS):
            yield (
                f"The log and the fitted replay disagree: on the cluster that ran the log, the {name} of the waits is "
                f"{duration(as_logged)} as logged and {duration(as_fitted)} as replayed. Check the node groups and "
                "policy against the real ones."
            )
            break


def _speeds(analysis: Analysis) -> Iterator[str]:
    workloads = analysis.settings.cost.scenario.workloads
    knows_cpu = workloads.node_kinds[0].cpu_model or any(work.cpu_model or work.speedup for work in workloads.entries)
    on_offer = [group for group in analysis.cluster.groups if not group.is_owned]
    gains_at_home = any(group.speed != 1 for group in on_offer)
    if knows_cpu and on_offer and not gains_at_home:
        yield (
            "Jobs run faster in the cloud, but new nodes are taken to be as slow as the old ones, which favours the "
            "cloud. Set "
            "cpu_model or speedup in node_groups."
        )
    if gains_at_home and not knows_cpu:
        yield (
            "New nodes have their own speed, but the cloud is taken to be as slow as the old ones, which favours "
            "owning. "
            "Set cpu_model or speedup in workloads."
        )


def _decision(decision: Decision) -> Iterator[str]:
    if decision.is_cut_short:
        yield (
            f"The search stopped after {decision.replays:,} replays, so a slightly cheaper cluster may exist. Use "
            "fewer node groups, or a shorter period."
        )
