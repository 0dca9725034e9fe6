"""Runs programs and calls that may never return, even when killed, as any does that touches a dead mount.

Even the search of PATH can meet one. So the calls run in threads of a child process, which sends a line of JSON
through a pipe as each one ends. The child holds none of the connection's files, and nobody waits for it.
"""

import errno
import json
import os
import select
import signal
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from typing import IO, Any, Callable, Dict, List, Mapping, Union

from .sysroot import Facts, Unreadable

TIMEOUT_SECONDS = 20
_MESSAGE_CHARACTERS = 300
Call = Callable[[], Any]
_STACK_BYTES = 2**19  # A node may have thousands of mounts, and a limit on virtual memory.


def run_commands(commands: Dict[str, List[str]]) -> Dict[str, Union[str, Unreadable]]:
    """Run the commands at once, and return the output of each, or why there is none."""
    calls = {name: partial(run_program, words) for name, words in commands.items()}
    answers = run_detached(calls, TIMEOUT_SECONDS)
    return {name: _output(words[0], answers[name]) for name, words in commands.items()}


def run_program(words: List[str]) -> Facts:
    """Return a program's stdout, stderr and status. It may never return, so call it through run_detached."""
    # Some systems keep lspci where only root's PATH looks.
    path = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
    environment = dict(os.environ, LC_ALL="C", PATH=path)
    arguments = [word.encode() for word in words]  # Python 3.6 in the C locale would allow only ASCII.
    process = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment)
    return {
        "stdout": process.stdout.decode(errors="replace"),
        "stderr": process.stderr.decode(errors="replace").strip()[:_MESSAGE_CHARACTERS],
        "status": process.returncode,
    }


def _output(program: str, answer: Any) -> Union[str, Unreadable]:
    if isinstance(answer, FileNotFoundError):
        return Unreadable(f"{program} is not installed")
    if isinstance(answer, OSError):
        return Unreadable(f"{program}: {answer.strerror}")
    # Output counts whatever the status: df fails if it is refused one mount, and still lists the rest.
    if answer["stdout"] or answer["status"] == 0:
        return str(answer["stdout"])
    return Unreadable(answer["stderr"] or f"{program}: status {answer['status']}")


def run_detached(calls: Mapping[str, Call], timeout: float) -> Dict[str, Any]:
    """Return each call's result, or an OSError if it raised one or did not end in time.

    All start at once, so that any number of them cost one timeout.
    """
    if not calls:
        return {}
    read_end, write_end = os.pipe()
    try:
        child = os.fork()
    except OSError as error:
        raise Unreadable(f"cannot start a process: {error.strerror}") from None
    if child == 0:
        try:
            _detach(keep=write_end)
            _run_in_threads(calls, os.fdopen(write_end, "w"))
        finally:
            os._exit(0)
    os.close(write_end)
    lines = _read_lines(read_end, len(calls), deadline=time.monotonic() + timeout)
    os.close(read_end)
    if len(lines) < len(calls):
        os.kill(child, signal.SIGKILL)
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)  # Its group holds the programs that it started.

    results: Dict[str, Any] = dict.fromkeys(calls, OSError(errno.ETIMEDOUT, f"no answer in {timeout:g} s"))
    for answer in map(json.loads, lines):
        if "error" in answer:
            results[answer["name"]] = OSError(*answer["error"])
        else:
            results[answer["name"]] = answer["result"]
    return results


def _detach(keep: int) -> None:
    """Let go of every file but one. A stuck child with stdout open would keep the ssh connection alive."""
    os.setsid()
    os.chdir("/")
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    os.closerange(3, keep)
    os.closerange(keep + 1, 1024)


def _run_in_threads(calls: Mapping[str, Call], pipe: IO[str]) -> None:
    pipe_lock = threading.Lock()

    def send(**answer: Any) -> None:
        with pipe_lock:
            print(json.dumps(answer), file=pipe, flush=True)

    def run(name: str) -> None:
        try:
            send(name=name, result=calls[name]())
        except OSError as error:
            send(name=name, error=(error.errno, error.strerror))

    threading.stack_size(_STACK_BYTES)
    threads = []
    for name in calls:
        thread = threading.Thread(target=run, args=(name,))
        try:
            thread.start()
            threads.append(thread)
        except RuntimeError:
            send(name=name, error=(errno.EAGAIN, "cannot start a thread"))
    for thread in threads:
        thread.join()


def _read_lines(pipe: int, count: int, deadline: float) -> List[str]:
    """Up to `count` whole lines, as many as come in time."""
    received = bytearray()
    while count > 0:
        is_ready, _, _ = select.select([pipe], [], [], max(0, deadline - time.monotonic()))
        if not is_ready:
            break
        chunk = os.read(pipe, 65536)
        if not chunk:
            raise Unreadable("the process that asks ended early")
        received += chunk
        count -= chunk.count(b"\n")
    return received.decode().split("\n")[:-1]
