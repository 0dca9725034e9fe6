"""Work done on a second core meanwhile. Threads would share one, since all of it is Python."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

_Result = TypeVar("_Result")


@contextmanager
def aside(work: Callable[[], _Result], is_worth_it: bool) -> Iterator[Callable[[], _Result]]:
    """Gives a function that returns the result. `work` must change nothing, since it may be done twice."""
    if not is_worth_it or threading.active_count() > 1:  # A fork could inherit another thread's lock.
        yield work
        return
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            with open(writing, "wb") as results:
                pickle.dump(work(), results, pickle.HIGHEST_PROTOCOL)
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> _Result:
        try:
            return cast(_Result, pickle.load(pipe))
        except (EOFError, pickle.UnpicklingError):
            return work()  # The child failed. Here its error is raised where it can be reported.

    try:
        with open(reading, "rb") as pipe:
            yield result
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
