"""Reads a store into the table `runs`, and adds to it."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ....module_utils._files import TEMP_PREFIX, make_folder, replace_file, set_mode
from ..._common.formatting import counted
from ..database import Database, open_database, quoted
from ..duplicates import drop_duplicates
from ..readers.base import ReadOptions
from ..schema import COLUMN_LIST, CREATE_TABLES
from ..sources import Source
from .origins import UNKNOWN, Origin, as_json, origin_of
from .parts import MANIFEST, PARTS_FOLDER, SUPERSEDED_FOLDER, Parts, checked_parts, is_store, load_part
from .rereading import Rereading, settle_rereadings
from .upgrade import FIRST_RESTORED, Restoration, restore_runs

# Stored runs get negative positions, so that they count as the first of any duplicates.
_BEFORE_ALL_LOGS = -(2**60)
_AFTER_ALL_LOGS = 2**58
_POSITIONS_PER_PART = 2**32
_PART_NUMBER = f"(position - {_BEFORE_ALL_LOGS}) // {_POSITIONS_PER_PART}"


@dataclass(frozen=True)
class StoreChange:
    """What the logs brought to a store."""

    added: int = 0
    superseded: int = 0
    changed: bool = False
    notices: Sequence[str] = ()


class Store:
    """A folder that keeps runs after the scheduler has purged them."""

    def __init__(self, folder: str | Path, mode: int | None = None, corrects_store: bool | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._mode = mode
        self._corrects_store = corrects_store

    def exists(self) -> bool:
        """Say whether there is a store here, or what is left of one."""
        return is_store(self.folder) or any((self.folder / PARTS_FOLDER).glob("*.parquet"))

    def merge(self, db: Database, sources: Sequence[Source], options: ReadOptions, check_mode: bool) -> StoreChange:
        """Add to the store what is new in `runs`, and to `runs` what the store holds."""
        has_new_runs = db.value("select count(*) from runs") > 0
        will_write = has_new_runs and not check_mode
        with _with_origins(db), self._locked() if will_write else self._locked_for_reading():
            given = _mark_origins(db, sources, options) if has_new_runs else []
            parts, restoration = self._load(db)
            if not has_new_runs:
                return StoreChange(changed=self._set_modes(check_mode), notices=restoration.notices)
            stored = db.value(f"select count(*) from runs where position < {FIRST_RESTORED}")
            rereading = settle_rereadings(db, parts.origins or {}, given, self._corrects_store)
            superseded = db.value(f"select count(*) from {rereading.superseded}")
            added = max(db.value("select count(*) from runs") - stored, 0)
            has_news = bool(
                db.value(f"select count(*) from runs where position >= {FIRST_RESTORED}")
                or db.value(f"select count(*) from {rereading.removed}")
                or restoration.notices
            )
            if will_write and has_news:
                self._save(db, parts, rereading, given)
            elif will_write and parts.replaced:
                parts.save_manifest(self._mode)
            changed = self._set_modes(check_mode) or has_news
        return StoreChange(added, superseded, changed, [*restoration.notices, *_notices(rereading, superseded)])

    @property
    def ledger_folder(self) -> Path:
        """The usual place for the ledger of these jobs, beside the store."""
        return Path(f"{self.folder.resolve()}-ledger")

    def superseded_runs(self, db: Database) -> str:
        """Make a table of the earlier readings of runs that were read again, and return its name."""
        with _with_origins(db):
            table = db.new_table("superseded", "from runs limit 0")
        for path in (self.folder / SUPERSEDED_FOLDER).glob("*.parquet"):
            load_part(db, path, table, 0)
        return table

    def add_as_source(self, db: Database, cluster: str | None) -> tuple[int, Sequence[str]]:
        """Add this store's runs to `runs`, as if they came from a log. Returns the duplicates, and any notices."""
        first_position = db.value(f"select greatest(max(position) + 1, {_AFTER_ALL_LOGS}) from runs")
        with _with_origins(db), self._locked_for_reading():
            _, restoration = self._load(db)
        db.run(f"""
            update runs set position = {first_position} + number, cluster = coalesce(cluster, {quoted(cluster)})
            from (select position as own, row_number() over (order by position) as number from runs where position < 0)
            where position = own
        """)
        return drop_duplicates(db), restoration.notices

    def describe(self, db: Database) -> dict[str, Any]:
        """Check the store, and give the result of job_store_info."""
        with _with_origins(db), self._locked_for_reading():
            parts, restoration = self._load(db)
        drop_duplicates(db)
        (totals,) = db.records("select count(*) as runs, min(started) as first_start, max(ended) as last_end from runs")
        replaced = [f"{PARTS_FOLDER}/{name}" for name in sorted(parts.replaced)]
        return {"exists": self.exists(), **totals, "replaced_parts": replaced, "notices": list(restoration.notices)}

    def _load(self, db: Database) -> tuple[Parts, Restoration]:
        """A run's position tells its part."""
        parts = checked_parts(db, self.folder)
        for number, name in enumerate(parts.checksums):
            load_part(db, parts.path_of(name), "runs", _BEFORE_ALL_LOGS + number * _POSITIONS_PER_PART)
        if parts.origins is None:
            return parts, restore_runs(db, self.folder)
        return parts, Restoration()

    def _save(self, db: Database, parts: Parts, rereading: Rereading, given: Sequence[Origin]) -> None:
        """The new part also takes over the other runs of each part that has lost one."""
        if not is_store(self.folder):
            parts.save_manifest(self._mode)
        name = parts.next_name()
        outdated = f"select distinct {_PART_NUMBER} from {rereading.removed} where position < {FIRST_RESTORED}"
        names = list(parts.checksums)
        replaced = {names[number] for (number,) in db.rows(outdated)}
        if replaced:
            replaced |= parts.replaced
        if db.value(f"select count(*) from {rereading.superseded}"):
            old_readings = f"select {COLUMN_LIST}, origins from {rereading.superseded} order by position"
            replace_file(
                self.folder / SUPERSEDED_FOLDER / name, partial(db.save_parquet, old_readings), mode=self._mode
            )
        runs = f"""
            select * exclude (position) replace (coalesce(gpus, 0) as gpus) from runs
            where position >= {FIRST_RESTORED} or {_PART_NUMBER} in ({outdated})
        """
        keys = {key for (key,) in db.rows(f"select distinct unnest(origins) from ({runs})")}
        origins = [origin for key, origin in (parts.origins or {}).items() if key in keys]
        metadata = {"replaces": "/".join(sorted(replaced)), "origins": as_json([*origins, *given])}
        save = partial(db.save_parquet, f"{runs} order by position", metadata=metadata)
        replace_file(parts.path_of(name), save, mode=self._mode)
        parts.with_part(name, replaced).save_manifest(self._mode)

    def _set_modes(self, check_mode: bool) -> bool:
        """Parts are never written again, so those of another mode get this one here."""
        paths = [self.folder / name for name in (MANIFEST, ".lock", PARTS_FOLDER, SUPERSEDED_FOLDER)]
        for folder in (PARTS_FOLDER, SUPERSEDED_FOLDER):
            paths += (self.folder / folder).glob("*.parquet")
        changes = [set_mode(path, self._mode, check_mode) for path in paths if os.access(path, os.W_OK)]
        return any(changes)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One writer at a time. The kernel frees the lock of a writer that was killed."""
        make_folder(self.folder, self._mode)
        with (self.folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for folder in (PARTS_FOLDER, SUPERSEDED_FOLDER):
                for abandoned in (self.folder / folder).glob(f"{TEMP_PREFIX}*"):
                    abandoned.unlink()
            yield

    @contextmanager
    def _locked_for_reading(self) -> Iterator[None]:
        """Waits for a writer. A reader makes no lock file, since the store may be read-only."""
        path = self.folder / ".lock"
        with path.open() if os.access(path, os.R_OK) else nullcontext() as lock:
            if lock:
                fcntl.flock(lock, fcntl.LOCK_SH)
            yield


def describe_store(folder: str) -> dict[str, Any]:
    """Read a whole store, so that any damage shows, and say what it holds."""
    with open_database() as db:
        db.run(CREATE_TABLES)
        return Store(folder).describe(db)


@contextmanager
def _with_origins(db: Database) -> Iterator[None]:
    db.run(f"alter table runs add column origins bigint[] default [{UNKNOWN}]")
    yield
    db.run("alter table runs drop column origins")


def _mark_origins(db: Database, sources: Sequence[Source], options: ReadOptions) -> list[Origin]:
    """Note in each run which log it came from."""
    logs = [source for source in sources if source.positions]
    origins = [origin_of(source, options) for source in logs]
    rows = [(log.positions.start, origin.key) for log, origin in zip(logs, origins, strict=True)]
    ranges = db.load("ranges", {"first": "bigint", "key": "bigint"}, rows)
    db.run(f"""
        update runs set origins = [key]
        from (select position as own, key from runs asof join {ranges} on position >= first)
        where position = own and position < {_AFTER_ALL_LOGS}
    """)
    return origins


def _notices(rereading: Rereading, superseded: int) -> Iterator[str]:
    if rereading.with_old_gpus:
        yield (
            f"The logs say nothing of the GPUs of {counted(rereading.with_old_gpus, 'stored run')}, which keep them. "
            "If they had none, run once with corrects_store: true."
        )
    if not superseded:
        return
    cause = f"with other values for {', '.join(rereading.changed_columns) or 'started or cluster'}"
    if rereading.changed_options:
        cause = f"with another {' and '.join(rereading.changed_options)}"
    yield (
        f"The logs tell of {counted(superseded, 'stored run')} again {cause}, and the new reading supersedes the "
        f"stored one. The store keeps the old reading in its folder {SUPERSEDED_FOLDER}. To go back, read the logs "
        "again as they were read before."
    )
