"""Tells a report's files by their content, in a folder that has no record of them. Versions 1.0 and 1.1 kept none."""

import json
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...module_utils._folders import digest
from .authorship import Authorship

HOURLY_LIST = ".hourly-files.json"  # Version 1.1 listed those files, and no others.
_SUMMARY = "summary.json"
_PSEUDONYM = re.compile(r"(user|project)-\d+|\([\d,]+ others\)|")
_END_BYTES = 2**17

_Test = Callable[[Path], bool]


def _holds(pattern: str) -> _Test:
    """Make a test for a pattern in the first and last part of a file."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            ends = file.read(_END_BYTES)
            file.seek(max(file.tell(), path.stat().st_size - _END_BYTES))
            ends += file.read()
        return bool(re.search(pattern.encode(), ends, re.DOTALL))

    return test


def _page(title: str) -> _Test:
    return _holds(f"<title>{title}</title>.*<footer>Made by hpc.insight.</footer>\\s*</body>\\s*</html>\\s*\\Z")


def _is_workbook(path: Path) -> bool:
    """Say whether a workbook is as a report wrote it. A spreadsheet program that saves it notes another time."""
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as book:
        return bool(re.search(rb">hpc.insight<.*modified[^>]*>2000-01-01", book.read("docProps/core.xml")))
    return False


def _is_statement(path: Path) -> bool:
    """Say whether a file is a statement under its own name. A copy under another name is somebody's own."""
    has_checksum = re.fullmatch(r".*\+[0-9a-f]{12}", path.stem)
    owner = "[^<]*" if has_checksum else re.escape(path.stem)
    if path.suffix == ".html":
        return _page(f"Statement for {path.parent.name} {owner}")(path)
    subject = "" if has_checksum else f"Subject: Cluster use by {path.parent.name} {owner},.*"
    return _holds(f'{subject}boundary="=_statement".*--=_statement--\\s*\\Z')(path)


def _listed(test: _Test) -> _Test:
    """Make a test that also needs the summary to list the file.

    The HPC Cost Simulator writes files of the same name and form.
    """
    return lambda path: path.name in _listed_in(path.parent) and test(path)


def _is_hourly_file(path: Path) -> bool:
    dest = path.parent.parent
    if (dest / HOURLY_LIST).is_file():
        return f'"{path.name}"' in (dest / HOURLY_LIST).read_text()
    return path.parent.name in _listed_in(dest) and _holds(r"\Astart_time,Job id,")(path)


# Whoever uses the file puts a subnet in.
_is_unused_cluster = _holds(r"\A# Made by hpc.insight(?!.*subnet-0*[1-9a-f]).*SubnetId: subnet-0+\n")
_MALFORMED = {"malformed.csv": _holds(r"\Asource,line,cause,record\n")}
_CENSUS = {
    "report.html": _page("Cluster census"),
    "census.xlsx": _is_workbook,
    "census.json": _holds(r'\A{\n  "format_version": 1,\n  "collected"'),
    "census.prom": _holds(r"\A# HELP hpc_census_"),
}
_TESTS_OF_REPORT: dict[str, dict[str, _Test]] = {
    "job_cost": {
        "report.html": _page("Job cost on EC2"),
        "cost.xlsx": _is_workbook,
        _SUMMARY: _holds(r'\A{\n  "format_version": 1,\n  "records".*\n  "cost": {'),
        "jobs.parquet": _holds(r"\APAR1.*usd_per_hour"),
        "jobs.csv": _listed(_holds(r"\Ajob_id,num_cores,max_mem_gb,num_hosts,submit_time,start_time,finish_time,inel")),
        "hourly_stats.csv": _listed(_holds(r"\ARelative Hour,")),
        "summary_stats.csv": _listed(_holds(r"\A,Instance Hours,")),
        "summary.csv": _listed(_holds(r"\A\nNote: All memory sizes")),
        "hourly-files/hourly-*.csv": _is_hourly_file,
        HOURLY_LIST: _holds(r"\A\["),
        **_MALFORMED,
    },
    "job_usage": {
        "report.html": _page("Job usage and charges"),
        "charges.xlsx": _is_workbook,
        _SUMMARY: _holds(r'\A{\n  "format_version": 1,\n  "answer"'),
        "usage.prom": _holds(r"\A# HELP hpc_usage_"),
        "statements/*/*.html": _is_statement,
        "statements/*/*.eml": _is_statement,
        **_MALFORMED,
    },
    "capacity_plan": {
        "report.html": _page("Move, burst or buy"),
        "capacity.xlsx": _is_workbook,
        _SUMMARY: _holds(r'\A{\n  "records".*\n  "node_groups": \['),
        "parallelcluster.yaml": _is_unused_cluster,
        "parallelcluster.new.yaml": _is_unused_cluster,
        **_MALFORMED,
    },
    "site_report": {"index.html": _page("Site report")},
    "node_census": _CENSUS | {f"limited/{name}": test for name, test in _CENSUS.items()},
    "daemon_top": {
        "daemon_top.html": _page("What the scheduler is busy with"),
        "daemon_top.json": _holds(r'\A{\n  "format_version": 1,\n  "daemons"'),
        "daemon_top.prom": _holds(r"\A# HELP hpc_daemon_"),
    },
    "pilot_profile": {
        "report.html": _page("Pilot profile"),
        "profile.json": _holds(r'\A{\s*"format_version": ?1,\s*"session"'),
        "trace.json": _holds(r'\A{"displayTimeUnit": ?"ms", ?"otherData": ?{"start"'),
    },
}


def patterns_of(report: str) -> list[str]:
    """Return the names that the report's files may have."""
    return list(_TESTS_OF_REPORT[report])


def authorship_by_content(folder: Path, report: str) -> Authorship:
    """Make the record that the folder lacks."""
    digests = {}
    for pattern, is_own in _TESTS_OF_REPORT[report].items():
        for path in folder.glob(pattern):
            if path.is_file() and is_own(path):
                digests[str(path.relative_to(folder))] = [digest(str(path))]
    summary = _summary_in(folder) if _SUMMARY in digests else {}
    has_no_jobs = digests.keys() <= _MALFORMED.keys() or summary.get("records", {}).get("used") == 0
    return Authorship(report, _has_pseudonyms(summary), has_no_jobs, digests)


def _has_pseudonyms(summary: dict[str, Any]) -> bool:
    """Say whether a summary is pseudonymized. Such a one also names its files without their folder."""
    breakdowns = summary.get("breakdowns", {})
    names = [row["name"] or "" for column in ("user", "project") for row in breakdowns.get(column, ())]
    return _SUMMARY in summary.get("files", ()) and all(map(_PSEUDONYM.fullmatch, names))


def _listed_in(folder: Path) -> set[str]:
    return {Path(str(file)).name for file in _summary_in(folder).get("files", ())}


def _summary_in(folder: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads((folder / _SUMMARY).read_bytes()))
    return {}
