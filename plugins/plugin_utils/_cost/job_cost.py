"""The report job_cost: its settings and its files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._common.files import OutputFolder
from .._site.model import Site
from .._totals.model import Totals, Written
from .analysis import Comparisons, analyse
from .models import price_runs
from .node_prices import fleet_of
from .settings import Settings, bins_from, named_commitment, price_settings_from
from .views import job_files, page, simulator_files, summary, terminal, workbook


@dataclass(frozen=True)
class CostSettings:
    """The prices, and the options that only job_cost has."""

    prices: Settings
    comparisons: Comparisons
    job_csv: bool
    hourly_files: bool


def settings_from(options: Mapping[str, Any], site: Site) -> CostSettings:
    """Check the options, and price the census's nodes."""
    prices = price_settings_from(options, site)
    comparisons = Comparisons(
        bins=bins_from(options),
        commitment=named_commitment(options, prices),
        fleet=fleet_of(site.census.nodes, prices.scenario.prices) if site.census.folders else None,
        on_premises_usd_per_month=options["on_premises_usd_per_month"],
    )
    return CostSettings(prices, comparisons, options["job_csv"], options["hourly_files"])


def write(settings: CostSettings, totals: Totals, output: OutputFolder, show: Callable[[str], None]) -> Written:
    """Price the history, and draft the files."""
    baseline = price_runs(totals.history.runs, settings.prices.scenario)
    analysis = analyse(totals, baseline, settings.prices, settings.comparisons)
    file_notices = job_files.write(baseline, output, settings.job_csv, settings.hourly_files)
    output.write_text("report.html", page.render(analysis))
    output.produce("cost.xlsx", partial(workbook.write, analysis))
    simulator_files.write(analysis, output)
    result = summary.summarise(analysis)
    result["notices"] += file_notices
    return Written(result, terminal.lines(analysis))
