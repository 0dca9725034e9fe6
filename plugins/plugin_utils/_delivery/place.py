"""The other end of a copy."""

from typing import NamedTuple, Protocol


class Listing(NamedTuple):
    """Some of a folder's files."""

    digests: dict[str, str]  # the SHA-256 of each
    with_other_mode: list[str]  # those that a new copy would give another mode


class Place(Protocol):
    """A folder on a host, or a prefix in S3. Files are named by their paths below it."""

    def listing(self, patterns: list[str]) -> Listing:
        """List the files that match a pattern."""

    def send(self, folder: str, names: list[str]) -> None:
        """Copy these files from the controller's folder."""

    def fetch(self, folder: str, names: list[str]) -> None:
        """Copy these files into the controller's folder."""

    def remove(self, names: list[str]) -> None:
        """Remove these files from the place."""
