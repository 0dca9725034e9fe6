"""A store's files, and the check that they are all there and unaltered.

    store.json            format_version, and the SHA-256 of each part
    runs/*.parquet        the parts, which hold each run once and never change
    superseded/*.parquet  earlier readings of runs that were read again

A write puts one new part in place, in one step. That part names those that it replaces, so a store is whole even if
the writer is killed before it has removed them, or a copy brings them back. A part that store.json does not list is
taken in, so copies that grew apart can be joined. Format 1 had no checksums, and its parts replace none. From format 3
on, a part has the column `origins`, and its metadata says what the keys in that column stand for.
"""

import glob
import json
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ....module_utils._files import replace_file
from ....module_utils._folders import digest
from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..database import Database, quoted
from .origins import Origin, from_json

FORMAT_VERSION = 3
MANIFEST = "store.json"
PARTS_FOLDER = "runs"
SUPERSEDED_FOLDER = "superseded"
_PART_NUMBER = re.compile(r"(\d{6})-")


def is_store(path: Path) -> bool:
    """Say whether a path is the folder of a store."""
    return (path / MANIFEST).is_file()


@dataclass(frozen=True)
class Parts:
    """The parts of a store, by name."""

    folder: Path
    checksums: dict[str, str]  # of those that hold its runs, oldest first
    replaced: set[str]  # These are of no more use, and may be gone.
    origins: dict[int, Origin] | None = None  # None unless a part is of format 3

    def path_of(self, name: str) -> Path:
        """Where a part is."""
        return self.folder / PARTS_FOLDER / name

    def next_name(self) -> str:
        """The random half keeps the names of two copies of a store apart."""
        number = max(_numbers([*self.checksums, *self.replaced]), default=0) + 1
        return f"{number:06}-{secrets.token_hex(4)}.parquet"

    def with_part(self, name: str, replaced: set[str]) -> "Parts":
        """The parts once a new one is in place."""
        checksums = {other: checksum for other, checksum in self.checksums.items() if other not in replaced}
        checksums[name] = digest(str(self.path_of(name)))
        return Parts(self.folder, checksums, self.replaced | replaced)

    def save_manifest(self, mode: int | None) -> None:
        """Write store.json, and remove the parts that others have replaced."""
        text = json.dumps({"format_version": FORMAT_VERSION, "parts": self.checksums}, indent=2) + "\n"
        replace_file(self.folder / MANIFEST, lambda temp_path: temp_path.write_text(text), mode=mode)
        for path in (self.folder / PARTS_FOLDER).glob("*.parquet"):
            if path.name in self.replaced:
                path.unlink()


def checked_parts(db: Database, folder: Path) -> Parts:
    """The parts of the store in a folder, if any. One that is missing or altered is an error."""
    paths = sorted((folder / PARTS_FOLDER).glob("*.parquet"))  # These first: a writer makes the manifest before them.
    if not is_store(folder):
        if paths:
            raise InsightError(f"{folder}: the store has lost its {MANIFEST}. Restore it from a copy.")
        return Parts(folder, {}, set())
    version, listed = _read_manifest(folder / MANIFEST)
    checksums = {path.name: digest(str(path)) for path in paths}
    for path in paths:
        if listed.get(path.name, checksums[path.name]) != checksums[path.name]:
            raise damaged(path, f"its checksum is not the one in {MANIFEST}")
    replaced, origins = _read_metadata(db, paths)
    missing = sorted(listed.keys() - checksums.keys() - replaced)
    if missing:
        raise InsightError(
            f"{folder / PARTS_FOLDER / missing[0]}: this part of the store is missing, and its runs with it. "
            f"Restore it from a copy. To go on without them, remove its line from {MANIFEST}."
        )
    if version == 1:
        _refuse_missing_number(folder, list(checksums))
    for name in replaced:
        checksums.pop(name, None)
    return Parts(folder, checksums, replaced, origins)


def load_part(db: Database, path: Path, table: str, first_position: int) -> None:
    """Add the runs of a file to a table. The columns that an older format lacks are null."""
    try:
        db.run(f"""
            insert into {table} by name
            select {first_position} + file_row_number as position, * exclude (file_row_number)
            from read_parquet({as_sql_list([path])}, hive_partitioning = false, file_row_number = true)
        """)
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, cause: object) -> InsightError:
    """The error for a part that cannot be trusted."""
    first_line = str(cause).partition("\n")[0]
    return InsightError(
        f"{path}: this part of the store is damaged, altered or foreign ({first_line}). Restore it from a copy. "
        f"To go on without its runs, move it away and remove its line from {MANIFEST}."
    )


def as_sql_list(paths: list[Path]) -> str:
    """DuckDB takes every path as a glob."""
    return "[" + ", ".join(quoted(glob.escape(str(path))) for path in paths) + "]"


def _read_manifest(path: Path) -> tuple[int, dict[str, str]]:
    manifest = read_json(path)
    if not isinstance(manifest, dict) or not isinstance(manifest.get("parts", {}), dict):
        raise InsightError(f"{path}: this is not the manifest of a job store. Restore it from a copy.")
    version = manifest.get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise InsightError(
            f"{path}: the store has format version {version!r}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade hpc.insight."
        )
    return int(manifest["format_version"]), manifest.get("parts", {})


def _read_metadata(db: Database, paths: list[Path]) -> tuple[set[str], dict[int, Origin] | None]:
    """Give the names of the parts that these replace, and the origins of their runs."""
    replaced: set[str] = set()
    origins: dict[int, Origin] | None = None
    for path in paths:
        try:
            rows = db.rows(f"select decode(key), decode(value) from parquet_kv_metadata({as_sql_list([path])})")
        except (duckdb.Error, UnicodeError) as error:
            raise damaged(path, error) from None
        metadata = dict(rows)
        replaced.update(filter(None, metadata.get("replaces", "").split("/")))
        if "origins" in metadata:
            origins = origins or {}
            origins.update(from_json(metadata["origins"]))
    return replaced, origins


def _numbers(names: list[str]) -> set[int]:
    matches = map(_PART_NUMBER.match, names)
    return {int(match[1]) for match in matches if match}


def _refuse_missing_number(folder: Path, names: list[str]) -> None:
    """Format 1 lists no parts, but numbers them from 1."""
    numbers = _numbers(names)
    for number in range(1, max(numbers, default=0)):
        if number not in numbers:
            raise InsightError(
                f"{folder / PARTS_FOLDER}: the part {number:06}-*.parquet is missing, and its runs with it. Restore it "
                f"from a copy. To go on without them, set format_version to 2 in {MANIFEST}."
            )
