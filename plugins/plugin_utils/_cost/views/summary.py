"""The task's result, which is also summary.json."""

from typing import Any

from ..analysis import Analysis
from ..breakdowns import Row
from ..commitments import Terms
from ..levers import Lever
from ..like_for_like import LikeForLike
from ..models.hourly import Rented
from ..notices import notices_of

FORMAT_VERSION = 1
USE_CHANGES = {"if_use_falls_a_quarter": 0.75, "if_use_rises_a_quarter": 1.25}
_MAX_ROWS = 200
_ADDITIVE = ("runs", "core_seconds", "gpu_seconds", "wait_seconds", "cost", "waste")


def summarise(analysis: Analysis) -> dict[str, Any]:
    """Every key of the result but `files`."""
    usage = dict(analysis.usage)
    for name in ("cpu_efficiency", "memory_efficiency", "failed_share", "timed_out_share"):
        usage[name] = analysis.breakdowns.overall[name]
    summary = {
        "format_version": FORMAT_VERSION,
        "records": analysis.records.as_result(),
        "usage": usage,
        "cost": _cost(analysis),
        "plan": _plan(analysis, analysis.settings.terms),
        "plans_compared": [_plan(analysis, terms) for terms in analysis.plans],
        "levers": {lever.key: _lever(lever) for lever in analysis.levers},
        "regions": {lever.title: _lever(lever) for lever in analysis.regions},
        "extras": analysis.extras,
        "census": analysis.census and _census(analysis.census),
        "instance_types": list(map(_rented, analysis.hourly.rented)),
        "breakdowns": {name: with_rest_summed(rows, _MAX_ROWS) for name, rows in analysis.breakdowns.by.items()},
        "wasteful_job_names": analysis.breakdowns.wasteful_names,
        "notices": notices_of(analysis),
    }
    return dict(_rounded(summary))


def _cost(analysis: Analysis) -> dict[str, Any]:
    hourly = analysis.hourly
    return {
        "on_demand": hourly.cost(spot=False),
        "spot": hourly.cost(spot=True),
        "total": analysis.total,
        "unpriced_jobs": analysis.breakdowns.overall["unpriced_jobs"],
        "unpriced_core_seconds": analysis.breakdowns.overall["unpriced_core_seconds"],
        "region": analysis.prices.region,
        "prices_as_of": analysis.prices.as_of,
        "estimated": ["spot", "plan"] if analysis.prices.estimated else [],
        "discount": analysis.settings.scenario.discount,
        "model": analysis.settings.scenario.model,
        "period_hours": hourly.period_hours,
        "instance_hours": float(hourly.instance_hours.sum()),
        "instance_utilization": analysis.instance_utilization,
        "peak_vcpus": analysis.peak_vcpus,
    }


def _census(census: LikeForLike) -> dict[str, Any]:
    return census.fleet._asdict() | {"utilization": census.utilization, "like_for_like": census.total}


def _rented(rented: Rented) -> dict[str, Any]:
    offer = rented.offer
    return {"name": offer.instance_type.name, "spot": offer.spot, "hours": rented.hours, "cost": rented.cost}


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
        return {key: _rounded(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    if isinstance(value, float):
        return round(value, 8)
    return value
