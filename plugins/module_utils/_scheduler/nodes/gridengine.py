"""Grid Engine's nodes, from qconf and qhost. Its host groups serve as features."""

import re
from typing import Dict, Iterator, List, NamedTuple, Optional, Tuple
from xml.etree import ElementTree

from ..errors import SchedulerError
from ..shell import Shell
from .node import Node, count, ranked, size, unreadable_line

COMMAND = "qhost -q -F -xml"
_CURE = "Check that sge_qmaster is running, that SGE_ROOT is set, and that this is a submit or admin host."
_GPU_COMPLEXES = ("gpu", "gpus", "ngpus", "gpu_card")
_PLAIN_WORD = r"[\w@][\w.-]*"
_NO_HOSTS = "no execution host defined"
# Such as "   all.q   BIP   0/1/4   d". Older versions have no count of reserved slots.
_QUEUE_LINE = re.compile(r"\s+(?P<name>\S+)\s+[A-Z]+\s+(?:\d+/)?(?P<used>\d+)/(?P<slots>\d+)\s*(?P<letters>\w*)\s*")
# A queue is disabled, suspended, in error, misconfigured or orphaned.
_CLOSED_LETTERS = set("dDsCEco")


class _Queue(NamedTuple):
    name: str
    slots_used: int
    slots: int
    state_letters: str


def query(shell: Shell) -> List[Node]:
    """Ask a live Grid Engine."""
    try:
        names = shell.text(["qconf", "-sel"], _CURE).split()
    except SchedulerError as error:
        if _NO_HOSTS in str(error):
            return []
        raise
    nodes = []
    for host in _xml_hosts(shell.text(COMMAND.split(), _CURE)):
        nodes.append(_from_xml(host)._replace(gpus=_configured_gpus(shell, host)))
    described = {_short_name(node.name) for node in nodes}
    nodes += [Node(name) for name in names if _short_name(name) not in described]
    groups = _groups_by_host(shell)
    return [node._replace(features=groups.get(node.name, ())) for node in nodes]


def recognises(text: str) -> bool:
    """Whether saved output is that of qhost or qconf."""
    return bool(re.search(r"(?m)<qhost|^HOSTNAME +ARCH\b", text)) or _is_name_list(text)


def parse(text: str) -> List[Node]:
    """Read the output of qhost, as a table or as XML, or the names that qconf -sel lists."""
    if "<qhost" in text:
        return list(map(_from_xml, _xml_hosts(text)))
    if _is_name_list(text):
        return [Node(name) for name in text.split()]
    if text.strip() == _NO_HOSTS:
        return []
    return list(_from_table(text))


def _short_name(host: str) -> str:
    return host.split(".")[0]


def _is_name_list(text: str) -> bool:
    return all(re.fullmatch(r"(\w[\w.-]*)?", line.strip()) for line in text.split("\n"))


def _xml_hosts(text: str) -> List[ElementTree.Element]:
    start = max(0, text.find("<qhost"))
    # With -j, qhost's XML is not well formed, and its jobs are not needed.
    lines = [line for line in text[start:].split("\n") if not re.match(r"\s*</?job", line)]
    try:
        root = ElementTree.fromstring("\n".join(lines))
    except ElementTree.ParseError as error:
        raise SchedulerError(f"the XML is broken or cut off ({error}). Give the whole output of: {COMMAND}") from error
    return [host for host in root.iter("host") if host.get("name") != "global"]


def _values(element: ElementTree.Element, xpath: str) -> Dict[str, str]:
    return {child.get("name", ""): child.text or "" for child in element.findall(xpath)}


def _from_xml(host: ElementTree.Element) -> Node:
    values = _values(host, "hostvalue")
    # -F repeats the measured memory with more digits. Under another dominance, it is what a limit has left.
    values.update(_values(host, "resourcevalue[@name='mem_total'][@dominance='hl']"))
    queues = []
    for queue in host.findall("queue"):
        fields = _values(queue, "queuevalue")
        name = queue.get("name", "")
        queues.append(_Queue(name, int(fields["slots_used"]), int(fields["slots"]), fields["state_string"]))
    load = values.get("load_avg", values.get("np_load_avg"))
    return _node(host.attrib["name"], values.get("num_proc"), values.get("mem_total"), load, queues)


def _from_table(text: str) -> Iterator[Node]:
    for row, queues in _table_rows(text):
        if row["HOSTNAME"] != "global":
            load = row.get("LOAD", row.get("NLOAD"))
            yield _node(row["HOSTNAME"], row.get("NCPU"), row.get("MEMTOT"), load, queues)


def _table_rows(text: str) -> List[Tuple[Dict[str, str], List[_Queue]]]:
    """The cells of each host by column, with the queues that are listed beneath it."""
    columns: List[str] = []
    rows: List[Tuple[Dict[str, str], List[_Queue]]] = []
    queues: List[_Queue] = []  # of the latest host
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        cells = line.split()
        queue = _QUEUE_LINE.fullmatch(line)
        if cells[:2] == ["HOSTNAME", "ARCH"]:
            columns = cells
        elif queue and rows:
            queues.append(_Queue(queue["name"], int(queue["used"]), int(queue["slots"]), queue["letters"]))
        elif columns and len(cells) == len(columns):
            queues = []
            rows.append((dict(zip(columns, cells)), queues))
        elif columns and line.strip("- \t"):
            raise unreadable_line(number, line, COMMAND)
    if not columns:
        raise unreadable_line(1, lines[0], COMMAND)
    return rows


def _node(name: str, cpus: Optional[str], memory: Optional[str], load: Optional[str], queues: List[_Queue]) -> Node:
    letters = set("".join(queue.state_letters for queue in queues))
    states = []
    if load == "-" or "u" in letters:  # The host does not report.
        states.append("down")
    slots = None
    if queues:
        slots = sum(queue.slots for queue in queues)
        states.append("busy" if any(queue.slots_used for queue in queues) else "idle")
        # One open queue keeps the node in service.
        if all(_CLOSED_LETTERS.intersection(queue.state_letters) for queue in queues):
            states.append("drained")
    return Node(
        name,
        ranked(states),
        native_state="".join(sorted(letters)) or None,
        cores=count(cpus),
        memory_bytes=size(memory),
        slots=slots,
        partitions=[queue.name for queue in queues],
    )


def _configured_gpus(shell: Shell, host: ElementTree.Element) -> Optional[int]:
    """qhost shows only the GPUs that are free. A site may also name its complex otherwise, so none is not 0."""
    name = host.attrib["name"]
    has_gpus = _values(host, "resourcevalue").keys() & _GPU_COMPLEXES
    if not has_gpus or not re.fullmatch(_PLAIN_WORD, name):
        return None
    settings = shell.text(["qconf", "-se", name], _CURE)
    settings = re.sub(r"\\\n\s*", "", settings)  # qconf wraps long lines with a backslash.
    match = re.search(rf"(?m)^complex_values.*[ ,](?:{'|'.join(_GPU_COMPLEXES)})=(\d+)", settings)
    if not match:
        return None
    return int(match.group(1))


def _groups_by_host(shell: Shell) -> Dict[str, List[str]]:
    groups: Dict[str, List[str]] = {}
    group_list = shell.text_if_any(["qconf", "-shgrpl"])  # With no groups, qconf fails.
    for group in re.findall(r"(?m)^@([\w.-]+)$", group_list):
        for host in shell.text(["qconf", "-shgrp_resolved", f"@{group}"], _CURE).split():
            groups.setdefault(host, []).append(group)
    return groups
