"""Runs a scheduler's commands, each within a timeout."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from typing import Dict, Iterator, Optional, Sequence

from .errors import SchedulerError

# A command that comes over ssh has no login shell to put these on the PATH.
_USUAL_FOLDERS = ("/usr/local/bin", "/opt/slurm/bin", "/cm/shared/apps/slurm/current/bin", "/opt/pbs/bin")
_MESSAGE_BYTES = 600


def find_program(name: str) -> "Optional[str]":
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(_USUAL_FOLDERS))


class Shell:
    """With a `prefix` such as ssh, arguments must be plain words, since a remote shell may read them again."""

    def __init__(self, timeout: float, prefix: "Sequence[str]" = ()) -> None:
        self.timeout = timeout
        self.prefix = list(prefix)

    def text(self, command: "Sequence[str]", cure: str) -> str:
        return b"".join(self.lines(command, cure)).decode("utf-8", "replace")

    def text_if_any(self, command: "Sequence[str]") -> str:
        """The output of a command that the caller can do without."""
        try:
            return self.text(command, "")
        except SchedulerError:
            return ""

    def lines(
        self, command: "Sequence[str]", cure: str, environment: "Optional[Dict[str, str]]" = None, fatal: str = ""
    ) -> "Iterator[bytes]":
        """Output as it comes. `fatal` is a pattern of messages that mean failure whatever the exit status."""
        whole = [*self.prefix, *command]
        program = find_program(whole[0])
        if not program:
            raise SchedulerError(
                f"{whole[0]} is not on the PATH ({os.environ.get('PATH')}). "
                "Run this on a host that has it, or add its folder to PATH in the environment."
            )
        timed_out = threading.Event()
        with tempfile.TemporaryFile() as errors, subprocess.Popen(
            [program, *whole[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            env={**os.environ, **(environment or {})},
            start_new_session=True,  # so that a wrapper script's children can be ended with it
        ) as process:

            def stop() -> None:
                timed_out.set()
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)

            timer = threading.Timer(self.timeout, stop)
            timer.daemon = True
            timer.start()
            try:
                yield from process.stdout or ()
                process.wait()
            finally:
                timer.cancel()
                if process.returncode is None:
                    stop()
            errors.seek(max(0, errors.tell() - _MESSAGE_BYTES))
            message = " ".join(errors.read().decode("utf-8", "replace").split())
        name = os.path.basename(command[0])
        if timed_out.is_set():
            raise SchedulerError(
                f"{name} did not finish in {self.timeout:g} s. {cure} If it is only slow, raise timeout."
            )
        if process.returncode or (fatal and re.search(fatal, message)):
            raise SchedulerError(f"{name} failed with status {process.returncode}: {message or 'no message'}. {cure}")
