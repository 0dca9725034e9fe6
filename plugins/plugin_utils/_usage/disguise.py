"""Hides what the pseudonyms of the runs leave in an analysis: queues, nodes, exact times and single jobs."""

from dataclasses import replace

from .._common.units import DAY
from .._jobs.pseudonyms import disguise_of
from .._jobs.selection import Runs
from .._site.census import Census
from .analysis import Analysis
from .cluster.suspects import Suspects


def disguised(analysis: Analysis, runs: Runs) -> Analysis:
    """Return the same figures, fit to be sent outside."""
    disguise = disguise_of(runs.db)
    waits, period = analysis.waits, analysis.period
    if runs.selection.start is None:
        period = replace(period, start=disguise.start(period.start))
    if runs.selection.end is None:
        period = replace(period, end=disguise.end(period.end))
    return replace(
        analysis,
        site=replace(analysis.site, census=Census()),  # Its findings quote hosts, mounts and logs.
        period=period,
        wasteful_runs=[],  # Anyone who can look one up would learn whose statement it is.
        waits=replace(waits, by=waits.by | {"queue": disguise.queue_rows(waits.by["queue"], "wait_seconds")}),
        suspects=_numbered(analysis.suspects),
    )


def _numbered(suspects: Suspects) -> Suspects:
    numbers: dict[tuple[str | None, str], int] = {}

    def pseudonym(cluster: str | None, host: str) -> str:
        return f"node-{numbers.setdefault((cluster, host), len(numbers) + 1)}"

    nodes = []
    for suspect in suspects.nodes:
        node = replace(suspect.node, host=pseudonym(suspect.node.cluster, suspect.node.host))
        alike = [pseudonym(node.cluster, host) for host in suspect.alike]
        nodes.append(replace(suspect, node=node, alike=alike, last_failure=suspect.last_failure // DAY * DAY))
    return replace(suspects, nodes=nodes)
