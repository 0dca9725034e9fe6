"""Packs on a host the files of a session that are read, and unpacks them on the controller."""

import shlex
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from .._errors import InsightError

MISSING = 44
_EVERYWHERE = ("*.prof", "*.exec.sh", "agent_0.cfg", "agent.0.cfg", "[tup]mgr.*.json", "*.session.*.json")


def packing_script(path: str, archive: str) -> str:
    """For any POSIX shell with GNU or BSD tar. Names in the archive begin with the path's last part."""
    names = " -o ".join(f"-name {shlex.quote(name)}" for name in _EVERYWHERE)
    # GNU tar exits with 1 if a file grew meanwhile, as those of a live session do.
    return f"""
        path={shlex.quote(path)} archive={shlex.quote(archive)}
        test -e "$path" || exit {MISSING}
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
    """


def unpack(archive: Path, folder: Path) -> None:
    """Plain files alone, and none outside the folder."""
    try:
        with tarfile.open(archive, "r|gz") as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                if member.isfile() and not name.is_absolute() and ".." not in name.parts:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with (folder / name).open("wb") as file:
                        shutil.copyfileobj(tar.extractfile(member), file)  # type: ignore[misc]
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise InsightError(f"The fetched archive is damaged ({error}). Check the host's free space.") from None
