"""Runs programs, none of which may hang the task: even the search of PATH can meet a dead mount."""

import os
import subprocess
from functools import partial
from typing import Dict, List, Union

from .detached import run_detached
from .sysroot import Unreadable

TIMEOUT_SECONDS = 20


def run_commands(commands: Dict[str, List[str]]) -> Dict[str, Union[str, Unreadable]]:
    """Each command's output, or why there is none. They run at once."""
    answers = run_detached({name: partial(_run, words) for name, words in commands.items()}, TIMEOUT_SECONDS)
    results: Dict[str, Union[str, Unreadable]] = {}
    for name, words in commands.items():
        answer = answers.get(name, OSError(0, f"no answer in {TIMEOUT_SECONDS} s"))
        if isinstance(answer, FileNotFoundError):
            results[name] = Unreadable(f"{words[0]} is not installed")
        elif isinstance(answer, OSError):
            results[name] = Unreadable(f"{words[0]}: {answer.strerror}")
        else:
            output, complaint, status = answer
            # df fails if it is refused one mount, and still lists the rest.
            results[name] = output if output or not status else Unreadable(complaint or f"{words[0]}: status {status}")
    return results


def _run(words: List[str]) -> List[object]:
    # Some systems keep lspci where only root's PATH looks.
    environment = dict(os.environ, LC_ALL="C", PATH=os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin")
    arguments = [word.encode() for word in words]  # Python 3.6 in the C locale would allow only ASCII.
    done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment)
    return [done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace").strip()[:300], done.returncode]
