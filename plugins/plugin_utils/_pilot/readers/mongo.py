"""A session from a live MongoDB, in any of its three layouts. It only lists collections and finds documents."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import Any

from ..._common.errors import InsightError, require
from ..model import Session
from .documents import DOCUMENT_TYPES, TypedDocument, add_documents

DEFAULT_DATABASE = "sagapilot"
_TYPE_OF_SUFFIX = {".p": "pilot", ".w": "task", ".cu": "task"}
_PART_OF_SESSION = re.compile(r"\.(p|pm|w|wm|cu|um)$|^(fs|system)\.")
# The rest is large, or holds logins, and stays on the server.
_FIELDS = (
    *("uid", "type", "created", "description", "info", "links", "state", "states", "statehistory", "pilot"),
    *("submitted", "started", "finished", "exit_code", "exec_locs", "slots", "opaque_slots", "resources"),
    *("nodes", "cores_per_node", "resource_details"),
)
_UNAUTHORIZED = 13
_LOGIN_REFUSED = 18
# An unescaped / or ? in a password would turn a part of the login into the host's name.
_URL = re.compile(r"mongodb(?:\+srv)?://(?:[^/?@]*@)?(?P<hosts>[^/?@]+)(?:[/?][^@]*)?")
_UNUSABLE_URL = (
    "database_url is not a usable MongoDB URL. Write it as mongodb://USER:PASSWORD@HOST:PORT/, with any "
    "@ : / ? or % in the login or the options percent-encoded."
)


@dataclass(frozen=True)
class Database:
    """Where a session lies in a MongoDB. The URL may hold a login, so it is never shown."""

    url: str = field(repr=False)
    session_id: str | None
    name: str = DEFAULT_DATABASE
    timeout: float = 10


def read_database(database: Database) -> Session:
    """Read the session's pilots and tasks."""
    require("Reading a MongoDB", "pymongo")
    from pymongo.errors import PyMongoError

    url = _URL.fullmatch(database.url.strip())
    if not url:
        raise InsightError(_UNUSABLE_URL)
    where = f"The MongoDB at {url['hosts']}"
    session = Session(str(database.session_id))
    try:
        with _client(url[0], database.timeout) as client:
            name = _name_of_database(client, database, where)
            add_documents(session, f"{where}, session {session.id}", _documents(client[name], session.id))
    except PyMongoError as error:
        raise InsightError(f"{where}: {_cause_and_cure(error, database)}") from None
    return session


def _cause_and_cure(error: Exception, database: Database) -> str:
    """The driver's own words may quote the URL, so none of them is passed on."""
    from pymongo import errors

    if isinstance(error, errors.OperationFailure):
        if error.code in (_UNAUTHORIZED, _LOGIN_REFUSED):
            return (
                f"it refused the login, or the login may not read {database.name}. Check the user, the "
                "password and authSource in database_url, and database_name."
            )
        return f"the query failed with code {error.code}. See the server's log."
    if isinstance(error, errors.ConnectionFailure):
        cause = "its TLS handshake failed" if "SSL" in str(error) else f"no answer within {database.timeout:g} s"
        return f"{cause}. Check that the server is up, and database_url."
    if isinstance(error, errors.InvalidName):
        return "database_name or session_id is not a valid name. Correct it."
    if "wire version" in str(error):
        return "it is too old for this pymongo. Install pymongo 3.13."
    return f"reading failed with {type(error).__name__}. Check database_url."


def _client(url: str, timeout: float) -> Any:
    from pymongo import MongoClient, errors

    milliseconds = max(1, round(timeout * 1000))
    try:
        with warnings.catch_warnings(action="ignore"):  # A warning may quote the URL too.
            return MongoClient(
                url,
                connect=False,
                serverSelectionTimeoutMS=milliseconds,
                connectTimeoutMS=milliseconds,
                socketTimeoutMS=6 * milliseconds,
            )
    except (errors.PyMongoError, ValueError, TypeError, OSError):
        raise InsightError(_UNUSABLE_URL) from None


def _name_of_database(client: Any, database: Database, where: str) -> str:
    """Find the database that holds the session."""
    from pymongo.errors import OperationFailure

    names = [database.name]
    if database.name == DEFAULT_DATABASE:
        # RADICAL-Pilot's own URLs end in the database's name.
        name_in_url = client.get_default_database(database.name).name
        if name_in_url != database.name:
            names.append(name_in_url)

    wanted = {f"{database.session_id}{suffix}" for suffix in ("", *_TYPE_OF_SUFFIX)}
    searched: list[str] = []
    other_sessions = []
    for name in names:
        try:
            collections = client[name].list_collection_names()
        except OperationFailure:
            if name == names[-1] and not searched:
                raise
            continue
        if wanted.intersection(collections):
            return name
        searched.append(name)
        other_sessions += sorted(filterfalse(_PART_OF_SESSION.search, collections))
    raise InsightError(f"{where}: {_missing_session(database.session_id, searched, other_sessions)}")


def _missing_session(session_id: str | None, searched: list[str], other_sessions: list[str]) -> str:
    fault = "session_id is needed to read"
    if session_id:
        fault = f"there is no session {session_id}"
    cure = "It is empty. Check database_name."
    if other_sessions:
        cure = f"It has {len(other_sessions):,}, such as {', '.join(other_sessions[-10:])}."
    return f"{fault} in the database {' or '.join(searched)}. {cure}"


def _documents(database: Any, session_id: str) -> Iterator[TypedDocument]:
    """Later versions keep all documents in one collection. Earlier ones have a collection for each type."""
    for document in database[session_id].find({}, _FIELDS):
        stated_type = str(document.get("type", "session"))
        if stated_type in DOCUMENT_TYPES:
            yield DOCUMENT_TYPES[stated_type], document
    for suffix, document_type in _TYPE_OF_SUFFIX.items():
        for document in database[session_id + suffix].find({}, _FIELDS):
            yield document_type, document
