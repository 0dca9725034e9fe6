"""The whole of job_cost: from its options to its files and result."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path
from typing import Any

from .._common.errors import InsightError
from .._common.files import OutputFolder
from .._jobs.database import Database, open_database, quoted
from .._jobs.entries import sources_of
from .._jobs.history import Logs, load_history
from .._jobs.readers.base import ReadOptions
from .._jobs.selection import Selection, choose_runs
from .._jobs.store import Store
from .._prices.catalog import load_catalog
from .analysis import analyse, matcher_for
from .settings import merged_options, settings_from
from .views import job_files, page, simulator_files, summary, terminal, workbook


def job_cost(given: dict[str, Any], check_mode: bool, show: Callable[[Iterable[str]], None]) -> dict[str, Any]:
    options = merged_options(given)
    settings, catalog = settings_from(options), load_catalog(options.get("prices"))
    matcher_for(catalog, settings)  # A wrong option should fail before a long read, not after it.
    fleet = None
    if options.get("census"):
        from .node_prices import read_fleet  # It is slow to import, and seldom needed.

        fleet = read_fleet(options["census"], catalog[settings.region].discounted(settings.discount))
    output = OutputFolder(options["dest"], check_mode)
    logs = _logs(options, output.path)
    with open_database() as db:
        selection = _selection(db, options)
        account = load_history(db, logs, output, lambda line: show([line]))
        account.skipped["filtered"] = choose_runs(db, selection, logs.pseudonymize)
        account.used -= account.skipped["filtered"]
        analysis = analyse(db, account, selection, catalog, settings, fleet)
        analysis.timezones = sorted({source.timezone for source in logs.sources})
        # DuckDB writes the large files while Python writes the rest.
        with ThreadPoolExecutor(1) as executor:
            writing = executor.submit(
                job_files.write, db, output, options.get("job_csv", False), options.get("hourly_files", False)
            )
            output.write_text("report.html", page.render(analysis))
            output.produce("cost.xlsx", lambda draft: workbook.write(analysis, draft))
            simulator_files.write(analysis, output)
            writing.result()
    result = summary.summarise(analysis) | {"files": sorted([*output.files, str(output.path / "summary.json")])}
    output.write_json("summary.json", result)
    show(terminal.lines(analysis, None if check_mode else output.path / "report.html"))
    return result | {
        "changed": output.changed or bool(account.added_to_store),
        "added_to_store": account.added_to_store,
    }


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


def _selection(db: Database, options: dict[str, Any]) -> Selection:
    def instant(name: str) -> int | None:
        if options.get(name) in (None, ""):
            return None
        epoch = db.value(
            f"select instant({quoted(str(options[name]).strip())}, {quoted(db.known_zone(options['timezone']))})"
        )
        if epoch is None or not 0 <= epoch < 2**33 or 0 < epoch < 1e8:
            raise InsightError(
                f"{name}: {options[name]!r} is not a time. Write it as 2024-01-31 or 2024-01-31T08:00:00."
            )
        return int(epoch)

    start, end = instant("start"), instant("end")
    if start is not None and end is not None and end <= start:
        raise InsightError(f"end ({options['end']}) is not after start ({options['start']}). The end is exclusive.")
    return Selection(start, end, {column: options.get(f"{column}s", ()) for column in ("queue", "project", "user")})
