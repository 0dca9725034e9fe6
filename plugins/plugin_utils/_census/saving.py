"""Writes a census folder."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote

from .._report.files import OutputFolder
from .model import Facts

NODES, TEXTS, RETIRED = "nodes", "cluster-info", "retired"
UNREADABLE_MARK = "# unreadable: "
_TEXT_NAMES = ("cpuinfo", "lscpu", "lspci", "free", "uname_a", "dmesg", "mount", "df", "cpufreq")


def file_name(host: str) -> str:
    """The whole name, so that hosts with one short name stay apart. It can reach no other folder."""
    name = quote(host, safe=":@+")
    return "%2E" + name[1:] if name.startswith(".") else name


def save_node(folder: OutputFolder, record: Facts, raw: Facts | None) -> None:
    name = file_name(record["host"])
    folder.write_json(f"{NODES}/{name}.json", record)
    for key in _TEXT_NAMES if raw else ():
        text = raw and raw.get(key)
        if not isinstance(text, str):  # An empty dmesg.txt would read as a clean log.
            text = f"{UNREADABLE_MARK}{record['facts']['unreadable'].get(f'raw.{key}')}\n"
        folder.write_text(f"{TEXTS}/{name}/{key.replace('_', '-')}.txt", text)


def retire_others(folder: Path, hosts: Iterable[str], check_mode: bool) -> list[str]:
    """Moves aside the files of all other hosts, which would count as part of the cluster for ever."""
    kept = set(map(file_name, hosts))
    names = sorted(path.stem for path in (folder / NODES).glob("*.json") if path.stem not in kept)
    for name in [] if check_mode else names:
        for part in (f"{TEXTS}/{name}", f"{NODES}/{name}.json"):
            if (folder / part).exists():
                target = folder / RETIRED / part
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.is_dir():
                    shutil.rmtree(target)
                (folder / part).replace(target)
    return list(map(unquote, names))
