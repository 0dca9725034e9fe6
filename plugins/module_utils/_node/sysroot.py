"""Reads sysfs and procfs beneath a root folder, and keeps note of what it could not read."""

import os
from typing import Any, Callable, Dict, List, Optional

Facts = Dict[str, Any]
MAX_FILE_BYTES = 64 * 2**20


class Unreadable(Exception):
    """A fact cannot be had. The text says why."""


class Sysroot:
    """The folder that holds proc and sys. Its methods take absolute paths, as seen from inside it."""

    def __init__(self, path: str = "/") -> None:
        self.prefix = os.path.realpath(path).rstrip("/")
        self.is_live = not self.prefix
        self.unreadable: Dict[str, str] = {}
        self._refused_paths: List[str] = []

    def attempt(self, name: str, read: Callable[..., Any], *arguments: Any) -> Any:
        """Return `read(*arguments)`, or None. Any fault or refusal goes into `unreadable` under the name."""
        refused_before = self._refused_paths  # Attempts can be nested.
        self._refused_paths = []
        result = None
        try:
            result = read(*arguments)
        except Unreadable as error:
            self.unreadable[name] = str(error)
        except Exception as error:  # One odd driver must not cost the node's other facts.
            self.unreadable[name] = f"not understood: {type(error).__name__}: {error}"
        if self._refused_paths:
            self.unreadable[name] = "permission denied: " + first_few(self._refused_paths)
        self._refused_paths = refused_before
        return result

    def need(self, path: str, errors: str = "replace") -> str:
        """Return a file's text, or raise Unreadable."""
        try:
            return self._read(path, errors)
        except OSError as error:
            raise Unreadable(f"{path}: {error.strerror}") from None

    def need_names(self, path: str) -> List[str]:
        """Return the sorted names in a folder, or raise Unreadable."""
        try:
            return sorted(os.listdir(self.prefix + path))
        except OSError as error:
            raise Unreadable(f"{path}: {error.strerror}") from None

    def text(self, path: str) -> Optional[str]:
        """Return a file's text, or None if it is empty or cannot be read."""
        try:
            return self._read(path) or None
        except OSError as error:
            self._note_if_refused(path, error)
            return None

    def integer(self, path: str) -> Optional[int]:
        """Return the whole number that a file holds, or None."""
        try:
            return int(self.text(path) or "")
        except ValueError:
            return None

    def names(self, path: str) -> List[str]:
        """Return the sorted names in a folder, or none if it cannot be read."""
        try:
            return sorted(os.listdir(self.prefix + path))
        except OSError as error:
            self._note_if_refused(path, error)
            return []

    def link(self, path: str) -> str:
        """Return where a symbolic link points, or the empty string."""
        try:
            return os.readlink(self.prefix + path)
        except OSError:
            return ""

    def exists(self, path: str) -> bool:
        """Whether there is such a name, even if it is a link to nothing."""
        return os.path.lexists(self.prefix + path)

    def _note_if_refused(self, path: str, error: OSError) -> None:
        """Other errors are normal: drivers answer EINVAL and the like for a value that does not apply."""
        if isinstance(error, PermissionError):
            self._refused_paths.append(path)

    def _read(self, path: str, errors: str = "replace") -> str:
        # A large node has thousands of these files, and open() makes twice the system calls.
        descriptor = os.open(self.prefix + path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            content = bytearray()
            while len(content) <= MAX_FILE_BYTES:
                chunk = os.read(descriptor, 65536)
                if not chunk:
                    return content.decode(errors=errors).strip()
                content += chunk
        finally:
            os.close(descriptor)
        raise Unreadable(f"{path}: larger than {MAX_FILE_BYTES >> 20} MiB")


def first_few(names: List[str]) -> str:
    """List three names, and count the rest."""
    text = ", ".join(names[:3])
    if len(names) > 3:
        text += f" and {len(names) - 3} more"
    return text


def numbered(names: List[str], prefix: str) -> List[int]:
    """Return the numbers of names such as cpu0 and cpu1, in order."""
    suffixes = [name[len(prefix) :] for name in names if name.startswith(prefix)]
    return sorted(int(suffix) for suffix in suffixes if suffix.isdigit())


def leading_number(text: Optional[str]) -> Optional[float]:
    """Return the 8.0 of "8.0 GT/s PCIe", or None for a text such as "Unknown"."""
    if not text or not text[0].isdigit():
        return None
    return float(text.split()[0])
