"""Packs on a host the files of a session that are read, and unpacks them on the controller."""

import shlex
import shutil
import tarfile
import zlib
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import Protocol

from ..._common.errors import InsightError

_MISSING = 44
_EVERYWHERE = ("*.prof", "*.exec.sh", "agent_0.cfg", "agent.0.cfg", "[tup]mgr.*.json", "*.session.*.json")


class Host(Protocol):
    @property
    def host(self) -> str: ...

    @property
    def host_is_controller(self) -> bool: ...

    def scratch_on_host(self) -> AbstractContextManager[str]: ...

    def expand_user(self, path: str) -> str: ...

    def run_script(self, script: str) -> tuple[int, str]: ...

    def fetch_file(self, there: str, here: str) -> None: ...


class Fetcher:
    def __init__(self, host: Host, scratch: Path) -> None:
        self._host, self._scratch = host, scratch
        self._origins: dict[str, str] = {}

    def fetch(self, path: str) -> Path:
        """Returns the path of the copy."""
        host, folder = self._host, self._scratch / str(len(self._origins))
        if host.host_is_controller:
            return Path(path).expanduser().absolute()
        remote = PurePosixPath(host.expand_user(path))
        place = f"{host.host}:{remote}"
        if remote.name in ("", ".."):
            raise InsightError(f"{place}: give the session's folder by its name.")
        with host.scratch_on_host() as scratch:
            status, said = host.run_script(_packing_script(str(remote), f"{scratch}/session.tar.gz"))
            if status == _MISSING:
                raise InsightError(f"{place}: no such file or folder. Check it, and the login's rights.")
            if status:
                raise InsightError(f"{place}: packing it failed: {said.strip()[:500]}. Check the rights and the space.")
            host.fetch_file(f"{scratch}/session.tar.gz", f"{folder}.tar.gz")
        _unpack(Path(f"{folder}.tar.gz"), folder)
        if not (copy := folder / remote.name).exists():
            copy.mkdir(parents=True)
        self._origins[f"{folder}/"] = f"{host.host}:{str(remote.parent).rstrip('/')}/"
        return copy

    def with_origins(self, message: str) -> str:
        """Names the host's files in place of their copies."""
        for copy, origin in self._origins.items():
            message = message.replace(copy, origin)
        return message


def _packing_script(path: str, archive: str) -> str:
    """For any POSIX shell with GNU or BSD tar. Names in the archive begin with the path's last part."""
    names = " -o ".join(f"-name {shlex.quote(name)}" for name in _EVERYWHERE)
    # GNU tar exits with 1 if a file grew meanwhile, as those of a live session do.
    return f"""
        path={shlex.quote(path)} archive={shlex.quote(archive)}
        test -e "$path" || exit {_MISSING}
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
    """Plain files alone, and none outside the folder."""
    try:
        with tarfile.open(archive, "r|gz") as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                is_inside = not name.is_absolute() and ".." not in name.parts
                if is_inside and member.isfile() and (content := tar.extractfile(member)):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / name).open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise InsightError(f"The fetched archive is damaged ({error}). Check the host's free space.") from None
