"""Makes pilots and tasks of the documents of every era. Only named fields are taken, since others hold logins."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..._common.errors import InsightError
from ..._common.json_stream import PIECE_CHARACTERS, JsonStream
from ..._common.text import open_text
from ..model import MAX_TASKS, Pilot, Session, Task, final_state_time, in_time_order, last_state, time_of_leaving
from .values import as_count, as_dict, as_gpus, as_integer, as_list, as_text, as_time, redacted_copy, without_logins

Document = dict[str, Any]
TypedDocument = tuple[str, Any]  # A document follows its type, which is session, pilot or task.
DOCUMENT_TYPES = {"session": "session", "pilot": "pilot", "unit": "task", "task": "task"}
MAX_DOCUMENT_BYTES = 256 * 2**20
# The keys under which a file lists documents, with the type of those documents.
_LISTS = {"pilot": "pilot", "pilots": "pilot", "unit": "task", "units": "task", "task": "task", "tasks": "task"}


def documents_in(path: Path, encoding: str | None = None) -> Iterator[TypedDocument]:
    """Yield the documents of a session's dump, of a manager's file, or of mongoexport's output.

    The file holds objects, one after another or in arrays. It is streamed, since 100,000 tasks take 500 MB.
    """
    with open_text(path, encoding) as text:
        stream = JsonStream(path, iter(partial(text.read, PIECE_CHARACTERS), ""), MAX_DOCUMENT_BYTES)
        while first_character := stream.peek():
            if first_character == "[":
                for _ in stream.entries():
                    yield from _documents_of_object(stream)
            else:
                yield from _documents_of_object(stream)


def _documents_of_object(stream: JsonStream) -> Iterator[TypedDocument]:
    """Yield the documents that the next object lists, in arrays or by their ids, or the object if it is one itself."""
    if stream.peek() != "{":
        raise stream.fault("this is not a JSON dump of a pilot session" if stream.peek() else "the JSON is cut off")
    fields = {}
    for key in stream.entries():
        if key in _LISTS and stream.peek() in ("{", "["):
            for _ in stream.entries():
                yield _LISTS[key], stream.value()
        else:
            fields[key] = stream.value()

    document_type = DOCUMENT_TYPES.get(str(fields.get("type")))
    session = fields.get("session")
    if document_type:
        yield document_type, fields
    elif isinstance(session, dict):
        yield "session", session
    elif isinstance(session, list):
        for document in session:
            yield "session", document


def add_documents(session: Session, where: object, documents: Iterable[TypedDocument]) -> str | None:
    """Add the pilots and tasks to the session, and return its id if a document gives it."""
    session_id = None
    seen: set[tuple[str, str]] = set()
    for number, (document_type, value) in enumerate(documents, 1):
        document = as_dict(value)
        uid = as_text(document.get("uid") or document.get("_id"))
        if document_type == "session":
            if session_id and uid and uid != session_id:
                raise InsightError(f"{where}: it holds the sessions {session_id} and {uid}. Give one at a time.")
            session_id = uid or session_id
            session.cover(as_time(_flattened(document).get("created")))
            continue
        try:
            _add_document(session, document_type, uid, document, seen)
        except InsightError as error:
            name = uid or f"document {number}"
            raise InsightError(
                f"{where}, {document_type} {name}: {error}. Fix it, or export the session again."
            ) from None
        if len(session.tasks) > MAX_TASKS:
            raise InsightError(f"{where}: it has more tasks than the limit of {MAX_TASKS:,}. Split the session.")
    return session_id


def _add_document(
    session: Session, document_type: str, uid: str | None, document: Document, seen: set[tuple[str, str]]
) -> None:
    if not uid:
        raise InsightError("it has neither uid nor _id")
    if (document_type, uid) in seen:
        raise InsightError("it appears twice, as when two sessions are in one file")
    seen.add((document_type, uid))
    session.layout = _layout(document)
    if document_type == "pilot":
        session.pilots[uid] = _pilot(uid, _flattened(document))
    else:
        session.tasks[uid] = _task(uid, _flattened(document))


def _layout(document: Document) -> str:
    if "links" in document:
        return "nested"
    if "type" in document or "states" in document:
        return "typed"
    return "flat"


def _flattened(document: Document) -> Document:
    """Move to the top what SAGA-Pilot kept under `info` and `links`."""
    if "links" in document or "_id" in document:
        return document | as_dict(document.get("info")) | as_dict(document.get("links"))
    return document


def _pilot(uid: str, document: Document) -> Pilot:
    description = _description(document)
    states = _states(document, working_state="ACTIVE")
    resources = as_dict(document.get("resources"))
    details = as_dict(document.get("resource_details"))
    details = details | as_dict(details.get("rm_info"))

    worker_nodes = _node_names(details.get("node_list") or document.get("nodes"))
    agent_nodes = _node_names(details.get("agent_node_list")) + _node_names(details.get("service_node_list"))
    nodes = len(worker_nodes + agent_nodes) or as_count(description.get("nodes"))
    cores_per_node = as_count(details.get("cores_per_node") or document.get("cores_per_node"))
    cores_of_nodes = as_count((nodes or 0) * (cores_per_node or 0))
    cores_given = as_count(resources.get("cpu"))
    active = states.get("ACTIVE") or as_time(document.get("started"))
    return Pilot(
        id=uid,
        description=description,
        state=last_state(_state_name(document.get("state")), states),
        cores=max(cores_given or 0, cores_of_nodes or 0) or None,
        requested_cores=as_count(description.get("cores")),
        agent_cores=len(agent_nodes) * (cores_per_node or 0),
        gpus=as_gpus(resources.get("gpu", description.get("gpus"))),
        nodes=nodes,
        node_names=worker_nodes + agent_nodes,
        cores_per_node=cores_per_node,
        submitted=_submitted(document, states),
        started=active,
        active=active,
        stopped=as_time(document.get("finished")) or final_state_time(states),
        states=states,
    )


def _task(uid: str, document: Document) -> Task:
    description = _description(document)
    states = _states(document, working_state="EXECUTING")
    resources = as_dict(document.get("resources"))
    locations = _locations(document)
    requested_cores, requested_gpus = _requested_cores_and_gpus(description)
    task = Task(
        id=uid,
        description=description,
        pilot=as_text(document.get("pilot")),
        state=last_state(_state_name(document.get("state")), states),
        exit_code=as_integer(document.get("exit_code")),
        cores=as_count(resources.get("cpu")) or requested_cores or len(locations) or None,
        gpus=as_gpus(resources.get("gpu")),
        locations=locations or None,
        submitted=_submitted(document, states),
        scheduled=states.get("EXECUTING_PENDING"),
        started=as_time(document.get("started")) or states.get("EXECUTING"),
        states=states,
    )
    if task.gpus is None:
        task.gpus = requested_gpus
    if task.started:
        task.stopped = as_time(document.get("finished")) or time_of_leaving(states, "EXECUTING")
    return task


def _requested_cores_and_gpus(description: Document) -> tuple[int | None, float | None]:
    """Return what a task asked for. Ranks were once called processes, and before that it only asked for cores."""
    ranks = as_count(description.get("ranks")) or as_count(description.get("cpu_processes"))
    cores_per_rank = as_count(description.get("cores_per_rank")) or as_count(description.get("cpu_threads"))
    if not ranks and not cores_per_rank:
        return as_count(description.get("cores")), None
    ranks = ranks or 1
    gpus_per_rank = as_gpus(description.get("gpus_per_rank")) or as_gpus(description.get("gpu_processes"))
    return as_count(ranks * (cores_per_rank or 1)), ranks * (gpus_per_rank or 0)


def _submitted(document: Document, states: dict[str, float]) -> float | None:
    return as_time(document.get("submitted")) or min(states.values(), default=None)


def _description(document: Document) -> Document:
    """Return the fields of the description that are set. SAGA-Pilot spelled their names in CamelCase."""
    fields = {_snake_case(name): value for name, value in as_dict(document.get("description")).items() if value}
    description: Document = redacted_copy(fields)
    return description


def _states(document: Document, working_state: str) -> dict[str, float]:
    """Return when each state was first entered."""
    entries = map(as_dict, as_list(document.get("statehistory")))
    history = [(entry.get("state"), entry.get("timestamp")) for entry in entries]
    if not history and document.get("submitted"):
        history = [
            ("PENDING", document["submitted"]),
            (working_state, document.get("started")),
            (document.get("state"), document.get("finished")),
        ]

    states: dict[str, float] = {}
    for state, timestamp in history:
        name = _state_name(state)
        if not name:
            continue
        time = as_time(timestamp)
        if time:
            states[name] = min(time, states.get(name, time))
    return in_time_order(states)


def _locations(document: Document) -> list[str]:
    """List a task's cores, each as host:index."""
    slots = document.get("slots") or document.get("opaque_slots") or document.get("exec_locs")
    if isinstance(slots, dict):
        slots = slots.get("ranks") or slots.get("nodes") or slots.get("task_slots")
    locations = []
    for slot in as_list(slots):
        if isinstance(slot, str):
            locations.append(without_logins(slot))
        elif isinstance(slot, dict):
            locations += _locations_of_slot(slot)
    return locations


def _locations_of_slot(slot: Document) -> list[str]:
    host = as_text(slot.get("node_name") or slot.get("name"))
    if not host:
        return []
    cores = []
    for entry in as_list(slot.get("cores") or slot.get("core_map")):
        if isinstance(entry, list):  # A core map has a list for each rank.
            cores += entry
        else:
            cores.append(entry)
    locations = []
    for core in cores:
        index = as_integer(as_dict(core).get("index", core))
        if index is not None:
            locations.append(sys.intern(f"{host}:{index}"))  # The tasks of one core then share one copy.
    return locations


def _node_names(nodes: Any) -> list[str]:
    """List the names of nodes. Each is given as a name, a list that begins with its name, or a document."""
    names = []
    for node in as_list(nodes):
        name = node
        if isinstance(node, dict):
            name = node.get("name") or node.get("node_name")
        elif isinstance(node, list) and node:
            name = node[0]
        names.append(as_text(name) or "unnamed")
    return names


def _state_name(value: Any) -> str | None:
    """Return today's spelling of a state, such as EXECUTING_PENDING for ExecutingPending."""
    if not value or not isinstance(value, str):
        return None
    return sys.intern(_snake_case(without_logins(value)).upper())


@lru_cache(maxsize=1024)
def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
