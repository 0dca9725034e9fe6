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
from .sources import STORE_MANIFEST
from .table import COLUMN_LIST, drop_duplicates

FORMAT_VERSION = 1


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._manifest = self.folder / STORE_MANIFEST
        self._runs = self.folder / "runs"

    def exists(self) -> bool:
        has_parts = bool(self._parts())  # Look at these first: a writer makes the manifest before them.
        if not self._manifest.exists():
            if has_parts:
                raise InsightError(f"{self.folder}: the store has lost its {STORE_MANIFEST}. Restore it from a copy.")
            return False
        manifest = read_json(self._manifest)
        version = manifest.get("format_version") if isinstance(manifest, dict) else None
        if version != FORMAT_VERSION:
            raise InsightError(
                f"{self._manifest}: the store has format version {version!r}, and this release reads version "
                f"{FORMAT_VERSION}. Upgrade hpc.insight."
            )
        return True

    def merge(self, db: Database, check_mode: bool) -> int:
        """Add to the store what is new in `runs`, and to `runs` what the store holds. Returns the runs added."""
        if check_mode or not db.value("select count(*) from runs"):
            return self._count_new_runs(db)
        with self._locked():
            if added := self._count_new_runs(db):
                if not self._manifest.exists():
                    manifest = json.dumps({"format_version": FORMAT_VERSION}) + "\n"
                    replace_file(self._manifest, lambda draft: draft.write_text(manifest))
                # Copies of a store that grew apart can be joined, since no two of their files have one name.
                name = f"{len(self._parts()) + 1:06}-{secrets.token_hex(4)}.parquet"
                new_runs = f"select {COLUMN_LIST} from runs where position >= 0 order by position"
                replace_file(self._runs / name, lambda draft: db.save_parquet(new_runs, draft))
            return added

    def add_as_source(self, db: Database, cluster: str | None) -> int:
        """Add this store's runs to `runs`, as if they came from a log. Returns how many were duplicates."""
        return self._read(db, db.value("select greatest(max(position), 0) from runs"), cluster)

    def _count_new_runs(self, db: Database) -> int:
        """Stored runs get negative positions, so that they count as the first of any duplicates."""
        self._read(db, -(2**40))
        return int(db.value("select count(*) from runs where position >= 0"))

    def _read(self, db: Database, after_position: int, cluster: str | None = None) -> int:
        if not (self.exists() and (parts := self._parts())):
            return 0
        try:
            db.run(f"""
                insert into runs select {after_position} + row_number() over (), {COLUMN_LIST} from (
                    select * replace (coalesce(cluster, {quoted(cluster)}) as cluster)
                    from read_parquet([{", ".join(map(_literal_path, parts))}], hive_partitioning = false)
                )
            """)
        except (duckdb.InvalidInputException, duckdb.BinderException) as error:
            cause = str(error).splitlines()[0]
            raise InsightError(f"{self._runs}: a file is damaged or foreign ({cause}). Restore or remove it.") from None
        return drop_duplicates(db)

    def _parts(self) -> list[Path]:
        return sorted(self._runs.glob("*.parquet"))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One writer at a time. The kernel frees the lock of a writer that was killed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for abandoned in self._runs.glob(".draft-*"):
                abandoned.unlink()
            yield


def _literal_path(path: Path) -> str:
    """DuckDB takes every path as a glob."""
    return quoted(glob.escape(str(path)))
