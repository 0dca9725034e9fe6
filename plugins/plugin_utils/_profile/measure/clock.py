"""The clock of all the profiler's processes."""

import time

_OFFSET = time.time() - time.monotonic()


def now() -> float:
    """Return epoch seconds that never step, and on which forks agree."""
    return round(time.monotonic() + _OFFSET, 6)
