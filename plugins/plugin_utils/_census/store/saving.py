"""Writes a census folder."""

import glob
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from ....module_utils import _folders
from ....module_utils._files import make_folder, set_mode
from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..._common.files import OutputFolder
from ..model import Facts
from .layout import METRICS, NODES, PREVIOUS, RETIRED, TEXTS, UNREADABLE_MARK, file_name
from .records import is_own_file, to_node

_RAW_KEYS = ("cpuinfo", "lscpu", "lspci", "free", "uname_a", "dmesg", "mount", "df", "cpufreq")


def save_node(folder: OutputFolder, record: Facts, raw: Facts | None) -> None:
    """Write a host's record, and the plain output of its commands if that was gathered."""
    name = file_name(record["host"])
    if raw:
        _refuse_foreign_texts(folder, name)
    _replace_record(folder, name, record)
    if not raw:
        return
    for key in _RAW_KEYS:
        text = raw.get(key)
        if not isinstance(text, str):
            reason = record["facts"]["unreadable"].get(f"raw.{key}")
            text = f"{UNREADABLE_MARK}{reason}\n"
        folder.write_text(_text_path(name, key), text)


def merge_slices(folder: OutputFolder, slices: Sequence[str]) -> list[str]:
    """Copy in each host's latest files, unless the folder has them. Returns the slices that hold no census."""
    files_by_slice = {pattern: _node_files(pattern) for pattern in slices}
    if not any(files_by_slice.values()):
        raise InsightError(
            f"No slice was found: there is no {NODES}/<host>.json in {', '.join(slices)}. "
            "Name the node_census_dest of each slice, and check that the slices ran."
        )
    # The retired files count as the folder's own, so that a kept slice does not bring a retired host back.
    files_here = _node_files(str(folder.path)) + _node_files(str(folder.path / RETIRED))
    own_files = list(filter(is_own_file, files_here))
    latest_files = _latest_file_by_host(chain(own_files, *files_by_slice.values()))
    already_here = set(own_files)
    for host, path in latest_files.items():
        if path not in already_here:
            _copy_host(path, folder, file_name(host))
    return [pattern for pattern, files in files_by_slice.items() if not files]


def retire_others(folder: OutputFolder, hosts: Iterable[str]) -> list[str]:
    """Move aside the files of all other hosts, which would count as part of the cluster for ever. Returns those."""
    kept_names = set(map(file_name, hosts))
    for path in (folder.path / PREVIOUS / NODES).glob("*.json"):
        if path.stem not in kept_names and is_own_file(path):  # The last report has said that it left.
            path.unlink()
            folder.changed = True
    retired_hosts = []
    for path in _node_files(str(folder.path)):
        name = path.stem
        if name not in kept_names and is_own_file(path):
            _refuse_foreign_files(folder, name, (PREVIOUS, RETIRED))
            _copy(path, folder, f"{PREVIOUS}/{NODES}/{name}.json")
            for key in _RAW_KEYS:
                _move_to_retired(folder, _text_path(name, key))
            with suppress(OSError):  # It may hold somebody's own files.
                (folder.path / TEXTS / name).rmdir()
            _move_to_retired(folder, f"{NODES}/{name}.json")
            retired_hosts.append(unquote(name))
    _set_modes(folder)
    return retired_hosts


def _set_modes(folder: OutputFolder) -> None:
    """Give the folder's mode also to the files that no run writes again, such as those of retired hosts."""
    names = []
    for part in ("", f"{PREVIOUS}/", f"{RETIRED}/"):
        for path in _node_files(str(folder.path / part)):
            texts = [part + _text_path(path.stem, key) for key in _RAW_KEYS]
            of_host = [f"{part}{NODES}/{path.name}", *(text for text in texts if (folder.path / text).exists())]
            wrong = _folders.with_other_mode(str(folder.path), of_host, folder.mode)
            if wrong and is_own_file(path):
                for name in wrong:
                    folder.changed |= set_mode(folder.path / name, folder.mode)
            names += of_host
    _folders.set_subfolder_modes(str(folder.path), names, folder.mode)


def check_mode_copy(folder: OutputFolder, scratch: Path, host: str | None) -> OutputFolder:
    """Make a folder to change in place of the census, with the census's records of this host, or else of all."""
    census = folder.path
    copy = scratch / f"census-{sha256(os.fsencode(census)).hexdigest()[:16]}"
    for subfolder in (NODES, f"{PREVIOUS}/{NODES}", f"{RETIRED}/{NODES}"):
        (copy / subfolder).mkdir(parents=True, exist_ok=True)
        if host:
            originals = [census / subfolder / f"{file_name(host)}.json"]
        else:
            originals = list((census / subfolder).glob("*.json"))
        for original in originals:
            target = copy / subfolder / original.name
            if original.exists() and not target.exists():  # An earlier task may have changed the copy.
                shutil.copy(original, target)
    return OutputFolder(copy, mode=folder.mode)


def _latest_file_by_host(paths: Iterable[Path]) -> dict[str, Path]:
    """In a tie, the file that comes first."""
    latest_files = {}
    latest_times: dict[str, float] = {}
    for path in paths:
        node = to_node(read_json(path), str(path))
        collected_at = node.collected_at or 0
        if node.host not in latest_times or collected_at > latest_times[node.host]:
            latest_files[node.host] = path
            latest_times[node.host] = collected_at
    return latest_files


def _copy_host(record_path: Path, folder: OutputFolder, name: str) -> None:
    slice_folder = record_path.parent.parent
    text_paths = sorted((slice_folder / TEXTS / record_path.stem).glob("*.txt"))
    if text_paths:
        _refuse_foreign_texts(folder, name)
    _replace_record(folder, name, read_json(record_path))
    for text_path in text_paths:
        _copy(text_path, folder, f"{TEXTS}/{name}/{text_path.name}")


def _move_to_retired(folder: OutputFolder, relative_path: str) -> None:
    source = folder.path / relative_path
    target = folder.path / RETIRED / relative_path
    if not source.exists():
        return
    make_folder(target.parent, folder.mode)
    source.replace(target)


def _replace_record(folder: OutputFolder, name: str, record: Facts) -> None:
    """The file that it replaces is kept, so that the report can say what changed."""
    _refuse_foreign_files(folder, name, ("", PREVIOUS))
    _folders.make_top(str(folder.path), [METRICS], folder.mode)
    relative_path = f"{NODES}/{name}.json"
    if (folder.path / relative_path).exists():
        _copy(folder.path / relative_path, folder, f"{PREVIOUS}/{relative_path}")
    folder.write_json(relative_path, record)


def _refuse_foreign_files(folder: OutputFolder, name: str, subfolders: Iterable[str]) -> None:
    for subfolder in subfolders:
        path = folder.path / subfolder / NODES / f"{name}.json"
        if path.exists() and not is_own_file(path):
            raise InsightError(
                f"{path}: this is not a node's file from the census, which would replace it. "
                "Move it away, or choose another dest."
            )


def _refuse_foreign_texts(folder: OutputFolder, name: str) -> None:
    """The census writes a host's record before its texts, so texts without one are somebody else's."""
    if (folder.path / NODES / f"{name}.json").exists():
        return
    for key in _RAW_KEYS:
        path = folder.path / _text_path(name, key)
        if path.exists():
            raise InsightError(
                f"{path}: the census did not write this, and would replace it. Move it away, or choose another dest."
            )


def _text_path(name: str, key: str) -> str:
    return f"{TEXTS}/{name}/{key.replace('_', '-')}.txt"


def _copy(source: Path, folder: OutputFolder, relative_path: str) -> None:
    folder.produce(relative_path, lambda temp_path: shutil.copyfile(source, temp_path))


def _node_files(folder_or_glob: str) -> list[Path]:
    folders = [folder_or_glob] if os.path.isdir(folder_or_glob) else glob.glob(folder_or_glob)
    return sorted(path for folder in folders for path in Path(folder, NODES).glob("[!.]*.json"))
