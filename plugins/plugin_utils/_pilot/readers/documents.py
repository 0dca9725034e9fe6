"""Pilots and tasks from the documents of every era. Only named fields are taken, since others hold logins."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import compress
from typing import Any

from ..._common.errors import InsightError
from ..model import (
    EARLIEST,
    LATEST,
    MAX_CORES,
    MAX_TASKS,
    Pilot,
    Session,
    Task,
    ended,
    in_order,
    last_state,
    time_after,
)
from .logins import plain, without_logins

Document = dict[str, Any]


def add_documents(session: Session, place: object, documents: Iterable[tuple[str, Any]]) -> str | None:
    """Returns the session's id, if a document gives it."""
    session_id, seen = None, set()
    for number, (kind, document) in enumerate(documents, 1):
        name = _text(document.get("uid") or document.get("_id")) if isinstance(document, dict) else None
        if kind == "session":
            if session_id and name and name != session_id:
                raise InsightError(f"{place}: it holds the sessions {session_id} and {name}. Give one at a time.")
            session_id = name or session_id
            session.cover(instant(_flat(_mapping(document)).get("created")))
            continue
        try:
            if not name:
                raise InsightError("it has neither uid nor _id")
            if (kind, name) in seen:
                raise InsightError("it appears twice, as when two sessions are in one file")
            seen.add((kind, name))
            session.layout = _layout(document)
            if kind == "pilot":
                session.pilots[name] = _pilot(name, _flat(document))
            else:
                session.tasks[name] = _task(name, _flat(document))
        except InsightError as error:
            which = name or f"document {number}"
            raise InsightError(f"{place}, {kind} {which}: {error}. Mend it, or export the session again.") from None
        if len(session.tasks) > MAX_TASKS:
            raise InsightError(f"{place}: it has more tasks than the limit of {MAX_TASKS:,}. Split the session.")
    return session_id


def instant(value: Any) -> float | None:
    """From epoch seconds, a UTC datetime, ISO text, or MongoDB's extended JSON."""
    if value is None:
        return None
    if isinstance(value, dict):
        date = value.get("$date")
        date = date.get("$numberLong") if isinstance(date, dict) else date
        with suppress(TypeError, ValueError, OverflowError):
            date = float(date) / 1000  # type: ignore[arg-type]
        value = date
    if isinstance(value, str):
        for parse in (float, datetime.fromisoformat):
            with suppress(ValueError, TypeError):
                value = parse(value)
    if isinstance(value, datetime):
        value = value.replace(tzinfo=value.tzinfo or UTC).timestamp()
    if isinstance(value, int | float) and EARLIEST <= value < LATEST:
        return float(value)
    if value in (0, ""):
        return None
    raise InsightError("one of its times is neither epoch seconds nor an ISO date from 2000 to 2099")


def count(value: Any) -> int | None:
    """A whole number of cores or nodes. RADICAL-Pilot writes 0 for one that is not set."""
    if not value:
        return None
    if type(value) is int and 0 < value <= MAX_CORES:
        return value
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (number := float(value)) <= MAX_CORES and number.is_integer():
            return int(number) or None
    raise InsightError(f"a count of its cores, ranks or nodes is not a whole number up to {MAX_CORES:,}")


def _layout(document: Document) -> str:
    return "nested" if "links" in document else "typed" if "type" in document or "states" in document else "flat"


def _flat(document: Document) -> Document:
    """SAGA-Pilot kept under `info` and `links` what later went to the top."""
    if "links" in document or "_id" in document:
        return document | _mapping(document.get("info")) | _mapping(document.get("links"))
    return document


def _pilot(name: str, document: Document) -> Pilot:
    description, states = _description(document), _states(document, "ACTIVE")
    details, given = _mapping(document.get("resource_details")), _mapping(document.get("resources"))
    details = details | _mapping(details.get("rm_info"))
    workers = _node_names(details.get("node_list") or document.get("nodes"))
    agents = _node_names(details.get("agent_node_list")) + _node_names(details.get("service_node_list"))
    per_node = count(details.get("cores_per_node") or document.get("cores_per_node"))
    requested = count(description.get("cores"))
    nodes = len(workers + agents) or count(description.get("nodes"))
    active = states.get("ACTIVE") or instant(document.get("started"))
    return Pilot(
        name,
        description,
        last_state(_state(document.get("state")), states),
        cores=max(count(given.get("cpu")) or 0, count((nodes or 0) * (per_node or 0)) or 0) or None,
        requested_cores=requested,
        agent_cores=len(agents) * (per_node or 0),
        gpus=_amount(given.get("gpu", description.get("gpus"))),
        nodes=nodes,
        node_names=workers + agents,
        cores_per_node=per_node,
        submitted=instant(document.get("submitted")) or next(iter(states.values()), None),
        started=active,
        active=active,
        stopped=instant(document.get("finished")) or ended(states),
        states=states,
    )


def _task(name: str, document: Document) -> Task:
    description, states = _description(document), _states(document, "EXECUTING")
    given, locations = _mapping(document.get("resources")), _locations(document)
    ranks = count(description.get("ranks") or description.get("cpu_processes"))
    per_rank = count(description.get("cores_per_rank") or description.get("cpu_threads"))
    asked = count((ranks or 1) * (per_rank or 1)) if ranks or per_rank else count(description.get("cores"))
    gpus = _amount(given.get("gpu"))
    if gpus is None and (ranks or per_rank):
        gpus = (ranks or 1) * (_amount(description.get("gpus_per_rank") or description.get("gpu_processes")) or 0)
    started = instant(document.get("started")) or states.get("EXECUTING")
    exit_code = document.get("exit_code")
    return Task(
        name,
        description,
        _text(document.get("pilot")),
        last_state(_state(document.get("state")), states),
        exit_code=int(exit_code) if isinstance(exit_code, int) else None,
        cores=count(given.get("cpu")) or asked or len(locations) or None,
        gpus=gpus,
        locations=locations or None,
        submitted=instant(document.get("submitted")) or next(iter(states.values()), None),
        scheduled=states.get("EXECUTING_PENDING"),
        started=started,
        stopped=started and (instant(document.get("finished")) or time_after(states, "EXECUTING")),
        states=states,
    )


def _description(document: Document) -> Document:
    """Without the fields that are not set, which are most. SAGA-Pilot spelled them in CamelCase."""
    every = _mapping(document.get("description"))
    fields = {_snake(key): value for key, value in compress(every.items(), every.values())}
    return plain(fields)  # type: ignore[no-any-return]


def _states(document: Document, working: str) -> dict[str, float]:
    """When each state was first entered."""
    states: dict[str, float] = {}
    if "statehistory" not in document and "submitted" not in document:
        return states
    history = _list(document.get("statehistory"))
    entries = [(entry.get("state"), entry.get("timestamp")) for entry in map(_mapping, history)]
    if not entries and document.get("submitted"):
        times = (document.get(key) for key in ("submitted", "started", "finished"))
        entries = list(zip(("PENDING", working, document.get("state")), times, strict=True))
    for state, stamp in entries:
        if (name := _state(state)) and (time := instant(stamp)):
            states[name] = min(time, states.get(name, time))
    return in_order(states)


def _locations(document: Document) -> list[str]:
    """Each core as host:index."""
    slots = document.get("slots") or document.get("opaque_slots") or document.get("exec_locs")
    if isinstance(slots, dict):
        slots = slots.get("ranks") or slots.get("nodes") or slots.get("task_slots")
    found = []
    for slot in _list(slots):
        if isinstance(slot, dict):
            if host := _text(slot.get("node_name") or slot.get("name")):
                found += [
                    sys.intern(f"{host}:{index}") for index in _indices(slot.get("cores") or slot.get("core_map"))
                ]
        elif isinstance(slot, str):
            found.append(without_logins(slot))
    return found


def _indices(cores: Any) -> Iterator[int]:
    for entry in _list(cores):
        for core in entry if isinstance(entry, list) else [entry]:
            if isinstance(index := core.get("index") if isinstance(core, dict) else core, int):
                yield index


def _node_names(nodes: Any) -> list[str]:
    def name(node: Any) -> Any:
        if isinstance(node, dict):
            return node.get("name") or node.get("node_name")
        return node[0] if isinstance(node, list) and node else node

    return [_text(name(node)) or "unnamed" for node in _list(nodes)]


def _state(value: Any) -> str | None:
    return _state_name(value) if value and isinstance(value, str) else None


@lru_cache(maxsize=1024)
def _state_name(text: str) -> str:
    return sys.intern(_snake(without_logins(text)).upper())


@lru_cache(maxsize=1024)
def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _text(value: Any) -> str | None:
    value = value.get("$oid") if isinstance(value, dict) else value
    return None if value in (None, "") else without_logins(str(value))


def _amount(value: Any) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value <= MAX_CORES else None


def _mapping(value: Any) -> Document:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
