"""From logs and a store to the table `runs`, with a count of what became of every record."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from .._common.errors import InsightError
from .._common.formatting import counted
from .checks import check_use_of_steps
from .database import Database
from .duplicates import drop_duplicates, join_pieces, part_repeated_hour
from .gaps import Gap, find_gaps, gap_notice
from .intake import MalformedLog, load_records
from .merging import fold_steps_into_runs
from .request import Logs
from .schema import READING_COLUMNS
from .selection import Runs, Selection, select_runs, unmatched_notices
from .sources import Source
from .stand_ins import drop_node_sized_requests, drop_unmeasured_gpu_use
from .store import Store, StoreChange
from .units import Units

REASONS = ("step", "other_event", "never_started", "unfinished", "duplicate", "filtered", "malformed")
MALFORMED_FILE = "malformed.csv"
_TOLERATED_SHARE = 0.05
_TOLERATED_RECORDS = 10
_PROGRESS_SECONDS = 5
_WARNINGS_SHOWN = 10


@dataclass
class RecordCounts:
    """What became of the records. Those read are those used and those skipped."""

    used: int
    skipped: Counter[str]  # by reason
    store_change: StoreChange = field(default_factory=StoreChange)
    warnings: list[str] = field(default_factory=list)

    def as_result(self) -> dict[str, object]:
        """Give the counts as an action returns them."""
        skipped = {reason: self.skipped[reason] for reason in REASONS}
        return {"read": self.used + sum(skipped.values()), "used": self.used, "skipped": skipped}


@dataclass(frozen=True)
class History:
    """The selected runs, and what is known of the logs that they came from."""

    runs: Runs
    records: RecordCounts
    gaps: list[Gap]
    logs: Logs

    @property
    def counts_nodes(self) -> bool:
        """Whether a log's cores seem to be whole nodes, so that no price can be trusted."""
        return bool(self.runs.db.value(f"select max(unsized_nodes) from {self.runs.table}"))


class TooManyMalformed(InsightError):
    """The logs cannot be used. The database's scratch folder has the file that lists the malformed records."""


def selected_history(
    db: Database, logs: Logs, selection: Selection, units: Units, check_mode: bool, show: Callable[[str], None]
) -> History:
    """Load the logs and the store, and select runs."""
    records = load_history(db, logs, check_mode, show, units.schedules_memory)
    records.warnings += unmatched_notices(db, selection, logs.pseudonymize)
    runs = select_runs(db, selection, logs.pseudonymize, units)
    records.skipped["filtered"] = records.used - runs.count()
    records.used -= records.skipped["filtered"]
    gaps = find_gaps(db, selection)
    if gaps:
        records.warnings.append(gap_notice(gaps))
    return History(runs, records, gaps, logs)


def load_history(
    db: Database, logs: Logs, check_mode: bool, show: Callable[[str], None], schedules_memory: bool = False
) -> RecordCounts:
    """Make the table `runs`, and update the store. A stored run that the logs do not hold counts as a record read."""
    for timezone in {source.timezone for source in logs.sources}:
        db.known_zone(timezone)
    if logs.store and not logs.store.exists() and not logs.sources:
        raise InsightError(f"{logs.store.folder}: there is no job store here. Give src to start one.")

    counts = _read_logs(db, logs, show)
    for timezone in {source.timezone for source in logs.sources} - {"UTC"}:
        part_repeated_hour(db, timezone)
    counts.skipped["duplicate"] = join_pieces(db) + drop_duplicates(db)
    counts.warnings += drop_node_sized_requests(db, schedules_memory)
    fold_steps_into_runs(db)
    counts.warnings += check_use_of_steps(db, with_ids=not logs.pseudonymize)
    for name in READING_COLUMNS:
        db.run(f"alter table runs drop column {name}")
    for source in logs.sources:
        if source.is_store:
            duplicates, notices = Store(source.path).add_as_source(db, source.cluster)
            counts.skipped["duplicate"] += duplicates
            counts.warnings += [f"{logs.name_of(source)}: {notice}" for notice in notices]
    if logs.store:
        counts.store_change = logs.store.merge(db, logs.sources, logs.options, check_mode)
        counts.warnings += counts.store_change.notices
    db.run("update runs set gpus = 0 where gpus is null")  # A store had to tell none from not known.
    if logs.store or any(source.is_store for source in logs.sources):
        # A store keeps each export's pieces as they came, and copies that were joined may both hold a run.
        counts.skipped["duplicate"] += join_pieces(db) + drop_duplicates(db)
    counts.skipped["unfinished"] += db.value("delete from runs where state = 'RUNNING'")  # Its last piece is to come.
    counts.warnings += drop_unmeasured_gpu_use(db, with_names=not logs.pseudonymize)
    counts.used = db.value("select count(*) from runs")
    return counts


def _read_logs(db: Database, logs: Logs, show: Callable[[str], None]) -> RecordCounts:
    with (db.scratch / MALFORMED_FILE).open("w", encoding="utf-8", newline="") as file:
        malformed = MalformedLog(file, logs.name_of, with_text=not logs.pseudonymize)
        skipped = load_records(db, logs, malformed, _progress_reporter(show))
        if logs.sources and all(source.is_empty for source in logs.sources):
            raise InsightError(logs.sources[0].warnings[0])

    used = db.value("select count(*) from runs")
    warnings = _warnings_about_files(logs)
    if not used + skipped.total() and any(not source.is_store for source in logs.sources):
        warnings.append(
            "The logs hold no record of a job. Check that src names job logs, and the period of their export."
        )
    if skipped["malformed"]:
        read = used + skipped.total()
        finding = (
            f"{skipped['malformed']:,} of {counted(read, 'record')} could not be read, and {MALFORMED_FILE} lists "
            f"them. The first is {malformed.first}."
        )
        if _too_many(skipped["malformed"], read, logs.max_malformed_share):
            raise TooManyMalformed(f"{finding} Fix the log or export it again, or raise max_malformed_share.")
        warnings.append(finding)
    return RecordCounts(used, skipped, warnings=warnings)


def _warnings_about_files(logs: Logs) -> list[str]:
    """List the warnings, each cause once.

    A year of daily files may share one warning, which must not push out the others.
    """
    places_by_cause: dict[str, list[str]] = defaultdict(list)
    for source in logs.sources:
        name = logs.name_of(source)
        for warning in source.warnings:
            cause = warning.replace(str(source), name).removeprefix(name)
            places_by_cause[cause].append(name if warning.startswith(str(source)) else "")
    warnings = []
    for cause, (first, *others) in places_by_cause.items():
        if others:
            cause += f" The same holds for {counted(len(others), 'other file')}."
        warnings.append(first + cause)
    not_shown = len(warnings) - _WARNINGS_SHOWN
    if not_shown > 0:
        return [*warnings[:_WARNINGS_SHOWN], f"There are {not_shown:,} more warnings about single files."]
    return warnings


def _too_many(malformed: int, read: int, max_share: float | None) -> bool:
    if max_share is None:  # One cut-off line should not fail a short log.
        return malformed == read or malformed > max(_TOLERATED_RECORDS, _TOLERATED_SHARE * read)
    return malformed > max_share * read


def _progress_reporter(show: Callable[[str], None]) -> Callable[[int, Source], None]:
    last_shown = time.monotonic()

    def report(records: int, source: Source) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown >= _PROGRESS_SECONDS:
            last_shown = time.monotonic()
            show(f"Read about {counted(records, 'record')}; now in {source.path.name}")

    return report
