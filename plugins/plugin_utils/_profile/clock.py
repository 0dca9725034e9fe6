"""Epoch seconds that never step, and on which forks agree."""

import time

_OFFSET = time.time() - time.monotonic()


def now() -> float:
    return round(time.monotonic() + _OFFSET, 6)
