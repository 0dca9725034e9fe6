"""Measures a task on the managed node, with no agent, by adding to the commands that Ansible sends anyway.

A small Python, the launcher, starts an identical shell for the command, waits, prints what that used, and ends the
same way, by status or by signal.

A module's command is run by `sh`, which reads no start-up file and so may be started twice. Any other command is
run by a login shell, so a trial run first shows that the host allows this without a difference.
"""

import base64
import os
import re
import secrets
import shlex
from collections.abc import Callable, Sequence

from ..model import RemoteUsage

CommandOutcome = tuple[int, bytes, bytes]  # Exit status, stdout and stderr.
# It takes a command, and whether that is only a trial run, which gets no input and no become.
SendCommand = Callable[[str, bool], CommandOutcome]

_USUAL_PYTHONS = ("/usr/bin/python3", "/usr/libexec/platform-python", "python3")
_LONGEST_COMMAND = 32_000  # Linux takes 128 KiB in one argument, and encoding makes a command longer.

_LAUNCHER = """
import binascii, os, resource, signal, sys
marker, mode, shell, command = sys.argv[1:]
program = shell
if mode == "raw":
    command = binascii.unhexlify(command)
    if "/" not in shell:
        program = os.environ["SHELL"]
else:
    command = os.fsencode(command)
environment = dict(os.environb)
try:  # Python adds to the environment that it was given.
    entries = open("/proc/self/environ", "rb").read().split(b"\\0")
    environment = dict(entry.split(b"=", 1) for entry in entries if b"=" in entry)
    with open("/proc/self/comm", "w") as comm:  # The command may be looking for Pythons to stop.
        comm.write("hpc-insight")
except OSError:
    pass
pid = os.fork()
if not pid:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execvpe(program, [shell, "-c", command], environment)
signal.signal(signal.SIGINT, signal.SIG_IGN)
_, status, usage = os.wait4(pid, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
try:
    os.write(1, ("[%s:%f:%d]" % (marker, usage.ru_utime + usage.ru_stime, peak)).encode())
except OSError:
    pass
if os.WIFSIGNALED(status):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if os.WTERMSIG(status) != signal.SIGKILL:
        signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
    os.kill(os.getpid(), os.WTERMSIG(status))
os._exit(os.WEXITSTATUS(status))
"""
# Encoded, it fits on one line, which any login shell can quote.
_ENCODED_LAUNCHER = base64.b64encode(_LAUNCHER.encode()).decode()
_LAUNCHER_LINE = f'import binascii;exec(binascii.a2b_base64("{_ENCODED_LAUNCHER}"))'


class RemoteMeter:
    """Adds up the commands of one task on one host."""

    def __init__(self) -> None:
        self.why_unmeasured: str | None = None
        self._usages: list[RemoteUsage] = []
        self._marker = secrets.token_hex(8)  # It tells the launcher's figures from the command's output.
        self._send_failed = False

    def total(self) -> RemoteUsage | None:
        """Return None unless every command was measured, since a part would pass for the whole."""
        if self.why_unmeasured or self._send_failed or not self._usages:
            return None
        cpu_seconds = sum(usage.cpu_seconds for usage in self._usages)
        peak_memory_bytes = max(usage.peak_memory_bytes for usage in self._usages)
        return RemoteUsage(round(cpu_seconds, 6), peak_memory_bytes)

    def run_module(self, command: str, send: SendCommand, pythons: Sequence[str]) -> CommandOutcome:
        """Run and measure a module's command, with the first Python on the host that works."""
        words = _split_sh_command(command)
        if words is None:
            return self.run_raw(command, send, pythons)
        shell, _, script = words
        candidates = shlex.join(dict.fromkeys([*pythons, *_USUAL_PYTHONS]))
        wrapper = (
            f"for hpc_insight_python in {candidates}; do "
            '"$hpc_insight_python" -ISc "import binascii,resource" </dev/null >/dev/null 2>&1 && '
            f'exec "$hpc_insight_python" -ISc {shlex.quote(_LAUNCHER_LINE)} {self._marker} module "$0" "$1"; '
            'done; exec "$0" -c "$1"'
        )
        wrapped = shlex.join([shell, "-c", wrapper, shell, script])
        return self._run_measured(wrapped, send, "no Python 3 answered on the host")

    def run_raw(self, command: str, send: SendCommand, pythons: Sequence[str]) -> CommandOutcome:
        """Run a command for the login shell, and measure it if that makes no difference to it."""
        reason = self._why_raw_cannot_be_measured(command, send, pythons)
        if reason:
            outcome = self._send(command, send)
            self.why_unmeasured = reason
            return outcome
        wrapped = self._wrap_raw(command, pythons[0])
        return self._run_measured(wrapped, send, "the command ended its own session")

    def _why_raw_cannot_be_measured(self, command: str, send: SendCommand, pythons: Sequence[str]) -> str | None:
        # A host with no known Python may be a switch, which must not be sent a trial run.
        if not pythons:
            return "no Python is known there; gather facts or set the interpreter"
        if len(command.encode(errors="replace")) > _LONGEST_COMMAND:
            return "its command is too long"
        if not self._passes_trial_run(send, pythons[0]):
            return "its Python or login shell could change what the command does"
        return None

    def _passes_trial_run(self, send: SendCommand, python: str) -> bool:
        """Tell whether a command sees the same environment in the launcher, and nothing else is printed."""
        print_checksum = f"echo {self._marker}; env | grep -v ^_= | sort | cksum"
        plain_then_wrapped = f"exec 2>&1; {print_checksum}; {self._wrap_raw(print_checksum, python)}"
        _, stdout, _ = self._send(plain_then_wrapped, send, trial_run=True)
        checksum = rf"{self._marker}\s+(\d+\s+\d+)\r?\n"
        same_checksum = rf"{self._marker}\s+\1\s+"
        figures = rf"\[{self._marker}:[\d.:]+\]"
        return bool(re.search((checksum + same_checksum + figures).encode(), stdout))

    def _wrap_raw(self, command: str, python: str) -> str:
        # Encoded, the command cannot be found by its own `pgrep -f`.
        encoded = command.encode(errors="surrogateescape").hex()
        launcher = shlex.join([python, "-ISc", _LAUNCHER_LINE, self._marker])
        return f'exec {launcher} raw "$0" {shlex.quote(encoded)}'

    def _run_measured(self, wrapped: str, send: SendCommand, why_no_figures: str) -> CommandOutcome:
        """Run a command that starts the launcher, and take the figures out of its output."""
        status, stdout, stderr = self._send(wrapped, send)
        figures = re.search(rf"\[{self._marker}:(?P<cpu>[\d.]+):(?P<memory>\d+)\]".encode(), stdout)
        if figures:
            stdout = stdout.replace(figures[0], b"", 1)
        if figures and int(figures["memory"]) > 0:
            self._usages.append(RemoteUsage(float(figures["cpu"]), int(figures["memory"])))
        else:
            self.why_unmeasured = why_no_figures
        return status, stdout, stderr

    def _send(self, command: str, send: SendCommand, trial_run: bool = False) -> CommandOutcome:
        try:
            return send(command, trial_run)
        except BaseException:
            self._send_failed = True
            raise


def _split_sh_command(command: str) -> list[str] | None:
    """Return the command's three words, if it is exactly `sh -c SCRIPT`."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    if len(words) != 3 or shlex.join(words) != command:
        return None
    if os.path.basename(words[0]) != "sh" or words[1] != "-c":
        return None
    return words
