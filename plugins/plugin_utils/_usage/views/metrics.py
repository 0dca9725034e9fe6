"""usage.prom, for the textfile collector of Prometheus's node exporter. It names no user."""

from collections.abc import Iterator, Mapping

from ..._report.metrics import header_lines, sample_line
from ..._totals.wait_causes import CAUSES
from ..analysis import Analysis

_PREFIX = "hpc_usage_"
# Each is a gauge, since it holds the sum of one period and starts again with the next.
_OF_PROJECTS = {
    "jobs": ("jobs", "Jobs in the period."),
    "core_seconds": ("core_seconds", "Core time that jobs held."),
    "gpu_seconds": ("gpu_seconds", "GPU time that jobs held."),
    "charge_usd": ("usd", "The charge."),
    "billed_usd": ("billed", "The charge, with the adjustments for earlier periods."),
    "wasted_usd": ("wasted_usd", "The charge for what jobs held beyond their use and its headroom."),
    "idle_core_seconds": ("idle_core_seconds", "Core time that jobs held and did not use."),
    "idle_gpu_seconds": ("idle_gpu_seconds", "GPU time that jobs held and did not use."),
    "failed_core_seconds": ("failed_core_seconds", "Core time of failed runs."),
    "lost_core_seconds": ("lost_core_seconds", "Core time that was lost to node failures."),
}
_OF_ALLOCATIONS = {
    "granted": ("granted", "What the project was granted, in the unit of the label."),
    "used": ("used", "How much of that is used."),
    "left": ("left", "How much of that is left."),
    "runs_out_timestamp_seconds": ("runs_out", "When it runs out at its recent pace, if that is before its end."),
}

Sample = tuple[Mapping[str, str | None], float | None]


def render(analysis: Analysis) -> str:
    """Render the whole file. What is not known has no sample."""
    lines = []
    for name, meaning, samples in _families(analysis):
        known = [sample_line(_PREFIX + name, labels, value) for labels, value in samples if value is not None]
        if known:
            lines += [*header_lines(_PREFIX + name, meaning), *known]
    return "\n".join(lines) + "\n"


def _families(analysis: Analysis) -> Iterator[tuple[str, str, list[Sample]]]:
    yield "period_start_timestamp_seconds", "The start of the period.", [({}, analysis.period.start)]
    yield "period_end_timestamp_seconds", "The end of the period.", [({}, analysis.period.end)]
    yield "notices", "Warnings in the report.", [({}, len(analysis.notices))]
    for name, (key, meaning) in _OF_PROJECTS.items():
        rows = analysis.by["project"]
        yield name, meaning, [({"department": row["department"], "project": row["project"]}, row[key]) for row in rows]
    yield (
        "currency_info",
        "The currency of all money, also where a name says usd.",
        [({"code": analysis.site.currency.code}, 1)],
    )
    for name, key, factor, meaning in (
        ("energy_joules", "kwh", 3.6e6, "The energy that jobs drew."),
        ("co2e_grams", "kg_co2e", 1000, "The emissions for that energy."),
    ):
        owners = [({"department": row["department"], "project": row["project"]}, row[key]) for row in rows]
        yield name, meaning, [(labels, value and round(value * factor)) for labels, value in owners]
    for name, (key, meaning) in _OF_ALLOCATIONS.items():
        samples: list[Sample] = []
        for each in analysis.allocations:
            labels = {"project": each.project, "unit": each.unit, "start": analysis.site.day_of(each.start)}
            samples.append((labels, getattr(each, key)))
        yield f"allocation_{name}", meaning, samples

    waits = analysis.waits
    yield "utilization_ratio", "The share of the cluster's cores that jobs held.", [({}, waits.overall["utilization"])]
    by_cause: list[Sample] = []
    for row in waits.by["queue"]:
        by_cause += [({"queue": row["name"], "cause": cause}, row[f"{cause}_seconds"]) for cause in CAUSES]
    yield "wait_seconds", "Time that runs waited, by its cause.", by_cause
    for key, meaning in (("median", "The median wait."), ("p95", "The wait that 19 in 20 runs stayed within.")):
        yield (
            f"wait_{key}_seconds",
            meaning,
            [({"queue": row["name"]}, row[f"{key}_seconds"]) for row in waits.by["queue"]],
        )

    suspects = analysis.suspects
    if suspects.tested:
        yield "suspect_nodes", "Nodes that fail more runs than they should.", [({}, len(suspects.nodes))]
    excess: list[Sample] = []
    for suspect in suspects.nodes:
        node = {"cluster": suspect.node.cluster, "node": suspect.node.host}
        excess.append((node, round(suspect.failed - suspect.expected, 2)))
    yield "node_excess_failures", "Failed runs on a suspect node, above those expected.", excess
