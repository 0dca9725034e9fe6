"""From pilot_profile's options to a session."""

import tempfile
from pathlib import Path
from typing import Any

from ..._common.errors import InsightError
from ..model import MAX_CORES, Session
from .fetching import Fetcher, Host
from .loading import load_session
from .logins import refuse_url
from .mongo import Database


def requested_session(options: dict[str, Any], host: Host) -> Session:
    _check(options)
    # Fetched files may hold logins, so they are private and do not outlast the task.
    with tempfile.TemporaryDirectory(prefix="pilot_profile-") as scratch:
        fetcher = Fetcher(host, Path(scratch))
        source: Path | Database
        if options["database_url"]:
            source = Database(*(options[name] for name in ("database_url", "session_id", "database_name", "timeout")))
        elif options["remote_src"]:
            source = fetcher.fetch(options["src"])
        else:
            source = Path(options["src"]).expanduser().absolute()
        sandbox = fetcher.fetch(options["sandbox"]) if options["sandbox"] else None
        try:
            session = load_session(
                source, sandbox, options["session_id"], options["pilot_cores"], options["task_cores"]
            )
        except InsightError as error:
            raise InsightError(fetcher.with_origins(str(error))) from None
    session.notes = [fetcher.with_origins(note) for note in session.notes]
    return session


def _check(options: dict[str, Any]) -> None:
    if bool(options["src"]) == bool(options["database_url"]):
        raise InsightError("Give either src, a session's folder or JSON dump, or database_url with session_id.")
    for name in ("src", "sandbox", "session_id", "database_name"):
        refuse_url(options[name])
    for name, limit in (("pilot_cores", MAX_CORES), ("task_cores", MAX_CORES), ("timeout", 3600)):
        if options[name] is not None and not 0 < options[name] <= limit:
            raise InsightError(f"{name} is {options[name]}. Give a number above 0, up to {limit:,}.")
