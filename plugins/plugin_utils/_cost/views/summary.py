"""What the task gives back: its result, which is also summary.json, and its lines for the terminal."""

from collections.abc import Iterator
from typing import Any

from ..._common.grouping import grouped
from ..._common.money import about_money
from ..._jobs.database import Row
from ..._report.terminal import table
from ..._totals.usage import COUNTS, SUMS
from ..analysis import Analysis
from ..purchase.bill import Commitment
from ..purchase.recommendation import Purchase, Recommendation
from . import regions, wording

FORMAT_VERSION = 1
_MAX_ROWS = 200
_ADDITIVE = (*COUNTS, "core_seconds", "gpu_seconds", "wait_seconds", "cost", "waste", "failed_cost", *SUMS)


def summarise(analysis: Analysis) -> dict[str, Any]:
    """Give every key of the result but `files`."""
    usage = dict(analysis.totals.usage)
    for name in ("cpu_efficiency", "memory_efficiency", "gpu_efficiency"):
        usage[name] = analysis.breakdowns.overall[name]
    beside_census = {"utilization": analysis.utilization, "like_for_like": analysis.like_for_like}
    assumptions = analysis.recommendation.assumptions if analysis.recommendation else []
    summary = {
        "format_version": FORMAT_VERSION,
        "records": analysis.totals.history.records.as_result(),
        "usage": usage,
        "cost": _cost(analysis),
        "window": analysis.window.as_result(),
        "recommendation": _recommendation(analysis),
        "assumptions": [assumption._asdict() for assumption in assumptions],
        "plan": _plan(analysis, analysis.plan),
        "compute_only_plan": _plan(analysis, analysis.compute_only_plan),
        "levers": {lever.key: {"total": lever.total, "assumption": lever.assumption} for lever in analysis.levers},
        "regions": regions.as_result(analysis),
        "census": analysis.fleet and analysis.fleet._asdict() | beside_census,
        "instance_types": [
            {"name": instance_type.name, "spot": spot, "hours": hours, "cost": cost}
            for instance_type, spot, hours, cost in analysis.baseline.rented
        ],
        "breakdowns": {name: with_rest_summed(rows, _MAX_ROWS) for name, rows in analysis.breakdowns.by.items()},
        "wasteful_job_names": analysis.breakdowns.wasteful_names,
        "answer": wording.answer(analysis),
        "notices": analysis.notices,
    }
    return dict(_rounded(summary))


def _cost(analysis: Analysis) -> dict[str, Any]:
    hourly = analysis.baseline.hourly
    return {
        "on_demand": analysis.baseline.total - analysis.baseline.spot_cost,
        "spot": analysis.baseline.spot_cost,
        "total": analysis.baseline.total,
        "unpriced_jobs": analysis.breakdowns.overall["unpriced_jobs"],
        "unpriced_core_seconds": analysis.breakdowns.overall["unpriced_core_seconds"],
        "region": analysis.prices.region,
        "prices_as_of": analysis.prices.as_of,
        "estimated": list(analysis.prices.estimated),
        "discount": analysis.prices.discount,
        "rules": "realistic" if analysis.baseline.scenario.is_realistic else "simulator",
        "model": analysis.baseline.scenario.model,
        "period_hours": hourly.period_hours,
        "instance_hours": float(hourly.instance_hours.sum()),
        "instance_utilization": analysis.instance_utilization,
        "peak_vcpus": analysis.baseline.peak_vcpus(),
    }


def with_rest_summed(rows: list[Row], limit: int) -> list[Row]:
    """Return at most `limit` rows and one for the others, so that the columns still add up."""
    if len(rows) <= limit + 1:
        return rows
    rest = dict.fromkeys(rows[0]) | {"name": f"({len(rows) - limit:,} others)"}
    for key in set(_ADDITIVE) & set(rest):
        known = [row[key] for row in rows[limit:] if row[key] is not None]
        rest[key] = sum(known) if known else None
    return [*rows[:limit], rest]


def _plan(analysis: Analysis, commitment: Commitment) -> dict[str, Any]:
    terms = {"instance_plan": commitment.terms.instance._asdict(), "compute_plan": commitment.terms.compute._asdict()}
    return {"total": analysis.use.cost(commitment)} | commitment.as_result() | terms


def _purchase(purchase: Purchase) -> dict[str, Any]:
    low, likely, high = purchase.per_year
    commitment = purchase.commitment
    per_year = {"per_year": likely, "low_per_year": low, "high_per_year": high}
    return per_year | {"years": commitment.years, "upfront": commitment.upfront} | commitment.as_result()


def _recommendation(analysis: Analysis) -> dict[str, Any]:
    recommendation = analysis.recommendation
    in_words = {"text": wording.answer(analysis), "left_out": analysis.settings.pricing.other_costs.not_given()}
    if recommendation is None:
        unknown = dict.fromkeys(("per_year", "low_per_year", "high_per_year", "parts", "break_even_use"))
        nothing = {"years": 0, "upfront": 0, **Commitment(analysis.cheapest_plan.terms).as_result(), "alternatives": []}
        return unknown | nothing | in_words
    others = [recommendation.without_plan, *recommendation.alternatives]
    return {
        **_purchase(recommendation.purchase),
        "parts": recommendation.parts,
        "break_even_use": recommendation.break_even_use,
        "alternatives": [{"name": purchase.key} | _purchase(purchase) for purchase in others],
        **in_words,
    }


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    if isinstance(value, float):
        return round(value, 8)
    return value


def terminal_lines(analysis: Analysis) -> list[str]:
    """Open and end with the answer, so that it shows whichever end of a long log is read."""
    records = analysis.totals.history.records
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(records.skipped.items()) if count)
    details = []
    if analysis.recommendation:
        details = [wording.answer(analysis), "", *_tables(analysis, analysis.recommendation), ""]
    return [
        *details,
        f"Records: {records.used:,} used; skipped {skipped or 'none'}. {wording.basis(analysis)}",
        f"{analysis.prices.description}. {wording.left_out(analysis)}",
        *wording.comparisons(analysis),
        "",
        wording.answer(analysis),
    ]


def _tables(analysis: Analysis, recommendation: Recommendation) -> list[str]:
    purchases = []
    for purchase in wording.purchases(recommendation):
        purchases.append(
            [wording.purchase_title(purchase, analysis.prices.provider), *map(about_money, purchase.per_year)]
        )
    levers = []
    for lever in wording.all_levers(analysis):
        yearly = about_money(analysis.per_year(lever.total))
        levers.append([lever.title, yearly, wording.change(lever.total, analysis.baseline.total)])
    return [
        *table(["The whole bill for a year", "Low", "Likely", "High"], purchases),
        "",
        *table(["Instances with no commitment", "A year", "Change"], levers),
        "",
        *table(["The cheapest region of each cloud", "No commitment", "Committed"], list(_cheapest_of_each(analysis))),
    ]


def _cheapest_of_each(analysis: Analysis) -> Iterator[list[str]]:
    rows = [row for row in analysis.regions.rows if row.may_be_cheapest or row.region is analysis.regions.home]
    for row, *_ in grouped(rows, lambda row: row.prices.provider).values():
        if row.figures:
            committed = "not known" if row.figures.with_commitment is None else about_money(row.figures.per_year)
            yield [row.prices.region, about_money(row.figures.uncommitted_per_year), committed]
