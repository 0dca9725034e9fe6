"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from tests.support.browser import chromium
from tests.support.playbook import ANSIBLE_BIN, ansible_environment


class Use(NamedTuple):
    seconds: float
    cpu_seconds: float
    mib: float  # of the largest process


def timed(command: Sequence[str | Path], folder: Path, **variables: str) -> Use:
    with tempfile.TemporaryFile("w+") as log:
        start, environment = time.perf_counter(), ansible_environment(folder, **variables)
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
        return Use(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def timed_tasks(folder: Path, tasks: list[dict[str, Any]]) -> Use:
    (folder / "playbook.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    return timed([ANSIBLE_BIN / "ansible-playbook", "playbook.yml"], folder)


def in_own_process(function: Callable[..., Any], *arguments: object) -> Any:
    """A child inherits its parent's peak memory, so the parent must stay small."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def open_in_browser(path: Path) -> float:
    """The seconds until a page with a timeline has drawn."""
    with chromium() as browser:
        page, start = browser.new_page(), time.perf_counter()
        page.on("pageerror", lambda error: sys.exit(str(error)))
        page.goto(path.as_uri(), timeout=120_000)
        page.locator("canvas").first.screenshot()
        return time.perf_counter() - start
