"""Reads a store into the table `runs`, and adds to it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ....module_utils._files import TEMP_PREFIX, replace_file
from ..._common.formatting import counted
from ..database import Database, quoted
from ..merging import drop_duplicates
from ..schema import COLUMN_LIST
from .parts import PARTS_FOLDER, SUPERSEDED_FOLDER, Parts, as_sql_list, checked_parts, damaged, is_store
from .rereading import Rereading, settle_rereadings

# Stored runs get negative positions, so that they count as the first of any duplicates.
_BEFORE_ALL_LOGS = -(2**60)
_POSITIONS_PER_PART = 2**32


@dataclass(frozen=True)
class StoreChange:
    """What the logs brought to a store."""

    added: int = 0
    superseded: int = 0
    notice: str | None = None


class Store:
    """A folder that keeps runs after the scheduler has purged them."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()

    def exists(self) -> bool:
        """Say whether there is a store here, or what is left of one."""
        return is_store(self.folder) or any((self.folder / PARTS_FOLDER).glob("*.parquet"))

    def merge(self, db: Database, check_mode: bool) -> StoreChange:
        """Add to the store what is new in `runs`, and to `runs` what the store holds."""
        has_new_runs = db.value("select count(*) from runs") > 0
        will_write = has_new_runs and not check_mode
        with self._locked() if will_write else self._locked_for_reading():
            parts = checked_parts(db, self.folder)
            _load(db, parts, _BEFORE_ALL_LOGS)
            rereading = settle_rereadings(db)
            drop_duplicates(db)
            runs_to_save = db.value("select count(*) from runs where position >= 0")
            if will_write and runs_to_save:
                self._save(db, parts, rereading)
            elif will_write and parts.replaced:
                parts.save_manifest()
        superseded = db.value(f"select count(*) from {rereading.superseded}")
        return StoreChange(runs_to_save - rereading.corrected, superseded, _notice(rereading, superseded))

    def add_as_source(self, db: Database, cluster: str | None) -> int:
        """Add this store's runs to `runs`, as if they came from a log. Returns how many were duplicates."""
        last_position = db.value("select greatest(max(position), 0) from runs")
        with self._locked_for_reading():
            _load(db, checked_parts(db, self.folder), last_position + 1, cluster)
        return drop_duplicates(db)

    def describe(self, db: Database) -> dict[str, object]:
        """Check the store, and give the result of job_store_info."""
        with self._locked_for_reading():
            parts = checked_parts(db, self.folder)
            _load(db, parts, 0)
        drop_duplicates(db)
        (totals,) = db.records("select count(*) as runs, min(started) as first_start, max(ended) as last_end from runs")
        replaced = [f"{PARTS_FOLDER}/{name}" for name in sorted(parts.replaced)]
        return {"exists": self.exists(), **totals, "replaced_parts": replaced}

    def _save(self, db: Database, parts: Parts, rereading: Rereading) -> None:
        """The new part also takes over the other runs of each part that holds a superseded one."""
        if not is_store(self.folder):
            parts.save_manifest()
        name = parts.next_name()
        part_number = f"(position - {_BEFORE_ALL_LOGS}) // {_POSITIONS_PER_PART}"
        outdated = f"select distinct {part_number} from {rereading.superseded}"
        names = list(parts.checksums)
        replaced = {names[number] for (number,) in db.rows(outdated)}
        if replaced:
            old_readings = f"select {COLUMN_LIST} from {rereading.superseded} order by position"
            replace_file(self.folder / SUPERSEDED_FOLDER / name, lambda path: db.save_parquet(old_readings, path))
            replaced |= parts.replaced
        runs = f"select {COLUMN_LIST} from runs where position >= 0 or {part_number} in ({outdated}) order by position"
        metadata = {"replaces": "/".join(sorted(replaced))}
        replace_file(parts.path_of(name), lambda path: db.save_parquet(runs, path, metadata))
        parts.with_part(name, replaced).save_manifest()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One writer at a time. The kernel frees the lock of a writer that was killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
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


def _load(db: Database, parts: Parts, first_position: int, cluster: str | None = None) -> None:
    """A run's position tells its part. The columns that a part of format 1 lacks are null."""
    for number, name in enumerate(parts.checksums):
        path = parts.path_of(name)
        try:
            db.run(f"""
                insert into runs by name
                select {first_position + number * _POSITIONS_PER_PART} + file_row_number as position,
                    * exclude (file_row_number) replace (coalesce(cluster, {quoted(cluster)}) as cluster)
                from read_parquet({as_sql_list([path])}, hive_partitioning = false, file_row_number = true)
            """)
        except duckdb.OutOfMemoryException:
            raise
        except (duckdb.Error, UnicodeError) as error:
            raise damaged(path, error) from None


def _notice(rereading: Rereading, superseded: int) -> str | None:
    if not superseded:
        return None
    return (
        f"The logs tell of {counted(superseded, 'stored run')} again with other values for "
        f"{', '.join(rereading.changed_columns)}, and the new reading supersedes the stored one. The store keeps "
        f"the old reading in its folder {SUPERSEDED_FOLDER}: to go back, give the newest file there in src."
    )
