"""The job history: Parquet files that are only ever added to, each put in place in one step."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from .._documents import read_json
from .._errors import InsightError
from .._report.files import replace_file
from .database import Database, quoted
from .table import COLUMN_LIST, drop_duplicates

FORMAT_VERSION = 1


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._manifest = self.folder / "store.json"
        self._runs = self.folder / "runs"

    def exists(self) -> bool:
        if not self._manifest.exists():
            if self._parts():
                raise InsightError(f"{self.folder}: the store has lost its store.json. Restore it from a copy.")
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
            return self.read_into(db)
        with self._locked():
            if added := self.read_into(db):
                if not self._manifest.exists():
                    manifest = json.dumps({"format_version": FORMAT_VERSION}) + "\n"
                    replace_file(self._manifest, lambda draft: draft.write_text(manifest))
                number = 1 + max((int(part.stem) for part in self._parts() if part.stem.isdigit()), default=0)
                new_runs = f"select {COLUMN_LIST} from runs where position >= 0 order by position"
                replace_file(self._runs / f"{number:06}.parquet", lambda draft: db.save_parquet(new_runs, draft))
            return added

    def read_into(self, db: Database) -> int:
        """Stored runs get negative positions, so that they count as the first of any duplicates."""
        if self.exists() and (parts := self._parts()):
            lowest = db.value("select least(min(position), 0) from runs") or 0
            try:
                db.run(f"""
                    insert into runs select {lowest} - 2**40 + row_number() over (), {COLUMN_LIST}
                    from read_parquet([{", ".join(map(quoted, parts))}], hive_partitioning = false)
                """)
            except (duckdb.InvalidInputException, duckdb.BinderException) as error:
                cause = str(error).splitlines()[0]
                raise InsightError(
                    f"{self._runs}: a file is damaged or foreign ({cause}). Restore or remove it."
                ) from None
            drop_duplicates(db, "runs")
        return int(db.value("select count(*) from runs where position >= 0"))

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
