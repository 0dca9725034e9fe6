"""The job history: Parquet files that are only ever added to, each put in place in one step."""

import fcntl
import glob
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ...module_utils._files import replace_file
from .._common.documents import read_json
from .._common.errors import InsightError
from .database import Database, quoted
from .merging import drop_duplicates
from .schema import COLUMN_LIST

FORMAT_VERSION = 1
_MANIFEST = "store.json"
# Stored runs get negative positions, so that they count as the first of any duplicates.
_BEFORE_ALL_LOGS = -(2**40)


def is_store(path: Path) -> bool:
    """Say whether a path is the folder of a store."""
    return (path / _MANIFEST).is_file()


class Store:
    """A folder that keeps runs after the scheduler has purged them."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._manifest = self.folder / _MANIFEST
        self._parts_folder = self.folder / "runs"

    def exists(self) -> bool:
        """Say whether there is a store here, and refuse one that this release cannot read."""
        has_parts = bool(self._parts())  # Look at these first: a writer makes the manifest before them.
        if not self._manifest.exists():
            if has_parts:
                raise InsightError(f"{self.folder}: the store has lost its {_MANIFEST}. Restore it from a copy.")
            return False
        manifest = read_json(self._manifest)
        version = None
        if isinstance(manifest, dict):
            version = manifest.get("format_version")
        if version != FORMAT_VERSION:
            raise InsightError(
                f"{self._manifest}: the store has format version {version!r}, and this release reads version "
                f"{FORMAT_VERSION}. Upgrade hpc.insight."
            )
        return True

    def merge(self, db: Database, check_mode: bool) -> int:
        """Add to the store what is new in `runs`, and to `runs` what the store holds. Returns how many were new."""
        if check_mode or not db.value("select count(*) from runs"):
            self._load(db, _BEFORE_ALL_LOGS)
            return _count_new_runs(db)
        with self._locked():
            self._load(db, _BEFORE_ALL_LOGS)
            new_runs = _count_new_runs(db)
            if new_runs:
                self._save_new_runs(db)
            return new_runs

    def add_as_source(self, db: Database, cluster: str | None) -> int:
        """Add this store's runs to `runs`, as if they came from a log. Returns how many were duplicates."""
        last_position = db.value("select greatest(max(position), 0) from runs")
        return self._load(db, last_position, cluster)

    def _save_new_runs(self, db: Database) -> None:
        if not self._manifest.exists():
            manifest = json.dumps({"format_version": FORMAT_VERSION}) + "\n"
            replace_file(self._manifest, lambda temp_path: temp_path.write_text(manifest))
        # Copies of a store that grew apart can be joined, since no two of their files have one name.
        name = f"{len(self._parts()) + 1:06}-{secrets.token_hex(4)}.parquet"
        new_runs = f"select {COLUMN_LIST} from runs where position >= 0 order by position"
        replace_file(self._parts_folder / name, lambda temp_path: db.save_parquet(new_runs, temp_path))

    def _load(self, db: Database, after_position: int, cluster: str | None = None) -> int:
        """Add the stored runs to `runs`. Returns how many duplicates that made."""
        if not self.exists() or not self._parts():
            return 0
        # DuckDB takes every path as a glob.
        paths = ", ".join(quoted(glob.escape(str(part))) for part in self._parts())
        try:
            db.run(f"""
                insert into runs by name
                select {after_position} + row_number() over () as position, * from (
                    select * replace (coalesce(cluster, {quoted(cluster)}) as cluster)
                    from read_parquet([{paths}], hive_partitioning = false, union_by_name = true)
                )
            """)
        except (duckdb.InvalidInputException, duckdb.BinderException) as error:
            cause = str(error).splitlines()[0]
            raise InsightError(
                f"{self._parts_folder}: a file is damaged or foreign ({cause}). Restore or remove it."
            ) from None
        return drop_duplicates(db)

    def _parts(self) -> list[Path]:
        return sorted(self._parts_folder.glob("*.parquet"))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One writer at a time. The kernel frees the lock of a writer that was killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for abandoned in self._parts_folder.glob(".draft-*"):
                abandoned.unlink()
            yield


def _count_new_runs(db: Database) -> int:
    return int(db.value("select count(*) from runs where position >= 0"))
