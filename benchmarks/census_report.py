"""The report on a simulated fleet of 5,000 nodes, beside only parsing its JSON files.

    ./run python -m benchmarks.census_report [FOLDER]

The report's time is that of the whole ansible-playbook run, with all three files. With FOLDER, they are kept there.
The page is then opened in Chromium at one node's address, and searched for another.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.measuring import in_own_process, timed_tasks
from tests.support.browser import chromium
from tests.support.fleet import build_fleet


def parse(files: list[Path]) -> float:
    """The seconds that it takes only to parse the files."""
    start = time.perf_counter()
    for path in files:
        json.loads(path.read_bytes())
    return time.perf_counter() - start


def open_and_search(report: Path) -> tuple[float, float]:
    """The seconds until a linked node's facts show, and then until those of a node that is searched for do."""
    with chromium() as browser:
        page = browser.new_page()
        page.on("pageerror", lambda error: sys.exit(str(error)))
        start = time.perf_counter()
        page.goto(report.as_uri() + "#node=wsm0800")
        page.locator("tr.open", has_text="wsm0800").wait_for()
        opened = time.perf_counter()
        page.locator("#finder input").fill("gpu0037")
        page.locator(".details a[href='#node=gpu0037']").wait_for()
        return opened - start, time.perf_counter() - opened


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        census, seeded = in_own_process(build_fleet, folder, 1, 2)
        dest = Path(sys.argv[1]).absolute() if sys.argv[1:] else folder / "report"
        files = list((census / "nodes").iterdir())
        parsing, reporting = [], []
        for _ in range(3):
            parsing.append(parse(files))
            task = {"hpc.insight.census_report": {"src": str(census), "dest": str(dest)}}
            reporting.append(timed_tasks(folder, [task]))
        browsing = [open_and_search(dest / "report.html") for _ in range(3)]
        opening, searching = map(median, zip(*browsing, strict=True))

        findings = json.loads((dest / "census.json").read_text())["findings"]
        found = [(host, finding["check"]) for finding in findings for host in finding["hosts"]]
        right = len(seeded.items() & found)
        print(f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 2**20:.0f} MiB")
        print(f"{right} of {len(seeded)} faults found, and {len(found) - right} others")
        print(f"Parsing {median(parsing):.1f} s, report {median(use.seconds for use in reporting):.1f} s")
        print(f"Largest process {max(use.mib for use in reporting):.0f} MiB")
        page_mib = (dest / "report.html").stat().st_size / 2**20
        print(f"The page has {page_mib:.1f} MiB, opens in {opening:.2f} s and finds a node in {searching:.2f} s")


if __name__ == "__main__":
    main()
