"""Runs a scheduler's commands, each within a timeout."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from typing import IO, Dict, Iterator, Optional, Sequence

from .errors import SchedulerError

# A command that comes over ssh has no login shell to put these on the PATH.
_USUAL_FOLDERS = ("/usr/local/bin", "/opt/slurm/bin", "/cm/shared/apps/slurm/current/bin", "/opt/pbs/bin")
_MESSAGE_BYTES = 600


def find_program(name: str) -> Optional[str]:
    """Return the path of a program on the PATH or in a scheduler's usual folder, or None."""
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(_USUAL_FOLDERS))


class Shell:
    """Runs commands. With a `prefix` such as ssh, arguments must be plain words: a remote shell reads them again.

    A command that fails raises SchedulerError, whose text ends with the caller's `cure`.
    """

    def __init__(self, timeout: float, prefix: Sequence[str] = ()) -> None:
        self.timeout = timeout
        self.prefix = list(prefix)

    def text(self, command: Sequence[str], cure: str) -> str:
        """Return a command's whole output."""
        return b"".join(self.lines(command, cure)).decode("utf-8", "replace")

    def text_if_any(self, command: Sequence[str]) -> str:
        """Return the output of a command that the caller can do without, or the empty string if it fails."""
        try:
            return self.text(command, "")
        except SchedulerError:
            return ""

    def lines(
        self, command: Sequence[str], cure: str, environment: Optional[Dict[str, str]] = None, fatal: str = ""
    ) -> Iterator[bytes]:
        """Give output as it comes. `fatal` is a pattern of messages that mean failure whatever the exit status."""
        with tempfile.TemporaryFile() as stderr:
            process = self._start(command, environment or {}, stderr)
            with process, _killed_after(self.timeout, process) as timed_out:
                yield from process.stdout or ()
                process.wait()
            message = _last_words(stderr)
        name = os.path.basename(command[0])
        if timed_out.is_set():
            raise SchedulerError(
                f"{name} did not finish in {self.timeout:g} s. {cure} If it is only slow, raise timeout."
            )
        if process.returncode or (fatal and re.search(fatal, message)):
            raise SchedulerError(f"{name} failed with status {process.returncode}: {message or 'no message'}. {cure}")

    def _start(
        self, command: Sequence[str], environment: Dict[str, str], stderr: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        name, *arguments = [*self.prefix, *command]
        program = find_program(name)
        if not program:
            raise SchedulerError(
                f"{name} is not on the PATH ({os.environ.get('PATH')}). "
                "Run this on a host that has it, or add its folder to PATH in the environment."
            )
        return subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={**os.environ, **environment},
            start_new_session=True,  # so that a wrapper script's children can be ended with it
        )


@contextlib.contextmanager
def _killed_after(seconds: float, process: "subprocess.Popen[bytes]") -> Iterator[threading.Event]:
    """Kill the process and its children when time is up, or if the block is left early. The event says that it did."""
    killed = threading.Event()

    def kill() -> None:
        killed.set()
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(seconds, kill)
    timer.daemon = True
    timer.start()
    try:
        yield killed
    finally:
        timer.cancel()
        if process.returncode is None:
            kill()


def _last_words(stderr: IO[bytes]) -> str:
    """The end of what a program wrote, on one line."""
    stderr.seek(max(0, stderr.tell() - _MESSAGE_BYTES))
    return " ".join(stderr.read().decode("utf-8", "replace").split())
