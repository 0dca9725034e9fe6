"""The one exception that entry points turn into a failed task."""

import shlex
import sys
from importlib.util import find_spec

_PIP_NAMES = {
    "babel": "Babel",
    "charset_normalizer": "charset-normalizer",
    "dateutil": "python-dateutil",
    "xlsxwriter": "XlsxWriter",
    "yaml": "PyYAML",
}


class InsightError(Exception):
    """A fault that the user can fix. Its text names the thing, the cause and the cure."""


def message_of(error: Exception) -> str:
    """Word an error for the user."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":  # The latter is DuckDB's.
        return (
            "The controller ran out of memory. Allow the job 2 GiB and some free space in TMPDIR, or choose a shorter "
            "period with start and end."
        )
    if not isinstance(error, OSError):
        return str(error) or type(error).__name__
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror or error}. Check the path, its permissions and the free space."


def missing_libraries(*modules: str) -> list[str]:
    """Return the pip names of those modules that are not installed."""
    return [_PIP_NAMES.get(module, module) for module in modules if find_spec(module) is None]


def require(purpose: str, *modules: str) -> None:
    """Name every missing library at once, since ansible-galaxy installs none."""
    missing = missing_libraries(*modules)
    if missing:
        raise InsightError(
            f"{purpose} needs Python libraries that the controller lacks: {', '.join(missing)}. "
            f"Install them with: {shlex.join([sys.executable, '-m', 'pip', 'install', *missing])}"
        )
