"""Writes a census folder."""

import glob
import os
import shutil
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import chain
from pathlib import Path
from urllib.parse import quote, unquote

from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..._common.files import OutputFolder
from ..model import Facts
from .records import to_node

NODES, TEXTS, PREVIOUS, RETIRED = "nodes", "cluster-info", "previous", "retired"
UNREADABLE_MARK = "# unreadable: "
_TEXT_NAMES = ("cpuinfo", "lscpu", "lspci", "free", "uname_a", "dmesg", "mount", "df", "cpufreq")


def file_name(host: str) -> str:
    """The whole name, so that hosts with one short name stay apart. It can reach no other folder."""
    name = quote(host, safe=":@+")
    return "%2E" + name[1:] if name.startswith(".") else name


def save_node(folder: OutputFolder, record: Facts, raw: Facts | None) -> None:
    name = file_name(record["host"])
    _replace_record(folder, name, record)
    for key in _TEXT_NAMES if raw else ():
        text = raw and raw.get(key)
        if not isinstance(text, str):  # An empty dmesg.txt would read as a clean log.
            text = f"{UNREADABLE_MARK}{record['facts']['unreadable'].get(f'raw.{key}')}\n"
        folder.write_text(f"{TEXTS}/{name}/{key.replace('_', '-')}.txt", text)


def merge_slices(folder: OutputFolder, slices: Sequence[str]) -> list[str]:
    """Copies in each host's latest files, unless the folder has them. Returns the slices that hold no census."""
    files = {pattern: _node_files(pattern) for pattern in slices}
    if not any(files.values()):
        raise InsightError(
            f"No slice was found: there is no {NODES}/<host>.json in {', '.join(slices)}. "
            "Name the node_census_dest of each slice, and check that the slices ran."
        )
    latest: dict[str, tuple[float, Path]] = {}
    # The folder's own files come first, and so win a tie. A kept slice must not bring a retired host back.
    own = dict.fromkeys([*_node_files(str(folder.path)), *_node_files(str(folder.path / RETIRED))])
    for path in chain(own, *files.values()):
        node = to_node(read_json(path), str(path))
        if node.host not in latest or (node.collected_at or 0) > latest[node.host][0]:
            latest[node.host] = node.collected_at or 0, path
    for host, (_, path) in latest.items():
        if path not in own:
            _replace_record(folder, file_name(host), read_json(path))
            for text in sorted((path.parents[1] / TEXTS / path.stem).glob("*.txt")):
                _copy(text, folder, f"{TEXTS}/{file_name(host)}/{text.name}")
    return [pattern for pattern, found in files.items() if not found]


def retire_others(folder: OutputFolder, hosts: Iterable[str]) -> list[str]:
    """Moves aside the files of all other hosts, which would count as part of the cluster for ever."""
    kept = set(map(file_name, hosts))
    for path in (folder.path / PREVIOUS / NODES).glob("*.json"):
        if path.stem not in kept:  # The last report has said that it left.
            path.unlink()
            folder.changed = True
    names = [path.stem for path in _node_files(str(folder.path)) if path.stem not in kept]
    for name in names:
        _copy(folder.path / NODES / f"{name}.json", folder, f"{PREVIOUS}/{NODES}/{name}.json")
        for part in (f"{TEXTS}/{name}", f"{NODES}/{name}.json"):
            if (folder.path / part).exists():
                target = folder.path / RETIRED / part
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.is_dir():
                    shutil.rmtree(target)
                (folder.path / part).replace(target)
    return list(map(unquote, names))


def stand_in(census: Path, scratch: Path, host: str | None) -> OutputFolder:
    """For check mode: a folder to change instead of the census, with its files of this host, or else of all."""
    copy = scratch / f"census-{sha256(os.fsencode(census)).hexdigest()[:16]}"
    for part in (NODES, f"{PREVIOUS}/{NODES}", f"{RETIRED}/{NODES}"):
        (copy / part).mkdir(parents=True, exist_ok=True)
        for path in [census / part / f"{file_name(host)}.json"] if host else (census / part).glob("*.json"):
            if path.exists() and not (copy / part / path.name).exists():
                shutil.copyfile(path, copy / part / path.name)
    return OutputFolder(copy)


def _replace_record(folder: OutputFolder, name: str, record: Facts) -> None:
    """The file that it replaces is kept, so that the report can say what changed."""
    part = f"{NODES}/{name}.json"
    if (folder.path / part).exists():
        _copy(folder.path / part, folder, f"{PREVIOUS}/{part}")
    folder.write_json(part, record)


def _copy(source: Path, folder: OutputFolder, name: str) -> None:
    folder.produce(name, lambda draft: shutil.copyfile(source, draft))


def _node_files(folder_or_glob: str) -> list[Path]:
    folders = [folder_or_glob] if os.path.isdir(folder_or_glob) else glob.glob(folder_or_glob)
    return sorted(path for folder in folders for path in Path(folder, NODES).glob("[!.]*.json"))
