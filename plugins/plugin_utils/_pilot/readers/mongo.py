"""A session from a live MongoDB, in any of its three layouts. It only lists collections and finds documents."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._common.errors import InsightError, require
from ..model import Session
from .documents import add_documents
from .json_documents import KINDS

DEFAULT_DATABASE = "sagapilot"
_COLLECTIONS = {".p": "pilot", ".w": "task", ".cu": "task"}
_PART_OF_SESSION = re.compile(r"\.(p|pm|w|wm|cu|um)$|^(fs|system)\.")
# The rest is large, or holds logins, and stays on the server.
_FIELDS = (
    *("uid", "type", "created", "description", "info", "links", "state", "states", "statehistory", "pilot"),
    *("submitted", "started", "finished", "exit_code", "exec_locs", "slots", "opaque_slots", "resources"),
    *("nodes", "cores_per_node", "resource_details"),
)
_UNAUTHORIZED, _LOGIN_REFUSED = 13, 18


@dataclass(frozen=True)
class Database:
    url: str = field(repr=False)
    session_id: str | None
    name: str = DEFAULT_DATABASE
    timeout: float = 10


def read_database(database: Database) -> Session:
    require("Reading a MongoDB", "pymongo")
    from pymongo import errors

    client, place = _client(database)
    try:
        with client:
            found = _database_with_session(client, database, place)
            session = Session(str(database.session_id))
            add_documents(session, f"{place}, session {session.id}", _documents(found, session.id))
            return session
    # The driver's own words may quote the URL, so none of them is passed on.
    except errors.OperationFailure as error:
        if error.code in (_UNAUTHORIZED, _LOGIN_REFUSED):
            raise InsightError(
                f"{place}: it refused the login, or the login may not read {database.name}. Check the user, the "
                "password and authSource in database_url, and database_name."
            ) from None
        raise InsightError(f"{place}: the query failed with code {error.code}. See the server's log.") from None
    except errors.ConnectionFailure as error:
        cause = "its TLS handshake failed" if "SSL" in str(error) else f"no answer within {database.timeout:g} s"
        raise InsightError(f"{place}: {cause}. Check that the server is up, and database_url.") from None
    except errors.InvalidName:
        raise InsightError(f"{place}: database_name or session_id is not a valid name. Correct it.") from None
    except errors.PyMongoError as error:
        if "wire version" in str(error):
            raise InsightError(f"{place}: it is too old for this pymongo. Install pymongo 3.13.") from None
        raise InsightError(f"{place}: reading failed with {type(error).__name__}. Check database_url.") from None


def _client(database: Database) -> tuple[Any, str]:
    """With the server's name for messages."""
    from pymongo import MongoClient, errors

    # An unescaped / or ? in a password would turn a part of the login into the host's name.
    if url := re.fullmatch(r"mongodb(?:\+srv)?://(?:[^/?@]*@)?([^/?@]+)(?:[/?][^@]*)?", database.url.strip()):
        limit = max(1, round(database.timeout * 1000))
        limits = {"serverSelectionTimeoutMS": limit, "connectTimeoutMS": limit, "socketTimeoutMS": 6 * limit}
        try:
            with warnings.catch_warnings(action="ignore"):
                return MongoClient(url[0], connect=False, **limits), f"The MongoDB at {url[1]}"  # type: ignore[arg-type]
        except (errors.PyMongoError, ValueError, TypeError, OSError):
            pass
    raise InsightError(
        "database_url is not a usable MongoDB URL. Write it as mongodb://USER:PASSWORD@HOST:PORT/, with any "
        "@ : / ? or % in the login or the options percent-encoded."
    )


def _database_with_session(client: Any, database: Database, place: str) -> Any:
    from pymongo.errors import OperationFailure

    # RADICAL-Pilot's own URLs end in the database's name.
    in_url = [client.get_default_database(database.name).name] if database.name == DEFAULT_DATABASE else []
    sessions: dict[str, list[str]] = {}
    names = list(dict.fromkeys([database.name, *in_url]))
    for name in names:
        try:
            collections = client[name].list_collection_names()
        except OperationFailure:
            if name == names[-1] and not sessions:
                raise
            continue
        if any(f"{database.session_id}{suffix}" in collections for suffix in ("", *_COLLECTIONS)):
            return client[name]
        sessions[name] = sorted(each for each in collections if not _PART_OF_SESSION.search(each))
    known = [session for each in sessions.values() for session in each]
    fault = f"there is no session {database.session_id}" if database.session_id else "session_id is needed to read"
    cure = f"It has {len(known):,}, such as {', '.join(known[-10:])}." if known else "It is empty. Check database_name."
    raise InsightError(f"{place}: {fault} in the database {' or '.join(sessions)}. {cure}")


def _documents(database: Any, session_id: str) -> Iterator[tuple[str, Any]]:
    for document in database[session_id].find({}, _FIELDS):
        if kind := KINDS.get(str(document.get("type", "session"))):
            yield kind, document
    for suffix, kind in _COLLECTIONS.items():
        yield from ((kind, document) for document in database[session_id + suffix].find({}, _FIELDS))
