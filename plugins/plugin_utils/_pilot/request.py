"""Loads the session that pilot_profile's options name. Its files on a host are packed there and unpacked here."""

import shlex
import shutil
import tarfile
import tempfile
import zlib
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from .._common.errors import InsightError
from .model import MAX_CORES, Session
from .readers.loading import load_session
from .readers.mongo import Database
from .readers.values import refuse_url

_STATUS_IF_MISSING = 44
_FILE_PATTERNS = ("*.prof", "*.exec.sh", "agent_0.cfg", "agent.0.cfg", "[tup]mgr.*.json", "*.session.*.json")


class Host(Protocol):
    """What fetching needs of an action that works on its task's host."""

    @property
    def host(self) -> str:
        """The host's name in the inventory."""

    @property
    def host_is_controller(self) -> bool:
        """Whether the host's files can be read in place."""

    def scratch_on_host(self) -> AbstractContextManager[str]:
        """Give a folder that is removed afterwards."""

    def expand_user(self, path: str) -> str:
        """Replace a leading ~ as the host would."""

    def run_script(self, script: str) -> tuple[int, str]:
        """Run a shell script, and return its exit status and its output."""

    def fetch_file(self, there: str, here: str) -> None:
        """Copy a file from the host to the controller."""


class Fetcher:
    """Copies sessions from a host into a scratch folder, and remembers where each came from."""

    def __init__(self, host: Host, scratch: Path) -> None:
        self._host = host
        self._scratch = scratch
        self._origins: dict[str, str] = {}

    def fetch(self, path: str) -> Path:
        """Copy a file or a session's folder, and return the path of the copy."""
        if self._host.host_is_controller:
            return Path(path).expanduser().absolute()
        remote = PurePosixPath(self._host.expand_user(path))
        folder = self._scratch / str(len(self._origins))
        archive = folder.with_suffix(".tar.gz")
        self._fetch_archive(remote, archive)
        _unpack(archive, folder)

        copy = folder / remote.name
        if not copy.exists():  # The folder held no file of a session, which the reader then says.
            copy.mkdir(parents=True)
        remote_folder = str(remote.parent).rstrip("/")
        self._origins[f"{folder}/"] = f"{self._host.host}:{remote_folder}/"
        return copy

    def _fetch_archive(self, remote: PurePosixPath, archive: Path) -> None:
        where = f"{self._host.host}:{remote}"
        if remote.name in ("", ".."):
            raise InsightError(f"{where}: give the session's folder by its name.")
        with self._host.scratch_on_host() as scratch:
            remote_archive = f"{scratch}/session.tar.gz"
            status, output = self._host.run_script(_packing_script(str(remote), remote_archive))
            if status == _STATUS_IF_MISSING:
                raise InsightError(f"{where}: no such file or folder. Check it, and the login's rights.")
            if status:
                cause = output.strip()[:500]
                raise InsightError(f"{where}: packing it failed: {cause}. Check the rights and the space.")
            self._host.fetch_file(remote_archive, str(archive))

    def with_origins(self, message: str) -> str:
        """Names the host's files in place of their copies."""
        for copy, origin in self._origins.items():
            message = message.replace(copy, origin)
        return message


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


def _packing_script(path: str, archive: str) -> str:
    """For any POSIX shell with GNU or BSD tar. Names in the archive begin with the path's last part."""
    names = " -o ".join(f"-name {shlex.quote(name)}" for name in _FILE_PATTERNS)
    # GNU tar exits with 1 if a file grew meanwhile, as those of a live session do.
    return f"""
        path={shlex.quote(path)} archive={shlex.quote(archive)}
        test -e "$path" || exit {_STATUS_IF_MISSING}
        umask 022
        cd -- "$(dirname -- "$path")" || exit 2
        name=$(basename -- "$path")
        if test -d "$name"; then
            set -- "./$name/"
            for link in "./$name"/*; do test -L "$link" && test -d "$link" && set -- "$@" "$link/"; done
            find "$@" '(' {names} -o -name "$name.json" ')' -print0 || exit 2
            if test -f "$name.json"; then printf './%s.json\\0' "$name"; fi
        else
            printf './%s\\0' "$name"
        fi >"$archive.list"
        tar -c -z -h -f "$archive" --no-recursion --null -T "$archive.list" || {{ test $? = 1 && test -s "$archive"; }}
    """.strip()  # Ansible adds to the last line.


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack plain files alone, and none outside the folder."""
    try:
        with tarfile.open(archive, "r|gz") as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                is_inside = not name.is_absolute() and ".." not in name.parts
                if not is_inside or not member.isfile():
                    continue
                content = tar.extractfile(member)
                if content:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / name).open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise InsightError(f"The fetched archive is damaged ({error}). Check the host's free space.") from None
