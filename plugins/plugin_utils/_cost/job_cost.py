"""The whole of job_cost: from its options to its files and result."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from .._common.errors import InsightError
from .._common.files import OutputFolder
from .._jobs.database import open_database
from .._jobs.entries import sources_of
from .._jobs.history import Logs, load_history
from .._jobs.readers.base import ReadOptions
from .._jobs.selection import select_runs, selection_from_options
from .._jobs.store import Store
from .._prices.catalog import load_catalog
from .analysis import analyse
from .models import price_runs
from .node_prices import read_fleet
from .settings import settings_from
from .views import job_files, page, simulator_files, summary, terminal, workbook


def job_cost(options: dict[str, Any], check_mode: bool, show: Callable[[Iterable[str]], None]) -> dict[str, Any]:
    """Read the history, price it, write the outputs, and return the task's result."""
    catalog = load_catalog(options["prices"])
    settings = settings_from(options, catalog)
    fleet = None
    if options["census"]:
        fleet = read_fleet(options["census"], settings.scenario.prices)
    output = OutputFolder(options["dest"], check_mode)
    logs = _logs({k: v for k, v in options.items() if v is not None}, output.path)
    timezones = sorted({source.timezone for source in logs.sources})
    with open_database() as db:
        selection = selection_from_options(db, options)
        records = load_history(db, logs, output, lambda line: show([line]))
        runs = select_runs(db, selection, logs.pseudonymize)
        records.skipped["filtered"] = records.used - runs.count()
        records.used -= records.skipped["filtered"]
        baseline = price_runs(runs, settings.scenario)
        analysis = analyse(baseline, settings, catalog, records, timezones, fleet)
        job_files.write(baseline, output, options["job_csv"], options["hourly_files"])
    output.write_text("report.html", page.render(analysis))
    output.produce("cost.xlsx", lambda temp_path: workbook.write(analysis, temp_path))
    simulator_files.write(analysis, output)
    result = summary.summarise(analysis)
    result["files"] = sorted([*output.files, str(output.path / "summary.json")])
    output.write_json("summary.json", result)
    show(terminal.lines(analysis, output))
    changed = output.changed or bool(records.added_to_store)
    return result | {"changed": changed, "added_to_store": records.added_to_store}


def _logs(options: dict[str, Any], dest: Path) -> Logs:
    store = Store(options["store"]) if options.get("store") else None
    if not options.get("src") and not store:
        raise InsightError("There is nothing to read. Give the logs in src, or a store.")
    own_folders = [dest, *([store.folder] if store else [])]
    sources = [
        source
        for entry in options.get("src", ())
        for source in sources_of(entry, options["timezone"], options["format"], own_folders)
    ]
    read_options = ReadOptions(
        **{each.name: options[each.name] for each in fields(ReadOptions) if each.name in options}
    )
    return Logs(sources, read_options, store, options.get("max_malformed_share"), options.get("pseudonymize", False))
