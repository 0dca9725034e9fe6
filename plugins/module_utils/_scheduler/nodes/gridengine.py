"""Grid Engine's nodes, from qconf and qhost. Its host groups serve as features."""

import re
from typing import Dict, Iterator, List, Optional, Sequence, Tuple
from xml.etree import ElementTree

from ..errors import SchedulerError
from ..shell import Shell
from .node import Node, count, ranked, size, unreadable

COMMAND = "qhost -q -F -xml"
_CURE = "Check that sge_qmaster is running, that SGE_ROOT is set, and that this is a submit or admin host."
_GPU_COMPLEXES = ("gpu", "gpus", "ngpus", "gpu_card")
_PLAIN_WORD = r"[\w@][\w.-]*"

Queue = Tuple[str, int, int, str]  # name, slots in use, slots, state letters


def query(shell: Shell) -> "List[Node]":
    try:
        names = shell.text(["qconf", "-sel"], _CURE).split()
    except SchedulerError as error:
        if "no execution host defined" in str(error):
            return []
        raise
    hosts = _xml_hosts(shell.text(COMMAND.split(), _CURE))
    described = {host.get("name", "").split(".")[0] for host in hosts}
    groups = _host_groups(shell)
    nodes = [_from_xml(host)._replace(gpus=_configured_gpus(shell, host)) for host in hosts]
    nodes += [Node(name) for name in names if name.split(".")[0] not in described]
    return [node._replace(features=groups.get(node.name, ())) for node in nodes]


def recognises(text: str) -> bool:
    return bool(re.search(r"(?m)<qhost|^HOSTNAME +ARCH\b", text) or _is_name_list(text))


def parse(text: str) -> "List[Node]":
    if "<qhost" in text:
        return [_from_xml(host) for host in _xml_hosts(text)]
    if _is_name_list(text):
        return [Node(name) for name in text.split()]
    return [] if text.strip() == "no execution host defined" else list(_from_table(text))


def _is_name_list(text: str) -> bool:
    return all(re.fullmatch(r"(\w[\w.-]*)?", line.strip()) for line in text.split("\n"))


def _xml_hosts(text: str) -> "List[ElementTree.Element]":
    # With -j, qhost's XML is not well formed, and its jobs are not needed.
    lines = text[max(0, text.find("<qhost")) :].split("\n")
    try:
        root = ElementTree.fromstring("\n".join(line for line in lines if not re.match(r"\s*</?job", line)))
    except ElementTree.ParseError as error:
        raise SchedulerError(f"the XML is broken or cut off ({error}). Give the whole output of: {COMMAND}") from error
    return [host for host in root.iter("host") if host.get("name") != "global"]


def _values(element: ElementTree.Element, *tags: str) -> "Dict[str, str]":
    return {child.get("name", ""): child.text or "" for tag in tags for child in element.findall(tag)}


def _from_xml(host: ElementTree.Element) -> Node:
    values = _values(host, "hostvalue")
    # -F repeats the measured memory with more digits. Under another dominance, it is what a limit has left.
    values.update(_values(host, "resourcevalue[@name='mem_total'][@dominance='hl']"))
    queues = []
    for queue in host.findall("queue"):
        fields = _values(queue, "queuevalue")
        queues.append((queue.get("name", ""), int(fields["slots_used"]), int(fields["slots"]), fields["state_string"]))
    load = values.get("load_avg", values.get("np_load_avg"))
    return _node(host.attrib["name"], values.get("num_proc"), values.get("mem_total"), load, queues)


def _from_table(text: str) -> "Iterator[Node]":
    columns: "List[str]" = []
    hosts: "List[Tuple[Dict[str, str], List[Queue]]]" = []
    for number, line in enumerate(text.split("\n"), 1):
        cells = line.split()
        queue = re.fullmatch(r"\s+(\S+)\s+[A-Z]+\s+(?:\d+/)?(\d+)/(\d+)\s*(\w*)\s*", line)
        if cells[:2] == ["HOSTNAME", "ARCH"]:
            columns = cells
        elif queue and hosts:
            hosts[-1][1].append((queue.group(1), int(queue.group(2)), int(queue.group(3)), queue.group(4)))
        elif columns and len(cells) == len(columns):
            hosts.append((dict(zip(columns, cells)), []))
        elif columns and line.strip("- \t"):
            raise unreadable(number, line, COMMAND)
    if not columns:
        raise unreadable(1, text.split("\n")[0], COMMAND)
    for row, queues in hosts:
        if row["HOSTNAME"] != "global":
            yield _node(row["HOSTNAME"], row.get("NCPU"), row.get("MEMTOT"), row.get("LOAD", row.get("NLOAD")), queues)


def _node(
    name: str, cpus: "Optional[str]", memory: "Optional[str]", load: "Optional[str]", queues: "List[Queue]"
) -> Node:
    letters = "".join(sorted({letter for queue in queues for letter in queue[3]}))
    states = ["down"] if load == "-" or "u" in letters else []
    if queues:
        states.append("busy" if any(queue[1] for queue in queues) else "idle")
        # Disabled, suspended, in error, misconfigured or orphaned. One open queue keeps the node in service.
        if all(set(queue[3]) & set("dDsCEco") for queue in queues):
            states.append("drained")
    return Node(
        name,
        ranked(states),
        native_state=letters or None,
        cores=count(cpus),
        memory_bytes=size(memory),
        slots=sum(queue[2] for queue in queues) if queues else None,
        partitions=[queue[0] for queue in queues],
    )


def _configured_gpus(shell: Shell, host: ElementTree.Element) -> "Optional[int]":
    """qhost shows only the GPUs that are free. A site may also name its complex otherwise, so none is not 0."""
    name = host.attrib["name"]
    if not set(_values(host, "resourcevalue")) & set(_GPU_COMPLEXES) or not re.fullmatch(_PLAIN_WORD, name):
        return None
    settings = re.sub(r"\\\n\s*", "", shell.text(["qconf", "-se", name], _CURE))
    match = re.search(rf"(?m)^complex_values.*[ ,](?:{'|'.join(_GPU_COMPLEXES)})=(\d+)", settings)
    return int(match.group(1)) if match else None


def _host_groups(shell: Shell) -> "Dict[str, Sequence[str]]":
    groups: "Dict[str, List[str]]" = {}
    # With no groups, qconf fails.
    for group in re.findall(r"(?m)^@[\w.-]+$", shell.text_if_any(["qconf", "-shgrpl"])):
        for host in shell.text(["qconf", "-shgrp_resolved", group], _CURE).split():
            groups.setdefault(host, []).append(group[1:])
    return dict(groups)
