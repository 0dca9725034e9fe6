"""The tables of regions, and what each row rests on."""

from collections.abc import Iterator
from typing import Any

from ..._common.formatting import percent
from ..._common.money import about_money
from ..._report.page import Block, Heading, Paragraph
from ..._report.table import Cell, Figure, Row, Table, figure
from ..analysis import Analysis
from ..regions.comparison import RegionRow
from ..regions.pricing import NEGLIGIBLE_SHARE
from . import wording

_NO_TYPES = "No allowed instance type there holds any of these jobs."


def limits(row: RegionRow, is_whole: bool = True) -> list[str]:
    """List what keeps a row from being compared like with like."""
    if not (row.region and row.figures):
        return [_NO_TYPES]
    figures, provider, found = row.figures, row.prices.provider, []
    unpriced = figures.unfit_share - figures.slow_share
    if unpriced > 1e-9:
        found.append(f"It cannot run {_share(unpriced)} of the work, which its figures leave out.")
    if figures.slow_share > NEGLIGIBLE_SHARE / 10:
        found.append(f"MPI jobs with {_share(figures.slow_share)} of the work would have no known fast network.")
    if figures.with_commitment is None:
        return [*found, f"No {provider.plan} rate is known.", *_spot(row)]
    if not is_whole:
        return [*found, *_spot(row)]
    if row.region.uncovered_share > NEGLIGIBLE_SHARE:
        share, years = _share(row.region.uncovered_share), row.region.settings.terms.instance.years
        found.append(f"No {years}-year {provider.plan} rate is known for {share} of the cost.")
    term = str(row.region.settings.terms.instance)
    borrowed = row.region.per_job.share_on(lambda each: each.borrows_plan_rates and term in each.instance_plan)
    if borrowed > NEGLIGIBLE_SHARE:
        found.append(f"For {_share(borrowed)} of the cost, the {provider.plan} rate is another region's or family's.")
    return [*found, *_spot(row)]


def _spot(row: RegionRow) -> list[str]:
    return [] if any(instance_type.spot for instance_type in row.prices.types) else ["No spot price is known."]


def _share(share: float) -> str:
    return "under 0.1%" if share < 0.001 else percent(share, int(share < 0.1))


def assumption(row: RegionRow) -> str:
    """Say in full what a row rests on."""
    return " ".join(filter(None, [f"{row.prices.description}.", *limits(row), row.prices.provider.caveat]))


def as_result(analysis: Analysis) -> dict[str, dict[str, Any]]:
    """Give the result's `regions`."""
    of_gpus = {row.prices.region: row.figures for row in analysis.regions.gpu_rows}
    result = {}
    for row in analysis.regions.rows:
        names = ("total", "with_commitment", "per_year", "uncommitted_per_year", "unpriced_share")
        entry = {name: row.figures and getattr(row.figures, name) for name in names}
        gpus = of_gpus.get(row.prices.region)
        result[row.prices.region] = entry | {
            "unpriced_share": row.figures.unpriced_share if row.figures else 1,
            "may_be_cheapest": row.may_be_cheapest,
            "gpu_work": gpus and {name: getattr(gpus, name) for name in names},
            "prices_as_of": row.prices.as_of,
            "assumption": assumption(row),
        }
    return result


def section(analysis: Analysis) -> Iterator[Block]:
    """Show every region, and the GPU work on its own."""
    comparison = analysis.regions
    if len(comparison.rows) < 2:
        return
    yield Heading("Other regions and clouds")
    yield Paragraph(
        "Each region is priced on its own instance types, with the commitment that would be recommended there. Regions "
        f"that cannot run over {NEGLIGIBLE_SHARE:.0%} of the work come last. {wording.SHARED_PRICES}",
        "note",
    )
    yield _table(analysis, comparison.rows, "A year in each region", comparison.home.in_full.per_year)
    if comparison.gpu_rows:
        yield _table(
            analysis, comparison.gpu_rows, "A year of the GPU work alone", comparison.home.for_gpu_work.per_year
        )
        yield Paragraph("These are for instances only, with the commitment that would have cost least.", "note")


def _table(analysis: Analysis, rows: list[RegionRow], caption: str, at_home: float | None) -> Table:
    body = []
    if not any(row.may_be_cheapest for row in rows if row.region is analysis.regions.home):
        at_home = None  # It is for only a part of the work.
    for row in rows:
        figures, is_home = row.figures, row.region is analysis.regions.home
        name = row.prices.region + " (this report)" * is_home
        costs: list[Cell] = [Figure("-", None)] * 3
        if figures:
            committed = (
                Figure("not known", None) if figures.with_commitment is None else figure(figures.per_year, about_money)
            )
            is_comparable = figures.per_year and at_home and row.may_be_cheapest
            change = (figures.per_year or 0) / (at_home or 1) - 1
            costs = [figure(figures.uncommitted_per_year, about_money), committed]
            costs.append(
                Figure(wording.change(figures.per_year, at_home or 0), change) if is_comparable else Figure("-", None)
            )
        details = [
            ("Prices", f"{row.prices.description}. Source: {row.prices.source}. {row.prices.provider.caveat}".strip())
        ]
        body.append(
            Row(
                [name, row.prices.as_of or "undated", " ".join(limits(row, rows is analysis.regions.rows)), *costs],
                details,
            )
        )
    header = ["Region", "Prices of", "Limits", "No commitment", "Committed", "Change"]
    return Table(header, body, text_columns=3, caption=caption, main_columns=(2, 4))
