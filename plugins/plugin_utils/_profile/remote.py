"""Measures a task on the managed node, with no agent, by adding to the commands that Ansible sends anyway.

A small Python, the launcher, starts an identical shell for the command, waits, prints what that used, and ends the
same way, by status or by signal.

A module's command is run by `sh`, which reads no start-up file and so may be started twice. Any other command is
run by a login shell, so a rehearsal first shows that the host allows this without a difference.
"""

import base64
import os
import re
import secrets
import shlex
from collections.abc import Callable, Sequence

from .model import Remote

Outcome = tuple[int, bytes, bytes]  # Exit status, stdout and stderr.
Send = Callable[[str, bool], Outcome]  # A command, and whether it is only a rehearsal, with no input and no become.

_USUAL_PYTHONS = ("/usr/bin/python3", "/usr/libexec/platform-python", "python3")
_LONGEST_COMMAND = 32_000  # Linux takes 128 KiB in one argument, and encoding makes a command longer.

_LAUNCHER = """
import binascii, os, resource, signal, sys
mark, kind, name, command = sys.argv[1:]
program = os.environ["SHELL"] if kind == "raw" and "/" not in name else name
command = binascii.unhexlify(command) if kind == "raw" else os.fsencode(command)
environment = dict(os.environb)
try:  # Python adds to the environment that it was given.
    environment = dict(e.split(b"=", 1) for e in open("/proc/self/environ", "rb").read().split(b"\\0") if b"=" in e)
    with open("/proc/self/comm", "w") as comm:  # The command may be looking for Pythons to stop.
        comm.write("hpc-insight")
except OSError:
    pass
pid = os.fork()
if not pid:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execvpe(program, [name, "-c", command], environment)
signal.signal(signal.SIGINT, signal.SIG_IGN)
_, status, usage = os.wait4(pid, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
try:
    os.write(1, ("[%s:%f:%d]" % (mark, usage.ru_utime + usage.ru_stime, peak)).encode())
except OSError:
    pass
if os.WIFSIGNALED(status):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if os.WTERMSIG(status) != signal.SIGKILL:
        signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
    os.kill(os.getpid(), os.WTERMSIG(status))
os._exit(os.WEXITSTATUS(status))
"""
# On one line, which any login shell can quote.
_PROGRAM = f'import binascii;exec(binascii.a2b_base64("{base64.b64encode(_LAUNCHER.encode()).decode()}"))'


class RemoteMeter:
    """Adds up the commands of one task on one host."""

    def __init__(self) -> None:
        self.obstacle: str | None = None
        self._commands: list[Remote] = []
        self._mark = secrets.token_hex(8)
        self._lost = False

    def total(self) -> Remote | None:
        """None unless every command was measured, since a part would pass for the whole."""
        if self.obstacle or self._lost or not self._commands:
            return None
        cpu_seconds, peaks = zip(*self._commands, strict=True)
        return Remote(round(sum(cpu_seconds), 6), max(peaks))

    def run_module(self, command: str, send: Send, pythons: Sequence[str]) -> Outcome:
        if not (words := _sh_command(command)):
            return self.run_raw(command, send, pythons)
        shell, _, script = words
        candidates = shlex.join(dict.fromkeys([*pythons, *_USUAL_PYTHONS]))
        wrapper = (
            f"for hpc_insight_python in {candidates}; do "
            '"$hpc_insight_python" -ISc "import binascii,resource" </dev/null >/dev/null 2>&1 && '
            f'exec "$hpc_insight_python" -ISc {shlex.quote(_PROGRAM)} {self._mark} module "$0" "$1"; '
            'done; exec "$0" -c "$1"'
        )
        status, stdout, stderr = self._send(shlex.join([shell, "-c", wrapper, shell, script]), send)
        return status, self._take_figures(stdout, "no Python 3 answered on the host"), stderr

    def run_raw(self, command: str, send: Send, pythons: Sequence[str]) -> Outcome:
        # A host with no known Python may be a switch, which must not be sent a rehearsal.
        if not pythons:
            return self._unmeasured(command, send, "no Python is known there; gather facts or set the interpreter")
        if len(command.encode(errors="replace")) > _LONGEST_COMMAND:
            return self._unmeasured(command, send, "its command is too long")
        show = f"echo {self._mark}; env | grep -v ^_= | sort | cksum"
        _, answer, _ = self._send(f"exec 2>&1; {show}; {self._launch(show, pythons[0])}", send, rehearsal=True)
        mark = self._mark.encode()
        if not re.search(rb"%s\s+(\d+\s+\d+)\r?\n%s\s+\1\s+\[%s:[\d.:]+\]" % (mark, mark, mark), answer):
            return self._unmeasured(command, send, "its Python or login shell could change what the command does")
        status, stdout, stderr = self._send(self._launch(command, pythons[0]), send)
        return status, self._take_figures(stdout, "the command ended its own session"), stderr

    def _launch(self, command: str, python: str) -> str:
        # Encoded, the command cannot be found by its own `pgrep -f`.
        encoded = command.encode(errors="surrogateescape").hex()
        return f'exec {shlex.join([python, "-ISc", _PROGRAM, self._mark])} raw "$0" {shlex.quote(encoded)}'

    def _send(self, command: str, send: Send, rehearsal: bool = False) -> Outcome:
        try:
            return send(command, rehearsal)
        except BaseException:
            self._lost = True
            raise

    def _unmeasured(self, command: str, send: Send, obstacle: str) -> Outcome:
        outcome = self._send(command, send)
        self.obstacle = obstacle
        return outcome

    def _take_figures(self, stdout: bytes, obstacle: str) -> bytes:
        found = re.search(rb"\[%s:([\d.]+):(\d+)\]" % self._mark.encode(), stdout)
        if found and int(found[2]):
            self._commands.append(Remote(float(found[1]), int(found[2])))
        else:
            self.obstacle = obstacle
        return stdout.replace(found[0], b"", 1) if found else stdout


def _sh_command(command: str) -> list[str] | None:
    """Its three words, if it is exactly `sh -c SCRIPT`."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    exact = len(words) == 3 and shlex.join(words) == command
    return words if exact and (os.path.basename(words[0]), words[1]) == ("sh", "-c") else None
