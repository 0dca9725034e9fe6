"""The other end of a copy, and a folder on a host as one. S3 is apart, since it needs boto3."""

import shlex
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from ...module_utils import _folders
from .._common.errors import InsightError


class Listing(NamedTuple):
    """Some of a folder's files."""

    digests: dict[str, str]  # the SHA-256 of each
    with_other_mode: list[str]  # those that a new copy would give another mode


class Destination(Protocol):
    """A folder on a host, or a prefix in S3. Files are named by their paths below it."""

    def listing(self, patterns: list[str]) -> Listing:
        """List the files that match a pattern."""

    def send(self, folder: str, names: list[str]) -> None:
        """Copy these files from the controller's folder."""

    def fetch(self, folder: str, names: list[str]) -> None:
        """Copy these files into the controller's folder."""

    def remove(self, names: list[str]) -> None:
        """Remove these files from the destination."""

    def append(self, folder: str, name: str, text: str) -> None:
        """Add to a file that has been sent the text that it has just gained on the controller."""


OpenPlace = Callable[[str], AbstractContextManager[Destination]]


@dataclass(frozen=True)
class HostDestination:
    """Works on the folder through the module host_folder. Its files travel as one archive, however many they are."""

    path: str
    archive: str  # This is a scratch file on the host.
    mode: int | None  # of the copies, on either side
    run_host_folder: Callable[[dict[str, Any]], dict[str, Any]]
    put_file: Callable[[str, str], object]
    fetch_file: Callable[[str, str], object]
    run_script: Callable[[str], tuple[int, str]]

    def listing(self, patterns: list[str]) -> Listing:
        """Have the host work out the SHA-256 of each file that matches a pattern."""
        result = self._run("list", patterns)
        digests = {name: digest for name, digest in result["digests"].items() if _folders.is_included(name, patterns)}
        return Listing(digests, result["with_other_mode"])

    def send(self, folder: str, names: list[str]) -> None:
        """Pack these files on the controller, and unpack them on the host."""
        with tempfile.NamedTemporaryFile() as archive:
            _folders.pack(folder, names, archive.name)
            self.put_file(archive.name, self.archive)
        self._run("unpack", names)

    def fetch(self, folder: str, names: list[str]) -> None:
        """Pack these files on the host, and unpack them on the controller."""
        self._run("pack", names)
        with tempfile.NamedTemporaryFile() as archive:
            self.fetch_file(self.archive, archive.name)
            _folders.unpack(archive.name, folder, names, self.mode)

    def remove(self, names: list[str]) -> None:
        """Remove these files from the host."""
        self._run("remove", names)

    def append(self, folder: str, name: str, text: str) -> None:
        """Use the host's shell, which is many times quicker than a module."""
        path = f"{self._absolute_path}/{name}"
        status, output = self.run_script(f"printf %s {shlex.quote(text)} >> {shlex.quote(path)}")
        if status:
            raise InsightError(f"{path}: {output.strip()}. Check the folder on the host and the free space.")

    @cached_property
    def _absolute_path(self) -> str:
        return str(self._run("list", [])["path"])

    def _run(self, operation: str, names: list[str]) -> dict[str, Any]:
        arguments = {"path": self.path, "operation": operation, "names": names, "archive": self.archive}
        result = self.run_host_folder(arguments | {"mode": self.mode})
        if result.get("failed"):
            raise InsightError(result.get("msg"))
        return result
