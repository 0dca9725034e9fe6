"""Work done on another core meanwhile. Threads would share one, since all of it is Python."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_BATCH = 200


@contextmanager
def aside(work: Callable[[], _Result], is_worth_it: bool) -> Iterator[Callable[[], _Result]]:
    """Gives a function that returns the result. `work` must change nothing, since it may be done twice."""
    with _from_child(lambda: [work()], is_worth_it) as sent:
        # If the child failed, its error is raised again here, where it can be reported.
        yield lambda: results[0] if (results := list(islice(sent, 1))) else work()


@contextmanager
def ahead(items: Iterator[_Result], is_worth_it: bool) -> Iterator[Iterator[_Result]]:
    """Gives the items, each made while those before it are used. They must differ, and making them change nothing."""

    def batches() -> Iterator[list[_Result]]:
        yield from iter(lambda: list(islice(items, _BATCH)), [])
        yield []

    def received() -> Iterator[_Result]:
        seen: set[_Result] = set()
        for batch in sent:
            if not batch:
                return
            seen.update(batch)
            yield from batch
        yield from (item for item in items if item not in seen)

    with _from_child(batches, is_worth_it) as sent:
        yield received()


@contextmanager
def _from_child(results: Callable[[], Iterable[Any]], is_worth_it: bool) -> Iterator[Iterator[Any]]:
    """Gives the results up to where the child failed, and none if there is no child."""
    if not is_worth_it or threading.active_count() > 1:  # A fork could inherit another thread's lock.
        yield iter(())
        return
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                for result in results():
                    pickle.dump(result, pipe, pickle.HIGHEST_PROTOCOL)
        finally:
            os._exit(0)
    os.close(writing)

    def received() -> Iterator[Any]:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(source)

    try:
        with open(reading, "rb") as source:
            yield received()
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
