"""Reads the history once, and makes one job report or all of them."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import duckdb

from .._common.authorship import REPORTS
from .._common.errors import InsightError, message_of
from .._common.files import OutputFolder
from .._common.money import using
from .._jobs.database import Database, open_database
from .._jobs.history import MALFORMED_FILE, TooManyMalformed, selected_history
from .._totals.model import Totals, Written
from .request import Inputs, inputs_from
from .views import index, site_file
from .views.site_file import suggestions_for

Result = dict[str, Any]
# Each report's module has `settings_from` and `write`. It is imported only when needed, since some load slowly.
_PARTS = {"job_usage": "_usage", "job_cost": "_cost", "capacity_plan": "_capacity"}
_FAULTS_OF_ONE_REPORT = (InsightError, OSError, MemoryError, duckdb.Error)
_SUMMARY = "summary.json"


@dataclass
class Terminal:
    """The output of a task. A warning that several reports share is given once."""

    show: Callable[[Iterable[str]], None]
    _warn: Callable[[str], None]
    report_lines: Callable[[Path], list[str]] = lambda page: [f"Report: {page}"]
    notices: list[str] = field(default_factory=list)

    def warn(self, notices: Iterable[str]) -> None:
        """Print the notices that are new."""
        for notice in notices:
            if notice not in self.notices:
                self.notices.append(notice)
                self._warn(notice)

    def show_line(self, line: str) -> None:
        """Print one line of progress."""
        self.show([line])


@dataclass(frozen=True)
class _Report:
    name: str
    output: OutputFolder
    write: Callable[[Totals, OutputFolder, Callable[[str], None]], Written]


def make_report(name: str, options: Mapping[str, Any], check_mode: bool, terminal: Terminal) -> Result:
    """Make one report in `dest`, and return its result."""
    output = OutputFolder.for_options(options, check_mode)
    with open_database() as db:
        inputs = inputs_from(db, options, output.path)
        report = _prepared(name, options, inputs, output)
        totals = _read(db, inputs, report, terminal)
        result, lines = _made(report, totals, terminal)
    terminal.show([*lines, *_ending(output, "report.html", terminal)])
    if result.get("failed"):  # The report stands, and is delivered. Ansible prints a failed task's whole result.
        return {key: result[key] for key in ("failed", "msg", "changed", "files", "answer", "period", "covers")}
    return result


def make_site_report(
    options: Mapping[str, Any], chosen: Mapping[str, Any], check_mode: bool, terminal: Terminal
) -> Result:
    """Make each report in a folder of its own, and their index. `chosen` has the settings that the user gave."""
    output = OutputFolder.for_options(options, check_mode)
    names = [name for name in REPORTS if name in options["reports"]]
    if not names:
        raise InsightError(f"reports is empty. Choose from {', '.join(REPORTS)}.")
    results: dict[str, Result] = {}
    with open_database() as db:
        inputs = inputs_from(db, options, output.path)
        if inputs.site.pseudonymize:
            output.refuse_real_names("site_report")
            for name in REPORTS:
                output.subfolder(name).refuse_real_names(name)
        reports = []
        for name in names:
            try:
                reports.append(_prepared(name, options, inputs, output.subfolder(name)))
            except _FAULTS_OF_ONE_REPORT as error:
                results[name] = _failure(error)
        if not reports:
            raise InsightError(_failures(results))
        totals = _read(db, inputs, reports[0], terminal)
        for report in reports:
            try:
                results[report.name], _ = _made(report, totals, terminal)
            except _FAULTS_OF_ONE_REPORT as error:
                results[report.name] = _failure(error)
        with using(inputs.site.currency):
            return _with_index({name: results[name] for name in names}, totals, chosen, output, terminal)


def _prepared(name: str, options: Mapping[str, Any], inputs: Inputs, output: OutputFolder) -> _Report:
    module = import_module(f"..{_PARTS[name]}.{name}", __package__)
    output.protect(source.path for source in inputs.logs.sources)
    if inputs.site.pseudonymize:
        output.refuse_real_names(name)
    return _Report(name, output, partial(module.write, module.settings_from(options, inputs.site)))


def _read(db: Database, inputs: Inputs, first: _Report, terminal: Terminal) -> Totals:
    """Read the history. If too many records are malformed, their list goes to the first report's folder."""
    output = first.output
    try:
        history = selected_history(
            db, inputs.logs, inputs.selection, inputs.site.units, output.check_mode, terminal.show_line
        )
    except TooManyMalformed as error:
        with output.report(first.name, inputs.site.pseudonymize):
            output.produce(MALFORMED_FILE, partial(shutil.copyfile, db.scratch / MALFORMED_FILE))
            path = output.path / output.draft.keep_only(MALFORMED_FILE)
        raise InsightError(str(error).replace(MALFORMED_FILE, str(path), 1)) from None
    return Totals(inputs.site, history)


def _made(report: _Report, totals: Totals, terminal: Terminal) -> tuple[Result, list[str]]:
    """Put a report's files in place together, and then do what follows from them, such as sending mail."""
    output = report.output
    with using(totals.site.currency), output.report(report.name, totals.site.pseudonymize):
        output.draft.report = replace(output.draft.report, has_no_jobs=totals.has_no_jobs)
        output.produce(MALFORMED_FILE, partial(shutil.copyfile, totals.history.runs.db.scratch / MALFORMED_FILE))
        written = report.write(totals, output, terminal.show_line)
        files = sorted([*output.files, str(output.path / _SUMMARY)])
        hides_folder = totals.site.pseudonymize or report.name == "job_usage"  # Its name may be a user's.
        listed = [Path(path).name for path in files] if hides_folder else files
        written.result["currency"] = totals.site.currency.code
        output.write_json(_SUMMARY, written.result | {"files": listed})
    terminal.warn(written.result["notices"])
    more: Result = {}
    lines: list[str] = []
    try:
        with using(totals.site.currency):
            more, lines = written.follow_up() if written.follow_up else ({}, [])
    except InsightError as error:
        more = _failure(error)
    notices = [*written.result["notices"], *more.get("notices", ())]
    terminal.warn(notices)
    result = (
        written.result
        | more
        | {"notices": notices, "files": files, "covers": totals.period.label}
        | _changes(totals, output.changed)
    )
    return result, [*lines, *written.lines]


def _with_index(
    results: dict[str, Result], totals: Totals, chosen: Mapping[str, Any], output: OutputFolder, terminal: Terminal
) -> Result:
    made = {name: result for name, result in results.items() if "files" in result}
    if not made:
        raise InsightError(_failures(results))
    suggestions = suggestions_for(made, totals, chosen)
    with output.report("site_report", totals.site.pseudonymize):
        output.draft.report = replace(output.draft.report, has_no_jobs=totals.has_no_jobs)
        output.write_text("index.html", index.render(results, totals, suggestions, output.path))
    has_new_file = not totals.site.pseudonymize and site_file.write(chosen, suggestions, output)
    terminal.show([*index.lines(results, suggestions), *_ending(output, "index.html", terminal)])
    summary = {
        "answers": {name: result["answer"] for name, result in made.items()},
        "suggestions": [{"name": suggestion.name, "text": suggestion.text} for suggestion in suggestions],
        "period": {"name": totals.period.name},
        "covers": totals.period.label,
        "notices": terminal.notices,
        "files": [*output.files, *(file for result in made.values() for file in result["files"])],
        **_changes(totals, output.changed or has_new_file or any(result["changed"] for result in made.values())),
    }
    failures = _failures(results)
    return results | summary | ({"failed": True, "msg": failures} if failures else {})


def _changes(totals: Totals, has_changed_files: bool) -> Result:
    store = totals.history.records.store_change
    changed = has_changed_files or store.changed
    return {"changed": changed, "added_to_store": store.added, "superseded_in_store": store.superseded}


def _failure(error: Exception) -> Result:
    return {"failed": True, "msg": message_of(error)}


def _failures(results: Mapping[str, Result]) -> str:
    return " ".join(f"{name} failed: {result['msg']}" for name, result in results.items() if result.get("failed"))


def _ending(output: OutputFolder, page: str, terminal: Terminal) -> list[str]:
    return ["Check mode: no files were written."] if output.check_mode else terminal.report_lines(output.path / page)
