"""Reads census folders."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..._common.documents import read_json
from ..._common.errors import InsightError
from ..._common.formatting import counted, instant
from ..._common.hostnames import fold, natural_order
from ..model import Node
from .records import missing_node, to_node
from .saving import NODES, TEXTS
from .text_files import read_text_files

REPORT_JSON = "census.json"


def load_nodes(
    folders: Iterable[str | Path], hosts: Sequence[str] | None = None, not_before: float | None = None
) -> tuple[list[Node], list[str]]:
    """The nodes in order of name, and a note of each thing left out.

    `hosts`, if given, are those to report on. One with no file, or with a file from before `not_before`, is missing.
    """
    nodes: dict[str, Node] = {}
    repeated = set()
    notes: list[str] = []
    for folder in dict.fromkeys(Path(folder).expanduser().resolve() for folder in folders):
        for node in _read_folder(folder, notes):
            if earlier := nodes.get(node.host):
                repeated.add(node.host)
            if not earlier or (node.collected_at or 0) >= (earlier.collected_at or 0):
                nodes[node.host] = node
    if repeated:
        notes.append(f"The latest file was used for hosts that have several: {fold(repeated)}")
    if hosts is not None:
        if others := nodes.keys() - set(hosts):
            notes.append(f"The census also holds {counted(len(others), 'host')} not reported on here: {fold(others)}")
        nodes = {host: nodes.get(host) or missing_node(host, "the census has no file for it") for host in hosts}
    for host, node in nodes.items():
        if not_before and node.collected_at is not None and node.collected_at < not_before:
            nodes[host] = missing_node(host, f"its latest file is from {instant(node.collected_at)} UTC")
    return sorted(nodes.values(), key=lambda node: (natural_order(node.host), node.host)), notes


def _read_folder(folder: Path, notes: list[str]) -> Iterator[Node]:
    if not folder.is_dir():
        raise InsightError(f"{folder}: there is no such folder. Name the node_census_dest of an earlier run.")
    texts = folder / TEXTS if (folder / TEXTS).is_dir() else folder
    host_folders = [path for path in _entries(texts) if path.is_dir()]
    if not any((path / name).exists() for path in host_folders for name in ("cpuinfo.txt", "lscpu.txt")):
        host_folders = []
    if (folder / NODES).is_dir() and folder / NODES not in host_folders:
        files = [path for path in _entries(folder / NODES) if path.suffix == ".json"]
    else:
        files = [path for path in _entries(folder) if path.suffix == ".json" and path.name != REPORT_JSON]
        files = [] if host_folders else files
    if files:
        if others := {path.name for path in host_folders} - {path.stem for path in files}:
            notes.append(f"{texts} also has hosts with no JSON file. Name it in src to count them: {fold(others)}")
        yield from (to_node(read_json(path), str(path)) for path in files)
    elif host_folders:
        yield from (to_node(read_text_files(path), str(path)) for path in host_folders)
    else:
        raise InsightError(
            f"{folder}: it holds neither {NODES}/<host>.json nor {TEXTS}/<host>/cpuinfo.txt. "
            "Name the node_census_dest of an earlier run, or an old cluster-info folder."
        )


def _entries(folder: Path) -> list[Path]:
    """Without hidden ones, such as .git and the ._ files of macOS."""
    return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=str)
