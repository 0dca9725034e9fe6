"""Loads the session that pilot_profile's options name."""

import tempfile
from pathlib import Path
from typing import Any

from .._common.errors import InsightError
from .fetching import Fetcher, Host
from .model import MAX_CORES, Session
from .readers.loading import load_session
from .readers.logins import refuse_url
from .readers.mongo import Database


def requested_session(options: dict[str, Any], host: Host) -> Session:
    """Check the options, fetch what lies on the host, and load the session."""
    _check(options)
    # Fetched files may hold logins, so they are private and do not outlast the task.
    with tempfile.TemporaryDirectory(prefix="pilot_profile-") as scratch:
        fetcher = Fetcher(host, Path(scratch))
        source = _source(options, fetcher)
        sandbox = None
        if options["sandbox"]:
            sandbox = fetcher.fetch(options["sandbox"])
        try:
            session = load_session(
                source,
                sandbox,
                session_id=options["session_id"],
                pilot_cores=options["pilot_cores"],
                task_cores=options["task_cores"],
                encoding=options["encoding"],
            )
        except InsightError as error:
            raise InsightError(fetcher.with_origins(str(error))) from None
    session.notes = [fetcher.with_origins(note) for note in session.notes]
    return session


def _source(options: dict[str, Any], fetcher: Fetcher) -> Path | Database:
    if options["database_url"]:
        return Database(options["database_url"], options["session_id"], options["database_name"], options["timeout"])
    if options["remote_src"]:
        return fetcher.fetch(options["src"])
    return Path(options["src"]).expanduser().absolute()


def _check(options: dict[str, Any]) -> None:
    if bool(options["src"]) == bool(options["database_url"]):
        raise InsightError("Give either src, a session's folder or JSON dump, or database_url with session_id.")
    for name in ("src", "sandbox", "session_id", "database_name"):
        refuse_url(options[name])
    for name, limit in (("pilot_cores", MAX_CORES), ("task_cores", MAX_CORES), ("timeout", 3600)):
        if options[name] is not None and not 0 < options[name] <= limit:
            raise InsightError(f"{name} is {options[name]}. Give a number above 0, up to {limit:,}.")
