"""Reads sysfs and procfs beneath a root folder, and keeps note of what it could not read."""

import os
from typing import Any, Callable, Dict, List, Optional

Facts = Dict[str, Any]
MAX_FILE_BYTES = 64 * 2**20


class Unreadable(Exception):
    """A fact cannot be had. The text says why."""


class Sysroot:
    def __init__(self, path: str = "/") -> None:
        self.prefix = os.path.realpath(path).rstrip("/")
        self.is_live = not self.prefix
        self.unreadable: Dict[str, str] = {}
        self._refused: List[str] = []

    def attempt(self, name: str, read: "Callable[[Sysroot], Any]") -> Any:
        """What `read` gives, or None. Any fault or refusal goes into `unreadable` under the name."""
        outer, self._refused = self._refused, []
        try:
            return read(self)
        except Unreadable as error:
            self.unreadable[name] = str(error)
        except Exception as error:  # One odd driver must not cost the node's other facts.
            self.unreadable[name] = f"not understood: {type(error).__name__}: {error}"
        finally:
            if self._refused:
                self.unreadable[name] = "permission denied: " + some(self._refused)
            self._refused = outer
        return None

    def need(self, path: str, errors: str = "replace") -> str:
        try:
            return self._read(path, errors)
        except OSError as error:
            raise Unreadable(f"{path}: {error.strerror}") from None

    def need_names(self, path: str) -> List[str]:
        try:
            return sorted(os.listdir(self.prefix + path))
        except OSError as error:
            raise Unreadable(f"{path}: {error.strerror}") from None

    def text(self, path: str) -> Optional[str]:
        text: Optional[str] = self._optional(self._read, path)
        return text or None

    def integer(self, path: str) -> Optional[int]:
        try:
            return int(self.text(path) or "")
        except ValueError:
            return None

    def names(self, path: str) -> List[str]:
        return sorted(self._optional(lambda folder: os.listdir(self.prefix + folder), path) or [])

    def link(self, path: str) -> str:
        """Where a symbolic link points, or the empty string."""
        try:
            return os.readlink(self.prefix + path)
        except OSError:
            return ""

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.prefix + path)

    def _optional(self, read: Callable[[str], Any], path: str) -> Any:
        try:
            return read(path)
        except PermissionError:
            self._refused.append(path)
        except OSError:  # Drivers answer EINVAL and the like for a value that does not apply.
            pass
        return None

    def _read(self, path: str, errors: str = "replace") -> str:
        # A large node has thousands of these files, and open() makes twice the system calls.
        descriptor = os.open(self.prefix + path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            content = bytearray()
            for chunk in iter(lambda: os.read(descriptor, 65536), b""):
                content += chunk
                if len(content) > MAX_FILE_BYTES:
                    raise Unreadable(f"{path}: larger than {MAX_FILE_BYTES >> 20} MiB")
            return content.decode(errors=errors).strip()
        finally:
            os.close(descriptor)


def some(names: List[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def numbered(names: List[str], prefix: str) -> List[int]:
    """The numbers of names such as cpu0 and cpu1."""
    return sorted(
        int(name[len(prefix) :]) for name in names if name.startswith(prefix) and name[len(prefix) :].isdigit()
    )
