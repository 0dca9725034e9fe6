"""From logs and a store to the table `runs`, with an account of every record."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .._common.errors import InsightError
from .._common.files import OutputFolder
from .._common.formatting import counted
from .database import Database
from .intake import load_records
from .malformed import MalformedLog
from .readers.base import ReadOptions
from .sources import Source
from .store import Store
from .table import drop_duplicates, fold_steps_into_runs

REASONS = ("step", "other_event", "never_started", "unfinished", "duplicate", "filtered", "malformed")
MALFORMED_FILE = "malformed.csv"
_TOLERATED_SHARE, _TOLERATED_RECORDS = 0.05, 10
_PROGRESS_SECONDS = 5
_WARNINGS_SHOWN = 10


@dataclass(frozen=True)
class Logs:
    sources: Sequence[Source]
    options: ReadOptions = field(default_factory=ReadOptions)
    store: Store | None = None
    max_malformed_share: float | None = None
    pseudonymize: bool = False


@dataclass
class Account:
    """Records read are those used and those skipped."""

    used: int
    skipped: Counter[str]
    added_to_store: int = 0
    warnings: list[str] = field(default_factory=list)

    def as_result(self) -> dict[str, object]:
        skipped = {reason: self.skipped[reason] for reason in REASONS}
        return {"read": self.used + sum(skipped.values()), "used": self.used, "skipped": skipped}


def load_history(db: Database, logs: Logs, output: OutputFolder, show: Callable[[str], None]) -> Account:
    """A stored run that the logs do not hold counts as one more record read."""
    for zone in {source.timezone for source in logs.sources}:
        db.known_zone(zone)
    if logs.store and not logs.store.exists() and not logs.sources:
        raise InsightError(f"{logs.store.folder}: there is no job store here. Give src to start one.")
    with (db.scratch / MALFORMED_FILE).open("w", encoding="utf-8", newline="") as file:
        malformed = MalformedLog(file, logs.pseudonymize)
        files = [source for source in logs.sources if not source.is_store]
        kinds = load_records(db, files, logs.options, malformed, _progress(show))
        empty = [source for source in logs.sources if source.is_empty]
        if empty and len(empty) == len(logs.sources):
            raise InsightError(empty[0].warnings[0])
        output.produce(MALFORMED_FILE, malformed.save)
    warnings = [
        warning.replace(str(source), source.path.name) if logs.pseudonymize else warning
        for source in logs.sources
        for warning in source.warnings
    ]
    if len(warnings) > _WARNINGS_SHOWN:
        warnings[_WARNINGS_SHOWN:] = [
            f"There are {len(warnings) - _WARNINGS_SHOWN:,} more warnings about single files."
        ]
    if bad := kinds["malformed"]:
        finding = (
            f"{bad:,} of {counted(kinds.total(), 'record')} could not be read, and {MALFORMED_FILE} lists them. "
            f"The first is {malformed.first}."
        )
        if _too_many(bad, kinds.total(), logs.max_malformed_share):
            raise InsightError(f"{finding} Mend or export the log again, or raise max_malformed_share.")
        warnings.append(finding)
    del kinds["run"]
    kinds["duplicate"] = drop_duplicates(db)
    fold_steps_into_runs(db)
    for source in logs.sources:
        if source.is_store:
            kinds["duplicate"] += Store(source.path).add_as_source(db, source.cluster)
    added = logs.store.merge(db, output.check_mode) if logs.store else 0
    return Account(db.value("select count(*) from runs"), kinds, added, warnings)


def _too_many(malformed: int, read: int, share: float | None) -> bool:
    if share is None:  # One cut-off line should not fail a short log.
        return malformed == read or malformed > max(_TOLERATED_RECORDS, _TOLERATED_SHARE * read)
    return malformed > share * read


def _progress(show: Callable[[str], None]) -> Callable[[int, Source], None]:
    last_shown = time.monotonic()

    def report(records: int, source: Source) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown >= _PROGRESS_SECONDS:
            last_shown = time.monotonic()
            show(f"Read about {counted(records, 'record')}; now in {source.path.name}")

    return report
