"""Runs calls that may never return, even when killed, such as any call that touches a dead mount."""

import _thread
import errno
import json
import os
import select
import signal
import time
from contextlib import suppress
from typing import Any, Callable, Dict, List

from .sysroot import Unreadable

Call = Callable[[], Any]


def run_detached(calls: Dict[str, Call], timeout: float) -> Dict[str, Any]:
    """The results of the calls that end in time; for a call that raised OSError, the error.

    All start at once, so that any number of them cost one timeout. They run in a child that holds
    none of the connection's files, and that nobody waits for.
    """
    if not calls:
        return {}
    reader, writer = os.pipe()
    try:
        child = os.fork()
    except OSError as error:
        raise Unreadable(f"cannot start a process: {error.strerror}") from None
    if child == 0:
        _serve(calls, writer)
    os.close(writer)
    answers = _collect(reader, len(calls), time.monotonic() + timeout)
    os.close(reader)
    if len(answers) < len(calls):
        os.kill(child, signal.SIGKILL)
        # Its group holds the programs that it started.
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)
    return {name: OSError(*error) if error else result for name, result, error in map(json.loads, answers)}


def _serve(calls: Dict[str, Call], writer: int) -> None:
    try:
        os.setsid()
        os.chdir("/")
        null = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(null, stream)
        os.closerange(3, writer)
        os.closerange(writer + 1, 1024)
        writing, pipe = _thread.allocate_lock(), os.fdopen(writer, "w")

        def answer(name: str, result: Any, error: Any) -> None:
            with writing:
                print(json.dumps([name, result, error]), file=pipe, flush=True)

        def run(name: str, done: "_thread.LockType") -> None:
            try:
                answer(name, calls[name](), None)
            except OSError as error:
                answer(name, None, (error.errno, error.strerror))
            finally:
                done.release()

        _thread.stack_size(2**19)
        pending = []
        for name in calls:
            done = _thread.allocate_lock()
            done.acquire()
            try:
                _thread.start_new_thread(run, (name, done))
                pending.append(done)
            except RuntimeError:
                answer(name, None, (errno.EAGAIN, "cannot start a thread"))
        for done in pending:
            done.acquire()
    finally:
        os._exit(0)


def _collect(reader: int, count: int, deadline: float) -> List[str]:
    chunks: List[bytes] = []
    while count > 0 and select.select([reader], [], [], max(0, deadline - time.monotonic()))[0]:
        chunks.append(os.read(reader, 65536))
        if not chunks[-1]:
            raise Unreadable("the process that asks ended early")
        count -= chunks[-1].count(b"\n")
    return b"".join(chunks).decode().split("\n")[:-1]
