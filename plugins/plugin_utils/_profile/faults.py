"""A fault in the profiler is one warning, and never the play's problem."""

from collections.abc import Callable
from types import TracebackType


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path, its permissions and the free space"
    return str(error) if type(error) in (OSError, ValueError) else f"{type(error).__name__}: {error}"


class Faults:
    """As a context manager it swallows an exception. Only the first fault is passed on."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._reported = False

    def add(self, cause: str) -> None:
        if not self._reported:
            self._reported = True
            self._report(cause)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        try:
            self.add(explain(error))
        except Exception:
            return True  # Even the warning could not be given, as when the terminal has gone.
        return True
