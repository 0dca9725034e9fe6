"""The whole of job_cost: from its options to its files and result."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._census.model import Node
from .._census.store.loading import load_nodes
from .._common.job_report import job_report, write_summary
from .._jobs.database import open_database
from .._jobs.history import selected_history
from .._jobs.readers.base import OutsideFormat
from .._jobs.request import logs_from_options
from .._prices.catalog import load_catalog
from .analysis import Comparisons, analyse
from .models import price_runs
from .node_prices import fleet_of
from .settings import bins_from, named_commitment, settings_from
from .views import job_files, page, simulator_files, summary, terminal, workbook


def job_cost(
    options: dict[str, Any],
    check_mode: bool,
    show: Callable[[Iterable[str]], None],
    warn: Callable[[str], None],
    outside_format: OutsideFormat,
) -> dict[str, Any]:
    """Read the history, price it, write the outputs, and return the task's result."""
    catalog = load_catalog(options["prices"])
    nodes: list[Node] = []
    if options["census"]:
        nodes, _ = load_nodes(options["census"])
    settings = settings_from(options, catalog, nodes)
    comparisons = Comparisons(
        bins=bins_from(options),
        commitment=named_commitment(options, settings),
        fleet=fleet_of(nodes, settings.scenario.prices) if options["census"] else None,
        on_premises_usd_per_month=options["on_premises_usd_per_month"],
    )
    with job_report("job_cost", options, check_mode) as output:
        logs = logs_from_options(options, output.path, outside_format)
        with ThreadPoolExecutor() as threads, open_database() as db:
            history = selected_history(db, logs, options, output, lambda line: show([line]))
            baseline = price_runs(history.runs, settings.scenario)
            analysis = analyse(history, baseline, settings, catalog, comparisons)
            # The workbook takes one core for seconds, so DuckDB writes its files meanwhile.
            rendering = threads.submit(workbook.render, analysis)
            file_notices = job_files.write(baseline, output, options["job_csv"], options["hourly_files"])
        output.write_text("report.html", page.render(analysis))
        output.produce("cost.xlsx", lambda temp_path: temp_path.write_bytes(rendering.result()))
        simulator_files.write(analysis, output)
        result = summary.summarise(analysis)
        result["notices"] += file_notices
        result = write_summary(output, result)
    for notice in result["notices"]:
        warn(notice)
    show(terminal.lines(analysis, output))
    change = history.records.store_change
    changed = output.changed or change.changed
    return result | {"changed": changed, "added_to_store": change.added, "superseded_in_store": change.superseded}
