"""Reads census folders."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..._common.formatting import instant
from ..._common.grouping import grouped
from ..._common.hostnames import fold, in_natural_order
from ..analysis.health.evidence import EVENT_AGE
from ..model import Node
from .layout import BASELINES, NODES, PREVIOUS, REPORT_JSON, TEXTS, file_name
from .records import is_own_file, missing_node, to_node
from .text_files import read_text_files

LEFT_OUT = "Left out: "  # how the note on a file that cannot be read starts


@dataclass(frozen=True)
class _Reading:
    """How folders are read, and the notes of what was left out."""

    encoding: str | None
    event_age: float
    needed_names: set[str] | None  # of the files that must be records; None for all
    notes: list[str] = field(default_factory=list)


def load_nodes(
    folders: Iterable[str | Path],
    hosts: Sequence[str] | None = None,
    not_before: float | None = None,
    encoding: str | None = None,
    event_age: float = EVENT_AGE,
) -> tuple[list[Node], list[str]]:
    """Return the nodes in order of name, and a note of each thing left out.

    `hosts`, if given, are those that must be there: one with no file is missing, and any other file that cannot be
    read is only noted. A node with a file from before `not_before` is missing too.
    `encoding` is that of the text files in an old cluster-info folder.
    """
    reading = _Reading(encoding, event_age, None if hosts is None else set(map(file_name, hosts)))
    all_nodes: list[Node] = []
    for folder in dict.fromkeys(map(_resolved, folders)):
        all_nodes += _read_folder(folder, reading)
    nodes = _latest_by_host(all_nodes, reading.notes)
    for host in set(hosts or ()) - nodes.keys():
        nodes[host] = missing_node(host, "the census has no file for it")
    for host, node in nodes.items():
        if not_before and node.collected_at is not None and node.collected_at < not_before:
            nodes[host] = missing_node(host, f"its latest file is from {instant(node.collected_at)} UTC")
    return [nodes[host] for host in in_natural_order(nodes)], reading.notes


def earlier_folders(src: Sequence[str], previous: Sequence[str]) -> list[Path]:
    """Choose the folders to compare a census with: those in `previous`, or else its own.

    A folder of the census itself stands for what it has kept of the run before.
    """
    own_folders = list(map(_resolved, src))
    other_folders = []
    kept_folders = []
    for folder in map(_resolved, previous or src):
        if folder not in own_folders:
            other_folders.append(folder)
        elif any(map(is_own_file, (folder / PREVIOUS / NODES).glob("*.json"))):
            kept_folders.append(folder / PREVIOUS)
    return other_folders + kept_folders


def _resolved(folder: str | Path) -> Path:
    return Path(folder).expanduser().resolve()


def _latest_by_host(nodes: list[Node], notes: list[str]) -> dict[str, Node]:
    by_host = grouped(nodes, lambda node: node.host)
    repeated = [host for host, copies in by_host.items() if len(copies) > 1]
    if repeated:
        notes.append(f"The latest file was used for hosts that have several: {fold(repeated)}")
    # In a tie, the file that was read last counts.
    return {host: max(reversed(copies), key=lambda node: node.collected_at or 0) for host, copies in by_host.items()}


def _read_folder(folder: Path, reading: _Reading) -> Iterator[Node]:
    """The folder may be a whole census, or only its nodes or cluster-info. JSON files go before text files."""
    if not folder.is_dir():
        raise InsightError(f"{folder}: there is no such folder. Name the node_census_dest of an earlier run.")
    host_folders = _host_folders(folder)
    json_files = _json_files(folder, host_folders)
    if json_files:
        text_only = {path.name for path in host_folders} - {path.stem for path in json_files}
        if text_only:
            texts = host_folders[0].parent
            note = f"{texts} also has hosts with no JSON file. Name it in src to count them: {fold(text_only)}"
            reading.notes.append(note)
        yield from _read_records(json_files, reading)
    elif host_folders:
        for path in host_folders:
            yield to_node(read_text_files(path, reading.encoding), str(path), reading.event_age)
    else:
        raise InsightError(
            f"{folder}: it holds neither {NODES}/<host>.json nor {TEXTS}/<host>/cpuinfo.txt. "
            "Name the node_census_dest of an earlier run, or an old cluster-info folder."
        )


def _read_records(paths: list[Path], reading: _Reading) -> Iterator[Node]:
    for path in paths:
        try:
            yield to_node(read_json(path), str(path), reading.event_age)
        except InsightError as error:
            if reading.needed_names is None or path.stem in reading.needed_names:
                raise
            reading.notes.append(f"{LEFT_OUT}{error}")


def _host_folders(folder: Path) -> list[Path]:
    """The folders of text files, one for each host. If one subfolder describes a CPU, all are taken for hosts."""
    if (folder / TEXTS).is_dir():
        folder = folder / TEXTS
    subfolders = [path for path in _visible_entries(folder) if path.is_dir()]
    has_cpu = any((path / name).exists() for path in subfolders for name in ("cpuinfo.txt", "lscpu.txt"))
    return subfolders if has_cpu else []


def _json_files(folder: Path, host_folders: list[Path]) -> list[Path]:
    nodes_folder = folder / NODES
    if nodes_folder.is_dir() and nodes_folder not in host_folders:  # A host may be called "nodes".
        return [path for path in _visible_entries(nodes_folder) if path.suffix == ".json"]
    if host_folders:
        return []
    paths = [path for path in _visible_entries(folder) if path.suffix == ".json"]
    return [path for path in paths if path.name not in (REPORT_JSON, BASELINES)]


def _visible_entries(folder: Path) -> list[Path]:
    """Without hidden ones, such as .git and the ._ files of macOS."""
    entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    return sorted(entries, key=str)
