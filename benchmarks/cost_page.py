"""A cost page with many users in Chromium, beside one with few.

./run python -m benchmarks.cost_page --users 50 50000
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import timed_tasks
from tests.support.browser import chromium

_AFTER_NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write_page(folder: Path, user_count: int) -> Path:
    """Each user has one synthetic job."""
    chance = random.Random(1)
    lines = ["job_id,user,project,start_time,run_time,num_cores,max_mem_gb"]
    for job in range(user_count):
        start = 1735689600 + chance.randrange(365 * 86400)
        lines.append(f"{job},user{job},project{job % 500},{start},{chance.randrange(60, 86400)},{2 ** (job % 6)},4")
    (folder / "jobs.csv").write_text("\n".join(lines) + "\n")
    timed_tasks(folder, [{"hpc.insight.job_cost": {"src": ["jobs.csv"], "dest": "out"}}])
    return folder / "out/report.html"


def time_steps(browser: Any, path: Path, last_user: str) -> dict[str, float]:
    """The seconds of each step, until its result is drawn."""
    page = browser.new_page()
    table = page.locator(".table", has=page.locator("caption", has_text="By user"))
    seconds = {}

    def step(name: str, action: Callable[[], object]) -> None:
        start = time.perf_counter()
        action()
        page.evaluate(_AFTER_NEXT_FRAME)
        seconds[name] = time.perf_counter() - start

    step("open", lambda: page.goto(path.as_uri(), timeout=120_000))
    step("sort by name", lambda: table.locator("th button", has_text="User").click())
    assert table.locator("td").first.text_content() == "user0"
    step("sort by cost", lambda: table.locator("th button", has_text="Cost").click())
    step("search", lambda: page.locator("#finder input").fill(last_user))
    assert table.locator("td").first.text_content() == last_user
    page.close()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--users", type=int, nargs="+", default=[50, 50_000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    first = None
    for user_count in options.users:
        with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
            path = write_page(Path(scratch), user_count)
            rounds = [time_steps(browser, path, f"user{user_count - 1}") for _ in range(options.rounds)]
            print(f"{user_count:,} users, {path.stat().st_size / 2**20:.1f} MiB")
        medians = {name: median(seconds[name] for seconds in rounds) for name in rounds[0]}
        first = first or medians
        for name, seconds in medians.items():
            print(f"  {name:12} {seconds:5.2f} s {seconds / first[name]:5.1f} times the first")


if __name__ == "__main__":
    main()
