"""A file in which the workers of one task, one for each host, put their reports together."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...module_utils._files import replace_file
from .watch import Report


@contextmanager
def post_reports(board: Path, worker: str, reports: list[Report]) -> Iterator[list[Report]]:
    """Replace this worker's reports, and give those of all workers. The others wait until the block ends."""
    with board.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        reports_of_worker = {}
        if board.exists():
            reports_of_worker = json.loads(board.read_text())
        reports_of_worker[worker] = reports
        replace_file(board, lambda temp_path: temp_path.write_text(json.dumps(reports_of_worker)))
        yield _one_for_each_daemon(reports_of_worker)


def _one_for_each_daemon(reports_of_worker: dict[str, list[Report]]) -> list[Report]:
    """Two entries may turn out to be one daemon, and Prometheus refuses a series that comes twice."""
    report_of_daemon = {}
    for worker in sorted(reports_of_worker):
        for report in reports_of_worker[worker]:
            report_of_daemon[report["host"], report["daemon"], report["name"]] = report
    return list(report_of_daemon.values())
