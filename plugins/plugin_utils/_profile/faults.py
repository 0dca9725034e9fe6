"""A fault in the profiler is one warning, and never the play's problem."""

import contextlib
import traceback
from collections.abc import Callable
from types import TracebackType


class FaultGuard:
    """A context manager that swallows exceptions, and reports the first one."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._reported = False

    def report(self, cause: str) -> None:
        """Pass a fault on, unless one has been passed on before."""
        if not self._reported:
            self._reported = True
            self._report(cause)

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        with contextlib.suppress(Exception):  # Even the warning can fail, as when the terminal has gone.
            self.report(_explain(error))
        return True


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path, its permissions and the free space"
    if type(error) in (OSError, ValueError):  # The profiler raises these itself, with a text for users.
        return str(error)
    # The text of any other error may quote a value from the play.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
