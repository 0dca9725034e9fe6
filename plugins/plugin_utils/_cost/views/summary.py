"""The task's result, which is also summary.json."""

from typing import Any

from ..analysis import Analysis, Terms
from ..breakdowns import Row
from ..levers import Lever

FORMAT_VERSION = 1
USE_CHANGES = {"if_use_falls_a_quarter": 0.75, "if_use_rises_a_quarter": 1.25}
_MAX_ROWS = 200
_ADDITIVE = ("runs", "core_seconds", "gpu_seconds", "wait_seconds", "cost", "waste")


def summarise(analysis: Analysis) -> dict[str, Any]:
    hourly, overall = analysis.hourly, analysis.breakdowns.overall
    shares = ("cpu_efficiency", "memory_efficiency", "failed_share", "timed_out_share")
    summary = {
        "format_version": FORMAT_VERSION,
        "records": analysis.account.as_result(),
        "usage": analysis.usage | {name: overall[name] for name in shares},
        "cost": {
            "on_demand": hourly.cost(spot=False),
            "spot": hourly.cost(spot=True),
            "total": analysis.total,
            "unpriced_jobs": overall["unpriced_jobs"],
            "unpriced_core_seconds": overall["unpriced_core_seconds"],
            "region": analysis.prices.region,
            "prices_as_of": analysis.prices.as_of,
            "estimated": ["spot", "plan"] if analysis.prices.estimated else [],
            "discount": analysis.settings.discount,
            "model": analysis.settings.model,
            "period_hours": hourly.period_hours,
            "instance_hours": float(hourly.instance_hours.sum()),
            "instance_utilization": analysis.instance_utilization,
            "peak_vcpus": analysis.peak_vcpus,
        },
        "plan": _plan(analysis, analysis.terms),
        "plans_compared": [_plan(analysis, terms) for terms in sorted(analysis.plans)],
        "levers": {lever.key: _lever(lever) for lever in analysis.levers},
        "regions": {lever.title: _lever(lever) for lever in analysis.regions},
        "extras": analysis.extras,
        "census": analysis.census
        and {
            **analysis.census.fleet._asdict(),
            "utilization": analysis.census.utilization,
            "like_for_like": analysis.census.total,
        },
        "instance_types": [
            {"name": each.offer.kind.name, "spot": each.offer.spot, "hours": each.hours, "cost": each.cost}
            for each in hourly.rented
        ],
        "breakdowns": {name: with_rest_summed(rows, _MAX_ROWS) for name, rows in analysis.breakdowns.by.items()},
        "wasteful_job_names": analysis.breakdowns.wasteful_names,
        "notices": analysis.warnings,
    }
    return {key: _rounded(value) for key, value in summary.items()}


def with_rest_summed(rows: list[Row], limit: int) -> list[Row]:
    """At most `limit` rows and one for the others, so that the columns still add up."""
    if len(rows) <= limit + 1:
        return rows
    rest = dict.fromkeys(rows[0]) | {"name": f"({len(rows) - limit:,} others)"}
    for key in set(_ADDITIVE) & set(rest):
        known = [row[key] for row in rows[limit:] if row[key] is not None]
        rest[key] = sum(known) if known else None
    return [*rows[:limit], rest]


def _plan(analysis: Analysis, terms: Terms) -> dict[str, Any]:
    plan = analysis.plans[terms]
    return {
        "total": analysis.total_with(plan),
        "compute_plan_per_hour": plan.compute_plan,
        "instance_plans_per_hour": dict(sorted(plan.instance_plans.items())),
        "instance_plan": terms.instance._asdict(),
        "compute_plan": terms.compute._asdict(),
        **{key: analysis.total_with(plan, use) for key, use in USE_CHANGES.items()},
    }


def _lever(lever: Lever) -> dict[str, Any]:
    return {"total": lever.total, "assumption": lever.assumption}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_rounded(each) for each in value]
    return round(value, 8) if isinstance(value, float) else value
